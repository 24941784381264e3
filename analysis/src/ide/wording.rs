//! Declarations and their comments, as text to show.

use itertools::Itertools;

use crate::semantic::*;
use crate::text::FileRange;

const MOST_CHARACTERS: usize = 1200;

pub(super) fn shortened(text: String) -> String {
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{} ...", &text[..end]),
        None => text,
    }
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
        (DeclKind::Typedef, _) => format!("typedef {}", decl.ty.declare(&name)),
        (DeclKind::Tag, _) => decl.ty.to_string(),
        (DeclKind::Label, _) => format!("{name}:"),
        (DeclKind::Enumerator, _) => name.into(),
        _ => decl.ty.declare(&name),
    }
}

pub(super) fn parameters(function: &Decl, scope: Scope) -> Vec<String> {
    function
        .members
        .iter()
        .map(|id| scope.decl(*id))
        .map(|parameter| parameter.ty.declare(&parameter.name_text()))
        .collect()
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
    let lines = start.map(|start| &above[start..]).filter(|comments| !comments.is_empty());
    let lines =
        lines.or((after.starts_with("//") || after.starts_with("/*")).then_some(&trailing[..]))?;
    let text = lines
        .iter()
        .map(|line| line.trim_end_matches("*/").trim_start_matches(['/', '*', '!', '<']).trim())
        .join("\n");
    Some(shortened(text.trim().into())).filter(|text| text.contains(char::is_alphanumeric))
}
