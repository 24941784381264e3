//! The server follows a capture.

use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::views::settled_title;
use wavelens_tests::{Folder, eventually};

use super::capture;
use crate::lds_kernel;

const BY_GPU: &str = r#"
for n in (1, 2): build(f'#define N {n * (64 if "906" in device.name else 32)}\n' + read('k.cl'))"#;

#[test]
fn an_open_file_takes_a_new_capture_and_its_builds_can_be_picked() {
    let folder = Folder::with(&[("k.cl", &lds_kernel("N"))]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    assert_eq!(client.diagnostics("k.cl").len(), 1);
    capture(&folder, &["gfx906", "gfx1100"], BY_GPU);
    eventually(|| client.diagnostics("k.cl").is_empty().then_some(()));
    let mut names = client.request_about("wavelens/choices", "k.cl", json!({}))["variants"].clone();
    names.as_array_mut().unwrap().sort_by_key(ToString::to_string);
    assert_eq!(names, json!(["N=128 gfx906", "N=32 gfx1100", "N=64 gfx1100", "N=64 gfx906"]));

    for (command, argument, gpu, bytes) in [
        ("wavelens.setVariant", "N=64 gfx906", "gfx906", 64),
        ("wavelens.setGpu", "gfx1100", "gfx1100", 64),
        ("wavelens.setVariant", "N=128 gfx906", "gfx906", 128),
    ] {
        client.command(command, json!(argument));
        let title = settled_title(&mut client, "k.cl");
        assert!(title.starts_with(gpu) && title.contains(&format!("{bytes} B LDS")), "{title}");
    }
    client.replace("k.cl", "[N]", "[2 * N]");
    assert!(settled_title(&mut client, "k.cl").contains("256 B LDS"));

    let rename = json!({ "textDocument": client.document("k.cl"), "position": client.at("k.cl", "2 * |N")["position"], "newName": "M" });
    let id = client.ask("textDocument/rename", rename);
    assert!(client.answer(id)["error"].is_object());
}

#[test]
fn a_program_with_no_file_is_found_by_its_kernel_and_has_lenses() {
    let folder = Folder::with(&[]);
    capture(&folder, &["gfx906"], &format!("build({:?}, '-DN=48')", lds_kernel("N")));
    let mut client = Client::start(folder.path(), json!({}));
    let symbol =
        eventually(|| client.request("workspace/symbol", json!({ "query": "k" })).get(0).cloned());
    let copy = symbol["location"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap();
    client.open(copy);
    let title = settled_title(&mut client, copy);
    assert!(title.starts_with("gfx906") && title.contains("48 B LDS"), "{title}");
}
