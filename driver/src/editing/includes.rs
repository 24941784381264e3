//! The includes of a file as they are written, in every branch: all that it may read.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use wavelens_analysis::Program;
use wavelens_analysis::text::SourceFile;

use crate::disk::canonical;
use crate::project::Project;

#[derive(Default)]
pub struct WrittenIncludes {
    pub names: Vec<PathBuf>,
    /// Whether a macro gives the whole of some name.
    pub has_computed: bool,
}

impl WrittenIncludes {
    pub fn of(source: &SourceFile) -> Self {
        static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
            let start = r"(?m)(?:^|\*/|\r)[ \t]*(?:#|%:)[ \t]*(?:include_next|include|import)\b";
            let name = r#""([^"\n]+)"|<([^>\n]+)>|\w+[ \t]*\([^\n]*?([\w-]+\.\w+)[" \t]*\)"#;
            Regex::new(&format!("{start}[ \t]*(?:{name})?")).expect("the pattern is valid")
        });
        let mut includes = Self::default();
        for directive in DIRECTIVE.captures_iter(source.code()) {
            match directive.iter().skip(1).flatten().next() {
                Some(name) => includes.names.push(name.as_str().replace('\\', "/").into()),
                None => includes.has_computed = true,
            }
        }
        includes
    }
}

/// The file that an include of `name` in `includer` reads.
pub fn resolve(name: &Path, includer: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let folders = includer.parent().into_iter().chain(folders.iter().map(PathBuf::as_path));
    folders.map(|folder| folder.join(name)).find(|path| path.is_file()).map(|it| canonical(&it))
}

/// Whether `name` would lead to `file`, given the right include path.
pub fn may_name(name: &Path, file: &Path) -> bool {
    let tail = name.components().filter(|part| matches!(part, Component::Normal(_)));
    file.ends_with(tail.collect::<PathBuf>())
}

/// The program's files, and those that it would include if other branches were taken.
pub fn related_files(project: &Project, program: &Program) -> Vec<Arc<SourceFile>> {
    let folders = &program.profile.options.include_folders;
    let (mut files, mut next) = (program.files().cloned().collect_vec(), 0);
    while let Some(file) = files.get(next).cloned() {
        for name in WrittenIncludes::of(&file).names {
            let path = resolve(&name, &file.path, folders);
            let path = path.filter(|path| files.iter().all(|known| known.path != *path));
            files.extend(path.and_then(|path| project.files.read(&path)));
        }
        next += 1;
    }
    files
}
