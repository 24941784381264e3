//! What there is to say about a builtin, for hovers, completion and its readable declaration.

use itertools::Itertools;

use super::{Block, Markup};
use crate::builtins::{self, Form, Function, TargetBuiltin};
use crate::gpu::{Availability, GpuSet};
use crate::program::Unit;
use crate::semantic::Referent;
use crate::support::suggest;
use crate::text::{FileRange, SourceFile, Symbol};
use crate::types::TypeKind;

/// The forms that the active GPU has or, if it has none, those that some other has.
pub(super) fn forms(unit: &Unit, function: &Function) -> Vec<Form> {
    let context = unit.context();
    let is_there = |on: &Availability| on.under(context.standard()).contains(context.gpu());
    let has_any = is_there(&function.availability());
    function.forms(context.is_wide(), |overload| !has_any || is_there(overload.availability))
}

pub(super) fn target_form(builtin: &TargetBuiltin) -> Form {
    let signature = builtin.signature();
    let constants = builtin.constant_arguments().map(|(index, _)| index).collect_vec();
    let parameter = |(index, ty): (usize, &crate::types::Type)| {
        format!("{}{ty}", if constants.contains(&index) { "const " } else { "" })
    };
    let parameters = signature.parameters.iter().enumerate().map(parameter).collect();
    Form {
        result: signature.result.to_string(),
        parameters,
        variadic: false,
        overloads: vec![0],
        legend: String::new(),
    }
}

/// The chosen GPUs that lack the builtin altogether.
pub(super) fn lacking(unit: &Unit, name: Symbol) -> GpuSet {
    let (gpus, options) = (&unit.profile.gpus, &unit.profile.options);
    match builtins::target_builtin(&name.text()) {
        Some(builtin) => gpus.such_that(|gpu| !builtin.works_on(gpu, options)),
        None => gpus.all() - gpus.within(availability(name).under(options.standard)),
    }
}

fn availability(name: Symbol) -> Availability {
    let function = builtins::function(name).map(Function::availability);
    let other = || {
        builtins::named_type(name)
            .map(|builtin| &builtin.availability)
            .or(builtins::constant(name))
            .copied()
    };
    function.or_else(other).unwrap_or_else(|| crate::gpu::macro_availability(&name.text()))
}

/// Such as "needs CL2.0 and cl_khr_subgroups; not on cayman". Empty if every GPU always has it.
pub(super) fn requirements(unit: &Unit, name: Symbol) -> String {
    let (gpus, lacking) = (&unit.profile.gpus, lacking(unit, name));
    let mut needs: Vec<&str> = Vec::new();
    if let Some(builtin) = builtins::target_builtin(&name.text()) {
        needs.extend(builtin.features.split_terminator(','));
    } else {
        let on = availability(name);
        let oldest = crate::options::Standard::ALL
            .into_iter()
            .find(|standard| !on.under(*standard).is_empty());
        needs.extend(
            oldest
                .filter(|oldest| *oldest > crate::options::Standard::Cl10)
                .map(|oldest| oldest.name()),
        );
        match builtins::function(name) {
            Some(function) => needs.extend(function.needs()),
            None if lacking.is_empty() => {}
            None => needs.extend(crate::rules::extension_behind(&name.text()).split_whitespace()),
        }
    }
    let needs = (!needs.is_empty()).then(|| format!("needs {}", suggest::list(&needs, "and")));
    let missing = (!lacking.is_empty())
        .then(|| format!("not on {}", suggest::list(&gpus.describe(lacking), "or")));
    needs.into_iter().chain(missing).join("; ")
}

pub(super) fn add_documentation(markup: &mut Markup, name: &str) {
    if let Some(entry) = builtins::documentation(name) {
        markup.0.push(Block::Prose(entry.description));
        markup.0.extend(
            entry
                .precision
                .map(|precision| Block::Text(format!("Precision for float: {precision}."))),
        );
        markup.0.push(Block::Link { label: "Reference", url: entry.link() });
    }
}

