//! A file's symbols, in a form that does not need its text.

use wavelens_analysis::ide::{Outline, SymbolKind};
use wavelens_analysis::text::{Line, SymbolText};

use crate::project::Analysis;

#[derive(Clone)]
pub struct Indexed {
    pub name: SymbolText,
    pub kind: SymbolKind,
    pub is_definition: bool,
    /// Each a line and a column, counted from 0.
    pub start: (Line, u32),
    pub end: (Line, u32),
}

/// `columns` measures a text as the editor does.
pub fn symbols_of(analysis: &Analysis, columns: fn(&str) -> u32) -> Vec<Indexed> {
    let outline = analysis.program.view(&analysis.focus.path).map(|view| view.outline());
    let indexed = |symbol: &Outline| {
        let range = symbol.name_range.written();
        let position =
            |offset| (range.file.line_of(offset), columns(range.file.line_before(offset)));
        let (start, end) = (position(range.start), position(range.end));
        Indexed {
            name: symbol.name.clone(),
            kind: symbol.kind,
            is_definition: symbol.is_definition,
            start,
            end,
        }
    };
    let all =
        outline.iter().flatten().flat_map(|symbol| [symbol].into_iter().chain(&symbol.children));
    all.map(indexed).collect()
}
