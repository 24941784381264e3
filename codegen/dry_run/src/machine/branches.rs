//! Parts work-items at a branch, and brings a long or unknown loop to an end.

use itertools::Itertools;

use super::Machine;
use super::frames::Frame;
use super::paths::{Doubt, Flow};
use crate::code::BlockId;
use crate::values::{Column, Kind, Lanes, Taint, mix};

/// A loop is followed exactly until it has taken this many steps. Groups after the first mostly repeat it,
/// and get an eighth.
const LOOP_STEPS: u64 = 400_000;
/// The same, and the most rounds, where its end depends on a guess.
const GUESSED_LOOP_STEPS: u64 = 20_000;
const GUESSED_ROUNDS: u32 = 16;

pub struct Loop {
    first: BlockId,
    pub latch: BlockId,
    /// The earliest block after it at which any of its work-items wait.
    pub exit: Option<BlockId>,
    entered: Lanes,
    first_step: u64,
    rounds: u32,
    is_guessed: bool,
    /// Once it is cut short: what holds of its registers in every round, and the changes to memory so far.
    summary: Option<(Vec<Column>, u64)>,
}

impl Machine<'_> {
    #[inline]
    pub(super) fn enter_block(&mut self, frame: &mut Frame, block: BlockId) {
        while frame
            .loops
            .pop_if(|running| !(running.first..=running.latch).contains(&block))
            .is_some()
        {}
        if let Some(level) = self.levels.last_mut() {
            level.is_summing_up = frame.loops.iter().any(|running| running.summary.is_some());
        }
        if let Some(latch) = frame.function.blocks[block as usize].latch
            && frame.loops.last().is_none_or(|running| running.first != block)
        {
            frame.loops.push(Loop {
                first: block,
                latch,
                exit: None,
                entered: self.flow.lanes.clone(),
                first_step: self.steps,
                rounds: 0,
                is_guessed: false,
                summary: None,
            });
        }
    }

    /// The block that all go to, if there is one. Otherwise they are left waiting.
    pub(super) fn choose(
        &mut self,
        frame: &mut Frame,
        tested: &Column,
        cases: &[(i64, BlockId)],
        otherwise: BlockId,
    ) -> Option<BlockId> {
        let summary = tested.summary();
        self.decided_by = self.decided_by.with(summary.taint);
        self.trace.depends_on = self.trace.depends_on.with(summary.taint);
        if summary.taint.has(Taint::GUESS.with(Taint::EXTENT)) {
            self.trace.may_be_ragged |= summary.taint.has(Taint::ANY_ID);
            if let Some(running) = frame.loops.last_mut() {
                running.is_guessed |=
                    cases.iter().map(|(_, to)| *to).chain([otherwise]).any(|to| to > running.latch);
            }
        }
        let target = |number| {
            cases.iter().find(|(case, _)| *case == number).map_or(otherwise, |(_, to)| *to)
        };
        if let Some(number) = tested.number() {
            return Some(target(number));
        }
        let Flow { lanes, path } = self.flow.clone();
        let targets =
            cases.iter().map(|(_, to)| *to).chain([otherwise]).sorted().dedup().collect_vec();
        let seed = self.steps;
        let portion = |way: usize, whole: u64| {
            let random =
                |way: usize| u64::from(mix(seed, way as u64)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            if way == 0 {
                (1..targets.len()).map(random).fold(whole, u64::wrapping_sub)
            } else {
                random(way)
            }
        };
        let is_alike = summary.least == summary.most && summary.least != Kind::Known;
        let doubts = lanes.iter().take(if is_alike { 1 } else { usize::MAX });
        let doubt = match doubts.map(|lane| Doubt::of_condition(tested.at(lane).kind)).max()? {
            // Each work-item may have a case to itself.
            Doubt::Shared if cases.len() > 1 && tested.same().is_none() => Doubt::Untracked,
            Doubt::Data if summary.taint.has(Taint::MATCH) => Doubt::Match,
            doubt => doubt,
        };
        let is_per_item = summary.taint.has(Taint::LOCAL_ID.with(Taint::GLOBAL_ID));
        let may_part =
            tested.same().is_none() || matches!(doubt, Doubt::Data | Doubt::Match) || is_per_item;
        for (way, block) in targets.iter().enumerate() {
            let going = match lanes.common_share().filter(|_| is_alike) {
                Some(share) => lanes.with_share(portion(way, share)),
                None => {
                    self.count_lanes();
                    let mut shares = vec![0; lanes.count];
                    for lane in lanes.iter() {
                        shares[lane] = match tested.at(lane) {
                            value if value.kind != Kind::Known => portion(way, lanes.share(lane)),
                            value if target(value.bits) == *block => lanes.share(lane),
                            _ => 0,
                        };
                    }
                    Lanes::new(shares)
                }
            };
            let flow = match doubt {
                _ if going.active.is_empty() => continue,
                Doubt::None => Flow { lanes: going, path },
                doubt => self.paths.enter(path, doubt, may_part, going),
            };
            self.wait_at(frame, *block, flow);
        }
        None
    }

    /// At the end of a round, whether to run another. In a loop that is cut short, whatever changes
    /// between rounds becomes unknown, until a round changes nothing.
    pub(super) fn repeat(&mut self, frame: &mut Frame, first: BlockId) -> bool {
        let Some(mut running) = frame.loops.pop_if(|running| running.first == first) else {
            return true;
        };
        running.rounds += 1;
        let spent = self.steps - running.first_step;
        let is_long = match running.is_guessed {
            true => spent > GUESSED_LOOP_STEPS || running.rounds >= GUESSED_ROUNDS,
            false if self.groups.len() > 1 => spent > LOOP_STEPS / 8,
            false => spent > LOOP_STEPS,
        };
        let is_in_doubt = !self.flow.lanes.is_as_sure_as(&running.entered);
        if is_in_doubt
            && self.paths.doubt(self.flow.path) == Doubt::Racing
            && (self.last_retry..self.last_poll).contains(&running.first_step)
        {
            self.note_waiting_loop();
        }
        let mut goes_on = true;
        if is_long || is_in_doubt || running.summary.is_some() {
            let (mut values, lanes) = (frame.values_for(first), self.flow.lanes.clone());
            let changes = self.levels.iter().map(|level| level.changes).sum();
            self.steps += values.len() as u64;
            if let Some((old_values, old_changes)) = running.summary.take() {
                goes_on = changes != old_changes;
                for (value, old) in values.iter_mut().zip(old_values) {
                    let either = self.widen(&old, value, &lanes);
                    goes_on |= either.is_some();
                    *value = either.unwrap_or(old);
                }
                frame.restore(first, values.clone());
                let site = self.site();
                self.trace.cut_loops.insert(site);
            }
            running.summary = Some((values, changes));
        }
        goes_on = goes_on || !is_in_doubt || !self.leave(frame, running.exit);
        frame.loops.push(running);
        goes_on
    }

    /// Gives the shares of those in the loop to the same work-items where they have left it, if all have.
    fn leave(&mut self, frame: &mut Frame, exit: Option<BlockId>) -> bool {
        let Some((exit, waiting)) =
            exit.and_then(|exit| Some((exit, frame.waiting.get_mut(&exit)?)))
        else {
            return false;
        };
        let flow = self.flow.clone();
        let have_left = flow
            .lanes
            .active
            .iter()
            .all(|lane| waiting.flow.lanes.active.binary_search(lane).is_ok());
        if have_left {
            waiting.flow = self.paths.meet(&waiting.flow, &flow);
            self.note_return(frame, exit, &flow);
        }
        have_left
    }
}
