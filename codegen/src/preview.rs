//! Two short cuts to an edited kernel's figures. The whole program is compiled as well, to confirm them.

use std::sync::Arc;

use crate::back_end::Reader;
use crate::protocol::{Bitcode, Job, Request, Response, Shortcut};
use crate::stand_ins::Footprints;
use crate::{Build, Compiler, Failure, Kernel, Libraries, SourceHashes, Wanted};

pub(crate) struct Preview<'a> {
    pub compiler: &'a Compiler,
    pub wanted: &'a Wanted<'a>,
    pub sources: &'a SourceHashes<'a>,
    /// The kernels to compile, with their groups.
    pub edited: &'a [String],
    /// What still holds of the last build.
    pub others: Build,
    pub show: &'a (dyn Fn(&Build) + Sync),
}

/// The kernels that were shown; none where the short cut does not hold.
type Shown = Result<Vec<Arc<Kernel>>, Failure>;

impl Preview<'_> {
    /// Gives clang only the edited kernels, and a few that stand in for all the others.
    pub fn beside_stand_ins(&self, footprints: &Footprints, libraries: &Libraries) -> Shown {
        let Some(stand_ins) = footprints.stand_ins(self.sources, self.edited) else {
            return Ok(Vec::new());
        };
        tracing::debug!("stand-ins: {:?}", stand_ins.kernels);
        let Some(kept) = self.sources.small_part(&stand_ins.kernels) else { return Ok(Vec::new()) };
        match self.compiler.bitcode(self.wanted, libraries, self.sources, &kept)? {
            Ok(program) => self.compile(program, Shortcut::Within(stand_ins.within)),
            Err(diagnostics) => {
                (self.show)(&Build { diagnostics, ..Build::default() });
                Ok(Vec::new())
            }
        }
    }

    /// Optimises a group that shares calls, but makes code for `changed` alone, and without lines.
    pub fn part_of_group(self, program: Arc<Bitcode>, changed: Vec<String>) -> Shown {
        self.compile(program, Shortcut::EmitOnly(changed))
    }

    fn compile(&self, program: Arc<Bitcode>, shortcut: Shortcut) -> Shown {
        let (only, shortcut) = (Some(self.edited.into()), Some(shortcut));
        let job = Job { program, only, shortcut, wants_ir: self.wanted.detail.ir };
        let (compiled, machine_code) =
            match self.compiler.workers.ask(&Request::Compile(job), self.wanted) {
                Ok((Response::Compiled(compiled), machine_code)) => (compiled, machine_code),
                Err(failure @ (Failure::Cancelled | Failure::Unavailable(_))) => {
                    return Err(failure);
                }
                _ => return Ok(Vec::new()),
            };
        let mut reader = Reader::new(self.wanted, self.sources);
        let kernels = reader.read(&compiled, &machine_code).into_iter();
        let kernels: Vec<_> = kernels.map(|(kernel, _)| Arc::new(kernel)).collect();
        // A call to unknown code is given the registers of functions that were left out.
        let calls_out =
            |own: &Arc<Kernel>| !own.outside_calls.is_empty() || own.figures.has_dynamic_stack;
        if !reader.diagnostics.is_empty() || kernels.is_empty() || kernels.iter().any(calls_out) {
            return Ok(Vec::new());
        }
        let compiled = kernels.iter().map(|kernel| kernel.name.clone()).collect();
        tracing::debug!("previewed {compiled:?}");
        let all = self.sources.in_order(self.others.kernels.iter().chain(&kernels).cloned());
        (self.show)(&Build { kernels: all, compiled, ..self.others.clone() });
        Ok(kernels)
    }
}
