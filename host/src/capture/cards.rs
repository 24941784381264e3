//! The size of a card, which a processor's name does not fix.

use wavelens_analysis::gpu::Gpu;

#[derive(Clone, Copy)]
pub struct Card {
    /// As ROCm counts them: on RDNA these are work-group processors.
    pub compute_units: u32,
    pub gibibytes: u64,
    pub megahertz: u32,
}

/// For the first of the products that `wavelens gpus` lists with each processor.
const CARDS: [(&str, u32, u64, u32); 20] = [
    ("polaris10", 36, 8, 1340),
    ("polaris11", 16, 4, 1275),
    ("gfx803", 64, 4, 1050),
    ("gfx900", 64, 8, 1630),
    ("gfx906", 60, 16, 1800),
    ("gfx908", 120, 32, 1502),
    ("gfx90a", 110, 64, 1700),
    ("gfx942", 304, 192, 2100),
    ("gfx950", 256, 288, 2400),
    ("gfx1010", 20, 8, 1905),
    ("gfx1012", 11, 8, 1845),
    ("gfx1030", 40, 16, 2250),
    ("gfx1031", 20, 12, 2581),
    ("gfx1032", 16, 8, 2589),
    ("gfx1100", 48, 24, 2500),
    ("gfx1101", 30, 16, 2430),
    ("gfx1102", 16, 8, 2655),
    ("gfx1151", 20, 32, 2900),
    ("gfx1200", 16, 16, 3130),
    ("gfx1201", 32, 16, 2970),
];

const SMALL: Card = Card { compute_units: 8, gibibytes: 4, megahertz: 1500 };

pub fn card(gpu: &Gpu) -> Card {
    let found = [&*gpu.name, gpu.processor.name]
        .into_iter()
        .find_map(|name| CARDS.into_iter().find(|(chip, ..)| *chip == name));
    found.map_or(SMALL, |(_, compute_units, gibibytes, megahertz)| Card {
        compute_units,
        gibibytes,
        megahertz,
    })
}
