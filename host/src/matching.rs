//! Finds the files that a host joined into one text. Tokens are compared, so comments, spacing, line
//! ends and the raw strings around a file make no difference.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use wavelens_analysis::text::{SourceFile, Symbol, Token, spell, sym};

/// Less than this could be part of a longer text by chance.
const FEWEST_TOKENS: usize = 8;
const DEEPEST_INCLUDE: usize = 16;

pub enum Piece {
    File(Arc<SourceFile>),
    /// What the host made itself.
    Text(String),
}

#[derive(Default)]
pub struct Cover {
    pub pieces: Vec<Piece>,
    pub includes: Includes,
}

/// What the host did with its files' includes, where it did not leave them to the compiler.
#[derive(Clone, Default)]
pub struct Includes {
    pub stripped: Vec<String>,
    /// Each include that it replaced with a file's text, and the folder that has a file of that name.
    pub pasted: Vec<(String, PathBuf)>,
}

/// Whether the two differ only in comments and spacing.
pub fn has_same_tokens(first: &SourceFile, second: &SourceFile) -> bool {
    let symbols = |token: &Token| token.symbol;
    first.lexed().tokens.iter().map(symbols).eq(second.lexed().tokens.iter().map(symbols))
}

/// The folder in which `name` leads to `file`.
pub fn folder_with<'a>(file: &'a Path, name: &Path) -> Option<&'a Path> {
    file.ancestors().nth(name.iter().count()).filter(|_| file.ends_with(name))
}

/// `text` as whole `files` and what lies between them. Of equal files, the first is taken.
pub fn cover(text: &SourceFile, files: &[Arc<SourceFile>]) -> Cover {
    let tokens = &text.lexed().tokens[..];
    let present: FxHashSet<Symbol> = tokens.iter().map(|token| token.symbol).collect();
    let may_be_present = |file: &&Arc<SourceFile>| {
        let mut kept = lines(file).filter(|line| !is_expendable(line)).flatten();
        kept.all(|token| present.contains(&token.symbol))
    };
    let matcher = Matcher { tokens, files: files.iter().filter(may_be_present).collect() };
    let (mut cover, mut unmatched, mut at) = (Cover::default(), 0, 0);
    let add_text = |cover: &mut Cover, range: std::ops::Range<usize>| {
        let Some(last) = tokens[range.clone()].last() else { return };
        let is_only_markers = matcher.after_line_markers(range.start) >= range.end;
        let start = if range.start == 0 { 0 } else { tokens[range.start].offset };
        let piece = text.slice(start..text.lexed().end_of(last));
        cover.pieces.extend((!is_only_markers).then(|| Piece::Text(format!("{piece}\n"))));
    };
    while at < tokens.len() {
        // A file without a final line break runs into the next one.
        let may_start = at == unmatched || tokens[at].starts_line();
        match may_start.then(|| matcher.longest_at(at)).flatten() {
            Some((file, end, includes)) => {
                add_text(&mut cover, unmatched..at);
                cover.pieces.push(Piece::File(file.clone()));
                cover.includes.stripped.extend(includes.stripped);
                cover.includes.pasted.extend(includes.pasted);
                (unmatched, at) = (end, end);
            }
            None => at += 1,
        }
    }
    add_text(&mut cover, unmatched..at);
    let Includes { stripped, pasted } = &mut cover.includes;
    // A host that pastes includes leaves out those that it has pasted before.
    stripped.retain(|name| pasted.iter().all(|(known, _)| known != name));
    *stripped = stripped.drain(..).unique().collect();
    cover
}

fn lines(file: &SourceFile) -> impl Iterator<Item = &[Token]> {
    file.lexed().tokens.chunk_by(|_, next| !next.starts_line())
}

fn is_directive(line: &[Token], name: &str) -> bool {
    matches!(line, [hash, word, ..] if hash.symbol == sym::HASH && word.symbol.text() == name)
}

/// Whether a host that joins files may leave the line out.
fn is_expendable(line: &[Token]) -> bool {
    is_directive(line, "include") || is_directive(line, "pragma") && spell(&line[2..]) == "once"
}

struct Matcher<'a> {
    tokens: &'a [Token],
    files: Vec<&'a Arc<SourceFile>>,
}

