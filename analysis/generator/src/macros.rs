//! Predefined macros, those of clang's base header included.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use crate::clang::Clang;
use crate::table::{Profile, STANDARDS, Table};

/// The table, and the groups of processors that agree on every extension and feature macro.
pub fn generate(clang: &Clang, processors: &[String]) -> Result<(String, Vec<Profile>)> {
    let runs = (0..STANDARDS.len()).cartesian_product(0..processors.len()).collect_vec();
    let dumps: Result<Vec<String>> = runs
        .par_iter()
        .map(|&(standard, index)| {
            Ok(clang.compile(&processors[index], standard, &["-E", "-dM"], "")?.stdout)
        })
        .collect();

    let mut table = Table::default();
    let mut profiles: Vec<(String, Profile)> = Vec::new();
    for (&(standard, index), dump) in runs.iter().zip(dumps?) {
        let definitions = dump.lines().filter_map(|line| line.strip_prefix("#define "));
        let definitions = definitions.map(without_build_details).collect_vec();
        let alone = Profile { standard, members: 1 << index };
        definitions.iter().for_each(|definition| table.add(definition.to_string(), &alone));

        let is_feature = |line: &&&str| line.starts_with("cl_") || line.starts_with("__opencl");
        let key = definitions.iter().filter(is_feature).join(" ");
        match profiles.iter_mut().find(|(other, at)| *other == key && at.standard == standard) {
            Some((_, profile)) => profile.members |= alone.members,
            None => profiles.push((key, alone)),
        }
    }
    Ok((table.render(processors), profiles.into_iter().map(|(_, profile)| profile).collect()))
}

/// The tables must not depend on who packaged clang, or on its patch level.
fn without_build_details(definition: &str) -> &str {
    match definition.split(' ').next() {
        Some("__VERSION__") => "__VERSION__ \"Clang 22.1\"",
        Some("__clang_version__") => "__clang_version__ \"22.1\"",
        Some("__clang_patchlevel__") => "__clang_patchlevel__ 0",
        _ => definition.trim_end(),
    }
}
