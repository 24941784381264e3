//! The keys of wavelens.toml, which a client's settings share. Their comments are the schema's text.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::{rules, suggest};

/// Settings for Wavelens. Relative paths and patterns start at the folder of this file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Processors (gfx1100), target ids (gfx90a:xnack+), products (RX 7900 XTX), families (rdna3) or "all". The first is the active GPU.
    pub gpus: Vec<GpuName>,
    /// Options as clBuildProgram takes them, and -include.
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
    pub programs: Vec<Vec<String>>,
    /// Named sets of settings to switch between.
    pub variants: BTreeMap<String, Settings>,
    /// The variant in use.
    pub variant: Option<String>,
    /// A level for each rule's code, or for a warning flag of clang's.
    pub rules: BTreeMap<RuleCode, Level>,
    /// The work-items in a group, for occupancy, where the kernel does not require a size.
    pub work_group_size: Option<NonZeroU32>,
    /// The bytes that the host passes for a kernel's `local` arguments together, for occupancy.
    pub local_argument_bytes: Option<u32>,
    /// Bounds that fail `wavelens check`, and warn in the editor.
    pub budget: Budget,
    /// `work_group_size`, `local_argument_bytes` and `budget` for single kernels, by name.
    pub kernels: BTreeMap<String, Settings>,
    /// The folder of ROCm's ocml.bc, or of libclc.
    pub device_libs: Option<PathBuf>,
    /// The most time that one compile may take.
    pub compile_seconds: Option<NonZeroU32>,
    /// The most memory that one compile may take.
    pub compile_megabytes: Option<NonZeroU32>,
    /// What a lens compares its figures with.
    pub baseline: Option<Baseline>,
    /// Whether inlay hints show the live registers and the costs of each line.
    pub pressure_hints: Option<bool>,
    /// Whether inlay hints show the names of parameters.
    pub parameter_hints: Option<bool>,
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
pub enum Baseline {
    /// The file as it was last saved.
    #[default]
    Save,
    /// The file in git's HEAD.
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

// These check themselves as they are read, so that a mistake is reported where it stands.

#[derive(Clone, Debug, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Pattern(#[schemars(with = "String")] GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.replace('\\', "/");
        let text = text.trim_end_matches('/');
        let glob = if text.contains('/') {
            text.trim_start_matches("./").into()
        } else {
            format!("**/{text}")
        };
        Ok(Self(GlobBuilder::new(&glob).literal_separator(true).build()?.compile_matcher()))
    }
}

impl Pattern {
    pub fn matches(&self, relative: &Path) -> bool {
        relative.ancestors().any(|path| !path.as_os_str().is_empty() && self.0.is_match(path))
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
