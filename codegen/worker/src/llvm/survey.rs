//! Gives each kernel a key that changes when the other kernels change its code.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};

use inkwell::module::{Linkage, Module};
use itertools::Itertools;
use rustc_hash::FxHasher;
use wavelens_codegen::protocol::{Bitcode, Influence, Response, Survey};
use wavelens_codegen::substitutes;

use super::call_graph::CallGraph;
use super::isolate::EARLY_PASSES;
use super::raw::Value;
use super::session::{Session, is_kernel};
use super::{definitions, footprints, raw};

/// All that one kernel learns about another before inlining, it learns from these passes.
pub const ACROSS_FUNCTIONS: &str = "globaldce,ipsccp,globalopt,deadargelim";

pub fn survey(
    session: &Session,
    program: &Bitcode,
    known: Option<BTreeSet<String>>,
) -> Result<Response, String> {
    let loaded = session.load(program)?;
    let (module, graph) = (&*loaded.module, CallGraph::new(&loaded.module));
    raw::strip_debug_info(module);
    loaded
        .definitions()
        .filter(|function| !is_kernel(*function))
        .for_each(|function| function.set_linkage(Linkage::Internal));
    loaded.run(EARLY_PASSES)?;
    let measure = |known: BTreeSet<String>| {
        let new = graph.kernels.iter().filter(|(name, _)| !known.contains(name));
        footprints::measure(&loaded, module, &new.collect_vec())
    };
    let footprints = known.map(measure).transpose()?;
    loaded.run(ACROSS_FUNCTIONS)?;
    let keys = keys(module);
    let influence = footprints.map(|footprints| {
        footprints::effect(&loaded, module).map(|whole| Influence { whole, footprints })
    });
    Ok(Response::Surveyed(Survey { keys, influence: influence.transpose()? }))
}

fn keys(module: &Module) -> BTreeMap<String, u64> {
    let (definitions, graph) = (definitions::hashes(module), CallGraph::new(module));
    let key = |(kernel, reach): &(String, BTreeSet<String>)| {
        let substitutes = substitutes::among(definitions.keys(), reach);
        let substitutes = substitutes.iter().filter_map(|name| module.get_function(name));
        let mut reach = reach.clone();
        reach.extend(substitutes.flat_map(|own| graph.reach(Value::of(&own))));
        let mut hasher = FxHasher::default();
        for (name, definition) in reach.iter().filter_map(|name| definitions.get_key_value(name)) {
            // The inliner is more willing at the last call of a function.
            let mut users = graph.kernels_reaching(name);
            (definition, users.next_back() == Some(kernel), users.next().is_some())
                .hash(&mut hasher);
        }
        (kernel.clone(), hasher.finish())
    };
    graph.kernels.iter().map(key).collect()
}
