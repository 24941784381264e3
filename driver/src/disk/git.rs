//! A repository's files as they are in git's HEAD.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use dashmap::DashMap;
use itertools::Itertools;
use wavelens_analysis::support::limits::FILE_BYTES;
use wavelens_analysis::text::SourceFile;
use wavelens_codegen::{FileStamp, Limits, Tool};

use super::read::canonical;

/// A repository's own configuration can make git wait for ever, or unpack without end.
const LIMITS: Limits = Limits { time: Duration::from_secs(10), memory_bytes: 1 << 30 };

pub struct Head {
    top: PathBuf,
    /// `None` before the first commit.
    commit: Option<String>,
    /// The files of git's that change when HEAD moves, as they were.
    stamps: Vec<(PathBuf, Option<FileStamp>)>,
    blobs: DashMap<PathBuf, Option<Arc<SourceFile>>>,
}

impl Head {
    /// That of the repository around `file`.
    pub fn around(file: &Path) -> Result<Self> {
        let folder = file.ancestors().find(|folder| folder.is_dir()).unwrap_or(file);
        let lines = |arguments: &[&str]| -> Result<Vec<String>> {
            let output = git(folder, arguments)?.unwrap_or_default();
            Ok(String::from_utf8_lossy(&output).lines().map(String::from).collect())
        };
        let places =
            ["HEAD", "packed-refs", "reftable/tables.list"].map(|name| ["--git-path", name]);
        let branch = lines(&["symbolic-ref", "--quiet", "HEAD"])?;
        let places = places.into_iter().chain(branch.iter().map(|name| ["--git-path", name]));
        let question = ["rev-parse", "--show-toplevel"].into_iter().chain(places.flatten());
        let answer = lines(&question.collect_vec())?;
        let [top, places @ ..] = &answer[..] else {
            bail!("{} is not in a git repository", file.display())
        };
        // The stamps come first, so that a commit in between shows as a change.
        let stamp = |place: &String| {
            let path = canonical(&folder.join(place));
            (path.clone(), FileStamp::of(&path).ok())
        };
        let stamps = places.iter().map(stamp).collect();
        let commit = lines(&["rev-parse", "--quiet", "--verify", "HEAD^{commit}"])?.pop();
        Ok(Self { top: canonical(Path::new(top)), commit, stamps, blobs: DashMap::new() })
    }

    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(path, stamp)| FileStamp::of(path).ok() == *stamp)
    }

    /// Where a commit or a checkout shows.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.stamps.iter().map(|(path, _)| path)
    }

    /// `None` for a file that the commit does not have.
    pub fn read(&self, path: &Path) -> Result<Option<Arc<SourceFile>>> {
        let path = canonical(path);
        let (Some(commit), Ok(inside)) = (&self.commit, path.strip_prefix(&self.top)) else {
            return Ok(None);
        };
        if let Some(known) = self.blobs.get(&path) {
            return Ok(known.clone());
        }
        let name = inside.iter().map(|part| part.to_string_lossy()).join("/");
        let blob = git(&self.top, &["cat-file", "blob", &format!("{commit}:{name}")])?;
        let source =
            blob.map(|bytes| SourceFile::new(&path, encoding_rs::UTF_8.decode(&bytes).0.into()));
        Ok(self.blobs.entry(path).or_insert(source).clone())
    }
}

/// What git printed, or `None` if it said no.
fn git(folder: &Path, arguments: &[&str]) -> Result<Option<Vec<u8>>> {
    let program = which::which_global("git").ok().filter(|git| git.is_absolute());
    let mut git = Tool::new("git", &program.context("git is not installed")?);
    // None of our questions runs a filter or a hook, and fetching a missing object is forbidden.
    git.command
        .current_dir(folder)
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "")
        .args(arguments);
    let answer = git.run(b"", LIMITS, FILE_BYTES as u64)?;
    Ok(answer.is_success.then_some(answer.output))
}
