//! What is said about compiled kernels, once for the editor and the command line.

pub mod baseline;
mod basis;
mod budget;
pub mod details;
mod enqueue;
pub mod html;
pub mod isa_document;
mod lens;
pub mod lines;
mod row;
mod stream;
pub mod table;

use std::path::Path;

pub use row::Row;
use wavelens_analysis::anchor::Places;
use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::source::FileRange;
use wavelens_codegen::occupancy::{Launch, Model, Occupancy};
use wavelens_codegen::{Argument, Kernel, Libraries};

use crate::project::{Analysed, Project};

/// A program on one GPU, against which that GPU's kernels are read.
pub struct Report<'a> {
    pub analysed: &'a Analysed,
    pub gpu: &'a Gpu,
    pub places: Places<'a>,
    /// Such as "LLVM 22.1.8".
    pub compiler: String,
    pub libraries: String,
    has_libclc: bool,
}

impl<'a> Report<'a> {
    pub fn new(
        project: &Project,
        analysed: &'a Analysed,
        gpu: usize,
        libraries: Option<&Libraries>,
    ) -> Self {
        let compiler = libraries
            .and_then(|_| project.compiler().llvm_version().ok())
            .map(|version| format!("LLVM {version}"));
        Self {
            analysed,
            gpu: &analysed.program.profile.gpus[gpu],
            places: Places::new(analysed.program.unit_of(gpu)),
            compiler: compiler.unwrap_or_default(),
            has_libclc: matches!(libraries, Some(Libraries::Libclc(_))),
            libraries: libraries.map(Libraries::to_string).unwrap_or_default(),
        }
    }

    pub fn range(&self, kernel: &Kernel) -> FileRange {
        kernel.range(&self.places).unwrap_or_else(|| self.analysed.program.start())
    }

    /// Whether the kernel belongs in a report on the focus: a header has only its own.
    pub fn is_shown(&self, kernel: &Kernel) -> bool {
        self.analysed.is_main() && self.analysed.settings.program.is_empty()
            || self.is_focus(&self.range(kernel).file.path)
    }

    pub fn is_focus(&self, path: &Path) -> bool {
        path.as_os_str() == self.analysed.focus.path.as_os_str()
    }

    /// The launch that the settings give, without a size that the kernel cannot be launched with.
    pub fn launch(&self, kernel: &Kernel, has_local_arguments: bool) -> Launch {
        let launch = self.analysed.settings.launch(&kernel.name, has_local_arguments);
        let work_items = launch.work_items.filter(|size| *size <= kernel.figures.most_work_items);
        Launch { work_items, ..launch }
    }

    pub fn model(&self, kernel: &Kernel) -> Option<Model> {
        let launch = self.launch(kernel, kernel.arguments.iter().any(Argument::is_local));
        Model::new(self.gpu, &self.analysed.program.profile.options, &kernel.figures, launch)
    }

    pub fn occupancy(&self, kernel: &Kernel) -> Option<Occupancy> {
        self.model(kernel).map(|model| model.occupancy())
    }

    pub fn provenance(&self) -> String {
        format!("{} with {}", self.compiler, self.libraries)
    }
}

/// "free 6 VGPRs for 9", or what limits a kernel that no single saving helps.
pub fn way_up(occupancy: &Occupancy) -> Option<String> {
    let limiter = occupancy.limiter.unit();
    let step =
        occupancy.next.map(|step| format!("free {} {limiter} for {}", step.free, step.waves));
    step.or_else(|| {
        (occupancy.waves < occupancy.most)
            .then(|| format!("limited by {}", limiter.trim_start_matches("bytes of ")))
    })
}
