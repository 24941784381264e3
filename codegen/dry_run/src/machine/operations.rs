//! Arithmetic on whole columns.

use std::cmp::Ordering;

use super::{Columns, Machine};
use crate::code::Dependence;
use crate::launch::Guess;
use crate::values::{Binary, Column, Kind, Taint, Unary, Value, mix};

impl Machine<'_> {
    #[inline]
    pub(super) fn per_lane(&mut self, value: impl FnMut(usize) -> Value) -> Column {
        self.count_lanes();
        Column::build(&self.flow.lanes, value)
    }

    #[inline]
    pub(super) fn unary(&mut self, operation: Unary, input: Column) -> Column {
        match input {
            Column::Same(value) => Column::Same(operation.apply(value)),
            _ if input.absorbs(&Column::Same(Value::known(0))) => input,
            _ => self.per_lane(|lane| operation.apply(input.at(lane))),
        }
    }

    #[inline]
    pub(super) fn binary(
        &mut self,
        operation: Binary,
        bits: u8,
        left: Column,
        right: Column,
    ) -> Column {
        if let Binary::ShiftRight(_) = operation
            && is_guess(left.summary().taint)
            && right.summary().taint.has(Taint::ANY_ID)
        {
            // The argument is a table of bits, and no guess is like a real one.
            return Column::Same(Value::UNTRACKED.tainted(right.summary().taint));
        }
        if matches!(operation, Binary::And | Binary::Remainder(_))
            && self.setup.guess == Guess::Odd
            && is_guess(right.summary().taint)
            && right.number().is_some_and(|mask| mask > 0)
        {
            // An index wraps round only because the guess is too small, so this run takes it to be larger.
            return self.per_lane(|lane| left.at(lane).tainted(Taint::GUESS));
        }
        if let Binary::Compare(relation, _) = operation {
            self.note_grid_bound(&left, &right);
            self.note_grid_bound(&right, &left);
            if let Some(ordering) = extent_test(&left, &right).filter(|_| !relation.is_equality()) {
                let is_forced = matches!(self.setup.guess, Guess::Within(_));
                return self.per_lane(|lane| {
                    let result = operation.apply(bits, left.at(lane), right.at(lane));
                    let bits = if is_forced { relation.of(Some(ordering)) } else { result.bits };
                    Value {
                        bits,
                        taint: result.taint.without(Taint::GUESS).with(Taint::EXTENT),
                        ..result
                    }
                });
            }
            let is_fixed = |column: &Column| {
                column.number().is_some() && column.summary().taint == Taint::NONE
            };
            let is_match = relation.is_equality() && !is_fixed(&left) && !is_fixed(&right);
            let is_per_lane = |column: &Column| {
                column.same().is_none() && column.summary().least <= Kind::Symbolic
            };
            // Which work-item equals an unknown, if any can, is beyond the run.
            if relation.is_equality() && (is_per_lane(&left) || is_per_lane(&right)) {
                return self.per_lane(|lane| {
                    match operation.apply(bits, left.at(lane), right.at(lane)) {
                        result if matches!(result.kind, Kind::Symbolic | Kind::Data) => {
                            Value::UNTRACKED
                        }
                        result => result,
                    }
                });
            }
            if is_match && left.summary().most.max(right.summary().most) == Kind::Data {
                return self.per_lane(|lane| {
                    operation.apply(bits, left.at(lane), right.at(lane)).tainted(Taint::MATCH)
                });
            }
        }
        if let (Column::Same(left), Column::Same(right)) = (&left, &right) {
            return Column::Same(operation.apply(bits, *left, *right));
        }
        if !(operation.is_absorbing() && [left.number(), right.number()].contains(&Some(0))) {
            if left.absorbs(&right) {
                return left;
            } else if right.absorbs(&left) {
                return right;
            }
        }
        if left.summary().most.max(right.summary().most) == Kind::Known
            || operation.is_linear()
            || matches!(operation, Binary::Compare(..))
        {
            return self.per_lane(|lane| operation.apply(bits, left.at(lane), right.at(lane)));
        }
        // A symbol for each work-item would cancel nothing, and make every later step slow.
        self.per_lane(|lane| match operation.apply(bits, left.at(lane), right.at(lane)) {
            result if result.kind == Kind::Symbolic => result.blurred(),
            result => result,
        })
    }

    #[inline]
    pub(super) fn index(&mut self, pointer: Column, index: Column, bytes: i64) -> Column {
        let step = |pointer: Value, index: Value| {
            let moved = match index.number() {
                Some(number) if !pointer.is_opaque() => {
                    Value { bits: pointer.bits.wrapping_add(number.wrapping_mul(bytes)), ..pointer }
                }
                _ => {
                    let offset = Binary::Multiply.apply(64, index, Value::known(bytes));
                    Value { object: pointer.object, ..Binary::Add.apply(64, pointer, offset) }
                }
            };
            moved.tainted(index.taint)
        };
        let summary = index.summary();
        match (pointer.same(), index.same()) {
            (Some(pointer), Some(index)) => Column::Same(step(pointer, index)),
            (Some(pointer), None)
                if summary.least >= Kind::Untracked && summary.most < Kind::Uninitialised =>
            {
                Column::Same(step(pointer, Value::opaque(summary.least, 0).tainted(summary.taint)))
            }
            _ => self.per_lane(|lane| step(pointer.at(lane), index.at(lane))),
        }
    }

    pub(super) fn select(&mut self, condition: Column, then: Column, otherwise: Column) -> Column {
        let taint = condition.summary().taint;
        if let Some(number) = condition.number().filter(|_| taint == Taint::NONE) {
            return if number != 0 { then } else { otherwise };
        }
        let pick = |lane| {
            let (condition, then, otherwise) =
                (condition.at(lane), then.at(lane), otherwise.at(lane));
            match condition.number() {
                Some(0) => otherwise,
                Some(_) => then,
                None if condition.kind == Kind::Racing => {
                    Value { kind: Kind::Racing, ..then.join(otherwise) }
                }
                None => then.join(otherwise),
            }
            .tainted(condition.taint)
        };
        match [&condition, &then, &otherwise].map(Column::same) {
            [Some(_), Some(_), Some(_)] => Column::Same(pick(0)),
            _ if condition.summary().least > Kind::Known
                && then.absorbs(&otherwise)
                && then.absorbs(&condition) =>
            {
                then
            }
            _ => self.per_lane(pick),
        }
    }

    pub(super) fn unevaluated(
        &mut self,
        name: u32,
        dependence: Dependence,
        inputs: &[Column],
        outputs: usize,
    ) -> Columns {
        let is_reading = dependence == Dependence::Reads;
        let absorbing = inputs.iter().find(|input| inputs.iter().all(|other| input.absorbs(other)));
        if let Some(absorbing) = absorbing {
            return [if is_reading { Column::Same(Value::DATA) } else { absorbing.clone() }]
                .into_iter()
                .collect();
        }
        let is_shared = inputs.iter().all(|input| input.same().is_some());
        let result = |lane, output: usize| {
            let values = inputs.iter().map(|input| input.at(lane));
            let highest =
                values.clone().rev().max_by_key(|value| value.kind).unwrap_or(Value::known(0));
            let taint = values.clone().fold(Taint::NONE, |all, value| all.with(value.taint));
            let hash = values.fold(mix(name.into(), output as u64), |hash, value| {
                mix(hash.into(), value.hash())
            });
            match (highest.kind, dependence) {
                (Kind::Known | Kind::Symbolic, Dependence::Reads) => {
                    return Value::opaque(
                        if is_shared { Kind::Symbolic } else { Kind::Data },
                        hash,
                    );
                }
                (_, Dependence::Reads) => return Value::DATA,
                (Kind::Symbolic, _) if is_shared => Value::opaque(Kind::Symbolic, hash),
                (Kind::Known, Dependence::Fine) => Value::opaque(Kind::Untracked, hash),
                _ => highest.blurred(),
            }
            .tainted(taint)
        };
        match is_shared {
            true => (0..outputs).map(|output| Column::Same(result(0, output))).collect(),
            false => [self.per_lane(|lane| result(lane, 0))].into_iter().collect(),
        }
    }
}

/// Where a place in the grid is compared with a guess, how the two compare if it lies within.
fn extent_test(left: &Column, right: &Column) -> Option<Ordering> {
    let (left, right) = (left.summary(), right.summary());
    match (left.taint.has(Taint::GRID), right.taint.has(Taint::GRID)) {
        _ if left.most.max(right.most) != Kind::Known => None,
        (true, false) if is_guess(right.taint) => Some(Ordering::Less),
        (false, true) if is_guess(left.taint) => Some(Ordering::Greater),
        _ => None,
    }
}

fn is_guess(taint: Taint) -> bool {
    taint.has(Taint::GUESS) && !taint.has(Taint::ANY_ID)
}
