//! One file, analysed within its program, and the diagnostics of all stages merged for it.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use wavelens_analysis::Program;
use wavelens_analysis::diagnostic::{self, Diagnostic, Note, Severity};
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::rules::compiler::CONFIGURATION;
use wavelens_analysis::rules::overlap;
use wavelens_analysis::source::{FileRange, SourceFile};
use wavelens_analysis::token::FileId;
use wavelens_codegen::{Cancel, Detail, Wanted};

use super::{Project, Subject};
use crate::config::Resolved;

pub struct Analysed {
    pub program: Program,
    pub settings: Resolved,
    pub focus: Arc<SourceFile>,
    own: OnceLock<Vec<Diagnostic>>,
}

impl Analysed {
    pub(super) fn new(program: Program, settings: Resolved, subject: &Subject) -> Self {
        Self { program, settings, focus: subject.focus.clone(), own: OnceLock::new() }
    }

    pub fn is_main(&self) -> bool {
        self.program.main.path == self.focus.path
    }

    /// The analysis's diagnostics, before the user's levels and comments apply.
    pub fn own_diagnostics(&self, project: &Project) -> &[Diagnostic] {
        self.own.get_or_init(|| match self.settings.is_excluded {
            true => Vec::new(),
            false => {
                let refusals = self.settings.refusals.iter().map(|text| Diagnostic {
                    severity: Severity::Warning,
                    ..CONFIGURATION.at(
                        self.program.start(),
                        self.program.profile.gpus.all(),
                        &**text,
                    )
                });
                let found = self.program.diagnostics(&self.focus.path, &project.view());
                found.into_iter().chain(refusals).collect()
            }
        })
    }

    /// Whether the file makes no sense by itself: it has no kernel, or lacks declarations.
    pub(super) fn is_fragment(&self, project: &Project) -> bool {
        let unit = self.program.active();
        let lacks = |own: &Diagnostic| own.missing.is_some() || own.code == "error-directive";
        !unit.kernels().any(|kernel| unit.item_span(kernel.item).file == FileId::MAIN)
            || self.own_diagnostics(project).iter().any(lacks)
    }

    /// The GPUs that are worth compiling for.
    pub fn compilable(&self, project: &Project) -> GpuSet {
        match self.settings.is_excluded {
            true => GpuSet::NONE,
            false => {
                self.program.profile.gpus.all()
                    - overlap::unfit_for_compiler(self.own_diagnostics(project))
            }
        }
    }

    pub fn wanted<'a>(&'a self, gpu: usize, detail: Detail, cancel: &'a Cancel) -> Wanted<'a> {
        let (unit, device_libraries) =
            (self.program.unit_of(gpu), self.settings.device_libs.as_deref());
        Wanted {
            unit,
            gpu,
            kernel: None,
            detail,
            device_libraries,
            limits: self.settings.limits,
            cancel,
        }
    }

    /// Ours and the compilers' together, as the user has them set.
    pub fn diagnostics(
        &self,
        project: &Project,
        compilers: impl IntoIterator<Item = Diagnostic>,
    ) -> Vec<Diagnostic> {
        let own = self.own_diagnostics(project);
        let all =
            own.iter().cloned().chain(overlap::without_repeats(own, diagnostic::merge(compilers)));
        let blocks =
            |own: &Diagnostic| !overlap::unfit_for_compiler(std::slice::from_ref(own)).is_empty();
        let concerns_focus = |own: &Diagnostic| {
            self.is_main() || self.entry_point(&own.range).is_some() || blocks(own)
        };
        diagnostic::merge(all.filter(concerns_focus).filter_map(|own| self.settings.adjust(own)))
    }

    /// The range itself if it is in the focus, or else the include there that leads to it.
    pub fn entry_point(&self, range: &FileRange) -> Option<FileRange> {
        let is_inside = range.file.path == self.focus.path;
        is_inside
            .then(|| range.clone())
            .or_else(|| self.program.include_leading_to(&range.file.path, &self.focus.path))
    }

    /// For an editor, which shows one file: the errors of each include become one on its line.
    pub fn gather_in_focus(&self, diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
        const MOST_NOTES: usize = 20;
        let (mut inside, outside): (Vec<_>, Vec<_>) =
            diagnostics.into_iter().partition(|own| own.range.file.path == self.focus.path);
        let errors = outside.into_iter().filter(|own| own.severity == Severity::Error);
        let entry = |own: &Diagnostic| {
            self.entry_point(&own.range).map_or((0, 0), |range| (range.start, range.end))
        };
        for ((start, end), mut group) in
            errors.into_group_map_by(entry).into_iter().sorted_by_key(|(place, _)| *place)
        {
            let note = |own: &Diagnostic| Note {
                message: own.text(&self.program.profile.gpus),
                range: own.range.clone(),
            };
            let notes = group.iter().take(MOST_NOTES).map(note).collect_vec();
            let (mut first, more) = (group.swap_remove(0), group.len());
            let more = if more > 0 { format!(" (and {more} more)") } else { String::new() };
            first.message.fault = format!(
                "in {}:{}{more}: {}",
                first.range.file.name(),
                first.range.line() + 1,
                first.message.fault
            );
            first.notes.splice(0..0, notes);
            inside.push(Diagnostic { range: self.focus.range(start..end), ..first });
        }
        inside
    }
}
