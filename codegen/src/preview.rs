//! Compiles the edited kernels beside a few stand-ins for all the others, which is far quicker.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;

use crate::build::Builder;
use crate::protocol::{Job, Request, Response, StandIns};
use crate::{Failure, Kernel};

/// Below this many tokens, leaving kernels out saves less than a second compile costs.
const WORTH_LEAVING_OUT: u32 = 3000;

impl Builder<'_> {
    /// Of all that stand-ins for the kernels other than `edited` depend on.
    pub(crate) fn hash_of_others(&self, edited: &[String]) -> u64 {
        let mut hasher = FxHasher::default();
        for (name, source) in &self.sources.kernels {
            (name, (!edited.iter().any(|own| own == name)).then_some(source)).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// The functions that `kernels` lead to, if enough others are left out.
    pub(crate) fn part_worth_compiling(&self, kernels: &[String]) -> Option<Vec<bool>> {
        let unit = self.wanted.unit;
        let roots =
            unit.kernels().filter(|own| kernels.iter().any(|name| name == own.decl.name_text()));
        let kept = self.sources.reach.from(roots.map(|own| own.item));
        let left_out = unit
            .functions()
            .map(|own| own.item)
            .filter(|item| self.sources.reached[*item as usize] && !kept[*item as usize]);
        let tokens = left_out.map(|item| unit.item(item).tokens).map(|own| own.end - own.start);
        (!kernels.is_empty() && tokens.sum::<u32>() >= WORTH_LEAVING_OUT).then_some(kept)
    }

    /// The edited kernels, unless the stand-ins that are known do not hold for them.
    pub(crate) fn preview(
        &mut self,
        edited: &[String],
    ) -> Result<Option<Vec<Arc<Kernel>>>, Failure> {
        let others = self.hash_of_others(edited);
        self.cache.stand_ins.take_if(|(known, _)| *known != others);
        let Some((_, Some(StandIns { kernels, within }))) = self.cache.stand_ins.clone() else {
            return Ok(None);
        };
        let Some(kept) = self.part_worth_compiling(&[edited, &kernels].concat()) else {
            return Ok(None);
        };
        let Ok(program) =
            self.compiler.bitcode(self.wanted, self.libraries, self.sources, &kept)?
        else {
            return Ok(None);
        };
        let job = Job {
            program,
            only: Some(edited.into()),
            within: Some(within),
            wants_ir: self.wanted.detail.ir,
        };
        match self.compiler.workers.ask(&Request::Compile(job), self.wanted) {
            Ok((Response::Compiled(compiled), machine_code)) => {
                let (kernels, diagnostics) = self.read(&compiled, &machine_code);
                // A call to unknown code is given the registers of kernels that were left out.
                let is_whole = diagnostics.is_empty()
                    && kernels.iter().all(|(own, _)| own.outside_calls.is_empty());
                tracing::debug!("compiled {edited:?} beside stand-ins");
                Ok(is_whole.then(|| kernels.into_iter().map(|(own, _)| Arc::new(own)).collect()))
            }
            Err(failure @ (Failure::Cancelled | Failure::Unavailable(_))) => Err(failure),
            _ => {
                self.cache.stand_ins = None;
                Ok(None)
            }
        }
    }
}
