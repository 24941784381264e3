//! What the server and the command line share: a file's settings, its context and its analysis.

mod analysed;
mod context_fixes;
mod files;
mod git;
mod machine;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::source::{SourceFile, Sources, defines};
use wavelens_analysis::{Cache, Profile, Program};
use wavelens_codegen::{Compiler, Programs};

pub use analysed::Analysed;
pub use context_fixes::declaring_files;
pub use files::{Files, canonical, read_text, replace_file};
pub use git::committed;
pub use machine::machine_gpus;
pub use tree::{Tree, is_opencl, is_source, walk};

use crate::config::{ConfigFile, ConfigFiles, Layer, Resolved, resolve};

pub struct Project {
    pub files: Files,
    pub configs: ConfigFiles,
    /// The folders that the user works in.
    pub folders: RwLock<Vec<PathBuf>>,
    trees: dashmap::DashMap<PathBuf, Arc<Tree>>,
    cache: Arc<Cache>,
    compiler: OnceLock<Compiler>,
}

/// One text to analyse, and what the user chose for it beyond wavelens.toml.
#[derive(Clone)]
pub struct Subject {
    pub focus: Arc<SourceFile>,
    /// The folder that it was named in, if a link leads from there to `focus`.
    pub named_in: Option<PathBuf>,
    /// The client's settings, or the command line's.
    pub layers: Vec<Layer>,
    /// The file to analyse it within; `None` to have one chosen.
    pub includer: Option<PathBuf>,
    /// A GPU to put before the chosen ones.
    pub active_gpu: Option<String>,
}

/// The project's files, with one of them held at a particular text.
pub struct View<'a> {
    project: &'a Project,
    pinned: Option<&'a Arc<SourceFile>>,
}

impl Project {
    pub fn new(files: Files, cache_bytes: u64) -> Self {
        let (configs, folders, trees, compiler) = Default::default();
        Self { files, configs, folders, trees, cache: Cache::new(cache_bytes), compiler }
    }

    pub fn compiler(&self) -> &Compiler {
        self.compiler.get_or_init(|| {
            let own = std::env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
            let worker =
                own.with_file_name(format!("wavelens-worker{}", std::env::consts::EXE_SUFFIX));
            Compiler::new(Programs {
                worker,
                llvm_folder: option_env!("WAVELENS_LLVM_BINDIR").map(PathBuf::from),
            })
        })
    }

    pub fn view<'a>(&'a self, pinned: Option<&'a Arc<SourceFile>>) -> View<'a> {
        View { project: self, pinned }
    }

    pub fn config(&self, file: &Path) -> Option<Arc<ConfigFile>> {
        self.configs.above(file, &self.view(None))
    }

    pub fn settings(&self, file: &Path, layers: &[Layer]) -> Resolved {
        let own = self.config(file).map(|config| config.layer.clone());
        let stored = self.configs.compile_flags(file, &self.view(None)).into_iter().chain(own);
        resolve(&stored.chain(layers.iter().cloned()).collect::<Vec<_>>(), file)
    }

    /// The folder of the project that `file` is in.
    pub fn root(&self, file: &Path) -> PathBuf {
        let folder =
            || self.folders.read().iter().filter(|folder| file.starts_with(folder)).max().cloned();
        let configured = self.config(file).map(|config| config.layer.folder.clone());
        configured.or_else(folder).unwrap_or_else(|| file.with_file_name("").components().collect())
    }

    pub fn tree(&self, root: &Path) -> Arc<Tree> {
        self.trees.entry(root.into()).or_insert_with(|| Arc::new(Tree::new(root))).clone()
    }

    /// Forgets which files exist and what they include, after a change on disk.
    pub fn forget_trees(&self) {
        self.trees.clear();
    }

