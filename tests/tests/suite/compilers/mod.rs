//! Other compilers than LLVM 22: comgr, and any clang.

mod analysis;
mod choice;
mod comparison;
mod failures;
mod oracles;
mod views;

use std::process::Command;

use wavelens_tests::reference::Plain;
use wavelens_tests::{Folder, Output, binary};

const OTHERS: [Plain; 2] = [Plain::Comgr, Plain::Clang19];

/// With no choice of compiler from the environment of the tests.
fn wavelens(folder: &Folder) -> Command {
    let mut command = Command::new(binary());
    command.current_dir(folder.path()).env_remove("WAVELENS_COMPILER");
    command
}

/// `arguments` are split at spaces, and may end in build options.
fn run(folder: &Folder, compilers: &[Plain], arguments: &str) -> Output {
    let (name, rest) = arguments.split_once(' ').unwrap_or((arguments, ""));
    let choices = compilers.iter().map(|compiler| format!("--compiler={}", compiler.choice()));
    Output::of(wavelens(folder).arg(name).args(choices).args(rest.split_whitespace()))
}
