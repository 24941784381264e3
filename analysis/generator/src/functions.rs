//! The overloads of every OpenCL C builtin function.
//!
//! clang declares these from a table of its own, which differs from opencl-c.h. So the header
//! gives only the names, and the overloads are read from the syntax tree of a failed call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;

use crate::clang::{Clang, captured};
use crate::table::{CL2_0, CL3_0, Profile, Table};

/// Each as `name signature`.
type Overloads = BTreeSet<String>;

pub fn generate(clang: &Clang, gpus: &[String], profiles: &[Profile]) -> Result<String> {
    let header = clang.header("opencl-c.h")?;
    let mut names = captured(r"__(?:ovld|cnfn|purefn|conv)[\s*]+([a-z]\w+)\s*\(", &header)?;
    names.retain(|name| !name.starts_with("intel_") && !name.starts_with("arm_"));
    let calls = names.iter().map(|name| format!("{name}(bad);")).join("\n");
    let probe = format!("struct Bad {{ int x; }};\nvoid probe(struct Bad bad) {{\n{calls}\n}}");

    let found: Result<Vec<Overloads>> = profiles
        .par_iter()
        .map(|profile| overloads(clang, profile.sample(gpus), profile.standard, &[], &probe))
        .collect();
    let mut table = Table::default();
    for (profile, overloads) in profiles.iter().zip(found?) {
        overloads.into_iter().for_each(|overload| table.add(overload, profile));
    }
    let needs = needed_extensions(clang, &probe)?;
    for overload in needs.keys() {
        table.0.entry(overload.clone()).or_default();
    }

    // Sections by availability and needs; within one, names with equal overloads share a line.
    let mut sections: BTreeMap<_, BTreeMap<&str, Vec<&str>>> = BTreeMap::new();
    for (overload, availability) in &table.0 {
        let (name, signature) = overload.split_once(' ').unwrap_or_default();
        let needs = needs.get(overload).map(|needs| needs.iter().join(" ")).unwrap_or_default();
        sections
            .entry((*availability, needs))
            .or_default()
            .entry(name)
            .or_default()
            .push(signature);
    }
    let mut text = String::new();
    for ((availability, needs), functions) in sections.iter().rev() {
        text += format!("{} {needs}", availability.describe(gpus)).trim_end();
        let shared = functions.iter().map(|(name, list)| (list, name)).into_group_map();
        for (signatures, names) in shared.iter().sorted_by_key(|(_, names)| *names) {
            text += &format!("\n{} = {}", names.iter().join(" "), signatures.join(";"));
        }
        text.push('\n');
    }
    Ok(text)
}

/// For each overload that exists with every extension on, those whose absence removes it.
fn needed_extensions(clang: &Clang, probe: &str) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let all = ["-Xclang", "-cl-ext=+all"];
    let macros = clang.compile("gfx900", CL3_0, &[&all[..], &["-E", "-dM"]].concat(), "")?.stdout;
    let mut extensions = captured(r"#define (cl_(?:khr|amd|ext)\w+|__opencl_c_\w+) 1", &macros)?;
    // The base header derives this one from the extension that users know.
    extensions.push("__opencl_subgroup_builtins".into());

    let everything = overloads(clang, "gfx900", CL3_0, &all, probe)?;
    let mut needs: BTreeMap<_, BTreeSet<_>> =
        everything.iter().map(|overload| (overload.clone(), BTreeSet::new())).collect();
    let remaining: Result<Vec<Overloads>> = extensions
        .par_iter()
        .map(|name| overloads(clang, "gfx900", CL3_0, &all, &format!("#undef {name}\n{probe}")))
        .collect();
    for (name, remaining) in extensions.iter().zip(remaining?) {
        let name = name.replace("__opencl_subgroup_builtins", "cl_khr_subgroups");
        for overload in everything.difference(&remaining) {
            needs.entry(overload.clone()).or_default().insert(name.clone());
        }
    }
    for overload in overloads(clang, "gfx900", CL2_0, &all, probe)? {
        needs.entry(overload).or_default();
    }
    Ok(needs)
}

fn overloads(
    clang: &Clang,
    gpu: &str,
    standard: usize,
    more: &[&str],
    probe: &str,
) -> Result<Overloads> {
    let dump = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=probe"];
    let options = [&dump[..], &["-fshow-overloads=best"], more].concat();
    let tree: Value = serde_json::from_str(&clang.compile(gpu, standard, &options, probe)?.stdout)?;
    let mut found = Overloads::new();
    let mut pending = vec![&tree];
    while let Some(node) = pending.pop() {
        pending.extend(node["inner"].as_array().into_iter().flatten());
        let candidates = node["lookups"].as_array().into_iter().flatten();
        for function in candidates.chain([&node["referencedDecl"]]) {
            let (name, ty) = (function["name"].as_str(), function["type"]["qualType"].as_str());
            if let (Some(name), Some(ty)) = (name, ty)
                && function["kind"] == "FunctionDecl"
            {
                found.insert(format!("{name} {}", signature(ty)));
            }
        }
    }
    Ok(found)
}

/// clang's spelling of a function type, as `result(parameter,parameter)` in OpenCL's own names.
fn signature(spelling: &str) -> String {
    static VECTOR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" __attribute__\(\(ext_vector_type\((\d+)\)\)\)").unwrap());
    static ATOMIC: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"_Atomic\((\w+)\)").unwrap());
    let text = VECTOR.replace_all(spelling, " #$1").replace("unsigned ", "u").replace("enum ", "");
    let text = ATOMIC.replace_all(&text, "atomic_$1").replace("__", "").replace("_Bool", "bool");
    let (result, rest) = text.split_once('(').unwrap_or_default();
    let (parameters, result_width) = rest.rsplit_once(')').unwrap_or_default();
    let parameters = parameters.split(',').filter(|parameter| *parameter != "void");
    format!(
        "{}({})",
        type_name(&format!("{result}{result_width}")),
        parameters.map(type_name).join(",")
    )
}

/// Qualifiers first and the width on the scalar: `float const global * #4` is `const global float4*`.
fn type_name(words: &str) -> String {
    const QUALIFIERS: &str =
        "const volatile global local constant private generic read_only write_only read_write";
    let is_qualifier = |word: &&str| QUALIFIERS.split(' ').contains(word);
    let words = words.replace('*', " * ");
    let (qualifiers, rest): (Vec<&str>, Vec<&str>) =
        words.split_whitespace().partition(is_qualifier);
    let width = rest.iter().find_map(|word| word.strip_prefix('#')).unwrap_or_default();
    let star = if rest.contains(&"*") { "*" } else { "" };
    qualifiers.into_iter().chain([&*format!("{}{width}{star}", rest[0])]).join(" ")
}