fn declarations(unit: &Unit, name: Symbol) -> Option<String> {
    let text = name.text();
    if let Some(function) = builtins::function(name) {
        let line = |form: &Form| {
            [format!("{};", form.declaration(&text)), form.legend.clone()]
                .iter()
                .filter(|part| !part.is_empty())
                .join("  // ")
        };
        return Some(forms(unit, function).iter().map(line).join("\n"));
    }
    if let Some(builtin) = builtins::target_builtin(&text) {
        return Some(format!("{};", target_form(builtin).declaration(&text)));
    }
    let Some(ty) = builtins::named_type(name).map(|builtin| builtin.ty(unit.context().is_wide()))
    else {
        return builtins::constant(name).map(|_| format!("enum {{ {name} }};"));
    };
    Some(match (ty.kind, ty.alias) {
        (TypeKind::Vector(scalar, width), _) => {
            format!("typedef {} {name} __attribute__((ext_vector_type({width})));", scalar.name())
        }
        (TypeKind::Scalar(scalar), None) => {
            format!("typedef unsigned {} {name};", &scalar.name()[1..])
        }
        (TypeKind::Scalar(scalar), _) => format!("typedef {} {name};", scalar.name()),
        _ => format!("typedef struct opaque {name};"),
    })
}

pub(super) fn describe(unit: &Unit, name: Symbol, referent: Referent) -> Markup {
    const MOST_FORMS: usize = 8;
    let mut markup = Markup::default();
    let wide = unit.context().is_wide();
    match (referent, builtins::function(name), builtins::named_type(name)) {
        (Referent::Function(Some(index)), Some(function), _)
            if function.overloads(wide).len() > 1 =>
        {
            let chosen = &function.overloads(wide)[usize::from(index)];
            let exact = function.forms(wide, |overload| std::ptr::eq(overload, chosen));
            let general = forms(unit, function)
                .into_iter()
                .find(|form| form.overloads.contains(&index.into()) && !form.legend.is_empty());
            let general = general
                .iter()
                .map(|form| format!("{}  // {}", form.declaration(&name.text()), form.legend));
            markup.code(
                exact.iter().map(|form| form.declaration(&name.text())).chain(general).join("\n"),
            );
        }
        (Referent::BuiltinType, _, Some(builtin_type)) => {
            markup.code(name.text());
            let facts = crate::semantic::Facts::default();
            let vector_note = builtin_type
                .ty(wide)
                .element_and_width()
                .filter(|(_, width)| *width > 1)
                .map(|(scalar, width)| format!("A vector of {width} {}. ", scalar.name()));
            let layout = unit.scope(&facts).layout(builtin_type.ty(wide));
            markup.0.extend(layout.map(|layout| {
                Block::Text(format!(
                    "{}Size {} bytes, alignment {}.",
                    vector_note.unwrap_or_default(),
                    layout.size,
                    layout.alignment
                ))
            }));
        }
        _ => markup.code(
            declarations(unit, name)
                .unwrap_or_default()
                .lines()
                .take(MOST_FORMS)
                .map(|line| line.replacen(';', "", 1))
                .join("\n"),
        ),
    }
    let mut requirements = requirements(unit, name);
    if let Some(first) = requirements.get_mut(..1) {
        first.make_ascii_uppercase();
        markup.text(requirements + ".");
    }
    add_documentation(&mut markup, &name.text());
    markup
}

/// A small text of its own that declares the builtin, and the name in it.
pub(super) fn declaration(unit: &Unit, name: Symbol) -> Option<FileRange> {
    let declarations = declarations(unit, name)?;
    let mut about = Markup::default();
    about.text(requirements(unit, name));
    add_documentation(&mut about, &name.text());
    let comment: String = about
        .to_plain_text()
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| format!("// {line}\n"))
        .collect();
    let start = comment.len()
        + declarations
            .match_indices(&*name.text())
            .find(|(at, _)| declarations[..*at].ends_with([' ', '*']))?
            .0;
    let source = SourceFile::new(format!("<{name}>"), format!("{comment}{declarations}\n"));
    Some(source.token_at(start as u32))
}
