//! What is said about compiled kernels, once for the editor and the command line.

pub mod baseline_file;
mod basis;
mod budget;
mod comparison;
pub mod details;
mod enqueue;
pub mod gpus;
pub mod html;
pub mod isa_document;
mod lens;
pub mod lines;
mod row;
pub mod sheet;
pub mod table;
pub mod text;

use std::path::Path;

use itertools::Itertools;
pub use lens::Lens;
pub use row::{MissingRow, Row};
use wavelens_analysis::anchor::Places;
use wavelens_analysis::gpu::{Gpu, GpuId};
use wavelens_analysis::text::FileRange;
use wavelens_codegen::occupancy::{Launch, Model, Occupancy};
use wavelens_codegen::{Argument, Kernel};

use crate::figures::KernelFigures;
use crate::project::Analysis;

/// A program on one GPU, against which that GPU's kernels are read.
pub struct Report<'a> {
    pub analysis: &'a Analysis,
    pub gpu: &'a Gpu,
    pub places: Places<'a>,
    /// The defines that a sweep gives this build.
    pub swept: Vec<String>,
    /// `None` unless several are chosen.
    pub compiler: Option<String>,
}

impl<'a> Report<'a> {
    pub fn new(analysis: &'a Analysis, gpu: GpuId) -> Self {
        let places = Places::new(analysis.program.unit_of(gpu));
        Self {
            analysis,
            gpu: &analysis.program.profile.gpus[gpu],
            places,
            swept: Vec::new(),
            compiler: analysis.compilers.label_among_several(),
        }
    }

    /// Where a kernel is written, whether or not it has figures.
    pub fn place(&self, kernel: &KernelFigures) -> FileRange {
        let unit = self.places.unit;
        let written = unit.kernels().find(|written| written.decl.name_text() == kernel.name);
        let range = written.map(|written| unit.name_range(written.decl));
        let range = range.or_else(|| kernel.figures.latest()?.range(&self.places));
        range.unwrap_or_else(|| self.analysis.program.start())
    }

    pub fn range(&self, kernel: &Kernel) -> FileRange {
        kernel.range(&self.places).unwrap_or_else(|| self.analysis.program.start())
    }

    /// Whether the kernel belongs in a report on the focus: a header has only its own.
    pub fn is_shown(&self, kernel: &KernelFigures) -> bool {
        self.analysis.is_whole || self.is_focus(&self.place(kernel).file.path)
    }

    /// What tells this build from the others of `file`.
    pub fn variant_at(&self, file: &Path) -> Option<String> {
        let chosen = self.analysis.settings.variant_at(file);
        Some(chosen.iter().chain(&self.swept).join(" ")).filter(|label| !label.is_empty())
    }

    pub fn is_focus(&self, path: &Path) -> bool {
        path.as_os_str() == self.analysis.focus.path.as_os_str()
    }

    /// The launch that the settings give, or else the capture, without a size that the kernel cannot be
    /// launched with.
    pub fn launch(&self, kernel: &Kernel) -> Launch {
        let (settings, has_local_arguments) =
            (&self.analysis.settings, kernel.arguments.iter().any(Argument::is_local));
        let set = settings.launch(&kernel.name, has_local_arguments);
        let captured = settings.captured.as_ref().map(|chosen| {
            let launch = chosen.launch(&kernel.name, kernel.resources.most_work_items);
            // A host sizes these for its device, and another device may have more room.
            let fits = |bytes: &u32| {
                chosen.build().is_for(self.gpu)
                    || bytes.saturating_add(kernel.resources.lds_bytes) <= self.gpu.local_memory
            };
            Launch {
                local_bytes: launch.local_bytes.filter(fits).filter(|_| has_local_arguments),
                ..launch
            }
        });
        let captured = captured.unwrap_or_default();
        let work_items = set.work_items.or(captured.work_items);
        Launch {
            work_items: work_items.filter(|size| *size <= kernel.resources.most_work_items),
            local_bytes: set.local_bytes.or(captured.local_bytes),
        }
    }

    pub fn model(&self, kernel: &Kernel) -> Option<Model> {
        let launch = self.launch(kernel);
        Model::new(self.gpu, &self.places.unit.profile.options, &kernel.resources, launch)
    }

    pub fn occupancy(&self, kernel: &Kernel) -> Option<Occupancy> {
        self.model(kernel).map(|model| model.occupancy())
    }
}

pub fn provenance(kernel: &Kernel) -> String {
    format!("{} with {}", kernel.toolchain.compiler, kernel.toolchain.libraries)
}

/// "free 6 VGPRs for 9", or what limits a kernel that no single saving helps.
pub fn way_up(occupancy: &Occupancy) -> Option<String> {
    let limiters =
        [occupancy.limiter].into_iter().chain(occupancy.tied).map(|limiter| limiter.unit());
    let amount = |(free, unit): (u32, &str)| {
        format!("{free} {}", if free == 1 { unit.replacen('s', "", 1) } else { unit.into() })
    };
    let step = occupancy.next.map(|step| {
        let amounts = [step.free].into_iter().chain(step.free_of_tied).zip(limiters.clone());
        format!("free {} for {}", amounts.map(amount).join(" and "), step.waves)
    });
    let names = || limiters.map(|unit| unit.trim_start_matches("bytes of ")).join(" and ");
    step.or_else(|| (occupancy.waves < occupancy.most).then(|| format!("limited by {}", names())))
}
