//! Reads each kernel's figures and arguments from the assembly's metadata.

use rustc_hash::FxHashMap;
use yaml_rust2::{Yaml, YamlLoader};

use super::{Argument, Resources};

pub(crate) type Metadata = FxHashMap<String, (Resources, Vec<Argument>)>;

/// A kernel whose figures are not all plain numbers is left out.
pub(crate) fn amdhsa(assembly: &str) -> Metadata {
    // The last such block is the compiler's, whatever inline assembly holds.
    let block = assembly
        .rsplit_once("\t.amdgpu_metadata\n")
        .and_then(|(_, rest)| rest.split_once("\t.end_amdgpu_metadata"));
    let documents =
        block.and_then(|(yaml, _)| YamlLoader::load_from_str(yaml).ok()).unwrap_or_default();
    let kernels =
        documents.iter().filter_map(|document| document["amdhsa.kernels"].as_vec()).flatten();
    kernels.filter_map(kernel).collect()
}

fn number(value: &Yaml) -> Option<u32> {
    value.as_i64()?.try_into().ok()
}

fn kernel(entry: &Yaml) -> Option<(String, (Resources, Vec<Argument>))> {
    let required = entry[".reqd_workgroup_size"].as_vec();
    let resources = Resources {
        vgprs: number(&entry[".vgpr_count"])?,
        agprs: number(&entry[".agpr_count"]).unwrap_or(0),
        sgprs: number(&entry[".sgpr_count"])?,
        vgpr_spills: number(&entry[".vgpr_spill_count"])?,
        sgpr_spills: number(&entry[".sgpr_spill_count"])?,
        scratch_bytes: number(&entry[".private_segment_fixed_size"])?,
        lds_bytes: number(&entry[".group_segment_fixed_size"])?,
        wave_size: number(&entry[".wavefront_size"])?,
        most_work_items: number(&entry[".max_flat_workgroup_size"])?,
        required_work_items: required
            .map(|sizes| sizes.iter().filter_map(number).fold(1, u32::saturating_mul)),
        has_dynamic_stack: entry[".uses_dynamic_stack"].as_bool().unwrap_or(false),
        stack_size: None,
    };
    let argument = |entry: &Yaml| {
        let text = |key: &str| entry[key].as_str().map(String::from);
        let (offset, size) = (number(&entry[".offset"])?, number(&entry[".size"])?);
        Some(Argument {
            offset,
            size,
            kind: text(".value_kind")?,
            type_name: text(".type_name"),
            address_space: text(".address_space"),
        })
    };
    let arguments = entry[".args"].as_vec().into_iter().flatten().filter_map(argument).collect();
    // The name itself may read as a number or a truth value.
    Some((entry[".symbol"].as_str()?.strip_suffix(".kd")?.into(), (resources, arguments)))
}

/// The R600 family has no metadata, only pairs of a register and its value before each kernel.
pub(crate) fn r600(assembly: &str) -> Metadata {
    const RESOURCES: u32 = 166_100;
    const LDS_DWORDS: u32 = 166_120;
    let kernel = |section: &str| {
        let numbers = section
            .lines()
            .skip(1)
            .map_while(|line| line.strip_prefix("\t.long\t")?.trim().parse().ok());
        let numbers: Vec<u32> = numbers.collect();
        let register = |wanted: u32| {
            numbers.chunks_exact(2).find(|pair| pair[0] == wanted).map(|pair| pair[1])
        };
        let resources = Resources {
            vgprs: register(RESOURCES)? & 0xff,
            stack_size: Some(register(RESOURCES)? >> 8 & 0xff),
            lds_bytes: register(LDS_DWORDS)?.saturating_mul(4),
            wave_size: 64,
            ..Resources::default()
        };
        let name = section.split_once("; -- Begin function ")?.1.lines().next()?;
        Some((name.into(), (resources, Vec::new())))
    };
    assembly.split(".AMDGPU.config").skip(1).filter_map(kernel).collect()
}
