//! The launches that a dry run is given: those of the settings, and below them the captured ones.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Deserialize;
use wavelens_codegen::dry_run::{GroupSize, Launch, Number};

use super::Resolved;
use super::keys::{Argument, Scalar, Sizes};
use crate::disk::builds_file::CapturedLaunch;

const MOST_LAUNCHES: usize = 4;

fn numbers(argument: &Argument) -> Vec<Number> {
    let number = |scalar: &Scalar| match *scalar {
        Scalar::Integer(number) => Number::Integer(number),
        Scalar::Unsigned(number) => Number::Integer(number as i64),
        Scalar::Float(number) => Number::Float(number),
    };
    match argument {
        Argument::One(scalar) => vec![number(scalar)],
        Argument::Vector(scalars) => scalars.iter().map(number).collect(),
    }
}

fn captured(launch: &CapturedLaunch) -> Launch {
    let argument = |(name, value): (&String, _)| {
        Some((name.clone(), numbers(&Argument::deserialize(value).ok()?)))
    };
    Launch {
        group_size: match &launch.work_group_size[..] {
            [] => GroupSize::Unknown,
            sizes => GroupSize::Shape(sizes.to_vec()),
        },
        global_size: launch.global_size.clone(),
        arguments: launch.arguments.iter().filter_map(argument).collect(),
        local_bytes: launch.local_bytes.clone(),
        ..Launch::default()
    }
}

impl Resolved {
    /// At least one. A captured launch of more than `most_work_items` in a group was refused by AMD's runtime.
    pub fn launches(&self, kernel: &str, most_work_items: u64) -> Vec<Launch> {
        let group_size = self.for_kernel(kernel, |section| section.work_group_size.clone());
        let build = self
            .captured
            .as_ref()
            .filter(|chosen| !chosen.is_borrowed)
            .map(|chosen| chosen.build());
        let recorded = build.iter().flat_map(|build| &build.recorded.launches);
        // The rest of a captured launch goes with its group size.
        let agrees = |launch: &&CapturedLaunch| {
            let work_items =
                launch.work_group_size.iter().fold(1, |all: u64, size| all.saturating_mul(*size));
            let has_run =
                work_items <= most_work_items || build.is_some_and(|build| build.gpu.is_none());
            launch.work_group_size.is_empty()
                || has_run && group_size.as_ref().is_none_or(|size| size.product() == work_items)
        };
        let largest_first = recorded
            .filter(|launch| launch.kernel == kernel)
            .filter(agrees)
            .sorted_by_key(|launch| Reverse(&launch.global_size))
            .collect_vec();
        let each_size = largest_first.iter().unique_by(|launch| &launch.work_group_size);
        let mut launches = each_size.chain(&largest_first).map(|launch| captured(launch)).fold(
            Vec::new(),
            |mut all, launch| {
                all.extend((all.len() < MOST_LAUNCHES && !all.contains(&launch)).then_some(launch));
                all
            },
        );
        if launches.is_empty() {
            launches.push(Launch {
                is_for_all_kernels: !self.sizes_groups_of(kernel),
                ..Launch::default()
            });
        }
        let sections = self
            .sections()
            .flat_map(|section| [section].into_iter().chain(section.kernels.get(kernel)));
        let arguments = sections.flat_map(|section| &section.arguments).collect_vec();
        for launch in &mut launches {
            match (&group_size, &launch.group_size) {
                (Some(Sizes::Each(sizes)), _) => {
                    launch.group_size = GroupSize::Shape(sizes.clone())
                }
                (Some(Sizes::All(count)), GroupSize::Unknown) => {
                    launch.group_size = GroupSize::WorkItems(*count)
                }
                _ => {}
            }
            if let Some(sizes) = self.for_kernel(kernel, |section| section.global_size.clone()) {
                launch.global_size = sizes.list();
            }
            launch.all_local_bytes =
                self.for_kernel(kernel, |section| section.local_argument_bytes).map(u64::from);
            launch
                .arguments
                .extend(arguments.iter().map(|(name, value)| ((*name).clone(), numbers(value))));
        }
        launches
    }

    /// The names that are given values for this very kernel.
    pub fn arguments_of(&self, kernel: &str) -> impl Iterator<Item = &String> {
        self.sections()
            .filter_map(move |section| section.kernels.get(kernel))
            .flat_map(|section| section.arguments.keys())
    }
}
