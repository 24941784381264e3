//! Reads hosts' files, and gives each program the settings that its host's source shows.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use wavelens_analysis::text::{Certainty, HOLE, SourceFile, Sources};
use wavelens_host::checks::{Head, Words, fits};
use wavelens_host::reading::{HostFile, KernelName, Launch, ProgramSource};
use wavelens_host::syntax::{Header, Language, Parser};

use super::{AnalysisRequest, Project};
use crate::disk::builds_file::is_stored;
use crate::settings::FromHost;

/// What has been read of hosts since the disk last changed.
#[derive(Default)]
pub(super) struct Hosts {
    files: DashMap<PathBuf, Arc<HostFile>>,
    /// By the folder that an include is in, and its name.
    headers: DashMap<(PathBuf, String), Option<Arc<Header>>>,
}

impl Hosts {
    pub fn forget(&self) {
        self.files.clear();
        self.headers.clear();
    }
}

impl Project {
    /// `parser` may have read an earlier version of the file.
    pub fn read_host(&self, source: &Arc<SourceFile>, parser: &mut Parser) -> Arc<HostFile> {
        let known = self.hosts.files.get(&source.path).map(|known| known.clone());
        known.filter(|known| known.source.hash == source.hash).unwrap_or_else(|| {
            let language = Language::of(&source.path).unwrap_or(Language::Cpp);
            let file = Arc::new(HostFile::read(source, language, parser, &|from, name| {
                self.header(from, name)
            }));
            self.hosts.files.insert(source.path.clone(), file.clone());
            file
        })
    }

    pub(super) fn host_at(&self, path: &Path) -> Option<Arc<HostFile>> {
        Some(self.read_host(&self.files.read(path)?, &mut Parser::default()))
    }

    /// Beside its includer, or else in the project's only folder that has it.
    fn header(&self, from: &Path, name: &str) -> Option<Arc<Header>> {
        let key = (from.with_file_name(""), name.to_owned());
        let known = self.hosts.headers.get(&key).map(|known| known.clone());
        known.unwrap_or_else(|| {
            let elsewhere = || {
                self.files.read(
                    &self.folders_having(name, from).into_iter().exactly_one().ok()?.join(name),
                )
            };
            let found = self.files.read(&key.0.join(name)).or_else(elsewhere);
            let header = found
                .filter(|source| !source.is_too_large())
                .map(|source| Arc::new(Header::new(source)));
            self.hosts.headers.insert(key, header.clone());
            header
        })
    }

    /// One for each program in a host's strings. `request` is for the host's file.
    pub fn programs_in(&self, host: &HostFile, request: &AnalysisRequest) -> Vec<AnalysisRequest> {
        let codes = host.programs.iter().map(|program| program.code(&host.source)).collect_vec();
        let kernels = codes.iter().map(|code| Words::kernels_in(code)).collect_vec();
        let counts = kernels.iter().flatten().counts();
        let stored =
            if codes.is_empty() { Vec::new() } else { self.stored_programs(&host.source.path) };
        let embed = |(index, program): (usize, &wavelens_host::reading::Embedded)| {
            let built = made_from(&codes[index], &stored).filter(|_| program.joined_to.is_empty());
            let (code, origin) = program.placed(&request.focus, built.map(|built| &*built.text));
            let mut path = host.source.path.clone().into_os_string();
            path.push(format!("#{}", program.label));
            let focus = SourceFile::new(path, code);
            let is_ours = |name: &KernelName| {
                let is_only_one = origin.certainty == Certainty::Text
                    && counts.get(&name.name.to_string()) == Some(&1);
                host.sources_of(name).iter().all(|source| {
                    **source == ProgramSource::Embedded(index)
                        || is_only_one && **source == ProgramSource::Unknown
                })
            };
            let from_host = FromHost {
                options: program.options.clone(),
                captured_as: built.map(|built| built.path.clone()),
                label: kernels[index]
                    .iter()
                    .any(|kernel| counts[kernel] > 1)
                    .then(|| program.label.clone()),
                assumed: program
                    .joined_to
                    .iter()
                    .map(|label| format!("joined to {label}"))
                    .collect(),
                ..launched(host, &focus, is_ours)
            };
            focus.set_origin(Arc::new(origin));
            AnalysisRequest {
                focus,
                from_host: Some(Arc::new(from_host)),
                includer: None,
                ..request.afresh()
            }
        };
        host.programs.iter().enumerate().map(embed).collect()
    }

