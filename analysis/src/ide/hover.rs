//! Hovers over names, literals and operators.

use itertools::Itertools;

use super::meaning::{Meaning, Occurrence};
use super::{Block, FileView, Markup, builtin_info};
use crate::builtins;
use crate::gpu::{GpuSet, macro_availability};
use crate::preprocess::{Expansion, Macro, expand_again, predefined_value};
use crate::semantic::*;
use crate::source::FileRange;
use crate::suggest;
use crate::symbol::sym;
use crate::token::{Token, TokenKind, TokenRange, matching_close, spell};

const MOST_CHARACTERS: usize = 1200;

fn shortened(text: String) -> String {
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{} ...", &text[..end]),
        None => text,
    }
}

impl<'a> FileView<'a> {
    pub fn hover(&self, offset: u32) -> Option<(FileRange, Markup)> {
        let token = self.token_at(offset)?;
        let mut markup = Markup::default();
        match self.meanings_at(offset).first() {
            Some(occurrence) => self.describe(occurrence, &mut markup),
            None if macro_availability(token.symbol.as_str()) != Default::default() => {
                self.describe_macro(&token, None, None, &mut markup)
            }
            None => self.describe_expression(&token, &mut markup)?,
        }
        (!markup.0.is_empty()).then(|| (self.range_of(&token), markup))
    }

