//! Folds the layers of settings into what holds for one file.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use wavelens_analysis::Profile;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::options::{BuildOptions, MacroOption};
use wavelens_analysis::rules::suppression::is_suppressed;
use wavelens_codegen::Limits;
use wavelens_codegen::occupancy::Launch;

use super::{Budget, Level, Pattern, RuleCode, Settings};
use crate::disk::machine_gpus;

/// Settings, and the folder that their relative paths start at.
#[derive(Clone, Default)]
pub struct Layer {
    pub settings: Arc<Settings>,
    pub folder: PathBuf,
}

impl Layer {
    /// Whether any of these patterns, which start at the layer's folder, matches `file`.
    pub fn matches(&self, patterns: &[Pattern], file: &Path) -> bool {
        let relative = || pathdiff::diff_paths(file, &self.folder).unwrap_or_else(|| file.into());
        patterns.iter().any(|pattern| pattern.matches(&relative()))
    }
}

pub struct Resolved {
    pub profile: Arc<Profile>,
    pub variant: Option<String>,
    pub variants: Vec<String>,
    pub is_excluded: bool,
    /// The files that are joined into one program with this one, itself included.
    pub program: Vec<PathBuf>,
    pub device_libs: Option<PathBuf>,
    pub limits: Limits,
    /// What was asked for and is not followed.
    pub refusals: Vec<String>,
    /// The sections that apply, the strongest last.
    sections: Vec<Settings>,
}

/// A later layer wins. Lists of options add up; anything else is replaced.
pub fn resolve(layers: &[Layer], file: &Path) -> Resolved {
    let mut applying: Vec<(&Settings, &Path)> = Vec::new();
    let mut ends = Vec::new();
    for layer in layers {
        let matches = |section: &&Settings| layer.matches(&section.patterns, file);
        let sections =
            [&*layer.settings].into_iter().chain(layer.settings.files.iter().filter(matches));
        applying.extend(sections.map(|section| (section, layer.folder.as_path())));
        ends.push(applying.len());
    }
    let variants = applying
        .iter()
        .flat_map(|(section, _)| section.variants.keys().cloned())
        .unique()
        .collect_vec();
    let variant = applying
        .iter()
        .rev()
        .find_map(|(section, _)| section.variant.clone())
        .filter(|name| variants.contains(name));
    // A variant outranks the rest of its own layer, and no later one.
    for (start, end) in [0].into_iter().chain(ends).tuple_windows().collect_vec().into_iter().rev()
    {
        let chosen = applying[start..end].iter().filter_map(|(section, folder)| {
            Some((section.variants.get(variant.as_ref()?)?, *folder))
        });
        let chosen = chosen.collect_vec();
        applying.splice(end..end, chosen);
    }

    let mut options = BuildOptions::default();
    for (section, folder) in &applying {
        let flagged = |flag: &str, values: &[String]| {
            values.iter().flat_map(|value| [flag.to_owned(), value.clone()]).collect_vec()
        };
        let paths =
            |values: &[String]| values.iter().map(|value| value.replace('\\', "/")).collect_vec();
        options.extend(&flagged("-I", &paths(&section.include_paths)), folder);
        options.extend(&flagged("-D", &section.defines), folder);
        options.extend(&flagged("-include", &section.preludes), folder);
        options.extend(&section.options, folder);
        options.ignored_includes.extend(section.ignore_includes.iter().cloned());
    }
    let named =
        applying.iter().rev().map(|(section, _)| &section.gpus).find(|gpus| !gpus.is_empty());
    let gpus = named
        .map_or_else(|| Gpus::choose(machine_gpus()), |names| Gpus::choose(names))
        .unwrap_or_default();

    let mut programs = applying
        .iter()
        .flat_map(|(section, folder)| section.programs.iter().map(move |names| (names, folder)));
    let program = programs.find_map(|(names, folder)| {
        let path = |name: &String| folder.join(name.replace('\\', "/"));
        let files = names
            .iter()
            .map(|name| dunce::canonicalize(path(name)).unwrap_or_else(|_| path(name)))
            .collect_vec();
        files.iter().any(|member| member == file).then_some(files)
    });
    let is_excluded = layers.iter().any(|layer| layer.matches(&layer.settings.exclude, file));
    let device_libs = applying
        .iter()
        .rev()
        .find_map(|(section, folder)| Some(folder.join(section.device_libs.as_ref()?)));
    let sections = applying
        .into_iter()
        .map(|(section, _)| Settings {
            files: Vec::new(),
            variants: Default::default(),
            ..section.clone()
        })
        .collect();
    let profile = Arc::new(Profile::new(gpus, options));
    let mut resolved = Resolved {
        profile,
        variant,
        variants,
        is_excluded,
        program: program.unwrap_or_default(),
        device_libs,
        limits: Limits::default(),
        refusals: Vec::new(),
        sections,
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

impl Resolved {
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

    fn for_kernel<T>(&self, kernel: &str, key: impl Fn(&Settings) -> Option<T>) -> Option<T> {
        self.get(|section| section.kernels.get(kernel).and_then(&key).or_else(|| key(section)))
    }

    /// `has_local_arguments` says whether the kernel takes any `local` pointer.
    pub fn launch(&self, kernel: &str, has_local_arguments: bool) -> Launch {
        let local_bytes = self
            .for_kernel(kernel, |section| section.local_argument_bytes)
            .filter(|_| has_local_arguments);
        Launch {
            work_items: self.for_kernel(kernel, |section| section.work_group_size).map(u32::from),
            local_bytes,
        }
    }

    pub fn budget(&self, kernel: &str) -> Budget {
        let get = |key: fn(&Budget) -> Option<u32>| {
            self.for_kernel(kernel, |section| key(&section.budget))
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

    /// Whether the user chose the GPUs, as against getting the default.
    pub fn names_gpus(&self) -> bool {
        self.sections.iter().any(|section| !section.gpus.is_empty())
    }

    pub fn has_budget(&self) -> bool {
        self.sections.iter().any(Settings::has_budget)
    }

    /// The defines whose values are guesses, unless a stronger section gives another.
    pub fn guessed(&self) -> Vec<&str> {
        let mut guessed: Vec<&str> = Vec::new();
        for section in &self.sections {
            let mut given = BuildOptions::default();
            given.extend(&section.options, Path::new(""));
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
        self.get(|section| section.kernels.get(kernel)?.work_group_size).is_some()
    }

    pub fn sets_level(&self, code: &str) -> bool {
        self.get(|section| section.rules.get(&RuleCode(code.into())).copied()).is_some()
    }

    /// The diagnostic at the level that the user set, unless it is switched off or silenced.
    pub fn adjust(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        let code = RuleCode(diagnostic.code.to_string());
        let severity = match self.get(|section| section.rules.get(&code).copied()) {
            None => diagnostic.severity,
            Some(Level::Error) => Severity::Error,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Info) => Severity::Info,
            Some(Level::Hint) => Severity::Hint,
            Some(Level::Off) => return None,
        };
        (!is_suppressed(&diagnostic)).then_some(Diagnostic { severity, ..diagnostic })
    }
}
