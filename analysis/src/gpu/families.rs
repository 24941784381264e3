//! Facts that clang cannot tell: families, product names and the resources of a compute unit.

use super::ProcessorSet;

#[derive(Debug)]
pub struct Family {
    /// The name as `--gpu` takes it.
    pub name: &'static str,
    pub title: &'static str,
    members: &'static str,
}

impl Family {
    pub fn members(&self) -> ProcessorSet {
        ProcessorSet::parse(self.members)
    }
}

const fn family(name: &'static str, title: &'static str, members: &'static str) -> Family {
    Family { name, title, members }
}

/// Each processor is in exactly one.
pub static FAMILIES: [Family; 18] = [
    family("r6xx", "R600", "r600..rv670"),
    family("r700", "R700", "rv710..rv770"),
    family("evergreen", "Evergreen", "cedar..sumo"),
    family("northern-islands", "Northern Islands", "barts..turks"),
    family("gcn1", "GCN 1", "gfx600..gfx602"),
    family("gcn2", "GCN 2", "gfx700..gfx705"),
    family("gcn3", "GCN 3", "gfx801..gfx810"),
    family("gcn5", "GCN 5", "gfx900..gfx906 gfx909 gfx90c gfx9-generic"),
    family("cdna1", "CDNA 1", "gfx908"),
    family("cdna2", "CDNA 2", "gfx90a"),
    family("cdna3", "CDNA 3", "gfx942 gfx9-4-generic"),
    family("cdna4", "CDNA 4", "gfx950"),
    family("rdna1", "RDNA 1", "gfx1010..gfx1013 gfx10-1-generic"),
    family("rdna2", "RDNA 2", "gfx1030..gfx1036 gfx10-3-generic"),
    family("rdna3", "RDNA 3", "gfx1100..gfx1103 gfx11-generic"),
    family("rdna3.5", "RDNA 3.5", "gfx1150..gfx1153"),
    family("rdna4", "RDNA 4", "gfx1200..gfx1201 gfx12-generic"),
    family("gfx12.5", "GFX12.5", "gfx1250..gfx1251"),
];

/// Further names that `--gpu` takes for several processors.
pub(super) static GROUPS: [Family; 13] = [
    family("terascale", "the R600 family", "r600..turks"),
    family("amdgcn", "GCN, CDNA and RDNA", "gfx600..gfx9-4-generic"),
    family("gcn", "GCN", "gfx600..gfx906 gfx909 gfx90c gfx9-generic"),
    family("cdna", "CDNA", "gfx908 gfx90a gfx942 gfx950 gfx9-4-generic"),
    family("rdna", "RDNA", "gfx1010..gfx1201 gfx10-1-generic..gfx12-generic"),
    family("vega", "Vega", "gfx900..gfx906 gfx909 gfx90c"),
    family("gfx6", "GFX6", "gfx600..gfx602"),
    family("gfx7", "GFX7", "gfx700..gfx705"),
    family("gfx8", "GFX8", "gfx801..gfx810"),
    family("gfx9", "GFX9", "gfx900..gfx950"),
    family("gfx10", "GFX10", "gfx1010..gfx1036"),
    family("gfx11", "GFX11", "gfx1100..gfx1153"),
    family("gfx12", "GFX12", "gfx1200..gfx1251"),
];

/// Further names that `--gpu` takes for a kind of chip.
pub(super) static CHIP_NAMES: [(&str, &str); 4] = [
    ("gcn4", "polaris10"),
    ("polaris", "polaris10"),
    ("polaris12", "polaris11"),
    ("vegam", "polaris11"),
];

