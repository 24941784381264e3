//! Completion, ranked by match and scope. What a chosen GPU lacks is marked, and comes last.

use std::ops::Range;

use itertools::Itertools;

use super::completion_context::Expected;
use super::match_quality;
use super::{FileView, builtin_info};
use crate::builtins;
use crate::gpu::{macro_definitions, queried_names};
use crate::preprocess::{Macro, search_folders};
use crate::semantic::*;
use crate::text::{OwnedSymbol, Sources, Symbol, SymbolText, keywords, sym};
use crate::types::*;

const MOST_ITEMS: usize = 150;

pub struct Completions {
    pub items: Vec<Completion>,
    /// What an item replaces.
    pub typed: Range<u32>,
    /// Whether typing on may bring up items that are not here.
    pub is_incomplete: bool,
}

pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub detail: String,
    /// Markdown of our own.
    pub documentation: Option<&'static str>,
    /// The names of the parameters, for something that is called.
    pub parameters: Option<Vec<String>>,
    /// Why some chosen GPU cannot use it.
    pub lack: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CompletionKind {
    Variable,
    Field,
    Function,
    Type,
    Constant,
    Macro,
    Keyword,
    File,
    Folder,
}

/// A possible item, which is only spelt out if it makes the list.
#[derive(Clone, Copy)]
pub(super) enum Offer<'a> {
    Decl(&'a Decl, Scope<'a>),
    Macro(&'a Macro),
    Builtin(CompletionKind),
    Swizzle(Type),
    Attribute(&'static builtins::Attribute),
    Word(CompletionKind),
}

/// The name, what it is, and how far away its scope is.
type Candidate<'a> = (SymbolText, Offer<'a>, u32);

const FILE_SCOPE: u32 = 1000;
const INCLUDED: u32 = 1001;
const BUILT_IN: u32 = 1002;

impl<'a> FileView<'a> {
    pub fn complete(&self, offset: u32, sources: &dyn Sources) -> Completions {
        let (expected, start) = self.expected_at(offset);
        let words = |words: &[&'static str]| {
            words
                .iter()
                .map(|word| (SymbolText::from(*word), Offer::Word(CompletionKind::Keyword), 0))
                .collect()
        };
        let calls = matches!(expected, Expected::Name | Expected::Attribute)
            && !self
                .source()
                .slice(offset..self.source().text.len() as u32)
                .trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == ' ')
                .starts_with('(');
        let typed = self.source().slice(start..offset);
        let candidates: Vec<Candidate> = match expected {
            Expected::Nothing => Vec::new(),
            Expected::Words(choices) => words(choices),
            Expected::Directive => words(&[
                "include", "define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif",
                "pragma", "error", "warning",
            ]),
            Expected::IncludePath(folders, quoted) => self.paths(folders, quoted, sources),
            Expected::Extension => queried_names("pragma")
                .map(|name| (name.into(), Offer::Builtin(CompletionKind::Constant), 0))
                .collect(),
            Expected::Macro => self.macros(start).into_iter().chain(words(&["defined"])).collect(),
            Expected::Member(dot) => self.members(dot, typed).unwrap_or_default(),
            Expected::Attribute => builtins::ATTRIBUTES
                .iter()
                .map(|attribute| (attribute.name.into(), Offer::Attribute(attribute), 0))
                .collect(),
            Expected::Tag => self.declarations(start, typed, true),
            Expected::Name => {
                [self.declarations(start, typed, false), self.macros(start), built_in(typed)]
                    .concat()
            }
        };

