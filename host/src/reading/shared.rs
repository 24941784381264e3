//! The values of fields, of globals and of functions' results, which hold wherever in the file they are set.

use rustc_hash::FxHashMap;

use super::value::Value;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot<'a> {
    /// A field or a global. In a method the two look alike.
    Name(&'a str),
    Result(&'a str),
}

pub struct Store<'a> {
    pub slot: Slot<'a>,
    pub value: Value,
    /// The type that has the field, if that is known.
    pub owner: Option<Box<str>>,
}

#[derive(PartialEq)]
struct Entry {
    value: Value,
    owners: Vec<Option<Box<str>>>,
}

#[derive(Default)]
pub struct Shared<'a>(FxHashMap<Slot<'a>, Entry>);

impl<'a> Shared<'a> {
    pub fn of<'s>(stores: impl Iterator<Item = &'s Store<'a>>) -> Self
    where
        'a: 's,
    {
        let mut all = FxHashMap::default();
        for Store { slot, value, owner } in stores {
            let entry =
                all.entry(*slot).or_insert(Entry { value: Value::Unset, owners: Vec::new() });
            entry.value = match (&entry.value, value) {
                // The order of two functions' changes to a text is not known.
                (Value::Text(old), Value::Text(new)) if old != new => Value::Unknown,
                (old, new) => old.either(new),
            };
            entry.owners.extend((!entry.owners.contains(owner)).then(|| owner.clone()));
        }
        all.retain(|_, entry| entry.value != Value::Unknown);
        Self(all)
    }

    /// Another type's field of the same name says nothing.
    pub fn get(&self, slot: Slot<'a>, owner: Option<&str>) -> Value {
        let is_owner = |known: &Option<Box<str>>| {
            known.is_none() || owner.is_none() || known.as_deref() == owner
        };
        let entry = self
            .0
            .get(&slot)
            .filter(|entry| entry.owners.iter().any(is_owner) && entry.value != Value::Unset);
        entry.map_or(Value::Unknown, |entry| entry.value.clone())
    }

    pub fn differs_at(&self, other: &Self, slot: &Slot<'a>) -> bool {
        self.0.get(slot) != other.0.get(slot)
    }
}
