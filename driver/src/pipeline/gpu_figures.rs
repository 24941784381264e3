//! All of a snapshot's kernels on one GPU, as the pipeline hands them to a view.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::gpu::GpuId;
use wavelens_analysis::semantic::ItemId;
use wavelens_analysis::text::FileRange;
use wavelens_codegen::Kernel;
use wavelens_codegen::isa::Line;

use super::snapshot::Snapshot;
use crate::figures::{Figures, KernelFigures, Reason};
use crate::project::Analysis;
use crate::report::Report;
use crate::report::lines::LineFigures;

pub struct GpuFigures {
    /// Its analysis has been made.
    pub snapshot: Arc<Snapshot>,
    /// An index into the chosen GPUs.
    pub gpu: GpuId,
    pub kernels: Vec<KernelFigures>,
    /// Why none is exact, if that is so.
    pub obstacle: Option<Reason>,
    /// Whether something has changed on disk, so that the snapshot must be made again.
    pub is_outdated: bool,
}

impl GpuFigures {
    pub fn analysis(&self) -> &Analysis {
        self.snapshot.analysis().expect("figures are read from an analysed snapshot")
    }

    pub fn report(&self) -> Report<'_> {
        Report::new(self.analysis(), self.gpu)
    }

    /// A kernel that the program does not have is absent too.
    pub fn named(&self, name: &str) -> KernelFigures {
        let found = self.kernels.iter().find(|kernel| kernel.name == name).cloned();
        let reason = || match &self.obstacle {
            Some(Reason::Compiling) | None => Reason::NoSuchKernel,
            Some(obstacle) => obstacle.clone(),
        };
        found.unwrap_or_else(|| KernelFigures {
            name: name.into(),
            figures: Figures::Absent(reason()),
        })
    }

    /// The kernels whose figures are of their present text.
    pub fn current(&self) -> impl Iterator<Item = (&Arc<Kernel>, &Figures)> {
        self.kernels.iter().filter_map(|kernel| Some((kernel.figures.current()?, &kernel.figures)))
    }

    /// Why not every kernel of the focus has exact figures.
    pub fn shortfall(&self) -> Option<Reason> {
        let report = self.report();
        let mut shown = self.kernels.iter().filter(|kernel| report.is_shown(kernel)).peekable();
        let has_kernels = shown.peek().is_some();
        let obstacle =
            self.obstacle.as_ref().filter(|why| has_kernels || **why != Reason::NoBackEnd);
        obstacle.or_else(|| shown.find_map(|kernel| kernel.figures.reason())).cloned()
    }

    /// The kernel that is written around `offset` or, failing that, inlines what is.
    pub fn kernel_at(&self, offset: u32) -> Option<&KernelFigures> {
        let (report, focus) = (self.report(), &self.analysis().focus);
        let (unit, line) =
            (report.places.unit, focus.range(focus.line_range(focus.line_of(offset))));
        let is_around = |item: ItemId| {
            let written = unit.expanded.resolve(unit.item_span(item));
            written.file.path == focus.path
                && written.start <= line.end
                && line.start <= written.end
        };
        let around = unit.kernels().find(|kernel| is_around(kernel.item));
        let name = around.map(|kernel| kernel.decl.name_text());
        let inlines = |kernel: &&KernelFigures| {
            kernel.figures.latest().is_some_and(|compiled| report.may_hold(compiled, &line))
        };
        let named = self.kernels.iter().find(|kernel| Some(&*kernel.name) == name.as_deref());
        named.or_else(|| self.kernels.iter().find(inlines)).or(self.kernels.first())
    }

    /// The first kernel that has instructions made from `range`, and those.
    pub fn instructions_in(&self, range: &FileRange) -> Option<(&Kernel, &Figures, Vec<&Line>)> {
        let report = self.report();
        let users = self.current().filter(|(kernel, _)| report.may_hold(kernel, range));
        let mut users = users
            .map(|(kernel, figures)| (&**kernel, figures, report.instructions_in(kernel, range)));
        users.find(|(.., lines)| !lines.is_empty())
    }

    /// For each line of `within`, counted from 0: the kernel with the most live VGPRs there.
    pub fn by_line(&self, within: &FileRange) -> BTreeMap<u32, (LineFigures, &Figures)> {
        let mut measured =
            self.current().filter(|(kernel, _)| kernel.pressure.is_some()).peekable();
        let Some(report) = measured.peek().is_some().then(|| self.report()) else {
            return BTreeMap::new();
        };
        let (mut known, mut lines) = (self.snapshot.lines.lock(), Vec::new());
        for (kernel, figures) in measured.filter(|(kernel, _)| report.may_hold(kernel, within)) {
            let index = known.iter().position(|(seen, _)| Arc::ptr_eq(seen, kernel));
            let index = index.unwrap_or_else(|| {
                known.push((kernel.clone(), report.lines(kernel, &|_| String::new())));
                known.len() - 1
            });
            let inside = known[index].1.iter().filter(|line| within.contains(&line.range));
            lines.extend(inside.map(|line| (line.clone(), figures)));
        }
        let rising = lines.into_iter().sorted_by_key(|(line, _)| line.live_vgprs);
        rising.map(|(line, figures)| (line.line - 1, (line, figures))).collect()
    }
}
