//! The figures and instructions that follow an edit of real kernels, against the whole-program clang build.

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::corpus::{self, Corpus};
use wavelens_tests::views::{self, State};
use wavelens_tests::{Folder, is_full_run, reference, stride};

struct Editor<'a> {
    client: Client,
    folder: Folder,
    corpus: &'a Corpus,
    file: &'a str,
    gpu: &'a str,
}

impl<'a> Editor<'a> {
    fn open(corpus: &'a Corpus, file: &'a str, gpu: &'a str) -> Self {
        let folder = corpus.copy();
        let options = json!({ "gpus": [gpu], "options": corpus.options() });
        let mut client = Client::start_logging(folder.path(), options);
        client.open(file);
        client.settle(file);
        Self { client, folder, corpus, file, gpu }
    }

    fn kernels(&mut self) -> Vec<String> {
        let rows = views::rows(&mut self.client, self.file, json!({}));
        rows.into_iter().map(|row| row.kernel).collect()
    }

    /// Checks the first answers about an edited kernel, and the last. Returns the first one's state,
    /// or `None` if clang refuses the new text.
    fn check_edit(&mut self, kernel: &str) -> Option<State> {
        let Self { client, folder, corpus, file, gpu } = self;
        let mut early = views::rows(client, file, json!({ "kernel": kernel }));
        early.push(views::isa(client, file, kernel));
        client.settle(file);
        let mut settled = views::rows(client, file, json!({}));
        settled.push(views::isa(client, file, kernel));

        folder.write("edited.cl", client.text(file));
        let built = reference::build(folder.path(), "edited.cl", gpu, &corpus.options());
        for sighting in early.iter().chain(&settled) {
            assert_eq!(sighting.untruth(&built), None, "{file} on {gpu}");
        }
        let log = folder.read("log");
        assert!(!log.contains("WARN"), "{log}");
        let exact = settled.iter().filter(|sighting| sighting.state == State::Exact).count();
        assert_eq!(exact, built.ok()?.len() + 1, "{kernel} in {file} on {gpu}");
        Some(early[0].state)
    }
}

#[track_caller]
fn assert_previewed(first_states: &[State], at_least: usize) {
    let previews = first_states.iter().filter(|state| **state == State::Provisional).count();
    println!("{previews} of {} edits had a preview", first_states.len());
    assert!(previews >= at_least, "{first_states:?}");
}

#[test]
fn hashcats_kernels_that_share_calls_are_marked_until_they_are_exact() {
    let hashcat = corpus::named("hashcat");
    let mut files = vec!["m01300_a3-pure.cl".to_owned()];
    let is_pure = |file: &String| file.starts_with("m0") && file.ends_with("_a0-pure.cl");
    files.extend(
        hashcat.programs().into_iter().filter(is_pure).step_by(6).filter(|_| is_full_run()),
    );
    let edit = |file: &String| {
        let mut editor = Editor::open(&hashcat, file, "gfx1100");
        let kernel = editor.kernels().remove(0);
        editor.client.replace(file, "get_global_id (0)", "get_global_id (0) * get_local_id (1)");
        editor.check_edit(&kernel).unwrap()
    };
    assert_previewed(&files.par_iter().map(edit).collect::<Vec<_>>(), 1);
}

/// Changes a number in some of the file's kernels, and gives the state of each first answer.
fn edit_numbers(corpus: &Corpus, file: &str, gpu: &str) -> Vec<State> {
    let (mut editor, mut random) = (Editor::open(corpus, file, gpu), fastrand::Rng::with_seed(3));
    let number = Regex::new(r"[ (]([0-9])(\.[0-9]+f)?[,);]").unwrap();
    let kernels = editor.kernels();
    let edit = |kernel: &String| {
        // One that a macro or an include makes has no text here.
        let body = Regex::new(&format!(r"(?s)\bvoid\s+{kernel}\s*\(.*?\n\}}")).unwrap();
        let body = body.find(editor.client.text(file))?;
        let digits = number.captures_iter(body.as_str()).map(|hit| hit.get(1).unwrap());
        let digit = random.choice(digits.collect_vec())?;
        let (at, new) =
            (body.start() + digit.start(), if digit.as_str() == "1" { "2" } else { "1" });
        editor.client.edit(file, at..at + 1, new);
        editor.check_edit(kernel)
    };
    kernels.iter().step_by(stride(12)).filter_map(edit).collect()
}

#[test]
fn edited_kernels_are_marked_until_they_are_exact() {
    let corpora = [corpus::named("darktable"), corpus::named("silx")];
    let files = corpora
        .iter()
        .flat_map(|corpus| corpus.programs().into_iter().map(move |file| (corpus, file)));
    let jobs = files.zip(["gfx1100", "gfx906", "gfx1201"].into_iter().cycle()).collect_vec();
    let first_states: Vec<State> =
        jobs.par_iter().flat_map(|((corpus, file), gpu)| edit_numbers(corpus, file, gpu)).collect();
    assert!(first_states.len() > 40, "{}", first_states.len());
    assert_previewed(&first_states, 16);
}
