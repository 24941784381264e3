//! A private variable that lives in memory, across a work-group.

use std::collections::BTreeMap;

use crate::values::{Column, Kind, Value, signed};

pub struct Private {
    /// That of its function.
    pub level: usize,
    /// By offset, each with its bytes. Of those that overlap, all but the last written are opaque.
    cells: BTreeMap<i64, (u8, Column)>,
    /// What any other place holds.
    rest: Value,
}

impl Private {
    pub fn new(level: usize) -> Self {
        Self { level, cells: BTreeMap::new(), rest: Value::UNSET }
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// The bytes of what was stored at `offset`, if anything was.
    pub fn width_at(&self, offset: i64) -> Option<u8> {
        self.cells.get(&offset).map(|(bytes, _)| *bytes)
    }

    pub fn load(&self, offset: i64, bytes: u8) -> Column {
        if let Some((_, value)) = self.cells.get(&offset).filter(|(width, _)| *width == bytes) {
            return value.clone();
        }
        let near = self.cells.range(offset - 31..offset + i64::from(bytes));
        let overlapping = near.filter(|(start, (width, _))| *start + i64::from(*width) > offset);
        let Some(most) = overlapping.clone().map(|(_, (_, value))| value.summary().most).max()
        else {
            return Column::Same(self.rest);
        };
        let byte = |at: i64| {
            let mut covering = overlapping
                .clone()
                .filter(|(start, (width, _))| (**start..**start + i64::from(*width)).contains(&at));
            let Some((start, (_, value))) = covering.next() else { return self.rest.number() };
            let value = value
                .same()
                .filter(|value| value.taint == Default::default() && covering.next().is_none())?;
            Some(value.number()?.checked_shr(8 * (at - start) as u32)? & 0xff)
        };
        let number = (offset..offset + i64::from(bytes))
            .rev()
            .try_fold(0, |high: i64, at| Some(high << 8 | byte(at)?));
        Column::Same(
            number.map_or(opaque(most), |number| {
                Value::known(signed(number, bytes.saturating_mul(8)))
            }),
        )
    }

    pub fn store(&mut self, offset: i64, bytes: u8, value: Column) {
        for (start, (width, old)) in self.cells.range_mut(offset - 31..offset + i64::from(bytes)) {
            if *start != offset && *start + i64::from(*width) > offset {
                *old = Column::Same(opaque(old.summary().most.max(value.summary().most)));
            }
        }
        // The end of a wider value is still there.
        if let Some((width, old)) =
            self.cells.insert(offset, (bytes, value)).filter(|(width, _)| *width > bytes)
        {
            let end = (width - bytes, Column::Same(opaque(old.summary().most)));
            self.cells.entry(offset + i64::from(bytes)).or_insert(end);
        }
    }

    /// Takes the value out, so that changing one work-item's copies nothing.
    pub fn take(&mut self, offset: i64, bytes: u8) -> Column {
        let value = self.load(offset, bytes);
        if self.width_at(offset) == Some(bytes) {
            self.cells.remove(&offset);
        }
        value
    }

    pub fn zero(&mut self) {
        (self.cells, self.rest) = (BTreeMap::new(), Value::known(0));
    }

    /// What a read at an unknown place gives.
    pub fn anywhere(&self) -> Value {
        let summaries = self.cells.values().map(|(_, value)| value.summary());
        summaries.fold(opaque(self.rest.kind).tainted(self.rest.taint), |all, cell| {
            opaque(all.kind.max(cell.most)).tainted(all.taint).tainted(cell.taint)
        })
    }

    /// After a write of such a value at an unknown place. Returns whether anything was lost.
    pub fn forget(&mut self, written: Kind) -> bool {
        let anywhere = self.anywhere();
        let rest = opaque(anywhere.kind.max(written)).tainted(anywhere.taint);
        let had_cells = !std::mem::take(&mut self.cells).is_empty();
        std::mem::replace(&mut self.rest, rest) != rest || had_cells
    }
}

/// Stands for part of a value of this kind.
pub fn opaque(kind: Kind) -> Value {
    match kind {
        Kind::Known | Kind::Untracked => Value::UNTRACKED,
        Kind::Racing => Value::opaque(Kind::Racing, 0),
        _ => Value::DATA,
    }
}
