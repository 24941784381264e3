//! The figures and instructions that follow an edit, against the whole-program clang build.

use std::process::Command;

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use serde_json::json;
use wavelens_tests::client::{Client, full_capabilities};
use wavelens_tests::corpus::{self, Corpus};
use wavelens_tests::shared_helpers::Program;
use wavelens_tests::{Folder, binary, reference, stride};

const FILE: &str = "k.cl";

/// Asks at once, so that it gets the first answer that there is.
fn first_instructions(client: &mut Client, file: &str, kernel: &str) -> Option<Vec<String>> {
    let params = json!({ "textDocument": { "uri": client.uri(file) }, "kernel": kernel });
    let id = client.ask("wavelens/isa", params);
    let isa = client.answer(id)["result"].take();
    isa["text"].as_str().filter(|_| isa["stale"] == false).map(reference::instructions)
}

fn start(options: &[&str], folder: &Folder, file: &str, gpu: &str) -> Client {
    let log = std::fs::File::create(folder.path().join("log")).unwrap();
    let mut server = Command::new(binary());
    let mut client =
        Client::spawn(server.arg("lsp").env("WAVELENS_LOG", "debug").stderr(log), folder.path())
            .initialised(full_capabilities(), json!({ "gpus": [gpu], "options": options }));
    client.open(file);
    client
}

/// The server compares each with the whole program's result, and warns of any that differs.
fn confirmed_previews(folder: &Folder) -> usize {
    let log = folder.read("log");
    assert!(!log.contains("WARN"), "{log}");
    log.matches("previewed").count()
}

