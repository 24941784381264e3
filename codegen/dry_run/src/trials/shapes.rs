//! The work-group shapes to try, where the launch does not give one.

use itertools::Itertools;

use super::sizes::{splits, usual_sizes};
use super::uses::Uses;
use crate::launch::{GroupSize, Launch, MOST_WORK_ITEMS};
use crate::machine::Grid;

type Shape = [u64; 3];

/// Each list is tried only if no shape of the ones before it fits the kernel.
pub struct Shapes {
    pub likely: Vec<Grid>,
    pub unlikely: Vec<Grid>,
    /// One work-item shows no race, but may be all that an array has room for.
    pub single: Option<Grid>,
}

impl Uses<'_> {
    /// Fails for a launch that is too large to run.
    pub fn shapes(&self, required: Option<Shape>, launch: &Launch) -> Result<Shapes, String> {
        let padded = |sizes: &[u64]| -> Shape {
            std::array::from_fn(|axis| sizes.get(axis).map_or(1, |size| (*size).clamp(1, 1 << 40)))
        };
        let global_size = (!launch.global_size.is_empty()).then(|| padded(&launch.global_size));
        let has_local_id = self.local_id.contains(&true);
        let grid = |size: Shape, is_size_known| {
            let is_used =
                |axis: usize| size[axis] > 1 || self.global_id[axis] || self.group_id[axis];
            Grid {
                size,
                is_size_known,
                is_sampled_once: false,
                is_size_required: required.is_some(),
                global_size: global_size
                    .map(|global| std::array::from_fn(|axis| global[axis].max(size[axis]))),
                is_repeated: std::array::from_fn(|axis| {
                    self.group_id[axis]
                        || self.global_id[axis] && (has_local_id || required.is_some())
                }),
                dimensions: (0..3)
                    .rfind(|axis| is_used(*axis))
                    .map_or(1, |last| last + 1)
                    .max(launch.global_size.len().min(3)),
            }
        };
        let axes = (0..3)
            .filter(|axis| if has_local_id { self.local_id[*axis] } else { self.global_id[*axis] });
        let axes = axes.collect_vec();
        let is_for_one = axes.is_empty()
            && !self.group_id.contains(&true)
            && !self.has_barrier
            && !self.has_local_memory;
        if is_for_one && launch.is_for_all_kernels && required.is_none() {
            let single = Grid { global_size: None, dimensions: 1, ..grid([1; 3], false) };
            return Ok(Shapes { likely: vec![single], unlikely: Vec::new(), single: None });
        }
        let given = match &launch.group_size {
            GroupSize::Shape(sizes) => Some(padded(sizes)),
            GroupSize::WorkItems(count)
                if launch.global_size.len() == 1 || axes.iter().all(|axis| *axis == 0) =>
            {
                Some(padded(&[*count]))
            }
            _ => None,
        };
        let count =
            if let GroupSize::WorkItems(count) = launch.group_size { Some(count) } else { None };
        let work_items =
            |size: &Shape| size.iter().fold(1, |all: u64, size| all.saturating_mul(*size));
        let fixed = required.map(|required| padded(&required)).or(given);
        if fixed.as_ref().map(work_items).or(count).is_some_and(|count| count > MOST_WORK_ITEMS) {
            return Err(format!("its limit of {MOST_WORK_ITEMS} work-items in a group"));
        }
        if let Some(size) = fixed {
            return Ok(Shapes {
                likely: vec![grid(size, true)],
                unlikely: Vec::new(),
                single: None,
            });
        }

        let (likely, unlikely) = match count {
            Some(count) => splits(count, axes.len()),
            None => usual_sizes(self, axes.len()),
        };
        let grids = |sizes: Vec<Vec<u64>>| {
            let placed = sizes.into_iter().map(|sizes| -> Shape {
                let size = |axis| {
                    axes.iter().position(|each| *each == axis).map_or(1, |index| sizes[index])
                };
                // A group's size divides the grid's.
                let fitted = |axis: usize| {
                    (1..=size(axis)).rfind(|size| {
                        global_size.is_none_or(|global| global[axis].is_multiple_of(*size))
                    })
                };
                std::array::from_fn(|axis| fitted(axis).unwrap_or(1))
            });
            placed.unique().map(|size| grid(size, false)).collect_vec()
        };
        Ok(Shapes {
            likely: grids(likely),
            unlikely: grids(unlikely),
            single: count.is_none().then(|| grid([1; 3], false)),
        })
    }
}