    /// The name of the kernel whose name, or whose macro, is under the cursor.
    pub fn kernel_at(&self, offset: u32) -> Option<&'static str> {
        let unit = self.unit;
        let named = self.meanings_at(offset).into_iter().find_map(|own| match own.meaning {
            Meaning::Decl(decl, _) if decl.is(DeclFlags::KERNEL) => Some(decl),
            _ => None,
        });
        let is_made_here = |decl: &&Decl| {
            unit.span(decl.item, TokenRange::at(decl.token)).touches(self.file, offset)
        };
        named
            .or_else(|| unit.kernels().map(|kernel| kernel.decl).find(is_made_here))
            .map(Decl::name_text)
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
            Meaning::Builtin(Referent::Swizzle) => drop(self.describe_expression(token, markup)),
            Meaning::Builtin(Referent::Attribute) => {
                if let Some(attribute) = builtins::attribute(token.symbol.as_str()) {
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
        let definition = (decl.first.0 < scope.facts.base)
            .then(|| self.unit.globals.definition(decl.first))
            .flatten();
        let all =
            [decl, scope.decl(decl.first)].into_iter().chain(definition.map(|id| scope.decl(id)));
        let commented = all
            .filter(|own| own.kind != DeclKind::Parameter)
            .find_map(|own| comment(&self.unit.range(own.item, own.range)));
        markup.0.extend(commented.map(Block::Text));

        let layout = scope.layout(decl.ty);
        match (decl.kind, layout) {
            (DeclKind::Field, _) => {
                markup.0.extend(decl.layout.map(|own| {
                    Block::Text(format!(
                        "Offset {} bytes, size {}, alignment {}.",
                        own.offset, own.size, own.alignment
                    ))
                }));
            }
            (DeclKind::Tag | DeclKind::Typedef, Some(layout)) => {
                describe_layout(decl.ty, layout, scope, markup)
            }
            (DeclKind::Variable, Some(own))
                if matches!(decl.ty.kind, TypeKind::Array(..) | TypeKind::Tagged(..)) =>
            {
                markup.text(format!("Size {} bytes.", own.size))
            }
            _ => {}
        }
    }

    fn describe_macro(
        &self,
        name: &Token,
        definition: Option<&Macro>,
        expansion: Option<&Expansion>,
        markup: &mut Markup,
    ) {
        let (unit, text) = (self.unit, name.symbol.as_str());
        let home = definition
            .filter(|own| !own.is_builtin())
            .map(|own| unit.expanded.source(own.name.file));
        let is_predefined = home.is_none_or(|source| source.path.as_os_str() == "<built-in>");
        match definition.filter(|own| !own.is_builtin()) {
            Some(own) => markup.code(shortened(
                format!("#define {} {}", own.heading(), own.body_text()).trim_end().into(),
            )),
            None => markup.code(text),
        }
        if let Some((own, _)) = definition.zip(home).filter(|(_, source)| !source.is_virtual()) {
            let range = unit.shown_at(&own.name);
            let start = range.file.line_range(range.line()).start;
            markup.0.extend(
                comment(
                    &range
                        .file
                        .range(start..unit.shown_at(own.body.last().unwrap_or(&own.name)).end),
                )
                .map(Block::Text),
            );
        } else if !is_predefined {
            markup.text("From the build options.");
        }
        if let Some((expansion, definition)) =
            expansion.filter(|own| own.name.origin == 0).zip(definition)
        {
            self.describe_expansion(expansion, definition, markup);
        }
        if is_predefined {
            self.describe_predefined(text, definition.is_some(), markup);
        }
    }

    fn describe_expansion(&self, expansion: &Expansion, definition: &Macro, markup: &mut Markup) {
        let (unit, tokens) = (self.unit, self.written_tokens());
        let start = tokens.partition_point(|token| token.offset < expansion.name.offset);
        let has_arguments = definition.parameters.is_some()
            && tokens.get(start + 1).is_some_and(|open| open.symbol == sym::L_PAREN);
        let end =
            has_arguments.then(|| matching_close(tokens, start + 1)).flatten().unwrap_or(start);
        let written = tokens[start..=end]
            .iter()
            .map(|token| Token { file: self.file, ..*token })
            .collect_vec();
        let expanded =
            spell(&expand_again(&unit.expanded, expansion.epoch, &written, &unit.profile));
        if expanded != definition.body_text() {
            markup.text("Expands to:");
            markup.code(shortened(expanded));
        }
        let whole = self.expression(
            |item, expr| unit.span(item, expr.range) == expansion.site,
            expansion.site.start,
        );
        markup.0.extend(whole.as_ref().and_then(typed_value).map(Block::Text));
    }

    fn describe_predefined(&self, name: &str, is_defined: bool, markup: &mut Markup) {
        let (gpus, options) = (&self.unit.profile.gpus, &self.unit.profile.options);
        let values = gpus
            .iter()
            .enumerate()
            .into_group_map_by(|(_, gpu)| predefined_value(name, gpu, options));
        let is_feature =
            ["cl_", "__opencl_c", "__HAS_", "FP_FAST", "__OPENCL_VERSION", "__gfx", "__GFX"]
                .iter()
                .any(|start| name.starts_with(start));
        if values.len() > 1 || is_feature {
            let row = |(value, members): (Option<String>, Vec<(usize, _)>)| {
                let set =
                    members.iter().fold(GpuSet::NONE, |set, (index, _)| set | GpuSet::only(*index));
                (
                    set.first(),
                    vec![
                        suggest::list(&gpus.describe(set), "and"),
                        value.unwrap_or("not defined".into()),
                    ],
                )
            };
            let rows = values.into_iter().map(row).sorted().map(|(_, row)| row);
            markup.0.push(Block::Table(
                [vec!["GPU".into(), "Value".into()]].into_iter().chain(rows).collect(),
            ));
        } else if !is_defined {
            return markup.text("Not defined.");
        }
        builtin_info::add_documentation(markup, name);
    }

    /// The outermost expression of the items at `offset` for which `holds` does.
    fn expression(&self, holds: impl Fn(u32, &Expr) -> bool, offset: u32) -> Option<Expr> {
        self.items_at(offset).find_map(|item| {
            let body = self.unit.lower(item).1;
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
        let body = self.unit.lower(place.item).1;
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

fn typed_value(expr: &Expr) -> Option<String> {
    let value =
        expr.value.zip(expr.ty.scalar()).map(|(value, ty)| format!(" = {}", value.describe(ty)));
    (!expr.ty.is_unknown()).then(|| format!("{}{}", expr.ty.value(), value.unwrap_or_default()))
}

/// The declaration as one would write it, without a body or an initialiser.
pub(super) fn declaration(decl: &Decl, scope: Scope) -> String {
    let name = decl.name_text();
    match (decl.kind, decl.ty.signature()) {
        (DeclKind::Function, Some(signature)) => {
            let kernel = if decl.is(DeclFlags::KERNEL) { "kernel " } else { "" };
            let parameters = parameters(decl, scope);
            let is_long = parameters.iter().map(String::len).sum::<usize>() > 70;
            let list = if is_long {
                format!("\n    {}", parameters.join(",\n    "))
            } else {
                parameters.join(", ")
            };
            format!("{kernel}{}", signature.result.declare(&format!("{name}({list})")))
        }
        (DeclKind::Typedef, _) => format!("typedef {}", decl.ty.declare(name)),
        (DeclKind::Tag, _) => decl.ty.to_string(),
        (DeclKind::Label, _) => format!("{name}:"),
        (DeclKind::Enumerator, _) => name.into(),
        _ => decl.ty.declare(name),
    }
}

pub(super) fn parameters(function: &Decl, scope: Scope) -> Vec<String> {
    function
        .members
        .iter()
        .map(|id| scope.decl(*id))
        .map(|own| own.ty.declare(own.name_text()))
        .collect()
}

fn describe_layout(ty: Type, layout: Layout, scope: Scope, markup: &mut Markup) {
    const MOST_FIELDS: usize = 24;
    let fields =
        scope.record(ty).into_iter().flat_map(|record| &record.members).map(|id| scope.decl(*id));
    let fields = fields.filter_map(|field| Some((field, field.layout?))).collect_vec();
    let is_struct = matches!(ty.kind, TypeKind::Tagged(Tag::Struct, ..));
    let sizes = fields.iter().map(|(_, own)| own.size);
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
        let next_offsets = fields.iter().skip(1).map(|(_, own)| own.offset).chain([layout.size]);
        let rows = fields.iter().zip(next_offsets).map(|((field, own), next)| {
            let gap = Some(next - own.offset - own.size).filter(|gap| *gap > 0);
            vec![
                field.ty.declare(field.name_text()),
                own.offset.to_string(),
                own.size.to_string(),
                gap.iter().join(""),
            ]
        });
        let heading = ["Field", "Offset", "Size", "Padding"].map(String::from).to_vec();
        markup.0.push(Block::Table([heading].into_iter().chain(rows).collect()));
    }
}

/// The comment just above `range`, or else the one that ends its last line.
pub(super) fn comment(range: &FileRange) -> Option<String> {
    let (file, lexed) = (&range.file, range.file.lexed());
    let index = lexed.tokens.partition_point(|token| token.offset < range.start);
    let gap = file.slice(
        index.checked_sub(1).map_or(0, |before| lexed.end_of(&lexed.tokens[before]))..range.start,
    );
    // What shares a line with the token before belongs to that.
    let lines = gap.split('\n').skip(usize::from(index > 0)).map(str::trim).collect_vec();
    let above = lines.split_last().map_or(&[][..], |(_, above)| above);
    let start = match above.last() {
        Some(last) if last.ends_with("*/") => above.iter().rposition(|line| line.starts_with("/*")),
        _ => Some(
            above.iter().rposition(|line| !line.starts_with("//")).map_or(0, |other| other + 1),
        ),
    };
    let after = file
        .slice(range.end..file.line_range(file.line_of(range.end)).end)
        .trim_start_matches([';', ',', ' ', '\t']);
    let trailing = [after];
    let lines = start.map(|start| &above[start..]).filter(|own| !own.is_empty());
    let lines =
        lines.or((after.starts_with("//") || after.starts_with("/*")).then_some(&trailing[..]))?;
    let text = lines
        .iter()
        .map(|line| line.trim_end_matches("*/").trim_start_matches(['/', '*', '!', '<']).trim())
        .join("\n");
    Some(shortened(text.trim().into())).filter(|text| text.contains(char::is_alphanumeric))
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