        let ranked = candidates.into_iter().filter_map(|(name, offer, distance)| {
            // Names of the implementation stay out of the way until they are asked for.
            let is_reserved =
                distance >= BUILT_IN && name.starts_with('_') && !typed.starts_with('_');
            let quality =
                match_quality(typed, &name).filter(|_| !is_reserved || typed.len() > 2)?;
            let is_lacking = matches!(offer, Offer::Builtin(_))
                && !builtin_info::lacking(self.unit, OwnedSymbol::new(&name).symbol()).is_empty();
            Some(((is_lacking, quality, distance, name.len(), name), offer))
        });
        let ranked = ranked
            .sorted_by_key(|((.., distance, _, _), _)| *distance)
            .unique_by(|((.., name), _)| name.clone())
            .collect_vec();
        let is_incomplete = ranked.len() > MOST_ITEMS || typed.len() <= 2;
        let best = ranked.into_iter().k_smallest_by(MOST_ITEMS, |a, b| a.0.cmp(&b.0));
        let mut items = best
            .map(|((is_lacking, .., name), offer)| self.completion(name.into(), offer, is_lacking))
            .collect_vec();
        items.iter_mut().filter(|_| !calls).for_each(|item| item.parameters = None);
        Completions { items, typed: start..offset, is_incomplete }
    }

    fn declarations(&self, offset: u32, typed: &str, tags: bool) -> Vec<Candidate<'a>> {
        let unit = self.unit;
        let candidate = |decl: &'a Decl, scope, distance| {
            Some((decl.name?.text(), Offer::Decl(decl, scope), distance))
        };
        let (scope, locals) = self.locals_at(offset).unzip();
        let locals =
            locals.into_iter().flatten().filter(|decl| (decl.kind == DeclKind::Tag) == tags);
        let locals = locals.zip(0..).filter_map(|(decl, distance): (_, u32)| {
            candidate(decl, scope?, distance.min(FILE_SCOPE - 1))
        });
        let matches = |name: Symbol| match_quality(typed, &name.text()).is_some();
        let globals = self.globals_at(offset, tags, matches).into_iter().filter_map(|decl| {
            let is_own = unit.expanded.site(unit.token(decl.item, decl.token)).file == self.file;
            candidate(
                decl,
                unit.scope(&unit.item(decl.item).head.facts),
                if is_own { FILE_SCOPE } else { INCLUDED },
            )
        });
        locals.chain(globals).collect()
    }

    fn macros(&self, offset: u32) -> Vec<Candidate<'a>> {
        let expanded = &self.unit.expanded;
        let defined = expanded.macros.iter().rev().filter(|definition| {
            !definition.is_builtin()
                && (definition.name.file != self.file || definition.name.offset < offset)
        });
        let mut candidates = Vec::new();
        for definition in defined
            .filter(|definition| expanded.path(definition.name.file).as_os_str() != "<built-in>")
        {
            candidates.push((
                definition.name.symbol.text(),
                Offer::Macro(definition),
                if definition.name.file == self.file { FILE_SCOPE } else { INCLUDED },
            ));
        }
        let predefined = macro_definitions().iter().flat_map(|(_, all)| all).map(|(name, _)| *name);
        candidates.extend(
            predefined.map(|name| (name.into(), Offer::Builtin(CompletionKind::Macro), BUILT_IN)),
        );
        let computed = expanded
            .macros
            .iter()
            .take_while(|definition| definition.is_builtin())
            .map(|definition| definition.name.symbol.text());
        let always =
            computed.chain(crate::gpu::runtime_macro_availability().map(|(name, _)| name.into()));
        candidates.extend(always.map(|name| (name, Offer::Word(CompletionKind::Macro), BUILT_IN)));
        candidates
    }

    fn members(&self, dot: u32, typed: &str) -> Option<Vec<Candidate<'a>>> {
        let (unit, place) = (self.unit, self.place_before(dot + 1)?);
        let (head, body) = (&unit.item(place.item).head_tree, unit.parse_body(place.item).1);
        let owner = |tree: &Tree| {
            let operands = tree.exprs.iter().filter_map(|expr| {
                if let ExprKind::Member(operand) = expr.kind { Some(&tree[operand]) } else { None }
            });
            let accessed = operands
                .filter(|operand| operand.range.end == place.token)
                .map(|operand| operand.ty.pointee().unwrap_or(operand.ty));
            accessed
                .chain(
                    tree.designators
                        .iter()
                        .filter(|(token, _)| *token == place.token)
                        .map(|(_, ty)| *ty),
                )
                .next()
        };
        let (owner, scope) =
            (owner(head).or_else(|| owner(&body))?, unit.scope(unit.facts(place.item).last()?));
        let TypeKind::Vector(scalar, width) = owner.kind else {
            let fields = scope.fields(owner).into_iter().map(|id| scope.decl(id)).zip(0..);
            return Some(
                fields
                    .map(|(field, order)| (field.name_text(), Offer::Decl(field, scope), order))
                    .collect(),
            );
        };
        // Beyond the usual ones, whatever one more letter makes of what is typed.
        let longer = "xyzwrgba0123456789cdef"
            .chars()
            .map(|letter| format!("{typed}{letter}"))
            .filter(|_| !typed.is_empty());
        let names =
            swizzle::common(width).into_iter().chain([typed.to_owned()]).chain(longer).zip(0..);
        let valid = names.filter_map(|(name, order)| {
            Some((swizzle::components(&name, width).ok()?.len() as u8, name, order))
        });
        Some(
            valid
                .map(|(count, name, order)| {
                    (name.into(), Offer::Swizzle(Type::vector(scalar, count)), order)
                })
                .collect(),
        )
    }

    fn paths(&self, folders: &str, quoted: bool, sources: &dyn Sources) -> Vec<Candidate<'a>> {
        let includer = quoted.then(|| self.unit.expanded.path(self.file));
        let entries = search_folders(includer, &self.unit.profile.options)
            .into_iter()
            .flat_map(|root| sources.list(&root.join(folders.replace('\\', "/"))));
        let is_source = |name: &str| {
            [".h", ".cl", ".clh", ".ocl", ".inc", ".opencl"]
                .iter()
                .any(|ending| name.ends_with(ending))
        };
        let offered = entries
            .filter(|(name, is_folder)| !name.starts_with('.') && (*is_folder || is_source(name)));
        let candidate = |(name, is_folder): (String, bool)| match is_folder {
            true => (format!("{name}/").into(), Offer::Word(CompletionKind::Folder), 1),
            false => (name.into(), Offer::Word(CompletionKind::File), 0),
        };
        offered.map(candidate).collect()
    }
}

