//! Checks a host's calls against the kernels that they mean. A call that may mean several is a fault only if
//! it is wrong for all.

mod arguments;
mod defined_types;
mod heads;
mod words;

use std::ops::Range;
use std::sync::Arc;

use arguments::{Fault, counted};
pub use defined_types::shape_of_parameter;
pub use heads::{GroupSize, Head};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use wavelens_analysis::diagnostic::{Change, Diagnostic, Edit, Fix, Note};
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::rules::host::{ARGUMENT, KERNEL_NAME, LAUNCH};
pub use words::Words;

use crate::reading::{Argument, Handles, HostFile, KernelName, Launch, Shape};

/// The most work-items that AMD's runtime launches in a group, where the kernel requires no size.
const MOST_UNREQUIRED: u64 = 256;

/// What a kernel's name comes to.
#[derive(Clone)]
pub enum Meant {
    /// One of these, of which there is at least one.
    Kernels(Vec<Arc<Head>>),
    /// Its program has none of the name, but has these similar ones.
    Nothing(Vec<String>),
    Unknown,
}

/// A host's file, with the kernels that it names.
pub struct Linked {
    pub file: Arc<HostFile>,
    /// By where each name is written.
    meanings: FxHashMap<(u32, Arc<str>), Meant>,
}

impl Linked {
    pub fn new(file: Arc<HostFile>, mut find: impl FnMut(&KernelName) -> Meant) -> Self {
        let mut meanings = FxHashMap::<_, Meant>::default();
        for name in &file.calls.names {
            let new = find(name);
            // One string may be asked of two programs.
            let meant = match (meanings.remove(&key(name)), new) {
                (None, new) | (Some(Meant::Nothing(_)), new @ Meant::Nothing(_)) => new,
                (Some(Meant::Kernels(old)), Meant::Kernels(new)) => {
                    Meant::Kernels([old, new].concat())
                }
                _ => Meant::Unknown,
            };
            meanings.insert(key(name), meant);
        }
        Self { file, meanings }
    }

    pub fn heads_of(&self, name: &KernelName) -> &[Arc<Head>] {
        if let Some(Meant::Kernels(heads)) = self.meanings.get(&key(name)) { heads } else { &[] }
    }

    /// Empty unless all are known.
    fn heads(&self, handles: &Handles) -> Vec<&Head> {
        let each =
            handles.iter().map(|name| Some(self.heads_of(name)).filter(|heads| !heads.is_empty()));
        each.collect::<Option<Vec<_>>>().into_iter().flatten().flatten().map(Arc::as_ref).collect()
    }

    /// For each argument, where its value starts and its parameter's name, if all its kernels agree on that.
    pub fn parameter_names(&self) -> impl Iterator<Item = (u32, &str)> {
        self.file.calls.arguments.iter().filter_map(|argument| {
            let heads = self.heads(&argument.kernels).into_iter();
            let name = heads
                .map(|head| Some(&*head.parameters.get(argument.index as usize)?.name))
                .all_equal_value();
            Some((argument.value_range.start, name.ok()??))
        })
    }

    /// `defined` gives the shape of a parameter's type, where the program defines that.
    pub fn diagnostics(
        &self,
        gpus: GpuSet,
        defined: &dyn Fn(&Head, usize) -> Option<Shape>,
    ) -> Vec<Diagnostic> {
        let (calls, source) = (&self.file.calls, &self.file.source);
        let for_all = |handles: &Handles, check: &dyn Fn(&Head) -> Option<Fault>| {
            let heads = self.heads(handles);
            let Fault { rule, range, message } = heads
                .iter()
                .map(|head| check(head))
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .next()?;
            let note = |head: &&Head| Note {
                message: "the kernel is defined here".into(),
                range: head.name.written(),
            };
            let notes = heads.iter().take(4).map(note).collect();
            Some(Diagnostic { notes, ..rule.at(source.range(range), gpus, message) })
        };
        let is_in_list = |argument: &Argument| argument.index_range == argument.value_range;
        let arguments = calls.arguments.iter().filter_map(|argument| {
            for_all(&argument.kernels, &|head| {
                // The list as a whole has that fault.
                let is_extra =
                    is_in_list(argument) && argument.index as usize >= head.parameters.len();
                arguments::check(argument, head, &|| defined(head, argument.index as usize))
                    .filter(|_| !is_extra)
            })
        });
        let lists = calls.lists.iter().filter_map(|list| {
            for_all(&list.kernels, &|head| {
                let (kernel, count) = (head.name.text(), head.parameters.len());
                let message = format!(
                    "`{kernel}` takes {}, but it is given {}",
                    counted(count, "argument"),
                    list.count
                );
                (head.is_complete && count != list.count).then(|| Fault {
                    rule: &ARGUMENT,
                    range: list.range.clone(),
                    message,
                })
            })
        });
        let launches = calls
            .launches
            .iter()
            .filter_map(|launch| for_all(&launch.kernels, &|head| check_launch(launch, head)));
        let mut found = arguments.chain(lists).chain(launches).collect_vec();
        for series in calls
            .arguments
            .chunk_by(|first, next| first.series == next.series && first.kernels == next.kernels)
        {
            let repeated =
                for_all(&series[0].kernels, &|head| check_series(series, head, &source.text));
            let is_new =
                |new: &Diagnostic| found.iter().all(|old| old.range.line() != new.range.line());
            let repeated = repeated.filter(is_new);
            found.extend(repeated);
        }
        found.extend(
            calls
                .names
                .iter()
                .filter(|name| !name.is_wrapped)
                .filter_map(|name| self.check_name(name, gpus)),
        );
        found
    }

