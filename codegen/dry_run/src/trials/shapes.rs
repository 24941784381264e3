//! The work-group shapes to try, where the launch does not give one.

use itertools::Itertools;

use crate::code::{Operand, Operation, Program, Query, Space, Variable};
use crate::launch::{GroupSize, Launch, MOST_WORK_ITEMS};
use crate::machine::{Grid, Parameter};

/// The runtime launches no more in a group, unless the kernel requires it.
const MOST_UNREQUIRED: u64 = 256;

type Shape = [u64; 3];

/// What a kernel's code has, whether or not it is reached.
#[derive(Default)]
pub struct Uses<'a> {
    local_id: [bool; 3],
    global_id: [bool; 3],
    group_id: [bool; 3],
    pub has_barrier: bool,
    pub has_local_memory: bool,
    local_arrays: Vec<&'a Variable>,
}

/// Each list is tried only if no shape of the ones before it fits the kernel.
pub struct Shapes {
    pub likely: Vec<Grid>,
    pub unlikely: Vec<Grid>,
    /// One work-item shows no race, but may be all that an array has room for.
    pub single: Option<Grid>,
}

impl<'a> Uses<'a> {
    pub fn of(program: &'a Program, kernel: u32, parameters: &[Parameter]) -> Self {
        let (mut uses, mut reached, mut next) = (Self::default(), vec![kernel], 0);
        let (mut variables, mut is_reached) = (Vec::new(), vec![false; program.functions.len()]);
        while let Some(function) =
            reached.get(next).map(|index| &program.functions[*index as usize])
        {
            next += 1;
            for step in function.blocks.iter().flat_map(|block| &block.steps) {
                variables.extend(step.inputs.iter().filter_map(|input| match input {
                    Operand::Variable(index) => Some(usize::from(*index)),
                    _ => None,
                }));
                let axes = match step.operation {
                    Operation::Query(Query::LocalId | Query::Lane | Query::WaveId) => {
                        &mut uses.local_id
                    }
                    Operation::Query(Query::GlobalId) => &mut uses.global_id,
                    Operation::Query(Query::GroupId) => &mut uses.group_id,
                    Operation::Call(callee)
                        if !std::mem::replace(&mut is_reached[callee as usize], true) =>
                    {
                        reached.push(callee);
                        continue;
                    }
                    Operation::Barrier
                    | Operation::Collective(_)
                    | Operation::AsyncCopy(_)
                    | Operation::Wait => {
                        uses.has_barrier = true;
                        continue;
                    }
                    _ => continue,
                };
                for (axis, is_used) in (0..).zip(axes) {
                    *is_used |= !matches!(step.inputs[0], Operand::Number(other) if other != axis);
                }
            }
        }
        let variables = variables.into_iter().unique().map(|index| &program.variables[index]);
        uses.local_arrays = variables.filter(|variable| variable.space == Space::Local).collect();
        uses.has_local_memory =
            !uses.local_arrays.is_empty() || parameters.iter().any(Parameter::is_local);
        uses
    }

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
                global_size: global_size
                    .map(|global| std::array::from_fn(|axis| global[axis].max(size[axis]))),
                is_repeated: std::array::from_fn(|axis| {
                    self.group_id[axis] || self.global_id[axis] && has_local_id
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
            None => self.usual_sizes(axes.len()),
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

    fn usual_sizes(&self, axes: usize) -> (Vec<Vec<u64>>, Vec<Vec<u64>>) {
        let list = |sizes: &[&[u64]]| sizes.iter().map(|sizes| sizes.to_vec()).collect_vec();
        let is_loose = !self.has_barrier && !self.has_local_memory;
        let (usual, unlikely) = match (axes, is_loose) {
            (0, _) => return (vec![Vec::new()], Vec::new()),
            (1, true) => return (list(&[&[64], &[3]]), list(&[&[2]])),
            (2, true) => return (list(&[&[8, 8], &[3, 3]]), list(&[&[2, 2], &[64, 1], &[1, 64]])),
            (_, true) => {
                return (list(&[&[4, 4, 4], &[2, 2, 2]]), list(&[&[64, 1, 1], &[8, 8, 1]]));
            }
            (1, false) if !self.has_local_memory => {
                return (list(&[&[64], &[16], &[4]]), list(&[&[2]]));
            }
            (1, false) => (list(&[&[64], &[256], &[128], &[32], &[16]]), list(&[&[8], &[4], &[2]])),
            (2, false) => (
                list(&[
                    &[16, 16],
                    &[8, 8],
                    &[32, 8],
                    &[16, 8],
                    &[8, 16],
                    &[8, 32],
                    &[32, 4],
                    &[64, 4],
                    &[16, 4],
                    &[4, 4],
                ]),
                list(&[&[64, 1], &[256, 1], &[16, 1], &[1, 64], &[1, 256], &[1, 16], &[2, 2]]),
            ),
            (_, false) => (
                list(&[&[4, 4, 4], &[8, 8, 4], &[8, 4, 2], &[4, 4, 16], &[2, 2, 2]]),
                list(&[&[16, 16, 1], &[8, 8, 1], &[64, 1, 1], &[256, 1, 1], &[1, 1, 64]]),
            ),
        };
        let of_array = |array: &&Variable| match (axes, &array.lengths[..]) {
            (1, lengths) => lengths.iter().map(|length| vec![*length]).collect_vec(),
            (2, &[rows, columns]) => {
                vec![vec![rows.min(columns); 2], vec![columns, rows], vec![rows, columns]]
            }
            (2, &[length]) if length.isqrt().pow(2) == length => vec![vec![length.isqrt(); 2]],
            (3, &[depth, rows, columns]) => vec![vec![columns, rows, depth]],
            _ => Vec::new(),
        };
        let fits = |sizes: &Vec<u64>| {
            sizes.iter().all(|size| (2..=MOST_UNREQUIRED).contains(size))
                && (8..=MOST_UNREQUIRED).contains(&sizes.iter().product())
        };
        let of_arrays = self.local_arrays.iter().flat_map(of_array).filter(fits).unique().take(4);
        (of_arrays.chain(usual).collect(), unlikely)
    }
}

/// The ways to arrange this many work-items along the axes: the even ones, and those that are flat.
fn splits(count: u64, axes: usize) -> (Vec<Vec<u64>>, Vec<Vec<u64>>) {
    let divisors = (1..=count).filter(|divisor| count.is_multiple_of(*divisor)).collect_vec();
    let all = std::iter::repeat_n(divisors, axes).multi_cartesian_product();
    let all = all.filter(|sizes| sizes.iter().product::<u64>() == count);
    let evenest_first = all.sorted_by_key(|sizes| (sizes.iter().sum::<u64>(), count - sizes[0]));
    let (even, flat): (Vec<_>, Vec<_>) =
        evenest_first.partition(|sizes| axes == 1 || !sizes.contains(&1));
    if even.is_empty() {
        (flat, Vec::new())
    } else {
        (even.into_iter().take(8).collect(), flat.into_iter().take(8).collect())
    }
}
