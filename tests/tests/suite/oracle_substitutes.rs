//! Our table of the calls that LLVM puts in place of others, against what LLVM does.

use std::collections::BTreeSet;
use std::process::Command;

use itertools::Itertools;
use regex::Regex;
use wavelens_analysis::builtins;
use wavelens_analysis::semantic::Scalar;
use wavelens_codegen::substitutes;
use wavelens_tests::{Folder, Output, llvm_tool, reference};

const FLOATS: &str = "x fabs(x) (float)n 0.0f 1.0f -1.0f 2.0f 3.0f 0.5f -0.5f 2.5f 40.0f";
const INTEGERS: &str = "n 0 1 -1 2 -2 3 40";

/// Each builtin that gives a float, with every mix of likely arguments.
fn calls() -> Vec<String> {
    let mut calls = Vec::new();
    for function in builtins::functions().filter(|own| !own.name.as_str().contains("group")) {
        for overload in function.overloads(true).iter().filter(|own| own.needs.is_empty()) {
            let (result, parameters) = (overload.signature.result, &overload.signature.parameters);
            let arguments = parameters.iter().map(|own| match own.to_string().as_str() {
                "float" if parameters.len() < 3 => FLOATS.split(' ').collect(),
                "float" => vec!["x", "1.0f"],
                "int" => INTEGERS.split(' ').collect(),
                "private float *" => vec!["&x"],
                _ => Vec::new(),
            });
            if result.scalar() == Some(Scalar::Float) {
                let lists = arguments.multi_cartesian_product();
                calls.extend(lists.map(|list| format!("{}({})", function.name, list.join(", "))));
            }
        }
    }
    calls
}

/// The functions that each probe calls, in order.
fn callees(module: &str) -> Vec<BTreeSet<String>> {
    let callee = Regex::new(r"call [^@\n]*@(_\w+)").unwrap();
    let probes = module.split("\ndefine ").filter_map(|text| text.split_once("\n}"));
    let probes = probes.filter(|(body, _)| body.contains("@probe"));
    probes.map(|(body, _)| callee.captures_iter(body).map(|hit| hit[1].into()).collect()).collect()
}

#[test]
fn every_call_that_llvm_brings_in_is_in_the_table() {
    let mut probes = calls();
    let unary = probes.iter().filter(|call| call.ends_with("(x)")).join(" + ");
    probes.push(unary);
    let function =
        |(index, call)| format!("float probe{index}(float x, int n) {{ return {call}; }}");
    let folder = Folder::with(&[("k.cl", &probes.iter().enumerate().map(function).join("\n"))]);
    let mut seen = BTreeSet::new();
    // The pass runs many times, and may rewrite what it has brought in.
    for (option, runs) in ["-w", "-cl-fast-relaxed-math"].into_iter().cartesian_product(1..=2) {
        let flags = "-S -emit-llvm -Xclang -disable-llvm-passes -o k.ll k.cl".split(' ');
        let clang = Output::of(reference::clang(folder.path(), "gfx1100").arg(option).args(flags));
        assert_eq!(clang.status, 0, "{}", clang.stderr);
        let passes = format!("-passes=sroa,early-cse{}", ",amdgpu-simplifylib".repeat(runs));
        let mut opt = Command::new(llvm_tool("opt"));
        let after = Output::of(opt.current_dir(folder.path()).args([&passes, "-S", "k.ll"])).stdout;
        let pairs = callees(&folder.read("k.ll")).into_iter().zip_eq(callees(&after));
        for ((before, after), probe) in pairs.zip_eq(&probes) {
            let new = &after - &before;
            assert_eq!(substitutes::among(new.iter(), &before), new, "{probe} with {option}");
            seen.extend(new);
        }
    }
    assert!(seen.contains("_Z11native_sqrtf") && seen.len() > 5, "{seen:?}");
}
