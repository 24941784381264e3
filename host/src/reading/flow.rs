//! Follows one function, or the file's own statements, from top to bottom.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Calls;
use super::shared::{Shared, Slot, Store};
use super::types::Types;
use super::value::Value;
use super::variables::{State, Variables};
use crate::strings::Text;
use crate::strings::macro_uses::MacrosInSight;
use crate::syntax::Language;
use crate::syntax::node::{Declaration, Function, Item, Kind, Node, Type};

/// What all of a file's functions are read with.
pub struct File<'a> {
    pub text: &'a str,
    pub language: Language,
    pub macros: &'a MacrosInSight<'a>,
    pub types: Types<'a>,
    pub globals: FxHashMap<&'a str, &'a Declaration>,
    /// Whether the classes of opencl.hpp, or of PyOpenCL, may be named without their namespace.
    pub has_bare_classes: bool,
    /// Whether PyOpenCL is told to convert scalars.
    pub converts_scalars: bool,
    pub asks_for_limits: bool,
}

/// What one function comes to.
#[derive(Default)]
pub struct Findings<'a> {
    pub calls: Calls,
    /// Each text that may be OpenCL, with the name of what holds it.
    pub texts: Vec<(&'a str, Text)>,
    /// Each program by where it is made, with its source.
    pub programs: Vec<(u32, Value)>,
    /// Each program that is built, with the options.
    pub builds: Vec<(u32, Value)>,
    pub stores: Vec<Store<'a>>,
    pub reads: FxHashSet<Slot<'a>>,
}

pub struct Flow<'a, 'f> {
    pub file: &'f File<'a>,
    shared: &'f Shared<'a>,
    pub found: Findings<'a>,
    pub variables: Variables<'a>,
    /// The offset of the present item.
    start: u32,
    /// The class or the function that it is.
    pub label: &'a str,
    function: Option<&'a Function>,
    /// The states that leave each `switch` around, or `None` for a loop.
    breaks: Vec<Option<State>>,
    pub conditions: u32,
    /// Where the present series of calls that set arguments began.
    pub series: Option<u32>,
}

/// Each name that `node` may change, with whether it only adds to it.
fn changed_names(node: &Node, enters_functions: bool) -> Vec<(&str, bool)> {
    fn targets<'n>(target: &'n Node, found: &mut Vec<&'n str>) {
        match &target.kind {
            Kind::Name(name) => found.push(name),
            Kind::List(all) | Kind::Branches(all) => {
                all.iter().for_each(|each| targets(each, found))
            }
            Kind::Index(inner, _) | Kind::Spread(inner) => targets(inner, found),
            _ => {}
        }
    }
    let (mut set, mut added) = (Vec::new(), Vec::new());
    node.walk(&mut |node| {
        match &node.kind {
            Kind::Assign(target, Some(_), _) => targets(target, &mut added),
            Kind::Assign(target, ..) | Kind::Step { target, .. } | Kind::AddressOf(target) => {
                targets(target, &mut set)
            }
            Kind::Chain(operator, operands) if &**operator == "<<" => {
                targets(&operands[0], &mut added)
            }
            Kind::Call(callee, arguments) => match &callee.kind {
                Kind::Member(object, name, _)
                    if ["append", "push_back", "push_str", "extend"].contains(&&**name) =>
                {
                    targets(object, &mut added)
                }
                Kind::Name(name) if ["strcat", "strncat"].contains(&&**name) => {
                    arguments.iter().take(1).for_each(|first| targets(first, &mut added))
                }
                _ => {}
            },
            Kind::Function(_) => return enters_functions,
            _ => {}
        }
        true
    });
    set.into_iter()
        .map(|name| (name, false))
        .chain(added.into_iter().map(|name| (name, true)))
        .collect()
}

impl<'a, 'f> Flow<'a, 'f> {
    pub fn new(file: &'f File<'a>, shared: &'f Shared<'a>) -> Self {
        let (found, variables, start, label, function, breaks, conditions, series) =
            Default::default();
        Self { file, shared, found, variables, start, label, function, breaks, conditions, series }
    }

