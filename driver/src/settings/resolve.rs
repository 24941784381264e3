//! Folds the layers of settings into what holds for one file.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use wavelens_analysis::Profile;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::{Gpu, GpuSet, Gpus};
use wavelens_analysis::options::{BuildOptions, MacroOption};
use wavelens_analysis::rules::compiler::UNDEFINED_FUNCTION;
use wavelens_analysis::rules::dry_run::DIVERGENT_BARRIER;
use wavelens_analysis::rules::suppression::is_suppressed;
use wavelens_codegen::Limits;
use wavelens_codegen::occupancy::Launch;

use super::captures::Captures;
use super::chosen_build::{ChosenBuild, Target, Wishes, wished_gpus};
use super::chosen_program::ChosenProgram;
use super::layers::{Layer, Sections};
use super::{Budget, Level, RuleCode, Settings, options};
use crate::disk::builds_file::{Link, is_stored};
use crate::disk::machine_gpus;

pub struct Resolved {
    /// Each with the GPUs that have its options, the active GPU's first.
    pub profiles: Vec<(GpuSet, Arc<Profile>)>,
    /// What can be chosen: named variants, captured builds and entries of `programs`.
    pub variants: Vec<String>,
    /// Those of them that the host is known to build, and that a command therefore covers.
    pub builds: Vec<String>,
    /// Those of them that are sections of settings.
    pub named_variants: Vec<String>,
    /// Whether there are such sections, and none is in use.
    pub lacks_variant: bool,
    pub captured: Option<ChosenBuild>,
    pub is_excluded: bool,
    pub is_in_other_variant: bool,
    /// The files that are joined into one program with this one, itself included.
    pub program: Vec<PathBuf>,
    pub device_libs: Option<PathBuf>,
    pub limits: Limits,
    /// What was asked for and is not followed.
    pub refusals: Vec<String>,
    /// The named variant and the entry of `programs` that are in use.
    chosen: Vec<String>,
    /// The sections that apply, the strongest last.
    sections: Vec<Settings>,
}

/// A later layer wins. Lists of options add up; anything else is replaced. A captured build is weaker than
/// all `layers`, and takes the place of a compilation database's, as that does of the host's source.
pub fn resolve(
    captures: Option<&Arc<Captures>>,
    database: Option<Layer>,
    layers: &[Layer],
    target: Target,
) -> Resolved {
    let stored = target.from_host.and_then(|host| host.captured_as.as_deref());
    let built = stored.map_or(target, |stored| Target { main: stored, focus: stored, ..target });
    let captured = captures.and_then(|captures| choose_build(captures, layers, built));
    let weakest = captured.as_ref().map(|chosen| chosen.build().layer.clone()).or(database);
    let weakest = weakest.or_else(|| Some(target.from_host?.layer()));
    let layers = weakest.into_iter().chain(layers.iter().cloned()).collect_vec();
    let mut files = vec![target.main];
    if let Some(build) =
        captured.as_ref().filter(|chosen| !chosen.is_borrowed).map(ChosenBuild::build)
    {
        let included = build.includes.first().filter(|_| is_stored(build.main()));
        files.extend(build.sources.iter().chain(included).map(PathBuf::as_path));
    }
    let sections = Sections::of(&layers, &files);
    let entry = ChosenProgram::choose(&sections, target);

    let named = match &captured {
        Some(chosen) => chosen.gpus.clone(),
        None => named_gpus(&sections, target),
    };
    let gpus = match named.is_empty() {
        true => Gpus::choose(machine_gpus()),
        false => Gpus::choose(&named.iter().map(|gpu| &gpu.name).collect_vec()),
    };
    let captured_program = captured.as_ref().map(|chosen| chosen.program(built.main));
    let options_of = |gpu: &Gpu| {
        let mut all = BuildOptions::default();
        for section in &sections.applying {
            options::add_section(&mut all, *section, gpu, captured_program.as_deref());
            let is_here = |entry: &&ChosenProgram| {
                section.0.programs.iter().any(|own| std::ptr::eq(own, entry.entry))
            };
            if let Some(ChosenProgram { entry, folder, .. }) = entry.as_ref().filter(is_here) {
                options::add(&mut all, &entry.defines, &entry.options, folder);
            }
        }
        all
    };
    let differs_by_gpu = sections.applying.iter().any(|(section, _)| !section.gpu.is_empty());
    let profiles = profiles(gpus.unwrap_or_default(), differs_by_gpu, options_of);

    let entry_names = entry.iter().flat_map(|entry| entry.names.iter().cloned());
    let captured_names = captured.iter().flat_map(ChosenBuild::names);
    let to_cover = captured.iter().flat_map(|chosen| chosen.to_cover.iter().cloned());
    let strongest_first = || sections.applying.iter().rev();
    let without_sections = |(section, _): &(&Settings, _)| Settings {
        files: Vec::new(),
        variants: Default::default(),
        ..(*section).clone()
    };
    let mut resolved = Resolved {
        profiles,
        variants: sections
            .variants
            .iter()
            .cloned()
            .chain(captured_names)
            .chain(entry_names.clone())
            .collect(),
        builds: to_cover.chain(entry_names).collect(),
        named_variants: sections.variants.clone(),
        lacks_variant: sections.variant.is_none() && !sections.variants.is_empty(),
        chosen: entry
            .iter()
            .filter_map(|entry| entry.name.clone())
            .chain(target.from_host.and_then(|host| host.label.clone()))
            .chain(sections.variant.clone())
            .collect(),
        program: match entry {
            Some(entry) => entry.files,
            None => captured_program.filter(|files| *files != [built.main]).unwrap_or_default(),
        },
        captured,
        is_excluded: layers.iter().any(|layer| layer.matches(&layer.settings.exclude, target.main)),
        is_in_other_variant: sections.has_in_other_variant(target.main),
        device_libs: strongest_first()
            .find_map(|(section, folder)| Some(folder.join(section.device_libs.as_ref()?))),
        limits: Limits::default(),
        refusals: Vec::new(),
        sections: sections.applying.iter().map(without_sections).collect(),
    };
    if let Some(seconds) = resolved.get(|section| section.compile_seconds) {
        let seconds = resolved.capped("compile_seconds", seconds, 600);
        resolved.limits.time = Duration::from_secs(seconds);
    }
    if let Some(megabytes) = resolved.get(|section| section.compile_megabytes) {
        resolved.limits.memory_bytes = resolved.capped("compile_megabytes", megabytes, 8192) << 20;
    }
    resolved
}

