//! Analyses a program that is in a host's strings, and makes up for the options that the host's file does not show.

use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::Cancelled;
use wavelens_analysis::diagnostic::{Change, Diagnostic, Edit, Fix, Note, SettingChange, Severity};
use wavelens_analysis::rules::suppression::is_suppressed;
use wavelens_analysis::rules::{HOST_SUPPLIED, dry_run};
use wavelens_analysis::text::{Certainty, FileRange, Line, Origin, sym};

use super::Analysis;
use super::context::Search;
use super::guesses::{likely_values, undefined_tests, untold_switches};
use crate::disk::is_opencl;
use crate::settings::{FromHost, Target};

/// A guess may uncover more macros.
const MOST_ROUNDS: usize = 3;

const SINGLE_CONSTANTS: &str = "-cl-single-precision-constant";

/// Options that change a kernel's code, and that a program's text shows no need of.
const TUNING: [&str; 8] = [
    "-cl-fast-relaxed-math",
    "-cl-mad-enable",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-opt-disable",
];

/// The one number that a host gives a constant of this name, which it is likely to pass on as the macro.
fn constant_in(host: &str, name: &str) -> Option<String> {
    let pattern = format!(
        r"(?mR)\b{0}\s*=\s*([0-9]+)\s*(?:;|$)|#\s*define\s+{0}\s+([0-9]+)\s*$",
        regex::escape(name)
    );
    let pattern = regex::Regex::new(&pattern).ok()?;
    let values = pattern.captures_iter(host).map(|found| found.extract::<1>().1[0]);
    { values }.all_equal_value().ok().map(String::from)
}

fn changes(found: &[Diagnostic]) -> impl Iterator<Item = (&Diagnostic, &SettingChange)> {
    let fixes =
        found.iter().flat_map(|found| found.fixes.iter().map(move |fix| (found, &fix.change)));
    fixes.filter_map(|(found, change)| {
        if let Change::Setting(change) = change { Some((found, change)) } else { None }
    })
}

impl Search<'_> {
    pub fn embedded(&self, origin: &Origin) -> Result<Analysis, Cancelled> {
        let mut given = self.request.from_host.as_deref().cloned().unwrap_or_default();
        let mut analysis = self.with(origin, &given)?;
        if origin.certainty == Certainty::Options || analysis.settings.captured.is_some() {
            return Ok(analysis);
        }
        let errors = |analysis: &Analysis, codes: &[&str]| -> Result<usize, Cancelled> {
            let found = analysis.try_rule_diagnostics(self.project, self.cancellation)?.iter();
            Ok(found
                .filter(|found| found.severity == Severity::Error && codes.contains(&&*found.code))
                .count())
        };
        let is_cpp = self.request.focus.lexed().tokens.windows(2).any(|pair| {
            matches!(&*pair[0].symbol.text(), "template" | "namespace" | "class")
                && (pair[1].is_name() || pair[1].symbol == sym::LESS)
        });
        let (standard, codes) = if is_cpp {
            ("CLC++", &["syntax"][..])
        } else {
            ("CL2.0", &["needs-standard", "missing-extension"][..])
        };
        if let before @ 1.. = errors(&analysis, codes)? {
            let mut trial = given.clone();
            trial.options.push(format!("-cl-std={standard}"));
            trial.assumed.push(format!("-cl-std={standard} assumed"));
            // The settings may name another, or the GPU may lack the feature in any case.
            let later = self.with(origin, &trial)?;
            if errors(&later, codes)? < before {
                (given, analysis) = (trial, later);
            }
        }
        let has_doubles = analysis
            .try_rule_diagnostics(self.project, self.cancellation)?
            .iter()
            .any(|found| found.code == "accidental-double");
        let tree = self.project.tree(&self.view().root(&origin.host.path));
        if has_doubles
            && tree.remember(SINGLE_CONSTANTS, || {
                tree.texts().any(|(_, text)| text.contains(SINGLE_CONSTANTS))
            })
        {
            given.options.push(SINGLE_CONSTANTS.into());
            given.assumed.push(format!("{SINGLE_CONSTANTS} assumed"));
            analysis = self.with(origin, &given)?;
        }
        let mut analysis = self.with_guesses(origin, given, &analysis)?.unwrap_or(analysis);
        let has_tuning = || {
            tree.remember("tuning options", || {
                tree.texts().any(|(path, text)| {
                    !is_opencl(path) && TUNING.iter().any(|option| text.contains(option))
                })
            })
        };
        let flags = &analysis.program.profile.options.flags;
        let doubt =
            match untold_switches(&analysis).take(3).map(|name| format!("no {name}")).join(", ") {
                names if !names.is_empty() => Some(format!("{names} assumed")),
                _ if flags.iter().all(|flag| flag == SINGLE_CONSTANTS) && has_tuning() => {
                    Some("default options assumed".into())
                }
                _ => None,
            };
        if let Some(from_host) = &mut analysis.from_host {
            Arc::make_mut(from_host).assumed.extend(doubt);
        }
        Ok(analysis)
    }

    fn with(&self, origin: &Origin, from_host: &FromHost) -> Result<Analysis, Cancelled> {
        let (host, active_gpu) = (&origin.host.path, self.request.active_gpu.as_deref());
        let target =
            Target { main: host, focus: host, active_gpu, loan: None, from_host: Some(from_host) };
        let mut analysis = self.analyse(
            self.request.focus.clone(),
            self.view().settings_of(target, &self.request.layers),
        )?;
        analysis.from_host = Some(Arc::new(from_host.clone()));
        Ok(analysis)
    }

    /// With values for the macros that the project's code is seen to pass, if that leaves no fault.
    fn with_guesses(
        &self,
        origin: &Origin,
        mut given: FromHost,
        plain: &Analysis,
    ) -> Result<Option<Analysis>, Cancelled> {
        let mut latest = None;
        for _ in 0..MOST_ROUNDS {
            let analysis = latest.as_ref().unwrap_or(plain);
            let found = analysis.try_rule_diagnostics(self.project, self.cancellation)?;
            let lacking = changes(found).filter(|(found, _)| found.code == HOST_SUPPLIED.code);
            let lacking = lacking
                .filter_map(|(_, change)| {
                    if let SettingChange::Define(name) = change { Some(name.clone()) } else { None }
                })
                .collect_vec();
            if lacking.is_empty() {
                break;
            }
            let tree = self.project.tree(&self.view().root(&origin.host.path));
            let compared = undefined_tests(analysis)
                .filter(|(_, is_compared)| *is_compared)
                .map(|(name, _)| name);
            let guess = |name: String| {
                let passed = tree.host_define(&name)?;
                let value = passed
                    .value
                    .clone()
                    .or_else(|| constant_in(&origin.host.text, &name))
                    .or_else(|| passed.is_float.then(|| "2.5f".into()));
                Some((
                    name.clone(),
                    value.or_else(|| likely_values(analysis, &name).into_iter().next())?,
                ))
            };
            let guesses =
                lacking.into_iter().chain(compared).unique().filter_map(guess).collect_vec();
            if guesses.is_empty() {
                break;
            }
            given.guesses.extend(guesses);
            latest = Some(self.with(origin, &given)?);
        }
        let Some(guessed) = latest else { return Ok(None) };
        let is_fault = |found: &Diagnostic| {
            found.severity == Severity::Error || found.code == HOST_SUPPLIED.code
        };
        let is_sound =
            !guessed.try_rule_diagnostics(self.project, self.cancellation)?.iter().any(is_fault);
        Ok(is_sound.then_some(guessed))
    }
}

