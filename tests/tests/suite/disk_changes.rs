//! Changes on disk bring new figures, with no edit and no request.

use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::views::{self, State};
use wavelens_tests::{Folder, altered_libraries, reference};

use crate::lds_kernel;

/// A budget that every kernel breaks, so that the server's own diagnostics give the figures.
const BUDGET: &str = "budget = { max_lds_bytes = 0, max_scratch_bytes = 0 }\n";

/// Sends nothing until the server has told of `figure` by itself.
#[track_caller]
fn await_figure(client: &mut Client, figure: &str) {
    let words = format!("has {figure}");
    client.diagnostics_where("k.cl", |all| all.iter().any(|one| one.to_string().contains(&words)));
    client.wait_for(|message| message["method"] == "workspace/codeLens/refresh");
    assert_eq!(views::lenses(client, "k.cl")[0].state, State::Exact);
    client.settle("k.cl");
    client.inbox.clear();
}

fn open(folder: &Folder, first_figure: &str) -> Client {
    let mut client = Client::start_refreshing(folder.path(), json!({}));
    client.open("k.cl");
    await_figure(&mut client, first_figure);
    client
}

#[test]
fn a_folder_that_a_checkout_removes_and_remakes_is_still_watched() {
    let text = format!("#include \"parts/inner/size.h\"\n{}", lds_kernel("SIZE"));
    let folder = Folder::with(&[("k.cl", &text), ("wavelens.toml", BUDGET)]);
    folder.git("init");
    folder.commit();
    folder.git("checkout -b with-parts");
    folder.write("parts/inner/size.h", "#define SIZE 100\n");
    folder.commit();
    let mut client = open(&folder, "100 bytes");

    folder.git("checkout -");
    assert!(!folder.path().join("parts").exists());
    client.diagnostics_where("k.cl", |all| all.iter().any(|one| one["code"] == "missing-include"));
    folder.git("checkout -");
    await_figure(&mut client, "100 bytes");
    folder.write("parts/inner/size.h", "#define SIZE 200\n");
    await_figure(&mut client, "200 bytes");

    // So fast that the server may never see the folder gone.
    folder.remove("parts");
    folder.write("parts/inner/size.h", "#define SIZE 300\n");
    await_figure(&mut client, "300 bytes");
    folder.write("parts/inner/size.h", "#define SIZE 400\n");
    await_figure(&mut client, "400 bytes");
}

/// A project whose build folder git ignores: before a first build, and after one has begun.
fn before_and_during_a_build(text: &str, settings: &str) -> [Folder; 2] {
    ["notes.txt", "build/CMakeCache.txt"].map(|other| {
        let folder = Folder::with(&[("k.cl", text), (".gitignore", "build/\n"), (other, "")]);
        folder.write("wavelens.toml", format!("{BUDGET}{settings}"));
        folder.git("init");
        folder
    })
}

#[test]
fn a_header_that_is_generated_into_a_new_folder_is_found() {
    let text = format!("#include <size.h>\n{}", lds_kernel("SIZE"));
    for folder in before_and_during_a_build(&text, "include_paths = ['build/generated/include']") {
        let mut client = Client::start_refreshing(folder.path(), json!({}));
        client.open("k.cl");
        assert_eq!(client.diagnostics("k.cl")[0]["code"], "missing-include");
        for size in [100, 200] {
            folder.write("build/generated/include/size.h", format!("#define SIZE {size}\n"));
            await_figure(&mut client, &format!("{size} bytes"));
        }
    }
}

#[test]
fn the_compile_commands_of_a_build_folder_are_followed() {
    let text = format!("#ifndef SIZE\n#define SIZE 100\n#endif\n{}", lds_kernel("SIZE"));
    for folder in before_and_during_a_build(&text, "") {
        let mut client = open(&folder, "100 bytes");
        for size in [200, 300] {
            let command = format!("clang -DSIZE={size} k.cl");
            let entry = json!({ "directory": folder.path(), "file": "k.cl", "command": command });
            folder.write("build/compile_commands.json", json!([entry]).to_string());
            await_figure(&mut client, &format!("{size} bytes"));
        }
        folder.remove("build");
        await_figure(&mut client, "100 bytes");
    }
}

#[test]
fn libraries_that_are_replaced_in_place_are_followed() {
    let (folder, installed) = (Folder::with(&[]), Folder::with(&[]));
    folder.write("k.cl", "kernel void k(global float *p) { p[0] = cbrt(p[1]); }\n");
    folder.write("wavelens.toml", format!("{BUDGET}device_libs = {:?}", installed.path()));
    altered_libraries::copy_into(&installed, ".");
    let upgrade = |bytes| {
        installed.write("ocml.bc", altered_libraries::ocml_with_scratch(bytes));
        let option = format!("--rocm-device-lib-path={}", installed.path().display());
        let built = reference::build(folder.path(), "k.cl", "gfx1100", &[&option]).unwrap();
        let scratch = built["k"].figures[2];
        assert!((u64::from(bytes)..u64::from(bytes) + 32).contains(&scratch), "{scratch}");
        format!("{scratch} bytes of scratch")
    };
    let mut client = open(&folder, &upgrade(100));
    await_figure(&mut client, &upgrade(200));
}
