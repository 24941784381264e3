//! Folds a builtin's overloads into a few forms with `gentype`, as the specification writes them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Function, Overload, documentation};
use crate::text::OwnedSymbol;
use crate::types::{Scalar, Space, Type, TypeKind};

pub struct Form {
    pub result: String,
    /// Each as a declaration, with its name.
    pub parameters: Vec<String>,
    pub variadic: bool,
    /// Indices into the function's overloads.
    pub overloads: Vec<usize>,
    /// What `gentype` stands for; empty if the form has none.
    pub legend: String,
}

fn types(overload: &Overload) -> impl Iterator<Item = Type> {
    [overload.signature.result].into_iter().chain(overload.signature.parameters.iter().copied())
}

fn element_and_width(ty: Type) -> Option<(Scalar, u8)> {
    Some(ty.pointee().unwrap_or(ty)).filter(|element| element.alias.is_none())?.element_and_width()
}

/// The ways to write `ty` when `gentype` is `general`, the most general first.
fn spellings(ty: Type, general: Option<(Scalar, u8)>, spaces_vary: bool) -> Vec<String> {
    let mut names = Vec::new();
    if let (Some((scalar, width)), Some(general)) = (element_and_width(ty), general) {
        let is_twin =
            !scalar.is_float() && (scalar.bytes(), width) == (general.0.bytes(), general.1);
        names.extend(((scalar, width) == general).then(|| "gentype".to_owned()));
        names.extend(((scalar, width) == (general.0, 1)).then(|| "sgentype".to_owned()));
        names.extend((general == (scalar, 1) && width > 1).then(|| format!("gentype{width}")));
        names.extend((width == general.1).then(|| format!("{}n", scalar.name())));
        names.extend(
            is_twin.then(|| if scalar.is_unsigned() { "ugentype" } else { "igentype" }.to_owned()),
        );
    }
    let spell = |alias: Option<&String>| {
        let alias = alias.map(|alias| OwnedSymbol::new(alias));
        let rename =
            |plain: Type| alias.as_ref().map_or(plain, |alias| plain.named(alias.symbol()));
        match ty.kind {
            TypeKind::Pointer(to) => {
                let to = to.get();
                rename(Type { space: if spaces_vary { Space::Unstated } else { to.space }, ..to })
                    .pointer_to()
                    .to_string()
            }
            _ => rename(ty).to_string(),
        }
    };
    names.iter().map(Some).chain([None]).map(spell).collect()
}

impl Function {
    /// The forms of the overloads for which `is_listed` holds, the widest first.
    pub fn forms(&self, wide: bool, is_listed: impl Fn(&Overload) -> bool) -> Vec<Form> {
        let overloads = self.overloads(wide);
        let by_count = overloads
            .iter()
            .positions(is_listed)
            .into_group_map_by(|index| overloads[*index].signature.parameters.len());
        by_count.into_iter().sorted().flat_map(|(_, group)| self.fold(overloads, group)).collect()
    }

    fn fold(&self, overloads: &[Overload], mut group: Vec<usize>) -> Vec<Form> {
        let rows = group.iter().map(|index| types(&overloads[*index]).collect_vec()).collect_vec();
        let column = |at: usize| rows.iter().map(move |row| row[at]);
        let width = rows[0].len();
        let variety = (0..width)
            .map(|at| column(at).filter_map(element_and_width).unique().count())
            .collect_vec();
        // A pointer is preferred to a value, a parameter to the result, and an early one to a late one.
        let rank = |at: &usize| (variety[*at], rows[0][*at].pointee().is_some(), *at > 0);
        let key = (0..width).rev().max_by_key(rank).filter(|at| variety[*at] > 1);
        let pointers = (0..width).filter(|at| rows[0][*at].pointee().is_some()).count();
        let spaces_vary = |at: usize| {
            pointers == 1
                && column(at).filter_map(|ty| Some(ty.pointee()?.space)).unique().count() > 1
        };

        let mut templates: Vec<(Vec<String>, Vec<usize>)> = Vec::new();
        let mut known = FxHashMap::default();
        for (index, row) in group.iter().zip(&rows) {
            let general = |at: usize| {
                key.and_then(|key| element_and_width(row[key])).filter(|_| variety[at] > 1)
            };
            for template in (0..width)
                .map(|at| spellings(row[at], general(at), spaces_vary(at)))
                .multi_cartesian_product()
            {
                let slot = *known.entry(template.clone()).or_insert_with(|| {
                    templates.push((template, Vec::new()));
                    templates.len() - 1
                });
                templates[slot].1.push(*index);
            }
        }

        let names = documentation(&self.name.text())
            .and_then(|entry| entry.parameters(width - 1))
            .unwrap_or_default();
        let mut forms = Vec::new();
        while !group.is_empty() {
            let covered = |members: &[usize]| {
                members
                    .iter()
                    .copied()
                    .filter(|index| group.binary_search(index).is_ok())
                    .collect_vec()
            };
            let gentypes = |template: &[String]| {
                template.iter().filter(|text| text.contains("gentype")).count()
            };
            let Some((template, members)) = templates
                .iter()
                .rev()
                .max_by_key(|(template, members)| (covered(members).len(), gentypes(template) > 0))
            else {
                break;
            };
            let members = covered(members);
            let first = &overloads[members[0]];
            let general = members
                .iter()
                .filter_map(|index| element_and_width(types(&overloads[*index]).nth(key?)?))
                .unique()
                .collect_vec();
            let plain = || {
                types(first)
                    .enumerate()
                    .filter_map(|(at, ty)| {
                        spellings(ty, None, members.len() > 1 && spaces_vary(at)).pop()
                    })
                    .collect_vec()
            };
            let template = if general.len() > 1 { template.clone() } else { plain() };
            let declare = |(at, ty): (usize, &String)| {
                format!(
                    "{ty}{}{}",
                    if ty.ends_with('*') { "" } else { " " },
                    names.get(at).unwrap_or(&"")
                )
            };
            forms.push(Form {
                result: template[0].clone(),
                parameters: template[1..].iter().enumerate().map(declare).collect(),
                variadic: first.signature.variadic,
                legend: if general.len() > 1 { legend(&general) } else { String::new() },
                overloads: members.clone(),
            });
            group.retain(|index| !members.contains(index));
        }
        forms
    }
}

