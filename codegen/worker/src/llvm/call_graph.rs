//! Which functions and variables each kernel leads to.

use std::collections::BTreeSet;

use inkwell::module::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use super::raw::Value;
use super::session::is_kernel;

pub struct CallGraph {
    /// In the module's order, each with the names that it reaches, its own included.
    pub kernels: Vec<(String, BTreeSet<String>)>,
    used: FxHashMap<Value, Vec<Value>>,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let functions = module.get_functions().filter(|function| function.get_intrinsic_id() == 0);
        let globals = functions
            .map(|own| Value::of(&own))
            .chain(module.get_globals().map(|own| Value::of(&own)));
        let mut used = FxHashMap::<Value, Vec<Value>>::default();
        for global in globals {
            for user in global.using_instructions().into_iter().filter_map(Value::function) {
                used.entry(user).or_default().push(global);
            }
        }
        let mut graph = Self { kernels: Vec::new(), used };
        let kernels = module.get_functions().filter(|function| is_kernel(*function));
        graph.kernels =
            kernels.map(|own| Value::of(&own)).map(|own| (own.name(), graph.reach(own))).collect();
        graph
    }

    /// The module must not have changed.
    pub fn reach(&self, function: Value) -> BTreeSet<String> {
        let (mut reached, mut pending) = (FxHashSet::from_iter([function]), vec![function]);
        while let Some(user) = pending.pop() {
            let used = self.used.get(&user).into_iter().flatten();
            pending.extend(used.filter(|global| reached.insert(**global)));
        }
        reached.into_iter().map(Value::name).collect()
    }

    pub fn kernels_reaching<'a>(
        &'a self,
        name: &'a str,
    ) -> impl DoubleEndedIterator<Item = &'a String> {
        self.kernels.iter().filter(move |(_, reach)| reach.contains(name)).map(|(kernel, _)| kernel)
    }
}
