//! Finds the kernels that a host's names mean, and the hosts' names that mean a kernel.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use once_cell::unsync::OnceCell;
use rustc_hash::FxHashMap;
use wavelens_analysis::diagnostic::{Diagnostic, Severity, merge};
use wavelens_analysis::rules::LIMIT;
use wavelens_analysis::support::suggest;
use wavelens_analysis::text::{FileRange, HOLE, SourceFile};
use wavelens_host::checks::{Head, Linked, Meant, Words, shape_of_parameter};
use wavelens_host::reading::{HostFile, KernelName, ProgramSource};
use wavelens_host::syntax::{has_kernel_text, is_host, mentions_opencl};

use super::{AnalysisRequest, Project};
use crate::disk::{Era, canonical, is_opencl};

type Entry = (PathBuf, Arc<Words>);

struct Linker<'a> {
    project: &'a Project,
    host: &'a HostFile,
    request: &'a AnalysisRequest,
    /// The host's own programs.
    own: Vec<(Arc<SourceFile>, Words)>,
    catalogue: OnceCell<Vec<Entry>>,
    spelt_paths: OnceCell<Vec<PathBuf>>,
    programs: RefCell<FxHashMap<PathBuf, Vec<Arc<SourceFile>>>>,
}

/// The places in hosts that ask for a kernel.
#[derive(Default)]
pub struct KernelUses {
    /// Those that spell its name, and can mean no other.
    pub certain: Vec<FileRange>,
    pub possible: Vec<FileRange>,
    /// Its name in quotes somewhere else.
    pub unexplained: Vec<FileRange>,
}

impl Project {
    /// `request` is for the host's file.
    pub fn link(&self, host: &Arc<HostFile>, request: &AnalysisRequest) -> Linked {
        let linker = Linker::new(self, host, request);
        Linked::new(host.clone(), |name| linker.find(name))
    }

    /// The names that could stand where `name` does.
    pub fn kernels_for(
        &self,
        host: &HostFile,
        request: &AnalysisRequest,
        name: &KernelName,
    ) -> Vec<String> {
        let linker = Linker::new(self, host, request);
        let lists = match linker.own_programs(name) {
            Some(own) => own.into_iter().map(|(_, words)| words).collect_vec(),
            None => {
                let files = linker
                    .narrowed(name, linker.catalogue().iter().collect())
                    .into_iter()
                    .map(|(_, words)| &**words);
                linker.own.iter().map(|(_, words)| words).chain(files).collect()
            }
        };
        lists.into_iter().flat_map(|words| &words.kernels).unique().cloned().collect()
    }

    /// The faults of a host's calls, as the user has them set.
    pub fn host_diagnostics(&self, linked: &Linked, request: &AnalysisRequest) -> Vec<Diagnostic> {
        let (source, analyses) = (&request.focus, RefCell::new(FxHashMap::default()));
        let settings = self.host_settings(request);
        let defined = |head: &Head, index: usize| {
            let (file, mut analyses) = (&head.name.file, analyses.borrow_mut());
            let analyse = || {
                self.analyse(&AnalysisRequest {
                    focus: file.clone(),
                    named_in: None,
                    from_host: None,
                    ..request.afresh()
                })
            };
            shape_of_parameter(
                analyses.entry(file.path.clone()).or_insert_with(analyse).program.active(),
                &head.name,
                index,
            )
        };
        let gpus = settings.profile().gpus.all();
        let limit = linked.file.limit.iter().map(|(at, text)| Diagnostic {
            severity: Severity::Warning,
            ..LIMIT.at(source.range(*at..*at), gpus, &**text)
        });
        let found = linked
            .diagnostics(gpus, &defined)
            .into_iter()
            .chain(limit)
            .filter(|_| !settings.is_excluded);
        merge(found.filter_map(|found| settings.adjust(found)))
    }

    pub fn host_settings(&self, request: &AnalysisRequest) -> crate::settings::Resolved {
        let (path, active_gpu) = (&request.focus.path, request.active_gpu.as_deref());
        let target = crate::settings::Target {
            main: path,
            focus: path,
            active_gpu,
            loan: None,
            from_host: None,
        };
        self.view().settings_of(target, &request.layers)
    }

