//! `__builtin_amdgcn_*` and `__builtin_r600_*`.

use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};

use super::signature;
use crate::gpu::{Processor, ProcessorSet};
use crate::options::BuildOptions;
use crate::types::Signature;

pub struct TargetBuiltin {
    pub name: &'static str,
    text: &'static str,
    /// LLVM's target features, between commas.
    pub features: &'static str,
    fails_on: &'static str,
    signature: OnceLock<Signature>,
}

impl TargetBuiltin {
    pub fn signature(&self) -> &Signature {
        self.signature.get_or_init(|| signature::parse(self.text, true))
    }

    /// The positions of the arguments that must be constants, with their ranges where clang has one.
    pub fn constant_arguments(&self) -> impl Iterator<Item = (usize, Option<RangeInclusive<i64>>)> {
        let range = |text: &str| {
            let (low, high) = text.split_once("..")?;
            Some(low.parse().ok()?..=high.parse().ok()?)
        };
        let marked = signature::parameters(self.text).enumerate();
        marked.filter_map(move |(index, text)| Some((index, range(text.split_once('#')?.1))))
    }

    /// What `processor` would need for clang to take a call.
    pub fn missing_feature(
        &self,
        processor: &Processor,
        options: &BuildOptions,
    ) -> Option<&'static str> {
        // clang gives both families one table of builtins.
        self.features
            .split_terminator(',')
            .find(|feature| !processor.has_feature_with(feature, options))
    }

    /// Whether clang takes a call that LLVM then cannot compile.
    pub fn fails_on(&self, processor: &Processor) -> bool {
        self.name.starts_with("__builtin_amdgcn") != processor.is_amdgcn()
            || ProcessorSet::parse(self.fails_on).contains(processor)
    }

    pub fn works_on(&self, processor: &Processor, options: &BuildOptions) -> bool {
        self.missing_feature(processor, options).is_none() && !self.fails_on(processor)
    }
}

pub fn target_builtins() -> &'static [TargetBuiltin] {
    static BUILTINS: LazyLock<Vec<TargetBuiltin>> = LazyLock::new(|| {
        let lines = include_str!("../../data/generated/target_builtins.txt").lines();
        let row = |line: &'static str| {
            let mut cells = line.split('|').map(str::trim);
            let (name, text, features, fails_on) =
                (cells.next()?, cells.next()?, cells.next()?, cells.next()?);
            Some(TargetBuiltin { name, text, features, fails_on, signature: OnceLock::new() })
        };
        lines.filter(|line| !line.starts_with('#')).filter_map(row).collect()
    });
    &BUILTINS
}

pub fn target_builtin(name: &str) -> Option<&'static TargetBuiltin> {
    let all = name.starts_with("__builtin_").then(target_builtins)?;
    all.binary_search_by_key(&name, |builtin| builtin.name).ok().map(|index| &all[index])
}
