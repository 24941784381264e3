//! Chooses the texts that are OpenCL programs, and says how the host builds each.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use wavelens_analysis::options::words;
use wavelens_analysis::text::{Certainty, HOLE, Origin, PieceKind, SourceFile};

use super::value::Value;
use crate::pattern;
use crate::strings::templates::Syntax;
use crate::strings::{Part, Text};
use crate::syntax::c_text::code_only;

/// A program that a host keeps in its strings.
pub struct Embedded {
    /// Tells it from the file's others, and stays the same through most edits.
    pub label: String,
    text: Text,
    pub certainty: Certainty,
    /// Those that all its builds have.
    pub options: Vec<String>,
    /// The strings that it is taken to follow, since it uses what they define.
    pub joined_to: Vec<String>,
    /// Where the host makes a program of it.
    pub made_at: Vec<u32>,
}

impl Embedded {
    pub fn code(&self, host: &SourceFile) -> String {
        self.text.render(&host.text)
    }

    /// Its code, and the map to its host. The holes take their values from `built`, a text that the host
    /// has been seen to make of it.
    pub fn placed(&self, host: &Arc<SourceFile>, built: Option<&str>) -> (String, Origin) {
        let text = built.map_or(self.text.clone(), |built| filled(&self.text, &host.text, built));
        let certainty = if built.is_some() && self.certainty > Certainty::Text {
            Certainty::Options
        } else {
            self.certainty
        };
        (text.render(&host.text), Origin { host: host.clone(), pieces: text.pieces(), certainty })
    }
}

/// Line by line, so that it holds when other lines are edited.
fn filled(text: &Text, host: &str, built: &str) -> Text {
    let (code, mut rest, mut values) = (text.render(host), built, Vec::new());
    for line in code.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let literals = line.split(HOLE).collect_vec();
        if literals.len() == 1 {
            // The lines that are passed keep equal lines with holes apart.
            rest = rest.trim_start().strip_prefix(line).unwrap_or(rest);
            continue;
        }
        let is_anchored = literals.iter().any(|literal| !literal.is_empty());
        let pattern = format!(
            r"(?mR)^[ \t]*{}[ \t]*$",
            literals.iter().map(|literal| regex::escape(literal)).join("(.*?)")
        );
        let found = regex::Regex::new(&pattern)
            .ok()
            .filter(|_| is_anchored)
            .and_then(|pattern| pattern.captures(rest));
        values.extend(
            (1..literals.len()).map(|group| found.as_ref().map(|found| found[group].to_owned())),
        );
        rest = found.and_then(|found| found.get(0)).map_or(rest, |whole| &rest[whole.end()..]);
    }
    let holes = code.match_indices(HOLE).map(|(at, _)| at..at + HOLE.len());
    text.spliced(holes.zip(values), "", |place, value| {
        value.map_or(place.clone(), |value| Part::value(place.written, value)).into()
    })
}

struct Candidate<'a> {
    label: &'a str,
    text: Text,
    made_at: Vec<u32>,
    /// Where its kernels start in the host.
    kernels: Vec<u32>,
}

/// Where each kernel's definition starts in `code`, which has no comments.
fn kernel_starts(code: &str) -> Vec<usize> {
    let head = pattern!(
        r"(?-u:\b)(?:(?:__)?kernel\s+(?:__attribute__\s*\([^;{}]*?\)\s*)*void|void\s+(?:__)?kernel)\s[^;]*?\([^;]*?\{"
    );
    let is_metal = code.contains("[[") || code.contains("metal_stdlib");
    head.find_iter(code).filter(|_| !is_metal).map(|found| found.start()).collect()
}

/// Whether it opens with a sentence, as a help text that quotes a kernel does.
fn is_prose(code: &str) -> bool {
    let lines = code.lines().map(str::trim).filter(|line| !line.is_empty());
    let opening = { lines }
        .next()
        .filter(|line| !line.starts_with('#'))
        .and_then(|line| line.split(['(', ';', '{', '=', '[']).next());
    opening.is_some_and(|words| {
        words.contains(['.', ':', ',', '\'', '`', '<', '>', '!', '?'])
            || words.split_whitespace().count() > 6
    })
}

