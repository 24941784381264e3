//! Takes a formatter's layout and nothing else: every token of the result is copied from the source.

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use similar::{Algorithm, DiffOp};

use super::spacing::{Freedom, Gap, gaps};
use crate::program::Program;
use crate::text::{SourceFile, Token};

/// `source` with the spaces and comments of `formatted`, wherever those keep its meaning.
/// `related` are files that the program may include under other options.
pub fn adopt_layout(
    source: &SourceFile,
    formatted: String,
    program: &Program,
    related: &[Arc<SourceFile>],
) -> Result<String, String> {
    // To the host, all of such a file is one token.
    if source.is_wrapped() {
        return Ok(source.text.clone());
    }
    let (formatted, gaps) = (SourceFile::new("", formatted), gaps(source, program, related));
    let (old, new) = (Pieces::of(source), Pieces::of(&formatted));
    let counterparts = old.counterparts_in(&new);
    let mut text = String::with_capacity(formatted.text.len());
    for (index, gap) in gaps.iter().enumerate() {
        let adopted = counterparts[index].filter(|at| {
            gap.allows(old.tokens.get(index), new.tokens.get(*at))
                && (gap.freedom != Freedom::None || old.gaps[index] == new.gaps[*at])
                && comment_text(old.gaps[index]).eq(comment_text(new.gaps[*at]))
        });
        text.push_str(adopted.map_or(old.gaps[index], |at| new.gaps[at]));
        text.push_str(old.spellings.get(index).unwrap_or(&""));
    }

    let result = SourceFile::new("", text);
    let written = Pieces::of(&result);
    let changed = (0..gaps.len()).find(|&index| {
        old.spellings.get(index) != written.spellings.get(index)
            || !gaps[index].allows(old.tokens.get(index), written.tokens.get(index))
    });
    match changed {
        None => Ok(result.text.clone()),
        Some(index) => {
            let offset =
                old.tokens.get(index).map_or(source.text.len() as u32, |token| token.offset);
            let (name, line) = (source.name(), source.line_of(offset).number());
            Err(format!("formatting would change the program at {name}:{line}"))
        }
    }
}

impl Gap {
    /// Whether the token after this gap may be placed as `new` is.
    fn allows(self, old: Option<&Token>, new: Option<&Token>) -> bool {
        old.zip(new).is_none_or(|(old, new)| {
            (!self.touches_directive || old.starts_line() == new.starts_line())
                && (self.freedom == Freedom::Any || old.follows_space() == new.follows_space())
        })
    }
}

/// What a gap says, however its comments are wrapped.
fn comment_text(gap: &str) -> impl Iterator<Item = char> {
    gap.chars().filter(|letter| !letter.is_whitespace() && !matches!(letter, '/' | '*' | '\\'))
}

/// A text as its tokens, and the gaps before, between and after them.
struct Pieces<'a> {
    tokens: &'a [Token],
    spellings: Vec<&'a str>,
    gaps: Vec<&'a str>,
}

impl<'a> Pieces<'a> {
    fn of(source: &'a SourceFile) -> Self {
        let lexed = source.lexed();
        let edges = lexed.tokens.iter().flat_map(|token| [token.offset, lexed.end_of(token)]);
        let edges = [0].into_iter().chain(edges).chain([source.text.len() as u32]);
        let pieces = edges.tuple_windows().map(|(start, end)| source.slice(start..end));
        let (gaps, spellings) = (pieces.clone().step_by(2), pieces.skip(1).step_by(2));
        Self { tokens: &lexed.tokens, spellings: spellings.collect(), gaps: gaps.collect() }
    }

    /// For each gap, the one in `other` that is between the same two tokens.
    fn counterparts_in(&self, other: &Self) -> Vec<Option<usize>> {
        // An empty spelling stands for each end of the text, which is a side of a gap too.
        let bounded = |pieces: &Self| [&[""], &pieces.spellings[..], &[""]].concat();
        let deadline = Some(Instant::now() + Duration::from_secs(2));
        let (old, new) = (bounded(self), bounded(other));
        let mut counterparts = vec![None; self.gaps.len()];
        for change in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline)
        {
            if let DiffOp::Equal { old_index, new_index, len } = change {
                for step in 0..len.saturating_sub(1) {
                    counterparts[old_index + step] = Some(new_index + step);
                }
            }
        }
        counterparts
    }
}

#[cfg(test)]
mod tests {
    use super::adopt_layout;
    use crate::fixture::Fixture;

    #[track_caller]
    fn check(text: &str, formatted: &str, expected: &str) {
        let program = Fixture::new("", text).program;
        assert_eq!(adopt_layout(&program.main, formatted.into(), &program, &[]).unwrap(), expected);
    }

    #[test]
    fn tokens_that_the_formatter_adds_drops_or_moves_are_not_taken() {
        check(
            "int  f(int a){if(a) a=1;}",
            "int f(int a) { if (a) { a = 1; } }",
            "int f(int a) { if (a) a = 1; }",
        );
        check("int  a=(1);", "int a = 1;", "int a =(1);");
        check("int  a<:2:>;", "int a< : 2 : >;", "int a<:2:>;");
    }

    #[test]
    fn directives_keep_their_ends_and_their_spaces() {
        check("#define A (x)\nint  a;", "#define A(x)\nint a;", "#define A (x)\nint a;");
        check("#define A 1\nint  a;", "#define A 1 int a;", "#define A 1\nint a;");
        check("#define A  1 \\\n + 2", "#define A 1\n+ 2", "#define A 1 \\\n + 2");
        check("#include <a/b.h>", "#include <a / b.h>", "#include <a/b.h>");
    }

    #[test]
    fn only_arguments_that_may_become_strings_keep_their_spaces() {
        let macros =
            "#define S(x) #x\n#define T(x) S(x)\n#define CALL(f, x) f(x)\n#define ID(x) x\n";
        let text = |calls: &str| format!("{macros}#if 0\n{calls}\n#endif\n");
        check(
            &text("T(a+b);CALL(S,a+b);HOSTS(a+b);ID(a+b);min(a,b);"),
            &text("T(a + b); CALL(S, a + b); HOSTS(a + b); ID(a + b); min(a, b);"),
            &text("T(a+b); CALL(S,a+b); HOSTS(a+b); ID(a + b); min(a, b);"),
        );
    }
}
