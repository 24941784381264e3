//! Source text from the editor's buffers or, failing that, from the disk.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use dashmap::DashMap;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use wavelens_analysis::limits::FILE_BYTES;
use wavelens_analysis::source::SourceFile;

/// One path for each file, even one that does not exist yet.
pub fn canonical(path: &Path) -> PathBuf {
    let absolute =
        std::path::absolute(if path.as_os_str().is_empty() { Path::new(".") } else { path })
            .unwrap_or_else(|_| path.into());
    let through_folder =
        || Some(dunce::canonicalize(absolute.parent()?).ok()?.join(absolute.file_name()?));
    dunce::canonicalize(&absolute).ok().or_else(through_folder).unwrap_or(absolute)
}

/// A regular file's text. One that is too large is cut just past the limit, which the analysis reports.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path)?).0.into_owned())
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a FIFO would block, and a device may never end.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let length = metadata.len().min(FILE_BYTES as u64 + 4);
    let mut bytes = Vec::with_capacity(length as usize);
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A regular file's text with no byte lost, for a caller that will change the file.
pub fn read_exactly(path: &Path) -> io::Result<String> {
    let bytes = read_bytes(path)?;
    if bytes.len() > FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", FILE_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8"))
}

/// Writes a regular file, or the one that a link leads to, in one step, so that a full disk loses
/// nothing.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    if path.symlink_metadata().is_err() {
        return create_file(path, text);
    }
    let path = dunce::canonicalize(path).map_err(|_| io::Error::other("it is a broken link"))?;
    let old = path.metadata()?;
    if !old.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if old.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let draft = draft(&path, text)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        // A new file would leave the old one's other names, or its owner, behind.
        if old.nlink() > 1 || chown(&draft, Some(old.uid()), Some(old.gid())).is_err() {
            drop(draft);
            return std::fs::write(path, text);
        }
    }
    std::fs::set_permissions(&draft, old.permissions())?;
    Ok(draft.persist(path).map(drop)?)
}

/// The same, for a file that must not exist yet.
pub fn create_file(path: &Path, text: &str) -> io::Result<()> {
    Ok(draft(path, text)?.persist_noclobber(path).map(drop)?)
}

fn draft(path: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let draft = builder.tempfile_in(canonical(path).with_file_name(""))?;
    std::fs::write(&draft, text).map(|()| draft)
}

type Stamp = (Option<SystemTime>, u64);

#[derive(Clone)]
struct Bytes;

impl Weighter<PathBuf, (Stamp, Arc<SourceFile>)> for Bytes {
    fn weight(&self, _: &PathBuf, (_, source): &(Stamp, Arc<SourceFile>)) -> u64 {
        // The text, and its tokens once it is lexed.
        256 + 6 * source.text.len() as u64
    }
}

pub struct Files {
    /// By canonical path.
    pub buffers: DashMap<PathBuf, Arc<SourceFile>>,
    disk: Cache<PathBuf, (Stamp, Arc<SourceFile>), Bytes>,
    /// Every answer so far, for a run that is too short for the disk to change.
    settled: Option<DashMap<PathBuf, Option<Arc<SourceFile>>>>,
}

impl Files {
    pub fn live() -> Self {
        let mut options = quick_cache::OptionsBuilder::new();
        let options = options
            .estimated_items_capacity(256)
            .weight_capacity(32 << 20)
            .shards(1)
            .build()
            .expect("the options are valid");
        Self {
            buffers: DashMap::new(),
            disk: Cache::with_options(options, Bytes, Default::default(), Default::default()),
            settled: None,
        }
    }

    pub fn settled() -> Self {
        Self { settled: Some(DashMap::new()), ..Self::live() }
    }

    pub fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let Some(settled) = &self.settled else { return self.read_now(path) };
        let known = settled.get(path).map(|known| known.clone());
        known.unwrap_or_else(|| {
            settled.entry(path.into()).or_insert_with(|| self.read_now(path)).clone()
        })
    }

    fn read_now(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let buffer = |path: &Path| self.buffers.get(path).map(|buffer| buffer.clone());
        let Ok(metadata) = path.metadata() else { return buffer(path) };
        let path = canonical(path);
        let stamp = (metadata.modified().ok(), metadata.len());
        let cached =
            || self.disk.get(&path).filter(|(own, _)| *own == stamp).map(|(_, source)| source);
        buffer(&path).or_else(cached).or_else(|| {
            let source = SourceFile::new(&path, read_text(&path).ok()?);
            self.disk.insert(path, (stamp, source.clone()));
            Some(source)
        })
    }

    /// Reads a file that is wanted once, without pushing headers out of the cache.
    pub fn read_once(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let path = canonical(path);
        let buffer = self.buffers.get(&path).map(|buffer| buffer.clone());
        buffer.map_or_else(|| Ok(SourceFile::new(&path, read_text(&path)?)), Ok)
    }
}
