//! Test programs. A fixture may hold more files after `//- name` lines, and a cursor as `$0`.

use std::path::Path;
use std::sync::Arc;

use expect_test::Expect;
use itertools::Itertools;

use crate::diagnostic::{Change, Diagnostic, Edit};
use crate::gpu::Gpus;
use crate::options::BuildOptions;
use crate::preprocess::Profile;
use crate::program::{Cache, Program};
use crate::support::Cancellation;
use crate::text::MemorySources;

pub const MAIN: &str = "/project/main.cl";

pub struct Fixture {
    pub program: Program,
    pub sources: MemorySources,
    pub cursor: u32,
}

/// `setup` is GPU names and build options, between spaces.
pub fn profile(setup: &str) -> Arc<Profile> {
    let (words, gpus): (Vec<&str>, Vec<&str>) =
        setup.split_whitespace().partition(|word| word.starts_with('-'));
    let mut options = BuildOptions::default();
    options.extend(&words, Path::new("/project"));
    Arc::new(Profile::new(Gpus::choose(&gpus).unwrap(), options))
}

impl Fixture {
    pub fn new(setup: &str, text: &str) -> Self {
        let mut sources = MemorySources::default();
        let mut parts = text.split("//- ");
        let main = parts.next().unwrap();
        for (name, text) in parts.map(|part| part.split_once('\n').unwrap()) {
            sources.add(&format!("/project/{name}"), text);
        }
        let cursor = main.find("$0").unwrap_or(0) as u32;
        let main = sources.add(MAIN, &main.replace("$0", ""));
        let program = Program::analyse(
            main,
            profile(setup),
            &sources,
            &Cache::new(1 << 20),
            Cancellation::NEVER,
        )
        .unwrap();
        Self { program, sources, cursor }
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.program.diagnostics(Path::new(MAIN), &self.sources, Cancellation::NEVER).unwrap()
    }
}

pub fn describe(program: &Program, diagnostics: &[Diagnostic]) -> String {
    let line = |d: &Diagnostic| {
        let (line, text) = (d.range.line().number(), d.range.text());
        format!("{line} «{text}» {:?} {}: {}", d.severity, d.code, d.text(&program.profile.gpus))
    };
    diagnostics.iter().map(line).join("\n")
}

pub fn check(setup: &str, text: &str, expected: Expect) {
    let fixture = Fixture::new(setup, text);
    expected.assert_eq(&describe(&fixture.program, &fixture.diagnostics()));
}

#[track_caller]
pub fn check_silent(setup: &str, text: &str) {
    let fixture = Fixture::new(setup, text);
    assert_eq!(describe(&fixture.program, &fixture.diagnostics()), "");
}

pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut text = text.to_owned();
    for edit in edits.iter().sorted_by_key(|edit| edit.range.start).rev() {
        text.replace_range(edit.range.start as usize..edit.range.end as usize, &edit.text);
    }
    text
}

/// Applies the first diagnostic's fix whose title has `title`, after which nothing may be left.
#[track_caller]
pub fn check_fix(setup: &str, text: &str, title: &str, expected: Expect) {
    let diagnostics = Fixture::new(setup, text).diagnostics();
    let fix =
        diagnostics[0].fixes.iter().find(|fix| fix.title.contains(title)).expect("no such fix");
    let Change::Edits(edits) = &fix.change else { panic!("the fix changes a setting") };
    let fixed = apply(text, edits);
    expected.assert_eq(&fixed);
    check_silent(setup, &fixed);
}
