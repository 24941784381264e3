//! Plain text in which the user's own words can do no harm.

use comfy_table::{CellAlignment, Table, presets};

/// Whether a terminal would act on the character, or reorder the text around it.
pub fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn escape(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match is_escaped(character) {
            true => escaped += &format!("\\u{:04x}", u32::from(character)),
            false => escaped.push(character),
        }
    }
    escaped
}

/// A name or a message from the user's files, as one harmless line.
pub fn printable(text: &str) -> String {
    escape(text, is_active)
}

/// The heading first. Columns after the first `word_columns`, but for the last, are numbers.
pub fn aligned(cells: &[Vec<String>], word_columns: usize) -> String {
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .add_rows(cells.iter().map(|row| row.iter().map(|cell| printable(cell))));
    let count = table.column_count();
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if (word_columns..count - 1).contains(&index) {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}
