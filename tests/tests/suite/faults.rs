//! Tools, files and processes that fail, are missing or are killed.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use wavelens_codegen::protocol::{self, Hello};
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, Output, SLOW, binary, eventually};

use crate::{PLAIN, messages, write_script};

fn server(command: &mut Command, folder: &Folder) -> Client {
    Client::spawn(command.arg("lsp"), folder.path()).initialised(json!({}), json!({}))
}

fn kill(process: u32) {
    Command::new("kill").args(["-9", &process.to_string()]).output().unwrap();
}

fn is_running(process: &u32) -> bool {
    std::fs::read_link(format!("/proc/{process}/exe")).is_ok()
}

/// A clang that is at work on a long job.
fn busy_compiler(client: &Client) -> Option<u32> {
    let is_busy = |process: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
        let ticks = status.split(' ').nth(13).and_then(|ticks| ticks.parse::<u32>().ok());
        status.contains("(clang") && ticks > Some(50) && is_running(process)
    };
    client.children().into_iter().find(is_busy)
}

#[test]
fn without_a_compiler_the_analysis_works_and_one_message_says_what_to_install() {
    let folder = Folder::with(&[("k.cl", PLAIN), ("bad.cl", "void f(int count) { cuont = 1; }")]);
    for variable in ["WAVELENS_CLANG", "WAVELENS_DEVICE_LIBS"] {
        let output = Output::of(
            Command::new(binary())
                .current_dir(folder.path())
                .env(variable, "absent")
                .args(["check", "."]),
        );
        assert!(
            output.stdout.contains("undeclared-name")
                && output.stderr.to_lowercase().matches("install").count() == 1,
            "{}{}",
            output.stdout,
            output.stderr
        );
    }
}

#[test]
fn a_missing_or_mismatched_llvm_is_one_message() {
    let programs = Folder::with(&[]);
    let copy = programs.path().join("wavelens");
    assert!(Command::new("cp").arg(binary()).arg(&copy).status().unwrap().success());
    let greeting = |name: &str, version: String, llvm: &str| {
        let mut bytes = Vec::new();
        protocol::send(&mut bytes, &Hello { version, llvm: llvm.into() }).unwrap();
        programs.write(name, bytes);
        format!("cat \"$(dirname \"$0\")/{name}\"; cat >/dev/null")
    };
    let unloadable = "echo 'libLLVM.so.22.1: cannot open shared object file' >&2; exit 127";
    write_script(&programs, "clang", "echo 17.0.6");
    let folder = Folder::with(&[("k.cl", PLAIN), ("l.cl", PLAIN)]);
    let command = || {
        let mut command = Command::new(&copy);
        command.current_dir(folder.path());
        command
    };
    // The worker only makes previews quicker.
    for (worker, cause) in [
        (None, "No such file"),
        (Some(unloadable.into()), "libLLVM.so.22.1"),
        (Some(greeting("old", protocol::version(), "21.1.0")), "LLVM 21.1.0"),
        (Some(greeting("other", "0.0.1".into(), "22.1.8")), "another build"),
    ] {
        worker.iter().for_each(|text| write_script(&programs, "wavelens-worker", text));
        let doctor = Output::of(command().arg("doctor"));
        assert!(doctor.status == 1 && doctor.stdout.contains(cause), "{}", doctor.stdout);
        let mut client = server(command().stderr(Stdio::null()), &folder);
        client.open("k.cl");
        client.settle("k.cl");
        client.replace("k.cl", "1", "2");
        assert_eq!(client.settle("k.cl")["state"], "ready");
    }

    let (clang, cause) = (programs.path().join("clang"), "is not clang 22");
    let output = Output::of(command().env("WAVELENS_CLANG", &clang).args(["stats", "."]));
    let is_one_line = output.stderr.lines().count() == 1;
    assert!(
        output.status == 2 && is_one_line && output.stderr.contains(cause),
        "{}",
        output.stderr
    );
    let mut client = server(command().env("WAVELENS_CLANG", &clang), &folder);
    client.open("k.cl");
    for (old, new) in [("1", "2"), ("2", "3")] {
        client.replace("k.cl", old, new);
        assert_eq!(client.settle("k.cl")["state"], "unavailable");
    }
    assert!(
        matches!(messages(&client)[..], [only] if only.contains(cause)),
        "{:?}",
        messages(&client)
    );
    assert!(client.request("textDocument/hover", client.at("k.cl", "*|p =")).is_object());
}

