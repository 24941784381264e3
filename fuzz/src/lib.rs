//! What the fuzz targets share.

use std::sync::Arc;

use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::options::{BuildOptions, Standard};
use wavelens_analysis::source::MemorySources;
use wavelens_analysis::{Cache, Profile, Program};

/// Analyses `text` as a main file that may include itself, as `main.cl`.
pub fn analyse(text: &str) -> (Program, MemorySources) {
    let mut sources = MemorySources::default();
    let main = sources.add("/project/main.cl", text);
    let standard = Standard::ALL[text.len() % Standard::ALL.len()];
    let options = BuildOptions { standard, ..BuildOptions::default() };
    let gpus = Gpus::choose(&["gfx1100", "cedar"]).expect("these are processors");
    let profile = Arc::new(Profile { gpus, options });
    (Program::analyse(main, profile, &sources, &Cache::new(1 << 20)), sources)
}