    /// `kernel` is the name in its definition, and `request` is for any file.
    pub fn uses_of_kernel(&self, kernel: &FileRange, request: &AnalysisRequest) -> KernelUses {
        let (name, home, mut uses) = (kernel.text(), &kernel.file.path, KernelUses::default());
        let (tree, open) =
            (self.tree(&self.root(&kernel.file.written_path())), self.files.buffers_in(&Era::Now));
        let open = open
            .iter()
            .filter(|source| mentions_opencl(&source.text) && is_host(&source.path, &source.text));
        let paths =
            tree.hosts().iter().map(|(path, _)| path).chain(open.map(|source| &source.path));
        let sources =
            paths.filter_map(|path| self.files.read(path)).unique_by(|source| source.path.clone());
        for source in sources.filter(|source| source.text.contains(name)) {
            let request = AnalysisRequest {
                focus: source.clone(),
                named_in: None,
                from_host: None,
                ..request.afresh()
            };
            let linked = self.link(&self.read_host(&source, &mut Default::default()), &request);
            let named =
                linked.file.calls.names.iter().filter(|used| *used.name == *name).collect_vec();
            for used in &named {
                let (heads, range) = (linked.heads_of(used), source.range(used.range.clone()));
                let is_it = |head: &Arc<Head>| {
                    head.name.file.path == *home || head.name.written() == kernel.written()
                };
                match () {
                    _ if used.is_spelt && !heads.is_empty() && heads.iter().all(is_it) => {
                        uses.certain.push(range)
                    }
                    _ if heads.is_empty() || heads.iter().any(is_it) => uses.possible.push(range),
                    _ => {}
                }
            }
            let quoted = source.text.match_indices(name).map(|(at, _)| at).filter(|at| {
                source.text[..*at].ends_with(['"', '\''])
                    && source.text[at + name.len()..].starts_with(['"', '\''])
            });
            let others = quoted
                .map(|at| at as u32)
                .filter(|at| named.iter().all(|used| used.range.start != *at));
            uses.unexplained.extend(others.map(|at| source.range(at..at + name.len() as u32)));
        }
        uses.certain.dedup();
        uses
    }
}

impl<'a> Linker<'a> {
    fn new(project: &'a Project, host: &'a HostFile, request: &'a AnalysisRequest) -> Self {
        let own = if host.calls.names.is_empty() {
            Vec::new()
        } else {
            project.programs_in(host, request)
        };
        let own = own
            .into_iter()
            .map(|program| (program.focus.clone(), Words::of(&program.focus.text)))
            .collect();
        Self {
            project,
            host,
            request,
            own,
            catalogue: OnceCell::new(),
            spelt_paths: OnceCell::new(),
            programs: RefCell::default(),
        }
    }

    /// Of the project's other files, as the editor has them.
    fn catalogue(&self) -> &[Entry] {
        self.catalogue.get_or_init(|| {
            let (project, own) = (self.project, &self.host.source.path);
            let tree = project.tree(&project.root(own));
            let saved = tree
                .catalogue()
                .iter()
                .filter(|(path, _)| !project.files.is_open(path) && path != own)
                .cloned();
            let open = project
                .files
                .buffers_in(&Era::Now)
                .into_iter()
                .filter(|source| source.path != *own);
            let open =
                open.filter(|source| is_opencl(&source.path) || has_kernel_text(&source.text));
            saved
                .chain(open.map(|source| (source.path.clone(), Arc::new(Words::of(&source.text)))))
                .collect()
        })
    }

    /// `None` unless the name is surely asked of these.
    fn own_programs(&self, name: &KernelName) -> Option<Vec<&(Arc<SourceFile>, Words)>> {
        let program = |source: &ProgramSource| {
            if let ProgramSource::Embedded(index) = source { self.own.get(*index) } else { None }
        };
        self.host.sources_of(name).into_iter().map(program).collect()
    }