impl<'a> Candidate<'a> {
    fn new(label: &'a str, text: &Text, made_at: Vec<u32>, host: &str) -> Option<Self> {
        let is_made = !made_at.is_empty();
        let mut texts = text
            .parts()
            .iter()
            .filter(|part| part.kind != PieceKind::Hole)
            .map(|part| part.text(host));
        if !texts.any(|text| text.contains("kernel") || is_made && text.contains('(')) {
            return None;
        }
        let template = Syntax::of_unfilled(&text.render(host)).filter(|_| !is_made);
        let mut text =
            template.map_or(text.clone(), |syntax| syntax.fill(text, host, &|_, _| None));
        let (code, pieces) = (code_only(&text.render(host)), text.pieces());
        let written = |start: usize| {
            let piece = &pieces[pieces.partition_point(|piece| piece.code.end as usize <= start)];
            piece.written.start + start as u32 - piece.code.start
        };
        let kernels = kernel_starts(&code).into_iter().map(written).collect_vec();
        if !is_made && (kernels.is_empty() || is_prose(&code)) {
            return None;
        }
        // A text that stops within a function is only the start of a program.
        if !is_made
            && code.matches('{').count() > code.matches('}').count()
            && !code.trim_end().ends_with('}')
        {
            text = text.left_open();
        }
        Some(Self { label, text, made_at, kernels })
    }
}

/// The options that all of `builds` have, and whether those are all that any has.
pub fn common_options(builds: &[&Value], host: &str) -> (Vec<String>, bool) {
    let options_of = |value: &&Value| {
        let mut words = match value {
            Value::Text(text) => words::split(&text.render(host)),
            _ if value.is_null() => Vec::new(),
            _ => vec![HOLE.into()],
        }
        .into_iter();
        let option = || {
            let word = words.next()?;
            Some(if word == "-D" || word == "-I" {
                word + &words.next().unwrap_or_default()
            } else {
                word
            })
        };
        std::iter::from_fn(option).collect_vec()
    };
    let all = builds.iter().map(options_of).collect_vec();
    let first = all.first().into_iter().flatten();
    let common = first
        .filter(|option| !option.contains(HOLE) && all.iter().all(|other| other.contains(option)))
        .cloned()
        .collect_vec();
    let is_all = !all.is_empty() && all.iter().all(|options| options.len() == common.len());
    (common, is_all)
}

/// `texts` may be anything. `made` and `builds` are the programs that the host makes, and their options.
pub fn choose(
    host: &str,
    texts: &[&(&str, Text)],
    made: &[&(u32, Value)],
    builds: &[&(u32, Value)],
) -> Vec<Embedded> {
    let mut sources: Vec<(&Text, Vec<u32>)> = Vec::new();
    for (at, source) in made {
        let Value::Text(text) = source else { continue };
        match sources.iter_mut().find(|(known, _)| *known == text) {
            Some((_, places)) => places.push(*at),
            None => sources.push((text, vec![*at])),
        }
    }
    let others = texts
        .iter()
        .filter_map(|(label, text)| Candidate::new(label, text, Vec::new(), host))
        .collect_vec();
    let mut chosen = sources
        .into_iter()
        .filter_map(|(text, at)| Candidate::new("", text, at, host))
        .collect_vec();
    let labels = |kernel: Option<&u32>| {
        others
            .iter()
            .find(|other| {
                !other.label.is_empty() && kernel.is_some_and(|at| other.kernels.contains(at))
            })
            .map(|other| other.label)
    };
    chosen
        .iter_mut()
        .for_each(|built| built.label = labels(built.kernels.first()).unwrap_or_default());

    let mut covered: FxHashSet<u32> =
        chosen.iter().flat_map(|built| built.kernels.clone()).collect();
    let rank = |other: &Candidate| {
        let written = other
            .text
            .parts()
            .iter()
            .filter(|part| part.kind != PieceKind::Hole || part.written.len() < 40);
        (Reverse(written.map(|part| part.written.len()).sum::<usize>()), other.text.hole_count())
    };
    for other in others.into_iter().sorted_by_cached_key(rank) {
        if other.kernels.iter().any(|at| !covered.contains(at)) {
            covered.extend(&other.kernels);
            chosen.push(other);
        }
    }
    chosen.sort_by_key(|each| (each.kernels.last().copied(), each.made_at.first().copied()));

    let embed = |Candidate { label, text, made_at, .. }: Candidate| {
        let options = builds
            .iter()
            .filter(|(at, _)| made_at.contains(at))
            .map(|(_, options)| options)
            .collect_vec();
        let (options, is_all) = common_options(&options, host);
        let certainty = match () {
            _ if made_at.is_empty() => Certainty::Text,
            _ if is_all => Certainty::Options,
            _ => Certainty::WholeText,
        };
        Embedded { label: label.into(), text, certainty, options, joined_to: Vec::new(), made_at }
    };
    let mut programs = join_needed(chosen.into_iter().map(embed).collect(), texts, host);
    let mut counts = rustc_hash::FxHashMap::<String, usize>::default();
    for program in &mut programs {
        let name = program.label.replace(|c: char| !c.is_alphanumeric() && c != '_', "");
        let name = if name.is_empty() { "string".into() } else { name };
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        program.label = if *count == 1 { name } else { format!("{name}-{count}") };
    }
    programs
}

