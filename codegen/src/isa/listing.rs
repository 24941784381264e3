//! A kernel's instructions without the directives, each with the source that it came from.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use wavelens_analysis::anchor::Anchor;

use super::assembly::Assembly;
use super::location::{Location, frames, location_comment};

#[derive(Clone, Default)]
pub struct Listing {
    pub lines: Vec<Line>,
    /// Each is a place, then the calls that it was inlined through.
    pub origins: Vec<Vec<Anchor>>,
    /// One anchor in each function that the origins are in.
    pub items: Vec<Anchor>,
    pub loops: Vec<Loop>,
}

#[derive(Clone)]
pub struct Line {
    pub text: Box<str>,
    pub origin: Option<u32>,
    /// The innermost loop that it is in.
    pub in_loop: Option<u32>,
    /// Whether it moves a register to or from its spill slot.
    pub is_spill: bool,
}

#[derive(Clone, Default)]
pub struct Loop {
    /// The label of its first block.
    pub label: String,
    pub parent: Option<u32>,
}

impl Line {
    pub fn is_label(&self) -> bool {
        self.text.ends_with(':')
    }

    pub fn mnemonic(&self) -> &str {
        self.text.split_whitespace().next().unwrap_or_default()
    }
}

impl Listing {
    pub fn frames(&self, line: &Line) -> &[Anchor] {
        line.origin.map_or(&[], |origin| &self.origins[origin as usize])
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| !line.is_label())
    }

    /// The same instructions with the source places of `twin`, if that has the very same ones.
    pub(crate) fn with_origins_of(&self, twin: &Self) -> Option<Self> {
        let mut pairs = self.lines.iter().zip(&twin.lines);
        let is_same = |(line, other): (&Line, &Line)| {
            line.text == other.text || unnumbered(&line.text) == unnumbered(&other.text)
        };
        (self.lines.len() == twin.lines.len() && pairs.all(is_same)).then(|| Self {
            lines: (self.lines.iter().zip(&twin.lines))
                .map(|(line, other)| Line { origin: other.origin, ..line.clone() })
                .collect(),
            origins: twin.origins.clone(),
            items: twin.items.clone(),
            loops: self.loops.clone(),
        })
    }

    fn loop_index(&mut self, label: &str) -> u32 {
        let known = self.loops.iter().rposition(|known| known.label == label);
        known.unwrap_or_else(|| {
            self.loops.push(Loop { label: label.into(), parent: None });
            self.loops.len() - 1
        }) as u32
    }
}

/// A line without the numbers that its labels take from their function's place in the program.
pub fn unnumbered(text: &str) -> Cow<'_, str> {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\.LBB|\.Lpost_getpc|\.Ltmp)[0-9]+").unwrap());
    LABEL.replace_all(text, "$1")
}

impl Assembly<'_> {
    pub fn listing(
        &self,
        functions: &[&str],
        anchor: &mut dyn FnMut(&Location) -> Option<Anchor>,
    ) -> Listing {
        let mut listing = Listing::default();
        let mut known = FxHashMap::<&str, Option<u32>>::default();
        for (name, range) in functions.iter().filter_map(|name| self.functions.get_key_value(name))
        {
            let (mut origin, mut in_loop, mut block, mut parent) = (None, None, "", None);
            listing.lines.push(Line {
                text: format!("{name}:").into(),
                origin,
                in_loop,
                is_spill: false,
            });
            for line in &self.lines[range.clone()] {
                if let Some(comment) = location_comment(line) {
                    origin = *known.entry(comment).or_insert_with(|| {
                        let anchors =
                            frames(comment).filter_map(|location| anchor(&location)).collect_vec();
                        let index = (!anchors.is_empty()).then_some(listing.origins.len() as u32);
                        listing.origins.extend(index.map(|_| anchors));
                        index
                    });
                    continue;
                }
                let (code, comment) = line
                    .split_once(';')
                    .map_or((line.trim(), ""), |(code, comment)| (code.trim(), comment));
                let is_block = code.starts_with(".LBB") && code.ends_with(':');
                if is_block || comment.starts_with(" %bb.") {
                    (block, in_loop, parent) =
                        (code.trim_start_matches(".L").trim_end_matches(':'), None, None);
                }
                let label_after = |key: &str| {
                    comment.split_once(key).and_then(|(_, rest)| rest.split(' ').next())
                };
                if let Some(label) = label_after("Header=") {
                    in_loop = Some(listing.loop_index(label));
                } else if let Some(label) = label_after("Parent Loop ") {
                    parent = Some(listing.loop_index(label));
                } else if comment.contains("Loop Header") {
                    let index = listing.loop_index(block);
                    listing.loops[index as usize].parent = parent.filter(|parent| *parent != index);
                    in_loop = Some(index);
                }
                if is_block || !code.is_empty() && !code.starts_with('.') {
                    let is_spill = comment.contains("Spill") || comment.contains("Reload");
                    let origin = origin.filter(|_| !code.ends_with(':'));
                    listing.lines.push(Line {
                        text: code.replace('\t', " ").into(),
                        origin,
                        in_loop,
                        is_spill,
                    });
                }
            }
        }
        listing.items =
            listing.origins.iter().flatten().map(|anchor| anchor.item_start()).unique().collect();
        listing
    }
}
