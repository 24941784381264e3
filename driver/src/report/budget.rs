//! Compares a kernel with the bounds and the launch that the settings give it.

use wavelens_analysis::diagnostic::{Diagnostic, Message};
use wavelens_analysis::rules::WORK_GROUP_SIZE;
use wavelens_analysis::rules::compiler::{BUDGET, LOCAL_MEMORY};
use wavelens_codegen::Kernel;

use super::Report;

impl Report<'_> {
    pub fn broken_bounds(&self, kernel: &Kernel) -> Vec<Diagnostic> {
        let (budget, resources, name) = (
            self.analysis.settings.budget(&kernel.name, self.gpu),
            &kernel.resources,
            &kernel.name,
        );
        let bounded = [
            (resources.vgprs, budget.max_vgprs, "VGPRs"),
            (resources.sgprs, budget.max_sgprs, "SGPRs"),
            (resources.vgpr_spills + resources.sgpr_spills, budget.max_spills, "spills"),
            (resources.scratch_bytes, budget.max_scratch_bytes, "bytes of scratch"),
            (resources.lds_bytes, budget.max_lds_bytes, "bytes of LDS"),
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
        let gpus = || self.analysis.program.profile.gpus.such_that(|gpu| gpu == self.gpu);
        let report = |fault: String| {
            let message = Message::from(fault).advise(self.basis(kernel).labels().join("; "));
            BUDGET.at(self.range(kernel), gpus(), message)
        };
        let launch =
            self.impossible_launch(kernel).or_else(|| self.impossible_captured_launch(kernel));
        let launch = launch.map(|message| WORK_GROUP_SIZE.at(self.range(kernel), gpus(), message));
        let memory = self.excess_local_arguments(kernel);
        let memory = memory.map(|message| LOCAL_MEMORY.at(self.range(kernel), gpus(), message));
        over.chain(under).map(report).chain(launch).chain(memory).collect()
    }

    /// Whether the kernel has a bound on a figure that its GPU does not have.
    pub fn has_unchecked_bound(&self, kernel: &Kernel) -> bool {
        self.analysis.settings.budget(&kernel.name, self.gpu).min_occupancy.is_some()
            && self.model(kernel).is_none()
    }

    fn excess_local_arguments(&self, kernel: &Kernel) -> Option<Message> {
        let launch = self.launch(kernel);
        let bytes = u64::from(kernel.resources.lds_bytes) + u64::from(launch.local_bytes?);
        let (name, most) = (&kernel.name, self.gpu.local_memory);
        let cause = match self.analysis.settings.launch(name, true).local_bytes {
            Some(_) => "its `local_argument_bytes`",
            None => "the `local` arguments that the host was captured passing",
        };
        let fault = format!("with {cause}, `{name}` needs {bytes} bytes of local memory");
        (bytes > most.into())
            .then(|| Message::from(fault).advise(format!("a work-group can have {most}")))
    }

    /// A host sizes its groups for its device, so this holds only on the GPU that it was captured for.
    fn impossible_captured_launch(&self, kernel: &Kernel) -> Option<Message> {
        let (settings, name, most) =
            (&self.analysis.settings, &kernel.name, kernel.resources.most_work_items);
        let captured =
            settings.captured.as_ref().filter(|chosen| chosen.build().is_for(self.gpu))?;
        let size = captured.launch(name, most).work_items.filter(|size| *size > most)?;
        let is_in_force = kernel.resources.required_work_items.is_none()
            && settings.launch(name, false).work_items.is_none();
        let fault =
            format!("the host was captured launching `{name}` with {size} work-items in a group");
        is_in_force.then(|| {
            Message::from(fault).advise(format!(
                "the runtime allows it {most}, unless it has `reqd_work_group_size`"
            ))
        })
    }

    fn impossible_launch(&self, kernel: &Kernel) -> Option<Message> {
        let (settings, resources, name) =
            (&self.analysis.settings, &kernel.resources, &kernel.name);
        let size = settings.launch(name, false).work_items.filter(|_| self.gpu.is_amdgcn())?;
        let fault = format!("`{name}` cannot be launched with the `work_group_size` of {size}");
        // A size for all kernels is meant for those that the host launches, and that require none.
        let is_named = settings.sizes_groups_of(name);
        let advice = match resources.required_work_items {
            Some(required) if required != size && is_named => format!("it requires {required}"),
            None if size > resources.most_work_items && (is_named || !kernel.is_block()) => {
                format!(
                    "the runtime allows it {}, unless it has `reqd_work_group_size`",
                    resources.most_work_items
                )
            }
            _ => return None,
        };
        Some(Message::from(fault).advise(advice))
    }
}
