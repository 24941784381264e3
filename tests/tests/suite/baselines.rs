//! What lenses and diffs compare with: the last save, or every file as it is in git's HEAD.

use serde_json::json;
use wavelens_tests::Folder;
use wavelens_tests::client::Client;
use wavelens_tests::views::{self, settled_title};

use crate::lds_kernel;

/// The header has 100 in HEAD, and 300 on disk.
fn with_changed_header() -> Folder {
    let text = format!("#include \"size.h\"\n{}", lds_kernel("SIZE"));
    let folder = Folder::with(&[("k.cl", &text), ("size.h", "#define SIZE 100\n")]);
    folder.git("init");
    folder.commit();
    folder.write("size.h", "#define SIZE 300\n");
    folder
}

#[track_caller]
fn assert_goes_from_100_to_300(diff: &str) {
    let has = |sign, words| diff.lines().any(|line| line.starts_with(sign) && line.contains(words));
    assert!(has('-', "100 B LDS") && has('+', "300 B LDS"), "{diff}");
}

/// Asks for the lens only when the server says to, as an editor does.
fn await_title_ending(client: &mut Client, ending: &str) {
    loop {
        client.wait_for(|message| message["method"] == "workspace/codeLens/refresh");
        if views::lenses(client, "k.cl")[0].text.ends_with(ending) {
            break;
        }
    }
    client.settle("k.cl");
    client.inbox.clear();
}

#[test]
fn the_diff_from_head_has_a_headers_change_until_it_is_committed() {
    let folder = with_changed_header();
    assert_goes_from_100_to_300(&folder.run("isa --diff-head k.cl").stdout);
    folder.commit();
    let output = folder.run("isa --diff-head k.cl");
    assert_eq!((output.status, output.stdout.as_str()), (0, ""), "{}", output.stderr);
}

#[test]
fn a_header_that_only_head_has_is_read_from_there() {
    let folder = with_changed_header();
    folder.remove("size.h");
    folder.write("k.cl", lds_kernel("300"));
    assert_goes_from_100_to_300(&folder.run("isa --diff-head k.cl").stdout);
}

#[test]
fn the_git_baseline_has_headers_and_follows_commits_and_checkouts() {
    let folder = with_changed_header();
    let mut client = Client::start_refreshing(folder.path(), json!({ "baseline": "git" }));
    client.open("k.cl");
    let title = settled_title(&mut client, "k.cl");
    assert!(title.ends_with("300 B LDS (+200)"), "{title}");
    let diff = client.request_about("wavelens/isa", "k.cl", json!({ "against": "baseline" }));
    assert_goes_from_100_to_300(diff["text"].as_str().unwrap());

    client.inbox.clear();
    folder.commit();
    await_title_ending(&mut client, "300 B LDS");
    client.replace("k.cl", "[SIZE]", "[2 * SIZE]");
    await_title_ending(&mut client, "600 B LDS (+300)");
    folder.git("checkout HEAD~");
    await_title_ending(&mut client, "200 B LDS (+100)");
}

#[test]
fn a_save_during_a_compile_becomes_the_baseline() {
    let folder = Folder::with(&[("k.cl", &lds_kernel("100"))]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    client.settle("k.cl");
    client.replace("k.cl", "100", "200");
    client.save("k.cl");
    let title = settled_title(&mut client, "k.cl");
    assert!(title.ends_with("200 B LDS"), "{title}");

    // The next edit ends the compile of the saved text, which then needs one of its own.
    client.replace("k.cl", "200", "400");
    client.save("k.cl");
    client.replace("k.cl", "400", "800");
    let title = settled_title(&mut client, "k.cl");
    assert!(title.ends_with("800 B LDS (+400)"), "{title}");
}
