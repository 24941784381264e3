//! Reports the accesses whose lanes meet in a bank of LDS, or scatter over cache lines.

use itertools::Itertools;
use wavelens_analysis::diagnostic::{Diagnostic, Message};
use wavelens_analysis::gpu::{Gpu, GpuSet, MemorySystem, WIDEST_ACCESS};
use wavelens_analysis::rules::dry_run::{BANK_CONFLICT, UNCOALESCED_ACCESS};
use wavelens_analysis::types::TypeKind;
use wavelens_analysis::{Function, Profile, Unit};
use wavelens_codegen::Resources;
use wavelens_codegen::dry_run::{Memory, Sample};
use wavelens_codegen::occupancy::{Launch, Model};

use super::padding::{self, Padding};
use super::witness::Witnesses;

/// An access is reported when it costs this many times the least.
const BAD_RATIO: usize = 4;
/// Fewer neighbours than this show no stride.
const FEWEST_NEIGHBOURS: usize = 8;

/// One launch of one kernel.
pub struct Traffic<'a> {
    pub unit: &'a Unit,
    pub kernel: Function<'a>,
    pub launch: &'a str,
    pub samples: &'a [Sample],
    /// Of its arrays, and of its `local` arguments if that is known.
    pub local_bytes: u64,
}

/// The lanes that are side by side in a group of any shape.
fn neighbours(sample: &Sample) -> &[(u8, i64)] {
    let count = sample.offsets.partition_point(|(lane, _)| usize::from(*lane) < sample.neighbours);
    &sample.offsets[..count]
}

fn verb(sample: &Sample) -> &'static str {
    if sample.is_write { "write" } else { "read" }
}

impl Traffic<'_> {
    pub fn diagnostics(&self, gpus: GpuSet, witnesses: &mut Witnesses) -> Vec<Diagnostic> {
        let system_of = |gpu: &_| self.unit.profile.gpus[*gpu].memory_system();
        let advice = format!("seen in `{}` with {}", self.kernel.decl.name_text(), self.launch);
        let mut found = Vec::new();
        for gpus in gpus.split_by(system_of) {
            let Some(system) = system_of(&gpus.first()) else { continue };
            let conflicts = self
                .samples
                .iter()
                .filter_map(|sample| Some((sample, self.conflict(system, sample)?)));
            let worst_first = conflicts.sorted_by_key(|(_, ways)| std::cmp::Reverse(*ways));
            for (sample, ways) in
                worst_first.unique_by(|(sample, _)| (&sample.name, sample.is_write))
            {
                let article = if matches!(ways, 8 | 11 | 18) { "an" } else { "a" };
                let text = format!(
                    "this {} of `{}` is {article} {ways}-way bank conflict",
                    verb(sample),
                    sample.name
                );
                let range = witnesses.place(&sample.place).1;
                let mut diagnostic =
                    BANK_CONFLICT.at(range, gpus, Message::from(text).advise(&advice));
                diagnostic.fixes.extend(
                    self.padding(gpus, system, sample)
                        .and_then(|padding| padding::fix(self.unit, self.kernel, sample, padding)),
                );
                found.push(diagnostic);
            }
            let scattered = self
                .samples
                .iter()
                .filter_map(|sample| Some((sample, self.scatter(system, sample)?)));
            for (sample, (touched, needed)) in
                scattered.unique_by(|(sample, _)| (&sample.name, sample.is_write))
            {
                let text = format!(
                    "a wave's {} of `{}` touches {touched} cache lines of {} bytes, where {needed} would do",
                    verb(sample),
                    sample.name,
                    system.line_bytes
                );
                let range = witnesses.place(&sample.place).1;
                found.push(UNCOALESCED_ACCESS.at(range, gpus, Message::from(text).advise(&advice)));
            }
        }
        found
    }

    /// `None` if none helps, or if one of the GPUs has no room for it.
    fn padding(&self, gpus: GpuSet, system: MemorySystem, sample: &Sample) -> Option<Padding> {
        let mut padding = Padding::best(system, sample, self.samples)?;
        let Profile { gpus: chosen, options, .. } = &*self.unit.profile;
        let after = self.local_bytes.saturating_add(padding.bytes);
        let waves = |bytes: u64| {
            let gpu = &chosen[gpus.first()];
            let resources = Resources {
                lds_bytes: bytes.try_into().ok()?,
                wave_size: gpu.wave_size(options),
                ..Resources::default()
            };
            let launch = Launch { work_items: Some(sample.work_items), local_bytes: None };
            Some(Model::new(gpu, options, &resources, launch)?.waves())
        };
        padding.waves =
            waves(self.local_bytes).zip(waves(after)).filter(|(before, after)| after < before);
        // One that the array is already too large for has its own error.
        let outgrows = |gpu: &Gpu| (self.local_bytes..after).contains(&gpu.local_memory.into());
        (!chosen.iter().any(outgrows)).then_some(padding)
    }

    /// Its ways, if they are many.
    fn conflict(&self, system: MemorySystem, sample: &Sample) -> Option<usize> {
        let ways = |offsets: &[(u8, i64)], bytes| system.ways(offsets, bytes, sample.is_write);
        if sample.memory != Memory::Local || ways(neighbours(sample), sample.bytes) < BAD_RATIO {
            return None;
        }
        // The compiler joins the accesses of adjacent words into one.
        let adjoins = |other: &Sample| {
            let steps = sample
                .offsets
                .iter()
                .zip(&other.offsets)
                .map(|(own, other)| own.1.abs_diff(other.1));
            (&other.name, other.is_write) == (&sample.name, sample.is_write) && { steps }
                .all(|step| step == u64::from(sample.bytes))
        };
        let joined = sample
            .offsets
            .iter()
            .map(|(lane, at)| (*lane, at & -i64::from(WIDEST_ACCESS)))
            .collect_vec();
        let is_excused =
            ways(&joined, WIDEST_ACCESS) < BAD_RATIO && self.samples.iter().any(adjoins);
        (!is_excused).then(|| ways(&sample.offsets, sample.bytes))
    }

    /// The lines that it touches and those that it needs, if most lanes have one to themselves.
    fn scatter(&self, system: MemorySystem, sample: &Sample) -> Option<(usize, usize)> {
        let near = Some(neighbours(sample))
            .filter(|near| sample.memory == Memory::Global && near.len() >= FEWEST_NEIGHBOURS)?;
        let (touched, needed) = system.lines(&sample.offsets, sample.bytes);
        let is_apart = 2 * system.lines(near, 1).0 > near.len();
        (is_apart && touched >= BAD_RATIO * needed && !self.holds_structs(&sample.name))
            .then_some((touched, needed))
    }

    /// Such a layout is the host's too, and a work-item mostly goes on to use the rest of its struct.
    fn holds_structs(&self, buffer: &str) -> bool {
        let scope = self.unit.scope(&self.unit.item(self.kernel.item).head.facts);
        let mut parameters = self.kernel.decl.members.iter().map(|id| scope.decl(*id));
        let pointee = parameters
            .find(|parameter| parameter.name_text() == buffer)
            .and_then(|parameter| parameter.ty.pointee());
        pointee.is_some_and(|pointee| matches!(pointee.kind, TypeKind::Tagged(..)))
    }
}
