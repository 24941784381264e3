//! Finds a few kernels that do to the edited ones' functions all that the rest of the program does.

use std::collections::{BTreeMap, BTreeSet};

use inkwell::module::Module;
use itertools::Itertools;
use wavelens_codegen::protocol::StandIns;

use super::call_graph::CallGraph;
use super::isolate::delete_kernels;
use super::raw::{self, Value};
use super::session::{Loaded, is_defined};
use super::survey::{ACROSS_FUNCTIONS, hash_without_numbering, substitutes};

/// More than these would save little, and take long to find.
const MOST_KEPT: usize = 12;

/// What some kernels make of the shared functions and variables, by the names of those.
type Effect = BTreeMap<String, (u64, bool)>;

/// `loaded` has had the early passes; `graph` is from before them.
pub fn choose(
    loaded: &Loaded,
    graph: &CallGraph,
    edited: &[String],
) -> Result<Option<StandIns>, String> {
    let (own, others): (Vec<_>, Vec<_>) =
        graph.kernels.iter().partition(|(name, _)| edited.contains(name));
    let within: BTreeSet<String> = own.iter().flat_map(|(_, reach)| reach).cloned().collect();
    let size = |name: &String| {
        let blocks =
            loaded.module.get_function(name).into_iter().flat_map(|own| own.get_basic_block_iter());
        blocks.map(|block| block.get_instructions().count()).sum::<usize>()
    };
    let by_size =
        others.iter().sorted_by_cached_key(|(_, reach)| reach.iter().map(size).sum::<usize>());
    let mut candidates = by_size.map(|(name, _)| name).collect_vec();

    let mut module = only(loaded, &loaded.module, &candidates)?;
    let wanted = effect(loaded, raw::copy(&module), &within)?;
    let mut kept = Vec::new();
    let suffice = |module: &Module, kernels: &[&String]| {
        Ok::<_, String>(effect(loaded, only(loaded, module, kernels)?, &within)? == wanted)
    };
    // Together the two lists always suffice. Of the shortest run that does, the last is needed.
    while !candidates.is_empty() && !suffice(&module, &kept)? {
        if kept.len() == MOST_KEPT {
            return Ok(None);
        }
        let mut too_few = 0;
        while candidates.len() > too_few + 1 {
            let count = too_few.midpoint(candidates.len());
            let tried = only(loaded, &module, &[&kept, &candidates[..count]].concat())?;
            if effect(loaded, raw::copy(&tried), &within)? == wanted {
                module = tried;
                candidates.truncate(count);
            } else {
                too_few = count;
            }
        }
        kept.extend(candidates.pop());
    }
    Ok(Some(StandIns { kernels: kept.into_iter().cloned().collect(), within }))
}

fn only<'ctx>(
    loaded: &Loaded,
    module: &Module<'ctx>,
    kernels: &[&String],
) -> Result<Module<'ctx>, String> {
    let copy = raw::copy(module);
    delete_kernels(loaded, &copy, |name| !kernels.contains(&name)).map(|()| copy)
}

fn effect(loaded: &Loaded, module: Module, within: &BTreeSet<String>) -> Result<Effect, String> {
    loaded.run_on(&module, &format!("{ACROSS_FUNCTIONS},cgscc(function-attrs,argpromotion)"))?;
    let is_used_outside = |value: Value| {
        let mut users = value.using_instructions().into_iter().filter_map(Value::function);
        users.any(|user| !within.contains(&user.name()))
    };
    let state = |name: &String| {
        let function = module.get_function(name).filter(|own| is_defined(*own));
        let code = function.map(|own| (hash_without_numbering(&own.to_string()), Value::of(&own)));
        let data =
            || module.get_global(name).map(|own| (own.is_constant().into(), Value::of(&own)));
        let (hash, value) = code.or_else(data)?;
        // The inliner is more willing where there is no other call.
        Some((name.clone(), (hash, is_used_outside(value))))
    };
    let lent = substitutes(&module, within).into_iter().map(|name| (name, (0, false)));
    Ok(lent.chain(within.iter().filter_map(state)).collect())
}