    /// Analyses a file as a program by itself or, where it is only a part, within a whole one.
    pub fn analyse(&self, subject: &Subject) -> Analysed {
        let Subject { focus, includer, layers, .. } = subject;
        let settings = self.settings(&focus.path, layers);
        let within = |main: &PathBuf| {
            let source =
                self.view(Some(focus)).read(main).filter(|source| source.path != focus.path)?;
            let settings = self.settings(&source.path, layers);
            let program = self.program(source, &settings, subject);
            program
                .active()
                .expanded
                .file_id(&focus.path)
                .is_some()
                .then(|| Analysed::new(program, settings, subject))
        };
        if let Some(analysed) = includer.as_ref().or(settings.program.last()).and_then(within) {
            return analysed;
        }
        let alone =
            Analysed::new(self.program(focus.clone(), &settings, subject), settings, subject);
        if includer.is_some() || alone.settings.is_excluded || !alone.is_fragment(self) {
            return alone;
        }
        const MOST_TRIED: usize = 6;
        self.includers(&focus.path).iter().take(MOST_TRIED).find_map(within).unwrap_or(alone)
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

    fn program(&self, main: Arc<SourceFile>, settings: &Resolved, subject: &Subject) -> Program {
        let mut profile = settings.profile.clone();
        if let Some(active) = &subject.active_gpu {
            let names: Vec<&String> = [active]
                .into_iter()
                .chain(profile.gpus.iter().map(|gpu| &gpu.name).filter(|_| settings.names_gpus()))
                .collect();
            let gpus = Gpus::choose(&names).unwrap_or_default();
            Arc::make_mut(&mut profile).gpus = gpus;
        }
        if main.path.extension().is_some_and(|own| own == "clcpp")
            && profile.options.cpp_standard.is_none()
        {
            Arc::make_mut(&mut profile).options.extend(&["-cl-std=CLC++"], Path::new(""));
        }
        let is_main =
            |(name, folder): &(String, PathBuf)| canonical(&folder.join(name)) == main.path;
        // A prelude that is opened by itself follows only those before it.
        if let Some(own) = profile.options.preludes.iter().position(is_main) {
            Arc::<Profile>::make_mut(&mut profile).options.preludes.truncate(own);
        }
        for earlier in settings.program.iter().take_while(|file| **file != main.path) {
            Arc::make_mut(&mut profile)
                .options
                .preludes
                .push((earlier.to_string_lossy().into(), PathBuf::new()));
        }
        if let Some(folder) = &subject.named_in {
            Arc::make_mut(&mut profile).options.include_folders.insert(0, folder.clone());
        }
        Program::analyse(main, profile, &self.view(Some(&subject.focus)), &self.cache)
    }
}

impl Subject {
    /// `path` is the file as it was named.
    pub fn new(path: &Path, focus: Arc<SourceFile>, layers: Vec<Layer>) -> Self {
        let named_in = path
            .parent()
            .map(canonical)
            .filter(|folder| Some(folder.as_path()) != focus.path.parent());
        Self { focus, named_in, layers, includer: None, active_gpu: None }
    }

    /// The same text with settings that outrank all others.
    pub fn with(&self, settings: crate::config::Settings) -> Self {
        let mut subject = self.clone();
        subject.layers.push(Layer { settings: Arc::new(settings), folder: PathBuf::new() });
        subject
    }
}

impl Sources for View<'_> {
    fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let pinned = |path: &Path| self.pinned.filter(|pinned| pinned.path == path).cloned();
        pinned(path).or_else(|| {
            self.project.files.read(path).map(|source| pinned(&source.path).unwrap_or(source))
        })
    }

    fn list(&self, folder: &Path) -> Vec<(String, bool)> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .map(|entry| (entry.file_name().to_string_lossy().into(), entry.path().is_dir()))
            .collect()
    }

    fn project_defines(&self, main: &Path, name: &str) -> bool {
        let tree = self.project.tree(&self.project.root(main));
        tree.remember(name, || {
            tree.texts().any(|(path, text)| path != main && defines(&text, name))
        })
    }
}