#[test]
fn a_killed_compiler_is_replaced_but_not_without_end() {
    let folder = Folder::with(&[("k.cl", PLAIN)]);
    let mut client = server(&mut Command::new(binary()), &folder);
    client.open("k.cl");
    client.settle("k.cl");
    client.children().into_iter().for_each(kill);
    client.replace("k.cl", "= 1", "+= 2");
    assert_eq!(client.request("wavelens/stats", client.document("k.cl"))[0]["kernel"], "k");

    client.edit("k.cl", 0..0, SLOW);
    let mut kills = 0;
    eventually(|| {
        if let Some(compiler) = busy_compiler(&client) {
            kill(compiler);
            eventually(|| (!is_running(&compiler)).then_some(()));
            kills += 1;
        }
        let status = client.request("wavelens/status", client.document("k.cl"));
        (status["state"] != "compiling").then_some(())
    });
    assert_eq!(kills, 4, "the preview and the reference build are each tried twice");
    let diagnostics = client.diagnostics("k.cl");
    assert!(
        diagnostics.len() == 1 && diagnostics[0].to_string().contains("was killed"),
        "{diagnostics:?}"
    );
}

#[test]
fn a_kernel_that_runs_past_a_limit_is_not_tried_again_until_it_changes() {
    for (setting, named) in [("compile_seconds = 8", "8 s"), ("compile_megabytes = 150", "150 MiB")]
    {
        let folder = Folder::with(&[("k.cl", PLAIN), ("wavelens.toml", setting)]);
        let mut client = Client::start_logging(folder.path(), json!({}));
        client.open("k.cl");
        client.settle("k.cl");
        for (at, typed) in [(0, SLOW), (SLOW.len(), "// Only a comment.\n"), (0, "\n")] {
            client.edit("k.cl", at..at, typed);
            let diagnostics = client.diagnostics("k.cl");
            assert!(
                diagnostics.len() == 1 && diagnostics[0].to_string().contains(named),
                "{diagnostics:?}"
            );
        }
        client.replace("k.cl", "*p = 1", "*p += 2");
        assert_eq!(client.settle("k.cl")["compiled"], json!(["k"]));
        assert_eq!(folder.read("log").matches("clang failed").count(), 1);
        client.replace("k.cl", "unroll 1000000", "unroll 2");
        assert_eq!(client.diagnostics("k.cl"), [] as [Value; 0]);
    }
}

#[test]
fn a_compile_that_hangs_does_not_hold_up_another_file() {
    let folder = Folder::with(&[("slow.cl", SLOW), ("k.cl", PLAIN)]);
    let mut client = server(&mut Command::new(binary()), &folder);
    client.open("slow.cl");
    eventually(|| busy_compiler(&client));
    client.open("k.cl");
    assert_eq!(client.request("wavelens/stats", client.document("k.cl"))[0]["kernel"], "k");
    assert_eq!(client.request("wavelens/status", client.document("slow.cl"))["state"], "compiling");
}

#[test]
fn nothing_outlives_a_server_whose_editor_goes_or_that_is_killed() {
    for ending in ["input", "editor", "server"] {
        let (folder, temporary) = (Folder::with(&[("k.cl", PLAIN)]), Folder::with(&[]));
        // The shell stands for the editor; the pipes stay open here when it dies.
        let mut editor = Command::new("sh");
        editor.args(["-c", "\"$0\" lsp; true"]).arg(binary()).env("TMPDIR", temporary.path());
        let mut client = Client::spawn(editor.stderr(Stdio::null()), folder.path());
        client
            .request("initialize", json!({ "processId": client.process.id(), "capabilities": {} }));
        client.open("k.cl");
        client.command("wavelens.showIsa", client.document("k.cl"));
        let private = std::fs::read_dir(temporary.path()).unwrap().next().unwrap().unwrap();
        assert_eq!(private.metadata().unwrap().permissions().mode() & 0o077, 0);
        client.edit("k.cl", 0..0, SLOW);
        eventually(|| busy_compiler(&client));

        let processes = client.children();
        match ending {
            "input" => drop(client.process.stdin.take()),
            "editor" => kill(client.process.id()),
            _ => kill(processes[0]),
        }
        eventually(|| (!processes.iter().any(is_running)).then_some(()));
        assert_eq!(std::fs::read_dir(temporary.path()).unwrap().count(), 0, "{ending}");
    }
}

