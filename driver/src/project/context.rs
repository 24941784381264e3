//! Finds the program that a file is analysed within, and analyses it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::diagnostic::Severity;
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::text::{SourceFile, Sources};
use wavelens_analysis::{Cancellation, Cancelled, Profile, Program};

use super::{Analysis, AnalysisRequest, Damage, Project, View, compiler_facts, redefinitions};
use crate::disk::canonical;
use crate::settings::{Loan, Resolved, Target};

const MOST_INCLUDERS_TRIED: usize = 6;

pub(super) struct Search<'a> {
    pub project: &'a Project,
    pub request: &'a AnalysisRequest,
    pub cancellation: Cancellation<'a>,
}

impl Project {
    /// As `analyse`, for work that may be superseded.
    pub fn try_analyse(
        &self,
        request: &AnalysisRequest,
        cancellation: Cancellation,
    ) -> Result<Analysis, Cancelled> {
        let search = Search { project: self, request, cancellation };
        let AnalysisRequest { focus, includer, .. } = request;
        if let Some(origin) = focus.origin() {
            return search.embedded(&origin);
        }
        let settings = search.settings(&focus.path, None);
        let has_focus =
            |analysis: &Analysis| analysis.program.active().expanded.file_id(&focus.path).is_some();
        let mut tried = Vec::new();
        if let Some(main) = includer.as_ref().or(settings.program.last()) {
            match search.within(main)? {
                Some(analysis) if has_focus(&analysis) => return Ok(analysis),
                other => tried.extend(other),
            }
        }
        let mut alone = search.analyse(focus.clone(), settings)?;
        let is_captured_main = alone
            .settings
            .captured
            .as_ref()
            .is_some_and(|chosen| chosen.build().main() == focus.path);
        if includer.is_some() || alone.settings.is_excluded || is_captured_main {
            return Ok(alone);
        }
        let lacks_context = alone.lacks_context(self, cancellation)?;
        let tree = self.tree(&search.view().root(&focus.path));
        let may_be_included = (lacks_context || !alone.has_own_kernel())
            && !tree.is_known_to_stand_alone(&focus.path);
        let mut includers =
            if may_be_included { tree.programs_including(&focus.path) } else { Vec::new() };
        if let Some(Ok(captures)) = search.view().captures(&focus.path) {
            includers.sort_by_key(|path| captures.of(path).is_empty());
        }
        for main in includers.iter().take(MOST_INCLUDERS_TRIED) {
            match search.within(main)? {
                Some(analysis) if has_focus(&analysis) => return Ok(analysis),
                other => tried.extend(other),
            }
        }
        if !lacks_context {
            return Ok(alone);
        }
        let leading_here =
            includers.iter().chain([&focus.path]).filter(|path| tree.is_included(path));
        let names = leading_here.filter_map(|path| path.file_name()?.to_str()).collect_vec();
        alone.is_switched_off = alone.settings.is_in_other_variant
            || tried.iter().any(|analysis| skips_include(&analysis.program, &names));
        if alone.is_switched_off { Ok(alone) } else { search.better_with_neighbour(alone) }
    }
}

/// Whether a branch that is not taken includes a file of one of these names.
fn skips_include(program: &Program, names: &[&str]) -> bool {
    let expanded = &program.active().expanded;
    let is_named = |line: &str| {
        let mut words = line.split(['"', '<', '>', '/', '\\', '(', ')']);
        line.trim_start().starts_with('#')
            && line.contains("include")
            && words.any(|word| names.contains(&word))
    };
    expanded.inactive.iter().any(|span| expanded.resolve(*span).text().lines().any(is_named))
}

