//! What each kernel, alone in the program, does to the functions and variables that it leads to.

use std::collections::BTreeSet;

use inkwell::module::Module;
use wavelens_codegen::protocol::{Effect, Footprint, Outcome};

use super::definitions;
use super::isolate::delete_kernels;
use super::raw::{self, Value};
use super::session::Loaded;
use super::survey::ACROSS_FUNCTIONS;

/// `module` has had the early passes. Each kernel comes with its reach from before them.
pub fn measure(
    loaded: &Loaded,
    module: &Module,
    kernels: &[&(String, BTreeSet<String>)],
) -> Result<Vec<Footprint>, String> {
    if kernels.is_empty() {
        return Ok(Vec::new());
    }
    let part = raw::copy(module);
    let names: BTreeSet<&String> = kernels.iter().map(|(name, _)| name).collect();
    delete_kernels(loaded, &part, |name| !names.contains(name))?;
    let [(kernel, reach)] = kernels else {
        // To copy the whole module for each kernel would take quadratic time.
        let (first, second) = kernels.split_at(kernels.len() / 2);
        let mut all = measure(loaded, &part, first)?;
        all.extend(measure(loaded, &part, second)?);
        return Ok(all);
    };
    let blocks = part.get_functions().flat_map(|own| own.get_basic_block_iter());
    let instructions = blocks.map(|block| block.get_instructions().count()).sum();
    loaded.run_on(&part, ACROSS_FUNCTIONS)?;
    let alone = effect(loaded, &part)?;
    Ok(vec![Footprint { kernel: kernel.clone(), instructions, reach: reach.clone(), alone }])
}

/// `module` has had the passes across functions.
pub fn effect(loaded: &Loaded, module: &Module) -> Result<Effect, String> {
    loaded.run_on(module, "cgscc(function-attrs,argpromotion)")?;
    let hashes = definitions::hashes(module);
    let functions = module.get_functions().map(|own| Value::of(&own));
    let code = functions.filter_map(|own| Some((own, *hashes.get(&own.name())?)));
    let data = module.get_globals().map(|own| (Value::of(&own), own.is_constant().into()));
    let outcome = |(value, hash): (Value, u64)| {
        let users = value.using_instructions().into_iter().filter_map(Value::function);
        (value.name(), Outcome { hash, users: users.map(Value::name).collect() })
    };
    Ok(code.chain(data).map(outcome).collect())
}
