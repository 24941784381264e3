//! Gives each kernel a key that changes when the other kernels change its code.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use inkwell::module::{Linkage, Module};
use rustc_hash::{FxHashMap, FxHasher};
use wavelens_codegen::protocol::{Bitcode, Response, source_name};

use super::call_graph::CallGraph;
use super::isolate::EARLY_PASSES;
use super::raw::{self, Value};
use super::session::{Session, is_defined, is_kernel};
use super::stand_ins;

/// LLVM rewrites calls of the first to calls of the second, if the program happens to have those.
static REWRITES: [(&[&str], &[&str]); 2] = [
    (&["pow", "powr", "pown", "rootn"], &["powr", "pown", "sqrt", "rsqrt", "cbrt", "exp2", "log2"]),
    (&["sin", "cos"], &["sincos"]),
];

/// All that one kernel learns about another before inlining, it learns from these passes.
pub const ACROSS_FUNCTIONS: &str = "globaldce,ipsccp,globalopt,deadargelim";

/// The functions of `module` that calls of those in `reach` may become calls of.
pub fn substitutes(module: &Module, reach: &BTreeSet<String>) -> BTreeSet<String> {
    let applies = |(rewritten, _): &&(&[&str], _)| {
        reach.iter().any(|name| rewritten.contains(&source_name(name)))
    };
    let present = |(_, wanted): &'static (_, &[&str])| {
        let defined = module.get_functions().filter(|function| is_defined(*function));
        defined.map(|own| Value::of(&own).name()).filter(|name| wanted.contains(&source_name(name)))
    };
    REWRITES.iter().filter(applies).flat_map(present).collect()
}

pub fn survey(
    session: &Session,
    program: &Bitcode,
    edited: Option<Vec<String>>,
) -> Result<Response, String> {
    let loaded = session.load(program)?;
    let edited = edited.map(|edited| (CallGraph::new(&loaded.module), edited));
    raw::strip_debug_info(&loaded.module);
    loaded
        .definitions()
        .filter(|function| !is_kernel(*function))
        .for_each(|function| function.set_linkage(Linkage::Internal));
    loaded.run(EARLY_PASSES)?;
    let stand_ins = edited.map(|(graph, edited)| stand_ins::choose(&loaded, &graph, &edited));
    let stand_ins = stand_ins.transpose()?.flatten();
    loaded.run(ACROSS_FUNCTIONS)?;

    let text = loaded.module.print_to_string().to_string();
    let definitions = text.split("\ndefine ").skip(1).filter_map(|rest| {
        let definition = rest.split_once("\n}\n")?.0;
        let name = definition.split_once('@')?.1.split_once('(')?.0.trim_matches('"');
        Some((name, hash_without_numbering(definition)))
    });
    let definitions: FxHashMap<&str, u64> = definitions.collect();
    let graph = CallGraph::new(&loaded.module);
    let key = |(kernel, reach): &(String, BTreeSet<String>)| {
        let mut hasher = FxHasher::default();
        for (name, definition) in
            reach.iter().filter_map(|name| definitions.get_key_value(name.as_str()))
        {
            // The inliner is more willing at the last call of a function.
            let mut users = graph.kernels_reaching(name);
            (definition, users.next_back() == Some(kernel), users.next().is_some())
                .hash(&mut hasher);
        }
        substitutes(&loaded.module, reach).hash(&mut hasher);
        (kernel.clone(), hasher.finish())
    };
    Ok(Response::Surveyed { keys: graph.kernels.iter().map(key).collect(), stand_ins })
}

/// Attribute groups, metadata and unnamed globals are numbered across the whole module.
pub fn hash_without_numbering(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    for (index, piece) in text.split(['#', '!']).enumerate() {
        let piece =
            if index == 0 { piece } else { piece.trim_start_matches(|c: char| c.is_ascii_digit()) };
        piece.split("@.str.").for_each(|part| {
            part.trim_start_matches(|c: char| c.is_ascii_digit()).hash(&mut hasher)
        });
    }
    hasher.finish()
}
