//! The `__builtin_amdgcn_*` and `__builtin_r600_*` functions: signatures, target features, the
//! ranges of constant arguments, and the GPUs on which clang accepts a call that LLVM cannot compile.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

use crate::clang::{Clang, captured, failed_lines};
use crate::processors::features;
use crate::table::{CL2_0, ranges};

/// Tried in turn for all of a builtin's constant arguments, until clang takes one.
const CONSTANTS: [i64; 4] = [0, 1, 4, 32];

struct Builtin {
    name: String,
    result: String,
    parameters: Vec<Parameter>,
    /// Variadic, or checked by code of its own, so that the signature is only a guide.
    loosely_typed: bool,
    features: String,
}

struct Parameter {
    ty: String,
    constant: bool,
    range: Option<String>,
}

pub fn generate(clang: &Clang, gpus: &[String]) -> Result<String> {
    let pattern = r#"(?m)^(?:TARGET_)?BUILTIN\((\w+),\s*"([^"]*)",\s*"([^"]*)"(?:,\s*"([^"]*)")?"#;
    let definitions = clang.definitions("BuiltinsAMDGPU.def")?;
    let mut builtins: Vec<Builtin> = Regex::new(pattern)?
        .captures_iter(&definitions)
        .map(|hit| decode(&hit[1], &hit[2], &hit[3], hit.get(4).map_or("", |list| list.as_str())))
        .try_collect()?;
    find_ranges(clang, &mut builtins)?;

    let outcomes: Result<Vec<Vec<Option<bool>>>> =
        gpus.par_iter().map(|gpu| compiles_on(clang, gpu, &builtins)).collect();
    let outcomes = outcomes?;
    let mut text =
        "# name | signature; `#` marks a constant | target features | fails on\n".to_owned();
    for (index, builtin) in builtins.iter().enumerate().sorted_by_key(|(_, builtin)| &builtin.name)
    {
        let on = |outcome| outcomes.iter().positions(move |gpu| gpu[index] == Some(outcome));
        // Where it fails everywhere, the probe's arguments are the likelier fault.
        let proven = on(true).next().is_some();
        let failing = on(false).filter(|_| proven).map(|gpu| 1 << gpu).sum();
        let parameters = builtin.parameters.iter().map(|parameter| match parameter.constant {
            true => format!("{}#{}", parameter.ty, parameter.range.as_deref().unwrap_or_default()),
            false => parameter.ty.clone(),
        });
        let parameters =
            parameters.chain(builtin.loosely_typed.then(|| "...".to_owned())).join(",");
        let Builtin { name, result, features, .. } = builtin;
        text += format!("{name} | {result}({parameters}) | {features} | {}", ranges(failing, gpus))
            .trim_end();
        text.push('\n');
    }
    Ok(text)
}

/// Reads the type string that clang's Builtins.def documents.
fn decode(name: &str, types: &str, attributes: &str, features: &str) -> Result<Builtin> {
    let pattern = r"(I?)((?:[VE]\d+)?)I?([LWZSU]*)(Q.|[a-z])((?:[CD]|[*&]\d*)*)";
    let mut decoded = Vec::new();
    for hit in Regex::new(pattern)?.captures_iter(types) {
        let sign = if hit[3].contains('U') { "u" } else { "" };
        let scalar = match &hit[4] {
            "i" if hit[3].contains(['L', 'W']) => "long",
            "i" => "int",
            "v" => "void",
            "b" => "bool",
            "c" => "char",
            "s" => "short",
            "h" => "half",
            "x" => "_Float16",
            "y" => "__bf16",
            "f" => "float",
            "d" => "double",
            "z" => "size_t",
            "Qb" => "__amdgpu_buffer_rsrc_t",
            "Qt" => "__amdgpu_texture_t",
            other => bail!("{name} has the unknown type code {other}"),
        };
        let mut ty = format!("{sign}{scalar}{}", hit[2].get(1..).unwrap_or_default());
        if let Some((qualifiers, space)) = hit[5].split_once('*') {
            let space = match space {
                "1" => "global ",
                "3" => "local ",
                "4" => "constant ",
                _ => "",
            };
            let constant = if qualifiers.contains('C') { "const " } else { "" };
            let volatile = if qualifiers.contains('D') { "volatile " } else { "" };
            ty = format!("{constant}{volatile}{space}{ty}*");
        }
        decoded.push(Parameter { ty, constant: !hit[1].is_empty(), range: None });
    }
    Ok(Builtin {
        name: name.into(),
        result: decoded.remove(0).ty,
        parameters: decoded,
        loosely_typed: attributes.contains('t') || types.ends_with('.'),
        features: features.into(),
    })
}

