//! Every view says when its figures are not exact, and none leaves a kernel out in silence.

use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_tests::client::Client;
use wavelens_tests::views::{self, State};
use wavelens_tests::{Folder, SLOW, corpus, reference};

use crate::{PLAIN, lds_kernel};

/// `lost` compiles, but what it calls is nowhere, so it has no figures.
const ONE_LOST: &str = "int elsewhere(void);
kernel void sound(global int *p) { *p = 1; }
kernel void lost(global int *p) { *p = elsewhere(); }\n";

fn open(text: &str) -> (Folder, Client) {
    let folder = Folder::with(&[("k.cl", text)]);
    let mut client = Client::start_refreshing(folder.path(), json!({}));
    client.open("k.cl");
    client.settle("k.cl");
    (folder, client)
}

#[test]
fn the_isa_is_stale_after_an_error_and_absent_after_a_rename() {
    let (_folder, mut client) = open(PLAIN);
    let isa = |client: &mut Client| {
        let isa = client.request_about("wavelens/isa", "k.cl", json!({ "kernel": "k" }));
        let seen = views::isa(client, "k.cl", "k");
        assert_eq!(isa["reason"].is_string(), seen.state != State::Exact, "{isa}");
        (seen.state, seen.text.contains("s_endpgm"))
    };
    assert_eq!(isa(&mut client), (State::Exact, true));
    client.replace("k.cl", "= 1", "= ");
    client.settle("k.cl");
    assert_eq!(isa(&mut client), (State::Stale, true));
    client.set_text("k.cl", &PLAIN.replace("void k", "void renamed"));
    client.settle("k.cl");
    assert_eq!(isa(&mut client), (State::Absent, false));
}

#[test]
fn hints_keep_no_unmarked_numbers_of_the_last_gpu() {
    let text = "kernel void k(global float *p) {\n  p[get_global_id(0)] = sin(p[1]);\n}\n";
    let folder = Folder::with(&[("k.cl", text)]);
    let labels = |client: &mut Client| {
        let hints = client.request("textDocument/inlayHint", client.around("k.cl", 0));
        let labels = hints.as_array().unwrap().iter().filter_map(|hint| hint["label"].as_str());
        labels.filter(|label| label.contains("VGPR")).map(String::from).collect_vec()
    };
    let settled_labels = |client: &mut Client| {
        client.request("wavelens/pressure", client.document("k.cl"));
        client.settle("k.cl");
        labels(client)
    };
    let start = |gpu: &str| {
        let mut client = Client::start_refreshing(folder.path(), json!({ "gpus": [gpu] }));
        client.open("k.cl");
        client
    };
    let (mut client, expected) = (start("gfx1100"), settled_labels(&mut start("gfx803")));
    assert!(!expected.is_empty() && settled_labels(&mut client) != expected, "{expected:?}");

    client.command("wavelens.setGpu", json!("gfx803"));
    for label in labels(&mut client) {
        assert!(label.ends_with(" · provisional") || expected.contains(&label), "{label}");
    }
    assert_eq!(settled_labels(&mut client), expected);
}

#[test]
fn kernels_of_one_name_in_two_files_have_their_own_isa_files() {
    let folder = Folder::with(&[("a/k.cl", &lds_kernel("100")), ("b/k.cl", &lds_kernel("200"))]);
    let mut client = Client::start(folder.path(), json!({}));
    let [a, b] = ["a/k.cl", "b/k.cl"].map(|file| {
        client.open(file);
        let uri = client.command("wavelens.showIsa", client.document(file));
        url::Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap()
    });
    let has = |path, words| std::fs::read_to_string(path).unwrap().contains(words);
    assert!(has(&a, "100 B LDS") && has(&b, "200 B LDS"));

    client.replace("a/k.cl", "100", "300");
    wavelens_tests::eventually(|| has(&a, "300 B LDS").then_some(()));
    assert!(has(&b, "200 B LDS"));
}

#[track_caller]
fn assert_tells_of_lost(text: &str) {
    let (_, after_name) = text.split_once("lost").unwrap_or_else(|| panic!("{text}"));
    assert!(after_name.contains("elsewhere"), "{text}");
}