fn named_gpus(sections: &Sections, target: Target) -> Vec<Gpu> {
    let named = sections.naming_gpus().map_or(&[][..], |at| &sections.applying[at].0.gpus);
    wished_gpus(target.active_gpu, named)
}

fn choose_build(captures: &Arc<Captures>, layers: &[Layer], target: Target) -> Option<ChosenBuild> {
    let sections = Sections::of(layers, &[target.main, target.focus]);
    let outranks_gpus =
        |position| target.active_gpu.is_none() && Some(position) >= sections.naming_gpus();
    let variants = sections.named_variants().map(|(at, name)| (name, outranks_gpus(at))).collect();
    ChosenBuild::choose(
        captures,
        target,
        &Wishes { gpus: &named_gpus(&sections, target), variants },
    )
}

/// One for each distinct set of options.
fn profiles(
    gpus: Gpus,
    differs_by_gpu: bool,
    options_of: impl Fn(&Gpu) -> BuildOptions,
) -> Vec<(GpuSet, Arc<Profile>)> {
    let (mut remaining, mut profiles) = (gpus.all(), Vec::new());
    let each = gpus.iter().filter(|_| differs_by_gpu).map(&options_of).collect_vec();
    while !remaining.is_empty() {
        let options = options_of(&gpus[remaining.first()]);
        let is_alike = |gpu: &wavelens_analysis::gpu::GpuId| {
            each.get(gpu.index()).is_none_or(|own| *own == options)
        };
        let alike: GpuSet = remaining.iter().filter(is_alike).collect();
        remaining = remaining - alike;
        profiles.push((alike, Arc::new(Profile::new(gpus.clone(), options))));
    }
    profiles
}

impl Resolved {
    /// The active GPU's.
    pub fn profile(&self) -> &Profile {
        &self.profiles[0].1
    }

    /// What tells this build from the others of `file`.
    pub fn variant_at(&self, file: &Path) -> Option<String> {
        let captured = self.captured.as_ref().and_then(|chosen| chosen.name_at(file));
        Some(captured.iter().chain(&self.chosen).join(", ")).filter(|name| !name.is_empty())
    }

    /// An editor's settings can come from a cloned repository too, so only the environment lifts a ceiling.
    fn capped(&mut self, key: &str, asked: NonZeroU32, usual_ceiling: u32) -> u64 {
        let variable = format!("WAVELENS_MAX_{}", key.to_uppercase());
        let lifted = std::env::var(&variable).ok().and_then(|value| value.parse().ok());
        let ceiling = lifted.map_or(usual_ceiling, NonZeroU32::get);
        if asked.get() > ceiling {
            self.refusals.push(format!(
                "`{key} = {asked}` is over its ceiling, so {ceiling} is used; {variable} lifts the ceiling"
            ));
        }
        asked.get().min(ceiling).into()
    }

