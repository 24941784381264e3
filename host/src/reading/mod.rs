//! Follows a host's values through its file, to the programs that it makes and the calls of their kernels.
//!
//! Whatever is not followed becomes unknown, and nothing is said of it.

mod calls;
mod expressions;
mod facts;
mod flow;
mod opencl_api;
mod programs;
mod pyopencl;
mod shape;
mod shared;
mod types;
mod value;
mod variables;

use std::path::Path;
use std::sync::Arc;

pub use facts::{Argument, ArgumentList, Calls, Given, Handles, KernelName, Launch, Passed};
use flow::{File, Findings, Flow};
use itertools::Itertools;
pub use programs::Embedded;
pub use shape::{Shape, ShapeKind};
use shared::Shared;
use types::Types;
use value::Value;
use wavelens_analysis::text::{Quoting, SourceFile, Style};

use crate::pattern;
use crate::strings::Part;
use crate::strings::macro_uses::MacrosInSight;
use crate::syntax::macros::Macros;
use crate::syntax::node::{Item, Kind};
use crate::syntax::{Header, Language, MOST_NESTING, Parser, c_text, is_template, masked};

const MOST_HEADERS: usize = 64;
const MOST_PROGRAMS: usize = 500;
/// Each round takes a handle through one more field.
const MOST_ROUNDS: usize = 6;

/// Gives the header that a quoted include in the file at this path names.
pub type FindHeader<'a> = &'a dyn Fn(&Path, &str) -> Option<Arc<Header>>;