/// By processor, or by LLVM's name for the chip where that says more.
pub(super) static PRODUCTS: &[(&str, &str)] = &[
    ("r600", "HD 2900 XT"),
    ("rv670", "HD 3870, HD 3850"),
    ("rv730", "HD 4670"),
    ("rv770", "HD 4870, HD 4850"),
    ("cedar", "HD 5450"),
    ("redwood", "HD 5670, HD 5570"),
    ("juniper", "HD 5770, HD 5750"),
    ("cypress", "HD 5870, HD 5850, HD 5970"),
    ("caicos", "HD 6450"),
    ("turks", "HD 6670, HD 6570"),
    ("barts", "HD 6870, HD 6850"),
    ("cayman", "HD 6970, HD 6950, HD 6990"),
    ("gfx600", "HD 7970, HD 7950, R9 280X, R9 280"),
    ("gfx601", "HD 7870, HD 7850, HD 7770, HD 7750, R9 270X"),
    ("gfx602", "R7 240"),
    ("gfx701", "FirePro W9100, FirePro W8100, FirePro S9150"),
    ("gfx702", "R9 290X, R9 290, R9 390X, R9 390"),
    ("gfx704", "HD 7790, R7 260X, R7 260"),
    ("gfx802", "R9 285, R9 380"),
    ("polaris10", "RX 580, RX 590, RX 570, RX 480, RX 470"),
    ("polaris11", "RX 560, RX 550, RX 460, RX Vega M GH, RX Vega M GL"),
    ("gfx803", "R9 Fury X, R9 Nano, MI8"),
    ("gfx805", "FirePro S7150, FirePro W7100"),
    ("gfx900", "RX Vega 64, RX Vega 56, MI25"),
    ("gfx902", "Ryzen 5 2400G, Ryzen 3 2200G"),
    ("gfx906", "Radeon VII, Pro VII, MI50, MI60"),
    ("gfx908", "MI100"),
    ("gfx90a", "MI250X, MI250, MI210"),
    ("gfx90c", "Ryzen 7 5700G, Ryzen 5 5600G, Ryzen 7 4700G"),
    ("gfx942", "MI300X, MI300A, MI325X"),
    ("gfx950", "MI355X, MI350X"),
    ("gfx1010", "RX 5700 XT, RX 5700, RX 5600 XT"),
    ("gfx1011", "Pro V520"),
    ("gfx1012", "RX 5500 XT, RX 5500"),
    ("gfx1030", "RX 6900 XT, RX 6950 XT, RX 6800 XT, RX 6800, Pro W6800, Pro V620"),
    ("gfx1031", "RX 6700 XT, RX 6750 XT, RX 6700"),
    ("gfx1032", "RX 6600 XT, RX 6650 XT, RX 6600, Pro W6600"),
    ("gfx1033", "Steam Deck"),
    ("gfx1034", "RX 6500 XT, RX 6400"),
    ("gfx1035", "680M, 660M"),
    ("gfx1100", "RX 7900 XTX, RX 7900 XT, RX 7900 GRE, Pro W7900, Pro W7800"),
    ("gfx1101", "RX 7800 XT, RX 7700 XT, Pro W7700, Pro V710"),
    ("gfx1102", "RX 7600, RX 7600 XT, Pro W7600, Pro W7500"),
    ("gfx1103", "780M, 760M"),
    ("gfx1150", "890M, 880M"),
    ("gfx1151", "8060S, 8050S"),
    ("gfx1152", "860M"),
    ("gfx1200", "RX 9060 XT, RX 9060"),
    ("gfx1201", "RX 9070 XT, RX 9070, AI Pro R9700"),
];

/// The processors that have no image instructions. clang accepts images on them all the same.
pub(super) const WITHOUT_IMAGES: &str = "gfx942 gfx950 gfx1250 gfx1251 gfx9-4-generic";

/// What bounds the number of waves on a SIMD.
#[derive(Clone, Copy, Debug)]
pub struct Shader {
    /// VGPRs of one SIMD, and the step in which a wave gets them, for wave64. Wave32 doubles both.
    pub vgprs: u32,
    pub vgpr_granule: u32,
    /// SGPRs of one SIMD; 0 where they never limit.
    pub sgprs: u32,
    pub sgpr_granule: u32,
    /// SGPRs that each wave sets aside for the trap handler.
    pub trap_sgprs: u32,
    pub most_waves: u32,
    /// Local memory that the SIMDs of a compute unit, or of a work-group processor, share.
    pub lds: u32,
    pub lds_granule: u32,
    /// Whether two compute units pair up as a work-group processor, unless `-mcumode` is given.
    pub has_wgp: bool,
}

const GFX9: Shader = Shader {
    vgprs: 256,
    vgpr_granule: 4,
    sgprs: 800,
    sgpr_granule: 16,
    trap_sgprs: 16,
    most_waves: 10,
    lds: 64 << 10,
    lds_granule: 512,
    has_wgp: false,
};
const GFX7: Shader = Shader { sgprs: 512, sgpr_granule: 8, trap_sgprs: 0, ..GFX9 };
const CDNA2: Shader = Shader { vgprs: 512, vgpr_granule: 8, most_waves: 8, ..GFX9 };
const RDNA1: Shader =
    Shader { vgprs: 512, sgprs: 0, most_waves: 20, lds: 128 << 10, has_wgp: true, ..GFX9 };
const RDNA2: Shader = Shader { vgpr_granule: 8, most_waves: 16, lds_granule: 1024, ..RDNA1 };

/// These chips run Fiji's code, gfx803, but hold fewer waves. LLVM's names stand for Vega M too.
pub(super) const POLARIS: [&str; 2] = ["polaris10", "polaris11"];
pub(super) static POLARIS_SHADER: Shader = Shader { most_waves: 8, ..GFX9 };
/// The PCI device ids of the gfx803 cards that are not Polaris or Vega M.
pub(super) const FIJI_DEVICES: [u32; 2] = [0x7300, 0x730f];

pub(super) static SHADERS: [(&str, Shader); 9] = [
    ("gfx600..gfx602", Shader { lds_granule: 256, ..GFX7 }),
    ("gfx700..gfx705", GFX7),
    ("gfx801..gfx909 gfx90c gfx9-generic", GFX9),
    ("gfx90a gfx942 gfx9-4-generic", CDNA2),
    ("gfx950", Shader { lds: 160 << 10, lds_granule: 1280, ..CDNA2 }),
    ("gfx1010..gfx1013 gfx10-1-generic", RDNA1),
    ("gfx1030..gfx1036 gfx1102..gfx1150 gfx1152 gfx1153 gfx10-3-generic gfx11-generic", RDNA2),
    (
        "gfx1100 gfx1101 gfx1151 gfx1200 gfx1201 gfx12-generic",
        Shader { vgprs: 768, vgpr_granule: 12, ..RDNA2 },
    ),
    ("gfx1250 gfx1251", Shader { lds: 320 << 10, lds_granule: 2048, has_wgp: false, ..RDNA2 }),
];
