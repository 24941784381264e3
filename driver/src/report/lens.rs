//! The code lenses over a file's kernels.

use itertools::Itertools;
use wavelens_analysis::text::FileRange;
use wavelens_codegen::{Build, Kernel};

use super::text::printable;
use super::{Report, way_up};
use crate::figures::{Figures, KernelFigures};

pub struct Lens {
    /// In the focus.
    pub range: FileRange,
    pub title: String,
    pub kernel: String,
}

pub(super) fn change(now: u32, before: Option<u32>) -> String {
    before
        .filter(|before| *before != now)
        .map(|before| format!(" ({:+})", i64::from(now) - i64::from(before)))
        .unwrap_or_default()
}

impl Report<'_> {
    /// One over each kernel, and over each call that enqueues a block.
    pub fn lenses(&self, kernels: &[KernelFigures], baseline: Option<&Build>) -> Vec<Lens> {
        let places = kernels.iter().map(|kernel| self.place(kernel)).collect_vec();
        let sharing = places.iter().counts_by(FileRange::key);
        let mut lenses = Vec::new();
        for (kernel, place) in kernels.iter().zip(&places) {
            let before = baseline.and_then(|build| build.kernel(&kernel.name));
            let (name, title) =
                (&kernel.name, self.lens(&kernel.figures, before.map(|before| &**before)));
            let enqueues = kernel.figures.latest().map_or(&[][..], |compiled| &compiled.enqueues);
            let calls = enqueues.iter().filter_map(|enqueue| {
                Some((
                    self.call_range(enqueue)?,
                    format!("{title} · {name} · handle {}", enqueue.handle),
                ))
            });
            // Where one macro makes several kernels, their lenses share a line.
            let is_ambiguous = sharing[&place.key()] > 1 || !self.is_focus(&place.file.path);
            let over_kernel = (
                place.clone(),
                if is_ambiguous { format!("{title} · {name}") } else { title.clone() },
            );
            for (range, title) in calls.chain(enqueues.is_empty().then_some(over_kernel)) {
                // A kernel of an included file has its lens on the `#include`.
                let range = self.analysis.entry_point(&range);
                lenses.extend(range.map(|range| Lens { range, title, kernel: name.clone() }));
            }
        }
        lenses.sort_by_key(|lens| lens.range.line());
        lenses
    }

    /// `gfx1100 · 42 VGPRs (+6) · 30 SGPRs · 16/16 waves`, with the change from `baseline`, and the
    /// mark of any state but exact.
    pub fn lens(&self, figures: &Figures, baseline: Option<&Kernel>) -> String {
        const MOST_MARK_CHARACTERS: usize = 200;
        let parts = figures.latest().map(|kernel| self.lens_parts(kernel, baseline));
        let mark = figures.mark().map(|mark| mark.chars().take(MOST_MARK_CHARACTERS).collect());
        let parts =
            [self.gpu.name.clone()].into_iter().chain(parts.into_iter().flatten()).chain(mark);
        printable(&{ parts }.join(" · "))
    }

    fn lens_parts(&self, kernel: &Kernel, baseline: Option<&Kernel>) -> Vec<String> {
        let (now, before) = (&kernel.resources, baseline.map(|earlier| &earlier.resources));
        let figure = |unit: &str, get: fn(&wavelens_codegen::Resources) -> u32| {
            format!("{} {unit}{}", get(now), change(get(now), before.map(get)))
        };
        let unless_zero = |unit: &str, get: fn(&wavelens_codegen::Resources) -> u32| {
            (get(now) > 0 || before.is_some_and(|resources| get(resources) > 0))
                .then(|| figure(unit, get))
        };
        let mut parts = Vec::new();
        match self.occupancy(kernel) {
            None => parts.extend([
                figure("GPRs", |resources| resources.vgprs),
                format!("stack {}", now.stack_size.unwrap_or(0)),
            ]),
            Some(occupancy) => {
                parts.push(figure("VGPRs", |resources| resources.vgprs));
                parts.extend(unless_zero("AGPRs", |resources| resources.agprs));
                parts.push(figure("SGPRs", |resources| resources.sgprs));
                let earlier = baseline
                    .and_then(|earlier| self.occupancy(earlier))
                    .map(|occupancy| occupancy.waves);
                let mark = if earlier.is_some_and(|earlier| earlier > occupancy.waves) {
                    "⚠ "
                } else {
                    ""
                };
                let advice = way_up(&occupancy).map(|text| format!("; {text}")).unwrap_or_default();
                parts.push(format!(
                    "{mark}{}/{} waves{}{advice}",
                    occupancy.waves,
                    occupancy.most,
                    change(occupancy.waves, earlier)
                ));
            }
        }
        parts.extend(unless_zero("B LDS", |resources| resources.lds_bytes));
        parts.extend(unless_zero("B scratch", |resources| resources.scratch_bytes));
        let spills =
            |resources: &wavelens_codegen::Resources| resources.vgpr_spills + resources.sgpr_spills;
        let mark = if before.is_some_and(|resources| spills(resources) < spills(now)) {
            "⚠ "
        } else {
            ""
        };
        parts.extend(unless_zero("spills", spills).map(|text| format!("{mark}{text}")));
        parts.extend((!kernel.outside_calls.is_empty()).then(|| "includes an outside call".into()));
        parts.extend(self.variant_at(&self.analysis.focus.path));
        parts.extend(self.basis(kernel).labels());
        parts
    }
}