    fn check_name(&self, name: &KernelName, gpus: GpuSet) -> Option<Diagnostic> {
        let Some(Meant::Nothing(similar)) = self.meanings.get(&key(name)) else { return None };
        let range = self.file.source.range(name.range.clone());
        let mut found = KERNEL_NAME.at(
            range.clone(),
            gpus,
            format!("there is no kernel named `{}`", name.name),
        );
        found.message.advice =
            similar.first().map(|best| format!("did you mean `{best}`?")).unwrap_or_default();
        let fix = |new: &String| Fix {
            title: format!("Change to `{new}`"),
            change: Change::Edits(vec![Edit { range: range.clone(), text: new.clone() }]),
        };
        found.fixes.extend(similar.iter().take(3).filter(|_| name.is_spelt).map(fix));
        Some(found)
    }
}

fn key(name: &KernelName) -> (u32, Arc<str>) {
    (name.range.start, name.name.clone())
}

/// Whether a kernel can be launched in groups of this size, as far as its head says.
pub fn fits(size: &[u64], head: &Head) -> Option<bool> {
    match &head.group {
        GroupSize::Free => {
            Some(size.iter().fold(1, |all: u64, size| all.saturating_mul(*size)) <= MOST_UNREQUIRED)
        }
        GroupSize::Required(required) => {
            Some(size.iter().copied().pad_using(3, |_| 1).eq(*required))
        }
        GroupSize::Unknown => None,
    }
}

fn check_launch(launch: &Launch, head: &Head) -> Option<Fault> {
    let size = launch.group_size.as_ref().filter(|size| fits(size, head) == Some(false))?;
    let (kernel, shape) = (head.name.text(), size.iter().join("x"));
    let message = match &head.group {
        GroupSize::Required(required) => format!(
            "`{kernel}` requires work-groups of {}, but it is launched with {shape}",
            required.iter().join("x")
        ),
        _ if launch.may_be_guarded => return None,
        _ => format!(
            "`{kernel}` is launched with work-groups of {shape}, but AMD's runtime allows {MOST_UNREQUIRED} work-items unless the kernel has `reqd_work_group_size`"
        ),
    };
    Some(Fault { rule: &LAUNCH, range: launch.range.clone(), message })
}

/// An index that is set twice in a row of calls, to two things, while another is left out.
fn check_series(series: &[Argument], head: &Head, text: &str) -> Option<Fault> {
    let written = |range: &Range<u32>| &text[range.start as usize..range.end as usize];
    let mut first_at = FxHashMap::default();
    let (first, second) = series.iter().enumerate().find_map(|(at, argument)| {
        let first = *first_at.entry(argument.index).or_insert(at);
        (written(&series[first].value_range) != written(&argument.value_range))
            .then_some((first, at))
    })?;
    let count = head.parameters.len() as u64;
    let is_left_out =
        |index: &u64| *index < count && series.iter().all(|argument| argument.index != *index);
    // The slip is the one that breaks the order of its neighbours.
    let expected = |at: usize| {
        let after = at.checked_sub(1).map(|before| series[before].index + 1);
        after
            .filter(is_left_out)
            .or_else(|| series.get(at + 1)?.index.checked_sub(1).filter(is_left_out))
    };
    let (at, missing) = [second, first].into_iter().find_map(|at| Some((at, expected(at)?)))?;
    let (kernel, index, name) =
        (head.name.text(), series[at].index, &head.parameters[missing as usize].name);
    let message = format!(
        "argument {index} of `{kernel}` is set twice here, and argument {missing} (`{name}`) is not set"
    );
    Some(Fault { rule: &ARGUMENT, range: series[at].index_range.clone(), message })
}
