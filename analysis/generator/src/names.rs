//! Names that exist only for some GPUs or standards, and the answers of `__has_builtin` and its kin.

use anyhow::Result;
use itertools::Itertools;

use crate::clang::{Clang, captured, failed_lines};
use crate::table::{Profile, Table};

/// Types that clang declares itself, outside its base header.
const IMPLICIT_TYPES: &str = "sampler_t event_t clk_event_t queue_t reserve_id_t atomic_int \
    atomic_uint atomic_long atomic_ulong atomic_half atomic_float atomic_double atomic_flag \
    atomic_intptr_t atomic_uintptr_t atomic_size_t atomic_ptrdiff_t";

pub fn types_and_constants(clang: &Clang, gpus: &[String], profiles: &[Profile]) -> Result<String> {
    let header = clang.header("opencl-c-base.h")?;
    let mut types = captured(r"(?m)^(?:typedef [^;{]*?|\} )(\w+)(?: __attribute__.*)?;", &header)?;
    types.extend(IMPLICIT_TYPES.split(' ').map(String::from));
    types.extend(captured(
        r"IMAGE_READ_TYPE\((image\w+),",
        &clang.definitions("OpenCLImageTypes.def")?,
    )?);
    let types = types.iter().map(|name| match name.starts_with("image") {
        true => format!("{name}_t"),
        false => name.clone(),
    });
    let constants = captured(r"(?m)^\s+(memory_\w+) =", &header)?;

    // A pipe or an image cannot be declared just anywhere, but a typedef of one can.
    let probes = types
        .map(|name| (format!("typedef {name} probe_{name};"), format!("type {name}")))
        .chain(constants.iter().map(|name| {
            (format!("constant int probe_{name} = {name};"), format!("constant {name}"))
        }))
        .collect_vec();
    let source = probes.iter().map(|(probe, _)| probe).join("\n");
    let mut table = Table::default();
    for profile in profiles {
        let answer =
            clang.compile(profile.sample(gpus), profile.standard, &["-fsyntax-only"], &source)?;
        let failed = failed_lines(&answer)?;
        for (_, (_, entry)) in probes.iter().enumerate().filter(|(line, _)| !failed.contains(line))
        {
            table.add(entry.clone(), profile);
        }
    }
    Ok(table.render(gpus))
}

pub fn queries(clang: &Clang, gpus: &[String], profiles: &[Profile]) -> Result<String> {
    let mut builtins = captured(r"(?m)^\s+BI(\w+),", &clang.definitions("Builtins.inc")?)?;
    builtins.extend(captured(r"\((__builtin_\w+)", &clang.definitions("TokenKinds.def")?)?);
    let attributes = clang.definitions("AttrHasAttributeImpl.inc")?;
    let attributes = captured(r#"\.Case\("(\w+)""#, &attributes)?;
    let features =
        captured(r"(?m)^(?:FEATURE|EXTENSION)\((\w+)", &clang.definitions("Features.def")?)?;
    let extensions =
        captured(r"(?m)^OPENCL\w+\((\w+), true", &clang.definitions("OpenCLExtensions.def")?)?;

    let mut source = String::new();
    for (query, names) in [
        ("__has_builtin", &builtins),
        ("__has_attribute", &attributes),
        ("__has_feature", &features),
        ("__has_extension", &features),
    ] {
        for name in names {
            source += &format!("#if {query}({name})\n\"{query} {name}\"\n#endif\n");
        }
    }

    let mut table = Table::default();
    for profile in profiles {
        let gpu = profile.sample(gpus);
        let answer = clang.compile(gpu, profile.standard, &["-E", "-P"], &source)?;
        for entry in captured(r#"(?m)^"(__has.*)"$"#, &answer.stdout)? {
            table.add(entry, profile);
        }
    }
    // These hold everywhere: they only say that clang knows the name, and whether it takes a pragma.
    let known = captured(r"(?m)^OPENCL\w+\((\w+),", &clang.definitions("OpenCLExtensions.def")?)?;
    for (profile, name) in profiles.iter().cartesian_product(&known) {
        let kind = if extensions.contains(name) { "pragma" } else { "extension" };
        table.add(format!("{kind} {name}"), profile);
    }
    Ok(table.render(gpus))
}