/// Wavelens, in a copy of `folder` on a disk that is full, which also holds its temporary files.
fn on_full_disk(folder: &Path, disk: &Path, afterwards: &str) -> Command {
    let script = format!(
        "mount -t tmpfs -o size=256k none \"$TMPDIR\" && cp * \"$TMPDIR\" && cd \"$TMPDIR\" || exit
        cat /dev/zero >.filler 2>/dev/null; \"$0\" \"$@\"; status=$?; {afterwards}; exit $status"
    );
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", &script]).arg(binary());
    command.current_dir(folder).env("TMPDIR", disk);
    command
}

#[test]
fn a_full_disk_is_one_message_and_loses_nothing() {
    let (folder, disk) = (Folder::with(&[("k.cl", PLAIN)]), Folder::with(&[]));
    let run = |arguments: &str, afterwards| {
        Output::of(on_full_disk(folder.path(), disk.path(), afterwards).args(arguments.split(' ')))
    };
    let trial = run("gpus", "true");
    assert_eq!(trial.status, 0, "this needs a user namespace, to mount a disk: {}", trial.stderr);
    assert_eq!(folder.run("stats k.cl --save-baseline saved.json").status, 0);
    for arguments in ["stats k.cl --gpu gfx906 --save-baseline saved.json", "init"] {
        let output = run(arguments, "ls -A; cat saved.json");
        assert!(
            output.status == 2 && output.stderr.matches("No space left").count() == 1,
            "{}",
            output.stderr
        );
        let left = format!("\n.filler\nk.cl\nsaved.json\n{}", folder.read("saved.json"));
        assert!(format!("\n{}", output.stdout).ends_with(&left), "{}", output.stdout);
    }
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = Output::of(Command::new(binary()).arg("gpus").stdout(full));
    assert!(output.status == 2 && output.stderr.contains("No space left"), "{}", output.stderr);

    let mut client = server(&mut on_full_disk(folder.path(), disk.path(), "true"), &folder);
    client.open("k.cl");
    assert_eq!(client.request("wavelens/stats", client.document("k.cl"))[0]["kernel"], "k");
    let show = json!({ "command": "wavelens.showIsa", "arguments": [client.document("k.cl")] });
    let id = client.ask("workspace/executeCommand", show);
    assert!(client.answer(id)["error"]["message"].as_str().unwrap().contains("No space left"));
}

#[test]
fn a_deleted_file_is_one_message() {
    let text = "#include \"value.h\"\nkernel void k(global int *p) { *p = VALUE; }\n";
    let folder = Folder::with(&[("inner/k.cl", text), ("inner/value.h", "#define VALUE 1\n")]);
    let (inner, file) = (folder.path().join("inner"), "k.cl");
    let mut client = Client::start(&inner, json!({}));
    client.open(file);
    client.settle(file);

    std::fs::remove_file(inner.join("value.h")).unwrap();
    let diagnostics = client.diagnostics_where(file, |all| !all.is_empty());
    assert!(
        diagnostics.len() == 1 && diagnostics[0]["code"] == "missing-include",
        "{diagnostics:?}"
    );

    // The open text is all that is left, and the server's working directory is gone too.
    std::fs::remove_dir_all(&inner).unwrap();
    client.replace(file, "#include \"value.h\"", "#define VALUE 2");
    assert_eq!(client.diagnostics(file), [] as [Value; 0]);
    assert_eq!(client.request("wavelens/stats", client.document(file))[0]["kernel"], "k");

    let output = folder.run("check inner/k.cl");
    assert!(
        output.status == 2
            && output.stderr.lines().count() == 1
            && output.stderr.contains("cannot read inner/k.cl")
    );
}

#[test]
fn an_edit_sees_a_header_that_changed_where_no_watch_reports_it() {
    let text = "#include \"linked/value.h\"\nkernel void k(global int *p) { *p = VALUE; }\n";
    let (folder, elsewhere) = (
        Folder::with(&[("k.cl", text), ("linked/value.h", "#define VALUE 1\n")]),
        Folder::with(&[]),
    );
    let second_name = elsewhere.path().join("value.h");
    std::fs::hard_link(folder.path().join("linked/value.h"), &second_name).unwrap();
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    assert!(client.diagnostics("k.cl").is_empty());
    std::fs::write(second_name, "#define OTHER 12\n").unwrap();
    client.replace("k.cl", "*p", "*p ");
    assert_eq!(client.diagnostics("k.cl")[0]["code"], "undeclared-name");
}