    /// The items that are not functions, in order.
    pub fn read_file_scope(mut self, items: &[(u32, &'a Item)]) -> Findings<'a> {
        items.iter().for_each(|(_, item)| self.declare_assigned(&item.node, &[]));
        for (start, item) in items {
            (self.start, self.label) = (*start, &item.owner);
            self.run(&item.node);
        }
        let texts = self.variables.entries().filter(|(_, value)| matches!(value, Value::Text(_)));
        self.found.stores.extend(texts.map(|(variable, value)| Store {
            slot: Slot::Name(variable.name),
            value: value.clone(),
            owner: None,
        }));
        // In C, a call there belongs to a function that the grammar could not read.
        if self.file.language.is_c_family() {
            self.found.calls = Calls { names: self.found.calls.names, ..Calls::default() };
        }
        self.found
    }

    pub fn read_function(
        mut self,
        start: u32,
        item: &'a Item,
        function: &'a Function,
    ) -> Findings<'a> {
        (self.start, self.label) =
            (start, if item.owner.is_empty() { &function.name } else { &item.owner });
        self.enter(function);
        self.found
    }

    fn enter(&mut self, function: &'a Function) {
        let around = self.function.replace(function);
        self.declare_assigned(&function.body, &function.outer_names);
        for (name, ty) in &function.parameters {
            self.variables.declare(name, ty, false, Value::Unknown);
        }
        self.run(&function.body);
        self.function = around;
    }

    /// In Python, a name belongs to the whole function that assigns to it.
    fn declare_assigned(&mut self, body: &'a Node, outer: &[Box<str>]) {
        if self.file.language == Language::Python {
            let names = changed_names(body, false).into_iter().filter(|(name, is_added)| {
                !is_added && outer.iter().all(|other| **other != **name)
            });
            for (name, _) in names {
                if self.function.is_some() || self.variables.get(name).is_none() {
                    self.variables.declare(name, &Type::Unknown, false, Value::Unset);
                }
            }
        }
    }

    pub fn range(&self, node: &Node) -> Range<u32> {
        self.placed(&node.range)
    }

    pub fn placed(&self, range: &Range<u32>) -> Range<u32> {
        self.start + range.start..self.start + range.end
    }

    pub fn load(&mut self, slot: Slot<'a>, owner: Option<&str>) -> Value {
        self.found.reads.insert(slot);
        self.shared.get(slot, owner)
    }

    pub fn store(&mut self, slot: Slot<'a>, value: Value, owner: Option<Box<str>>) {
        self.found.stores.push(Store { slot, value, owner });
    }

    /// Gives a variable its value, and lets the functions know if it is a global.
    pub fn set(&mut self, name: &'a str, value: Value) {
        self.note_text(name, &value);
        let is_local = self.variables.change(name, |_| value.clone());
        if !is_local || self.function.is_none() && !matches!(value, Value::Text(_)) {
            self.store(Slot::Name(name), value, None);
        }
    }

    /// Keeps a text that may be a program, or a part of one.
    pub fn note_text(&mut self, label: &'a str, value: &Value) {
        const FEWEST_BYTES: usize = 16;
        match value {
            Value::Text(text)
                if text.parts().iter().map(|part| part.written.len()).sum::<usize>()
                    >= FEWEST_BYTES =>
            {
                // Of a text that grows, only the last state matters.
                self.found.texts.pop_if(|(name, old)| {
                    *name == label
                        && old.parts().first() == text.parts().first()
                        && old.parts().len() <= text.parts().len()
                });
                self.found.texts.push((label, text.clone()));
            }
            Value::List(all) => {
                let joined = self.as_lines(all).map(Value::Text);
                joined
                    .iter()
                    .chain(all.iter().filter(|_| joined.is_none()))
                    .for_each(|each| self.note_text(label, each));
            }
            Value::Named(_, inner) => self.note_text(label, inner),
            _ => {}
        }
    }

    /// `None` for a node that is no statement.
    pub fn run_statement(&mut self, node: &'a Node) -> Option<Value> {
        match &node.kind {
            Kind::Sequence(steps) => self.run_all(steps),
            Kind::Block(steps) => {
                let count = self.variables.count();
                self.run_all(steps);
                self.variables.end_scope(count);
            }
            Kind::Branches(branches) => return Some(self.branch(branches)),
            Kind::Cases(cases) => self.switch(cases),
            Kind::Loop(steps) => self.repeat(node, steps),
            Kind::Declare(declaration) => self.declare(declaration),
            Kind::Break | Kind::Leave => {
                if let (Kind::Break, Some(Some(left))) = (&node.kind, self.breaks.last_mut()) {
                    left.meet(self.variables.state.clone());
                }
                self.variables.state.is_dead = true;
            }
            Kind::Return(result) => {
                let value = self.run(result);
                self.note_text(self.label, &value);
                self.store(
                    Slot::Result(self.function.map_or("", |function| &function.name)),
                    value,
                    None,
                );
                self.variables.state.is_dead = true;
            }
            Kind::Label => {
                self.variables.disturb(|_, _| true);
                (self.variables.state.is_dead, self.series) = (false, None);
            }
            Kind::Function(function) => self.close_over(function),
            Kind::Broken(parts) => {
                for part in parts {
                    self.variables.disturb(|_, _| true);
                    self.run_all(std::slice::from_ref(part));
                    if let Kind::Name(name) | Kind::Member(_, name, _) = &part.kind {
                        self.store(Slot::Name(name), Value::Unknown, None);
                    }
                }
                self.variables.disturb(|_, _| true);
                self.series = None;
            }
            _ => return None,
        }
        Some(Value::Unknown)
    }

    fn run_all(&mut self, steps: &'a [Node]) {
        for step in steps {
            let value = self.run(step);
            self.note_text(self.label, &value);
        }
    }

    fn declare(&mut self, declaration: &'a Declaration) {
        let Declaration { name, ty, is_const, is_static, value } = declaration;
        let value = match (value, ty) {
            (Some(value), _) => self.run(value),
            // Another file may fill a global.
            (None, _) if self.function.is_none() => Value::Unset,
            (None, _) => self.construct_empty(ty),
        };
        self.variables.declare(name, ty, *is_const, Value::Unset);
        // It keeps what the last call left in it.
        let is_kept = *is_static
            && !is_const
            && self.function.is_some()
            && matches!(value, Value::Number(..) | Value::List(_));
        self.note_text(name, &value);
        self.set(name, if is_kept { Value::Unknown } else { value });
    }

    fn branch(&mut self, branches: &'a [Node]) -> Value {
        if let [only] = branches {
            return self.run(only);
        }
        let (entry, count) = (self.variables.state.clone(), self.variables.count());
        let (mut left, mut value, mut declared) = (None::<State>, Value::Unset, Vec::new());
        self.conditions += 1;
        for branch in branches {
            self.series = None;
            self.variables.restore(entry.clone());
            let result = self.run(branch);
            self.note_text(self.label, &result);
            value = value.either(&result);
            declared.extend(self.variables.end_scope(count));
            let state = std::mem::take(&mut self.variables.state);
            match &mut left {
                Some(left) => left.meet(state),
                None => left = Some(state),
            }
        }
        self.variables.restore(left.unwrap_or(entry));
        (self.conditions, self.series) = (self.conditions - 1, None);
        // What an `#if` declares is in sight after it.
        let is_hiding = declared
            .iter()
            .map(|(variable, _)| self.variables.get(variable.name).is_some())
            .collect::<Vec<_>>();
        for ((variable, value), is_hiding) in declared.into_iter().zip(is_hiding) {
            let other =
                self.variables.get(variable.name).map(|(other, value)| (other.ty, value.clone()));
            let (ty, value) = match other {
                _ if is_hiding || variable.has_escaped => (&Type::Unknown, Value::Unknown),
                Some((ty, other)) => {
                    (if ty == variable.ty { ty } else { &Type::Unknown }, value.either(&other))
                }
                None => (variable.ty, value),
            };
            self.variables.declare(variable.name, ty, variable.is_const, value);
        }
        value
    }

    fn switch(&mut self, cases: &'a [Node]) {
        let entry = self.variables.state.clone();
        self.breaks.push(Some(entry.clone()));
        self.conditions += 1;
        for case in cases {
            let mut state = self.variables.state.clone();
            state.meet(entry.clone());
            self.variables.restore(state);
            self.series = None;
            self.run(case);
        }
        let mut left = self.breaks.pop().flatten().unwrap_or(entry);
        left.meet(self.variables.state.clone());
        self.variables.restore(left);
        (self.conditions, self.series) = (self.conditions - 1, None);
    }

    /// One round stands for all, with nothing known of what any round changes.
    fn repeat(&mut self, node: &'a Node, steps: &'a [Node]) {
        for (name, is_added) in changed_names(node, true) {
            self.variables.change(name, |value| match value {
                Value::Text(text) if is_added => Value::Text(text.left_open()),
                _ => Value::Unknown,
            });
        }
        let (mut entry, count) = (self.variables.state.clone(), self.variables.count());
        self.breaks.push(None);
        self.series = None;
        self.run_all(steps);
        self.breaks.pop();
        self.variables.end_scope(count);
        entry.meet(self.variables.state.clone());
        self.variables.restore(entry);
        self.series = None;
    }

    /// A function within another runs at times that are not known.
    fn close_over(&mut self, function: &'a Function) {
        let (entry, count) = (self.variables.state.clone(), self.variables.count());
        self.variables.disturb(|_, value| !matches!(value, Value::Text(_)));
        self.series = None;
        self.enter(function);
        self.variables.end_scope(count);
        self.variables.restore(entry);
        self.series = None;
        let is_outer = |name: &str| {
            self.file.language != Language::Python
                || function.outer_names.iter().any(|outer| **outer == *name)
        };
        for (name, _) in
            changed_names(&function.body, true).into_iter().filter(|(name, _)| is_outer(name))
        {
            self.variables.let_escape(name);
        }
    }
}
