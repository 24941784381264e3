//! An index of a module's text. Each part is read only when it is asked for.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, unescaped};
use super::instruction::{Instruction, Typed, Value, place_of};
use super::types::{Type, Types, starts_type};

/// Lines and byte columns count from 1; a column of 0 is unknown.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Default)]
pub struct Module<'a> {
    types: Types<'a>,
    /// The line of each function's head, and its body.
    functions: FxHashMap<&'a str, (&'a str, &'a str)>,
    pub(crate) kernels: Vec<&'a str>,
    /// What follows ` = ` for each.
    globals: FxHashMap<&'a str, &'a str>,
    metadata: FxHashMap<u32, &'a str>,
}

pub(crate) struct Definition<'a> {
    pub parameters: Vec<Typed<'a>>,
    pub result: Type,
    /// Each with its label.
    pub blocks: Vec<(&'a str, Vec<Instruction<'a>>)>,
}

pub(crate) struct Global<'a> {
    pub space: u8,
    pub ty: Type,
    /// `None` where it is only declared.
    pub initialiser: Option<Value<'a>>,
}

pub struct FirstStruct {
    /// The offset and size of each that is no array.
    pub fields: Vec<(u64, u64)>,
    pub bytes: u64,
    pub other_parameters: usize,
}

impl<'a> Module<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut module, mut rest) = (Self::default(), text);
        while let Some((line, after)) = rest.split_once('\n') {
            rest = after;
            if line.starts_with("define ") {
                let body;
                (body, rest) = rest.split_once("\n}\n").unwrap_or((rest, ""));
                module.add_function(line, body);
            } else {
                module.add_line(line);
            }
        }
        module
    }

    fn add_function(&mut self, head: &'a str, body: &'a str) -> Option<()> {
        let (before, after) = head.split_once(" @")?;
        let name = Cursor(after).name()?;
        self.functions.insert(name, (head, body));
        self.kernels.extend(before.contains("_kernel ").then_some(name));
        Some(())
    }

    fn add_line(&mut self, line: &'a str) -> Option<()> {
        let (mark, mut cursor) =
            line.split_at_checked(1).map(|(mark, rest)| (mark, Cursor(rest)))?;
        self.types.has_short_pointers |= line.starts_with("target triple = \"r600");
        let name = cursor.name()?;
        cursor.expect("=")?;
        match mark {
            "%" => self.types.definitions.insert(name, cursor.0.strip_prefix(" type")?),
            "@" => self.globals.insert(name, cursor.0),
            "!" => self.metadata.insert(name.parse().ok()?, cursor.0),
            _ => None,
        };
        Some(())
    }

    pub(crate) fn defines(&self, function: &str) -> bool {
        self.functions.contains_key(function)
    }

    /// Its result's type, and its parameters.
    fn head(&self, name: &str) -> Option<(Type, Vec<Typed<'a>>)> {
        let mut cursor = Cursor(self.functions.get(name)?.0);
        cursor.attributes(starts_type);
        let result = self.types.read(&mut cursor)?;
        cursor.expect("@").and_then(|()| cursor.name())?;
        cursor.expect("(")?;
        Some((result, self.types.list(&mut cursor, ")")?))
    }

    pub(crate) fn parameters(&self, function: &str) -> Option<Vec<Typed<'a>>> {
        Some(self.head(function)?.1)
    }

    /// An instruction that cannot be read has an empty opcode.
    pub(crate) fn function(&self, name: &str) -> Option<Definition<'a>> {
        let ((result, parameters), body) = (self.head(name)?, self.functions.get(name)?.1);
        let (mut blocks, mut rest) = (Vec::<(_, Vec<_>)>::new(), body);
        while !rest.is_empty() {
            let end = match rest.starts_with("  switch ") {
                true => rest.find("\n  ]").map_or(0, |last| last + 1),
                false => 0,
            };
            let end = rest[end..].find('\n').map_or(rest.len(), |length| end + length);
            let line = &rest[..end];
            rest = rest.get(end + 1..).unwrap_or_default();
            if line.starts_with(' ') {
                let unread = || Instruction {
                    result: None,
                    opcode: "",
                    flags: "",
                    ty: Type::Void,
                    operands: Default::default(),
                    place: place_of(line),
                };
                blocks.last_mut()?.1.push(self.types.instruction(line).unwrap_or_else(unread));
            } else if !line.is_empty() {
                blocks.push((Cursor(line).name()?, Vec::new()));
            }
        }
        Some(Definition { parameters, result, blocks })
    }

    pub(crate) fn global(&self, name: &str) -> Option<Global<'a>> {
        let mut cursor = Cursor(self.globals.get(name)?);
        let attributes = cursor.attributes(starts_type);
        let space = attributes.split_once("addrspace(");
        let space = space.map_or(Some(0), |(_, rest)| Cursor(rest).number())?;
        let ty = self.types.read(&mut cursor)?;
        Some(Global { space, ty, initialiser: self.types.value(&mut cursor) })
    }

    pub(crate) fn required_size(&self, kernel: &str) -> Option<[u32; 3]> {
        let node = self.functions.get(kernel)?.0.split_once("!reqd_work_group_size !")?.1;
        let sizes = self.metadata.get(&Cursor(node).number()?)?.split("i32").skip(1);
        let sizes: Option<Vec<u32>> = sizes.map(|size| Cursor(size).number()).collect();
        sizes?.try_into().ok()
    }

    /// The symbol that a line defines or calls, and what follows the parenthesis after it.
    pub fn symbol(line: &str) -> Option<(String, &str)> {
        let (name, rest) = line.split_once(" @")?.1.split_once('(')?;
        Some((unescaped(name.trim_matches('"')), rest))
    }

    /// The place of the instruction or function on this line.
    pub fn location(&self, line: &str) -> Option<Location> {
        self.locate(place_of(line)?)
    }

    pub(crate) fn locate(&self, place: u32) -> Option<Location> {
        let field = |node: &'a str, name| Some(Cursor(node.split_once(name)?.1));
        let follow = |node, name| self.metadata.get(&field(node, name)?.number()?).copied();
        let node = *self.metadata.get(&place)?;
        let scopes = std::iter::successors(Some(node), |node| follow(node, "scope: !"));
        let file = scopes.take(2).find_map(|scope| follow(scope, "file: !"))?;
        let number = |name| field(node, name)?.number();
        Some(Location {
            file: unescaped(field(file, "filename: ")?.quoted()?),
            line: number("line: ").filter(|line| *line > 0)?,
            column: number("column: ").unwrap_or(0),
        })
    }

    /// For a kernel whose first parameter is a struct.
    pub fn first_struct(&self, kernel: &str) -> Option<FirstStruct> {
        let name = self.kernels.iter().find(|name| unescaped(name) == kernel)?;
        let parameters = self.parameters(name)?;
        let whole @ Type::Struct(record) = &parameters.first()?.ty else { return None };
        let fields = record.fields.iter().filter(|(ty, _)| !matches!(ty, Type::Array(..)));
        let fields = fields.map(|(ty, offset)| (*offset, ty.bytes())).collect();
        Some(FirstStruct { fields, bytes: whole.bytes(), other_parameters: parameters.len() - 1 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_lie_as_on_amdgcn() {
        let module = Module::new(
            "%struct.S = type { i8, double, <3 x float> }\n\
            define amdgpu_kernel void @f(<{ i32, ptr addrspace(3), [3 x i16], %struct.S }> %0, i8 %1) {\n\
            entry:\n  ret void\n}\n",
        );
        let found = module.first_struct("f").unwrap();
        assert_eq!(found.fields, [(0, 4), (4, 4), (14, 32)]);
        assert_eq!((found.bytes, found.other_parameters), (46, 1));
    }

    #[test]
    fn a_place_has_its_file_unescaped() {
        let text = "!1 = !DIFile(filename: \"/a, \\C3\\A9/k.cl\", directory: \"\")\n\
            !2 = distinct !DISubprogram(name: \"k\", scope: !1, file: !1, line: 3)\n\
            !3 = !DILocation(line: 5, column: 2, scope: !2)\n";
        let place = Module::new(text).location("call void @f(), !dbg !3");
        assert_eq!(place, Some(Location { file: "/a, é/k.cl".into(), line: 5, column: 2 }));
    }
}
