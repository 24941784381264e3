//! One file, analysed within its program, and the diagnostics of all stages merged for it.

use std::sync::Arc;

use itertools::Itertools;
use once_cell::sync::OnceCell;
use wavelens_analysis::diagnostic::{self, Diagnostic, Note, Severity};
use wavelens_analysis::gpu::{GpuId, GpuSet};
use wavelens_analysis::rules::compiler::{COMPILER_CRASH, CONFIGURATION, INCOMPLETE_LIBRARIES};
use wavelens_analysis::rules::{HOST_SUPPLIED, overlap};
use wavelens_analysis::text::{FileId, FileRange, SourceFile};
use wavelens_analysis::{Cancellation, Cancelled, Program, uncancelled};
use wavelens_codegen::{Compiler, Failure};

use super::{AnalysisRequest, Project};
use crate::compilers::ChosenCompilers;
use crate::settings::{FromHost, Resolved};

pub struct Analysis {
    pub program: Program,
    pub settings: Resolved,
    pub focus: Arc<SourceFile>,
    pub compilers: ChosenCompilers,
    /// Of the active one, when this was made.
    pub compiler_fingerprint: Option<u64>,
    /// Whether the focus is a fragment that its programs leave out under these settings.
    pub is_switched_off: bool,
    /// Whether reports have the kernels of all the program's files.
    pub is_whole: bool,
    /// For a program in strings, with what the analysis has assumed.
    pub from_host: Option<Arc<FromHost>>,
    rule_diagnostics: OnceCell<Vec<Diagnostic>>,
}

impl Analysis {
    pub(super) fn new(program: Program, settings: Resolved, request: &AnalysisRequest) -> Self {
        Self {
            is_switched_off: false,
            from_host: None,
            is_whole: program.main.path == request.focus.path
                && (request.is_whole || settings.program.is_empty()),
            program,
            settings,
            focus: request.focus.clone(),
            compilers: request.compilers.clone(),
            compiler_fingerprint: request.compilers.active().map(Compiler::fingerprint),
            rule_diagnostics: OnceCell::new(),
        }
    }

    pub fn compiler(&self) -> &dyn Compiler {
        self.compilers.active().expect("a request that is compiled names a compiler")
    }

    /// Why the analysis went by LLVM 22's macros on this GPU, though another compiler is chosen.
    pub fn without_facts(&self, gpu: GpuId) -> Option<Failure> {
        let (profile, compiler) = (&self.program.unit_of(gpu).profile, self.compilers.active()?);
        let lacks_them = !compiler.is_llvm_22() && profile.facts_of(&profile.gpus[gpu]).is_none();
        let ask =
            || compiler.facts(&profile.gpus[gpu], &profile.options, &[], self.settings.limits);
        lacks_them.then(ask)?.err()
    }

    pub fn is_main(&self) -> bool {
        self.program.main.path == self.focus.path
    }

    /// The analysis's diagnostics, before the user's levels and comments apply.
    pub fn rule_diagnostics(&self, project: &Project) -> &[Diagnostic] {
        uncancelled(|cancellation| self.try_rule_diagnostics(project, cancellation))
    }

    /// As `rule_diagnostics`, for work that may be superseded.
    pub fn try_rule_diagnostics(
        &self,
        project: &Project,
        cancellation: Cancellation,
    ) -> Result<&[Diagnostic], Cancelled> {
        if self.is_switched_off {
            return Ok(&[]);
        }
        let diagnostics =
            self.rule_diagnostics.get_or_try_init(|| match self.settings.is_excluded {
                true => Ok(Vec::new()),
                false => {
                    let refusals = self.settings.refusals.iter().map(|text| Diagnostic {
                        severity: Severity::Warning,
                        ..CONFIGURATION.at(
                            self.program.start(),
                            self.program.profile.gpus.all(),
                            &**text,
                        )
                    });
                    let found = self.program.diagnostics(
                        &self.focus.path,
                        &project.view(),
                        cancellation,
                    )?;
                    Ok(found.into_iter().chain(refusals).collect())
                }
            })?;
        Ok(diagnostics)
    }

    pub(super) fn has_own_kernel(&self) -> bool {
        let unit = self.program.active();
        unit.kernels().any(|kernel| unit.item_span(kernel.item).file == FileId::MAIN)
    }

