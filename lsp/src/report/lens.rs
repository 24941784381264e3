//! The text of a kernel's code lens.

use wavelens_codegen::Kernel;

use super::{Report, way_up};

pub(super) fn change(now: u32, before: Option<u32>) -> String {
    before
        .filter(|before| *before != now)
        .map(|before| format!(" ({:+})", i64::from(now) - i64::from(before)))
        .unwrap_or_default()
}

impl Report<'_> {
    /// `gfx1100 · 42 VGPRs (+6) · 30 SGPRs · 16/16 waves`, with the change from `baseline`.
    pub fn lens(&self, kernel: &Kernel, baseline: Option<&Kernel>) -> String {
        let (now, before) = (&kernel.figures, baseline.map(|own| &own.figures));
        let figure = |unit: &str, get: fn(&wavelens_codegen::Figures) -> u32| {
            format!("{} {unit}{}", get(now), change(get(now), before.map(get)))
        };
        let unless_zero = |unit: &str, get: fn(&wavelens_codegen::Figures) -> u32| {
            (get(now) > 0 || before.is_some_and(|own| get(own) > 0)).then(|| figure(unit, get))
        };
        let mut parts = vec![self.gpu.name.clone()];
        match self.occupancy(kernel) {
            None => parts.extend([
                figure("GPRs", |own| own.vgprs),
                format!("stack {}", now.stack_size.unwrap_or(0)),
            ]),
            Some(occupancy) => {
                parts.push(figure("VGPRs", |own| own.vgprs));
                parts.extend(unless_zero("AGPRs", |own| own.agprs));
                parts.push(figure("SGPRs", |own| own.sgprs));
                let earlier = baseline.and_then(|own| self.occupancy(own)).map(|own| own.waves);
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
        parts.extend(unless_zero("B LDS", |own| own.lds_bytes));
        parts.extend(unless_zero("B scratch", |own| own.scratch_bytes));
        let spills = |own: &wavelens_codegen::Figures| own.vgpr_spills + own.sgpr_spills;
        let mark = if before.is_some_and(|own| spills(own) < spills(now)) { "⚠ " } else { "" };
        parts.extend(unless_zero("spills", spills).map(|text| format!("{mark}{text}")));
        parts.extend((!kernel.outside_calls.is_empty()).then(|| "includes an outside call".into()));
        parts.extend(self.analysed.settings.variant.clone());
        parts.extend(self.basis(kernel).labels());
        parts.join(" · ")
    }
}
