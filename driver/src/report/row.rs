//! One kernel on one GPU, as `stats --format json` and `wavelens/stats` give it.

use serde::{Deserialize, Serialize};
use wavelens_codegen::cost::Mix;
use wavelens_codegen::occupancy::Limiter;

use super::Report;
use super::basis::Basis;
use super::enqueue::EnqueueInfo;
use super::lines::LineFigures;
use crate::figures::{KernelFigures, State};

#[derive(Serialize)]
pub struct Row {
    pub file: String,
    pub line: u32,
    pub kernel: String,
    pub gpu: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// Exact or provisional.
    pub state: State,
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub vgpr_spills: u32,
    pub sgpr_spills: u32,
    pub scratch_bytes: u32,
    pub lds_bytes: u32,
    pub wave_size: u32,
    pub instructions: Mix,
    pub code_bytes: Option<u32>,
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
    /// Where several compilers are compared, the first one's figures for this kernel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Saved>,
    /// In the first compiler's row, those that give the kernel no figures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lost_with: Vec<String>,
}

/// The part of a row that others are compared with. Baseline files store it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    pub file: String,
    pub kernel: String,
    pub gpu: String,
    pub variant: Option<String>,
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub vgpr_spills: u32,
    pub sgpr_spills: u32,
    pub scratch_bytes: u32,
    pub lds_bytes: u32,
    pub occupancy: Option<u32>,
    pub compiler: String,
}

impl From<&Row> for Saved {
    fn from(row: &Row) -> Self {
        Self {
            file: row.file.clone(),
            kernel: row.kernel.clone(),
            gpu: row.gpu.clone(),
            variant: row.variant.clone(),
            vgprs: row.vgprs,
            agprs: row.agprs,
            sgprs: row.sgprs,
            vgpr_spills: row.vgpr_spills,
            sgpr_spills: row.sgpr_spills,
            scratch_bytes: row.scratch_bytes,
            lds_bytes: row.lds_bytes,
            occupancy: row.occupancy,
            compiler: row.compiler.clone(),
        }
    }
}

/// A kernel that has no figures of its present text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MissingRow {
    pub file: String,
    pub kernel: String,
    pub gpu: String,
    pub variant: Option<String>,
    /// `None` unless several are chosen.
    pub compiler: Option<String>,
    pub reason: String,
}

impl Report<'_> {
    /// `has_lines` adds the pressure, and `spell` gives each file's name as the user should see it.
    pub fn row(
        &self,
        named: &KernelFigures,
        has_lines: bool,
        spell: &dyn Fn(&std::path::Path) -> String,
    ) -> Result<Row, Box<MissingRow>> {
        let Some(kernel) = named.figures.current() else {
            return Err(Box::new(MissingRow {
                file: spell(&self.place(named).file.written_path()),
                kernel: named.name.clone(),
                gpu: self.gpu.name.clone(),
                variant: self.variant_at(&self.place(named).file.path),
                compiler: self.compiler.clone(),
                reason: named.figures.reason().map(ToString::to_string).unwrap_or_default(),
            }));
        };
        let (resources, range, occupancy) =
            (&kernel.resources, self.range(kernel).written(), self.occupancy(kernel));
        let enqueues = self.enqueues(kernel);
        Ok(Row {
            state: named.figures.state(),
            file: spell(&range.file.path),
            line: range.line().number(),
            kernel: kernel.name.clone(),
            gpu: self.gpu.name.clone(),
            variant: self.variant_at(&range.file.path),
            vgprs: resources.vgprs,
            agprs: resources.agprs,
            sgprs: resources.sgprs,
            vgpr_spills: resources.vgpr_spills,
            sgpr_spills: resources.sgpr_spills,
            scratch_bytes: resources.scratch_bytes,
            lds_bytes: resources.lds_bytes,
            wave_size: resources.wave_size,
            instructions: Mix::of(kernel.listing.instructions()),
            code_bytes: kernel.code_bytes,
            occupancy: occupancy.map(|occupancy| occupancy.waves),
            occupancy_limiter: occupancy.map(|occupancy| occupancy.limiter),
            max_occupancy: occupancy.map(|occupancy| occupancy.most),
            work_group_size: occupancy.map(|occupancy| occupancy.work_items),
            next_step: occupancy.as_ref().and_then(super::way_up),
            stack_size: resources.stack_size,
            outside_calls: kernel.outside_calls.clone(),
            enqueued_by: enqueues.first().map(|enqueue| enqueue.caller.clone()),
            enqueue_symbol: kernel.enqueues.first().map(|enqueue| enqueue.handle.clone()),
            enqueues,
            peak_live_vgprs: kernel.peak().filter(|_| has_lines).map(|peak| peak.vgprs),
            lines: (has_lines && kernel.pressure.is_some()).then(|| self.lines(kernel, spell)),
            basis: self.basis(kernel),
            compiler: self.compiler.as_ref().unwrap_or(&kernel.toolchain.compiler).clone(),
            against: None,
            lost_with: Vec::new(),
            device_libraries: kernel.toolchain.libraries.to_string(),
        })
    }
}