impl Search<'_> {
    pub fn view(&self) -> View<'_> {
        View { project: self.project, request: Some(self.request) }
    }

    fn settings(&self, main: &Path, loan: Option<Loan>) -> Resolved {
        let AnalysisRequest { focus, active_gpu, layers, from_host, .. } = self.request;
        let (active_gpu, from_host) = (active_gpu.as_deref(), from_host.as_deref());
        let target = Target { main, focus: &focus.path, active_gpu, loan, from_host };
        self.view().settings_of(target, layers)
    }

    /// `None` if `main` is the focus, or cannot be read.
    fn within(&self, main: &Path) -> Result<Option<Analysis>, Cancelled> {
        let source = self.view().read(main).filter(|source| source.path != self.request.focus.path);
        let analyse = |source: Arc<SourceFile>| {
            let settings = self.settings(&source.path, None);
            let analysis = self.analyse(source, settings)?;
            let is_uncaptured = analysis.settings.captured.is_none() && self.has_captures(main);
            match is_uncaptured && analysis.lacks_context(self.project, self.cancellation)? {
                true => self.better_with_neighbour(analysis),
                false => Ok(analysis),
            }
        };
        source.map(analyse).transpose()
    }

    fn has_captures(&self, file: &Path) -> bool {
        matches!(self.view().captures(file), Some(Ok(_)))
    }

    /// A host builds only some of its programs in one run, and usually builds the others alike.
    fn better_with_neighbour(&self, alone: Analysis) -> Result<Analysis, Cancelled> {
        let main = &alone.program.main;
        if alone.settings.captured.is_some() || !self.has_captures(&main.path) {
            return Ok(alone);
        }
        let (main, clashes) = (main.clone(), redefinitions(alone.program.active()));
        let measure = |analysis: &Analysis| {
            let found = analysis.try_rule_diagnostics(self.project, self.cancellation)?;
            let errors = found.iter().filter(|found| found.severity == Severity::Error).count();
            Ok((Damage::of(&analysis.program, found), errors))
        };
        let ((mut least, most_errors), mut best) = (measure(&alone)?, alone);
        for loan in [Loan::Options, Loan::Files] {
            let settings = self.settings(&main.path, Some(loan));
            if least == Damage::NONE
                || settings.captured.is_none()
                || loan == Loan::Files && settings.program.is_empty()
            {
                break;
            }
            let borrowing = self.analyse(main.clone(), settings)?;
            let (damage, errors) = measure(&borrowing)?;
            // What the user types may add errors, but the lent files must bring none.
            let found = borrowing.try_rule_diagnostics(self.project, self.cancellation)?.iter();
            let is_at_home = found
                .filter(|found| found.severity == Severity::Error)
                .all(|found| found.range.file.path == main.path);
            if damage < least
                && (is_at_home || errors <= most_errors)
                && redefinitions(borrowing.program.active()) <= clashes
            {
                (least, best) = (damage, borrowing);
            }
        }
        Ok(best)
    }

    pub fn analyse(
        &self,
        main: Arc<SourceFile>,
        settings: Resolved,
    ) -> Result<Analysis, Cancelled> {
        let on = |(gpus, profile): &(GpuSet, Arc<Profile>)| {
            let profile = self.completed(profile.clone(), &main.path, &settings);
            let (view, cache) = (self.view(), &self.project.cache);
            let analyse = |profile| {
                Program::analyse_on(*gpus, main.clone(), profile, &view, cache, self.cancellation)
            };
            match self.request.compilers.active() {
                Some(compiler) => {
                    compiler_facts::analyse_with(compiler, profile, settings.limits, analyse)
                }
                None => analyse(profile),
            }
        };
        let mut program = on(&settings.profiles[0])?;
        for others in &settings.profiles[1..] {
            program.units.extend(on(others)?.units);
        }
        Ok(Analysis::new(program, settings, self.request))
    }

    /// With what follows from which file is the main one.
    fn completed(
        &self,
        mut profile: Arc<Profile>,
        main: &Path,
        settings: &Resolved,
    ) -> Arc<Profile> {
        if main.extension().is_some_and(|extension| extension == "clcpp")
            && profile.options.cpp_standard.is_none()
        {
            Arc::make_mut(&mut profile).options.extend(&["-cl-std=CLC++"], Path::new(""));
        }
        let is_main = |(name, folder): &(String, PathBuf)| canonical(&folder.join(name)) == main;
        // A prelude that is opened by itself follows only those before it.
        if let Some(position) = profile.options.preludes.iter().position(is_main) {
            Arc::make_mut(&mut profile).options.preludes.truncate(position);
        }
        let position = settings.program.iter().rposition(|file| file == main);
        for earlier in &settings.program[..position.unwrap_or(0)] {
            let prelude = (earlier.to_string_lossy().into(), PathBuf::new());
            Arc::make_mut(&mut profile).options.preludes.push(prelude);
        }
        if let Some(folder) = &self.request.named_in {
            Arc::make_mut(&mut profile).options.include_folders.insert(0, folder.clone());
        }
        profile
    }
}
