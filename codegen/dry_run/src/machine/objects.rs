//! The arrays, variables and buffers that pointers point into.

use std::borrow::Cow;

use super::private::Private;
use super::shared::Shared;
use crate::code::{Space, Variable};
use crate::values::{Kind, Value, mix, signed};

pub struct Object<'a> {
    pub variable: Cow<'a, Variable>,
    pub contents: Contents,
}

pub enum Contents {
    Constant,
    Private(Private),
    Shared(Box<Shared>),
}

impl<'a> Object<'a> {
    pub fn new(variable: Cow<'a, Variable>) -> Self {
        let contents = match variable.space {
            Space::Global | Space::Local => Contents::Shared(Box::default()),
            _ => Contents::Constant,
        };
        Self { variable, contents }
    }

    /// `level` is that of its function.
    pub fn private(variable: &'a Variable, level: usize) -> Self {
        Self { variable: Cow::Borrowed(variable), contents: Contents::Private(Private::new(level)) }
    }

    pub fn start_group(&mut self) {
        if self.variable.space == Space::Local {
            self.contents = Contents::Shared(Box::default());
        }
    }

    /// Local and private addresses have 32 bits.
    pub fn wrapped(&self, offset: i64) -> i64 {
        if matches!(self.variable.space, Space::Local | Space::Private) {
            signed(offset, 32)
        } else {
            offset
        }
    }

    pub fn is_outside(&self, pointer: Value, bytes: u8) -> bool {
        let is_past = |size: u64| pointer.bits < 0 || pointer.bits as u64 + u64::from(bytes) > size;
        let is_bounded =
            self.variable.space != Space::Global || self.variable.element_bytes.is_some();
        pointer.kind == Kind::Known && is_bounded && self.variable.bytes.is_some_and(is_past)
    }

    /// What a constant or a buffer holds before the kernel runs. `is_shared` says whether all read it.
    pub fn initial(&self, pointer: Value, bytes: u8, is_shared: bool) -> Value {
        let Some(contents) = &self.variable.contents else {
            let kind = if is_shared { Kind::Symbolic } else { Kind::Data };
            return if pointer.is_opaque() {
                Value::DATA
            } else {
                Value::opaque(kind, mix(pointer.hash(), bytes.into()))
            };
        };
        let start = usize::try_from(pointer.bits)
            .ok()
            .filter(|_| pointer.kind == Kind::Known && bytes <= 8);
        match start.and_then(|start| contents.get(start..)?.get(..bytes.into())) {
            Some(digits) => {
                let number = digits.iter().rev().fold(0, |high, byte| high << 8 | i64::from(*byte));
                Value::known(signed(number, bytes * 8)).tainted(pointer.taint)
            }
            None => Value {
                symbol: 0,
                kind: pointer.blurred().kind.min(Kind::Data),
                ..pointer.blurred()
            },
        }
    }

    /// Such as `tile[0][3]`. Where the element's size is not known, it is taken to be `bytes`.
    pub fn element(&self, pointer: Value, bytes: u8) -> String {
        let Variable { name, lengths, element_bytes, .. } = &*self.variable;
        if element_bytes.is_some() && lengths.is_empty() {
            return name.clone();
        }
        let size = element_bytes.unwrap_or(bytes.into()).clamp(1, i64::MAX as u64) as i64;
        let (mut index, mut inner) = (pointer.bits.div_euclid(size), String::new());
        for length in
            lengths.iter().skip(1).rev().map(|length| (*length).clamp(1, i64::MAX as u64) as i64)
        {
            inner.insert_str(0, &format!("[{}]", index.rem_euclid(length)));
            index = index.div_euclid(length);
        }
        match pointer.kind {
            Kind::Known => format!("{name}[{index}]{inner}"),
            _ => format!("{name}[… + {index}]{inner}"),
        }
    }

    /// Such as "`tile[16][17]`" or "its 256 bytes".
    pub fn extent(&self) -> String {
        let Variable { name, lengths, bytes, .. } = &*self.variable;
        match lengths.is_empty() {
            true => format!("its {} bytes", bytes.unwrap_or(0)),
            false => format!(
                "`{name}{}`",
                lengths.iter().map(|length| format!("[{length}]")).collect::<String>()
            ),
        }
    }
}
