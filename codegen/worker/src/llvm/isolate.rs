//! Optimises some kernels as they would be in the whole program, without optimising the others.
//!
//! The other kernels cannot just be deleted: the arguments that they pass to shared functions
//! decide which constants are propagated into those. So they stay through the optimiser, frozen.

use std::collections::BTreeSet;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use itertools::Itertools;

use super::raw::{self, Value};
use super::refusals::Refusal;
use super::session::{Loaded, is_kernel};

/// What `default<O3>` does to each function before it looks across functions.
pub const EARLY_PASSES: &str = "function(lower-expect,simplifycfg,sroa,early-cse)";

/// Returns the frozen functions that the optimiser made the others call, as when it turns `pow`
/// into a `powr` that another kernel brought in. The module is of no use if there are any.
pub fn optimise_only(loaded: &Loaded, inside: &BTreeSet<&str>) -> Result<Vec<String>, String> {
    let is_inside = |function: &FunctionValue| inside.contains(Value::of(function).name().as_str());
    let (wanted, others): (Vec<_>, Vec<_>) = loaded.definitions().partition(is_inside);
    let kind = Attribute::get_named_enum_kind_id;
    let add = |function: &FunctionValue, name| {
        function.add_attribute(
            AttributeLoc::Function,
            loaded.module.get_context().create_enum_attribute(kind(name), 0),
        );
    };

    let thawed: Vec<_> = wanted
        .iter()
        .filter(|own| own.get_enum_attribute(AttributeLoc::Function, kind("optnone")).is_none())
        .collect();
    thawed.iter().for_each(|function| add(function, "optnone"));
    loaded.run(EARLY_PASSES)?;
    thawed.iter().for_each(|function| {
        function.remove_enum_attribute(AttributeLoc::Function, kind("optnone"))
    });
    let frozen: BTreeSet<String> =
        others.iter().map(|function| Value::of(function).name()).collect();
    for function in &others {
        function.remove_enum_attribute(AttributeLoc::Function, kind("alwaysinline"));
        add(function, "optnone");
        add(function, "noinline");
    }

    loaded.optimise()?;
    let is_frozen = |function: Value| frozen.contains(&function.name());
    let others: Vec<_> = loaded.definitions().filter(|own| is_frozen(Value::of(own))).collect();
    let is_borrowed = |function: &Value| {
        function
            .using_instructions()
            .into_iter()
            .filter_map(Value::function)
            .any(|user| !is_frozen(user))
    };
    let mut borrowed: Vec<_> =
        others.iter().map(Value::of).filter(is_borrowed).map(Value::name).collect();
    // A call that would have been inlined may since have been folded away.
    let refusals = raw::read_messages(|all| all.iter().filter_map(Refusal::parse).collect_vec());
    let into_wanted = refusals.into_iter().filter(|own| !frozen.contains(&own.caller));
    borrowed.extend(into_wanted.map(|own| own.callee).filter(|name| frozen.contains(name)));
    raw::delete_all(others);
    loaded.run("globaldce").map(|()| borrowed)
}

/// Deletes the other kernels of an optimised module, unless that could move its local memory.
pub fn keep_only(loaded: &Loaded, wanted: &[String]) -> Result<(), String> {
    const LOCAL: u16 = 3;
    let functions: Vec<_> = loaded.definitions().filter(|own| !is_kernel(*own)).collect();
    let globals = loaded.module.get_globals();
    let local =
        globals.filter(|own| own.as_pointer_value().get_type().get_address_space() == LOCAL.into());
    let mut users =
        local.flat_map(|own| Value::of(&own).using_instructions()).filter_map(Value::function);
    if users.any(|user| functions.iter().any(|own| Value::of(own) == user)) {
        return Ok(());
    }
    delete_kernels(loaded, &loaded.module, |name| !wanted.contains(name))
}

/// Deletes the kernels of `module` that are `unwanted`, and what only they use.
pub fn delete_kernels(
    loaded: &Loaded,
    module: &Module,
    unwanted: impl Fn(&String) -> bool,
) -> Result<(), String> {
    let kernels = module.get_functions().filter(|function| is_kernel(*function));
    raw::delete_all(kernels.filter(|own| unwanted(&Value::of(own).name())).collect());
    loaded.run_on(module, "globaldce")
}
