//! The format of wavelens-builds.json, and the texts that it holds for what has no file.
//!
//! Such a text has a path as if the file were a folder: `wavelens-builds.json/scan-1f2e3d.cl`.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wavelens_analysis::support::limits::FILE_BYTES;

pub const BUILDS_FILE: &str = "wavelens-builds.json";
/// Stands for the file's folder, in options and in texts.
pub const ROOT_MARK: &str = "${root}";

const VERSION: u64 = 1;
pub const MOST_BUILDS: usize = 5000;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuildsFile {
    wavelens_builds: u64,
    pub builds: Vec<CapturedBuild>,
    /// By name, each as its lines.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub texts: BTreeMap<String, Vec<String>>,
}

/// Paths start at the file's folder.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CapturedBuild {
    /// What the host joined, in order.
    pub sources: Vec<String>,
    /// `None` where the device is not one of AMD's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<String>,
    pub device: String,
    pub options: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub include_paths: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore_includes: Vec<String>,
    /// The project's other files that it read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<String>,
    /// Where the host linked it with other sources that it calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Link>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub launches: Vec<CapturedLaunch>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    /// They are among its sources.
    Joined,
    /// They would mean something else as one text, and are builds of their own.
    Apart,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CapturedLaunch {
    pub kernel: String,
    pub global_size: Vec<u64>,
    /// Empty where the driver was left to choose.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub work_group_size: Vec<u64>,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub arguments: serde_json::Map<String, Value>,
    /// By the name of each `local` parameter.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub local_bytes: BTreeMap<String, u64>,
}

impl BuildsFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            wavelens_builds: u64,
        }
        if text.len() > FILE_BYTES {
            return Err(format!("it is larger than the limit of {} MiB", FILE_BYTES >> 20));
        }
        let version = serde_json::from_str::<Versioned>(text).map_err(|error| error.to_string())?;
        if version.wavelens_builds != VERSION {
            let found = version.wavelens_builds;
            return Err(format!("it has format {found}, and this Wavelens reads format {VERSION}"));
        }
        let file: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if file.builds.len() > MOST_BUILDS {
            return Err(format!("it has more than the limit of {MOST_BUILDS} builds"));
        }
        match file.builds.iter().position(|build| build.sources.is_empty()) {
            Some(index) => Err(format!("its build number {} has no sources", index + 1)),
            None => Ok(file),
        }
    }

    /// `folder` is the file's.
    pub fn text(&self, name: &str, folder: &Path) -> Option<String> {
        Some(self.texts.get(name)?.join("\n").replace(ROOT_MARK, &folder.to_string_lossy()))
    }

    /// With a line for each field, launch and line of text, which keeps the changes that git shows small.
    pub fn to_json(&self) -> String {
        let value = serde_json::json!(Self { wavelens_builds: VERSION, ..self.clone() });
        laid_out(&value, 0) + "\n"
    }
}

fn laid_out(value: &Value, depth: usize) -> String {
    let (inner, outer) = ("  ".repeat(depth + 1), "  ".repeat(depth));
    let lines =
        |lines: Vec<String>| format!("\n{inner}{}\n{outer}", lines.join(&format!(",\n{inner}")));
    match value {
        Value::Object(fields) if depth <= 2 => {
            let field = |(key, value): (&String, _)| {
                format!("{}: {}", Value::from(&**key), laid_out(value, depth + 1))
            };
            format!("{{{}}}", lines(fields.iter().map(field).collect()))
        }
        Value::Array(items)
            if items.first().is_some_and(|first| depth <= 2 || first.is_object()) =>
        {
            format!("[{}]", lines(items.iter().map(|item| laid_out(item, depth + 1)).collect()))
        }
        other => other.to_string(),
    }
}

/// For the path of a stored text: the file that holds it, and its name there.
pub fn stored_place(path: &Path) -> Option<(PathBuf, String)> {
    memchr::memmem::find(path.as_os_str().as_encoded_bytes(), BUILDS_FILE.as_bytes())?;
    let file = path.ancestors().skip(1).find(|file| file.ends_with(BUILDS_FILE))?;
    let mut parts = Vec::new();
    for part in path.strip_prefix(file).ok()?.components() {
        match part {
            Component::ParentDir => drop(parts.pop()?),
            part => parts.push(part.as_os_str().to_string_lossy()),
        }
    }
    Some((file.into(), parts.iter().join("/")))
}

pub fn is_stored(path: &Path) -> bool {
    stored_place(path).is_some()
}
