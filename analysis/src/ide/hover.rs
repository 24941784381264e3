//! Hovers over names, literals and operators.

use itertools::Itertools;

use super::meaning::{Meaning, Occurrence};
use super::wording::{comment, declaration, shortened};
use super::{Block, FileView, Markup, builtin_info};
use crate::builtins;
use crate::gpu::macro_availability;
use crate::semantic::*;
use crate::text::{FileRange, ItemRange, SymbolText, Token, TokenKind, sym};
use crate::types::*;

impl<'a> FileView<'a> {
    pub fn hover(&self, offset: u32) -> Option<(FileRange, Markup)> {
        let token = self.token_at(offset)?;
        let mut markup = Markup::default();
        match self.meanings_at(offset).first() {
            Some(occurrence) => self.describe(occurrence, &mut markup),
            None if macro_availability(&token.symbol.text()) != Default::default() => {
                self.describe_macro(&token, None, None, &mut markup)
            }
            None => self.describe_expression(&token, &mut markup)?,
        }
        (!markup.0.is_empty()).then(|| (self.range_of(&token), markup))
    }

    /// The name of the kernel whose name, or whose macro, is under the cursor.
    pub fn kernel_at(&self, offset: u32) -> Option<SymbolText> {
        let unit = self.unit;
        let named =
            self.meanings_at(offset).into_iter().find_map(|occurrence| match occurrence.meaning {
                Meaning::Decl(decl, _) if decl.is(DeclFlags::KERNEL) => Some(decl),
                _ => None,
            });
        let is_made_here = |decl: &&Decl| {
            unit.span(decl.item, ItemRange::at(decl.token)).touches(self.file, offset)
        };
        named
            .or_else(|| unit.kernels().map(|kernel| kernel.decl).find(is_made_here))
            .map(Decl::name_text)
    }

    /// The name in the definition of the kernel that is named at `offset`, if that is written out.
    pub fn kernel_definition_at(&self, offset: u32) -> Option<FileRange> {
        let name = self.kernel_at(offset).filter(|name| {
            self.token_at(offset).is_some_and(|token| token.symbol.text() == *name)
        })?;
        let kernel = self.unit.kernels().find(|kernel| kernel.decl.name_text() == name)?;
        Some(self.unit.name_range(kernel.decl)).filter(|range| *range.text() == *name)
    }

    fn describe(&self, occurrence: &Occurrence<'a>, markup: &mut Markup) {
        let token = &occurrence.token;
        match occurrence.meaning {
            Meaning::Decl(decl, scope) => self.describe_decl(decl, scope, markup),
            Meaning::Macro(definition) => {
                self.describe_macro(token, definition, occurrence.expansion, markup)
            }
            Meaning::MacroParameter(owner) => {
                markup.code(format!("{}  // a parameter of {}", token.symbol, owner.heading()))
            }
            Meaning::Written(offset) => {
                markup.code(shortened(
                    self.source().line_text(self.source().line_of(offset)).trim().into(),
                ));
                markup.text("This is not compiled for the active GPU.");
            }
            Meaning::Builtin(Referent::Swizzle) => drop(self.describe_expression(token, markup)),
            Meaning::Builtin(Referent::Attribute) => {
                if let Some(attribute) = builtins::attribute(&token.symbol.text()) {
                    markup.code(format!("__attribute__(({}))", attribute.usage()));
                    markup.0.push(Block::Prose(attribute.description));
                }
            }
            Meaning::Builtin(referent) => {
                *markup = builtin_info::describe(self.unit, token.symbol, referent)
            }
        }
    }