/// The functions, macros and typedefs that a text defines.
fn defined_names(code: &str) -> FxHashSet<&str> {
    let definition = pattern!(
        r"#\s*define\s+([0-9A-Za-z_]+)|typedef[^;{}]*?([0-9A-Za-z_]+)\s*;|\}\s*([A-Za-z_][0-9A-Za-z_]*)\s*;|[0-9A-Za-z_][\s*]+([A-Za-z_][0-9A-Za-z_]*)\s*\([^;{}()]*\)\s*\{"
    );
    let names =
        definition.captures_iter(code).filter_map(|found| found.iter().skip(1).flatten().next());
    names
        .map(|name| name.as_str())
        .filter(|name| {
            !["if", "for", "while", "switch", "break", "return", "continue"].contains(name)
        })
        .collect()
}

/// Puts before each text whose use is not known the earlier strings that define what it lacks.
fn join_needed(mut programs: Vec<Embedded>, texts: &[&(&str, Text)], host: &str) -> Vec<Embedded> {
    let start = |text: &Text| text.parts().iter().map(|part| part.written.start).max().unwrap_or(0);
    if programs.iter().all(|program| program.certainty > Certainty::Text) {
        return programs;
    }
    let codes = texts.iter().map(|(_, text)| code_only(&text.render(host))).collect_vec();
    let is_whole = |code: &str| {
        !is_prose(code)
            && code.matches('{').count() == code.matches('}').count()
            && Syntax::of_unfilled(code).is_none()
    };
    let helpers = texts
        .iter()
        .zip(&codes)
        .map(|((label, text), code)| (*label, text, defined_names(code), code));
    let helpers =
        helpers.filter(|(.., names, code)| !names.is_empty() && is_whole(code)).collect_vec();
    let mut absorbed = Vec::new();
    for program in programs.iter_mut().filter(|program| program.certainty == Certainty::Text) {
        let (own, own_start) = (code_only(&program.text.render(host)), start(&program.text));
        let mut defined = defined_names(&own);
        let used: FxHashSet<&str> = own.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for (label, text, names, code) in
            helpers.iter().rev().filter(|(_, text, ..)| start(text) < own_start)
        {
            let is_needed = |name: &&str| {
                name.len() > 2 && used.contains(name) && !code.contains(&format!("#ifndef {name}"))
            };
            let shared = names.iter().filter(|name| used.contains(**name)).count();
            // Two programs may each have a macro of one name, which the host defines for the other.
            let is_likely = kernel_starts(code).is_empty() || shared >= 3;
            if names.is_disjoint(&defined) && names.iter().any(is_needed) && is_likely {
                let line_break = Part::value(own_start..own_start, "\n").into();
                program.text = Text::joined([*text, &line_break, &program.text]);
                program.joined_to.insert(
                    0,
                    if label.is_empty() {
                        "an earlier string".into()
                    } else {
                        format!("`{label}`")
                    },
                );
                defined.extend(names);
                absorbed.push((*text).clone());
            }
        }
    }
    programs
        .retain(|program| program.certainty > Certainty::Text || !absorbed.contains(&program.text));
    programs
}
