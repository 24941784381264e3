//! The grid, the groups of it that are run, and what work-items are told of their places.

use itertools::Itertools;

use super::Machine;
use crate::code::Query;
use crate::values::{Column, Taint, Value};

const MOST_GROUPS: usize = 8;

#[derive(Clone, Copy)]
pub struct Grid {
    pub size: [u64; 3],
    pub is_size_known: bool,
    pub is_size_required: bool,
    /// `None` if it is not known.
    pub global_size: Option<[u64; 3]>,
    /// Where it is not, the axes along which there may be several groups.
    pub is_repeated: [bool; 3],
    pub dimensions: usize,
    /// Whether to run no group but the first.
    pub is_sampled_once: bool,
}

impl Grid {
    pub fn work_items(&self) -> usize {
        self.size.iter().product::<u64>() as usize
    }

    fn local_id(&self, lane: usize) -> [u64; 3] {
        let ([width, height, _], lane) = (self.size, lane as u64);
        [lane % width, lane / width % height, lane / width / height]
    }

    /// Such as "3" or "(3, 0)".
    fn spell(&self, id: [u64; 3]) -> String {
        match self.dimensions {
            1 => id[0].to_string(),
            dimensions => format!("({})", id[..dimensions].iter().join(", ")),
        }
    }
}

impl Machine<'_> {
    fn group_count(&self, axis: usize) -> u64 {
        let grid = &self.setup.grid;
        match grid.global_size {
            Some(global) => global[axis].div_ceil(grid.size[axis]),
            None if grid.is_repeated[axis] => self.setup.guess.group_count(),
            None => 1,
        }
    }

    /// The first and its neighbours, the last of a known grid, and any that a bound lies in.
    pub(super) fn next_group(&mut self) -> Option<[u64; 3]> {
        let grid = self.setup.grid;
        if grid.is_sampled_once && !self.groups.is_empty() {
            return None;
        }
        let along = |axis: usize, index: u64| {
            std::array::from_fn(|each| if each == axis { index } else { 0 })
        };
        // A last group that is smaller than the others is not run.
        let counts = [0, 1, 2].map(|axis| {
            grid.global_size.map_or(self.group_count(axis), |global| global[axis] / grid.size[axis])
        });
        let exists = |group: &[u64; 3]| (0..3).all(|axis| group[axis] < counts[axis]);
        let is_new =
            |group: &[u64; 3]| !self.groups.contains(group) && self.groups.len() < MOST_GROUPS;
        let last = grid.global_size.map(|_| counts.map(|count| count.saturating_sub(1)));
        let others = [along(0, 1), along(1, 1), along(2, 1)]
            .into_iter()
            .chain(last)
            .filter(|_| self.expects_other_groups());
        if let Some(group) = [[0; 3]].into_iter().chain(others).filter(exists).find(is_new) {
            return Some(group);
        }
        let bounds = self.grid_bounds.iter().copied().cartesian_product(0..grid.dimensions);
        let mut cut =
            bounds.map(|(bound, axis)| (bound, along(axis, bound as u64 / grid.size[axis])));
        if grid.global_size.is_some() {
            return cut.map(|(_, group)| group).filter(exists).find(is_new);
        }
        let (bound, group) = cut.find(|(_, group)| is_new(group)).filter(|_| self.has_converged)?;
        self.supposed_bound = Some(bound);
        Some(group)
    }

    /// Work-items may go different ways in the group where this comparison changes.
    pub(super) fn note_grid_bound(&mut self, place: &Column, bound: &Column) {
        let bound = bound.same().filter(|bound| bound.taint == Taint::NONE).and_then(Value::number);
        if let Some(bound @ 1..) = bound.filter(|_| place.summary().taint.has(Taint::GRID))
            && self.grid_bounds.len() < MOST_GROUPS
            && !self.grid_bounds.contains(&bound)
        {
            self.grid_bounds.push(bound);
        }
    }

    /// A kernel fixes its group's size because there are several, as a rule.
    fn expects_other_groups(&self) -> bool {
        self.needs_other_groups()
            || self.setup.grid.is_size_required && self.trace.depends_on.has(Taint::GLOBAL_ID)
    }

    /// A kernel that has no use for a second group's ids may be meant for one group.
    pub(super) fn needs_other_groups(&self) -> bool {
        let used = self.trace.depends_on;
        self.setup.grid.global_size.is_some()
            || used.has(Taint::GROUP_ID)
            || used.has(Taint::GLOBAL_ID) && used.has(Taint::LOCAL_ID)
    }

    pub(super) fn query(&mut self, query: Query, inputs: &[Column]) -> Column {
        let (grid, wave) = (self.setup.grid, self.setup.wave_size as u64);
        let group = self.groups.last().copied().unwrap_or_default();
        let (counts, work_items) =
            ([0, 1, 2].map(|axis| self.group_count(axis)), grid.work_items() as u64);
        let of_grid = if grid.global_size.is_some() { Taint::NONE } else { Taint::GUESS };
        if let (Query::ImageExtent, [image, extent]) = (query, inputs) {
            let index = usize::from(image.at(0).object) * 3 + extent.number().unwrap_or(0) as usize;
            return Column::Same(
                Value::known(self.setup.guess.value(index, 32)).tainted(Taint::GUESS),
            );
        }
        self.trace.asks_about_waves |= matches!(
            query,
            Query::Lane | Query::WaveId | Query::WaveCount | Query::WaveSize | Query::LanesInWave
        );
        let answer = |lane: usize| {
            let Some(axis) = inputs[0].at(lane).number() else { return Value::UNTRACKED };
            let along =
                |values: [u64; 3], beyond| values.get(axis as usize).copied().unwrap_or(beyond);
            let (size, linear) = (along(grid.size, 1), lane as u64);
            let (number, taint) = match query {
                Query::LocalId => (along(grid.local_id(lane), 0), Taint::LOCAL_ID),
                Query::GlobalId => {
                    (along(group, 0) * size + along(grid.local_id(lane), 0), Taint::GLOBAL_ID)
                }
                Query::GroupId => (along(group, 0), Taint::GROUP_ID),
                Query::LocalSize => (size, Taint::NONE),
                Query::GlobalSize => (
                    grid.global_size.map_or(along(counts, 1) * size, |global| along(global, 1)),
                    of_grid,
                ),
                Query::GroupCount => (along(counts, 1), of_grid),
                Query::Dimensions => (grid.dimensions as u64, of_grid),
                Query::Lane => (linear % wave, Taint::LOCAL_ID),
                Query::WaveId => (linear / wave, Taint::LOCAL_ID),
                Query::WaveCount => (work_items.div_ceil(wave), Taint::NONE),
                Query::WaveSize | Query::ImageExtent => (wave, Taint::NONE),
                Query::LanesInWave => (wave.min(work_items - linear / wave * wave), Taint::NONE),
            };
            Value::known(number as i64).tainted(taint)
        };
        self.per_lane(answer)
    }

    /// `group` counts the groups that have been run. `names_group` has even the first one named.
    pub(super) fn work_item_name(&self, lane: usize, group: u8, names_group: bool) -> String {
        let name = format!("work-item {}", self.setup.grid.spell(self.setup.grid.local_id(lane)));
        name + &self.group_suffix(group, names_group)
    }

    pub(super) fn group_suffix(&self, group: u8, names_group: bool) -> String {
        match names_group || group != 0 {
            true => {
                format!(" of work-group {}", self.setup.grid.spell(self.groups[usize::from(group)]))
            }
            false => String::new(),
        }
    }
}