    fn describe_decl(&self, decl: &'a Decl, scope: Scope<'a>, markup: &mut Markup) {
        let value = decl
            .value
            .zip(decl.ty.scalar())
            .map(|(value, ty)| format!(" = {}", value.describe(ty)));
        let named = if decl.kind == DeclKind::Typedef { decl.ty } else { decl.ty.value() };
        let plain = Some(named.canonical()).filter(|plain| {
            plain.to_string() != named.to_string() && decl.kind != DeclKind::Function
        });
        let plain = plain.filter(|_| {
            named
                .pointee()
                .unwrap_or(named)
                .alias
                .is_some_and(|alias| builtins::named_type(alias).is_none())
        });
        markup.code(format!(
            "{}{}{}",
            declaration(decl, scope),
            value.unwrap_or_default(),
            plain.map(|ty| format!("  // {ty}")).unwrap_or_default()
        ));

        // A prototype and its definition share their documentation.
        let definition = (decl.first < scope.facts.base)
            .then(|| self.unit.globals.definition(decl.first))
            .flatten();
        let all =
            [decl, scope.decl(decl.first)].into_iter().chain(definition.map(|id| scope.decl(id)));
        let commented = all
            .filter(|declaration| declaration.kind != DeclKind::Parameter)
            .find_map(|declaration| comment(&self.unit.range(declaration.item, declaration.range)));
        markup.0.extend(commented.map(Block::Text));

        let layout = scope.layout(decl.ty);
        match (decl.kind, layout) {
            (DeclKind::Field, _) => {
                markup.0.extend(decl.layout.map(|layout| {
                    Block::Text(format!(
                        "Offset {} bytes, size {}, alignment {}.",
                        layout.offset, layout.size, layout.alignment
                    ))
                }));
            }
            (DeclKind::Tag | DeclKind::Typedef, Some(layout)) => {
                describe_layout(decl.ty, layout, scope, markup)
            }
            (DeclKind::Variable, Some(layout))
                if matches!(decl.ty.kind, TypeKind::Array(..) | TypeKind::Tagged(..)) =>
            {
                markup.text(format!("Size {} bytes.", layout.size))
            }
            _ => {}
        }
    }

    /// The outermost expression of the items at `offset` for which `holds` does.
    pub(super) fn expression(
        &self,
        holds: impl Fn(ItemId, &Expr) -> bool,
        offset: u32,
    ) -> Option<Expr> {
        self.items_at(offset).find_map(|item| {
            let body = self.unit.parse_body(item).1;
            self.unit
                .item(item)
                .head_tree
                .exprs
                .iter()
                .chain(&body.exprs)
                .rfind(|expr| holds(item, expr))
                .cloned()
        })
    }

    /// The type, and any value, of the expression that a literal, operator or swizzle makes.
    fn describe_expression(&self, token: &Token, markup: &mut Markup) -> Option<()> {
        let is_part = token.kind != TokenKind::Punctuator
            || !matches!(token.symbol, sym::SEMICOLON | sym::COMMA | sym::L_BRACE | sym::R_BRACE);
        let place = self.place_before(token.offset + 1).filter(|place| {
            is_part && self.unit.token(place.item, place.token).offset == token.offset
        })?;
        let body = self.unit.parse_body(place.item).1;
        let mut around = self
            .unit
            .item(place.item)
            .head_tree
            .exprs
            .iter()
            .chain(&body.exprs)
            .filter(|expr| expr.range.contains(place.token));
        let innermost =
            around.next().filter(|expr| !matches!(expr.kind, ExprKind::Block | ExprKind::Other))?;
        markup
            .0
            .extend(typed_value(innermost).map(|text| Block::Code { language: "opencl", text }));
        Some(())
    }
}

pub(super) fn typed_value(expr: &Expr) -> Option<String> {
    let value =
        expr.value.zip(expr.ty.scalar()).map(|(value, ty)| format!(" = {}", value.describe(ty)));
    (!expr.ty.is_unknown()).then(|| format!("{}{}", expr.ty.value(), value.unwrap_or_default()))
}

