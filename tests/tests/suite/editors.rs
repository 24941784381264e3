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

/// A kernel with two headers, one of which has the name of one of the host's.
fn with_headers() -> Folder {
    let kernel = "#include \"colour.h\"\n#include \"table.txt\"\n\
        kernel void shade(global float *p) { *p = twice(*p) + SCALE; }\n";
    let other = "#include \"colour.h\"\nkernel void other(global float *p) { *p = twice(1); }\n";
    let folder = Folder::with(&[
        ("wavelens.toml", "# Ours.\n"),
        ("k.cl", kernel),
        ("colour.h", "static float twice(float x)\n{\n    return 2 * x;\n}\n"),
        ("table.txt", "#define SCALE 3\n"),
        ("later.h", "static int later(void) { return 1; }\n"),
        ("host/colour.h", "#include <stdio.h>\nFILE *log_of(int  level);\n"),
        ("lost.cl", "#include \"found.h\"\n"),
        ("inc/found.h", "\n"),
    ]);
    folder.write("marked.cl", format!("\u{feff}{}", other.replace('\n', "\r\n")));
    folder
}

#[test]
fn neovim_serves_included_headers_and_no_others() {
    neovim("headers", &with_headers());
}

#[test]
fn neovim_edits_unsaved_headers_and_settings() {
    neovim("unsaved", &with_headers());
}

#[test]
fn neovim_refuses_stale_edits() {
    neovim("stale", &with_headers());
}

#[test]
fn vs_code_tunes_a_kernel() {
    vs_code("vscode.mjs", &example());
}

#[test]
fn vs_code_serves_and_edits_headers_and_settings() {
    vs_code("vscode-edits.mjs", &with_headers());
}

fn vs_code(script: &str, project: &Folder) {
    let (Some(code_server), Some(chromium), Some(node)) =
        (editor("code-server"), editor("chromium"), editor("node"))
    else {
        return;
    };
    run(
        Command::new(node)
            .arg(repository().join("tests/editors").join(script))
            .env("CODE_SERVER", code_server)
            .env("CHROMIUM", chromium),
        project,
    );
}
