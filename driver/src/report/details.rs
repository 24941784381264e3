//! All of a kernel's figures, for its hover and for `stats --details`.

use itertools::Itertools;
use wavelens_analysis::ide::{Block, Markup};
use wavelens_codegen::cost::Mix;
use wavelens_codegen::isa::Line;
use wavelens_codegen::{Argument, Kernel, Resources};

use super::{Report, way_up};
use crate::figures::Figures;

fn row(cells: &[&str]) -> Vec<String> {
    cells.iter().map(|cell| (*cell).into()).collect()
}

/// The first few instructions, and how many are left out.
pub fn excerpt(lines: &[&Line], most: usize) -> Block {
    let rest = (lines.len() > most).then(|| format!("; {} more", lines.len() - most));
    Block::Code {
        language: "gcn",
        text: lines.iter().take(most).map(|line| line.text.to_string()).chain(rest).join("\n"),
    }
}

/// One row for each GPU.
pub fn comparison(columns: &[(Report, Figures)]) -> Block {
    let mut heading = row(&["GPU", "VGPRs", "AGPRs", "SGPRs", "Waves", "LDS", "Scratch", "Spills"]);
    let has_marks = columns.iter().any(|(_, figures)| figures.mark().is_some());
    heading.extend(has_marks.then(|| "State".into()));
    let cells = |report: &Report, kernel: &Kernel| {
        let Resources {
            vgprs,
            agprs,
            sgprs,
            lds_bytes,
            scratch_bytes,
            vgpr_spills,
            sgpr_spills,
            ..
        } = kernel.resources;
        let waves = report
            .occupancy(kernel)
            .map_or("-".into(), |occupancy| format!("{}/{}", occupancy.waves, occupancy.most));
        let spills = format!("{vgpr_spills} V, {sgpr_spills} S");
        vec![
            vgprs.to_string(),
            agprs.to_string(),
            sgprs.to_string(),
            waves,
            format!("{lds_bytes} B"),
            format!("{scratch_bytes} B"),
            spills,
        ]
    };
    let rows = columns.iter().map(|(report, figures)| {
        let cells =
            figures.current().map_or_else(|| row(&["-"; 7]), |kernel| cells(report, kernel));
        let mark = has_marks.then(|| figures.mark().unwrap_or("exact".into()));
        [report.gpu.name.clone()].into_iter().chain(cells).chain(mark).collect()
    });
    Block::Table([heading].into_iter().chain(rows).collect())
}

impl Report<'_> {
    pub fn details(&self, kernel: &Kernel, markup: &mut Markup) {
        let (resources, options) = (&kernel.resources, &self.places.unit.profile.options);
        let mut facts = Vec::new();
        if let Some(occupancy) = self.occupancy(kernel) {
            let advice = way_up(&occupancy).map(|text| format!("; {text}")).unwrap_or_default();
            let launch = self.launch(kernel);
            let origin = match (resources.required_work_items, launch.work_items) {
                (Some(_), _) => "as the kernel requires",
                (_, Some(_)) => "from work_group_size",
                _ => "assumed; set work_group_size for yours",
            };
            let mode = self
                .gpu
                .shader()
                .filter(|shader| shader.has_wgp)
                .map_or("", |_| if options.cu_mode() { ", CU mode" } else { ", WGP mode" });
            facts.push(format!(
                "Occupancy on {}: {}/{} waves{advice}.",
                self.gpu.name, occupancy.waves, occupancy.most
            ));
            facts.push(format!(
                "Wave{}{mode}, work-groups of {} ({origin}).",
                resources.wave_size, occupancy.work_items
            ));
            if kernel.arguments.iter().any(Argument::is_local) {
                facts.push(launch.local_bytes.map_or(
                    "Its local arguments are not counted; set local_argument_bytes.".into(),
                    |bytes| format!("Its local arguments count as {bytes} B."),
                ));
            }
        }
        facts.extend(
            resources
                .stack_size
                .map(|entries| format!("{} GPRs, and a stack size of {entries}.", resources.vgprs)),
        );
        facts.extend(resources.has_dynamic_stack.then(|| {
            "Its stack has no fixed size, so the scratch figure is only the least.".into()
        }));
        facts.extend(kernel.outside_calls.iter().map(|name| {
            format!("The figures include an outside call, to {name}, which the runtime links.")
        }));
        facts.extend(self.basis(kernel).sentences());
        facts.push(format!(
            "{} instructions{}: {}.",
            kernel.listing.instructions().count(),
            kernel.code_bytes.map(|bytes| format!(" in {bytes} bytes")).unwrap_or_default(),
            Mix::of(kernel.listing.instructions())
        ));
        markup.text(facts.join("\n"));
        self.describe_enqueues(kernel, markup);
        self.describe_arguments(kernel, markup);
    }

    fn describe_arguments(&self, kernel: &Kernel, markup: &mut Markup) {
        let unit = self.places.unit;
        let decl = unit
            .kernels()
            .find(|written| written.decl.name_text() == kernel.name)
            .map(|written| written.decl);
        let name = |index: usize| Some(unit.globals.decls[*decl?.members.get(index)?].name_text());
        let (hidden, passed): (Vec<&Argument>, Vec<&Argument>) =
            kernel.arguments.iter().partition(|argument| argument.is_hidden());
        let rows = passed.iter().enumerate().map(|(index, argument)| {
            let label = [argument.type_name.as_deref(), name(index).as_deref()]
                .into_iter()
                .flatten()
                .join(" ");
            let space = argument.address_space.clone().unwrap_or(argument.kind.replace('_', " "));
            vec![label, argument.offset.to_string(), argument.size.to_string(), space]
        });
        if !passed.is_empty() {
            markup.0.push(Block::Table(
                [row(&["Argument", "Offset", "Size", "Space"])].into_iter().chain(rows).collect(),
            ));
        }
        // The launch's own sizes and offsets come with nearly every kernel.
        let is_routine = |argument: &&Argument| {
            ["block_count", "group_size", "remainder", "global_offset", "grid_dims"]
                .iter()
                .any(|part| argument.kind.contains(part))
        };
        if let Some(first) = hidden.first() {
            let notable = hidden
                .iter()
                .copied()
                .filter(|argument| !is_routine(argument))
                .map(|argument| format!("; {} at {}", argument.kind, argument.offset))
                .join("");
            markup.text(format!(
                "The runtime adds hidden arguments from offset {}{notable}.",
                first.offset
            ));
        }
    }
}
