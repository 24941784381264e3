//! What the server and the command line share: a file's settings, its context and its analysis.

mod analysis;
mod compiler_facts;
mod context;
mod context_fixes;
mod damage;
mod embedded;
pub mod guesses;
mod hosts;
mod linking;
mod lookups;
mod request;
mod tree;
mod unused_sections;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use analysis::Analysis;
use anyhow::{Context, Result};
pub use context_fixes::declaring_files;
pub use damage::{Damage, redefinitions};
pub use linking::KernelUses;
use parking_lot::RwLock;
pub use request::AnalysisRequest;
pub use tree::{HostDefine, Tree};
use view::View;
use wavelens_analysis::{Cache, uncancelled};

use crate::disk::{Era, Files, Head};
use crate::settings::{SettingsFile, SettingsFiles};

pub struct Project {
    pub files: Files,
    configs: SettingsFiles,
    /// The folders that the user works in.
    pub folders: RwLock<Vec<PathBuf>>,
    trees: dashmap::DashMap<PathBuf, Arc<Tree>>,
    hosts: hosts::Hosts,
    cache: Arc<Cache>,
}

impl Project {
    pub fn new(files: Files, cache_bytes: u64) -> Self {
        let (configs, folders, trees, hosts) = Default::default();
        Self { files, configs, folders, trees, hosts, cache: Cache::new(cache_bytes) }
    }

    pub fn view(&self) -> View<'_> {
        View { project: self, request: None }
    }

    /// Whether the files that `request` was analysed with are unchanged.
    pub fn is_current(&self, request: &AnalysisRequest) -> bool {
        let has_same_head = !matches!(&request.era, Era::Committed(head) if !head.is_current());
        has_same_head && request.lookups.are_current(&request.focus.path, &self.files, &request.era)
    }

    pub fn config(&self, file: &Path) -> Option<Arc<SettingsFile>> {
        self.view().config(file)
    }

    /// The folder of the project that `file` is in.
    pub fn root(&self, file: &Path) -> PathBuf {
        self.view().root(file)
    }

    pub fn tree(&self, root: &Path) -> Arc<Tree> {
        self.trees.entry(root.into()).or_insert_with(|| Arc::new(Tree::new(root))).clone()
    }

    /// Forgets which files exist and what they include, after a change on disk.
    pub fn forget_trees(&self) {
        self.trees.clear();
        self.hosts.forget();
    }

    /// Analyses a file as a program by itself or, where it is only a part, within a whole one.
    pub fn analyse(&self, request: &AnalysisRequest) -> Analysis {
        uncancelled(|cancellation| self.try_analyse(request, cancellation))
    }

    /// The whole project as it is in `head`.
    pub fn committed(&self, request: &AnalysisRequest, head: Arc<Head>) -> Result<AnalysisRequest> {
        let path = request.focus.written_path();
        let focus = head
            .read(&path)?
            .with_context(|| format!("{} is not in git's HEAD", path.display()))?;
        let then = AnalysisRequest { focus, era: Era::Committed(head), ..request.afresh() };
        if request.focus.origin().is_none() {
            return Ok(then);
        }
        let programs =
            self.programs_in(&self.read_host(&then.focus, &mut Default::default()), &then);
        let same = programs.into_iter().find(|program| program.focus.path == request.focus.path);
        same.with_context(|| format!("{} does not have this program in git's HEAD", path.display()))
    }

    /// The programs that may include `file`, the likeliest first.
    pub fn includers(&self, file: &Path) -> Vec<PathBuf> {
        self.tree(&self.root(file)).programs_including(file)
    }

    /// Whether some other program may include `file`, or have it as a prelude.
    pub fn is_part(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.config(file).is_some_and(|config| config.source.text.contains(&*name))
            || self.tree(&self.root(file)).is_included(file)
    }
}
