//! Barriers, and the other functions that a whole work-group must call together.

use super::Machine;
use super::paths::Doubt;
use crate::code::Space;
use crate::fault::{Action, Actor, Memory, Problem};
use crate::launch::Number;
use crate::values::{Column, Kind, Taint, Value};

impl Machine<'_> {
    pub(super) fn barrier(&mut self, flags: &Column) {
        self.converge("barrier");
        self.agree("barrier", std::slice::from_ref(flags));
        let site = self.site();
        let flags = flags.number().unwrap_or(-1);
        self.trace.has_global_barrier |= flags >> Memory::Global as u8 & 1 != 0;
        self.order.barrier(flags, site);
    }

    /// ROCm's libraries have barriers in these.
    pub(super) fn collective(&mut self, name: &str, inputs: &[Column]) -> Column {
        self.converge(name);
        self.order.barrier(-1, 0);
        let (Some(value), Some(first)) = (inputs.first(), self.flow.lanes.iter().next()) else {
            return Column::UNSET;
        };
        let source = match inputs {
            [_, lane] => lane.number().and_then(|lane| usize::try_from(lane).ok()),
            _ => value.same().map(|_| first),
        };
        match source.filter(|lane| name.ends_with("broadcast") && *lane < self.flow.lanes.count) {
            Some(lane) => Column::Same(value.at(lane)),
            None if name.contains("scan") => {
                Column::Same(super::private::opaque(value.summary().most).tainted(Taint::LOCAL_ID))
            }
            None => Column::Same(Value {
                kind: value.at(first).blurred().kind.min(Kind::Racing),
                ..value.at(first).blurred()
            }),
        }
    }

    /// Reports it if some work-item is surely not here.
    pub(super) fn converge(&mut self, function: &str) {
        self.has_converged = true;
        if self.paths.may_part(self.flow.path) {
            let site = self.site();
            self.trace.unsure_barriers.insert(site);
        }
        let lanes = self.flow.lanes.clone();
        if lanes.is_full()
            || self.trace.diverged.as_ref().is_some_and(|earlier| earlier.has_same_members(&lanes))
        {
            return;
        }
        self.count_lanes();
        let present =
            lanes.iter().find(|lane| self.paths.doubt(self.flow.path_of(*lane)) <= Doubt::Shared);
        let absent =
            (0..lanes.count).find(|lane| lanes.active.binary_search(&(*lane as u16)).is_err());
        let Some((present, absent)) = present.zip(absent) else { return };
        let actor = self.actor(present, Action::Call);
        let diverging_call = self.levels.iter().find(|level| !level.is_whole);
        let place = diverging_call.map_or(actor.place, |level| level.call);
        self.trace.diverged = Some(lanes);
        if !self.has_found(place) {
            // A grid reaches the bound that the host passes for it.
            let is_passed = |bound| {
                self.setup
                    .launch
                    .arguments
                    .values()
                    .flatten()
                    .any(|given| *given == Number::Integer(bound))
            };
            let is_certain = self.supposed_bound.is_none_or(is_passed);
            let absent = self.work_item_name(absent, 0, false);
            let problem = Problem::Divergence { function: function.into(), absent, is_certain };
            self.report(problem, Actor { place, ..actor }, 0, Taint::NONE);
        }
    }

    /// Reports it if two work-items surely pass different arguments.
    pub(super) fn agree(&mut self, function: &str, arguments: &[Column]) {
        let flow = self.flow.clone();
        let mut sure = flow.lanes.iter().filter(|lane| flow.path_of(*lane) == 0);
        let varying = arguments
            .iter()
            .find(|argument| argument.same().is_none() && argument.summary().most == Kind::Known);
        let Some((argument, first)) = varying.zip(sure.next()) else { return };
        let Some(other) =
            sure.find(|lane| argument.at(*lane).is_shown_to_differ(argument.at(first)))
        else {
            return;
        };
        let actor = self.actor(first, Action::Call);
        if !self.has_found(actor.place) {
            let other = self.work_item_name(other, 0, false);
            self.report(
                Problem::Disagreement { function: function.into(), other },
                actor,
                0,
                argument.summary().taint,
            );
        }
    }

    /// A loop that ends when an atomic or a volatile flag says so may be a lock.
    pub(super) fn note_waiting_loop(&mut self) {
        self.order.stop_following();
        let site = self.site();
        self.trace
            .gave_up
            .get_or_insert_with(|| ("a loop that may wait for other work-items".into(), site));
    }

    /// It may have a barrier, and may write any local memory that it has a pointer to.
    pub(super) fn call_outside(&mut self, name: &str) {
        self.order.barrier(-1, 0);
        self.forget(Value::UNTRACKED, Space::Global, Kind::Data);
        let site = self.site();
        self.trace
            .gave_up
            .get_or_insert_with(|| (format!("the call of `{name}`, which has no body"), site));
    }
}
