//! Compares a kernel with the bounds that wavelens.toml sets.

use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::rules::compiler::BUDGET;
use wavelens_codegen::Kernel;

use super::Report;

impl Report<'_> {
    pub fn broken_budgets(&self, kernel: &Kernel) -> Vec<Diagnostic> {
        let (budget, figures, name) =
            (self.analysed.settings.budget(&kernel.name), &kernel.figures, &kernel.name);
        let bounded = [
            (figures.vgprs, budget.max_vgprs, "VGPRs"),
            (figures.sgprs, budget.max_sgprs, "SGPRs"),
            (figures.vgpr_spills + figures.sgpr_spills, budget.max_spills, "spills"),
            (figures.scratch_bytes, budget.max_scratch_bytes, "bytes of scratch"),
            (figures.lds_bytes, budget.max_lds_bytes, "bytes of LDS"),
        ];
        let over = bounded.into_iter().filter_map(|(used, most, unit)| {
            most.filter(|most| used > *most)
                .map(|most| format!("`{name}` has {used} {unit}, over its budget of {most}"))
        });
        let waves =
            budget.min_occupancy.and_then(|least| Some((self.occupancy(kernel)?.waves, least)));
        let under = waves.filter(|(waves, least)| waves < least).map(|(waves, least)| {
            format!("`{name}` has an occupancy of {waves} waves, under its budget of {least}")
        });
        let gpus = || self.analysed.program.profile.gpus.such_that(|gpu| gpu == self.gpu);
        over.chain(under).map(|message| BUDGET.at(self.range(kernel), gpus(), message)).collect()
    }
}