fn built_in<'a>(typed: &str) -> Vec<Candidate<'a>> {
    let of =
        |kind| move |name: Symbol| (SymbolText::from(name.text()), Offer::Builtin(kind), BUILT_IN);
    let mut all = builtins::functions()
        .map(|function| function.name)
        .map(of(CompletionKind::Function))
        .collect_vec();
    all.extend(builtins::named_types().map(|builtin| builtin.name).map(of(CompletionKind::Type)));
    all.extend(builtins::constants().map(|(name, _)| name).map(of(CompletionKind::Constant)));
    all.extend(
        keywords()
            .chain([sym::PIPE])
            .map(|word| (word.text(), Offer::Word(CompletionKind::Keyword), BUILT_IN)),
    );
    let targets =
        builtins::target_builtins().iter().filter(|_| typed.starts_with('_') || typed.len() > 2);
    all.extend(targets.map(|builtin| {
        (builtin.name.into(), Offer::Builtin(CompletionKind::Function), BUILT_IN + 1)
    }));
    all
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};
    use itertools::Itertools;

    use crate::fixture::Fixture;

    fn check(setup: &str, text: &str, expected: Expect) {
        let fixture = Fixture::new(setup, text);
        let items = fixture.view().complete(fixture.cursor, &fixture.sources).items;
        let label = |item: &super::Completion| {
            format!("{}{}", item.label, if item.lack.is_some() { "!" } else { "" })
        };
        expected.assert_eq(&items.iter().take(14).map(label).join(" "));
    }

    #[test]
    fn near_scopes_come_first() {
        check(
            "",
            "constant int ma_global = 0;\nvoid f(int ma_param) { { int ma_gone; } int ma_local; ma$0\n int ma_later; }",
            expect![
                "ma_local ma_param ma_global mad max mad24 mad_hi maxmag mad_sat MAXFLOAT DBL_MAX FLT_MAX INT_MAX CHAR_MAX"
            ],
        );
        check(
            "",
            "void f(void) { ggid$0 }",
            expect![
                "get_group_id get_global_id get_sub_group_id! get_global_linear_id! get_sub_group_local_id!"
            ],
        );
    }

    #[test]
    fn members_and_swizzles_follow_the_type() {
        check(
            "",
            "typedef struct { int b; union { int a; }; } S;\n#define ID(x) x\nvoid f(global S *s) { ID(s[1].$0); }",
            expect!["b a"],
        );
        check("", "struct s { int a; };\nvoid f(void) { struct s v = { .$0 }; }", expect!["a"]);
        check(
            "",
            "void f(float2 v) {\n v.$0\n int next;\n}",
            expect!["x y xy s0 s1 lo hi even odd"],
        );
        check("", "void f(float3 v) { if (v.zy$0) {} }", expect!["zy zyx zyy zyz"]);
    }

    #[test]
    fn what_a_gpu_lacks_is_marked_and_last() {
        check(
            "cedar gfx900",
            "void f(void) { get_global_$0 }",
            expect!["get_global_id get_global_size get_global_offset get_global_linear_id!"],
        );
        check(
            "cedar gfx900",
            "#pragma OPENCL EXTENSION cl_khr_$0",
            expect![
                "cl_khr_byte_addressable_store cl_khr_local_int32_base_atomics cl_khr_global_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_global_int32_extended_atomics cl_khr_fp16! cl_khr_fp64! cl_khr_subgroups! cl_khr_depth_images! cl_khr_mipmap_image! cl_khr_3d_image_writes! cl_khr_gl_msaa_sharing! cl_khr_srgb_image_writes! cl_khr_int64_base_atomics!"
            ],
        );
    }

    #[test]
    fn directives_attributes_and_paths_complete() {
        check("", "#if$0", expect!["if ifdef ifndef"]);
        check("", "__attribute__((aligned(4), re$0", expect!["reqd_work_group_size"]);
        check(
            "-Iinc",
            "#include \"$0\n//- a.h\n//- inc/sub/b.h\n//- notes.md\n",
            expect!["a.h main.cl inc/ sub/"],
        );
    }

    #[test]
    fn comments_strings_and_numbers_get_nothing() {
        for text in [
            "// a$0",
            "/* a\n b$0 */",
            "constant char *s = \"a$0\";",
            "float x = 1.$0",
            "int x = 0x$0",
        ] {
            assert!(
                {
                    let fixture = Fixture::new("", text);
                    fixture.view().complete(fixture.cursor, &fixture.sources).items.is_empty()
                },
                "{text}"
            );
        }
    }
}
