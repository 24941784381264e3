//! The processors that clang knows: their other names, memory, and target features.

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;

use crate::clang::{Clang, captured};
use crate::table::CL2_0;

/// The canonical names in table order, and one line about each.
pub fn list(clang: &Clang) -> Result<(Vec<String>, String)> {
    let mut named = Vec::new();
    for triple in ["r600", "amdgcn"] {
        let refusal = clang.run(&["-cc1", "-triple", triple, "-target-cpu", "help?", "-"], "")?;
        let names = captured("values are: (.*)", &refusal.stderr)?;
        for name in names.first().context("clang lists no processors")?.split(", ") {
            let macros = ["-cc1", "-triple", triple, "-target-cpu", name, "-E", "-dM", "-"];
            let macros = clang.run(&macros, "")?.stdout;
            let canonical = captured(r"#define __([a-z]\w+)__ 1\n", &macros)?;
            let is_compiler = |name: &&String| name.starts_with("clang") || *name == "llvm";
            let canonical = canonical.iter().find(|name| !is_compiler(name)).context("unnamed")?;
            named.push((canonical.replace('_', "-"), name.to_owned()));
        }
    }
    let processors = named.iter().map(|(canonical, _)| canonical.clone()).unique().collect_vec();
    let lines: Result<String> = processors
        .par_iter()
        .map(|processor| {
            let aliases = named.iter().filter(|(of, name)| of == processor && name != processor);
            let aliases = aliases.map(|(_, name)| name).join(" ");
            Ok(format!("{processor} | {aliases} | {}\n", describe(clang, processor)?))
        })
        .collect();
    let legend = "# name | other names | most local memory | most scratch | modes | features\n";
    Ok((processors, format!("{legend}{}", lines?)))
}

fn describe(clang: &Clang, processor: &str) -> Result<String> {
    let accepts = |gpu: &str, option: &str| {
        clang.compile(gpu, CL2_0, &["-fsyntax-only", option], "").map(|answer| answer.succeeded)
    };
    let mut modes = Vec::new();
    if processor.starts_with("gfx") {
        for mode in ["sramecc", "xnack"] {
            if accepts(&format!("{processor}:{mode}+"), "-w")? {
                modes.push(mode);
            }
        }
        if accepts(processor, "-mwavefrontsize64")? {
            modes.push("wave64");
        }
    }
    Ok(format!(
        "{} | {} | {} | {}",
        limit(clang, processor, "local")?,
        limit(clang, processor, "private")?,
        modes.join(" "),
        features(clang, processor, &[])?.join(" ")
    ))
}

pub fn features(clang: &Clang, processor: &str, options: &[&str]) -> Result<Vec<String>> {
    let options = [&["-S", "-emit-llvm", "-o", "-"], options].concat();
    let ir = clang.compile(processor, CL2_0, &options, "void f(void) {}")?.stdout;
    let list = captured(r#""target-features"="([^"]*)""#, &ir)?.join(",");
    captured(r"\+([^,]+)", &list)
}

/// The limit that the back end names when an array in `space` is far too large, or 0.
fn limit(clang: &Clang, processor: &str, space: &str) -> Result<String> {
    if !processor.starts_with("gfx") {
        return Ok("0".into());
    }
    let source = format!(
        "kernel void k(global int *p) {{ volatile {space} int a[1 << 24]; a[p[0]] = 1; p[1] = a[p[2]]; }}"
    );
    let answer = clang.compile(processor, CL2_0, &["-S", "-o", "-"], &source)?;
    let limits = captured(r"exceeds limit \((\d+)\)", &answer.stderr)?;
    limits.into_iter().next().with_context(|| format!("{processor} names no {space} limit"))
}
