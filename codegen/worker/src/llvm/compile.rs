//! From a program's bitcode to its assembly.

use std::collections::BTreeSet;

use inkwell::targets::FileType;
use itertools::Itertools;
use wavelens_codegen::protocol::*;

use super::call_graph::CallGraph;
use super::raw::{self, Value};
use super::refusals::Refusal;
use super::session::{Loaded, Session, is_defined};
use super::{assemble, enqueue, isolate};

pub fn compile(session: &Session, job: &Job) -> Result<Response, String> {
    let loaded = session.load(&job.program)?;
    let before = CallGraph::new(&loaded.module);
    let enqueues = enqueue::find(&loaded);
    let is_wanted = |name: &String| {
        job.only.as_ref().is_none_or(|only| only.contains(name)) || !enqueues.is_empty()
    };
    let (wanted, others): (Vec<_>, Vec<_>) =
        before.kernels.iter().partition(|(name, _)| is_wanted(name));
    let inside: BTreeSet<&str> =
        wanted.iter().flat_map(|(_, reach)| reach).map(String::as_str).collect();
    match &job.shortcut {
        Some(Shortcut::Within(within)) if inside.iter().any(|name| !within.contains(*name)) => {
            return Ok(Response::Entangled(Vec::new()));
        }
        Some(Shortcut::EmitOnly(_)) => raw::strip_debug_info(&loaded.module),
        _ => {}
    }
    if others.is_empty() {
        loaded.optimise()?;
    } else {
        let borrowed = isolate::optimise_only(&loaded, &inside)?;
        if !borrowed.is_empty() {
            let lenders = borrowed.iter().flat_map(|name| before.kernels_reaching(name));
            let mut lenders = lenders.unique().cloned().collect_vec();
            if lenders.is_empty() {
                lenders.extend(others.iter().map(|(name, _)| name.clone()));
            }
            return Ok(Response::Entangled(lenders));
        }
    }

    let mut messages = raw::take_messages();
    let refusals = messages.iter().filter_map(Refusal::parse).filter(|own| own.is_too_costly);
    let refused: BTreeSet<String> = refusals.map(|own| own.callee).collect();
    messages.retain(|message| !message.text.contains("inlined into"));
    if let Some(Shortcut::EmitOnly(kernels)) = &job.shortcut {
        isolate::keep_only(&loaded, kernels)?;
    }
    let after = CallGraph::new(&loaded.module);
    let kernels = after
        .kernels
        .iter()
        .map(|(name, reach)| describe(&loaded, name, reach, &before, &refused))
        .collect_vec();
    let missing = kernels.iter().flat_map(|kernel| &kernel.group).filter(|name| !is_wanted(name));
    let missing = missing.cloned().unique().collect_vec();
    if !missing.is_empty() {
        return Ok(Response::Entangled(missing));
    }

    let ir = job.wants_ir.then(|| {
        let copy = raw::copy(&loaded.module);
        raw::strip_debug_info(&copy);
        copy.print_to_string().to_string()
    });
    let assembly = loaded
        .machine
        .write_to_memory_buffer(&loaded.module, FileType::Assembly)
        .map_err(|error| error.to_string())?;
    let assembly = String::from_utf8_lossy(assembly.as_slice()).trim_end_matches('\0').to_owned();
    messages.extend(raw::take_messages());
    let assembler_errors = assemble::check_inline_assembly(session, &loaded, &assembly);
    Ok(Response::Compiled(Compiled { assembly, kernels, enqueues, messages, assembler_errors, ir }))
}

fn describe(
    loaded: &Loaded,
    name: &str,
    reach: &BTreeSet<String>,
    before: &CallGraph,
    refused: &BTreeSet<String>,
) -> KernelFacts {
    let functions =
        reach.iter().filter(|own| *own != name).filter_map(|own| loaded.module.get_function(own));
    let (callees, undefined): (Vec<_>, Vec<_>) =
        functions.partition(|function| is_defined(*function));
    let callees = callees.iter().map(|function| Value::of(function).name()).collect_vec();
    let call_of = |function| {
        let calls = Value::of(function).using_instructions().into_iter().rev();
        let mut own = calls
            .filter(|call| call.function().is_some_and(|caller| reach.contains(&caller.name())));
        (Value::of(function).name(), own.find_map(Value::location))
    };
    let undefined = undefined.iter().map(call_of).collect_vec();

    let original = before.kernels.iter().find(|(own, _)| own == name).map(|(_, reach)| reach);
    let costly =
        original.into_iter().flat_map(|reach| reach.intersection(refused)).map(String::as_str);
    // A specialised copy is named after the function that it was made from.
    let shared = callees
        .iter()
        .map(|callee| callee.split(".specialized").next().unwrap_or(callee))
        .chain(costly);
    let group = match undefined.is_empty() {
        true => shared
            .flat_map(|function| before.kernels_reaching(function))
            .unique()
            .cloned()
            .collect(),
        // A call to unknown code is given the most registers that any function in the module uses.
        false => before.kernels.iter().map(|(kernel, _)| kernel.clone()).collect(),
    };
    let location =
        loaded.module.get_function(name).and_then(|kernel| Value::of(&kernel).location());
    KernelFacts { name: name.into(), location, callees, undefined, group }
}
