//! The clients, in real editors.

use std::path::PathBuf;
use std::process::Command;

use wavelens_tests::{Folder, Output, binary, corpus, is_there, repository};

/// From `make setup`'s prefix, or else from PATH.
fn editor(name: &str) -> Option<PathBuf> {
    let found = which::which(repository().join(".tools/editors/bin").join(name))
        .or_else(|_| which::which(name))
        .ok();
    is_there(name, found.is_some());
    found
}

fn run(command: &mut Command, project: &Folder) {
    let home = Folder::with(&[]);
    command
        .current_dir(project.path())
        .env("WAVELENS", binary())
        .env("XDG_STATE_HOME", home.path())
        .env("XDG_CONFIG_HOME", home.path());
    let output = Output::of(command);
    assert_eq!(output.status, 0, "{}{}", output.stdout, output.stderr);
}

fn neovim(scenario: &str, project: &Folder) {
    let Some(nvim) = editor("nvim") else { return };
    let script = repository().join("tests/editors/neovim.lua");
    // A name of its own keeps the parser that it builds out of the user's Neovim.
    run(
        Command::new(nvim)
            .env("NVIM_APPNAME", "wavelens/neovim-test")
            .args(["--clean", "--headless", "-l"])
            .arg(script)
            .arg(scenario),
        project,
    );
}

fn example() -> Folder {
    Folder::with(&[("blur.cl", include_str!("../../../examples/blur.cl"))])
}

#[test]
fn neovim_shows_darktables_lenses_and_refreshes_one() {
    let Some(darktable) = corpus::named("darktable") else { return };
    neovim("darktable", &darktable.copy());
}

#[test]
fn neovim_tunes_a_kernel() {
    neovim("tuning", &example());
}

#[test]
fn vs_code_tunes_a_kernel() {
    let (Some(code_server), Some(chromium), Some(node)) =
        (editor("code-server"), editor("chromium"), editor("node"))
    else {
        return;
    };
    run(
        Command::new(node)
            .arg(repository().join("tests/editors/vscode.mjs"))
            .env("CODE_SERVER", code_server)
            .env("CHROMIUM", chromium),
        &example(),
    );
}
