//! A compiler that crashes, hangs or does not load.

use std::process::Command;

use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::reference::Plain;
use wavelens_tests::{Folder, Output, SLOW, eventually, tool};

use super::{run, wavelens};
use crate::{PLAIN, messages, write_script};

/// A library whose function for its version does this.
fn write_library(folder: &Folder, name: &str, body: &str) {
    let headers = "#include <stdlib.h>\n#include <unistd.h>\n";
    folder.write(
        "library.c",
        format!("{headers}void amd_comgr_get_version(size_t *major, size_t *minor) {{ {body} }}"),
    );
    let mut cc = Command::new(tool("cc"));
    assert_eq!(
        Output::of(cc.current_dir(folder.path()).args([
            "-shared",
            "-fPIC",
            "library.c",
            "-o",
            name
        ]))
        .status,
        0
    );
}

#[test]
fn a_broken_compiler_is_one_message_and_costs_no_other_its_figures() {
    let broken = Folder::with(&[("text.so", "not a library")]);
    write_library(&broken, "crashes.so", "abort();");
    write_library(&broken, "hangs.so", "pause();");
    write_library(&broken, "future.so", "*major = 9;");
    write_script(&broken, "old-clang", "echo 14.0.6");
    write_script(&broken, "hanging-clang", "exec sleep 100");
    let folder = Folder::with(&[
        ("k.cl", PLAIN),
        ("l.cl", "void f(int count) { cuont = 1; }"),
        ("m.cl", PLAIN),
    ]);
    folder.write("wavelens.toml", "compile_seconds = 4");
    for (name, cause) in [
        ("text.so", "text.so cannot be used"),
        ("crashes.so", "comgr crashed"),
        ("hangs.so", "the limit of 4 s"),
        ("future.so", "it is comgr 9.0"),
        ("old-clang", "not clang 15 or later"),
        ("hanging-clang", "the limit of 4 s"),
    ] {
        let choice = broken.path().join(name);
        let output = Output::of(
            wavelens(&folder).args(["stats", "k.cl", "m.cl", "--compiler"]).arg(&choice),
        );
        let is_one_line = output.stderr.lines().count() == 1;
        assert!(
            output.status == 2 && is_one_line && output.stderr.contains(cause),
            "{}",
            output.stderr
        );

        let mut client = Client::start(folder.path(), json!({ "compiler": choice }));
        client.open("k.cl");
        client.open("l.cl");
        assert_eq!(client.settle("k.cl")["state"], "unavailable");
        assert_eq!(client.diagnostics("l.cl")[0]["code"], "undeclared-name");
        assert!(
            matches!(messages(&client)[..], [only] if only.contains("cannot be used")),
            "{:?}",
            messages(&client)
        );
    }
    let mut command = wavelens(&folder);
    command.args(["stats", "--format=json", "k.cl", "--compiler=llvm", "--compiler"]);
    let output = Output::of(command.arg(broken.path().join("crashes.so")));
    assert!(output.status == 2 && output.rows()[0]["state"] == "exact", "{}", output.stderr);
}

#[test]
fn a_kernel_that_crashes_or_stalls_comgr_costs_one_result() {
    let crashing =
        format!("{PLAIN}kernel void crash(void) {{ __builtin_amdgcn_buffer_wbinvl1(); }}\n");
    let folder = Folder::with(&[("crash.cl", &crashing), ("plain.cl", PLAIN), ("slow.cl", SLOW)]);
    folder.write("wavelens.toml", "[[files]]\nmatch = ['slow.cl']\ncompile_seconds = 4");
    let output = run(&folder, &[Plain::Comgr], "stats --format json .");
    let states = output
        .rows()
        .into_iter()
        .map(|row| format!("{} {}", row["file"], row["state"]).replace('"', ""));
    assert_eq!(states.collect::<Vec<_>>(), ["./crash.cl provisional", "./plain.cl exact"]);
    assert!(
        output.stderr.contains("comgr crashed") && output.stderr.contains("limit of 4 s"),
        "{}",
        output.stderr
    );
}

#[test]
fn comgr_leaves_no_file_or_process_when_it_or_the_server_is_killed() {
    let (folder, temporary) = (Folder::with(&[("k.cl", PLAIN)]), Folder::with(&[]));
    let mut command = wavelens(&folder);
    let mut client =
        Client::spawn(command.arg("lsp").env("TMPDIR", temporary.path()), folder.path())
            .initialised(json!({}), json!({ "compiler": Plain::Comgr.choice() }));
    client.open("k.cl");
    assert_eq!(client.settle("k.cl")["state"], "ready");
    let folders = || temporary.path().read_dir().unwrap().flatten().map(|entry| entry.path());
    let is_in_use = |folder: std::path::PathBuf| {
        folder.read_dir().is_ok_and(|mut files| files.next().is_some())
    };
    for round in 0..3 {
        client.set_text("k.cl", &SLOW.replace("slow", &format!("slow{round}")));
        eventually(|| folders().any(is_in_use).then_some(()));
    }
    // While a compiler is being started or ended, its folder has only the server to remove it.
    let children = eventually(|| {
        let look = || (folders().collect::<std::collections::BTreeSet<_>>(), client.children());
        let before = look();
        std::thread::sleep(std::time::Duration::from_secs(1));
        (before == look()).then_some(before.1)
    });
    assert!(!children.is_empty());
    client.process.kill().unwrap();
    let is_running = |process: &u32| std::fs::read_link(format!("/proc/{process}/exe")).is_ok();
    eventually(|| (!children.iter().any(is_running) && folders().count() == 0).then_some(()));
}