impl Analysis {
    /// Whether its macros' values were made up without being asked for, so that no fault may rest on them.
    pub fn has_guesses(&self) -> bool {
        self.from_host.as_ref().is_some_and(|host| !host.guesses.is_empty())
    }

    /// A text of the dry run's, with the host's lines in place of the program's.
    pub fn with_written_lines(&self, text: &str) -> String {
        let Some(origin) = self.focus.origin() else { return text.into() };
        static LINE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(r"\bline ([0-9]+)( of (\S*\w))?").unwrap()
        });
        let written = |found: &regex::Captures| {
            let is_ours = found.get(3).is_none_or(|file| file.as_str() == self.focus.name());
            let line = found[1].parse().ok().and_then(Line::numbered).filter(|_| is_ours);
            let file = found.get(2).map_or("", |file| file.as_str());
            line.map_or(found[0].into(), |line| {
                format!("line {}{file}", origin.written_line(&self.focus, line).number())
            })
        };
        LINE.replace_all(text, written).into()
    }

    /// A fix as the user's files take it, if they can.
    pub fn written_fix(&self, fix: Fix) -> Option<Fix> {
        let Change::Edits(edits) = &fix.change else { return Some(fix) };
        let edits = edits.iter().map(|edit| {
            Edit { range: self.rebound(&edit.range), text: edit.text.clone() }.written()
        });
        Some(Fix {
            title: self.with_written_lines(&fix.title),
            change: Change::Edits(edits.collect::<Option<_>>()?),
        })
    }

    /// In the file that the user sees. `None` where a comment of the host's silences it.
    pub fn written(&self, mut diagnostic: Diagnostic) -> Option<Diagnostic> {
        if self.focus.origin().is_none() {
            return Some(diagnostic);
        }
        if diagnostic.range.file.path == self.focus.path
            && dry_run::ALL.iter().any(|rule| rule.code == diagnostic.code)
        {
            diagnostic.message.fault = self.with_written_lines(&diagnostic.message.fault);
        }
        let note = |note: Note| Note { range: self.rebound(&note.range).written(), ..note };
        Some(Diagnostic {
            range: self.rebound(&diagnostic.range).written(),
            notes: diagnostic.notes.into_iter().map(note).collect(),
            fixes: diagnostic.fixes.into_iter().filter_map(|fix| self.written_fix(fix)).collect(),
            ..diagnostic
        })
        .filter(|written| !is_suppressed(written))
    }

    /// A result that is reused may be on an earlier copy of the same text, which has not moved with the host.
    fn rebound(&self, range: &FileRange) -> FileRange {
        let is_ours = range.file.hash == self.focus.hash && range.file.path == self.focus.path;
        if is_ours { self.focus.range(range.start..range.end) } else { range.clone() }
    }
}
