//! Values that pass between the lanes of a wave.

use super::Machine;
use super::private::opaque;
use crate::code::Exchange;
use crate::fault::{Action, Problem};
use crate::values::{Column, Kind, Taint};

impl Machine<'_> {
    pub(super) fn exchange(
        &mut self,
        exchange: Exchange,
        value: &Column,
        selector: &Column,
    ) -> Column {
        self.trace.asks_about_waves = true;
        self.order.fence(-1);
        let (size, shares) = (self.setup.wave_size, self.flow.lanes.all_shares());
        let source = |lane: usize, size: usize| {
            let (own, number) = ((lane % size) as i64, selector.at(lane).number());
            match exchange {
                Exchange::Lane => number,
                Exchange::Permute => Some((number? >> 2).rem_euclid(size as i64)),
                Exchange::Xor => Some(own ^ number?),
                Exchange::Up => own.checked_sub(number?),
                Exchange::Down => own.checked_add(number?),
                Exchange::First | Exchange::Reduce | Exchange::Other => None,
            }
        };
        // Where only some lanes reach past the wave, their results may well be dropped.
        let lanes = self.flow.lanes.clone();
        let mut first_wave = lanes.iter().take_while(|lane| *lane < 32).peekable();
        if let Some(&lane) =
            first_wave.peek().filter(|lane| size == 32 && self.flow.path_of(**lane) == 0)
            && first_wave
                .all(|lane| source(lane, 64).is_some_and(|source| (32..64).contains(&source)))
        {
            let actor = self.actor(lane, Action::Read);
            if let Some(missing) = source(lane, 64).filter(|_| !self.has_found(actor.place)) {
                self.report(
                    Problem::MissingLane { lane: missing },
                    actor,
                    0,
                    selector.summary().taint,
                );
            }
        }
        let is_sure = self.flow.path == 0;
        let unknown = opaque(value.summary().most).tainted(Taint::LOCAL_ID);
        self.per_lane(|lane| {
            let wave = lane / size * size..(lane / size * size + size).min(shares.len());
            let first = || value.at(wave.clone().find(|lane| shares[*lane] != 0).unwrap_or(lane));
            let source =
                source(lane, size).and_then(|source| wave.clone().nth(source.try_into().ok()?));
            match (exchange, source.filter(|source| shares[*source] != 0)) {
                (Exchange::First, _) if is_sure || value.same().is_some() => first(),
                (Exchange::Reduce, _) if first().kind < Kind::Uninitialised => first().blurred(),
                (_, Some(source)) => value.at(source),
                _ => unknown,
            }
        })
    }
}
