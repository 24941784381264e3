//! A rename is complete and right, or it refuses and says why.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use wavelens_tests::client::{Client, edited};
use wavelens_tests::{Folder, corpus};

const HEADER: &str = "static float twice(float x) { return 2 * x; }\n";
const MAIN: &str = "#include \"util.h\"\nkernel void k(global float *p) { *p = twice(*p); }\n";
const USE: &str = "static float more(float x) { return twice(x); }\n";

fn project(files: &[(&str, &str)]) -> Folder {
    Folder::with(&[&[("util.h", HEADER), ("k.cl", MAIN)], files].concat())
}

fn client(folder: &Folder) -> Client {
    let mut capabilities = wavelens_tests::client::full_capabilities();
    capabilities["workspace"]["workspaceEdit"] = json!({ "documentChanges": true });
    let mut client = Client::start_unprivileged(folder.path(), capabilities);
    client.open("k.cl");
    client
}

fn rename(client: &mut Client) -> Value {
    let mut params = client.at("k.cl", "tw|ice");
    params["newName"] = json!("doubled");
    let id = client.ask("textDocument/rename", params);
    client.answer(id)
}

/// Applies the rename as an editor would, and gives the names of the files that it changed.
#[track_caller]
fn apply(folder: &Folder, answer: &Value) -> Vec<String> {
    let changes = answer["result"]["documentChanges"].as_array();
    let apply = |change: &Value| {
        let uri = url::Url::parse(change["textDocument"]["uri"].as_str().unwrap()).unwrap();
        let path = uri.to_file_path().unwrap();
        let old = std::fs::read_to_string(&path).unwrap();
        let old = old.trim_start_matches('\u{feff}');
        let new = edited(old, &change["edits"]);
        assert_eq!(new, old.replace("twice", "doubled"));
        std::fs::write(&path, new).unwrap();
        path.strip_prefix(folder.path()).unwrap_or(&path).to_string_lossy().into_owned()
    };
    changes.unwrap_or_else(|| panic!("{answer}")).iter().map(apply).collect()
}

#[track_caller]
fn assert_refused(folder: &Folder, file: &str, cause: &str) {
    let answer = rename(&mut client(folder));
    let message = answer["error"]["message"].as_str().unwrap_or_else(|| panic!("{answer}"));
    assert!(message.contains(file) && message.contains(cause), "{message}");
}

#[test]
fn files_that_the_index_skips_are_renamed() {
    let beside = MAIN.replace("util.h", "../util.h");
    let folder = project(&[
        (".git/HEAD", ""),
        (".gitignore", "generated/\n"),
        ("generated/a.cl", &beside),
        (".hidden/b.cl", &beside),
        (
            "marked.cl",
            &format!("\u{feff}{}", MAIN.replace('\n', "\r\n").replace("*p =", "/* é𝛑 */ *p =")),
        ),
        ("odd.cl", "#include \"util.h\"\n#include \"table.def\"\n"),
        ("table.def", "#include \"inner\"\n"),
        ("inner", USE),
        ("macro.h", "#define CALL twice(1)\n"),
        (
            "through.cl",
            "#include \"util.h\"\n#include \"macro.h\"\nfloat f(void) { return CALL; }\n",
        ),
        ("unrelated.cl", &format!("{HEADER}{USE}")),
        ("host.c", "int twice;\n"),
    ]);
    let outside = Folder::with(&[(
        "linked.cl",
        &MAIN.replace("util.h", &folder.path().join("util.h").to_string_lossy()),
    )]);
    symlink(outside.path(), folder.path().join("link")).unwrap();
    let mut changed = apply(&folder, &rename(&mut client(&folder)));
    changed.sort();
    let linked = outside.path().join("linked.cl");
    let expected = [
        ".hidden/b.cl",
        linked.to_str().unwrap(),
        "generated/a.cl",
        "inner",
        "k.cl",
        "macro.h",
        "marked.cl",
        "util.h",
    ];
    assert_eq!(changed, expected);
    let check = folder.run("check generated/a.cl .hidden/b.cl odd.cl through.cl marked.cl k.cl");
    assert_eq!(check.status, 0, "{}", check.stdout);
}

#[test]
fn a_kernel_file_that_an_ignored_one_includes_is_not_private() {
    let folder = Folder::with(&[("k.cl", HEADER), (".hidden.cl", &MAIN.replace("util.h", "k.cl"))]);
    assert_eq!(apply(&folder, &rename(&mut client(&folder))), [".hidden.cl", "k.cl"]);
}

#[test]
fn a_change_that_no_cache_can_see_is_found() {
    let folder = project(&[("late.cl", &MAIN.replace("twice", "round"))]);
    let mut client = client(&folder);
    assert_eq!(rename(&mut client)["result"]["documentChanges"].as_array().unwrap().len(), 2);
    let path = folder.path().join("late.cl");
    let modified = path.metadata().unwrap().modified().unwrap();
    folder.write("late.cl", MAIN);
    std::fs::File::open(path).unwrap().set_modified(modified).unwrap();
    assert_eq!(apply(&folder, &rename(&mut client)), ["k.cl", "late.cl", "util.h"]);
}

