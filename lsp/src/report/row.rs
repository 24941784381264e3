//! One kernel on one GPU, as `stats --format json` and `wavelens/stats` give it.

use serde::Serialize;
use wavelens_codegen::Kernel;
use wavelens_codegen::occupancy::Limiter;

use super::Report;
use super::basis::Basis;
use super::enqueue::EnqueueInfo;
use super::lines::LineFigures;

#[derive(Serialize)]
pub struct Row {
    pub file: String,
    pub line: u32,
    pub kernel: String,
    pub gpu: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub vgpr_spills: u32,
    pub sgpr_spills: u32,
    pub scratch_bytes: u32,
    pub lds_bytes: u32,
    pub wave_size: u32,
    /// This and the next three are null for the R600 family.
    pub occupancy: Option<u32>,
    pub occupancy_limiter: Option<Limiter>,
    pub max_occupancy: Option<u32>,
    pub work_group_size: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack_size: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outside_calls: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enqueued_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enqueue_symbol: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub enqueues: Vec<EnqueueInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_live_vgprs: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<Vec<LineFigures>>,
    #[serde(flatten)]
    pub basis: Basis,
    pub compiler: String,
    pub device_libraries: String,
}

impl Report<'_> {
    /// `spell` gives each file's name as the user should see it.
    pub fn row(&self, kernel: &Kernel, spell: &dyn Fn(&std::path::Path) -> String) -> Row {
        let (figures, range, occupancy) =
            (&kernel.figures, self.range(kernel), self.occupancy(kernel));
        let enqueues = self.enqueues(kernel);
        Row {
            file: spell(&range.file.path),
            line: range.line() + 1,
            kernel: kernel.name.clone(),
            gpu: self.gpu.name.clone(),
            variant: self.analysed.settings.variant.clone(),
            vgprs: figures.vgprs,
            agprs: figures.agprs,
            sgprs: figures.sgprs,
            vgpr_spills: figures.vgpr_spills,
            sgpr_spills: figures.sgpr_spills,
            scratch_bytes: figures.scratch_bytes,
            lds_bytes: figures.lds_bytes,
            wave_size: figures.wave_size,
            occupancy: occupancy.map(|own| own.waves),
            occupancy_limiter: occupancy.map(|own| own.limiter),
            max_occupancy: occupancy.map(|own| own.most),
            work_group_size: occupancy.map(|own| own.work_items),
            next_step: occupancy.as_ref().and_then(super::way_up),
            stack_size: figures.stack_size,
            outside_calls: kernel.outside_calls.clone(),
            enqueued_by: enqueues.first().map(|own| own.caller.clone()),
            enqueue_symbol: kernel.enqueues.first().map(|own| own.handle.clone()),
            enqueues,
            peak_live_vgprs: kernel.peak().map(|peak| peak.vgprs),
            lines: kernel.pressure.is_some().then(|| self.lines(kernel, spell)),
            basis: self.basis(kernel),
            compiler: self.compiler.clone(),
            device_libraries: self.libraries.clone(),
        }
    }
}
