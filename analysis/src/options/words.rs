//! Splits a host's option string into words.

use itertools::Itertools;

/// White space parts them, unless it is in double quotes or after a backslash. Quotes around a macro's
/// value stay, and make a string literal, unless they are needed to hold the value together.
pub fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if !is_quoted && characters.next_if_eq(&' ').is_some() => word.push(' '),
            '\\' if characters.next_if_eq(&'"').is_some() => word.push_str("\\\""),
            _ if character.is_whitespace() && !is_quoted => words.push(std::mem::take(&mut word)),
            _ => {
                is_quoted ^= character == '"';
                word.push(character);
            }
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).map(unquoted).collect()
}

fn unquoted(word: String) -> String {
    let word = match word.strip_suffix('"').and_then(|rest| rest.split_once('"')) {
        Some((start, inside))
            if !start.ends_with('\\')
                && (!start.contains('=') || inside.contains(char::is_whitespace)) =>
        {
            format!("{start}{inside}")
        }
        _ => word,
    };
    word.replace("\\\"", "\"")
}

/// The words of a list in which one entry may be a whole option string. `-DT=unsigned int` stays whole.
pub fn flatten(entries: &[String]) -> Vec<String> {
    const STARTS: [&str; 12] =
        ["-D", "-U", "-I", "-cl-", "-O", "-W", "-w", "-g", "-f", "-m", "-include", "-save-temps"];
    let words = |entry: &String| {
        let words = split(entry);
        let is_option = |word: &String| STARTS.iter().any(|start| word.starts_with(start));
        let is_flag_and_value = matches!(&words[..], [flag, _] if is_option(flag) && !flag.contains('=')
            && (flag.len() == 2 || flag == "-include"));
        let has_several = words.iter().skip(1).any(is_option);
        if has_several || is_flag_and_value || entry.trim() != entry && words.len() < 2 {
            words
        } else {
            vec![entry.clone()]
        }
    };
    entries.iter().flat_map(words).collect_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_words_or_make_a_literal() {
        let text = r#" -I"/a b" -I /c\ d -D S="x" -DT="unsigned int" -DQ=\"y\" "-DU=1"  -w "#;
        let words = [
            "-I/a b",
            "-I",
            "/c d",
            "-D",
            "S=\"x\"",
            "-DT=unsigned int",
            "-DQ=\"y\"",
            "-DU=1",
            "-w",
        ];
        assert_eq!(split(text), words);
    }

    #[test]
    fn only_an_entry_with_several_options_is_split() {
        let flat = |entry: &str| flatten(&[entry.into()]);
        assert_eq!(flat("-D A=1 -cl-mad-enable "), ["-D", "A=1", "-cl-mad-enable"]);
        assert_eq!(flat("-I \"a b\""), ["-I", "a b"]);
        for whole in ["-DT=unsigned int", "-DN=a - 1", "-DN=a -1", "-I my folder"] {
            assert_eq!(flat(whole), [whole]);
        }
    }
}
