//! Adds up the build options that sections of settings give.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::options::{BuildOptions, words};

use super::Settings;
use super::layers::named_file;

/// `captured` has the sources of a captured build, which needs neither guesses nor those as preludes.
pub fn add_section(
    options: &mut BuildOptions,
    (section, folder): (&Settings, &Path),
    gpu: &Gpu,
    captured: Option<&[PathBuf]>,
) {
    let paths = section.include_paths.iter().map(|path| path.replace('\\', "/")).collect_vec();
    options.extend(&flagged("-I", &paths), folder);
    let is_needed = |define: &&String| {
        captured.is_none()
            || !section.guessed.iter().any(|name| define.split(['=', '(']).next() == Some(name))
    };
    options.extend(&flagged("-D", section.defines.iter().filter(is_needed)), folder);
    let is_new = |name: &&String| {
        captured.is_none_or(|sources| !sources.contains(&named_file(folder, name)))
    };
    options.extend(&flagged("-include", section.preludes.iter().filter(is_new)), folder);
    options.extend(&words::flatten(&section.options), folder);
    options.ignored_includes.extend(section.ignore_includes.iter().cloned());

    for own in section.sections_for(gpu) {
        add(options, &own.defines, &own.options, folder);
    }
}

pub(super) fn add(options: &mut BuildOptions, defines: &[String], given: &[String], folder: &Path) {
    options.extend(&flagged("-D", defines), folder);
    options.extend(&words::flatten(given), folder);
}

fn flagged<'a>(flag: &'a str, values: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    values.into_iter().flat_map(|value| [flag, value]).collect()
}
