//! What the server and the command line share: a file's settings, its context and its analysis.

mod analysed;
mod context_fixes;
mod files;
mod git;
mod ignore_rules;
mod kernel_sections;
mod lookups;
mod machine;
mod tree;
mod view;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use analysed::Analysed;
pub use context_fixes::declaring_files;
pub use files::{Files, canonical, create_file, read_exactly, read_text, replace_file};
pub use git::committed;
use lookups::Lookups;
pub use machine::machine_gpus;
use parking_lot::RwLock;
pub use tree::{Tree, is_opencl, is_source};
use view::View;
pub use walk::{Coverage, walk};
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::source::{SourceFile, Sources};
use wavelens_analysis::{Cache, Profile, Program};
use wavelens_codegen::{Compiler, Programs};

use crate::config::{ConfigFile, ConfigFiles, Layer, Resolved};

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
    pub lookups: Arc<Lookups>,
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

    pub fn view(&self) -> View<'_> {
        View { project: self, subject: None }
    }

    /// Whether the files that `subject` was analysed with are unchanged.
    pub fn is_current(&self, subject: &Subject) -> bool {
        subject.lookups.are_current(&subject.focus.path, &self.files)
    }

    pub fn config(&self, file: &Path) -> Option<Arc<ConfigFile>> {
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
    pub fn analyse(&self, subject: &Subject) -> Analysed {
        let Subject { focus, includer, layers, .. } = subject;
        let view = View { project: self, subject: Some(subject) };
        let settings = view.settings(&focus.path, layers);
        let within = |main: &PathBuf| {
            let source = view.read(main).filter(|source| source.path != focus.path)?;
            let settings = view.settings(&source.path, layers);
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
        let tree = self.tree(&view.root(&focus.path));
        let is_whole = || tree.is_known_to_stand_alone(&focus.path) || !alone.is_fragment(self);
        if includer.is_some() || alone.settings.is_excluded || is_whole() {
            return alone;
        }
        const MOST_TRIED: usize = 6;
        tree.programs_including(&focus.path)
            .iter()
            .take(MOST_TRIED)
            .find_map(within)
            .unwrap_or(alone)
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
        Program::analyse(
            main,
            profile,
            &View { project: self, subject: Some(subject) },
            &self.cache,
        )
    }
}

impl Subject {
    /// `path` is the file as it was named.
    pub fn new(path: &Path, focus: Arc<SourceFile>, layers: Vec<Layer>) -> Self {
        let named_in = path
            .parent()
            .map(canonical)
            .filter(|folder| Some(folder.as_path()) != focus.path.parent());
        Self { focus, named_in, layers, includer: None, active_gpu: None, lookups: Arc::default() }
    }

    /// The same text with settings that outrank all others.
    pub fn with(&self, settings: crate::config::Settings) -> Self {
        let mut subject = self.clone();
        subject.layers.push(Layer { settings: Arc::new(settings), folder: PathBuf::new() });
        subject
    }
}
