//! A kernel's instructions without the directives, each with the source that it came from.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wavelens_analysis::anchor::Anchor;

use crate::protocol::Location;

#[derive(Default)]
pub struct Listing {
    pub lines: Vec<Line>,
    /// Each is a place, then the calls that it was inlined through.
    pub origins: Vec<Vec<Anchor>>,
    /// One anchor in each function that the origins are in.
    pub items: Vec<Anchor>,
    pub loops: Vec<Loop>,
}

pub struct Line {
    pub text: Box<str>,
    pub origin: Option<u32>,
    /// The innermost loop that it is in.
    pub in_loop: Option<u32>,
    /// Whether it moves a register to or from its spill slot.
    pub is_spill: bool,
}

#[derive(Default)]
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

    fn loop_index(&mut self, label: &str) -> u32 {
        let known = self.loops.iter().rposition(|own| own.label == label);
        known.unwrap_or_else(|| {
            self.loops.push(Loop { label: label.into(), parent: None });
            self.loops.len() - 1
        }) as u32
    }
}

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

pub struct Assembly<'a> {
    lines: Vec<&'a str>,
    functions: FxHashMap<&'a str, Range<usize>>,
}

impl<'a> Assembly<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines = text.lines().collect_vec();
        let (mut functions, mut open) = (FxHashMap::default(), None);
        for (number, line) in lines.iter().enumerate() {
            if line.starts_with(".Lfunc_end") || line.starts_with("\t.amdhsa_kernel ") {
                functions.extend(open.take().map(|(name, start)| (name, start..number)));
            } else if !line.starts_with('\t')
                && let Some((_, name)) = line.split_once("; @")
            {
                open = Some((name.trim_matches('"'), number + 1));
            }
        }
        Self { lines, functions }
    }

    /// The function that a line is in, and the places that its instruction came from.
    pub fn locate(&self, number: usize) -> (Option<&'a str>, Vec<Location>) {
        let function = self.functions.iter().find(|(_, range)| range.contains(&number));
        let before =
            function.and_then(|(_, range)| self.lines.get(range.start..number)).unwrap_or_default();
        let comment = before.iter().rev().find_map(|line| location_comment(line));
        (function.map(|(name, _)| *name), comment.into_iter().flat_map(frames).collect())
    }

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

fn location_comment(line: &str) -> Option<&str> {
    Some(line.strip_prefix("\t.loc\t")?.split_once("; ").map_or("", |(_, comment)| comment))
}
