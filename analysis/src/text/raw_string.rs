//! Kernels that a C++ host includes as raw string literals: `R"( ... )"`.

/// `text` with everything outside its raw strings blanked, if it opens with one.
pub fn unwrap(text: &str) -> Option<String> {
    let mut pieces = Vec::new();
    let mut rest = skip_comments(text);
    while let Some((terminator, inside)) = opening(rest) {
        let length = inside.find(&terminator).unwrap_or(inside.len());
        let start = text.len() - inside.len();
        pieces.push(start..start + length);
        rest = skip_comments(inside.get(length + terminator.len()..).unwrap_or_default());
    }
    if pieces.is_empty() {
        return None;
    }
    let mut code = String::with_capacity(text.len());
    for piece in pieces {
        code.extend(blanked(&text[code.len()..piece.start]));
        code.push_str(&text[piece]);
    }
    code.extend(blanked(&text[code.len()..]));
    Some(code)
}

/// A space for each byte, with the line breaks kept, so that no position moves.
pub fn blanked(text: &str) -> impl Iterator<Item = char> {
    text.bytes().map(|byte| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { ' ' })
}

/// The terminator of the raw string that `text` opens with, and what follows the opening.
fn opening(text: &str) -> Option<(String, &str)> {
    let (delimiter, inside) = text.strip_prefix("R\"")?.split_once('(')?;
    let valid = delimiter.len() <= 16 && !delimiter.contains([' ', ')', '\\', '\n']);
    valid.then(|| (format!("){delimiter}\""), inside))
}

fn skip_comments(mut text: &str) -> &str {
    loop {
        text =
            text.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | ','));
        let end = match text.get(..2) {
            Some("//") => "\n",
            Some("/*") => "*/",
            _ => return text,
        };
        text = text[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

#[cfg(test)]
mod tests {
    use super::unwrap;

    #[test]
    fn pieces_keep_their_offsets() {
        let code = unwrap("// é\nR\"x(a)\"b)x\"\nR\"(c)\"").unwrap();
        assert_eq!(code, "     \n    a)\"b   \n   c  ");
    }

    #[test]
    fn plain_code_is_left_alone() {
        assert_eq!(unwrap("int R; // R\"(\n"), None);
    }
}
