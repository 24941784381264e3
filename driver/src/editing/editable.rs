//! Whether an editor can change a file at our positions, and save it with nothing else changed.

use std::path::Path;

use wavelens_analysis::text::SourceFile;

use crate::disk::builds_file::is_stored;
use crate::disk::read_exactly;

const BARE_RETURN: &str = "editors do not agree on its lines, some of which end in a bare CR";

pub fn changed_meanwhile(path: &Path) -> String {
    format!("{} has changed since the edit was made; try again", path.display())
}

fn refusal(source: &SourceFile, cause: impl std::fmt::Display) -> String {
    format!("{} cannot be edited: {cause}", source.path.display())
}

fn has_bare_return(text: &str) -> bool {
    text.match_indices('\r').any(|(at, _)| !text[at..].starts_with("\r\n"))
}

fn check_is_a_file(source: &SourceFile) -> Result<(), String> {
    let cause = "it is a text that the host program makes";
    if is_stored(&source.path) { Err(refusal(source, cause)) } else { Ok(()) }
}

/// For a file that the editor will load by itself, in an encoding that we cannot know.
pub fn check_on_disk(source: &SourceFile) -> Result<(), String> {
    check_is_a_file(source)?;
    let text = read_exactly(&source.path).map_err(|error| refusal(source, error))?;
    if text.strip_prefix('\u{feff}').unwrap_or(&text) != source.text {
        Err(changed_meanwhile(&source.path))
    } else if has_bare_return(&text) {
        Err(refusal(source, BARE_RETURN))
    } else if source.path.metadata().is_ok_and(|file| file.permissions().readonly()) {
        Err(refusal(source, "it is read-only"))
    } else {
        Ok(())
    }
}

/// For an open file. Neovim takes a CR among other line ends for text, and the protocol does not.
pub fn check_line_ends(source: &SourceFile) -> Result<(), String> {
    check_is_a_file(source)?;
    let is_mixed = has_bare_return(&source.text) && source.text.contains('\n');
    if is_mixed { Err(refusal(source, BARE_RETURN)) } else { Ok(()) }
}

/// For an open file that the editor may save by itself, and so lose what it could not decode.
pub fn check_decoding(source: &SourceFile) -> Result<(), String> {
    let is_garbled = source.text.contains(char::REPLACEMENT_CHARACTER)
        && source.path.exists()
        && read_exactly(&source.path).is_err();
    match is_garbled {
        true => Err(refusal(source, "it is not UTF-8; open it again in its own encoding")),
        false => Ok(()),
    }
}
