//! Says in words what an instruction does.

use itertools::Itertools;
use serde::Serialize;

use super::{ExecutionUnit, modifiers};

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub mnemonic: String,
    pub description: String,
    pub unit: &'static str,
    /// Each wait count or modifier, and what it means.
    pub modifiers: Vec<(String, String)>,
}

/// One explanation, or two for a dual-issue pair.
pub fn explain(instruction: &str) -> Vec<Explanation> {
    instruction.split("::").filter_map(explain_one).collect()
}

fn explain_one(instruction: &str) -> Option<Explanation> {
    let mnemonic = &*super::unit::usual_spelling(instruction.split_whitespace().next()?);
    let (is_dual, is_packed) = (mnemonic.starts_with("v_dual_"), mnemonic.starts_with("v_pk_"));
    let plain = mnemonic.replacen("v_dual_", "v_", 1).replacen("v_pk_", "v_", 1);
    let is_encoding =
        |word: &&str| ["e32", "e64", "dpp", "dpp8", "sdwa", "vi", "nsa"].contains(word);
    let (types, words): (Vec<&str>, Vec<&str>) = plain
        .split('_')
        .filter(|word| !is_encoding(word))
        .partition(|word| type_name(word).is_some());

    let mut description = describe(&words.join("_"))?.to_owned();
    if let [_, "cmp" | "cmpx" | "cmpk", relation] = words[..] {
        description.extend(
            self::relation(relation).map(|relation| format!(" The test is \"{relation}\".")),
        );
    }
    if !types.is_empty() {
        description += &format!(" Types: {}.", types.into_iter().filter_map(type_name).join(", "));
    }
    description += if is_packed { " It works on two packed values at once." } else { "" };
    description +=
        if is_dual { " It issues in the same cycle as the other half of its pair." } else { "" };
    let unit = ExecutionUnit::of(mnemonic).title();
    Some(Explanation {
        mnemonic: mnemonic.into(),
        description,
        unit,
        modifiers: modifiers::decode(instruction),
    })
}

fn describe(operation: &str) -> Option<&'static str> {
    let fits = |pattern: &str| {
        let (pattern, operation) = match pattern.strip_prefix('?') {
            Some(rest) if operation.starts_with("s_") || operation.starts_with("v_") => {
                (rest, &operation[1..])
            }
            _ => (pattern, operation),
        };
        pattern.strip_suffix('*').map_or(pattern == operation, |start| operation.starts_with(start))
    };
    let lines =
        include_str!("../../data/instructions.txt").lines().filter(|line| !line.starts_with('#'));
    let mut entries = lines.filter_map(|line| line.split_once(" : "));
    entries.find(|(patterns, _)| patterns.split(' ').any(fits)).map(|(_, description)| description)
}

fn type_name(word: &str) -> Option<String> {
    let kind = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let bits: u32 = word[kind.len()..].parse().ok()?;
    Some(match kind {
        "f" | "fp" => format!("{bits}-bit float"),
        "bf" => format!("{bits}-bit brain float"),
        "i" => format!("signed {bits}-bit integer"),
        "u" => format!("unsigned {bits}-bit integer"),
        "b" => format!("{bits} bits"),
        _ => return None,
    })
}

fn relation(word: &str) -> Option<String> {
    let plain = |word: &str| {
        Some(match word {
            "eq" => "equal",
            "ne" | "lg" => "different",
            "lt" => "less",
            "le" => "less or equal",
            "gt" => "greater",
            "ge" => "greater or equal",
            "o" => "neither is NaN",
            "u" => "either is NaN",
            _ => return None,
        })
    };
    plain(word)
        .map(String::from)
        .or_else(|| Some(format!("not {}, or NaN", plain(word.strip_prefix('n')?)?)))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    #[test]
    fn operations_types_and_modifiers_are_explained() {
        let instructions = [
            "v_cmp_ngt_f32_e64 s0, -v1, |v2|",
            "s_waitcnt vmcnt(1) lgkmcnt(0)",
            "s_wait_loadcnt 0x2",
            "v_dual_mov_b32 v0, 0 :: v_dual_add_nc_u32 v1, v2, v3",
            "global_load_b32 v1, v0, s[0:1] offset:16 glc",
            "no_such_thing v0",
        ];
        let lines = instructions.iter().flat_map(|text| super::explain(text));
        let lines: Vec<_> = lines
            .map(|explained| {
                format!(
                    "{}: {} {:?}",
                    explained.mnemonic, explained.description, explained.modifiers
                )
            })
            .collect();
        expect![[r#"
            v_cmp_ngt_f32_e64: Compares in each lane, and writes the results as a lane mask. The test is "not greater, or NaN". Types: 32-bit float. [("-v1", "the operand, negated"), ("|v2|", "the operand's absolute value")]
            s_waitcnt: Waits until few enough earlier memory operations are outstanding. [("vmcnt(1)", "until at most 1 vector memory loads (and stores, before RDNA) are outstanding"), ("lgkmcnt(0)", "until all LDS, scalar memory and message operations are done")]
            s_wait_loadcnt: Waits until few enough earlier memory operations are outstanding. [("loadcnt", "until at most 2 vector memory loads are outstanding")]
            v_dual_mov_b32: Copies its source. Types: 32 bits. It issues in the same cycle as the other half of its pair. []
            v_dual_add_nc_u32: Adds. Types: unsigned 32-bit integer. It issues in the same cycle as the other half of its pair. []
            global_load_b32: Loads from global memory. Types: 32 bits. [("offset:16", "adds 16 bytes to the address"), ("glc", "is coherent beyond the first-level cache; on an atomic, returns the old value")]"#]].assert_eq(&lines.join("\n"));
    }
}
