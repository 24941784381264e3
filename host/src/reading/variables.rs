//! The variables of the function that is being read, as its branches part and meet.

use rustc_hash::FxHashMap;

use super::value::Value;
use crate::syntax::node::Type;

pub struct Variable<'a> {
    pub name: &'a str,
    pub ty: &'a Type,
    pub is_const: bool,
    /// Whether something else may change it at any time.
    pub has_escaped: bool,
    /// The variable of this name that it hides.
    hidden: Option<usize>,
}

/// The values of all variables at one place.
#[derive(Clone, Default)]
pub struct State {
    values: Vec<Value>,
    pub is_dead: bool,
}

impl State {
    pub fn meet(&mut self, other: Self) {
        match (self.is_dead, other.is_dead) {
            (_, true) => {}
            (true, false) => *self = other,
            (false, false) => {
                let differing =
                    self.values.iter_mut().zip(&other.values).filter(|(own, new)| own != new);
                differing.for_each(|(own, new)| *own = own.either(new));
            }
        }
    }
}

#[derive(Default)]
pub struct Variables<'a> {
    all: Vec<Variable<'a>>,
    by_name: FxHashMap<&'a str, usize>,
    pub state: State,
}

impl<'a> Variables<'a> {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn declare(&mut self, name: &'a str, ty: &'a Type, is_const: bool, value: Value) {
        let hidden = self.by_name.insert(name, self.all.len());
        self.all.push(Variable { name, ty, is_const, has_escaped: false, hidden });
        self.state.values.push(value);
    }

    /// Keeps the first `count`, and returns the others with their values.
    pub fn end_scope(&mut self, count: usize) -> Vec<(Variable<'a>, Value)> {
        let ended: Vec<_> = self.all.drain(count..).zip(self.state.values.drain(count..)).collect();
        for (variable, _) in ended.iter().rev() {
            match variable.hidden {
                Some(outer) => self.by_name.insert(variable.name, outer),
                None => self.by_name.remove(variable.name),
            };
        }
        ended
    }

    /// Takes up a state that was saved in this scope, or in one within it.
    pub fn restore(&mut self, mut state: State) {
        state.values.resize(self.all.len(), Value::Unknown);
        self.state = state;
    }

    pub fn get(&self, name: &str) -> Option<(&Variable<'a>, &Value)> {
        let index = *self.by_name.get(name)?;
        Some((
            &self.all[index],
            if self.all[index].has_escaped { &Value::Unknown } else { &self.state.values[index] },
        ))
    }

    /// Returns whether there is such a variable.
    pub fn change(&mut self, name: &str, change: impl FnOnce(&Value) -> Value) -> bool {
        let Some(index) = self.by_name.get(name) else { return false };
        self.state.values[*index] = change(&self.state.values[*index]);
        true
    }

    pub fn disturb_one(&mut self, name: &str) {
        self.change(name, Value::disturbed);
    }

    pub fn let_escape(&mut self, name: &str) {
        if let Some(variable) = self.by_name.get(name).map(|index| &mut self.all[*index]) {
            variable.has_escaped = !variable.is_const;
        }
    }

    /// Forgets the value of each that can change, and of which `is_affected` holds.
    pub fn disturb(&mut self, is_affected: impl Fn(&str, &Value) -> bool) {
        let all = self.all.iter().zip(&mut self.state.values);
        let affected =
            all.filter(|(variable, value)| !variable.is_const && is_affected(variable.name, value));
        affected.for_each(|(_, value)| *value = value.disturbed());
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Variable<'a>, &Value)> {
        self.all.iter().zip(&self.state.values)
    }
}
