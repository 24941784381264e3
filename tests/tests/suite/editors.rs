//! The clients, in real editors.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use wavelens_tests::{Folder, Output, binary, comgr, corpus, repository, tool};

use crate::capture::capture;

fn run(command: &mut Command, project: &Folder) {
    let home = Folder::with(&[]);
    command
        .current_dir(project.path())
        .env("WAVELENS", binary())
        .env("COMGR", comgr())
        // By default, a ROCm on this machine would be the compiler.
        .env("WAVELENS_COMPILER", "llvm")
        .env("XDG_STATE_HOME", home.path())
        .env("XDG_CONFIG_HOME", home.path());
    let output = Output::of(command);
    assert_eq!(output.status, 0, "{}{}", output.stdout, output.stderr);
}

fn neovim(scenario: &str, project: &Folder) {
    let script = repository().join("tests/editors/neovim.lua");
    // A name of its own keeps the parser that it builds out of the user's Neovim.
    run(
        Command::new(tool("nvim"))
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
    let darktable = corpus::named("darktable");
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
fn neovim_follows_a_checkout_into_hidden_buffers() {
    neovim("hidden", &with_headers());
}

#[test]
fn neovim_edits_unsaved_headers_and_settings() {
    neovim("unsaved", &with_headers());
}

#[test]
fn neovim_refuses_stale_edits() {
    neovim("stale", &with_headers());
}

/// Two files of one name, each with a kernel of one name. The first's figures depend on a header,
/// the variant and the GPU, and it has a kernel that LLVM cannot compile for cayman.
fn with_twins() -> Folder {
    let first = "#include \"taps.h\"\n\
        kernel void scale(global const float4 *in, global float4 *out)\n{\n    \
        float4 sum = 0.0f;\n    \
        for (int tap = 0; tap < TAPS * WIDTH; tap++)\n        \
        sum += in[get_global_id(0) * tap];\n    \
        out[get_global_id(0)] = sum;\n}\n\
        kernel void gather(global int *p)\n\
        { int a[300]; for (int i = 0; i < 300; i++) a[i] = p[i]; *p = a[p[1]]; }\n";
    let settings = "variant = 'narrow'\n\
        variants.narrow.defines = ['WIDTH=1']\nvariants.wide.defines = ['WIDTH=2']\n";
    Folder::with(&[
        ("wavelens.toml", settings),
        ("first/k.cl", first),
        ("first/taps.h", "#define TAPS 2\n"),
        ("second/k.cl", "kernel void scale(global int *second) { *second = 1; }\n"),
    ])
}

#[test]
fn neovim_marks_figures_from_the_keystroke_on() {
    neovim("typing", &with_twins());
}

#[test]
fn neovim_follows_the_gpu_the_variant_and_the_disk() {
    neovim("switching", &with_twins());
}

#[test]
fn neovim_follows_the_compiler() {
    neovim("compilers", &with_twins());
}

#[test]
fn neovim_takes_compilers_from_its_settings_or_the_environment() {
    neovim("compiler_settings", &with_twins());
}

#[test]
fn neovim_follows_the_includer() {
    let includer = |name: &str| format!("#define NAME {name}\n#include \"body.cl\"\n");
    let project = Folder::with(&[
        ("wavelens.toml", ""),
        ("one.cl", &includer("one")),
        ("two.cl", &includer("two")),
        ("body.cl", "kernel void NAME(global int *p) { *p = 1; }\n"),
    ]);
    neovim("includer", &project);
}

#[test]
fn neovim_marks_figures_whose_source_or_server_has_gone() {
    neovim("leaving", &with_twins());
}

#[test]
fn vs_code_marks_every_figure_that_is_not_exact() {
    vs_code("vscode-states.mjs", &with_twins());
}

#[test]
fn vs_code_tunes_a_kernel() {
    vs_code("vscode.mjs", &example());
}

#[test]
fn vs_code_takes_the_compiler_from_the_user_alone() {
    vs_code("vscode-compilers.mjs", &example());
}

#[test]
fn vs_code_serves_and_edits_headers_and_settings() {
    vs_code("vscode-edits.mjs", &with_headers());
}

/// The extension, packed around the same program that the other tests run.
static VSIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let vsix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wavelens.vsix");
    let node_folder = tool("node").with_file_name("");
    let path = format!("{}:{}", node_folder.display(), std::env::var("PATH").unwrap());
    let mut pack = Command::new(repository().join("scripts/vsix.sh"));
    let output = Output::of(pack.arg(&vsix).env("WAVELENS", binary()).env("PATH", path));
    assert_eq!(output.status, 0, "`make tools` installs what packs it: {}", output.stderr);
    vsix
});

fn vs_code(script: &str, project: &Folder) {
    run(
        Command::new(tool("node"))
            .arg(repository().join("tests/editors").join(script))
            .env("CODE_SERVER", tool("code-server"))
            .env("CHROMIUM", tool("chromium"))
            .env("VSIX", &*VSIX),
        project,
    );
}

/// A file with a build for each of two GPUs, and a program with no file.
fn captured() -> Folder {
    let kernel = crate::lds_kernel("N");
    let project = Folder::with(&[("k.cl", &kernel)]);
    let generated = kernel.replace("void k", "void generated");
    let host = |sizes| format!("for n in {sizes}: build(f'#define N {{n}}\\n' + read('k.cl'))");
    capture(&project, &["gfx1100"], &host("(64, 128)"));
    capture(&project, &["gfx906"], &format!("build({generated:?}, '-DN=16')\n{}", host("(32,)")));
    project
}

#[test]
fn neovim_follows_a_capture() {
    neovim("capture", &captured());
}

#[test]
fn vs_code_follows_a_capture() {
    vs_code("vscode-capture.mjs", &captured());
}

#[test]
fn neovim_mends_a_race() {
    neovim("race", &Folder::with(&[("k.cl", crate::dry_run::REVERSAL)]));
}

#[test]
fn vs_code_mends_a_race() {
    vs_code("vscode-race.mjs", &Folder::with(&[("k.cl", crate::dry_run::REVERSAL)]));
}

fn with_a_host() -> Folder {
    Folder::with(&[("host.c", crate::hosts::SCALING), ("plain.c", "int main(void) {}\n")])
}

#[test]
fn neovim_serves_a_host_and_no_other_code() {
    neovim("host", &with_a_host());
}

#[test]
fn vs_code_serves_a_host_and_no_other_code() {
    vs_code("vscode-host.mjs", &with_a_host());
}
