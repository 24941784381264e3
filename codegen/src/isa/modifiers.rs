//! Decodes an instruction's wait counts and modifiers.

use itertools::Itertools;

fn counted(counter: &str) -> Option<&'static str> {
    Some(match counter {
        "vmcnt" => "vector memory loads (and stores, before RDNA)",
        "vscnt" | "storecnt" => "vector memory stores",
        "loadcnt" => "vector memory loads",
        "lgkmcnt" => "LDS, scalar memory and message operations",
        "dscnt" => "LDS operations",
        "kmcnt" => "scalar memory and message operations",
        "samplecnt" => "image samples",
        "bvhcnt" => "ray intersections",
        "expcnt" => "exports",
        "xcnt" => "address translations",
        _ => return None,
    })
}

fn wait(counter: &str, count: &str) -> Option<String> {
    let count = count
        .strip_prefix("0x")
        .map_or(count.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())?;
    let what = counted(counter)?;
    Some(if count == 0 {
        format!("until all {what} are done")
    } else {
        format!("until at most {count} {what} are outstanding")
    })
}

fn meaning(name: &str, value: &str) -> Option<String> {
    Some(match name {
        "offset" => format!("adds {value} bytes to the address"),
        "offset0" | "offset1" => format!("one of the two addresses, {value} elements on"),
        "offen" => "a VGPR gives each lane's offset".into(),
        "idxen" => "a VGPR gives each lane's index".into(),
        "addr64" => "a VGPR pair gives each lane's whole address".into(),
        "off" => "this part of the address is not used".into(),
        "glc" | "sc0" => {
            "is coherent beyond the first-level cache; on an atomic, returns the old value".into()
        }
        "slc" | "nt" => "streams, since the data will not be used again soon".into(),
        "dlc" | "sc1" => "is coherent at a further level of cache".into(),
        "th" => format!("the caching policy is {value}"),
        "scope" => format!("is coherent within {value}"),
        "dmask" => format!("the image channels in the mask {value}"),
        "dim" => format!("the image's shape is {value}"),
        "unorm" => "coordinates are in texels".into(),
        "clamp" => "saturates the result; to between 0 and 1 for floating point".into(),
        "mul" => format!("multiplies the result by {value}"),
        "div" => format!("divides the result by {value}"),
        "op_sel" | "op_sel_hi" => "picks the high or low half of each 16-bit operand".into(),
        "neg_lo" | "neg_hi" => "negates halves of the packed operands".into(),
        "dst_sel" | "src0_sel" | "src1_sel" => format!("uses only {value} of that register"),
        "dst_unused" => format!("the rest of the destination is {value}"),
        "quad_perm" | "row_shl" | "row_shr" | "row_ror" | "row_xmask" | "row_share"
        | "row_bcast" | "row_mirror" | "dpp8" => {
            "reads the first source from another lane (DPP)".into()
        }
        "row_mask" | "bank_mask" => "the groups of lanes that are written".into(),
        "bound_ctrl" => "a lane with no source lane reads zero".into(),
        "instid0" => format!("the next instruction depends on {value}"),
        "instid1" => format!("a later instruction depends on {value}"),
        "instskip" => format!("that later instruction is {value}"),
        _ if name.starts_with("depctr_") => {
            format!("until at most {value} results of this kind are pending")
        }
        _ => return wait(name, value),
    })
}

pub(super) fn decode(instruction: &str) -> Vec<(String, String)> {
    let words = instruction.split_whitespace().map(|word| word.trim_end_matches(',')).collect_vec();
    // Newer GPUs have an instruction for each counter, or pair of counters, and a bare number.
    if let [mnemonic, .., count] = words[..]
        && let Some(counters) =
            mnemonic.strip_prefix("s_wait_").or(mnemonic.strip_prefix("s_waitcnt_"))
        && let Some(bits) =
            count.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok())
    {
        let counts = counters.rsplit('_').zip([bits & 0xff, bits >> 8]);
        return counts
            .filter_map(|(counter, count)| {
                Some((counter.into(), wait(counter, &count.to_string())?))
            })
            .collect();
    }
    let decode = |word: &&str| {
        let (name, value) = word.split_once([':', '(']).unwrap_or((word, ""));
        let sign = match word.as_bytes() {
            [b'-', b'|', ..] => Some("the operand's absolute value, negated"),
            [b'|', _, ..] => Some("the operand's absolute value"),
            [b'-', b'v' | b's', ..] => Some("the operand, negated"),
            _ => None,
        };
        Some((
            (*word).into(),
            sign.map(String::from).or_else(|| meaning(name, value.trim_end_matches(')')))?,
        ))
    };
    words.iter().skip(1).filter_map(decode).unique().collect()
}