impl Builtin {
    /// A one-line kernel whose call cannot be optimised away. `lane` indexes its inputs.
    fn probe(&self, kernel: usize, lane: &str, constant: impl Fn(usize) -> i64) -> String {
        static VECTOR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^([a-z]+|_Float16|__bf16)(\d+)$").unwrap());
        let spell = |ty: &str| {
            let (front, base) = ty.rsplit_once(' ').unwrap_or(("", ty));
            let (base, star) = base.strip_suffix('*').map_or((base, ""), |base| (base, "*"));
            match VECTOR.captures(base) {
                Some(hit) => format!("{front} VECTOR({}, {}){star}", &hit[1], &hit[2]),
                None => ty.to_owned(),
            }
        };
        let mut arguments = self.parameters.iter().enumerate().map(|(index, parameter)| {
            match (parameter.constant, parameter.ty.as_str()) {
                (true, _) => constant(index).to_string(),
                (_, "const char*") => "\"\"".to_owned(),
                (_, ty) => {
                    format!("((__typeof__({}) global *)(in + {index} * 4096))[{lane}]", spell(ty))
                }
            }
        });
        let call = format!("{}({})", self.name, arguments.join(", "));
        let body = match self.result.as_str() {
            "void" => call,
            result => format!("((__typeof__({}) global *)out)[{lane}] = {call}", spell(result)),
        };
        format!(
            "kernel void k{kernel}(global char *restrict in, global char *restrict out) {{ {body}; }}"
        )
    }
}

/// One line, so that the probe of index `n` is on line `n + 1`, counted from 0.
const PRELUDE: &str = "#define VECTOR(T, n) __typeof__(T __attribute__((ext_vector_type(n))))\n";

fn source(probes: impl IntoIterator<Item = String>) -> String {
    format!(
        "{PRELUDE}_Pragma(\"OPENCL EXTENSION cl_khr_fp16 : enable\") {}",
        probes.into_iter().join("\n")
    )
}

fn find_ranges(clang: &Clang, builtins: &mut [Builtin]) -> Result<()> {
    let slots = builtins.iter().enumerate().flat_map(|(index, builtin)| {
        builtin
            .parameters
            .iter()
            .positions(|parameter| parameter.constant)
            .map(move |at| (index, at))
    });
    let slots = slots.collect_vec();
    let probes = slots.iter().enumerate().map(|(kernel, &(index, slot))| {
        builtins[index].probe(kernel, "0", |at| if at == slot { 1 << 14 | 1 << 30 } else { 0 })
    });
    let answer = clang.compile("gfx1250", CL2_0, &["-fsyntax-only"], &source(probes))?;
    let pattern = r"<stdin>:(\d+):.*outside the valid range \[(-?\d+), (\d+)\]";
    for hit in Regex::new(pattern)?.captures_iter(&answer.stderr) {
        let (index, slot) = slots[hit[1].parse::<usize>()? - 2];
        builtins[index].parameters[slot].range = Some(format!("{}..{}", &hit[2], &hit[3]));
    }
    Ok(())
}

/// For each builtin, whether LLVM compiles a call that clang accepts; `None` where clang does not.
fn compiles_on(clang: &Clang, gpu: &str, builtins: &[Builtin]) -> Result<Vec<Option<bool>>> {
    let mut outcomes = vec![None; builtins.len()];
    if !gpu.starts_with("gfx") {
        return Ok(outcomes);
    }
    let has = features(clang, gpu, &[])?;
    let offered = |builtin: &Builtin| {
        let mut needed = builtin.features.split_terminator(',');
        builtin.name.contains("amdgcn")
            && needed.all(|feature| has.iter().any(|present| present == feature))
    };
    let mut pending = builtins.iter().positions(offered).collect_vec();
    // A builtin fails only if it does with every constant, and with uniform and divergent inputs.
    for (constant, lane) in
        CONSTANTS.iter().cartesian_product(["__builtin_amdgcn_workitem_id_x()", "0"])
    {
        let probe = |index: usize| builtins[index].probe(index, lane, |_| *constant);
        let checked = source(pending.iter().map(|index| probe(*index)));
        let refused = failed_lines(&clang.compile(gpu, CL2_0, &["-fsyntax-only"], &checked)?)?;
        let accepted =
            pending.iter().enumerate().filter(|(line, _)| !refused.contains(&(line + 1)));
        let accepted = accepted.map(|(_, index)| *index).collect_vec();
        for batch in accepted.chunks(24) {
            let failed = failing(clang, gpu, batch, &probe)?;
            batch.iter().for_each(|index| outcomes[*index] = Some(!failed.contains(index)));
        }
        pending.retain(|index| outcomes[*index] != Some(true));
    }
    Ok(outcomes)
}

fn failing(
    clang: &Clang,
    gpu: &str,
    batch: &[usize],
    probe: &impl Fn(usize) -> String,
) -> Result<Vec<usize>> {
    if batch.is_empty() {
        return Ok(Vec::new());
    }
    let options = ["-c", "-o", "-", "-mllvm", "-amdgpu-internalize-symbols"];
    let answer =
        clang.compile(gpu, CL2_0, &options, &source(batch.iter().map(|index| probe(*index))))?;
    if answer.succeeded {
        return Ok(Vec::new());
    }
    if batch.len() == 1 {
        return Ok(batch.to_vec());
    }
    // A crash names its kernel, and those before it compiled; otherwise halve the batch.
    let crashed = captured(r"on function '@k(\d+)'", &answer.stderr)?;
    if let Some(kernel) = crashed.first().filter(|_| !answer.stderr.contains("<stdin>:")) {
        let at = batch
            .iter()
            .position(|index| index.to_string() == *kernel)
            .context("no such kernel")?;
        return Ok([vec![batch[at]], failing(clang, gpu, &batch[at + 1..], probe)?].concat());
    }
    let (front, back) = batch.split_at(batch.len() / 2);
    Ok([failing(clang, gpu, front, probe)?, failing(clang, gpu, back, probe)?].concat())
}
