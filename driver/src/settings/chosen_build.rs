//! Chooses the captured build that a file is analysed in, and the GPUs that it is analysed for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::gpu::{Gpu, Gpus, processors};
use wavelens_codegen::occupancy::Launch;

use super::FromHost;
use super::captures::{Build, Captures};
use crate::disk::builds_file::{Link, is_stored};

/// What is analysed.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub main: &'a Path,
    /// The file that the user asked about, which is `main` or lies within its program.
    pub focus: &'a Path,
    /// A GPU to put before the chosen ones.
    pub active_gpu: Option<&'a str>,
    /// What a file that was not captured takes from a neighbour.
    pub loan: Option<Loan>,
    pub from_host: Option<&'a FromHost>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Loan {
    /// With the texts that its host made.
    Options,
    /// Also those of its earlier files that lie beside the borrower, or above it.
    Files,
}

/// What the settings above the capture ask for.
pub(super) struct Wishes<'a> {
    /// Empty where they name none.
    pub gpus: &'a [Gpu],
    /// Every variant that they name, the strongest first, with whether it outranks `gpus`.
    pub variants: Vec<(&'a str, bool)>,
}

pub struct ChosenBuild {
    captures: Arc<Captures>,
    index: usize,
    /// The file whose builds it was chosen from.
    file: PathBuf,
    /// Whether that is a neighbour, and not a file of this program.
    pub is_borrowed: bool,
    lends_files: bool,
    /// Empty where neither the settings nor the build name one.
    pub(super) gpus: Vec<Gpu>,
    /// The names of the builds that a command covers, if there are several.
    pub(super) to_cover: Vec<String>,
}

impl ChosenBuild {
    pub(super) fn choose(
        captures: &Arc<Captures>,
        target: Target,
        wishes: &Wishes,
    ) -> Option<Self> {
        let fits = |index: &usize| {
            target.main == target.focus || captures.builds[*index].main() == target.main
        };
        let own =
            [target.focus, target.main].into_iter().find(|file| captures.of(file).iter().any(fits));
        let neighbour = || captures.of_neighbour(target.main).filter(|_| target.loan.is_some());
        let file = own.or_else(|| neighbour().map(PathBuf::as_path))?;
        let names = captures.names(file);
        let all = captures.of(file).iter().zip(names.iter());
        let all = all.filter(|(index, _)| own.is_none() || fits(index));
        let all = all.map(|(index, name)| (*index, &captures.builds[*index], name)).collect_vec();

        let has_builds = |gpu: &Gpu| all.iter().any(|(_, build, _)| build.is_for(gpu));
        let wanted = wishes.gpus.iter().find(|gpu| has_builds(gpu));
        let on_wanted =
            || all.iter().filter(|(_, build, _)| wanted.is_none_or(|gpu| build.is_for(gpu)));
        let named = wishes.variants.iter().find_map(|(wish, outranks_gpus)| {
            let found @ (_, build, name) = all.iter().find(|(.., name)| name == wish)?;
            if *outranks_gpus || wanted.is_none_or(|gpu| build.is_for(gpu)) {
                return Some(found);
            }
            // The GPU was chosen later, so this is the same variant on that one.
            let stem =
                |build: &Build, name: &'_ str| name.strip_suffix(&build.target()).map(String::from);
            on_wanted().find(|(_, other, other_name)| stem(other, other_name) == stem(build, name))
        });
        let exact =
            || on_wanted().find(|(_, build, _)| wanted.is_some() && build.gpu.as_ref() == wanted);
        let (index, build, _) = named.or_else(exact).or_else(|| on_wanted().next())?;

        // A GPU that has builds of its own is not shown with another's options, unless all are asked for.
        let asks_for_all = wishes.gpus.len() >= processors().len();
        let stays = |gpu: &&Gpu| asks_for_all || build.is_for(gpu) || !has_builds(gpu);
        let gpus = wishes.gpus.iter().filter(stays).cloned().collect_vec();
        let is_covered = |other: &Build| match wanted {
            Some(_) => wishes.gpus.iter().any(|gpu| other.is_for(gpu)),
            None => wishes.gpus.is_empty() || other.target() == build.target(),
        };
        let covered = all.iter().filter(|(_, build, _)| names.len() > 1 && is_covered(build));
        Some(Self {
            captures: captures.clone(),
            index: *index,
            file: file.into(),
            is_borrowed: own.is_none(),
            lends_files: target.loan == Some(Loan::Files),
            gpus: if gpus.is_empty() { build.gpu.iter().cloned().collect() } else { gpus },
            to_cover: covered.filter(|_| own.is_some()).map(|(.., name)| (*name).clone()).collect(),
        })
    }