    /// Whether declarations, macros or includes are missing.
    pub(super) fn lacks_context(
        &self,
        project: &Project,
        cancellation: Cancellation,
    ) -> Result<bool, Cancelled> {
        let lacks = |found: &Diagnostic| found.missing.is_some() || found.code == "error-directive";
        Ok(self.try_rule_diagnostics(project, cancellation)?.iter().any(lacks))
    }

    pub fn is_left_alone(&self) -> bool {
        self.settings.is_excluded || self.is_switched_off
    }

    /// The GPUs that are worth compiling for.
    pub fn compilable(&self, project: &Project) -> GpuSet {
        match self.is_left_alone() {
            true => GpuSet::NONE,
            false => {
                self.program.profile.gpus.all()
                    - overlap::unfit_for_compiler(self.rule_diagnostics(project))
            }
        }
    }

    /// The fault, switched off or not, that makes a compile on this GPU pointless.
    pub fn blocker(&self, project: &Project, gpu: GpuId) -> Option<&Diagnostic> {
        let blocks = |found: &&Diagnostic| {
            overlap::unfit_for_compiler(std::slice::from_ref(found)).contains(gpu)
        };
        self.rule_diagnostics(project).iter().find(blocks)
    }

    /// Whether it has a fault of the kind that typing leaves, for which a compiler would only refuse it.
    pub fn is_half_typed(&self, project: &Project, gpu: GpuId) -> bool {
        let is_broken = |found: &Diagnostic| {
            found.gpus.contains(gpu) && (found.missing.is_some() || found.code == "syntax")
        };
        self.rule_diagnostics(project).iter().any(is_broken)
    }

    /// In C++ the compiler takes branches, and so includes, that the analysis does not.
    pub fn may_read_more(&self) -> bool {
        self.program.units.iter().any(|unit| unit.profile.options.cpp_standard.is_some())
    }

    /// Ours and the compilers' together, as the user has them set.
    pub fn diagnostics(
        &self,
        project: &Project,
        compilers: impl IntoIterator<Item = Diagnostic>,
    ) -> Vec<Diagnostic> {
        let ours = self.rule_diagnostics(project);
        let compilers = compilers.into_iter().filter(|_| !self.has_guesses());
        let all = ours
            .iter()
            .filter(|found| found.code != HOST_SUPPLIED.code)
            .cloned()
            .chain(overlap::without_repeats(ours, diagnostic::merge(compilers)));
        let blocks = |found: &Diagnostic| {
            !overlap::unfit_for_compiler(std::slice::from_ref(found)).is_empty()
        };
        let concerns_focus = |found: &Diagnostic| {
            self.is_main() || self.entry_point(&found.range).is_some() || blocks(found)
        };
        diagnostic::merge(
            all.filter(concerns_focus).filter_map(|found| self.settings.adjust(found)),
        )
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
            diagnostics.into_iter().partition(|found| found.range.file.path == self.focus.path);
        // These are no errors, but they cost the file its figures.
        let costs_figures =
            |code: &str| [COMPILER_CRASH.code, INCOMPLETE_LIBRARIES.code].contains(&code);
        let errors = outside
            .into_iter()
            .filter(|found| found.severity == Severity::Error || costs_figures(&found.code));
        let errors = errors.sorted_by_key(|found| found.severity);
        let entry = |found: &Diagnostic| {
            self.entry_point(&found.range).map_or((0, 0), |range| (range.start, range.end))
        };
        for ((start, end), mut group) in
            errors.into_group_map_by(entry).into_iter().sorted_by_key(|(place, _)| *place)
        {
            let note = |found: &Diagnostic| Note {
                message: found.text(&self.program.profile.gpus),
                range: found.range.clone(),
            };
            let notes = group.iter().take(MOST_NOTES).map(note).collect_vec();
            let (mut first, more) = (group.swap_remove(0), group.len());
            let more = if more > 0 { format!(" (and {more} more)") } else { String::new() };
            first.message.fault = format!(
                "in {}:{}{more}: {}",
                first.range.file.name(),
                first.range.line().number(),
                first.message.fault
            );
            first.notes.splice(0..0, notes);
            inside.push(Diagnostic { range: self.focus.range(start..end), ..first });
        }
        inside
    }
}