impl<'a> Matcher<'a> {
    fn longest_at(&self, start: usize) -> Option<(&'a Arc<SourceFile>, usize, Includes)> {
        let follow = |file: &&'a Arc<SourceFile>| {
            let mut includes = Includes::default();
            let end = self.follow(&mut vec![file], start, &mut includes)?;
            let is_all = start == 0 && end == self.tokens.len();
            (is_all || end - start >= FEWEST_TOKENS).then_some((*file, end, includes))
        };
        let found = self.files.iter().filter_map(follow);
        found.min_by_key(|(_, end, includes)| {
            (Reverse(*end), includes.stripped.len() + includes.pasted.len())
        })
    }

    /// Where the last of `open` ends, if it stands at `at`. The others are the files that include it.
    fn follow(
        &self,
        open: &mut Vec<&'a SourceFile>,
        mut at: usize,
        includes: &mut Includes,
    ) -> Option<usize> {
        for line in lines(open.last()?) {
            let mut places = [at, self.after_line_markers(at)].into_iter();
            if let Some(start) = places.find(|start| self.has_line(line, *start)) {
                at = start + line.len();
            } else if is_directive(line, "include") {
                let name = spell(&line[2..]).trim_matches(['"', '<', '>']).to_owned();
                match self.follow_include(open, &name, at, includes) {
                    Some(end) => at = end,
                    None => includes.stripped.push(name),
                }
            } else if !is_expendable(line) {
                return None;
            }
        }
        Some(at)
    }

    fn follow_include(
        &self,
        open: &mut Vec<&'a SourceFile>,
        name: &str,
        at: usize,
        includes: &mut Includes,
    ) -> Option<usize> {
        let tail = Path::new(name.trim_start_matches(['.', '/']));
        self.files.iter().find_map(|file| {
            let folder = folder_with(&file.path, tail)?;
            if open.len() > DEEPEST_INCLUDE || open.iter().any(|outer| outer.path == file.path) {
                return None;
            }
            let mut with_file = includes.clone();
            open.push(file);
            let end = self.follow(open, at, &mut with_file);
            open.pop();
            let end = end.filter(|end| *end > at)?;
            with_file.pasted.push((name.into(), folder.into()));
            *includes = with_file;
            Some(end)
        })
    }

    fn has_line(&self, line: &[Token], start: usize) -> bool {
        let Some(found) = self.tokens.get(start..start + line.len()) else { return false };
        let ends_there = || self.tokens.get(start + line.len()).is_none_or(Token::starts_line);
        found.iter().zip(line).all(|(found, wanted)| found.symbol == wanted.symbol)
            && (line[0].symbol != sym::HASH || ends_there())
    }

    /// Hosts put `#line` before the files that they join.
    fn after_line_markers(&self, mut at: usize) -> usize {
        while is_directive(&self.tokens[at..], "line") {
            at += 1 + self.tokens[at + 1..].iter().take_while(|token| !token.starts_line()).count();
        }
        at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELPER: &str = "int twice(int x) { return 2 * x; }";
    const KERNEL: &str = "kernel void k(global int *p) { *p = twice(*p); }";

    fn pieces(text: &str, files: &[(&str, &str)]) -> String {
        let files = files.iter().map(|(name, text)| SourceFile::new(name, (*text).into()));
        let cover = cover(&SourceFile::new("text", text.into()), &files.collect_vec());
        let name = |piece: &Piece| match piece {
            Piece::File(file) => file.name(),
            Piece::Text(text) => format!("{text:?}"),
        };
        let stripped = cover.includes.stripped.iter().map(|name| format!("-{name}"));
        cover.pieces.iter().map(name).chain(stripped).join(" ")
    }

    #[test]
    fn files_are_found_behind_defines_in_raw_strings_and_without_comments() {
        let (a, b) =
            (format!("// A.\nR\"(\n{HELPER} /* twice */\n)\""), KERNEL.replace(' ', "\r\n"));
        let text = format!("#define N 4\n#line 1\n{HELPER}{KERNEL}\n#line 9\n");
        assert_eq!(pieces(&text, &[("a", &a), ("b", &b)]), r##""#define N 4\n" a b"##);
    }

    #[test]
    fn includes_may_be_pasted_or_stripped() {
        let main = format!("#include \"a.h\"\n#include \"ide.h\"\n#include \"a.h\"\n{KERNEL}");
        let files = [("/p/a.h", &*format!("#pragma once\n{HELPER}")), ("/p/k.cl", &main)];
        assert_eq!(pieces(&format!("{HELPER}\n{KERNEL}"), &files), "k.cl -ide.h");
    }

    #[test]
    fn a_file_that_differs_by_one_token_is_not_taken() {
        let text = KERNEL.replace("twice(*p)", "twice(p)");
        assert_eq!(pieces(&text, &[("k", KERNEL)]), format!("{:?}", text + "\n"));
        assert_eq!(
            pieces("#define A 1\n#define B 2", &[("a.h", "#define A 1")]),
            r##""#define A 1\n#define B 2\n""##
        );
    }
}
