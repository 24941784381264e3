//! The keys of wavelens.toml, which a client's settings share. Their comments are the schema's text.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use wavelens_analysis::gpu::{Gpu, Gpus};
use wavelens_analysis::options::words;
use wavelens_analysis::rules;
use wavelens_analysis::support::suggest;

/// Settings for Wavelens. Relative paths and patterns start at the folder of this file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Processors (gfx1100), target ids (gfx90a:xnack+), products (RX 7900 XTX), families (rdna3) or "all". The first is the active GPU.
    pub gpus: Vec<GpuName>,
    /// Options as clBuildProgram takes them, and -include: a list, or a host's whole option string.
    #[serde(deserialize_with = "option_words")]
    #[schemars(with = "Options")]
    pub options: Vec<String>,
    /// Macros that the host defines: "NAME", "NAME=VALUE" or "NAME(x)=VALUE".
    pub defines: Vec<String>,
    /// The names of those defines whose values are guesses. Lenses that rest on one say so.
    pub guessed: Vec<String>,
    /// Folders to look for includes in.
    pub include_paths: Vec<String>,
    /// Files that the host puts before each program, in order.
    pub preludes: Vec<String>,
    /// Includes that the host strips, by name; "*.h" is all that end so, and "*" is all.
    pub ignore_includes: Vec<String>,
    /// Patterns of files to leave alone.
    pub exclude: Vec<Pattern>,
    /// In a `files` section: the patterns of the files that it is for.
    #[serde(rename = "match")]
    pub patterns: Vec<Pattern>,
    /// Settings for only some files. Every section that matches applies, in order.
    pub files: Vec<Settings>,
    /// Lists of files that the host joins, in order, into one program.
    #[schemars(with = "Vec<WrittenProgram>")]
    #[serde(deserialize_with = "program_entries")]
    pub programs: Vec<ProgramEntry>,
    /// Options, defines and a budget for one GPU or family, by its name.
    pub gpu: BTreeMap<GpuName, GpuOptions>,
    /// Named sets of settings to switch between.
    pub variants: BTreeMap<String, Settings>,
    /// The variant in use.
    pub variant: Option<String>,
    /// A level for each rule's code, or for a warning flag of clang's.
    pub rules: BTreeMap<RuleCode, Level>,
    /// The work-items in a group, where the kernel does not require a size: a number, or a list of up to three.
    pub work_group_size: Option<Sizes>,
    /// The work-items of the whole launch, for the dry run: a number, or a list of up to three.
    pub global_size: Option<Sizes>,
    /// The values of scalar and vector parameters, by name, for the dry run.
    pub arguments: BTreeMap<String, Argument>,
    /// The bytes that the host passes for a kernel's `local` arguments together.
    pub local_argument_bytes: Option<u32>,
    /// Bounds that fail `wavelens check`, and warn in the editor.
    pub budget: Budget,
    /// The launch and the `budget` of single kernels, by name.
    pub kernels: BTreeMap<String, Settings>,
    /// The folder of ROCm's ocml.bc, or of libclc.
    pub device_libs: Option<PathBuf>,
    /// The most time that one compile may take, up to 600.
    pub compile_seconds: Option<NonZeroU32>,
    /// The most memory that one compile may take, up to 8192.
    pub compile_megabytes: Option<NonZeroU32>,
    /// What a lens compares its figures with.
    pub baseline: Option<BaselineSource>,
    /// Whether inlay hints show the live registers and the costs of each line.
    pub pressure_hints: Option<bool>,
    /// Whether inlay hints show the names of parameters.
    pub parameter_hints: Option<bool>,
}

impl Settings {
    pub fn has_budget(&self) -> bool {
        let sections = self.kernels.values().chain([self]);
        let mut budgets = sections
            .flat_map(|section| section.gpu.values().map(|own| own.budget).chain([section.budget]));
        budgets.any(|budget| budget != Budget::default())
    }

    /// Those of its `gpu` sections that hold for this one, the strongest last.
    pub fn sections_for(&self, gpu: &Gpu) -> Vec<&GpuOptions> {
        let chosen =
            self.gpu.iter().filter_map(|(name, own)| Some((Gpus::choose(&[name]).ok()?, own)));
        let has_gpu =
            |gpus: &Gpus| gpus.iter().any(|named| named == gpu || named.name == gpu.processor.name);
        // A GPU's own section outranks its family's.
        let fitting = chosen.filter(|(gpus, _)| has_gpu(gpus));
        fitting
            .sorted_by_key(|(gpus, _)| std::cmp::Reverse(gpus.len()))
            .map(|(_, own)| own)
            .collect()
    }

    /// These settings, and every section within them.
    pub fn with_sections(&self) -> Vec<&Self> {
        let inner = self.files.iter().chain(self.variants.values()).chain(self.kernels.values());
        [self].into_iter().chain(inner.flat_map(Self::with_sections)).collect()
    }

