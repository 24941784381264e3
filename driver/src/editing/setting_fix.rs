//! Stores a quick fix's setting in the wavelens.toml that governs a file.

use std::path::{Path, PathBuf};

use wavelens_analysis::diagnostic::{Edit, SettingChange};

use super::line_edits::line_edits;
use crate::disk::{canonical, create_file, read_exactly, replace_file};
use crate::project::Project;
use crate::settings::{FILE_NAME, edit, nearest_settings};

/// Returns the settings' path and, where the editor has them open, the edits that it is to make.
/// Writing under the editor would lose its unsaved changes.
pub fn change_setting(
    project: &Project,
    file: &Path,
    change: &SettingChange,
) -> Result<(PathBuf, Option<Vec<Edit>>), String> {
    let nearest = nearest_settings(file, |path| project.files.is_open(path));
    let exists = nearest.is_some();
    let path = nearest.unwrap_or_else(|| project.root(file).join(FILE_NAME));
    let changed = |old: &str| {
        edit::apply(old, &path.with_file_name(""), change)
            .ok_or_else(|| format!("{} has a mistake; mend that first", path.display()))
    };
    let left = |error| format!("{} is left as it is: {error}", path.display());
    if project.files.is_open(&canonical(&path)) {
        let old = project.files.read_once(&path).map_err(left)?;
        let edits = line_edits(&old, &changed(&old.text)?);
        return Ok((path, Some(edits)));
    }
    // A link here could lead a repository's fix to any file of the user's.
    if path.is_symlink() {
        return Err(format!(
            "{} is a link; edit the file that it leads to by hand",
            path.display()
        ));
    }
    let written = match exists {
        true => replace_file(&path, &changed(&read_exactly(&path).map_err(left)?)?),
        false => create_file(&path, &changed("")?),
    };
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    Ok((path, None))
}
