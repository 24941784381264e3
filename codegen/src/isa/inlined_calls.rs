//! Adds to an older LLVM's assembly the calls that each instruction was inlined through.
//!
//! Its comments give the innermost place alone. The dump of its machine code has the same places in
//! the same order, each with its calls.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::location::{frames, location_comment};

pub(crate) fn with_inlined_calls(assembly: &str, dump: &str) -> String {
    let functions = dump.split("# Machine code for function ").skip(1);
    let functions: FxHashMap<&str, &str> =
        functions.filter_map(|text| text.split_once(": ")).collect();
    let (mut completed, mut places, mut next) = (String::new(), Vec::new(), 0);
    for line in assembly.lines() {
        completed.push_str(line);
        if let Some((_, name)) = line.split_once("; -- Begin function ") {
            (places, next) =
                (functions.get(name).map(|code| changes_of_place(code)).unwrap_or_default(), 0);
        } else if let Some(comment) =
            location_comment(line).filter(|text| frames(text).next().is_some())
        {
            let calls = |place: &'_ str| {
                let calls = place.strip_prefix(comment)?;
                (calls.is_empty() || calls.starts_with(" @[")).then_some(calls.len())
            };
            // Instructions that the assembly leaves out have places too.
            let found = (next..places.len()).take(MOST_SKIPPED).chain(next.checked_sub(1));
            let mut found = found.filter_map(|index| Some((index, calls(places[index])?)));
            if let Some((index, length)) = found.next() {
                completed.push_str(&places[index][places[index].len() - length..]);
                next = index + 1;
            }
        }
        completed.push('\n');
    }
    completed
}

const MOST_SKIPPED: usize = 16;

/// The place of each instruction at which the assembly is given a new one.
fn changes_of_place(code: &str) -> Vec<&str> {
    let lines = code.lines().take_while(|line| !line.starts_with("# End machine code"));
    let has_no_code = |line: &str| {
        ["= IMPLICIT_DEF", "KILL ", "  DBG_", "  BUNDLE", "WAVE_BARRIER"]
            .iter()
            .any(|sign| line.contains(sign))
    };
    let placed = lines.filter(|line| line.contains("debug-location") && !has_no_code(line));
    let places = placed.filter_map(|line| Some(line.rsplit_once("; ")?.1)).dedup();
    let has_line =
        |place: &&str| frames(place.split(" @[").next().unwrap_or(place)).next().is_some();
    places.filter(has_line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_place_gets_each_of_its_calls_in_turn() {
        let dump = "# Machine code for function k: NoPHIs
  A debug-location !1; h:1:2 @[ k:5:1 ]\n  B debug-location !1; h:1:2 @[ k:5:1 ]
  C debug-location !2; h:1:2 @[ k:6:1 ]\n  D debug-location !3; k:7:1\n# End machine code";
        let assembly = "; -- Begin function k\n\t.loc\t; k:4:0\n\t.loc\t; h:1:2\n\t.loc\t; h:1:2\n\t.loc\t; k:7:1";
        let completed = super::with_inlined_calls(assembly, dump);
        let places: Vec<_> = completed.lines().filter_map(super::location_comment).collect();
        assert_eq!(places, ["k:4:0", "h:1:2 @[ k:5:1 ]", "h:1:2 @[ k:6:1 ]", "k:7:1"]);
    }
}