    /// Each takes time and memory to compile, and is tried on every file.
    pub fn check_pattern_count(&self) -> Result<(), String> {
        const MOST_PATTERNS: usize = 5000;
        let sections = self.with_sections().into_iter();
        match sections.map(|section| section.patterns.len() + section.exclude.len()).sum() {
            ..=MOST_PATTERNS => Ok(()),
            count => Err(format!("there are {count} patterns, over the limit of {MOST_PATTERNS}")),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GpuOptions {
    #[serde(deserialize_with = "option_words")]
    #[schemars(with = "Options")]
    pub options: Vec<String>,
    pub defines: Vec<String>,
    pub budget: Budget,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgramEntry {
    pub files: Vec<String>,
    #[serde(default, deserialize_with = "option_words")]
    #[schemars(with = "Options")]
    pub options: Vec<String>,
    #[serde(default)]
    pub defines: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a list of files, or a table of `files`, `options` and `defines`"
)]
enum WrittenProgram {
    Files(Vec<String>),
    Entry(ProgramEntry),
}

fn program_entries<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<ProgramEntry>, D::Error> {
    let entry = |written| match written {
        WrittenProgram::Files(files) => ProgramEntry { files, ..ProgramEntry::default() },
        WrittenProgram::Entry(entry) => entry,
    };
    Ok(Vec::deserialize(input)?.into_iter().map(entry).collect())
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string of options, or a list of strings")]
enum Options {
    Whole(String),
    Words(Vec<String>),
}

fn option_words<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Ok(match Options::deserialize(input)? {
        Options::Whole(text) => words::split(&text),
        Options::Words(words) => words,
    })
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub max_vgprs: Option<u32>,
    pub max_sgprs: Option<u32>,
    /// Spilled registers of both kinds; 0 forbids spills.
    pub max_spills: Option<u32>,
    pub max_scratch_bytes: Option<u32>,
    pub max_lds_bytes: Option<u32>,
    /// Waves per SIMD.
    pub min_occupancy: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BaselineSource {
    /// The project as it was last saved.
    #[default]
    Save,
    /// The project in git's HEAD.
    Git,
    None,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Info,
    Hint,
    Off,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a list of numbers")]
pub enum Argument {
    One(Scalar),
    Vector(Vec<Scalar>),
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Scalar {
    Integer(i64),
    Unsigned(u64),
    Float(f64),
}

// These check themselves as they are read, so that a mistake is reported where it stands.

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenSizes")]
pub enum Sizes {
    All(u64),
    /// For each dimension.
    Each(Vec<u64>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number above 0, or a list of up to three")]
enum WrittenSizes {
    All(NonZeroU64),
    Each(#[schemars(length(min = 1, max = 3))] Vec<NonZeroU64>),
}

impl TryFrom<WrittenSizes> for Sizes {
    type Error = &'static str;

    fn try_from(written: WrittenSizes) -> Result<Self, Self::Error> {
        match written {
            WrittenSizes::All(size) => Ok(Self::All(size.get())),
            WrittenSizes::Each(sizes) if (1..=3).contains(&sizes.len()) => {
                Ok(Self::Each(sizes.into_iter().map(NonZeroU64::get).collect()))
            }
            WrittenSizes::Each(_) => Err("a launch has one, two or three dimensions"),
        }
    }
}

impl Sizes {
    pub fn list(&self) -> Vec<u64> {
        match self {
            Self::All(size) => vec![*size],
            Self::Each(sizes) => sizes.clone(),
        }
    }

    pub fn product(&self) -> u64 {
        self.list().into_iter().fold(1, u64::saturating_mul)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct GpuName(String);

impl TryFrom<String> for GpuName {
    type Error = wavelens_analysis::gpu::SelectionError;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Gpus::choose(&[&name]).map(|_| Self(name))
    }
}

impl AsRef<str> for GpuName {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct RuleCode(pub String);

impl TryFrom<String> for RuleCode {
    type Error = String;

    fn try_from(code: String) -> Result<Self, String> {
        if code.starts_with("-W") || rules::rule(&code).is_some() {
            return Ok(Self(code));
        }
        let nearest = suggest::nearest(&code, rules::RULES.iter().map(|rule| rule.code));
        Err(format!(
            "no rule has the code `{code}`{}",
            nearest.first().map(|best| format!("; did you mean `{best}`?")).unwrap_or_default()
        ))
    }
}

/// A glob. Without a slash it matches a name in any folder; a folder's match covers its files.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Pattern {
    glob: Glob,
    /// Made at the first use, after the patterns have been counted.
    matcher: OnceLock<GlobMatcher>,
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.glob.glob().fmt(out)
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const MOST_BYTES: usize = 512;
        const MOST_WILDCARDS: usize = 32;
        if text.len() > MOST_BYTES || text.matches(['*', '{']).count() > MOST_WILDCARDS {
            return Err(format!(
                "a pattern may have {MOST_BYTES} bytes, and {MOST_WILDCARDS} of `*` and `{{`"
            ));
        }
        let text = text.replace('\\', "/");
        let text = text.trim_end_matches('/');
        let glob = if text.contains('/') {
            text.trim_start_matches("./").into()
        } else {
            format!("**/{text}")
        };
        let glob = GlobBuilder::new(&glob).literal_separator(true).build();
        Ok(Self { glob: glob.map_err(|error| error.to_string())?, matcher: OnceLock::new() })
    }
}

impl Pattern {
    /// Without the start that a bare name is given.
    pub fn text(&self) -> &str {
        self.glob.glob().trim_start_matches("**/")
    }

    pub fn matches(&self, relative: &Path) -> bool {
        let matcher = self.matcher.get_or_init(|| self.glob.compile_matcher());
        relative.ancestors().any(|path| !path.as_os_str().is_empty() && matcher.is_match(path))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_current() {
        let schema =
            serde_json::to_string_pretty(&schemars::schema_for!(super::Settings)).unwrap() + "\n";
        expect_test::expect_file!["../../../docs/wavelens.schema.json"].assert_eq(&schema);
    }
}
