//! Instructions and constants, as they are written.

use smallvec::SmallVec;

use super::cursor::{Cursor, unescaped_bytes};
use super::types::{Type, Types, starts_type};

pub(crate) enum Value<'a> {
    Local(&'a str),
    Global(&'a str),
    /// An integer, or the bits of a half.
    Integer(i64),
    Float(f64),
    Zero,
    Undefined,
    Members(Vec<Typed<'a>>),
    Splat(Box<Typed<'a>>),
    Bytes(Vec<u8>),
    Expression(Box<Instruction<'a>>),
    Assembly(&'a str),
}

pub(crate) struct Typed<'a> {
    pub ty: Type,
    /// For a parameter, the type that `byval` or `byref` names, and whether the callee copies it.
    pub pointee: Option<(Type, bool)>,
    pub value: Value<'a>,
}

pub(crate) struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub opcode: &'a str,
    /// The words after the opcode, such as `volatile` or a predicate.
    pub flags: &'a str,
    /// What it loads, allocates, steps over, converts to or returns; else its first operand's type.
    pub ty: Type,
    /// A call has its callee first. Blocks are locals, and a member's indices are integers.
    pub operands: SmallVec<[Typed<'a>; 2]>,
    /// The number of its `!dbg` node.
    pub place: Option<u32>,
}

impl<'a> Typed<'a> {
    fn new(ty: Type, value: Value<'a>) -> Self {
        Self { ty, pointee: None, value }
    }

    pub fn local(&self) -> Option<&'a str> {
        if let Value::Local(name) = self.value { Some(name) } else { None }
    }
}

fn is_cast(opcode: &str) -> bool {
    matches!(opcode, "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "bitcast" | "addrspacecast")
        || matches!(opcode, "fptoui" | "fptosi" | "uitofp" | "sitofp" | "ptrtoint" | "inttoptr")
}

fn starts_value(word: &str) -> bool {
    !word.starts_with(|first: char| first.is_ascii_lowercase())
        || matches!(word, "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer")
        || matches!(word, "c" | "splat" | "getelementptr" | "add" | "sub" | "mul" | "shl" | "xor")
        || is_cast(word)
}

/// Passes a comma, unless only an alignment or metadata follows it.
fn has_more(cursor: &mut Cursor) -> bool {
    let mut ahead = *cursor;
    let has_more = ahead.eat(",")
        && ahead.peek() != Some(b'!')
        && !matches!(ahead.next_word(), "align" | "addrspace");
    if has_more {
        *cursor = ahead;
    }
    has_more
}

pub(super) fn place_of(line: &str) -> Option<u32> {
    Cursor(line.split_once("!dbg !")?.1).number()
}

impl<'a> Types<'a> {
    pub fn instruction(&self, line: &'a str) -> Option<Instruction<'a>> {
        let mut cursor = Cursor(line);
        let result = if cursor.eat("%") { cursor.name() } else { None };
        cursor.eat("=");
        let opcode = match cursor.word() {
            "tail" | "musttail" | "notail" => cursor.word(),
            opcode => opcode,
        };
        let instruction = self.after_opcode(opcode, &mut cursor)?;
        Some(Instruction { result, place: place_of(cursor.0), ..instruction })
    }

    /// A constant expression differs from an instruction only in its parentheses.
    fn after_opcode(&self, opcode: &'a str, cursor: &mut Cursor<'a>) -> Option<Instruction<'a>> {
        let flags = cursor.attributes(starts_type);
        let (is_constant, mut operands) = (cursor.eat("("), SmallVec::<[Typed; 2]>::new());
        let ty = match opcode {
            "unreachable" | "fence" => Type::Void,
            "ret" if cursor.eat("void") => Type::Void,
            "alloca" | "load" | "getelementptr" => self.read(cursor)?,
            "call" => {
                let ty = self.read(cursor)?;
                cursor.peek();
                cursor.parentheses();
                operands.push(Typed::new(Type::Void, self.value(cursor)?));
                cursor.expect("(")?;
                operands.extend(self.list(cursor, ")")?);
                ty
            }
            "phi" => {
                let ty = self.read(cursor)?;
                while cursor.eat("[") || cursor.eat(", [") {
                    operands.push(Typed::new(ty.clone(), self.value(cursor)?));
                    cursor.expect(",")?;
                    operands.push(Typed::new(Type::Void, self.value(cursor)?));
                    cursor.expect("]")?;
                }
                ty
            }
            _ => {
                operands.push(self.typed(cursor)?);
                let is_cast = is_cast(opcode) && cursor.eat("to");
                if is_cast { self.read(cursor)? } else { operands[0].ty.clone() }
            }
        };
        while has_more(cursor) {
            // The second operand of arithmetic, and a member's index, have no type of their own.
            let mut ahead = *cursor;
            let has_type = self.read(&mut ahead).is_some()
                && !matches!(ahead.peek(), None | Some(b',' | b')'));
            operands.push(match has_type {
                true => self.typed(cursor)?,
                false => Typed::new(ty.clone(), self.value(cursor)?),
            });
        }
        if opcode == "switch" && cursor.eat("[") {
            operands.extend(self.list(cursor, "]")?);
        }
        (!is_constant || cursor.eat(")")).then_some(())?;
        Some(Instruction { result: None, opcode, flags, ty, operands, place: None })
    }

    pub fn list(&self, cursor: &mut Cursor<'a>, end: &str) -> Option<Vec<Typed<'a>>> {
        let mut items = Vec::new();
        while !cursor.eat(end) {
            items.push(self.typed(cursor)?);
            cursor.eat(",");
        }
        Some(items)
    }

    fn typed(&self, cursor: &mut Cursor<'a>) -> Option<Typed<'a>> {
        let ty = self.read(cursor)?;
        let attributes = cursor.attributes(starts_value);
        let pointee = attributes.contains('(').then(|| {
            [("byval(", true), ("byref(", false)].into_iter().find_map(|(mark, is_copied)| {
                Some((self.read(&mut Cursor(attributes.split_once(mark)?.1))?, is_copied))
            })
        });
        Some(Typed { ty, pointee: pointee.flatten(), value: self.value(cursor)? })
    }

    pub fn value(&self, cursor: &mut Cursor<'a>) -> Option<Value<'a>> {
        if cursor.eat("%") {
            return cursor.name().map(Value::Local);
        }
        if cursor.eat("@") {
            return cursor.name().map(Value::Global);
        }
        if cursor.eat("!") {
            cursor.name();
            return Some(Value::Undefined);
        }
        for (start, end) in [("<{", "}>"), ("<", ">"), ("{", "}"), ("[", "]")] {
            if cursor.eat(start) {
                return self.nested(|| self.list(cursor, end)).map(Value::Members);
            }
        }
        Some(match cursor.word() {
            "true" => Value::Integer(-1),
            "false" | "null" | "zeroinitializer" => Value::Zero,
            "undef" | "poison" => Value::Undefined,
            "c" => Value::Bytes(unescaped_bytes(cursor.quoted()?)),
            "splat" => {
                cursor.expect("(")?;
                Value::Splat(Box::new(self.nested(|| self.list(cursor, ")"))?.pop()?))
            }
            "asm" => {
                cursor.attributes(|_| false);
                let text = cursor.quoted()?;
                cursor.expect(",").and_then(|()| cursor.quoted())?;
                Value::Assembly(text)
            }
            word if word.starts_with(|first: char| first.is_ascii_lowercase()) => {
                Value::Expression(Box::new(self.nested(|| self.after_opcode(word, cursor))?))
            }
            word => number(word)?,
        })
    }
}

fn number(word: &str) -> Option<Value<'_>> {
    let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
    Some(match word.strip_prefix("0x") {
        Some(digits) => match digits.strip_prefix(['H', 'R']) {
            Some(half) => Value::Integer((hexadecimal(half)? as i16).into()),
            None => Value::Float(f64::from_bits(hexadecimal(digits)?)),
        },
        None if word.contains('.') => Value::Float(word.parse().ok()?),
        None => Value::Integer(word.parse::<i128>().ok()? as i64),
    })
}
