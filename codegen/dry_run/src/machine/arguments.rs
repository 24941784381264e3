//! Gives a kernel its arguments, and says which of them were made up.

use std::borrow::Cow;

use itertools::Itertools;

use super::objects::Object;
use super::{Machine, Stop};
use crate::code::{Space, Variable};
use crate::ir::Scalar;
use crate::launch::{Guess, Number};
use crate::values::{Column, Kind, Taint, Value, float_bits, mix, signed};

pub struct Parameter {
    pub name: String,
    /// One, or each element of a vector.
    pub scalars: Vec<Scalar>,
}

impl Parameter {
    pub fn is_local(&self) -> bool {
        matches!(self.scalars[..], [Scalar::Pointer { space, .. }] if Space::numbered(space) == Space::Local)
    }
}

impl Machine<'_> {
    /// Also makes the program's variables.
    pub(super) fn bind_arguments(&mut self) -> Result<Vec<Column>, Stop> {
        let (setup, mut arguments, mut guesses) = (self.setup, Vec::new(), 0);
        if setup.parameters.len() > 4096 {
            return Err(Stop::GaveUp("its limit of 4096 parameters".into()));
        }
        let buffer = |name: &str, space, bytes| {
            let name = name.into();
            Cow::Owned(Variable {
                name,
                space,
                bytes,
                lengths: Vec::new(),
                element_bytes: None,
                contents: None,
            })
        };
        self.objects.push(Object::new(buffer("", Space::Generic, None)));
        self.objects.extend(
            setup.program.variables.iter().map(|variable| Object::new(Cow::Borrowed(variable))),
        );
        let has_one_local =
            setup.parameters.iter().filter(|parameter| parameter.is_local()).count() == 1;
        for Parameter { name, scalars } in setup.parameters {
            for (element, scalar) in scalars.iter().enumerate() {
                let given =
                    setup.launch.arguments.get(name).and_then(|numbers| numbers.get(element));
                arguments.push(Column::Same(match (*scalar, given) {
                    (Scalar::Pointer { space, .. }, _) => {
                        let all = setup.launch.all_local_bytes.filter(|_| has_one_local);
                        let bytes = all.or(setup.launch.local_bytes.get(name).copied());
                        let space = Space::numbered(space);
                        self.objects.push(Object::new(buffer(
                            name,
                            space,
                            bytes.filter(|_| space == Space::Local),
                        )));
                        Value::start_of(self.objects.len() as u16 - 1)
                    }
                    (Scalar::Integer(bits), Some(Number::Integer(number))) => {
                        Value::known(signed(*number, bits))
                    }
                    (Scalar::Integer(bits), _) => {
                        guesses += 1;
                        let number = setup.guess.value(guesses - 1, bits);
                        self.trace.guessed.push((name.clone(), number));
                        Value::known(number).tainted(Taint::GUESS)
                    }
                    (Scalar::Float(bits), given) => {
                        let number = given.map(|number| match number {
                            Number::Integer(number) => *number as f64,
                            Number::Float(number) => *number,
                        });
                        let unknown = Value::opaque(Kind::Symbolic, mix(arguments.len() as u64, 0));
                        number
                            .and_then(|number| float_bits(number, bits))
                            .map_or(unknown, Value::known)
                    }
                }));
            }
        }
        Ok(arguments)
    }

    /// With the arguments that were made up, if `shows_guesses`.
    pub(super) fn describe_launch(&self, shows_guesses: bool) -> String {
        const MOST_SHOWN: usize = 6;
        let grid = &self.setup.grid;
        let spell = |sizes: [u64; 3]| sizes[..grid.dimensions].iter().join("×");
        let mut text = format!("work-groups of {}", spell(grid.size));
        text.extend((!grid.is_size_known).then_some(" (assumed)"));
        text.extend(grid.global_size.map(|global| format!(" in a grid of {}", spell(global))));
        let guessed = self.trace.guessed.iter().unique_by(|(name, _)| name).collect_vec();
        if shows_guesses && !guessed.is_empty() {
            let shown =
                guessed.iter().take(MOST_SHOWN).map(|(name, number)| format!("{name} = {number}"));
            let more = (guessed.len() > MOST_SHOWN).then(|| "…".into());
            text += &format!(", assuming {}", shown.chain(more).join(", "));
            let is_forced =
                matches!(self.setup.guess, Guess::Within(_)) && self.decided_by.has(Taint::EXTENT);
            text.extend(is_forced.then_some(", or more for the grid's bounds"));
        }
        text
    }
}
