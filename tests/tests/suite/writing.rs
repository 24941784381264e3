//! Fixes and baselines change what they are meant to, and nothing else.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};
use wavelens_tests::client::{Client, edited, full_capabilities};
use wavelens_tests::{Folder, binary};

use crate::{PLAIN, kernel};

/// The commands of the fixes for the file's first diagnostic.
fn fixes(client: &mut Client, file: &str) -> Vec<Value> {
    let mut params = client.document(file);
    params["range"] = client.diagnostics(file)[0]["range"].clone();
    params["context"] = json!({ "diagnostics": [], "only": ["quickfix"] });
    let actions = client.request("textDocument/codeAction", params);
    actions.as_array().unwrap().iter().map(|action| action["command"].clone()).collect()
}

/// The error's message, if it fails.
fn run(client: &mut Client, command: &Value) -> Option<String> {
    let id = client.ask("workspace/executeCommand", command.clone());
    client.answer(id)["error"]["message"].as_str().map(String::from)
}

fn lacking_an_include_path() -> Folder {
    Folder::with(&[("k.cl", "#include \"a.h\"\n"), ("inc/a.h", "")])
}

fn add_the_path(folder: &Folder) -> Option<String> {
    let mut client = Client::start_unprivileged(folder.path(), full_capabilities());
    client.open("k.cl");
    let fix = fixes(&mut client, "k.cl").remove(0);
    run(&mut client, &fix)
}

#[test]
fn a_settings_fix_keeps_every_other_byte_the_mode_and_other_names() {
    let (folder, old) = (lacking_an_include_path(), "\u{feff}# é\r\ndefines = []\n\r\n[rules]");
    let path = folder.path().join("wavelens.toml");
    let new = old.replace("[]\n", "[]\ninclude_paths = [\"inc\"]\n");
    folder.write("wavelens.toml", old);
    fs::set_permissions(&path, PermissionsExt::from_mode(0o666)).unwrap();
    assert_eq!(add_the_path(&folder), None);
    assert_eq!(folder.read("wavelens.toml"), new);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o666);

    folder.write("wavelens.toml", old);
    fs::hard_link(&path, folder.path().join("twin")).unwrap();
    assert_eq!(add_the_path(&folder), None);
    assert_eq!(folder.read("twin"), new);
}

#[test]
fn a_settings_fix_leaves_a_file_that_it_cannot_read_or_write() {
    for (bytes, mode, cause) in [
        (&b"# caf\xe9\n"[..], 0o644, "not UTF-8"),
        (b"\xff\xfe#\0\n\0", 0o644, "not UTF-8"),
        (b"defines = [", 0o644, "mistake"),
        (b"# Ours.\n", 0o444, "read-only"),
        (b"# Ours.\n", 0o200, "denied"),
    ] {
        let folder = lacking_an_include_path();
        let path = folder.path().join("wavelens.toml");
        folder.write("wavelens.toml", bytes);
        fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        let message = add_the_path(&folder).expect(cause);
        assert!(message.contains("wavelens.toml") && message.contains(cause), "{message}");
        fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
        assert_eq!(fs::read(path).unwrap(), bytes);
    }
    let folder = lacking_an_include_path();
    let path = folder.path().join("wavelens.toml");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    assert!(add_the_path(&folder).unwrap().contains("not a regular file"));
    assert!(path.metadata().unwrap().file_type().is_fifo());
}

#[test]
fn fixes_are_versioned_and_a_stale_one_is_refused() {
    let folder = lacking_an_include_path();
    folder.write("typo.cl", kernel("int count = 1; *p = cuont;"));
    let capabilities =
        json!({ "workspace": { "applyEdit": true, "workspaceEdit": { "documentChanges": true } } });
    let mut client = Client::spawn(Command::new(binary()).arg("lsp"), folder.path())
        .initialised(capabilities, json!({}));
    let first_fix = |client: &mut Client, file: &str| {
        client.open(file);
        let mut params = client.document(file);
        params["range"] = client.diagnostics(file)[0]["range"].clone();
        params["context"] = json!({ "diagnostics": [] });
        client.request("textDocument/codeAction", params)[0].take()
    };
    let applied = |client: &mut Client| {
        let mut request = client.wait_for(|message| message["method"] == "workspace/applyEdit");
        request["params"]["edit"]["documentChanges"][0].take()
    };
    let fix = first_fix(&mut client, "typo.cl");
    assert_eq!(run(&mut client, &fix), None);
    assert_eq!(applied(&mut client)["textDocument"]["version"], 1);
    // Loaded again, it has the same version and another text.
    client.open_as("typo.cl", PLAIN);
    assert!(run(&mut client, &fix).unwrap().contains("typo.cl has changed"));

    client.open_as("wavelens.toml", "");
    client.edit("wavelens.toml", 0..0, "# Unsaved.\n");
    let fix = first_fix(&mut client, "k.cl");
    assert_eq!(run(&mut client, &fix), None);
    let change = applied(&mut client);
    assert_eq!(change["textDocument"]["version"], 2);
    assert_eq!(edited("# Unsaved.\n", &change["edits"]), "# Unsaved.\ninclude_paths = [\"inc\"]\n");
    assert!(!folder.path().join("wavelens.toml").exists());
}

#[test]
fn a_baseline_goes_through_links_and_into_streams() {
    let folder = Folder::with(&[("k.cl", PLAIN), ("real.json", ""), ("notes", "Mine.")]);
    let path = |name: &str| folder.path().join(name);
    let save = |name: &str| folder.run(&format!("stats k.cl --save-baseline {name}"));
    for (link, target, status) in
        [("a", "real.json", 0), ("b", "notes", 2), ("c", "nowhere", 2), ("d", "/dev/null", 0)]
    {
        symlink(target, path(link)).unwrap();
        assert_eq!(save(link).status, status, "{target}");
        assert!(path(link).is_symlink(), "{target}");
    }
    let baseline = folder.read("real.json");
    assert!(baseline.contains("wavelens_baseline") && folder.read("notes") == "Mine.");

    assert!(Command::new("mkfifo").arg(path("pipe")).status().unwrap().success());
    assert!(save("pipe").stderr.contains("nothing reads it"));
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| folder.read("pipe"));
        assert_eq!(save("pipe").status, 0);
        assert_eq!(reader.join().unwrap(), baseline);
    });
    assert!(path("pipe").metadata().unwrap().file_type().is_fifo());

    let piped = save("/dev/stdout").stdout;
    assert!(piped.contains("VGPR") && piped.ends_with(&baseline), "{piped}");
    let mut command = Command::new(binary());
    command.current_dir(folder.path()).args(["stats", "k.cl", "--save-baseline", "/dev/stdout"]);
    assert!(command.stdout(fs::File::create(path("log")).unwrap()).status().unwrap().success());
    assert_eq!(folder.read("log"), piped);
}
