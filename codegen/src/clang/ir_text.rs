//! Reads the little that is needed of LLVM's text, which unlike bitcode needs no LLVM of that release.

use rustc_hash::FxHashMap;

use crate::isa::Location;

pub(super) struct Module<'a> {
    /// What follows ` = ` for each named type and each piece of metadata.
    definitions: FxHashMap<&'a str, &'a str>,
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub bytes: u64,
    alignment: u64,
}

/// Its type, its offset and its layout.
type Field<'a> = (&'a str, u64, Layout);

impl<'a> Module<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines = text.lines().filter(|line| line.starts_with(['%', '!']));
        Self { definitions: lines.filter_map(|line| line.split_once(" = ")).collect() }
    }

    /// The place of the instruction or function on this line.
    pub fn location(&self, line: &str) -> Option<Location> {
        let node = self.definitions.get(line.split_once("!dbg ")?.1.split([' ', ',']).next()?)?;
        let number = |name| field(node, name)?.parse().ok();
        let scopes =
            std::iter::successors(Some(node), |node| self.definitions.get(field(node, "scope")?));
        let file = self.definitions.get(scopes.take(2).find_map(|scope| field(scope, "file"))?)?;
        let name = file.split_once("filename: \"")?.1.split('"').next()?;
        Some(Location {
            file: unescaped(name),
            line: number("line")?,
            column: number("column").unwrap_or(0),
        })
    }

    /// The fields of a struct, and the layout of the whole.
    pub fn fields<'t>(&self, ty: &'t str) -> Option<(Vec<Field<'t>>, Layout)> {
        let is_packed = ty.starts_with("<{");
        let inside =
            ty.get(1 + usize::from(is_packed)..ty.len().checked_sub(1 + usize::from(is_packed))?)?;
        let (mut fields, mut whole) = (Vec::new(), Layout { bytes: 0, alignment: 1 });
        for field in list(inside) {
            let layout = self.layout(field)?;
            let alignment = if is_packed { 1 } else { layout.alignment };
            let offset = whole.bytes.next_multiple_of(alignment);
            whole = Layout {
                bytes: offset.checked_add(layout.bytes)?,
                alignment: whole.alignment.max(alignment),
            };
            fields.push((field, offset, layout));
        }
        Some((fields, Layout { bytes: whole.bytes.next_multiple_of(whole.alignment), ..whole }))
    }

    /// On amdgcn.
    fn layout(&self, ty: &str) -> Option<Layout> {
        let scalar = |bytes: u64| Some(Layout { bytes, alignment: bytes.max(1) });
        match ty.as_bytes().first()? {
            b'%' => self.layout(self.definitions.get(ty)?.strip_prefix("type ")?),
            _ if ty.ends_with('}') || ty.ends_with("}>") && ty.starts_with("<{") => {
                Some(self.fields(ty)?.1)
            }
            opening @ (b'[' | b'<') => {
                let (count, element) = ty.get(1..ty.len() - 1)?.split_once(" x ")?;
                let element = self.layout(element)?;
                let bytes = element.bytes.checked_mul(count.parse().ok()?)?;
                if *opening == b'[' {
                    Some(Layout { bytes, ..element })
                } else {
                    scalar(bytes.checked_next_power_of_two()?)
                }
            }
            b'i' => scalar(ty[1..].parse::<u64>().ok()?.div_ceil(8).next_power_of_two()),
            _ => match ty {
                "half" | "bfloat" => scalar(2),
                "float" | "ptr addrspace(2)" | "ptr addrspace(3)" | "ptr addrspace(5)" => scalar(4),
                _ => scalar(8),
            },
        }
    }
}

/// The parts between the commas that no bracket holds, up to a closing one that has no partner.
pub(super) fn list(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut end) = (Vec::new(), 0, 0, text.len());
    for (at, character) in text.char_indices() {
        match character {
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' if depth == 0 => {
                end = at;
                break;
            }
            ')' | ']' | '}' | '>' => depth -= 1,
            ',' if depth == 0 => parts.push(text[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
    }
    parts.extend(Some(text[start..end].trim()).filter(|last| !last.is_empty()));
    parts
}

/// The symbol that a line defines or calls, and what follows the parenthesis after it.
pub(super) fn function(line: &str) -> Option<(String, &str)> {
    let (name, rest) = line.split_once(" @")?.1.split_once('(')?;
    Some((unescaped(name.trim_matches('"')), rest))
}

fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let fields = node.split_once('(')?.1.trim_end_matches(')').split(", ");
    fields
        .filter_map(|field| field.split_once(": "))
        .find(|(key, _)| *key == name)
        .map(|(_, value)| value)
}

/// LLVM writes a byte as a backslash and two hexadecimal digits.
pub(super) fn unescaped(text: &str) -> String {
    let text = text.replace("\\\\", "\\5C");
    let mut parts = text.split('\\');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_lie_as_on_amdgcn() {
        let module = Module::new("%struct.S = type { i8, double, <3 x float> }");
        let (fields, whole) =
            module.fields("<{ i32, ptr addrspace(3), [3 x i16], %struct.S }>").unwrap();
        let places: Vec<_> =
            fields.iter().map(|(_, offset, layout)| (*offset, layout.bytes)).collect();
        assert_eq!((&places[..], whole.bytes), (&[(0, 4), (4, 4), (8, 6), (14, 32)][..], 46));
    }

    #[test]
    fn a_place_has_its_file_unescaped() {
        let text = "!1 = !DIFile(filename: \"/a, \\C3\\A9/k.cl\", directory: \"\")\n\
            !2 = distinct !DISubprogram(name: \"k\", scope: !1, file: !1, line: 3)\n\
            !3 = !DILocation(line: 5, column: 2, scope: !2)";
        let place = Module::new(text).location("call void @f(), !dbg !3");
        assert_eq!(place, Some(Location { file: "/a, é/k.cl".into(), line: 5, column: 2 }));
    }
}
