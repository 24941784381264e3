//! What a server shows of each kernel in lenses, rows and ISA, and whether it calls that exact.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::client::Client;
use crate::reference::{self, Kernel, Kernels};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum View {
    Lens,
    Row,
    Isa,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Exact,
    Provisional,
    Stale,
    Absent,
}

/// One kernel in one view, at one moment.
#[derive(Debug)]
pub struct Sighting {
    pub view: View,
    pub kernel: String,
    pub gpu: String,
    pub state: State,
    /// The lens's title, the row as JSON, or the ISA document.
    pub text: String,
}

impl State {
    fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("exact") => Self::Exact,
            Some("provisional") => Self::Provisional,
            Some("stale") => Self::Stale,
            Some("absent") => Self::Absent,
            _ => panic!("{name} is no state"),
        }
    }

    /// As a user reads it: figures with no mark are exact.
    fn of_title(title: &str) -> Self {
        let marks = [
            (" · compiling", Self::Absent),
            (" · no figures: ", Self::Absent),
            (" · stale", Self::Stale),
            (" · provisional", Self::Provisional),
        ];
        let mark = marks.into_iter().find(|(mark, _)| title.contains(mark));
        mark.map_or(Self::Exact, |(_, state)| state)
    }
}

/// The number before `unit` in a lens's title, which leaves out those that are zero.
pub fn figure_in(title: &str, unit: &str) -> u64 {
    static FIGURE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"· (?:⚠ )?(\d+) (.GPRs|B \w+|spills)").unwrap());
    let figure = FIGURE.captures_iter(title).find(|figure| &figure[2] == unit);
    figure.map_or(0, |figure| figure[1].parse().unwrap())
}

fn title_difference(title: &str, expected: &Kernel) -> Option<String> {
    let [vgprs, sgprs, scratch, lds, vgpr_spills, sgpr_spills, _] = expected.figures[..] else {
        unreachable!()
    };
    let theirs = [vgprs, sgprs, scratch, lds, vgpr_spills + sgpr_spills];
    let ours =
        ["VGPRs", "SGPRs", "B scratch", "B LDS", "spills"].map(|unit| figure_in(title, unit));
    (ours != theirs).then(|| format!("it has {ours:?}, not {theirs:?}"))
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string")).into()
}

impl Sighting {
    pub fn of_row(row: &Value) -> Self {
        Self {
            view: View::Row,
            kernel: string(&row["kernel"]),
            gpu: string(&row["gpu"]),
            state: State::named(&row["state"]),
            text: row.to_string(),
        }
    }

    /// What is untrue in it, given clang's build. One that is marked claims nothing.
    pub fn untruth(&self, built: &Result<Kernels, String>) -> Option<String> {
        if self.state != State::Exact {
            return None;
        }
        let heading = first_line(&self.text);
        let difference = match (built.as_ref().map(|all| all.get(&self.kernel)), self.view) {
            (Err(said), _) => Some(format!("clang refuses the program: {said}")),
            (Ok(None), _) => Some("there is no such kernel".into()),
            (Ok(Some(expected)), View::Lens) => title_difference(heading, expected),
            (Ok(Some(expected)), View::Isa) => {
                title_difference(heading, expected).or_else(|| expected.difference(&self.text))
            }
            (Ok(Some(expected)), View::Row) => {
                let ours = reference::figures(&serde_json::from_str(&self.text).unwrap());
                (ours != expected.figures).then(|| format!("clang has {:?}", expected.figures))
            }
        };
        let Self { view, kernel, .. } = self;
        difference.map(|why| format!("the {view:?} of {kernel} is unmarked, but {why}\n{heading}"))
    }
}

pub fn lenses(client: &mut Client, file: &str) -> Vec<Sighting> {
    let read = |lens: &Value| {
        let title = string(&lens["command"]["title"]);
        Sighting {
            view: View::Lens,
            kernel: string(&lens["command"]["arguments"][0]["kernel"]),
            gpu: title.split(" · ").next().unwrap().into(),
            state: State::of_title(&title),
            text: title,
        }
    };
    let lenses = client.request("textDocument/codeLens", client.document(file));
    lenses.as_array().unwrap().iter().map(read).collect()
}

pub fn rows(client: &mut Client, file: &str, params: Value) -> Vec<Sighting> {
    let rows = client.request_about("wavelens/stats", file, params);
    rows.as_array().unwrap().iter().map(Sighting::of_row).collect()
}

/// What is known at once.
pub fn isa(client: &mut Client, file: &str, kernel: &str) -> Sighting {
    let isa =
        client.request_about("wavelens/isa", file, json!({ "kernel": kernel, "wait": false }));
    let (state, text) = (State::named(&isa["state"]), string(&isa["text"]));
    assert_eq!(State::of_title(first_line(&text)), state, "{}", first_line(&text));
    Sighting { view: View::Isa, kernel: kernel.into(), gpu: string(&isa["gpu"]), state, text }
}

/// One view of `kernels`, without waiting for a compile.
pub fn glance(client: &mut Client, file: &str, view: View, kernels: &[String]) -> Vec<Sighting> {
    match view {
        View::Lens => lenses(client, file),
        View::Row => rows(client, file, json!({ "wait": false })),
        View::Isa => kernels.iter().map(|kernel| isa(client, file, kernel)).collect(),
    }
}

/// The title of a file's only lens, once all compiles have ended.
#[track_caller]
pub fn settled_title(client: &mut Client, file: &str) -> String {
    client.settle(file);
    let mut lenses = lenses(client, file);
    assert_eq!(lenses.len(), 1, "{lenses:?}");
    lenses.remove(0).text
}
