//! The processors that LLVM knows.

use std::sync::LazyLock;

use itertools::Itertools;

use super::families::{
    FAMILIES, FIJI_DEVICES, Family, POLARIS, PRODUCTS, SHADERS, Shader, WITHOUT_IMAGES,
};
use super::{ProcessorSet, macro_availability};
use crate::options::{BuildOptions, Standard};

#[derive(Debug)]
pub struct Processor {
    pub index: usize,
    pub name: &'static str,
    pub aliases: Vec<&'static str>,
    /// Bytes of local memory that one work-group may use.
    pub local_memory: u32,
    /// Bytes of stack that one work-item may use; 0 where LLVM states no limit.
    pub scratch_memory: u32,
    modes: &'static str,
    features: &'static str,
}

/// The R600 family has this much local memory, though LLVM does not check it.
const R600_LOCAL_MEMORY: u32 = 32 << 10;

pub fn processors() -> &'static [Processor] {
    static PROCESSORS: LazyLock<Vec<Processor>> = LazyLock::new(|| {
        let lines = include_str!("../../data/generated/processors.txt").lines();
        let rows = lines.filter(|line| !line.starts_with('#')).enumerate();
        rows.map(|(index, line)| {
            let cells: Vec<&str> = line.split('|').map(str::trim).collect();
            let number = |cell: &str| cell.parse().ok().filter(|bytes| *bytes > 0);
            Processor {
                index,
                name: cells[0],
                aliases: cells[1].split_whitespace().collect(),
                local_memory: number(cells[2]).unwrap_or(R600_LOCAL_MEMORY),
                scratch_memory: number(cells[3]).unwrap_or(0),
                modes: cells[4],
                features: cells[5],
            }
        })
        .collect()
    });
    &PROCESSORS
}

impl Processor {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }

    pub fn family(&self) -> &'static Family {
        let family = FAMILIES.iter().find(|family| family.members().contains(self));
        family.expect("every processor has a family")
    }

    pub fn products(&self) -> impl Iterator<Item = &'static str> {
        let chips = PRODUCTS.iter().filter(|(chip, _)| self.names().contains(chip));
        chips.flat_map(|(_, products)| products.split(", "))
    }

    /// The compute unit's resources, unless the chip has others. The R600 family has no model.
    pub(super) fn usual_shader(&self) -> Option<&'static Shader> {
        let found = SHADERS.iter().find(|(members, _)| ProcessorSet::parse(members).contains(self));
        found.map(|(_, shader)| shader)
    }

    /// Whether this is a GCN, CDNA or RDNA processor, not one of the R600 family.
    pub fn is_amdgcn(&self) -> bool {
        !self.features.is_empty()
    }

    /// A stand-in for a whole generation, which needs code object 6.
    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    /// LLVM's back end crashes on trivial code for the oldest processors.
    pub fn has_back_end(&self) -> bool {
        self.defines("cl_khr_byte_addressable_store", Standard::Cl12)
    }

    /// Whether the hardware has double precision, which LLVM does not use on the R600 family.
    pub fn has_unused_fp64(&self) -> bool {
        ProcessorSet::parse("cypress cayman").contains(self)
    }

    pub fn triple(&self) -> &'static str {
        if self.is_amdgcn() { "amdgcn-amd-amdhsa" } else { "r600" }
    }

    /// Its number in the device libraries: 9010 for gfx90a. A generic processor passes for a member.
    pub fn isa_version(&self) -> u32 {
        let digits = match self.name.trim_start_matches("gfx").trim_end_matches("-generic") {
            "9" => "900",
            "9-4" => "942",
            "10-1" => "1010",
            "10-3" => "1030",
            "11" => "1103",
            "12" => "1200",
            other => other,
        };
        let (major, rest) = digits.split_at(digits.len().saturating_sub(2));
        let rest = u32::from_str_radix(rest, 16).unwrap_or(0);
        major.parse().unwrap_or(0) * 1000 + (rest >> 4) * 100 + (rest & 15)
    }

    /// Whether the hardware has image instructions.
    pub fn has_images(&self) -> bool {
        static LACKING: LazyLock<ProcessorSet> =
            LazyLock::new(|| ProcessorSet::parse(WITHOUT_IMAGES));
        !LACKING.contains(self)
    }

    /// The name to choose the card with this PCI device id by, which tells Polaris from Fiji.
    pub fn name_of_device(&self, device_id: u32) -> &'static str {
        let is_polaris = self.aliases.contains(&POLARIS[0]) && !FIJI_DEVICES.contains(&device_id);
        if is_polaris { POLARIS[0] } else { self.name }
    }

    /// Whether clang or the runtime predefines a macro, such as that of an extension.
    pub fn defines(&self, name: &str, standard: Standard) -> bool {
        macro_availability(name).under(standard).contains(self)
    }

    /// `xnack`, `sramecc` or `wave64`.
    pub fn has_mode(&self, mode: &str) -> bool {
        self.modes.split(' ').any(|supported| supported == mode)
    }

    pub fn features(&self) -> impl Iterator<Item = &'static str> {
        self.features.split_whitespace()
    }

    /// Whether LLVM's target feature is on by default.
    pub fn has_feature(&self, feature: &str) -> bool {
        self.features().any(|present| present == feature)
    }

    pub fn wave_size(&self, options: &BuildOptions) -> u32 {
        if self.has_feature("wavefrontsize32") && !options.wave64() { 32 } else { 64 }
    }

    pub fn has_feature_with(&self, feature: &str, options: &BuildOptions) -> bool {
        match feature.strip_prefix("wavefrontsize") {
            Some(size) => size.parse() == Ok(self.wave_size(options)),
            None => self.has_feature(feature),
        }
    }
}
