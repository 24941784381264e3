//! Checks inline assembly, which LLVM copies to its output unread, and keeps it from reading files.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use wavelens_analysis::Unit;
use wavelens_analysis::text::{ExpandedRange, FileRange, Symbol, sym};

use super::engine::Engine;
use crate::compiler::BuildRequest;
use crate::process::Failure;

pub(super) const READS_FILES: &str =
    "`.incbin`, `.include` and assembler macros are refused, since they can read files";

/// Each error with its line of `assembly`, counted from 0.
pub(super) fn check(
    engine: &dyn Engine,
    request: &BuildRequest,
    assembly: &str,
) -> Result<Vec<(usize, String)>, Failure> {
    static ERROR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^[^\n:]*:([0-9]+):[0-9]+: error: (.*)$").unwrap());
    if !assembly.contains(";;#ASMSTART") && !assembly.contains("file scope inline assembly") {
        return Ok(Vec::new());
    }
    // Only what the user wrote is assembled; the lines stay, so that their numbers do.
    let mut is_inline = false;
    let written = assembly.lines().map(|line| {
        match line.trim() {
            ";;#ASMSTART" | "; Start of file scope inline assembly" => is_inline = true,
            ";;#ASMEND" | "; End of file scope inline assembly" => is_inline = false,
            text if is_inline => return text,
            _ => {}
        }
        ""
    });
    let written = written.collect_vec();
    let Some(first) = written.iter().position(|line| !line.is_empty()) else {
        return Ok(Vec::new());
    };
    // The markers can be forged, so every line counts.
    let reads_files = |line: &str| {
        let is_location =
            [".loc\t", ".file\t"].iter().any(|start| line.trim_start().starts_with(start));
        may_read_files(line) && (!is_location || line.contains('\r'))
    };
    let refused = written.iter().position(|line| may_read_files(line));
    if let Some(number) = refused.or_else(|| assembly.lines().position(reads_files)) {
        return Ok(vec![(number, READS_FILES.into())]);
    }
    if !request.target().is_amdgcn() {
        return Ok(vec![(first, "LLVM has no assembler for the R600 family".into())]);
    }
    let messages = engine.assemble(request, &written.join("\n"))?;
    let errors = ERROR.captures_iter(&messages);
    let errors = errors
        .filter_map(|hit| Some((hit[1].parse::<usize>().ok()?.checked_sub(1)?, hit[2].into())));
    Ok(errors.take(100).collect())
}

/// A macro counts too, because it could piece a directive together.
pub(super) fn may_read_files(assembly: &str) -> bool {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\.(?:incbin|include|macro|irpc?)(?:[^A-Za-z0-9_/]|$)").unwrap()
    });
    DIRECTIVE.is_match(assembly)
}

/// The first `asm` statement outside any function. Such assembly has no line information.
pub(super) fn at_file_scope(unit: &Unit) -> Option<FileRange> {
    let keywords = [sym::ASM, sym::ASM_, Symbol::new("asm")];
    let mut starts = unit.globals.items.iter().map(|item| item.tokens.start);
    let start = starts.find(|start| keywords.contains(&unit.expanded.tokens[*start].symbol))?;
    Some(unit.expanded.resolve(unit.expanded.written(ExpandedRange::at(start))?))
}