    /// Those that its program is made from or, failing that, those that the host names.
    fn narrowed<'e>(&self, name: &KernelName, entries: Vec<&'e Entry>) -> Vec<&'e Entry> {
        let file = |source: &'a ProgramSource| {
            if let ProgramSource::File(file, _) = source { Some(file) } else { None }
        };
        let made_from: Option<Vec<_>> = self.host.sources_of(name).into_iter().map(file).collect();
        let among = |names: Vec<&String>| {
            let named = entries
                .iter()
                .copied()
                .filter(|(path, _)| names.iter().any(|name| path.ends_with(name)))
                .collect_vec();
            // Files of one name are told apart by the paths that the host has.
            let is_spelt = |(path, _): &&Entry| self.spelt_paths().contains(path);
            let spelt =
                named.iter().copied().filter(|_| named.len() > 1).filter(is_spelt).collect_vec();
            let has_each =
                names.iter().all(|name| spelt.iter().any(|(path, _)| path.ends_with(name)));
            Some(if has_each { spelt } else { named }).filter(|named| !named.is_empty())
        };
        made_from
            .and_then(among)
            .or_else(|| among(self.host.files_named.iter().collect()))
            .unwrap_or(entries)
    }

    /// The files that the host's strings name, taken from its own folder.
    fn spelt_paths(&self) -> &[PathBuf] {
        let SourceFile { path, text, .. } = &*self.host.source;
        let is_path =
            |quoted: &&str| self.host.files_named.iter().any(|name| quoted.ends_with(name));
        self.spelt_paths.get_or_init(|| {
            let quoted = text.split(['"', '\'']).filter(is_path);
            quoted.map(|quoted| canonical(&path.with_file_name(quoted))).collect()
        })
    }

    /// The file, or the programs in its strings.
    fn programs_at(&self, path: &Path) -> Vec<Arc<SourceFile>> {
        let read = || match self.project.files.read(path) {
            Some(focus) if is_host(path, &focus.text) => {
                let host = self.project.read_host(&focus, &mut Default::default());
                let request = AnalysisRequest { focus, ..self.request.clone() };
                self.project
                    .programs_in(&host, &request)
                    .into_iter()
                    .map(|program| program.focus)
                    .collect()
            }
            other => Vec::from_iter(other),
        };
        self.programs.borrow_mut().entry(path.into()).or_insert_with(read).clone()
    }

    fn find(&self, name: &KernelName) -> Meant {
        let wanted = &*name.name;
        let heads = |program: &Arc<SourceFile>| {
            Head::all(program, wanted).into_iter().map(Arc::new).collect_vec()
        };
        let all_of = |each: Vec<Vec<Arc<Head>>>| match each.iter().any(Vec::is_empty) {
            true => Meant::Unknown,
            false => Meant::Kernels(each.concat()),
        };
        if wanted.is_empty() || self.host.sources_of(name).contains(&&ProgramSource::Binary) {
            return Meant::Unknown;
        }
        if let Some(own) = self.own_programs(name) {
            let is_open = |(program, words): &&(Arc<SourceFile>, Words)| {
                words.has_made_names
                    || program.text.contains(HOLE)
                    || program.text.contains("include")
                    || program.text.contains("##")
            };
            let each = own.iter().map(|(program, _)| heads(program)).collect_vec();
            let is_in_macro = |(program, words): &&(Arc<SourceFile>, Words)| {
                words.has(wanted) && program.text.contains("define")
            };
            return match each.iter().all(Vec::is_empty)
                && !own.iter().any(|it| is_open(it) || is_in_macro(it))
            {
                true => Meant::Nothing(similar(wanted, own.iter().map(|(_, words)| words))),
                false => all_of(each),
            };
        }
        let own = self
            .own
            .iter()
            .filter(|(_, words)| words.kernels.iter().any(|kernel| kernel == wanted));
        let own = own.map(|(program, _)| heads(program)).collect_vec();
        if !own.is_empty() {
            // The host may put together others of this name, which are not understood.
            let written = Words::heads_named(&self.host.source.text, wanted);
            let understood =
                own.iter().flatten().map(|head| head.name.written().start).unique().count();
            return if written <= understood && self.host.files_named.is_empty() {
                all_of(own)
            } else {
                Meant::Unknown
            };
        }
        let mentioning =
            self.catalogue().iter().filter(|(_, words)| words.has(wanted)).collect_vec();
        if mentioning.is_empty() {
            return self.absence(name);
        }
        // Another host has the word because it asks for the kernel, and a comment may have it too.
        let is_token = |program: &Arc<SourceFile>| {
            program.lexed().tokens.iter().any(|token| token.symbol.text() == wanted)
        };
        let programs = self
            .narrowed(name, mentioning)
            .into_iter()
            .flat_map(|(path, _)| self.programs_at(path));
        let each = programs
            .map(|program| (heads(&program), program))
            .filter(|(heads, program)| !heads.is_empty() || is_token(program));
        Some(each.map(|(heads, _)| heads).collect_vec())
            .filter(|each| !each.is_empty())
            .map_or(Meant::Unknown, all_of)
    }

    /// No file has the word. A macro, a binary or a file outside the project may have the kernel all the same.
    fn absence(&self, name: &KernelName) -> Meant {
        let (wanted, catalogue, host) = (&*name.name, self.catalogue(), self.host);
        let all = || {
            catalogue
                .iter()
                .map(|(_, words)| &**words)
                .chain(self.own.iter().map(|(_, words)| words))
        };
        let is_in_project = |file: &String| catalogue.iter().any(|(path, _)| path.ends_with(file));
        let is_known = |other: &Arc<KernelName>| {
            all().any(|words| words.kernels.iter().any(|kernel| **kernel == *other.name))
        };
        let tree = self.project.tree(&self.project.root(&host.source.path));
        let has_twin = catalogue
            .iter()
            .any(|(path, _)| path.with_extension("") == host.source.path.with_extension(""));
        let sees_its_kernels = host.files_named.iter().all(is_in_project)
            && (has_twin
                || !host.files_named.is_empty()
                || host.calls.names.iter().any(is_known)
                    && tree.hosts().iter().flat_map(|(_, named)| named).all(is_in_project));
        let has_binaries = host.sources.iter().any(|(_, source)| *source == ProgramSource::Binary);
        let is_sure = sees_its_kernels
            && !has_binaries
            && !all().any(|words| words.has_made_names)
            && !has_kernel_text(&host.source.text);
        let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
        let is_slip = |kernel: &String| {
            strsim::damerau_levenshtein(kernel, wanted) == 1
                && wanted.len() >= 5
                && digits(kernel) == digits(wanted)
        };
        let similar = similar(wanted, all().filter(|words| !words.has_made_names));
        let is_mentioned =
            self.own.iter().any(|(_, words)| words.has(wanted) || words.has_made_names);
        if !is_mentioned && (is_sure || similar.iter().any(is_slip)) {
            Meant::Nothing(similar)
        } else {
            Meant::Unknown
        }
    }
}

fn similar<'w>(name: &str, files: impl Iterator<Item = &'w Words>) -> Vec<String> {
    let kernels = files.flat_map(|words| &words.kernels).map(String::as_str).unique();
    suggest::nearest(name, kernels).into_iter().map(String::from).collect()
}
