//! The group sizes that a host may have chosen, along the axes that a kernel uses.

use itertools::Itertools;

use super::uses::Uses;
use crate::code::Variable;
use crate::launch::MOST_UNREQUIRED;

type Sizes = Vec<Vec<u64>>;

fn list(text: &str) -> Sizes {
    let sizes = |shape: &str| shape.split('x').filter_map(|size| size.parse().ok()).collect();
    text.split(' ').map(sizes).collect()
}

/// The likely ones, and the unlikely ones.
pub fn usual_sizes(uses: &Uses, axes: usize) -> (Sizes, Sizes) {
    // Without barriers or local memory only the grid matters, and that may be tiny or oblong.
    let is_loose = !uses.has_barrier && !uses.has_local_memory;
    let (usual, unlikely) = match axes {
        0 => return (vec![Vec::new()], Vec::new()),
        1 if is_loose => ("64 3", "2"),
        2 if is_loose => ("8x8 3x3 16x4 4x16", "2x2 64x1 1x64"),
        _ if is_loose => ("4x4x4 2x2x2", "64x1x1 8x8x1"),
        1 if !uses.has_local_memory => ("64 16 4", "2"),
        1 => ("64 256 128 32 16", "512 1024 8 4 2"),
        2 => (
            "16x16 8x8 32x8 16x8 8x16 8x32 32x4 64x4 16x4 4x4",
            "32x32 32x16 64x1 256x1 16x1 1x64 1x256 1x16 2x2",
        ),
        _ => ("4x4x4 8x8x4 8x4x2 4x4x16 2x2x2", "16x16x1 8x8x1 64x1x1 256x1x1 1x1x64"),
    };
    let is_possible = |sizes: &Vec<u64>| {
        sizes.len() == axes
            && sizes.iter().all(|size| (2..=MOST_UNREQUIRED).contains(size))
            && (8..=MOST_UNREQUIRED).contains(&sizes.iter().product())
    };
    let arrays = uses.local_arrays.iter();
    let whole = arrays.clone().flat_map(|array| filling(array, axes)).filter(is_possible).unique();
    let parts = arrays.flat_map(|array| within(array, axes));
    let multiples = uses.divisors.iter().map(|divisor| vec![MOST_UNREQUIRED / divisor * divisor]);
    let odd = multiples.take(3).chain(parts).filter(is_possible).unique();
    (whole.take(4).chain(list(usual)).collect(), odd.take(8).chain(list(unlikely)).collect())
}

/// With one element for each work-item.
fn filling(array: &Variable, axes: usize) -> Sizes {
    match (axes, &array.lengths[..]) {
        (1, lengths) => lengths.iter().map(|length| vec![*length]).collect(),
        (2, &[rows, columns]) => {
            vec![vec![rows.min(columns); 2], vec![columns, rows], vec![rows, columns]]
        }
        (2, &[length]) if length.isqrt().pow(2) == length => vec![vec![length.isqrt(); 2]],
        (3, &[depth, rows, columns]) => vec![vec![columns, rows, depth]],
        _ => Vec::new(),
    }
}

/// With several elements for each work-item, or a border.
fn within(array: &Variable, axes: usize) -> Sizes {
    let smaller = |(parts, border): (u64, u64)| {
        array
            .lengths
            .iter()
            .rev()
            .take(axes)
            .map(|length| length.saturating_sub(border) / parts)
            .collect()
    };
    [(2, 0), (3, 0), (4, 0), (1, 1), (1, 2), (1, 4)].map(smaller).into()
}

/// The ways to arrange this many work-items along the axes: the even ones, and those that are flat.
pub fn splits(count: u64, axes: usize) -> (Sizes, Sizes) {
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
