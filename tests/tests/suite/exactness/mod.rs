//! After random edits of every kind, each figure that is not marked is clang's, at every moment.
//!
//! A failure names its seed, and `WAVELENS_SEED` plays that one alone. The edits then repeat; where
//! in a compile each look falls does not.

mod edits;
mod moment;
mod project;

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use serde_json::json;
use wavelens_tests::is_full_run;
use wavelens_tests::views::{self, State, View};

use edits::{EDITS, Edit, MEND};
use moment::{Moment, Sightings};
use project::{MAIN, PROGRAMS, Project};

const VIEWS: [View; 3] = [View::Lens, View::Row, View::Isa];

/// Milliseconds between looks: before a preview, before the reference build, during it and after.
const PAUSES: [u64; 4] = [20, 60, 100, 150];

/// An edit changes nothing while the program has an error, so its kind is dealt again.
const MOST_EXTRA_DEALS: usize = 8;

#[derive(Default)]
struct Tally {
    /// The kind of each edit in turn, and whether it changed clang's result.
    edits: Vec<(&'static str, bool)>,
    sightings: BTreeMap<(View, State), usize>,
    settlings: usize,
}

impl Tally {
    fn has_had_effect(&self, edit: &Edit) -> bool {
        self.edits.contains(&(edit.kind, true))
    }
}

struct Run {
    seed: u64,
    project: Project,
    /// The names to ask for the ISA of, in each of `PROGRAMS`.
    kernels: [Vec<String>; 2],
    /// The last that has been checked.
    moment: Moment,
    tally: Tally,
}

impl Run {
    fn start(seed: u64) -> Self {
        let project = Project::open(seed);
        let mut moment = Moment::of(&project);
        let mut kernels =
            PROGRAMS.map(|file| moment.build(file).as_ref().unwrap().keys().cloned().collect_vec());
        assert_eq!(kernels.each_ref().map(Vec::len), [12, 1]);
        kernels[0].push("second_name".into());
        let mut run = Self { seed, project, kernels, moment, tally: Tally::default() };
        let (opening, settled) = (run.look(), run.settle());
        run.check(&opening);
        run.check_settled(&settled);
        run
    }

    /// Every view of every program. The first request after an edit may be the one that makes the
    /// server notice it, so each comes first in turn.
    fn look(&mut self) -> Sightings {
        let mut order = (0..PROGRAMS.len()).cartesian_product(VIEWS).collect_vec();
        self.project.random.shuffle(&mut order);
        let glance = |(index, view): (usize, View)| {
            let (program, client) = (PROGRAMS[index], &mut self.project.client);
            let sightings = views::glance(client, program, view, &self.kernels[index]);
            sightings.into_iter().map(move |sighting| (program, sighting))
        };
        order.into_iter().flat_map(glance).collect()
    }

    /// Follows the compile for a while, or not at all, so that the next edit may interrupt any stage.
    fn watch(&mut self, is_last: bool) -> Sightings {
        let mut sightings = Vec::new();
        let pauses = if is_last { PAUSES.len() } else { self.project.random.usize(..3) };
        if pauses > 0 && self.project.random.u8(..3) == 0 {
            let params = [json!({ "kernel": "edited" }), json!({})];
            let params = self.project.random.choice(params).unwrap();
            let rows = views::rows(&mut self.project.client, MAIN, params);
            sightings.extend(rows.into_iter().map(|row| (MAIN, row)));
        }
        for pause in &PAUSES[..pauses] {
            std::thread::sleep(Duration::from_millis(*pause));
            sightings.extend(self.look());
        }
        sightings
    }

    fn settle(&mut self) -> Sightings {
        for program in PROGRAMS {
            self.project.client.settle(program);
        }
        self.project.client.inbox.clear();
        self.look()
    }

    /// Makes the edits with no wait for a compile to end, and then checks all that was seen.
    fn play(&mut self, burst: &[Edit]) {
        let mut moments = Vec::new();
        for (index, edit) in burst.iter().enumerate() {
            edit.apply(&mut self.project);
            let mut sightings = self.look();
            sightings.extend(self.watch(index + 1 == burst.len()));
            moments.push((edit.kind, Moment::of(&self.project), sightings));
        }
        let settled = self.settle();
        for (kind, mut moment, sightings) in moments {
            self.tally.edits.push((kind, moment.differs_from(&mut self.moment)));
            self.moment = moment;
            self.check(&sightings);
        }
        self.check_settled(&settled);
    }