/// Changes numbers in some of the file's kernels. Returns how often stand-ins gave the result.
fn edit_kernels(corpus: &Corpus, file: &str, gpu: &str) -> usize {
    let (folder, mut random) = (corpus.copy(), fastrand::Rng::with_seed(3));
    let mut client = start(&corpus.options(), &folder, file, gpu);
    let rows = client.request("wavelens/stats", client.document(file));
    let own =
        rows.as_array().unwrap().iter().filter(|row| row["file"].as_str().unwrap().ends_with(file));
    let number = Regex::new(r"[ (]([0-9])(\.[0-9]+f)?[,);]").unwrap();
    for kernel in own.map(|row| row["kernel"].as_str().unwrap()).step_by(stride(12)) {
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
            let Some(all) = reference::build(folder.path(), file, gpu, &corpus.options()) else {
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
    let Some(hashcat) = corpus::named("hashcat") else { return };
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
    let Some(corpora) = corpus::named("darktable").zip(corpus::named("silx")) else { return };
    let files = [&corpora.0, &corpora.1]
        .into_iter()
        .flat_map(|own| own.programs().into_iter().map(move |file| (own, file)));
    let jobs = files.zip(["gfx1100", "gfx906", "gfx1201"].into_iter().cycle()).collect_vec();
    let previews: usize =
        jobs.par_iter().map(|((corpus, file), gpu)| edit_kernels(corpus, file, gpu)).sum();
    println!("{previews} edits were compiled beside stand-ins");
    assert!(previews > 15, "{previews}");
}

/// Asks for the `first` kernel, if any, before anything has settled.
fn assert_all_exact(
    client: &mut Client,
    folder: &Folder,
    (gpu, option): (&str, &str),
    first: Option<String>,
) {
    let early = first.and_then(|name| first_instructions(client, FILE, &name).zip(Some(name)));
    let text = client.text(FILE).to_owned();
    folder.write("saved.cl", &text);
    let all = reference::build(folder.path(), "saved.cl", gpu, &[option]).unwrap();
    let rows = client.request("wavelens/stats", client.document(FILE));
    let rows = rows.as_array().unwrap();
    // The device libraries lack some of OpenCL 2.0's overloads.
    assert!(rows.len() == all.len() || option == "-cl-std=CL2.0", "{text}");
    let settled = rows.iter().map(|row| {
        let name = row["kernel"].as_str().unwrap();
        assert_eq!(reference::figures(row), all[name].figures, "{name}, {gpu} {option}: {text}");
        (first_instructions(client, FILE, name).unwrap(), name.to_owned())
    });
    for (ours, name) in settled.chain(early) {
        assert!(ours.starts_with(&all[&name].instructions), "{name}, {gpu} {option}: {text}");
    }
}

fn edit_in_turn(text: &str, option: &str, edits: &[(&str, &str)]) {
    let folder = Folder::with(&[(FILE, text)]);
    let mut client = start(&[option], &folder, FILE, "gfx1100");
    for (old, new) in edits {
        client.settle(FILE);
        client.replace(FILE, old, new);
        assert_all_exact(&mut client, &folder, ("gfx1100", option), None);
    }
}

#[test]
fn an_edit_of_one_kernel_reaches_the_others_that_it_changes() {
    // Once `second` passes the same constant as `first`, it is folded into `scale` for both.
    let text = "__attribute__((noinline)) static float scale(float x, int n) { for (int i = 0; i < n; i++) x = x * x + i; return x; }
        static float small(float x, int n) { return n > 2 ? sin(x) : x; }
        kernel void first(global float *p) { p[0] = scale(p[1], 3); }
        kernel void second(global float *p) { p[0] = scale(p[2], (int)p[3]); }
        kernel void third(global float *p) { p[0] = small(p[1], 4); }
        kernel void fourth(global float *p) { p[0] = small(p[1], 1); }
        kernel void fifth(global float *p) { p[0] = pow(fabs(p[1]), p[2]); }
        kernel void sixth(global float *p) { p[0] = fmod(p[1], p[2]); }";
    let edits = [
        ("(int)p[3]", "3"),
        ("small(p[1], 1)", "small(p[1], 4)"),
        ("sin(x)", "tan(x)"),
        ("scale(p[2], 3)", "pow(p[2], p[3])"),
        ("p[1], 4", "p[1], p[2]"),
        ("fmod", "powr"),
        ("fabs(p[1])", "fabs(p[5])"),
        ("powr", "fmod"),
        ("pow(fabs(p[5]), p[2])", "native_powr(p[5], 0.5f)"),
        ("fmod(p[1], p[2])", "native_sqrt(p[1])"),
    ];
    edit_in_turn(text, "-O3", &edits);
}

#[test]
fn a_substituted_call_follows_the_kernel_that_brought_its_function_in() {
    let text = "kernel void lender(global float *p, int n) { p[0] = pown(p[1], n) + sqrt(p[2]); }
        kernel void borrower(global float *p, int n) { p[0] = pow(p[1], n); }
        static float root(float x) { return pow(x, 0.5f); }
        kernel void folded(global float *p) { p[0] = root(2.0f) * p[1]; }";
    edit_in_turn(text, "-O3", &[("pown(p[1], n)", "pown(p[1], 40)")]);
    edit_in_turn(text, "-cl-fast-relaxed-math", &[("* p[1]", "* p[2]")]);
}

#[test]
fn a_kernel_that_prints_follows_the_whole_program() {
    let text = r#"void unused(void) { printf("first"); }
        __attribute__((noinline)) static float16 wide(global float16 *p) { return sin(p[1]) * cos(p[2]) + p[3]; }
        kernel void prints(int n) { printf("%d", n); }
        kernel void other(global float16 *p) { p[0] = p[1]; }"#;
    edit_in_turn(text, "-O3", &[("= p[1]", "= wide(p)"), (r#"printf("first");"#, "")]);
}

#[test]
fn kernels_that_share_random_helpers_are_exact_after_each_edit() {
    let fast = "-cl-fast-relaxed-math";
    let edit = |seed: usize| {
        let gpu = ["gfx1100", "gfx906", "gfx1201"][seed % 3];
        let option = ["-O3", fast, "-cl-std=CL2.0", fast, "-O1"][seed % 5];
        let mut program = Program::new(seed as u64);
        let folder = Folder::with(&[(FILE, &program.text())]);
        let mut client = start(&[option], &folder, FILE, gpu);
        for _ in 0..5 {
            client.settle(FILE);
            let edited = program.edit();
            client.edit(FILE, 0..client.text(FILE).len(), &program.text());
            assert_all_exact(&mut client, &folder, (gpu, option), edited);
        }
        confirmed_previews(&folder)
    };
    let seeds = (0..400).step_by(stride(41)).collect_vec();
    let previews: usize = seeds.into_par_iter().map(edit).sum();
    println!("{previews} edits had a preview");
    assert!(previews > 10, "{previews}");
}
