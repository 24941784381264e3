//! Optimises some kernels as they would be in the whole program, without optimising the others.
//!
//! The other kernels cannot just be deleted: the arguments that they pass to shared functions
//! decide which constants are propagated into those. So they stay through the optimiser, frozen.

use std::collections::BTreeSet;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::FunctionValue;

use super::raw::{self, Value};
use super::session::Loaded;

/// What `default<O3>` does to each function before it looks across functions.
pub const EARLY_PASSES: &str = "function(lower-expect,simplifycfg,sroa,early-cse)";

pub fn optimise_only(loaded: &Loaded, inside: &BTreeSet<&str>) -> Result<(), String> {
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
    raw::delete_all(
        loaded
            .definitions()
            .filter(|function| frozen.contains(&Value::of(function).name()))
            .collect(),
    );
    loaded.run("globaldce")
}
