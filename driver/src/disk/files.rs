//! Source text from the editor's buffers or, failing that, from the disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use wavelens_analysis::text::SourceFile;
use wavelens_codegen::FileStamp;

use super::builds_file::{BUILDS_FILE, BuildsFile, is_stored, stored_place};
use super::git::Head;
use super::read::{canonical, read_text};

/// Which version of the project's files is read.
#[derive(Clone, Default)]
pub enum Era {
    #[default]
    Now,
    /// Without the editor's unsaved changes.
    Saved,
    /// Files that git does not have, as generated headers, are read from the disk.
    Committed(Arc<Head>),
}

#[derive(Clone)]
struct Buffer {
    text: Arc<SourceFile>,
    /// As it was opened or last saved.
    saved: Arc<SourceFile>,
}

#[derive(Clone)]
struct Cached {
    /// `None` for a file that was so new that another write might leave the same stamp.
    stamp: Option<FileStamp>,
    source: Arc<SourceFile>,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<PathBuf, Cached> for Bytes {
    fn weight(&self, _: &PathBuf, cached: &Cached) -> u64 {
        // The text, and its tokens once it is lexed.
        256 + 6 * cached.source.text.len() as u64
    }
}

pub struct Files {
    /// By canonical path.
    buffers: DashMap<PathBuf, Buffer>,
    disk: Cache<PathBuf, Cached, Bytes>,
    /// Each wavelens-builds.json whose texts have been read, with the hash of its own.
    stores: DashMap<PathBuf, (u64, Arc<BuildsFile>)>,
    /// Every answer so far, for a run that is too short for the disk to change.
    settled: Option<DashMap<PathBuf, Option<Arc<SourceFile>>>>,
}

impl Files {
    pub fn live() -> Self {
        let mut options = quick_cache::OptionsBuilder::new();
        let options =
            options.estimated_items_capacity(256).weight_capacity(32 << 20).shards(1).build();
        let options = options.expect("the options are valid");
        let disk = Cache::with_options(options, Bytes, Default::default(), Default::default());
        Self { buffers: DashMap::new(), disk, stores: DashMap::new(), settled: None }
    }

    pub fn settled() -> Self {
        Self { settled: Some(DashMap::new()), ..Self::live() }
    }

    /// The editor's buffers as they are now, over a disk that is read once.
    pub fn frozen(&self) -> Self {
        Self { buffers: self.buffers.clone(), ..Self::settled() }
    }

    pub fn can_change(&self) -> bool {
        self.settled.is_none()
    }

    /// Takes a text that the editor has just opened or saved.
    pub fn open(&self, text: Arc<SourceFile>) {
        self.buffers.insert(text.path.clone(), Buffer { saved: text.clone(), text });
    }

    pub fn edit(&self, text: Arc<SourceFile>) {
        let unopened = || Buffer { saved: text.clone(), text: text.clone() };
        self.buffers.entry(text.path.clone()).or_insert_with(unopened).text = text.clone();
    }

    pub fn close(&self, path: &Path) {
        self.buffers.remove(path);
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.buffers.contains_key(path)
    }

    /// The texts that stand in for files on disk.
    pub fn buffers_in(&self, era: &Era) -> Vec<Arc<SourceFile>> {
        let texts = self.buffers.iter().filter_map(|buffer| buffer.text_in(era));
        texts.filter(|text| text.origin().is_none()).collect()
    }

    pub fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        self.read_in(&Era::Now, path)
    }

    pub fn read_in(&self, era: &Era, path: &Path) -> Option<Arc<SourceFile>> {
        if let Some((store, name)) = stored_place(path) {
            return self.read_stored(era, &store, &name);
        }
        match (era, &self.settled) {
            (Era::Committed(head), _) => match head.read(path) {
                Ok(committed) => committed.or_else(|| self.read_anew(era, path)),
                Err(error) => {
                    tracing::warn!("{path:?} cannot be read from git: {error}");
                    None
                }
            },
            (Era::Now, Some(settled)) => {
                let known = settled.get(path).map(|known| known.clone());
                let first = || {
                    settled.entry(path.into()).or_insert_with(|| self.read_anew(era, path)).clone()
                };
                known.unwrap_or_else(first)
            }
            _ => self.read_anew(era, path),
        }
    }

    fn read_stored(&self, era: &Era, store: &Path, name: &str) -> Option<Arc<SourceFile>> {
        let (source, store) =
            (self.read_in(era, store)?, canonical(&store.with_file_name("")).join(BUILDS_FILE));
        let known = self.stores.get(&store).filter(|known| known.0 == source.hash);
        let parsed = known.map(|known| known.1.clone()).unwrap_or_else(|| {
            // The settings report a mistake in it.
            let parsed = Arc::new(BuildsFile::parse(&source.text).unwrap_or_default());
            self.stores.insert(store.clone(), (source.hash, parsed.clone()));
            parsed
        });
        let (path, text) = (store.join(name), parsed.text(name, store.parent()?)?);
        let cached = self.disk.get(&path).map(|cached| cached.source);
        let source = cached
            .filter(|source| source.text == text)
            .unwrap_or_else(|| SourceFile::new(&path, text));
        self.disk.insert(path, Cached { stamp: None, source: source.clone() });
        Some(source)
    }

    fn read_anew(&self, era: &Era, path: &Path) -> Option<Arc<SourceFile>> {
        let buffer = |path: &Path| self.buffers.get(path)?.text_in(era);
        let Ok(stamp) = FileStamp::of(path) else { return buffer(path) };
        let path = canonical(path);
        buffer(&path).or_else(|| {
            let cached = self.disk.get(&path);
            if let Some(cached) = cached.as_ref().filter(|cached| cached.stamp == Some(stamp)) {
                return Some(cached.source.clone());
            }
            let (stamp, text) = (stamp.is_settled().then_some(stamp), read_text(&path).ok()?);
            let unchanged = cached.map(|cached| cached.source).filter(|source| source.text == text);
            let source = unchanged.unwrap_or_else(|| SourceFile::new(&path, text));
            self.disk.insert(path, Cached { stamp, source: source.clone() });
            Some(source)
        })
    }

    /// Reads a file that is wanted once, without pushing headers out of the cache.
    pub fn read_once(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let path = canonical(path);
        if is_stored(&path) {
            return self
                .read(&path)
                .ok_or_else(|| io::Error::other("the capture has no such text"));
        }
        let buffer = self.buffers.get(&path).map(|buffer| buffer.text.clone());
        buffer.map_or_else(|| Ok(SourceFile::new(&path, read_text(&path)?)), Ok)
    }
}

impl Buffer {
    fn text_in(&self, era: &Era) -> Option<Arc<SourceFile>> {
        match era {
            Era::Now => Some(self.text.clone()),
            Era::Saved => Some(self.saved.clone()),
            Era::Committed(_) => None,
        }
    }
}