    pub fn build(&self) -> &Build {
        &self.captures.builds[self.index]
    }

    /// The names that can be chosen from; none where there is only one build.
    pub(super) fn names(&self) -> Vec<String> {
        let names = self.captures.names(&self.file);
        if names.len() > 1 { names.to_vec() } else { Vec::new() }
    }

    /// Its name among the builds of `file`, if there are several.
    pub(super) fn name_at(&self, file: &Path) -> Option<String> {
        let place = |file| {
            Some((file, self.captures.of(file).iter().position(|index| *index == self.index)?))
        };
        let (file, position) = place(file).or_else(|| place(&self.file))?;
        let names = self.captures.names(file);
        (names.len() > 1).then(|| names[position].clone())
    }

    /// The files that are joined into the program.
    pub(super) fn program(&self, main: &Path) -> Vec<PathBuf> {
        let sources = &self.build().sources;
        if !self.is_borrowed {
            return sources.clone();
        }
        let is_shared = |path: &&PathBuf| {
            is_stored(path)
                || self.lends_files && path.parent().is_some_and(|folder| main.starts_with(folder))
        };
        let earlier = &sources[..sources.iter().position(|path| *path == self.file).unwrap_or(0)];
        earlier.iter().filter(is_shared).cloned().chain([main.into()]).collect()
    }

    /// What is assumed in taking it for the host's build of this program on `gpu`.
    pub fn assumption(&self, gpu: &Gpu) -> Option<String> {
        let build = self.build();
        let lent = if self.lends_files { "options and preludes" } else { "options" };
        let origin = match self.file.file_name().filter(|_| self.is_borrowed) {
            Some(neighbour) => Some(format!("{lent} of {}", neighbour.display())),
            None => {
                (!build.is_for(gpu)).then(|| format!("options captured for {}", build.target()))
            }
        };
        let is_joined = build.recorded.link == Some(Link::Joined) && !self.is_borrowed;
        let joined = is_joined.then(|| "joined, where the host links".into());
        origin.into_iter().chain(joined).reduce(|first, second| format!("{first}; {second}"))
    }

    /// The kernel's largest launch, of those with at most `most_work_items` in a group if it has any.
    pub fn launch(&self, kernel: &str, most_work_items: u32) -> Launch {
        let product =
            |sizes: &[u64]| sizes.iter().fold(1, |all: u64, size| all.saturating_mul(*size));
        let launches = self.build().recorded.launches.iter().rev();
        let launches = launches.filter(|launch| launch.kernel == kernel && !self.is_borrowed);
        let Some(launch) = launches.max_by_key(|launch| {
            (
                product(&launch.work_group_size) <= most_work_items.into(),
                product(&launch.global_size),
            )
        }) else {
            return Launch::default();
        };
        let narrow = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
        let work_items =
            (!launch.work_group_size.is_empty()).then(|| narrow(product(&launch.work_group_size)));
        let local_bytes =
            launch.local_bytes.values().copied().reduce(u64::saturating_add).map(narrow);
        Launch { work_items: work_items.filter(|size| *size > 0), local_bytes }
    }
}

/// The GPUs that are named, with the active one first.
pub(super) fn wished_gpus(active: Option<&str>, named: &[impl AsRef<str>]) -> Vec<Gpu> {
    let names = active.into_iter().chain(named.iter().map(AsRef::as_ref)).collect_vec();
    Gpus::choose(&names)
        .ok()
        .filter(|_| !names.is_empty())
        .map_or_else(Vec::new, |gpus| gpus.to_vec())
}
