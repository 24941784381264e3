//! What the server and the command line share: a file's settings, its context and its analysis.

mod analysis;
mod compiler_facts;
mod context_fixes;
mod lookups;
mod request;
mod tree;
mod unused_sections;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use analysis::Analysis;
pub use context_fixes::declaring_files;
use parking_lot::RwLock;
pub use request::AnalysisRequest;
pub use tree::Tree;
use view::View;
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::text::{SourceFile, Sources};
use wavelens_analysis::{Cache, Cancellation, Cancelled, Profile, Program, uncancelled};

use crate::disk::{Era, Files, canonical};
use crate::settings::{Resolved, SettingsFile, SettingsFiles};

pub struct Project {
    pub files: Files,
    configs: SettingsFiles,
    /// The folders that the user works in.
    pub folders: RwLock<Vec<PathBuf>>,
    trees: dashmap::DashMap<PathBuf, Arc<Tree>>,
    cache: Arc<Cache>,
}

impl Project {
    pub fn new(files: Files, cache_bytes: u64) -> Self {
        let (configs, folders, trees) = Default::default();
        Self { files, configs, folders, trees, cache: Cache::new(cache_bytes) }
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
    }

    /// Analyses a file as a program by itself or, where it is only a part, within a whole one.
    pub fn analyse(&self, request: &AnalysisRequest) -> Analysis {
        uncancelled(|cancellation| self.try_analyse(request, cancellation))
    }

    /// As `analyse`, for work that may be superseded.
    pub fn try_analyse(
        &self,
        request: &AnalysisRequest,
        cancellation: Cancellation,
    ) -> Result<Analysis, Cancelled> {
        let AnalysisRequest { focus, includer, layers, .. } = request;
        let view = View { project: self, request: Some(request) };
        let settings = view.settings(&focus.path, layers);
        let within = |main: &PathBuf| {
            let Some(source) = view.read(main).filter(|source| source.path != focus.path) else {
                return Ok(None);
            };
            let settings = view.settings(&source.path, layers);
            let program = self.program(source, &settings, request, cancellation)?;
            let has_focus = program.active().expanded.file_id(&focus.path).is_some();
            Ok(has_focus.then(|| Analysis::new(program, settings, request)))
        };
        if let Some(main) = includer.as_ref().or(settings.program.last())
            && let Some(analysis) = within(main)?
        {
            return Ok(analysis);
        }
        let program = self.program(focus.clone(), &settings, request, cancellation)?;
        let alone = Analysis::new(program, settings, request);
        let tree = self.tree(&view.root(&focus.path));
        if includer.is_some()
            || alone.settings.is_excluded
            || tree.is_known_to_stand_alone(&focus.path)
            || !alone.is_fragment(self, cancellation)?
        {
            return Ok(alone);
        }
        const MOST_TRIED: usize = 6;
        for main in tree.programs_including(&focus.path).iter().take(MOST_TRIED) {
            if let Some(analysis) = within(main)? {
                return Ok(analysis);
            }
        }
        Ok(alone)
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

    fn program(
        &self,
        main: Arc<SourceFile>,
        settings: &Resolved,
        request: &AnalysisRequest,
        cancellation: Cancellation,
    ) -> Result<Program, Cancelled> {
        let mut profile = settings.profile.clone();
        if let Some(active) = &request.active_gpu {
            let names: Vec<&String> = [active]
                .into_iter()
                .chain(profile.gpus.iter().map(|gpu| &gpu.name).filter(|_| settings.names_gpus()))
                .collect();
            let gpus = Gpus::choose(&names).unwrap_or_default();
            Arc::make_mut(&mut profile).gpus = gpus;
        }
        if main.path.extension().is_some_and(|extension| extension == "clcpp")
            && profile.options.cpp_standard.is_none()
        {
            Arc::make_mut(&mut profile).options.extend(&["-cl-std=CLC++"], Path::new(""));
        }
        let is_main =
            |(name, folder): &(String, PathBuf)| canonical(&folder.join(name)) == main.path;
        // A prelude that is opened by itself follows only those before it.
        if let Some(position) = profile.options.preludes.iter().position(is_main) {
            Arc::<Profile>::make_mut(&mut profile).options.preludes.truncate(position);
        }
        for earlier in settings.program.iter().take_while(|file| **file != main.path) {
            Arc::make_mut(&mut profile)
                .options
                .preludes
                .push((earlier.to_string_lossy().into(), PathBuf::new()));
        }
        if let Some(folder) = &request.named_in {
            Arc::make_mut(&mut profile).options.include_folders.insert(0, folder.clone());
        }
        let view = View { project: self, request: Some(request) };
        let analyse =
            |profile| Program::analyse(main.clone(), profile, &view, &self.cache, cancellation);
        match request.compilers.active() {
            Some(compiler) => {
                compiler_facts::analyse_with(compiler, profile, settings.limits, analyse)
            }
            None => analyse(profile),
        }
    }
}
