//! The tables' format: entries under a `[standards: processors; ...]` line that says where they hold.

use std::collections::BTreeMap;

use itertools::Itertools;

pub const STANDARDS: [&str; 5] = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"];
pub const CL2_0: usize = 3;
pub const CL3_0: usize = 4;

/// For each standard, one bit a processor.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Availability(pub [u128; 5]);

impl Availability {
    pub fn describe(&self, processors: &[String]) -> String {
        let mut standards = STANDARDS.iter().zip(self.0).collect_vec();
        standards.retain(|(_, set)| *set != 0);
        let mut groups = standards.chunk_by(|a, b| a.1 == b.1).map(|group| {
            let names = group.iter().map(|(name, _)| name).join(" ");
            format!("{names}: {}", ranges(group[0].1, processors))
        });
        format!("[{}]", groups.join("; "))
    }
}

/// Processors as runs in table order: `gfx600..gfx705 gfx900`.
pub fn ranges(set: u128, processors: &[String]) -> String {
    let members = (0..processors.len()).filter(|index| set >> index & 1 == 1).collect_vec();
    members
        .chunk_by(|a, b| a + 1 == *b)
        .map(|run| match run {
            [first, .., last] => format!("{}..{}", processors[*first], processors[*last]),
            _ => processors[run[0]].clone(),
        })
        .join(" ")
}

/// Processors on which one standard's front end has the same extensions and features.
pub struct Profile {
    pub standard: usize,
    pub members: u128,
}

impl Profile {
    pub fn sample<'a>(&self, processors: &'a [String]) -> &'a str {
        &processors[self.members.trailing_zeros() as usize]
    }
}

#[derive(Default)]
pub struct Table(pub BTreeMap<String, Availability>);

impl Table {
    pub fn add(&mut self, entry: String, profile: &Profile) {
        self.0.entry(entry).or_default().0[profile.standard] |= profile.members;
    }

    pub fn render(&self, processors: &[String]) -> String {
        let sections = self.0.iter().into_group_map_by(|(_, availability)| **availability);
        let mut text = String::new();
        for (availability, entries) in sections.iter().sorted().rev() {
            let entries = entries.iter().map(|(entry, _)| entry).join("\n");
            text += &format!("{}\n{entries}\n", availability.describe(processors));
        }
        text
    }
}