fn describe_layout(ty: Type, layout: Layout, scope: Scope, markup: &mut Markup) {
    const MOST_FIELDS: usize = 24;
    let fields =
        scope.record(ty).into_iter().flat_map(|record| &record.members).map(|id| scope.decl(*id));
    let fields = fields.filter_map(|field| Some((field, field.layout?))).collect_vec();
    let is_struct = matches!(ty.kind, TypeKind::Tagged(Tag::Struct, ..));
    let sizes = fields.iter().map(|(_, field_layout)| field_layout.size);
    let used = if is_struct { sizes.sum() } else { sizes.max().unwrap_or(layout.size) };
    let padding = Some(layout.size.saturating_sub(used))
        .filter(|_| !fields.is_empty())
        .map(|bytes| format!(", padding {bytes}"));
    markup.text(format!(
        "Size {} bytes, alignment {}{}.",
        layout.size,
        layout.alignment,
        padding.unwrap_or_default()
    ));
    if is_struct && (1..=MOST_FIELDS).contains(&fields.len()) {
        let next_offsets =
            fields.iter().skip(1).map(|(_, field_layout)| field_layout.offset).chain([layout.size]);
        let rows = fields.iter().zip(next_offsets).map(|((field, field_layout), next)| {
            let gap = Some(next - field_layout.offset - field_layout.size).filter(|gap| *gap > 0);
            vec![
                field.ty.declare(&field.name_text()),
                field_layout.offset.to_string(),
                field_layout.size.to_string(),
                gap.iter().join(""),
            ]
        });
        let heading = ["Field", "Offset", "Size", "Padding"].map(String::from).to_vec();
        markup.0.push(Block::Table([heading].into_iter().chain(rows).collect()));
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::fixture::Fixture;

    fn check(setup: &str, text: &str, expected: Expect) {
        let fixture = Fixture::new(setup, text);
        expected.assert_eq(
            &fixture
                .view()
                .hover(fixture.cursor)
                .map(|(_, markup)| markup.to_plain_text())
                .unwrap_or_default(),
        );
    }

    #[test]
    fn types_read_as_they_are_written() {
        check("", "void f(float4 v) { v.x$0y; }", expect!["float2"]);
        check(
            "",
            "typedef uint u32;\nvoid f(global const u32 *restrict $0p);",
            expect!["global const u32 *restrict p  // global const uint *"],
        );
        check(
            "",
            "#define ID(x) x\nvoid f(void) { local float4 t[4][2]; ID($0t); }",
            expect![[r#"
            local float4 t[4][2]

            Size 128 bytes."#]],
        );
        check("", "enum { A = 1 << 4, $0B };", expect!["B = 17 (0x11)"]);
        check("", "int f(void) { return $0sizeof(float3) * 2; }", expect!["size_t = 16 (0x10)"]);
    }

    #[test]
    fn comments_and_layouts_are_shown() {
        check(
            "",
            "int x; // not this\n/** Adds.\n * Really. */\nint add(int a, int b);\nint f(void) { return $0add(1, 2); }",
            expect![[r#"
                int add(int a, int b)

                Adds.
                Really."#]],
        );
        check(
            "",
            "typedef struct { char c; float4 v; short s; } $0S;",
            expect![[r#"
            typedef struct {...} S

            Size 48 bytes, alignment 16, padding 29.

            Field     Offset  Size  Padding
            char c    0       1     15
            float4 v  16      16
            short s   32      2     14"#]],
        );
        check(
            "",
            "struct s { char c;\n int $0n; // how many\n};",
            expect![[r#"
            int n

            how many

            Offset 4 bytes, size 4, alignment 4."#]],
        );
    }

    #[test]
    fn macros_show_their_expansion_and_each_gpus_value() {
        check(
            "",
            "#define N 4\n#define SQUARE(x) ((x) * (x))\nconstant int a = $0SQUARE(N + 1);",
            expect![[r#"
                #define SQUARE(x) ((x) * (x))

                Expands to:

                ((4 + 1) * (4 + 1))

                int = 25 (0x19)"#]],
        );
        check(
            "cedar gfx900 gfx1100",
            "#ifdef $0cl_khr_fp64\n#endif",
            expect![[r#"
            cl_khr_fp64

            GPU                 Value
            cedar               not defined
            gfx900 and gfx1100  1

            Defined where the GPU has this extension.

            Reference: https://registry.khronos.org/OpenCL/sdk/3.0/docs/man/html/preprocessorDirectives.html"#]],
        );
    }

    #[test]
    fn builtins_show_the_overload_and_its_needs() {
        check(
            "",
            "float4 f(float4 v) { return $0clamp(v, 0.0f, 1.0f); }",
            expect![[r#"
            float4 clamp(float4 x, float minval, float maxval)
            gentype clamp(gentype x, sgentype minval, sgentype maxval)  // gentype: vectors of char, uchar, short, ushort, int, uint, long, ulong, half, float, double

            `x`, held between `minval` and `maxval`.

            Precision for float: exact.

            Reference: https://registry.khronos.org/OpenCL/sdk/3.0/docs/man/html/commonFunctions.html"#]],
        );
        check(
            "cedar gfx900",
            "uint f(void) { return $0get_sub_group_id(); }",
            expect![[r#"
            uint get_sub_group_id()

            Needs CL2.0 and cl_khr_subgroups; not on cedar or gfx900.

            This sub-group's index in its work-group.

            Reference: https://registry.khronos.org/OpenCL/sdk/3.0/docs/man/html/workItemFunctions.html"#]],
        );
    }
}