    pub fn get<T>(&self, key: impl Fn(&Settings) -> Option<T>) -> Option<T> {
        self.sections.iter().rev().find_map(key)
    }

    /// Those that apply, the strongest last.
    pub(super) fn sections(&self) -> impl Iterator<Item = &Settings> {
        self.sections.iter()
    }

    pub(super) fn for_kernel<T>(
        &self,
        kernel: &str,
        key: impl Fn(&Settings) -> Option<T>,
    ) -> Option<T> {
        self.get(|section| section.kernels.get(kernel).and_then(&key).or_else(|| key(section)))
    }

    /// `has_local_arguments` says whether the kernel takes any `local` pointer.
    pub fn launch(&self, kernel: &str, has_local_arguments: bool) -> Launch {
        let local_bytes = self
            .for_kernel(kernel, |section| section.local_argument_bytes)
            .filter(|_| has_local_arguments);
        Launch {
            work_items: self
                .for_kernel(kernel, |section| Some(section.work_group_size.as_ref()?.product()))
                .map(|count| count.try_into().unwrap_or(u32::MAX)),
            local_bytes,
        }
    }

    pub fn budget(&self, kernel: &str, gpu: &Gpu) -> Budget {
        let get = |key: fn(&Budget) -> Option<u32>| {
            self.for_kernel(kernel, |section| {
                section
                    .sections_for(gpu)
                    .iter()
                    .rev()
                    .find_map(|own| key(&own.budget))
                    .or(key(&section.budget))
            })
        };
        Budget {
            max_vgprs: get(|budget| budget.max_vgprs),
            max_sgprs: get(|budget| budget.max_sgprs),
            max_spills: get(|budget| budget.max_spills),
            max_scratch_bytes: get(|budget| budget.max_scratch_bytes),
            max_lds_bytes: get(|budget| budget.max_lds_bytes),
            min_occupancy: get(|budget| budget.min_occupancy),
        }
    }

    pub fn has_budget(&self) -> bool {
        self.sections.iter().any(Settings::has_budget)
    }

    /// The defines whose values are guesses, unless a stronger section gives another.
    pub fn guessed(&self) -> Vec<&str> {
        let mut guessed: Vec<&str> = Vec::new();
        for section in self.sections.iter().filter(|_| self.captured.is_none()) {
            let mut given = BuildOptions::default();
            options::add(&mut given, &[], &section.options, Path::new(""));
            let in_options = given.macros.iter().map(|option| match option {
                MacroOption::Define(text) | MacroOption::Undefine(text) => text,
            });
            for define in section.defines.iter().chain(in_options) {
                guessed.retain(|name| define.split(['=', '(']).next() != Some(name));
            }
            guessed.extend(section.guessed.iter().map(String::as_str));
        }
        guessed.into_iter().unique().collect()
    }

    /// Whether `work_group_size` is set for this very kernel, as against all of them.
    pub fn sizes_groups_of(&self, kernel: &str) -> bool {
        self.get(|section| section.kernels.get(kernel)?.work_group_size.clone()).is_some()
    }

    fn level(&self, code: &str) -> Option<Level> {
        self.get(|section| section.rules.get(&RuleCode(code.into())).copied())
    }

    pub fn sets_level(&self, code: &str) -> bool {
        self.level(code).is_some()
    }

    pub fn is_off(&self, code: &str) -> bool {
        matches!(self.level(code), Some(Level::Off))
    }

    /// The diagnostic at the level that the user set, unless it is switched off or silenced.
    pub fn adjust(&self, mut diagnostic: Diagnostic) -> Option<Diagnostic> {
        let link = self.captured.as_ref().and_then(|chosen| chosen.build().recorded.link);
        if link == Some(Link::Apart) && diagnostic.code == UNDEFINED_FUNCTION.code {
            diagnostic.severity = Severity::Info;
            diagnostic.message.advice =
                "the host links another source, which would clash with this one as \
                one text, so the kernel has no figures"
                    .into();
        }
        let severity = match self.level(&diagnostic.code) {
            None => diagnostic.severity,
            // What only may be a fault stays a hint, so that it cannot fail a command.
            Some(Level::Error | Level::Warning)
                if diagnostic.code == DIVERGENT_BARRIER.code
                    && diagnostic.severity == Severity::Hint =>
            {
                Severity::Hint
            }
            Some(Level::Error) => Severity::Error,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Info) => Severity::Info,
            Some(Level::Hint) => Severity::Hint,
            Some(Level::Off) => return None,
        };
        (!is_suppressed(&diagnostic)).then_some(Diagnostic { severity, ..diagnostic })
    }
}
