//! Wavelens beside clangd and clang, in one run. An argument chooses the parts whose names hold it.

mod dry_run;
mod editing;
mod figures;
mod hosts;
mod load;
mod projects;
mod requests;
mod scaling;
mod session;
mod short_cuts;
mod table;

use session::Case;

/// The product's own, for the parts that call its libraries.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Part = fn(&[Case]);

fn main() {
    wavelens_codegen::launch_if_asked();
    let wanted = std::env::args().nth(1).unwrap_or_default();
    // The first call may build it, which must not be timed.
    eprintln!("Timing {}", wavelens_tests::binary().display());
    let cases = Case::all();
    let parts: [(&str, Part); 12] = [
        ("editing", editing::run),
        ("figures", figures::run),
        ("compilers", figures::run_on_other_compilers),
        ("short-cuts", short_cuts::run),
        ("oclgrind", dry_run::beside_oclgrind),
        ("check", dry_run::cost_to_check),
        ("warnings", dry_run::in_an_editor),
        ("hosts", |_| hosts::run()),
        ("projects", projects::run),
        ("requests", requests::run),
        ("load", load::run),
        ("scaling", |_| scaling::run()),
    ];
    parts.iter().filter(|(name, _)| name.contains(&wanted)).for_each(|(_, run)| run(&cases));
}
