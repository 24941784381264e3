//! Real kernels from Debian's packages, which scripts/corpus.sh unpacks into .corpus.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::options::BuildOptions;
use wavelens_analysis::text::{SourceFile, Sources};
use wavelens_analysis::{Cache, Cancellation, Profile, Program};

use crate::{Folder, Output, names_under, repository, wavelens};

#[derive(Deserialize)]
pub struct Corpus {
    pub name: String,
    package: String,
    root: String,
    /// What the names of its programs start with.
    #[serde(default)]
    prefix: String,
    options: String,
}

pub fn all() -> Vec<Corpus> {
    let all: Vec<Corpus> = serde_json::from_str(include_str!("../corpus.json")).unwrap();
    for corpus in &all {
        assert!(
            corpus.root().is_dir(),
            "the kernels of Debian's {} are missing; `make tools` fetches them",
            corpus.package
        );
    }
    all
}

pub fn named(name: &str) -> Corpus {
    let found = all().into_iter().find(|corpus| corpus.name == name);
    found.unwrap_or_else(|| panic!("corpus.json has no {name}"))
}

/// A copy of PyOpenCL's examples and tests, which keep their kernels in strings.
pub fn python_hosts() -> Folder {
    let root = ".corpus/python-pyopencl-doc/usr/share/doc/python-pyopencl-doc/examples";
    assert!(repository().join(root).is_dir(), "{root} is missing; `make tools` fetches it");
    Folder::copy_of(&repository().join(root))
}

impl Corpus {
    pub fn root(&self) -> PathBuf {
        repository().join(".corpus").join(&self.package).join(&self.root)
    }

    pub fn options(&self) -> Vec<&str> {
        self.options.split(' ').collect()
    }

    /// Relative to the root, in order.
    pub fn programs(&self) -> Vec<String> {
        let mut names = names_under(&self.root());
        names.retain(|name| name.ends_with(".cl") && name.starts_with(&self.prefix));
        assert!(names.len() > 5, "{} has only {names:?}", self.name);
        names
    }

    /// Runs the product on `files` with this corpus's options. `arguments` are split at spaces.
    pub fn run(&self, arguments: &str, files: &[String]) -> Output {
        wavelens(
            &self.root(),
            arguments
                .split(' ')
                .chain(files.iter().map(String::as_str))
                .chain(["--"])
                .chain(self.options()),
        )
    }

    /// A copy of the kernels that a test may add files to.
    pub fn copy(&self) -> Folder {
        Folder::copy_of(&self.root())
    }
}

pub struct Disk;

impl Sources for Disk {
    fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        Some(SourceFile::new(
            path.canonicalize().ok()?,
            String::from_utf8_lossy(&std::fs::read(path).ok()?).into(),
        ))
    }

    fn list(&self, _: &Path) -> Vec<(String, bool)> {
        Vec::new()
    }

    fn project_defines(&self, _: &Path, _: &str) -> bool {
        false
    }
}

/// Analyses a file through the library, for oracles that compare more than the product prints.
pub fn analyse(folder: &Path, file: &str, gpu: &str, words: &[&str]) -> Program {
    let mut options = BuildOptions::default();
    options.extend(words, folder);
    let profile = Arc::new(Profile::new(Gpus::choose(&[gpu]).unwrap(), options));
    let main = Disk.read(&folder.join(file)).unwrap();
    Program::analyse(main, profile, &Disk, &Cache::new(1 << 20), Cancellation::NEVER).unwrap()
}
