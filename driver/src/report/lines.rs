//! A kernel's live registers and costs, by source line.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use wavelens_analysis::anchor::Place;
use wavelens_analysis::text::FileRange;
use wavelens_codegen::Kernel;
use wavelens_codegen::cost::{Cost, costs, places_of};
use wavelens_codegen::isa::Line;

use super::Report;

#[derive(Clone, Serialize)]
pub struct LineFigures {
    pub file: String,
    pub line: u32,
    /// The most at any instruction made from the line, inlined calls included.
    pub live_vgprs: u32,
    pub live_sgprs: u32,
    pub instructions: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub costs: Vec<Cost>,
    #[serde(skip)]
    pub range: FileRange,
}

impl Report<'_> {
    pub fn lines(&self, kernel: &Kernel, spell: &dyn Fn(&Path) -> String) -> Vec<LineFigures> {
        let (mut lines, mut by_line, mut by_place) =
            (Vec::new(), FxHashMap::default(), FxHashMap::default());
        let mut update = |place: Place, change: &mut dyn FnMut(&mut LineFigures)| {
            let index = *by_place.entry(place).or_insert_with(|| {
                let range = self.places.range(place);
                let line = range.written().line().number();
                *by_line.entry((Arc::as_ptr(&range.file), line)).or_insert_with(|| {
                    let (file, costs) = (spell(&range.file.written_path()), Vec::new());
                    lines.push(LineFigures {
                        file,
                        line,
                        live_vgprs: 0,
                        live_sgprs: 0,
                        instructions: 0,
                        costs,
                        range,
                    });
                    lines.len() - 1
                })
            });
            change(&mut lines[index]);
        };
        let peak = kernel.peak();
        for pressure in kernel.pressure.iter().flatten() {
            let places = pressure.frames.iter().filter_map(|anchor| self.places.find(*anchor));
            // What has no statement of its own, as the loads of arguments, is the kernel's first line's.
            let in_body: Vec<Place> =
                places.filter(|place| self.places.is_in_body(*place)).collect();
            let head = kernel.anchor.and_then(|anchor| self.places.find(anchor)).filter(|_| {
                in_body.is_empty()
                    && (!pressure.frames.is_empty()
                        || peak.is_some_and(|peak| std::ptr::eq(peak, pressure)))
            });
            for place in in_body.into_iter().chain(head) {
                update(place, &mut |figures| {
                    (figures.live_vgprs, figures.live_sgprs) = (
                        figures.live_vgprs.max(pressure.vgprs),
                        figures.live_sgprs.max(pressure.sgprs),
                    )
                });
            }
        }
        for place in
            kernel.listing.instructions().flat_map(|line| places_of(kernel, line, &self.places))
        {
            update(place, &mut |figures| figures.instructions += 1);
        }
        for (place, cost) in costs(kernel, self.gpu, &self.places) {
            update(place, &mut |figures| figures.costs.push(cost.clone()));
        }
        lines.sort_by_cached_key(|LineFigures { range, line, .. }| {
            ((!self.is_focus(&range.file.path)).then(|| range.file.path.clone()), *line)
        });
        lines
    }

    /// Whether any function that the kernel has code from overlaps `range`. This is quick.
    pub fn may_hold(&self, kernel: &Kernel, range: &FileRange) -> bool {
        let unit = self.places.unit;
        let items = kernel.listing.items.iter().filter_map(|anchor| self.places.find(*anchor));
        let overlaps = |written: FileRange| {
            written.start <= range.end
                && range.start <= written.end
                && written.file.path == range.file.path
        };
        items.map(|place| unit.expanded.resolve(unit.item_span(place.item))).any(overlaps)
    }

    /// The instructions made from `range`, directly or through what it inlines.
    pub fn instructions_in<'k>(&self, kernel: &'k Kernel, range: &FileRange) -> Vec<&'k Line> {
        let is_inside = |frames: &Vec<_>| {
            let places = frames
                .iter()
                .filter_map(|anchor| self.places.find(*anchor))
                .filter(|place| self.places.is_in_body(*place));
            places.map(|place| self.places.range(place)).any(|written| {
                written.file.path == range.file.path
                    && (range.start..range.end).contains(&written.start)
            })
        };
        let inside: Vec<bool> = kernel.listing.origins.iter().map(is_inside).collect();
        kernel
            .listing
            .instructions()
            .filter(|line| line.origin.is_some_and(|origin| inside[origin as usize]))
            .collect()
    }
}

impl LineFigures {
    /// A line may have a cost, as an unrolled loop does, and no instruction to measure at.
    pub fn is_measured(&self) -> bool {
        self.live_vgprs + self.live_sgprs > 0
    }
}
