//! Keeps the addresses that the first wave gives each access, for the count of banks and cache lines.

use super::Machine;
use super::requests::Request;
use crate::code::{Part, Space};
use crate::fault::{Action, Sample};
use crate::values::{Column, Kind, Taint};

/// A loop's first rounds stand for the others.
const MOST_PER_SITE: u8 = 4;
const MOST_SAMPLES: usize = 2000;
/// An access by fewer lanes costs little, however it is spread.
const FEWEST_LANES: usize = 16;

impl Machine<'_> {
    pub(super) fn sample(&mut self, pointer: &Column, parts: &[Part], request: &Request) {
        // Only the parts of a vector that are used are moved.
        let (Some(start), Some(end)) = (parts.first(), parts.last()) else { return };
        let span = (end.offset + u32::from(end.bytes)).saturating_sub(start.offset);
        let Ok(bytes) = u8::try_from(span.next_power_of_two()) else { return };
        let (summary, site) = (pointer.summary(), request.access.site as usize);
        let is_known = summary.most <= Kind::Symbolic && !summary.taint.has(Taint::GUESS);
        if pointer.same().is_some() || self.order.group > 0 || !is_known {
            return;
        }
        let counts = &mut self.trace.sample_counts;
        counts.resize(counts.len().max(site + 1), 0);
        if counts[site] == MOST_PER_SITE || self.trace.samples.len() == MOST_SAMPLES {
            return;
        }
        counts[site] += 1;
        let (grid, wave_size) = (self.setup.grid, self.setup.wave_size);
        let lanes = self.flow.lanes.iter().take_while(|lane| *lane < wave_size);
        let first = pointer.at(lanes.clone().next().unwrap_or(0));
        let Some(variable) =
            self.objects.get(usize::from(first.object)).map(|object| &object.variable)
        else {
            return;
        };
        let offset = |lane: usize| {
            let at = pointer.at(lane);
            let is_sure = (at.object, at.symbol) == (first.object, first.symbol)
                && self.flow.path_of(lane) == 0;
            is_sure.then_some((lane as u8, at.bits.wrapping_add(start.offset.into())))
        };
        if !matches!(variable.space, Space::Local | Space::Global) || first.object == 0 {
            return;
        }
        let offsets: Option<Vec<_>> = lanes.map(offset).collect();
        let Some(offsets) = offsets.filter(|all| all.len() >= FEWEST_LANES) else { return };
        self.trace.samples.push(Sample {
            place: request.access.site,
            name: variable.name.clone(),
            memory: super::races::memory_of(variable.space),
            lengths: variable.lengths.clone(),
            element_bytes: variable.element_bytes,
            is_write: request.access.action == Action::Write,
            bytes,
            offsets,
            work_items: grid.work_items() as u32,
            neighbours: if grid.is_size_known {
                wave_size
            } else {
                wave_size.min(grid.size[0] as usize)
            },
        });
    }
}
