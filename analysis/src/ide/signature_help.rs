//! The signatures of the call that the cursor is in.

use itertools::Itertools;

use super::meaning::Meaning;
use super::{FileView, builtin_info, wording};
use crate::builtins::{self, Form};
use crate::semantic::*;
use crate::text::{Token, sym};
use crate::types::overload::{Rank, rank};
use crate::types::*;

pub struct SignatureHelp {
    pub signatures: Vec<SignatureInfo>,
    pub active: usize,
    pub argument: usize,
}

pub struct SignatureInfo {
    pub label: String,
    /// Each is part of the label.
    pub parameters: Vec<String>,
    pub documentation: String,
}

impl SignatureInfo {
    fn new(
        result: &str,
        name: &str,
        parameters: Vec<String>,
        variadic: bool,
        documentation: String,
    ) -> Self {
        let parameters = parameters
            .iter()
            .map(|text| text.trim_end().to_owned())
            .chain(variadic.then(|| "...".into()))
            .collect_vec();
        let space = if result.is_empty() || result.ends_with('*') { "" } else { " " };
        Self {
            label: format!("{result}{space}{name}({})", parameters.join(", ")),
            parameters,
            documentation,
        }
    }
}

impl FileView<'_> {
    pub fn signature_help(&self, offset: u32) -> Option<SignatureHelp> {
        let (callee, argument) = self.open_call(offset)?;
        let (unit, name) = (self.unit, callee.symbol.text());
        let occurrence = self
            .meanings_at(callee.offset)
            .into_iter()
            .next()
            .or_else(|| self.unread_meaning(callee, true))?;
        let of_form = |form: &Form| {
            let description = builtins::documentation(&name).map_or("", |entry| entry.description);
            SignatureInfo::new(
                &form.result,
                &name,
                form.parameters.clone(),
                form.variadic,
                [description, &form.legend].join("\n").trim().into(),
            )
        };
        let mut active = 0;
        let signatures = match occurrence.meaning {
            Meaning::Macro(Some(definition)) => {
                let parameters = definition
                    .parameters
                    .as_ref()?
                    .iter()
                    .map(|parameter| parameter.symbol.text().replace("__VA_ARGS__", "..."));
                vec![SignatureInfo::new("", &name, parameters.collect(), false, String::new())]
            }
            Meaning::Decl(decl, scope) if matches!(occurrence.role, super::Role::Use(_)) => {
                let latest = unit
                    .globals
                    .lookup(callee.symbol, false, DeclId::MAX)
                    .filter(|_| decl.is(DeclFlags::OVERLOADABLE));
                let others = std::iter::successors(latest, |id| scope.decl(*id).previous)
                    .map(|id| scope.decl(id));
                let info = |decl: &Decl| {
                    let signature = decl.ty.signature()?;
                    let unnamed = || signature.parameters.iter().map(Type::to_string).collect();
                    let parameters = if decl.members.len() == signature.parameters.len() {
                        wording::parameters(decl, scope)
                    } else {
                        unnamed()
                    };
                    let comment =
                        wording::comment(&unit.range(decl.item, decl.range)).unwrap_or_default();
                    Some(SignatureInfo::new(
                        &signature.result.to_string(),
                        &name,
                        parameters,
                        signature.variadic,
                        comment,
                    ))
                };
                [decl]
                    .into_iter()
                    .chain(others)
                    .unique_by(|overload| overload.first)
                    .filter_map(info)
                    .collect()
            }
            Meaning::Builtin(Referent::TargetBuiltin) => {
                vec![of_form(&builtin_info::target_form(builtins::target_builtin(&name)?))]
            }
            Meaning::Builtin(Referent::Attribute) => {
                let attribute = builtins::attribute(&name)?;
                vec![SignatureInfo::new(
                    "",
                    &name,
                    attribute.arguments.split(", ").map(String::from).collect(),
                    false,
                    attribute.description.into(),
                )]
            }
            Meaning::Builtin(Referent::Function(_)) => {
                let function = builtins::function(callee.symbol)?;
                let (forms, overloads) = (
                    builtin_info::forms(unit, function),
                    function.overloads(unit.context().is_wide()),
                );
                let tree =
                    occurrence.place.map(|place| (place.token, unit.parse_body(place.item).1));
                let given = tree.iter().flat_map(|(token, tree)| {
                    let call = tree.calls().find(|call| call.callee.range.start == *token);
                    call.into_iter().flat_map(|call| call.arguments).map(|id| tree.argument(*id))
                });
                let (given, unstated) =
                    (given.collect_vec(), unit.context().unstated_space(unit.context().gpu()));
                let misfit = |index: &usize| {
                    let signature = &overloads[*index].signature;
                    let ranks = given
                        .iter()
                        .zip(&signature.parameters)
                        .map(|(argument, parameter)| rank(*argument, *parameter, unstated));
                    let too_short = given.len().max(argument + 1) > signature.parameters.len()
                        && !signature.variadic;
                    (
                        too_short,
                        ranks.map(|rank| rank.map_or(100, |rank: Rank| rank as u32)).sum::<u32>(),
                    )
                };
                active = forms
                    .iter()
                    .position_min_by_key(|form| form.overloads.iter().map(misfit).min())?;
                forms.iter().map(of_form).collect()
            }
            _ => return None,
        };
        let active_signature: &SignatureInfo = signatures.get(active)?;
        let is_variadic = active_signature.parameters.last().is_some_and(|last| last == "...");
        let argument = if is_variadic {
            argument.min(active_signature.parameters.len() - 1)
        } else {
            argument
        };
        Some(SignatureHelp { signatures, active, argument })
    }

    /// The name before the innermost open parenthesis that has one, and the commas since.
    fn open_call(&self, offset: u32) -> Option<(Token, usize)> {
        let tokens = self.written_tokens();
        let (mut depth, mut commas) = (0, 0);
        for index in (1..tokens.partition_point(|token| token.offset < offset)).rev() {
            match tokens[index].symbol {
                sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => depth += 1,
                sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE if depth > 0 => depth -= 1,
                sym::L_PAREN if tokens[index - 1].is_name() => {
                    return Some((Token { file: self.file, ..tokens[index - 1] }, commas));
                }
                sym::L_PAREN | sym::L_BRACKET => commas = 0,
                sym::SEMICOLON | sym::L_BRACE if depth == 0 => return None,
                sym::COMMA if depth == 0 => commas += 1,
                _ => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    fn help(text: &str) -> (usize, String, String) {
        let fixture = Fixture::new("", text);
        let help = fixture.view().signature_help(fixture.cursor).unwrap();
        let active = &help.signatures[help.active];
        (help.signatures.len(), active.label.clone(), active.parameters[help.argument].clone())
    }

    #[test]
    fn the_form_that_fits_is_picked_in_half_typed_code() {
        let scalar_bounds = "gentype clamp(gentype x, sgentype minval, sgentype maxval)";
        assert_eq!(
            help("void f(float4 v) { clamp(v, 0.0f, $0\n}"),
            (2, scalar_bounds.into(), "sgentype maxval".into())
        );
        assert_eq!(help("void f(float4 v) { clamp(v, (float4)(1, $02), v); }").2, "gentype minval");
        assert!(
            help("void f(image2d_t i, sampler_t s) { read_imagef(i, s, $0) }")
                .1
                .contains("image2d_t image, sampler_t sampler")
        );
    }

    #[test]
    fn functions_and_macros_of_the_program_have_help() {
        assert_eq!(
            help("int g(int a, global int *b);\nvoid f(void) { g(min(1, 2), $0 }").2,
            "global int *b"
        );
        assert_eq!(
            help("#define M(a, ...) a\nvoid f(void) { M(1, 2, $0); }"),
            (1, "M(a, ...)".into(), "...".into())
        );
    }
}
