//! A wavelens-builds.json as settings: which builds have a file, what they are called, and what each says.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use wavelens_analysis::gpu::{Gpu, Gpus};

use super::naming::distinguishing;
use super::{Layer, Settings};
use crate::disk::builds_file::{BUILDS_FILE, BuildsFile, CapturedBuild, ROOT_MARK, is_stored};

pub struct Captures {
    pub folder: PathBuf,
    pub(super) builds: Vec<Build>,
    /// The builds that have each file, as a source or through an include.
    by_file: FxHashMap<PathBuf, Vec<usize>>,
    names: DashMap<PathBuf, Arc<[String]>>,
}

pub struct Build {
    pub recorded: CapturedBuild,
    pub gpu: Option<Gpu>,
    pub sources: Vec<PathBuf>,
    pub includes: Vec<PathBuf>,
    pub layer: Layer,
    /// Its options, and the defines in its stored texts.
    words: Vec<String>,
}

impl Build {
    /// `text` gives a stored text by its name.
    pub fn new(
        recorded: CapturedBuild,
        folder: &Path,
        text: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let gpus = recorded.gpu.as_ref().map(|name| Gpus::choose(&[name]));
        let gpu =
            gpus.transpose().map_err(|error| error.to_string())?.map(|gpus| gpus.active().clone());
        let root = folder.to_string_lossy();
        let settings = Settings {
            options: recorded.options.iter().map(|word| word.replace(ROOT_MARK, &root)).collect(),
            include_paths: recorded.include_paths.clone(),
            ignore_includes: recorded.ignore_includes.clone(),
            ..Settings::default()
        };
        let stored = recorded
            .sources
            .iter()
            .filter_map(|name| text(name.strip_prefix(BUILDS_FILE)?.get(1..)?));
        let options = recorded.options.iter().map(|word| word.trim_start_matches("-D").to_owned());
        let words = options.chain(stored.flat_map(|text| defines(&text))).take(1000).collect();
        let paths = |names: &[String]| names.iter().map(|name| folder.join(name)).collect();
        Ok(Self {
            gpu,
            sources: paths(&recorded.sources),
            includes: paths(&recorded.includes),
            layer: Layer { settings: Arc::new(settings), folder: folder.into() },
            words,
            recorded,
        })
    }

    pub fn main(&self) -> &Path {
        self.sources.last().expect("a build without sources is refused when it is read")
    }

    /// What its program is called: the last of its files, or else its stored text without the hash.
    pub fn title(&self) -> String {
        let stem =
            |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        match self.sources.iter().rfind(|path| !is_stored(path)) {
            Some(file) => stem(file),
            None => stem(self.main()).split('-').next().unwrap_or_default().into(),
        }
    }

    /// Its GPU, or the start of another device's name.
    pub fn target(&self) -> String {
        let device =
            || self.recorded.device.split(['-', '(', ' ']).next().unwrap_or_default().into();
        self.gpu.as_ref().map_or_else(device, |gpu| gpu.name.clone())
    }

    /// A file of its that has since been moved or removed.
    pub fn lost_source(&self) -> Option<&PathBuf> {
        self.sources.iter().find(|path| !is_stored(path) && !path.exists())
    }

    pub fn is_for(&self, gpu: &Gpu) -> bool {
        self.gpu.as_ref().is_some_and(|own| own.index == gpu.index)
    }
}

/// Each `#define NAME VALUE` as `NAME=VALUE`.
fn defines(text: &str) -> Vec<String> {
    let definitions = text.lines().filter_map(|line| line.trim_start().strip_prefix("#define"));
    definitions.map(|rest| rest.split_whitespace().take(2).join("=")).collect()
}

impl Captures {
    pub(super) fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        let mut file = BuildsFile::parse(text)?;
        let recorded = std::mem::take(&mut file.builds).into_iter();
        let builds: Vec<Build> = recorded
            .map(|build| Build::new(build, folder, |name| file.text(name, folder)))
            .try_collect()?;
        let mut by_file = FxHashMap::<PathBuf, Vec<usize>>::default();
        for (index, build) in builds.iter().enumerate() {
            for path in build.sources.iter().chain(&build.includes).unique() {
                by_file.entry(path.clone()).or_default().push(index);
            }
        }
        Ok(Self { folder: folder.into(), builds, by_file, names: DashMap::new() })
    }

    pub fn builds(&self) -> &[Build] {
        &self.builds
    }

    pub fn of(&self, file: &Path) -> &[usize] {
        self.by_file.get(file).map_or(&[], Vec::as_slice)
    }

    /// For each of the file's builds: its program where they differ, what else tells it apart, and its GPU.
    pub fn names(&self, file: &Path) -> Arc<[String]> {
        if let Some(known) = self.names.get(file) {
            return known.clone();
        }
        let builds = self.of(file).iter().map(|index| &self.builds[*index]).collect_vec();
        let has_one_title = builds.iter().map(|build| build.title()).all_equal();
        let mut names = vec![String::new(); builds.len()];
        let groups =
            (0..builds.len()).into_group_map_by(|at| (builds[*at].title(), builds[*at].target()));
        for ((title, target), members) in groups {
            let words = members.iter().map(|at| builds[*at].words.clone()).collect_vec();
            for (at, words) in members.into_iter().zip(distinguishing(&words)) {
                let parts = [if has_one_title { "" } else { &title }, &words, &target];
                names[at] = parts.into_iter().filter(|part| !part.is_empty()).join(" ");
            }
        }
        self.names.entry(file.into()).insert(names.into()).clone()
    }

    /// The captured program's file that is nearest to `file`, and has the most similar name.
    pub(super) fn of_neighbour(&self, file: &Path) -> Option<&PathBuf> {
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let programs = self.builds.iter().flat_map(|build| {
            let own = build.sources.iter().rfind(|path| !is_stored(path));
            own.or(build.includes.first())
        });
        let distance = |path: &&PathBuf| {
            let shared = path.iter().zip(file).take_while(|(a, b)| a == b).count();
            (std::cmp::Reverse(shared), strsim::levenshtein(&name(path), &name(file)))
        };
        programs.min_by_key(distance)
    }
}
