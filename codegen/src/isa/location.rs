//! Places in the source, as a compiler's line information gives them.

pub use wavelens_dry_run::ir::Location;

/// The places in LLVM's `file:1:2 @[ file:3:4 ]`, innermost first.
pub(crate) fn frames(comment: &str) -> impl Iterator<Item = Location> {
    comment.split(" @[ ").filter_map(|frame| {
        let (front, last) = frame.trim_end_matches([' ', ']']).rsplit_once(':')?;
        let with_column = front
            .rsplit_once(':')
            .and_then(|(file, line)| Some((file, line.parse().ok()?, last.parse().ok()?)));
        let (file, line, column) = with_column.or_else(|| Some((front, last.parse().ok()?, 0)))?;
        (line > 0).then(|| Location { file: file.trim_start().into(), line, column })
    })
}

pub(super) fn location_comment(line: &str) -> Option<&str> {
    Some(line.strip_prefix("\t.loc\t")?.split_once("; ").map_or("", |(_, comment)| comment))
}