    fn check(&mut self, sightings: &Sightings) {
        for (_, sighting) in sightings {
            *self.tally.sightings.entry((sighting.view, sighting.state)).or_default() += 1;
        }
        let outcome = self.moment.check_truth(sightings);
        self.require("in the server", outcome);
    }

    fn check_settled(&mut self, sightings: &Sightings) {
        self.check(sightings);
        let outcome =
            VIEWS.iter().try_for_each(|view| self.moment.check_complete(sightings, *view));
        self.require("once settled", outcome);
        let cold = self.moment.cold_rows();
        let outcome =
            self.moment.check_truth(&cold).and(self.moment.check_complete(&cold, View::Row));
        self.require("on the command line", outcome);
        self.tally.settlings += 1;
    }

    fn require(&self, when: &str, outcome: Result<(), String>) {
        if let Err(fault) = outcome {
            let history = self.tally.edits.iter().map(|(kind, _)| kind).join("; ");
            panic!("WAVELENS_SEED={}, {when}: {fault}\nThe edits: {history}", self.seed);
        }
    }

    /// Plays each of `deck` once, in a random order and in bursts of up to three.
    fn deal(&mut self, mut deck: Vec<Edit>) {
        self.project.random.shuffle(&mut deck);
        while !deck.is_empty() || edits::has_errors(&self.project) {
            let mends = edits::has_errors(&self.project) && self.project.random.u8(..4) > 0;
            let length = self.project.random.usize(1..=3) - usize::from(mends);
            let drawn = deck.split_off(deck.len().saturating_sub(length));
            self.play(&mends.then_some(MEND).into_iter().chain(drawn).collect_vec());
        }
    }
}

fn play_seed(seed: u64) -> Tally {
    let mut run = Run::start(seed);
    for _ in 0..if is_full_run() { 4 } else { 1 } {
        run.deal(EDITS.into());
    }
    for _ in 0..MOST_EXTRA_DEALS {
        run.deal(EDITS.iter().filter(|edit| !run.tally.has_had_effect(edit)).copied().collect());
    }
    for edit in EDITS.iter().chain([&MEND]) {
        assert!(run.tally.has_had_effect(edit), "seed {seed}: {} changed nothing", edit.kind);
    }
    run.tally
}

#[test]
fn every_figure_that_is_not_marked_is_the_reference_builds() {
    let seeds = match std::env::var("WAVELENS_SEED") {
        Ok(seed) => vec![seed.parse().expect("WAVELENS_SEED is a number")],
        Err(_) => (0..if is_full_run() { 24 } else { 2 }).collect(),
    };
    // A thread of rayon's would print its panic among the output of another test.
    let play = |seeds: &[u64]| {
        std::thread::scope(|scope| {
            let threads = seeds.iter().map(|seed| scope.spawn(|| play_seed(*seed))).collect_vec();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect_vec()
        })
    };
    let tallies = seeds.chunks(2).flat_map(play).collect_vec();

    let edits = tallies.iter().flat_map(|tally| &tally.edits).collect_vec();
    println!(
        "{} edits of {} kinds, of which {} changed clang's result; {} settled states",
        edits.len(),
        EDITS.len() + 1,
        edits.iter().filter(|(_, had_effect)| *had_effect).count(),
        tallies.iter().map(|tally| tally.settlings).sum::<usize>()
    );
    let states = [State::Exact, State::Provisional, State::Stale];
    for (view, state) in VIEWS.into_iter().cartesian_product(states) {
        let counts = tallies.iter().filter_map(|tally| tally.sightings.get(&(view, state)));
        let count: usize = counts.sum();
        println!("{view:?}, {state:?}: {count}");
        // A kernel whose figures are stale has no row.
        assert_eq!(count > 0, (view, state) != (View::Row, State::Stale), "{view:?}, {state:?}");
    }
}