    /// The texts of the captured builds that have no file.
    fn stored_programs(&self, near: &Path) -> Vec<Arc<SourceFile>> {
        let Some(Ok(captures)) = self.view().captures(near) else { return Vec::new() };
        let whole = captures
            .builds()
            .iter()
            .filter(|build| build.sources.len() == 1 && is_stored(build.main()));
        whole.map(|build| build.main()).unique().filter_map(|path| self.view().read(path)).collect()
    }

    /// From the one host near `program` that names the file, or has its name. The search reads the folder above
    /// the program's, since a project may be far larger.
    pub fn settings_from_host(&self, program: &Arc<SourceFile>) -> Option<Arc<FromHost>> {
        let (path, name, root) = (&program.path, program.name(), self.root(&program.path));
        let near =
            path.ancestors().nth(2).filter(|folder| folder.starts_with(&root)).unwrap_or(&root);
        let tree = self.tree(Some(near).filter(|_| !is_stored(path))?);
        let is_its = |(host, named): &&(PathBuf, Vec<String>)| {
            named.contains(&name)
                || named.is_empty() && host.with_extension("") == path.with_extension("")
        };
        let host = self.host_at(&tree.hosts().iter().filter(is_its).exactly_one().ok()?.0)?;
        // The name may be that of another folder's file.
        if tree.sources().filter(|other| other.file_name() == path.file_name()).count() > 1
            && host.source.path.parent() != path.parent()
        {
            return None;
        }
        let builds = host.sources.iter().filter_map(|(_, source)| match source {
            ProgramSource::File(file, options) if *file == name => Some(options),
            _ => None,
        });
        let is_ours = |kernel: &KernelName| {
            host.sources_of(kernel).iter().all(|source| match source {
                ProgramSource::File(file, _) => *file == name,
                other => **other == ProgramSource::Unknown && host.files_named.len() <= 1,
            })
        };
        let options = { builds }.all_equal_value().ok().cloned().flatten().unwrap_or_default();
        let found = FromHost { options, ..launched(&host, program, is_ours) };
        (!found.options.is_empty() || !found.launches.is_empty()).then(|| Arc::new(found))
    }
}

/// With the sizes that all of a kernel's launches have.
fn launched(
    host: &HostFile,
    program: &Arc<SourceFile>,
    is_ours: impl Fn(&KernelName) -> bool,
) -> FromHost {
    let each = host
        .calls
        .launches
        .iter()
        .flat_map(|launch| launch.kernels.iter().map(move |name| (name, launch)));
    let by_kernel = each
        .filter(|(name, _)| is_ours(name))
        .map(|(name, launch)| (&*name.name, launch))
        .into_group_map();
    let sizes = |(name, all): (&str, Vec<&Launch>)| {
        // Which of several kernels a launch is of may go with its size.
        let shared = |get: fn(&Launch) -> &Option<Vec<u64>>| {
            all.iter()
                .map(|launch| get(launch).as_ref().filter(|_| launch.kernels.len() == 1))
                .all_equal_value()
                .ok()?
                .cloned()
        };
        let (heads, group) = (Head::all(program, name), shared(|launch| &launch.group_size));
        // A size that does not fit is reported on the launch.
        let is_usable = !heads.is_empty()
            && heads
                .iter()
                .all(|head| group.as_ref().is_none_or(|size| fits(size, head) == Some(true)));
        let sizes = [group, shared(|launch| &launch.global_size)];
        (is_usable && sizes != [None, None]).then(|| (name.to_owned(), sizes))
    };
    FromHost {
        folder: host.source.path.with_file_name(""),
        launches: by_kernel.into_iter().filter_map(sizes).collect(),
        ..FromHost::default()
    }
}

/// The stored text that has the same kernels as `code`, and the most of its lines.
fn made_from<'a>(code: &str, stored: &'a [Arc<SourceFile>]) -> Option<&'a Arc<SourceFile>> {
    let lines = code
        .lines()
        .map(str::trim)
        .filter(|line| line.len() > 2 && !line.contains(HOLE))
        .collect_vec();
    let kernels = if stored.is_empty() { Vec::new() } else { Words::kernels_in(code) };
    let score = |text: &'a Arc<SourceFile>| {
        let known: FxHashSet<&str> = text.text.lines().map(str::trim).collect();
        let shared = lines.iter().filter(|line| known.contains(**line)).count();
        let built = Words::kernels_in(&text.text);
        let has_kernels =
            kernels.iter().all(|kernel| kernel.contains(HOLE) || built.contains(kernel));
        (has_kernels && !kernels.is_empty() && shared * 2 >= lines.len()).then_some((shared, text))
    };
    stored.iter().rev().filter_map(score).max_by_key(|(shared, _)| *shared).map(|(_, text)| text)
}
