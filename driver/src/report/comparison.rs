//! What another compiler does to the same kernels.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::row::{MissingRow, Row, Saved};

/// Gives each row of a later compiler the figures of the `first`, and tells the first one's rows which
/// compilers give none.
pub(super) fn pair(rows: &mut [Row], missing: &[MissingRow], first: &str) {
    let key =
        |row: &Row| (row.file.clone(), row.kernel.clone(), row.gpu.clone(), row.variant.clone());
    let firsts = rows.iter().filter(|row| row.compiler == first);
    let firsts: FxHashMap<_, _> = firsts.map(|row| (key(row), Saved::from(row))).collect();
    for row in rows.iter_mut().filter(|row| row.compiler != first) {
        row.against = firsts.get(&key(row)).cloned();
    }
    let lacking = missing.iter().filter_map(|row| {
        let key = (row.file.clone(), row.kernel.clone(), row.gpu.clone(), row.variant.clone());
        Some((key, row.compiler.clone()?))
    });
    let lacking = lacking.unique().into_group_map();
    for row in rows.iter_mut().filter(|row| row.compiler == first) {
        row.lost_with = lacking.get(&key(row)).cloned().unwrap_or_default();
    }
}

/// A change from the first compiler. The order puts the worst last.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Harm {
    is_lost: bool,
    lost_waves: u32,
    new_spills: u32,
    gained_waves: u32,
    is_different: bool,
    more_vgprs: u32,
}

impl Harm {
    pub fn of(row: &Row) -> Self {
        let unchanged = Self { is_lost: !row.lost_with.is_empty(), ..Self::default() };
        let Some(old) = &row.against else { return unchanged };
        let (waves, old_waves) = (row.occupancy.unwrap_or(0), old.occupancy.unwrap_or(0));
        let (spills, old_spills) =
            (row.vgpr_spills + row.sgpr_spills, old.vgpr_spills + old.sgpr_spills);
        Self {
            is_lost: false,
            lost_waves: old_waves.saturating_sub(waves),
            new_spills: spills.saturating_sub(old_spills),
            gained_waves: waves.saturating_sub(old_waves),
            is_different: (
                row.vgprs,
                row.agprs,
                row.sgprs,
                spills,
                row.scratch_bytes,
                row.lds_bytes,
            ) != (
                old.vgprs,
                old.agprs,
                old.sgprs,
                old_spills,
                old.scratch_bytes,
                old.lds_bytes,
            ),
            more_vgprs: row.vgprs.saturating_sub(old.vgprs),
        }
    }

    pub fn words(self) -> Option<&'static str> {
        match (self.lost_waves > 0, self.new_spills > 0) {
            (true, true) => Some("⚠ loses waves and spills more"),
            (true, false) => Some("⚠ loses waves"),
            (false, true) => Some("⚠ spills more"),
            (false, false) => None,
        }
    }
}

/// One line, of the kernels on each GPU that `later` built.
pub(super) fn summary(rows: &[Row], missing: &[MissingRow], first: &str, later: &str) -> String {
    let compared = rows.iter().filter(|row| row.compiler == later && row.against.is_some());
    let harms = compared.map(Harm::of).collect_vec();
    let count = |holds: fn(&Harm) -> bool| harms.iter().filter(|harm| holds(harm)).count();
    let lacking =
        |compiler| missing.iter().filter(|row| row.compiler.as_deref() == Some(compiler)).count();
    let counts = [
        ("fewer waves", count(|harm| harm.lost_waves > 0)),
        ("more spills", count(|harm| harm.new_spills > 0)),
        ("more waves", count(|harm| harm.gained_waves > 0)),
        (
            "other changes",
            count(|harm| {
                harm.is_different && harm.lost_waves + harm.new_spills + harm.gained_waves == 0
            }),
        ),
        ("the same figures", count(|harm| *harm == Harm::default())),
    ];
    let counts = counts.map(|(what, count)| format!("{count} with {what}")).join(", ");
    let uncompared = [first, later].into_iter().filter(|compiler| lacking(compiler) > 0);
    let uncompared = uncompared
        .map(|compiler| format!("; {} without figures from {compiler}", lacking(compiler)));
    format!(
        "From {first} to {later}, of {} compared: {counts}{}.",
        harms.len(),
        uncompared.collect::<String>()
    )
}
