//! The figures and instructions that follow an edit of real kernels, against the whole-program clang build.

use std::process::Command;

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use serde_json::json;
use wavelens_tests::client::{Client, full_capabilities};
use wavelens_tests::corpus::{self, Corpus};
use wavelens_tests::{Folder, binary, reference, stride};

/// Asks at once, so that it gets the first answer that there is.
pub fn first_instructions(client: &mut Client, file: &str, kernel: &str) -> Option<Vec<String>> {
    let params = json!({ "textDocument": { "uri": client.uri(file) }, "kernel": kernel });
    let id = client.ask("wavelens/isa", params);
    let isa = client.answer(id)["result"].take();
    isa["text"].as_str().filter(|_| isa["stale"] == false).map(reference::instructions)
}

pub fn start(options: &[&str], folder: &Folder, file: &str, gpu: &str) -> Client {
    let log = std::fs::File::create(folder.path().join("log")).unwrap();
    let mut server = Command::new(binary());
    let mut client =
        Client::spawn(server.arg("lsp").env("WAVELENS_LOG", "debug").stderr(log), folder.path())
            .initialised(full_capabilities(), json!({ "gpus": [gpu], "options": options }));
    client.open(file);
    client
}

/// The server compares each with the whole program's result, and warns of any that differs.
pub fn confirmed_previews(folder: &Folder) -> usize {
    let log = folder.read("log");
    assert!(!log.contains("WARN"), "{log}");
    log.matches("previewed").count()
}

/// Changes numbers in some of the file's kernels. Returns how often stand-ins gave the result.
fn edit_kernels(corpus: &Corpus, file: &str, gpu: &str) -> usize {
    let (folder, mut random) = (corpus.copy(), fastrand::Rng::with_seed(3));
    let mut client = start(&corpus.options(), &folder, file, gpu);
    let rows = client.request("wavelens/stats", client.document(file));
    let written_here =
        rows.as_array().unwrap().iter().filter(|row| row["file"].as_str().unwrap().ends_with(file));
    let number = Regex::new(r"[ (]([0-9])(\.[0-9]+f)?[,);]").unwrap();
    for kernel in written_here.map(|row| row["kernel"].as_str().unwrap()).step_by(stride(12)) {
        let body = Regex::new(&format!(r"(?s)\bvoid\s+{kernel}\s*\(.*?\n\}}")).unwrap();
        for _ in 0..2 {
            let Some(body) = body.find(client.text(file)) else { break };
            let digits = number.captures_iter(body.as_str()).map(|hit| hit.get(1).unwrap());
            let Some(digit) = random.choice(digits.collect_vec()) else { break };
            let (at, new) =
                (body.start() + digit.start(), if digit.as_str() == "1" { "2" } else { "1" });
            client.edit(file, at..at + 1, new);
            let ours = first_instructions(&mut client, file, kernel);
            client.settle(file);
            folder.write(file, client.text(file));
            let Ok(all) = reference::build(folder.path(), file, gpu, &corpus.options()) else {
                break;
            };
            let expected = &all[kernel].instructions;
            assert!(ours.unwrap().starts_with(expected), "{kernel} in {file} on {gpu}");
        }
    }
    confirmed_previews(&folder)
}

#[test]
fn a_kernel_that_is_emitted_without_its_group_is_exact() {
    let hashcat = corpus::named("hashcat");
    let mut files = vec!["m01300_a3-pure.cl".to_owned()];
    let pure = hashcat
        .programs()
        .into_iter()
        .filter(|file| file.starts_with("m0") && file.ends_with("_a0-pure.cl"));
    files.extend(pure.step_by(6).filter(|_| stride(2) == 1));
    let edit = |file: &String| {
        let folder = hashcat.copy();
        let mut client = start(&hashcat.options(), &folder, file, "gfx1100");
        let kernel = client.request("wavelens/stats", client.document(file))[0]["kernel"].take();
        client.replace(file, "get_global_id (0)", "get_global_id (0) * get_local_id (1)");
        let row = client.request(
            "wavelens/stats",
            json!({ "textDocument": { "uri": client.uri(file) }, "kernel": kernel }),
        );
        let isa = client.request(
            "wavelens/isa",
            json!({ "textDocument": { "uri": client.uri(file) }, "kernel": kernel }),
        );
        assert_ne!(isa["files"], json!([]));
        folder.write(file, client.text(file));
        let all = reference::build(folder.path(), file, "gfx1100", &hashcat.options()).unwrap();
        assert_eq!(reference::figures(&row[0]), all[kernel.as_str().unwrap()].figures, "{file}");
        client.settle(file);
        confirmed_previews(&folder)
    };
    let previews: usize = files.par_iter().map(edit).sum();
    println!("{previews} of {} files had a preview", files.len());
    assert!(previews > 0);
}

#[test]
fn kernels_that_are_compiled_beside_stand_ins_are_exact() {
    let corpora = (corpus::named("darktable"), corpus::named("silx"));
    let files = [&corpora.0, &corpora.1]
        .into_iter()
        .flat_map(|corpus| corpus.programs().into_iter().map(move |file| (corpus, file)));
    let jobs = files.zip(["gfx1100", "gfx906", "gfx1201"].into_iter().cycle()).collect_vec();
    let previews: usize =
        jobs.par_iter().map(|((corpus, file), gpu)| edit_kernels(corpus, file, gpu)).sum();
    println!("{previews} edits were compiled beside stand-ins");
    assert!(previews > 15, "{previews}");
}
