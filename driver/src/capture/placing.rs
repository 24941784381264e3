//! Describes a recorded program in terms of the project's files. A description is taken only if it gives
//! the compiler the very tokens that the host gave it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::options::BuildOptions;
use wavelens_analysis::text::SourceFile;
use wavelens_host::matching::{Cover, Includes, Piece, cover, has_same_tokens};
use xxhash_rust::xxh3::xxh3_64;

use super::headers::{Headers, Surroundings};
use super::reading::{Reader, digest, plain};
use super::recording::Recording;
use crate::disk::builds_file::{BUILDS_FILE, CapturedBuild, ROOT_MARK, is_stored};
use crate::disk::{Coverage, canonical, is_source, may_have_options, read_text, walk};
use crate::settings::captures::Build;
use crate::settings::options::add_section;

pub struct Placed {
    pub build: CapturedBuild,
    /// By name.
    pub texts: BTreeMap<String, String>,
    pub has_file: bool,
    /// Whether it was shown to be what the host built.
    pub is_exact: bool,
    /// Its file, and another that would have done as well.
    pub twins: Option<[String; 2]>,
}

impl Placed {
    /// What stays the same when a host builds the program in another way.
    pub fn program(&self) -> Option<&str> {
        let CapturedBuild { sources, includes, .. } = &self.build;
        let file = sources.iter().rfind(|name| !is_stored(Path::new(name)));
        file.or(includes.first()).or(sources.last()).map(String::as_str)
    }
}

pub struct Placer<'a> {
    root: &'a Path,
    reader: &'a Reader,
    /// The files that a program may have been made of.
    project: Vec<Arc<SourceFile>>,
}