pub struct HostFile {
    pub source: Arc<SourceFile>,
    pub programs: Vec<Embedded>,
    pub calls: Calls,
    /// Each program by where it is made.
    pub sources: Vec<(u32, ProgramSource)>,
    /// The names of the OpenCL files that it mentions.
    pub files_named: Vec<String>,
    /// Where it is past a limit, and which.
    pub limit: Option<(u32, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProgramSource {
    /// One of the file's own programs.
    Embedded(usize),
    /// An OpenCL file by its name, with the options if they are all known.
    File(String, Option<Vec<String>>),
    Binary,
    Unknown,
}

impl HostFile {
    /// `parser` may have read an earlier version.
    pub fn read(
        source: &Arc<SourceFile>,
        language: Language,
        parser: &mut Parser,
        find_header: FindHeader,
    ) -> Self {
        let text = if source.is_too_large() { "" } else { &source.text };
        if Language::of(&source.path).is_none() && is_template(text) {
            let quoting =
                Quoting { style: Style::Raw { quote: '\0', has_lines: true }, doubled: "" };
            let texts = vec![("template", Part::verbatim(0..text.len() as u32, quoting).into())];
            return Self::from_findings(source, vec![Findings { texts, ..Findings::default() }]);
        }
        let code = if language.is_c_family() { c_text::code_only(text) } else { String::new() };
        let own = Macros::of(text, &code);
        let headers = headers_of(&source.path, &own, find_header);
        let files = headers.iter().map(|header| (&header.macros, &*header.source.text));
        let macros =
            MacrosInSight { files: [(&own, text)].into_iter().chain(files).collect(), code: &code };
        let in_sight = macros.files.iter().map(|(macros, _)| *macros).collect_vec();
        let readable =
            if language.is_c_family() { masked(text, &code, &in_sight) } else { text.into() };
        let items = parser.items(language, text, readable);

        let mut declared = Vec::new();
        for (_, item) in &items {
            item.node.walk(&mut |node| {
                declared.extend(if let Kind::Declare(it) = &node.kind {
                    Some(&**it)
                } else {
                    None
                });
                matches!(node.kind, Kind::Sequence(_))
            });
        }
        let globals = declared.into_iter().into_group_map_by(|global| &*global.name).into_iter();
        let globals = globals.filter(|(_, all)| all.iter().map(|global| &global.ty).all_equal());
        let file = File {
            text,
            language,
            macros: &macros,
            types: Types::new(&items, &headers, &macros),
            globals: globals.map(|(name, all)| (name, all[0])).collect(),
            has_bare_classes: pattern!(
                r"using\s+namespace\s+cl\s*;|import[^\n]*opencl|opencl[^\n]*import"
            )
            .is_match(text),
            converts_scalars: pattern!("set_scalar_arg_dtypes|set_arg_types").is_match(text),
            asks_for_limits: pattern!(
                "(?:DEVICE_MAX|KERNEL)_WORK_GROUP_SIZE|max_work_group_size|\\.WORK_GROUP_SIZE"
            )
            .is_match(text),
        };
        let mut host = Self::from_findings(source, follow(&file, &items));
        let too_deep = items.iter().find_map(|(start, item)| Some(start + item.too_deep?));
        host.limit = match too_deep {
            _ if source.is_too_large() => Some((
                0,
                format!(
                    "the file is over the limit of {} MiB",
                    wavelens_analysis::support::limits::FILE_BYTES >> 20
                ),
            )),
            Some(at) => {
                Some((at, format!("this is nested more than {MOST_NESTING} deep, and is not read")))
            }
            None => host.limit,
        };
        host
    }

    fn from_findings(source: &Arc<SourceFile>, found: Vec<Findings>) -> Self {
        let text = &*source.text;
        let texts = found.iter().flat_map(|each| &each.texts).collect_vec();
        let made = found.iter().flat_map(|each| &each.programs).collect_vec();
        let builds = found.iter().flat_map(|each| &each.builds).collect_vec();
        let mut programs = programs::choose(text, &texts, &made, &builds);
        let limit = (programs.len() > MOST_PROGRAMS).then(|| {
            (0, format!("only the first {MOST_PROGRAMS} of {} programs are read", programs.len()))
        });
        programs.truncate(MOST_PROGRAMS);

        let files_named = files_named(text);
        let source_of = |(at, value): &&(u32, Value)| {
            let options = builds
                .iter()
                .filter(|(built, _)| built == at)
                .map(|(_, options)| options)
                .collect_vec();
            let (options, is_all) = programs::common_options(&options, text);
            let embedded = programs.iter().position(|program| program.made_at.contains(at));
            let origin = match (value, embedded, &files_named[..]) {
                (_, Some(index), _) => ProgramSource::Embedded(index),
                (Value::File(name), ..) => {
                    ProgramSource::File(name.to_string(), is_all.then_some(options))
                }
                (Value::Null, ..) => ProgramSource::Binary,
                // A host that makes one program, and names one file, has read it in some way.
                (Value::Unknown, _, [name]) if made.len() == 1 => {
                    ProgramSource::File(name.clone(), is_all.then_some(options))
                }
                _ => ProgramSource::Unknown,
            };
            (*at, origin)
        };
        let (sources, mut calls) = (made.iter().map(source_of).collect(), Calls::default());
        for each in found {
            calls.names.extend(each.calls.names);
            calls.arguments.extend(
                each.calls.arguments.into_iter().filter(|argument| !argument.kernels.is_empty()),
            );
            calls.lists.extend(each.calls.lists);
            calls.launches.extend(each.calls.launches);
        }
        Self { source: source.clone(), programs, calls, sources, files_named, limit }
    }

    /// The kernel's name that is spelt at `offset`.
    pub fn name_at(&self, offset: u32) -> Option<&Arc<KernelName>> {
        self.calls
            .names
            .iter()
            .find(|name| name.is_spelt && (name.range.start..=name.range.end).contains(&offset))
    }

    /// The sources of the programs that a kernel may be asked of. There is at least one.
    pub fn sources_of(&self, name: &KernelName) -> Vec<&ProgramSource> {
        let source = |at: &u32| {
            self.sources
                .iter()
                .find(|(made, _)| made == at)
                .map_or(&ProgramSource::Unknown, |(_, source)| source)
        };
        name.programs.iter().map(source).pad_using(1, |_| &ProgramSource::Unknown).collect()
    }
}

/// The names of the OpenCL files that a host's strings end in.
pub fn files_named(text: &str) -> Vec<String> {
    let ends = pattern!(r#"\.(?:cl|ocl|clcpp|opencl)["']"#)
        .find_iter(text)
        .map(|found| &text[..found.end() - 1]);
    let names = ends.filter_map(|before| {
        before.rsplit(|c: char| !c.is_alphanumeric() && !"_.+-".contains(c)).next()
    });
    names.map(String::from).unique().collect()
}

/// The nearest first.
fn headers_of(path: &Path, macros: &Macros, find: FindHeader) -> Vec<Arc<Header>> {
    let mut headers: Vec<Arc<Header>> =
        macros.includes.iter().take(MOST_HEADERS).filter_map(|name| find(path, name)).collect();
    let mut next = 0;
    while let Some(header) = headers.get(next).cloned() {
        for name in &header.macros.includes {
            let found =
                (headers.len() < MOST_HEADERS).then(|| find(&header.source.path, name)).flatten();
            let is_new = |new: &Arc<Header>| {
                new.source.path != path
                    && headers.iter().all(|old| old.source.path != new.source.path)
            };
            let found = found.filter(is_new);
            headers.extend(found);
        }
        next += 1;
    }
    headers
}

/// Reads the file's scope and each function, and again those that use a field or a global which has changed.
fn follow<'a>(file: &File<'a>, items: &'a [(u32, Arc<Item>)]) -> Vec<Findings<'a>> {
    let (functions, rest): (Vec<_>, Vec<_>) =
        items.iter().partition_map(|(start, item)| match &item.node.kind {
            Kind::Function(function) => itertools::Either::Left((*start, &**item, &**function)),
            _ => itertools::Either::Right((*start, &**item)),
        });
    let read = |unit: usize, shared: &Shared<'a>| match unit
        .checked_sub(1)
        .map(|index| functions[index])
    {
        Some((start, item, function)) => {
            Flow::new(file, shared).read_function(start, item, function)
        }
        None => Flow::new(file, shared).read_file_scope(&rest),
    };
    let mut shared = Shared::default();
    let mut found = (0..=functions.len()).map(|unit| read(unit, &shared)).collect_vec();
    for _ in 0..MOST_ROUNDS {
        let earlier =
            std::mem::replace(&mut shared, Shared::of(found.iter().flat_map(|each| &each.stores)));
        let is_outdated =
            |each: &Findings<'a>| each.reads.iter().any(|slot| shared.differs_at(&earlier, slot));
        let outdated = found.iter().positions(is_outdated).collect_vec();
        if outdated.is_empty() {
            break;
        }
        outdated.into_iter().for_each(|unit| found[unit] = read(unit, &shared));
    }
    found
}
