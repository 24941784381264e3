//! Wavelens: the language server and the command line.

use std::process::ExitCode;

use tracing::level_filters::LevelFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    wavelens_codegen::launch_if_asked();
    wavelens_codegen::serve_comgr_if_asked();
    let level = std::env::var("WAVELENS_LOG").ok().and_then(|level| level.parse().ok());
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(level.unwrap_or(LevelFilter::WARN))
        .init();
    wavelens::run()
}
