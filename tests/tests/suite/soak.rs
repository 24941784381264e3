//! Types real files in, a character at a time, with requests, cancellations and killed compilers.

use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_tests::client::{Client, POSITION_REQUESTS, full_capabilities, megabytes};
use wavelens_tests::{corpus, stride};

/// VS Code throws away a whole outline in which one symbol breaks these rules.
fn is_sound(symbol: &Value) -> bool {
    let at = |range: &str, end: &str| {
        ["line", "character"].map(|part| symbol[range][end][part].as_u64())
    };
    let order = [
        at("range", "start"),
        at("selectionRange", "start"),
        at("selectionRange", "end"),
        at("range", "end"),
    ];
    order.is_sorted()
        && symbol["name"] != ""
        && symbol["children"].as_array().into_iter().flatten().all(is_sound)
}

#[test]
fn typing_ends_with_the_diagnostics_of_a_fresh_server() {
    let (darktable, silx) = (corpus::named("darktable"), corpus::named("silx"));
    let (edits, open) = (100_000 / stride(40), 50 / stride(10));
    let (folder, mut random) = (darktable.copy(), fastrand::Rng::with_seed(7));
    let read = |corpus: &corpus::Corpus| {
        corpus
            .programs()
            .iter()
            .map(|name| {
                String::from_utf8_lossy(&std::fs::read(corpus.root().join(name)).unwrap())
                    .replace('\r', "")
            })
            .collect_vec()
    };
    let texts = [read(&darktable), read(&silx)].concat();
    let texts = texts.iter().filter(|text| text.len() > 2000).collect_vec();
    // A file is opened with part of its text. Once it has grown by a stretch, another takes its
    // place, so that the amount of open text stays level and memory can be compared.
    let reopen = |client: &mut Client, name: &str, random: &mut fastrand::Rng| {
        let text = random.choice(&texts).unwrap();
        let start = text.floor_char_boundary(random.usize(900..text.len().min(6000) - 800));
        client.close(name);
        client.open_as(name, &text[..start]);
        text[start..].chars().take(random.usize(200..800)).peekable()
    };

    let log = folder.path().join("log");
    let mut server = Command::new(wavelens_tests::binary());
    server.arg("lsp").stderr(std::fs::File::create(&log).unwrap());
    // A client that can be asked to refresh is not kept waiting for a compile.
    let mut capabilities = full_capabilities();
    capabilities["workspace"]["inlayHint"] = json!({ "refreshSupport": true });
    let mut client = Client::spawn(&mut server, folder.path()).initialised(capabilities, json!({}));
    let names = (0..open).map(|index| format!("typed{index}.cl"));
    let mut files = names.map(|name| (reopen(&mut client, &name, &mut random), name)).collect_vec();
    for edit in 0..edits {
        let (rest, name) = &mut files[edit / 50 % open];
        if rest.peek().is_none() {
            *rest = reopen(&mut client, name, &mut random);
        }
        let end = client.text(name).len();
        client.edit(name, end..end, &rest.next().unwrap().to_string());
        if random.u8(..4) == 0 {
            let offset = client.text(name).floor_char_boundary(if random.bool() {
                end + 1
            } else {
                random.usize(..end)
            });
            let request = random.choice(POSITION_REQUESTS).unwrap();
            let id = client.ask_at(request, name, offset);
            if random.u8(..5) == 0 {
                client.notify("$/cancelRequest", json!({ "id": id }));
            }
            let answer = client.answer(id);
            assert_ne!(answer["error"]["code"], -32603, "{answer}");
            let symbols = answer["result"].as_array().into_iter().flatten();
            assert!(
                symbols.filter(|symbol| symbol["selectionRange"].is_object()).all(is_sound),
                "{answer}"
            );
            client.inbox.clear();
        }
        if let Some(child) = random.choice(client.children()).filter(|_| edit % 200 == 100) {
            Command::new("kill").args(["-9", &child.to_string()]).output().unwrap();
        }
        if (edit + 1) % (edits / 10) == 0 {
            println!("{} edits: {:.0} MB", edit + 1, megabytes(client.process.id(), "Rss"));
        }
    }

    let mut fresh = Client::start(folder.path(), json!({}));
    let mut compared = 0;
    for (_, name) in &files {
        fresh.open_as(name, client.text(name));
        let expected = fresh.diagnostics(name);
        assert_eq!(client.diagnostics(name), expected, "{name}");
        assert_eq!(client.settle(name)["state"], fresh.settle(name)["state"], "{name}");
        compared += expected.len();
    }
    assert!(compared > 0, "text that is cut short has faults");
    assert_eq!(folder.read("log"), "");
}
