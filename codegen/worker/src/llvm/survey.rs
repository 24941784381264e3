//! Gives each kernel a key that changes when the other kernels change its code.

use std::hash::{Hash, Hasher};

use inkwell::module::Linkage;
use rustc_hash::{FxHashMap, FxHasher};
use wavelens_codegen::protocol::{Bitcode, source_name};

use super::call_graph::CallGraph;
use super::isolate::EARLY_PASSES;
use super::raw;
use super::session::{Session, is_kernel};

/// LLVM rewrites calls of the first to calls of the second, if the program happens to have those.
const REWRITES: [(&[&str], &[&str]); 2] = [
    (&["pow", "powr", "pown", "rootn"], &["powr", "pown", "sqrt", "rsqrt", "cbrt", "exp2", "log2"]),
    (&["sin", "cos"], &["sincos"]),
];

pub fn survey(session: &Session, program: &Bitcode) -> Result<Vec<(String, u64)>, String> {
    let loaded = session.load(program)?;
    raw::strip_debug_info(&loaded.module);
    loaded
        .definitions()
        .filter(|function| !is_kernel(*function))
        .for_each(|function| function.set_linkage(Linkage::Internal));
    // All that one kernel learns about another before inlining, it learns from these passes.
    loaded.run(&format!("{EARLY_PASSES},globaldce,ipsccp,globalopt,deadargelim"))?;

    let text = loaded.module.print_to_string().to_string();
    let definitions = text.split("\ndefine ").skip(1).filter_map(|rest| {
        let definition = rest.split_once("\n}\n")?.0;
        let name = definition.split_once('@')?.1.split_once('(')?.0.trim_matches('"');
        Some((name, hash_without_numbering(definition)))
    });
    let definitions: FxHashMap<&str, u64> = definitions.collect();
    let graph = CallGraph::new(&loaded.module);
    let key = |(kernel, reach): &(String, std::collections::BTreeSet<String>)| {
        let mut hasher = FxHasher::default();
        for (name, definition) in
            reach.iter().filter_map(|name| definitions.get_key_value(name.as_str()))
        {
            // The inliner is more willing at the last call of a function.
            let mut users = graph.kernels_reaching(name);
            (definition, users.next_back() == Some(kernel), users.next().is_some())
                .hash(&mut hasher);
        }
        for (rewritten, substitutes) in REWRITES {
            if reach.iter().any(|name| rewritten.contains(&source_name(name))) {
                let present =
                    definitions.keys().filter(|name| substitutes.contains(&source_name(name)));
                present.collect::<std::collections::BTreeSet<_>>().hash(&mut hasher);
            }
        }
        (kernel.clone(), hasher.finish())
    };
    Ok(graph.kernels.iter().map(key).collect())
}

/// Attribute groups, metadata and unnamed globals are numbered across the whole module.
fn hash_without_numbering(text: &str) -> u64 {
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