#[test]
fn the_servers_views_give_the_reason_for_a_kernel_with_no_figures() {
    let (_folder, mut client) = open(ONE_LOST);
    let lenses = views::lenses(&mut client, "k.cl");
    assert_eq!(lenses.iter().map(|lens| lens.state).collect_vec(), [State::Exact, State::Absent]);
    assert!(lenses[1].text.starts_with("gfx1100 · no figures: "), "{lenses:?}");
    let rows = views::rows(&mut client, "k.cl", json!({}));
    assert_eq!(rows.iter().map(|row| &row.kernel).collect_vec(), ["sound"]);

    let missing = client.settle("k.cl")["missing"].take();
    assert_eq!(missing.as_array().map(Vec::len), Some(1), "{missing}");
    assert_tells_of_lost(&format!("{} {}", missing[0]["kernel"], missing[0]["reason"]));
    let report = client.request("wavelens/report", client.document("k.cl"));
    for format in ["text", "html"] {
        assert_tells_of_lost(report[format].as_str().unwrap());
    }
}

#[test]
fn the_command_lines_reports_list_a_kernel_with_no_figures() {
    let folder = Folder::with(&[("k.cl", ONE_LOST)]);
    for arguments in ["stats k.cl", "stats --format html k.cl"] {
        let output = folder.run(arguments);
        assert!(output.status != 0 && output.stdout.contains("sound"), "{}", output.stdout);
        assert_tells_of_lost(&output.stdout);
    }
}

#[test]
fn a_diff_says_when_one_side_did_not_compile() {
    let text = format!("#ifdef __gfx803__\n#error too old\n#endif\n{PLAIN}");
    let (folder, mut client) = open(&text);
    let output = folder.run("isa --diff-gpu gfx803 k.cl");
    let params = json!({ "against": { "gpu": "gfx803" } });
    let answer = client.request_about("wavelens/isa", "k.cl", params);
    for diff in [output.stdout.as_str(), answer["text"].as_str().unwrap()] {
        let says_why = |line: &str| line.starts_with('-') && line.contains("no figures: ");
        assert!(diff.lines().any(says_why) && diff.contains("+    s_endpgm"), "{diff}");
    }
    assert_ne!(output.status, 0);
}

#[test]
fn a_preview_is_marked_for_as_long_as_the_reference_build_takes() {
    let (_folder, mut client) = open(&lds_kernel("100"));
    // A preview leaves out what the kernel does not call, and the reference build never gets past it.
    let endless = SLOW.replace("kernel", "__attribute__((used))");
    client.set_text("k.cl", &(lds_kernel("100") + &endless));
    client.replace("k.cl", "[100]", "[200]");
    let rows = client.request_about("wavelens/stats", "k.cl", json!({ "kernel": "k" }));
    assert_eq!((&rows[0]["state"], &rows[0]["lds_bytes"]), (&json!("provisional"), &json!(200)));
    let title = views::lenses(&mut client, "k.cl").remove(0).text;
    assert!(title.contains("200 B LDS") && title.ends_with(" · provisional"), "{title}");
    assert_eq!(views::isa(&mut client, "k.cl", "k").state, State::Provisional);
    assert_eq!(client.request("wavelens/status", client.document("k.cl"))["state"], "compiling");
}

#[test]
fn on_cayman_every_kernel_of_darktables_basic_has_figures_or_a_reason() {
    let darktable = corpus::named("darktable");
    let (root, options) = (darktable.root(), darktable.options());
    let kernels = reference::kernel_names(&root, "basic.cl", "cayman", &options).unwrap();
    assert_eq!(kernels.len(), 59);
    let folder = darktable.copy();
    let mut client =
        Client::start(folder.path(), json!({ "gpus": ["cayman"], "options": options }));
    client.open("basic.cl");
    let status = client.settle("basic.cl");
    let lenses = views::lenses(&mut client, "basic.cl");
    assert_eq!(
        lenses.iter().map(|lens| &lens.kernel).sorted().collect_vec(),
        kernels.iter().sorted().collect_vec()
    );
    let missing = status["missing"].as_array().unwrap();
    let text = folder.read("basic.cl");
    let reads_images = |kernel: &str| {
        let body =
            text.split_once(&format!("\n{kernel}")).and_then(|(_, rest)| rest.split_once("\n}"));
        body.is_some_and(|(body, _)| body.contains("read_image"))
    };
    assert!(reads_images("flip"));
    for lens in &lenses {
        let entry = missing.iter().find(|entry| entry["kernel"] == *lens.kernel);
        let has_reason =
            |entry: &Value| entry["reason"].as_str().is_some_and(|text| !text.is_empty());
        let is_told = match entry {
            Some(entry) => has_reason(entry) && lens.text.starts_with("cayman · no figures: "),
            // cayman's libraries have no images, so figures for a kernel that reads one are of other code.
            None => lens.text.contains(" GPRs") && !reads_images(&lens.kernel),
        };
        assert!(is_told, "{lens:?}");
    }
    assert!(!missing.is_empty(), "{status}");
}
