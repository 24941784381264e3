//! Diagnostics for a terminal or for JSON: each with its file, line and source.

use std::path::{Path, PathBuf};

use annotate_snippets::renderer::DecorStyle;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use itertools::Itertools;
use serde::Serialize;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::rules::compiler::CLANG;
use wavelens_analysis::text::FileRange;
use wavelens_driver::report::text::{is_active, printable};

use super::output::some_of;

const CAPTURE_HELP: &str =
    "`wavelens capture --gpu G -- COMMAND` records how the host program builds this";

const RECAPTURE_HELP: &str =
    "if the host no longer makes this build, remove wavelens-builds.json and capture again";

/// A diagnostic with its files spelt and its GPUs named, which no longer needs its program.
#[derive(Clone, Serialize)]
pub struct PlacedDiagnostic {
    #[serde(flatten)]
    pub at: Excerpt,
    pub severity: Severity,
    pub code: String,
    pub message: String,
    pub gpus: Vec<String>,
    /// Empty unless several are chosen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub compilers: Vec<String>,
    /// Those that have it, where the file has several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<String>,
    /// Where the captured build is not quite the host's build of this program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumed: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<PlacedNote>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<String>,
    #[serde(skip)]
    pub is_captured: bool,
}

#[derive(Clone, Serialize)]
pub struct PlacedNote {
    #[serde(flatten)]
    pub at: Excerpt,
    pub message: String,
}

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone, Serialize)]
pub struct Excerpt {
    pub file: String,
    pub line: u32,
    pub column: usize,
    pub end_line: u32,
    pub end_column: usize,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    span: std::ops::Range<usize>,
}

impl Excerpt {
    /// The lines that it is on.
    pub fn source(&self) -> &str {
        &self.text
    }

    fn new(range: &FileRange, spell: &dyn Fn(&Path) -> String) -> Self {
        // A generated file may be one endless line.
        const MOST_BYTES: usize = 2000;
        let (file, column) =
            (&range.file, |offset| range.file.line_before(offset).chars().count() + 1);
        let (line, start) = (file.line_text(range.line()), file.line_before(range.start).len());
        let text = if line.len() > MOST_BYTES { "" } else { line };
        let span = start.min(text.len())..(start + range.text().len()).min(text.len());
        let (line, end_line) = (range.line().number(), file.line_of(range.end).number());
        Self {
            file: spell(&file.path),
            path: file.path.clone(),
            line,
            column: column(range.start),
            end_line,
            end_column: column(range.end),
            // The span's offsets must still hold.
            text: text
                .chars()
                .map(
                    |c| if is_active(c) && c != '\t' { "?".repeat(c.len_utf8()) } else { c.into() },
                )
                .collect(),
            span,
        }
    }

    fn snippet(&self, kind: AnnotationKind) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        Snippet::source(&self.text)
            .path(printable(&self.file))
            .line_start(self.line as usize)
            .annotation(kind.span(self.span.clone()))
    }
}

impl PlacedDiagnostic {
    pub fn new(diagnostic: Diagnostic, gpus: &Gpus, spell: &dyn Fn(&Path) -> String) -> Self {
        Self {
            at: Excerpt::new(&diagnostic.range, spell),
            severity: diagnostic.severity,
            message: diagnostic.text(gpus),
            gpus: gpus.members(diagnostic.gpus).map(|gpu| gpu.name.clone()).collect(),
            compilers: diagnostic.compilers,
            variants: Vec::new(),
            assumed: None,
            is_captured: false,
            notes: diagnostic
                .notes
                .into_iter()
                .map(|note| PlacedNote {
                    at: Excerpt::new(&note.range, spell),
                    message: note.message,
                })
                .collect(),
            fixes: diagnostic.fixes.into_iter().map(|fix| fix.title).collect(),
            code: diagnostic.code.into(),
        }
    }

    pub fn render(&self) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Info => Level::INFO,
            Severity::Hint => Level::HELP.with_name("hint"),
        };
        let mut main = level
            .primary_title(printable(&self.message))
            .id(printable(&self.code))
            .element(self.at.snippet(AnnotationKind::Primary));
        let variants =
            (!self.variants.is_empty()).then(|| format!("in {}", some_of(&self.variants)));
        let assumed = self.assumed.iter().map(|label| format!("assumed: {label}"));
        main = main.elements(
            variants.into_iter().chain(assumed).map(|text| Level::NOTE.message(printable(&text))),
        );
        let settings = self.fixes.iter().filter(|title| title.contains("wavelens.toml")).take(3);
        let lacks_build = self.code == "missing-include" || settings.clone().next().is_some();
        let capture = lacks_build
            .then(|| if self.is_captured { RECAPTURE_HELP } else { CAPTURE_HELP }.to_owned());
        let edit = self.fixes.first().filter(|_| self.severity == Severity::Info && !lacks_build);
        let helps = capture.into_iter().chain(settings.chain(edit).map(|title| printable(title)));
        main = main.elements(helps.map(|text| Level::HELP.message(text)));
        let notes = self.notes.iter().map(|note| {
            Level::NOTE
                .primary_title(printable(&note.message))
                .element(note.at.snippet(AnnotationKind::Context))
        });
        let groups: Vec<Group> = [main].into_iter().chain(notes).collect();
        Renderer::styled().decor_style(DecorStyle::Ascii).render(&groups)
    }
}

/// A fault is found again by every program and variant that has its file, and is shown once.
pub fn distinct(all: impl IntoIterator<Item = PlacedDiagnostic>) -> Vec<PlacedDiagnostic> {
    let (mut distinct, mut positions) =
        (Vec::<PlacedDiagnostic>::new(), rustc_hash::FxHashMap::default());
    for found in all {
        let key = (found.at.path.clone(), found.at.line, found.at.column, found.message.clone());
        let position = *positions.entry(key).or_insert(distinct.len());
        let Some(known) = distinct.get_mut(position) else {
            distinct.push(found);
            continue;
        };
        let union = |first: &mut Vec<String>, second| {
            *first = first.drain(..).chain::<Vec<_>>(second).unique().collect()
        };
        union(&mut known.gpus, found.gpus);
        union(&mut known.compilers, found.compilers);
        union(&mut known.variants, found.variants);
        known.assumed.take_if(|_| found.assumed.is_none());
    }
    // Our rules check all of a file only where it is the focus. In its other programs clang finds the fault.
    let line = |found: &PlacedDiagnostic| (found.at.path.clone(), found.at.line, found.severity);
    let ours = distinct.iter().filter(|found| found.code != CLANG.code);
    let ours =
        ours.map(|found| (line(found), (found.at.column, found.gpus.clone()))).into_group_map();
    distinct.retain(|found| {
        let covers = |(column, gpus): &(usize, Vec<String>)| {
            *column == found.at.column && found.gpus.iter().all(|gpu| gpus.contains(gpu))
        };
        found.code != CLANG.code
            || !ours.get(&line(found)).is_some_and(|ours| ours.iter().any(covers))
    });
    distinct
}

/// "2 errors and 1 warning".
pub fn tally(shown: &[PlacedDiagnostic]) -> String {
    let counts = shown.iter().map(|found| found.severity).sorted().dedup_with_count();
    let words = counts.map(|(count, severity)| {
        let name = if severity == Severity::Info {
            "note".into()
        } else {
            format!("{severity:?}").to_lowercase()
        };
        format!("{count} {name}{}", if count == 1 { "" } else { "s" })
    });
    Some(wavelens_analysis::support::suggest::list(&words.collect_vec(), "and"))
        .filter(|text| !text.is_empty())
        .unwrap_or("no faults".into())
}