fn legend(general: &[(Scalar, u8)]) -> String {
    let scalars =
        general.iter().map(|(scalar, _)| *scalar).sorted().dedup().map(Scalar::name).join(", ");
    match general.iter().map(|(_, width)| *width).sorted().dedup().collect_vec()[..] {
        [1] => format!("gentype: {scalars}"),
        [1, 2, 3, 4, 8, 16] => format!("gentype: {scalars}, and their vectors"),
        [2, 3, 4, 8, 16] => format!("gentype: vectors of {scalars}"),
        ref widths => format!("gentype: {scalars}, with {} components", widths.iter().join(", ")),
    }
}

impl Form {
    pub fn declaration(&self, name: &str) -> String {
        let parameters = self
            .parameters
            .iter()
            .map(|text| text.trim_end())
            .chain(self.variadic.then_some("..."))
            .join(", ");
        format!(
            "{}{}{name}({parameters})",
            self.result,
            if self.result.ends_with('*') { "" } else { " " }
        )
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use itertools::Itertools;

    use crate::text::Symbol;

    #[test]
    fn overloads_fold_as_in_the_specification() {
        let forms =
            ["clamp", "ldexp", "select", "fract", "vload4", "dot", "get_global_id", "convert_int4"]
                .map(|name| {
                    let forms =
                        crate::builtins::function(Symbol::new(name)).unwrap().forms(true, |_| true);
                    forms
                        .iter()
                        .map(|form| format!("{} // {}", form.declaration(name), form.legend))
                        .join("\n")
                });
        expect![[r#"
            gentype clamp(gentype x, gentype minval, gentype maxval) // gentype: char, uchar, short, ushort, int, uint, long, ulong, half, float, double, and their vectors
            gentype clamp(gentype x, sgentype minval, sgentype maxval) // gentype: vectors of char, uchar, short, ushort, int, uint, long, ulong, half, float, double
            gentype ldexp(gentype x, intn k) // gentype: half, float, double, and their vectors
            gentype ldexp(gentype x, int k) // gentype: vectors of half, float, double
            gentype select(gentype a, gentype b, igentype c) // gentype: char, uchar, short, ushort, int, uint, long, ulong, half, float, double, and their vectors
            gentype select(gentype a, gentype b, ugentype c) // gentype: char, uchar, short, ushort, int, uint, long, ulong, half, float, double, and their vectors
            gentype fract(gentype x, gentype *iptr) // gentype: half, float, double, and their vectors
            gentype4 vload4(size_t offset, const gentype *p) // gentype: char, uchar, short, ushort, int, uint, long, ulong, half, float, double
            sgentype dot(gentype p0, gentype p1) // gentype: half, float, double, with 1, 2, 3, 4 components
            int dot(gentype p0, charn p1) // gentype: char, uchar, with 4 components
            int dot(char4 p0, uchar4 p1) // 
            uint dot(uchar4 p0, uchar4 p1) // 
            size_t get_global_id(uint dimindx) // 
            int4 convert_int4(gentype x) // gentype: char, uchar, short, ushort, int, uint, long, ulong, half, float, double, with 4 components"#]].assert_eq(&forms.join("\n"));
    }
}
