//! What the fuzz targets share.

use std::sync::{Arc, LazyLock};

use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::options::{BuildOptions, Standard};
use wavelens_analysis::support::limits;
use wavelens_analysis::text::MemorySources;
use wavelens_analysis::{Cache, Profile, Program, uncancelled};

/// One for all inputs, as a server has, so that they do not each pay for the predefined macros.
static CACHE: LazyLock<Arc<Cache>> = LazyLock::new(|| Cache::new(16 << 20));

/// Analyses `text` as a main file that may include itself, as `main.cl`.
pub fn analyse(text: &str) -> (Program, MemorySources) {
    let mut sources = MemorySources::default();
    let main = sources.add("/project/main.cl", &deepened(text));
    let standard = Standard::ALL[text.len() % Standard::ALL.len()];
    let options = BuildOptions { standard, ..BuildOptions::default() };
    let gpus = Gpus::choose(&["gfx1100", "cedar"]).expect("these are processors");
    let profile = Arc::new(Profile::new(gpus, options));
    let program =
        uncancelled(|cancellation| Program::analyse(main, profile, &sources, &CACHE, cancellation));
    (program, sources)
}

/// Repeats each short piece between two `@`, since no input would nest past the limit by chance.
fn deepened(text: &str) -> String {
    let repeated = |(index, piece): (usize, &str)| {
        let is_marked = matches!(index, 1 | 3) && piece.len() <= 24;
        piece.repeat(if is_marked { limits::NESTING as usize + 9 } else { 1 })
    };
    text.split('@').enumerate().map(repeated).collect()
}