#[test]
fn edits_carry_the_version_of_an_open_file() {
    let folder = project(&[("other.cl", MAIN)]);
    let mut client = client(&folder);
    client.open("util.h");
    client.edit("util.h", 0..0, "\n\n\n");
    let changes = rename(&mut client)["result"]["documentChanges"].take();
    let versions = [0, 1, 2].map(|index| changes[index]["textDocument"]["version"].clone());
    assert_eq!(versions, [json!(1), Value::Null, json!(2)], "{changes}");
    assert_eq!(changes[2]["edits"][0]["range"]["start"]["line"], 3);
}

#[test]
fn files_that_an_editor_would_garble_are_refused() {
    let after = |comment: &[u8]| [b"/* ", comment, b" */\n", MAIN.as_bytes()].concat();
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (bytes, cause) in [
        (after(b"caf\xe9"), "not UTF-8"),
        (after(b"\xd6\xd0\xce\xc4"), "not UTF-8"),
        (wide(&format!("\u{feff}{MAIN}")), "not UTF-8"),
        (wide(MAIN), "not UTF-8"),
        (after(b"a\rb"), "bare CR"),
        (after(&vec![b' '; 33 << 20]), "larger than"),
    ] {
        let folder = project(&[]);
        folder.write("other.cl", bytes);
        assert_refused(&folder, "other.cl", cause);
    }
    // The editor has it open, with a mark in place of the byte that it could not decode.
    let folder = project(&[]);
    folder.write("k.cl", after(b"caf\xe9"));
    assert_refused(&folder, "k.cl", "not UTF-8");

    let folder = project(&[]);
    folder.write("unrelated.cl", b"// caf\xe9 twice\n");
    assert_eq!(apply(&folder, &rename(&mut client(&folder))), ["k.cl", "util.h"]);
}

#[test]
fn what_cannot_be_decided_is_refused() {
    let refused =
        |files: &[(&str, &str)], file, cause| assert_refused(&project(files), file, cause);
    refused(&[("old.cl", MAIN), ("wavelens.toml", "exclude = ['old.cl']")], "old.cl", "exclude");
    refused(&[("far/away.cl", MAIN)], "away.cl:2", "missing or inactive");
    let optional = "#include \"util.h\"\n#ifdef MORE\n#include \"more.h\"\n#endif\n";
    refused(&[("other.cl", optional), ("more.h", USE)], "more.h:1", "missing or inactive");
    refused(&[("host.c", &format!("#include \"util.h\"\n{USE}"))], "host.c:2", "host's code");
    refused(&[("other.cl", "#include \"util.h\"\nint doubled(void);\n")], "other.cl:2", "clash");
    let option = "[[files]]\nmatch = ['other.cl']\ndefines = ['CALL=twice']\n";
    let call = MAIN.replace("twice", "CALL");
    refused(&[("wavelens.toml", option), ("other.cl", &call)], "other.cl", "build options");
    let pasted = "#include \"util.h\"\n#define T(x) tw##x\nfloat f(void) { return T(ice)(1); }\n";
    refused(&[("other.cl", pasted)], "other.cl:3", "pasted");
    let (ours, theirs) =
        (format!("{MAIN}#include \"more.h\"\n"), format!("{HEADER}#include \"more.h\"\n"));
    refused(
        &[("k.cl", &ours), ("other.cl", &theirs), ("more.h", USE)],
        "other.cl",
        "something else",
    );
}

#[test]
fn what_cannot_be_read_or_written_is_refused() {
    let folder = project(&[("closed/other.cl", &MAIN.replace("util.h", "../util.h"))]);
    let set = |name: &str, mode| {
        std::fs::set_permissions(folder.path().join(name), PermissionsExt::from_mode(mode)).unwrap()
    };
    set("closed/other.cl", 0o444);
    assert_refused(&folder, "other.cl", "read-only");
    set("closed/other.cl", 0);
    assert_refused(&folder, "other.cl", "denied");
    set("closed", 0);
    assert_refused(&folder, "closed", "denied");
    set("closed", 0o755);
}

#[test]
fn a_walk_that_stops_at_its_limit_is_refused() {
    let folder = project(&[("data/0", "")]);
    for index in 1..=100_000 {
        std::fs::File::create(folder.path().join(format!("data/{index}"))).unwrap();
    }
    assert_refused(&folder, &folder.path().to_string_lossy(), "limit");
}

#[test]
fn darktable_is_renamed_around_unsaved_lines() {
    let darktable = corpus::named("darktable");
    let folder = darktable.copy();
    let mut client = Client::start(folder.path(), json!({}));
    client.open("basic.cl");
    client.open("colorspace.h");
    client.edit("colorspace.h", 0..0, "// One.\n// Two.\n// Three.\n");
    folder.write("colorspace.h", client.text("colorspace.h"));
    let mut params = client.at("basic.cl", "Lab_2_|LCH(");
    params["newName"] = json!("to_polar");
    let changes = client.request("textDocument/rename", params)["changes"].take();
    let mut users = darktable.programs();
    users.push("colorspace.h".into());
    users.retain(|file| folder.read(file).contains("Lab_2_LCH("));
    assert!(users.len() > 2 && users.len() == changes.as_object().unwrap().len(), "{changes}");
    for file in users {
        let old = folder.read(&file);
        assert!(
            edited(&old, &changes[client.uri(&file)]) == old.replace("Lab_2_LCH(", "to_polar("),
            "{file}"
        );
    }
}