impl<'a> Placer<'a> {
    pub fn new<'b>(
        root: &'a Path,
        reader: &'a Reader,
        recordings: impl Iterator<Item = &'b Recording>,
    ) -> Self {
        let texts = recordings
            .flat_map(|each| each.headers.iter().map(|header| &header.source).chain([&each.main]));
        // A file is longer than its text by the comments that the host strips.
        let most_bytes =
            texts.map(|text| text.text.len() as u64).max().unwrap_or(0) * 8 + (64 << 10);
        let is_likely = |path: &PathBuf| {
            (is_source(path)
                || may_have_options(path)
                || path.extension().is_some_and(|end| end == "clc" || end == "cu"))
                && path.metadata().is_ok_and(|file| file.len() <= most_bytes)
        };
        let read = |path: PathBuf| {
            let source = SourceFile::new(
                Some(canonical(&path)).filter(|real| real.starts_with(root))?,
                read_text(&path).ok()?,
            );
            source.lexed();
            Some(source)
        };
        let paths = walk(root, Coverage::Visible).files.into_par_iter();
        let mut project: Vec<_> = paths.filter(is_likely).filter_map(read).collect();
        // Of equal files, the copy in a build folder is usually the deeper one.
        project.sort_by_cached_key(|file| {
            (file.path.starts_with(root.join("build")), file.path.iter().count(), file.path.clone())
        });
        Self { root, reader, project }
    }

    pub fn place(&self, recording: &Recording) -> Placed {
        let surroundings =
            Surroundings { root: self.root, files: &self.reader.files, project: &self.project };
        let headers = surroundings.place(recording);
        let is_near = |file: &&Arc<SourceFile>| {
            headers.folders.iter().any(|folder| Some(&**folder) == file.path.parent())
        };
        let files = self.project.iter().sorted_by_key(|file| !is_near(file)).cloned().collect_vec();
        let Cover { pieces, includes } = cover(&recording.main, &files);
        // Where a conditional runs from one piece into another, only includes can join them.
        let as_line = |piece: &Piece| match piece {
            Piece::File(file) => format!("#include \"{}\"\n", file.path.display()),
            Piece::Text(text) => text.clone(),
        };
        let including = [Piece::Text(pieces.iter().map(as_line).collect())];
        let (whole, none) = ([Piece::Text(recording.main.text.clone())], Includes::default());
        let has_file = pieces.iter().any(|piece| matches!(piece, Piece::File(_)));
        let from_files = [&pieces[..], &including]
            .into_iter()
            .filter(|_| has_file)
            .map(|pieces| (pieces, &includes));
        let mut described = from_files
            .chain([(&whole[..], &none)])
            .map(|(pieces, includes)| self.describe(recording, pieces, includes, &headers));
        described.find(|placed| placed.is_exact).unwrap_or_else(|| {
            let stored = recording
                .headers
                .iter()
                .map(|header| (header.name.clone(), header.source.text.clone()));
            self.describe(
                recording,
                &whole,
                &none,
                &Headers { stored: stored.collect(), ..Headers::default() },
            )
        })
    }

    fn describe(
        &self,
        recording: &Recording,
        pieces: &[Piece],
        includes: &Includes,
        headers: &Headers,
    ) -> Placed {
        let portable = |text: &str| {
            let moved =
                headers.moved.iter().sorted_by_key(|(from, _)| Reverse(from.as_os_str().len()));
            let root = (self.root.to_owned(), PathBuf::from(ROOT_MARK));
            let marked = |to: &Path| {
                Path::new(ROOT_MARK)
                    .join(to.strip_prefix(self.root).unwrap_or(to))
                    .components()
                    .collect()
            };
            let moved = moved.map(|(from, to)| (from.clone(), marked(to))).chain([root]);
            moved.fold(text.to_owned(), |text, (from, to)| with_path_replaced(&text, &from, &to))
        };
        let mut texts = BTreeMap::new();
        let is_alone = pieces.len() == 1;
        let sources = pieces.iter().map(|piece| match piece {
            Piece::File(file) => self.relative(&file.path),
            Piece::Text(text) => {
                let text = portable(text);
                let kernel = recording
                    .signatures
                    .iter()
                    .map(|each| &*each.kernel.name)
                    .find(|name| is_alone || text.contains(name));
                let name = format!("{}-{}.cl", kernel.unwrap_or("generated"), short_hash(&text));
                texts.insert(name.clone(), text);
                format!("{BUILDS_FILE}/{name}")
            }
        });
        let sources = sources.collect_vec();
        let stored = headers
            .stored
            .iter()
            .map(|(name, text)| (plain(name), portable(text)))
            .sorted()
            .collect_vec();
        let all =
            stored.iter().map(|(name, text)| format!("{}\n{text}", name.display())).join("\n");
        let stored_folder = (!stored.is_empty()).then(|| format!("headers-{}", short_hash(&all)));
        for (folder, (name, text)) in stored_folder.iter().cartesian_product(&stored) {
            texts.insert(format!("{folder}/{}", name.display()), text.clone());
        }
        let is_beside = |folder: &PathBuf| {
            pieces.iter().any(
                |piece| matches!(piece, Piece::File(file) if file.path.parent() == Some(folder)),
            )
        };
        let pasted = includes
            .pasted
            .iter()
            .map(|(_, folder)| folder)
            .filter(|folder| !is_alone || !is_beside(folder));
        let folders = headers.folders.iter().chain(pasted).map(|folder| self.relative(folder));
        let last_file = pieces
            .iter()
            .rev()
            .find_map(|piece| if let Piece::File(file) = piece { Some(file) } else { None });
        let twins = last_file.and_then(|file| {
            let mut others = self.project.iter().filter(|other| other.path != file.path);
            let twin = others.find(|other| has_same_tokens(other, file))?;
            Some([file, twin].map(|file| self.relative(&file.path)))
        });
        let build = CapturedBuild {
            sources,
            gpu: recording.gpu.as_ref().map(|gpu| gpu.name.clone()),
            device: recording.device.clone(),
            options: recording.options.iter().map(|word| portable(word)).collect(),
            include_paths: stored_folder
                .map(|name| format!("{BUILDS_FILE}/{name}"))
                .into_iter()
                .chain(folders)
                .unique()
                .collect(),
            ignore_includes: includes.stripped.clone(),
            link: recording.link,
            ..CapturedBuild::default()
        };
        self.tried(Placed { build, texts, has_file: false, is_exact: false, twins }, recording)
    }

    /// Reads the description as it will be read from the file, and notes what that shows.
    fn tried(&self, mut placed: Placed, recording: &Recording) -> Placed {
        let (store, root) = (self.root.join(BUILDS_FILE), self.root.to_string_lossy());
        let texts = placed
            .texts
            .iter()
            .map(|(name, text)| SourceFile::new(store.join(name), text.replace(ROOT_MARK, &root)));
        let texts = texts.collect_vec();
        let Ok(build) = Build::new(placed.build.clone(), self.root, |_| None) else {
            return placed;
        };
        let main = texts.iter().find(|text| text.path == build.main()).cloned();
        let Some(main) = main.or_else(|| self.reader.files.read(build.main())) else {
            return placed;
        };
        let mut options = BuildOptions::default();
        add_section(
            &mut options,
            (&build.layer.settings, self.root),
            Gpus::default().active(),
            None,
        );
        let earlier = build.sources.iter().dropping_back(1);
        options
            .preludes
            .extend(earlier.map(|path| (path.to_string_lossy().into(), PathBuf::new())));
        let program = self.reader.read(main, &texts, recording.gpu.as_ref(), options);

        let files = program.files().map(|file| &file.path);
        let files =
            files.filter(|path| path.starts_with(self.root) && !is_stored(path)).collect_vec();
        let unit = program.active();
        let kernels = unit
            .kernels()
            .map(|kernel| unit.name_range(kernel.decl).file.path.clone())
            .collect_vec();
        // The file with the kernels comes first, and names the program where its main text is stored.
        let included = files.iter().filter(|path| !build.sources.contains(path));
        let included = included.sorted_by_key(|path| (!kernels.contains(path), **path));
        placed.build.includes = included.map(|path| self.relative(path)).collect();
        placed.has_file = !files.is_empty()
            && (kernels.is_empty() || kernels.iter().any(|path| files.contains(&path)));
        placed.is_exact = digest(unit) == recording.digest;
        placed
    }

    /// Absolute only where it shares no folder with the project, as a system's files do.
    fn relative(&self, path: &Path) -> String {
        let is_related = path.iter().zip(self.root).take_while(|(a, b)| a == b).count() > 1;
        let relative = pathdiff::diff_paths(path, self.root).filter(|_| is_related);
        let text = relative.as_deref().unwrap_or(path).to_string_lossy().into_owned();
        if text.is_empty() { ".".into() } else { text }
    }
}

fn short_hash(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) >> 32)
}

/// Only where `from` is a whole path, or the start of one.
fn with_path_replaced(text: &str, from: &Path, to: &Path) -> String {
    let pattern =
        format!(r"(^|[^\w./}}]|^-[a-zA-Z]+){}($|[^\w.-])", regex::escape(&from.to_string_lossy()));
    let pattern = regex::Regex::new(&pattern).ok().filter(|_| from.parent().is_some());
    let replaced =
        |around: &regex::Captures| format!("{}{}{}", &around[1], to.display(), &around[2]);
    pattern.map_or(text.into(), |pattern| pattern.replace_all(text, replaced).into())
}
