//! From an edit to that kernel's first figures and to its exact ones, beside the reference build.

use serde_json::{Value, json};
use wavelens_tests::reference::Plain;
use wavelens_tests::{comgr, eventually};

use crate::session::{Case, GPU, Server, Session, milliseconds};
use crate::table::{Table, median};

const ROUNDS: usize = 5;

pub fn run(cases: &[Case]) {
    let more = Case::with_many_kernels();
    let mut table = Table::default();
    for case in cases.iter().chain(&more).filter(|case| !case.is_header()) {
        let mut editing = Editing::new(case, Server::Wavelens);
        let (first, ours) =
            (editing.edit(ROUNDS, false), median(ROUNDS, |round| editing.edit(round, false)));
        let exact = median(ROUNDS, |round| editing.edit(round, true));
        let peers = editing.time_whole_build(case, Plain::Llvm22);
        if editing.kernels >= 10 {
            table.add("edit to figures, ten kernels or more", case, ours, peers);
            table.add("the same, at a kernel's first edit", case, first, peers);
        }
        table.add("edit to figures, any file", case, ours, peers);
        table.add("edit to exact figures, any file", case, exact, peers);
    }
    table.print("clang");
}

/// The same through other compilers, each beside its own whole build.
pub fn run_on_other_compilers(cases: &[Case]) {
    let (more, mut table) = (Case::with_many_kernels(), Table::default());
    let library: &str = comgr().to_string_lossy().into_owned().leak();
    for (row, choice, plain) in [
        ("edit to figures, comgr 6.3.3", library, Plain::Comgr),
        ("edit to figures, clang 19", "clang-19", Plain::Clang19),
    ] {
        for case in cases.iter().chain(&more).filter(|case| case.corpus.name == "darktable") {
            let mut editing = Editing::new(case, Server::With(choice));
            if editing.kernels >= 10 {
                let ours = median(ROUNDS, |round| editing.edit(round, false));
                table.add(row, case, ours, editing.time_whole_build(case, plain));
            }
        }
    }
    table.print("its whole build");
}

struct Editing<'a> {
    session: Session<'a>,
    /// The edited one.
    kernel: Value,
    kernels: usize,
}

impl<'a> Editing<'a> {
    fn new(case: &'a Case, server: Server) -> Self {
        let mut session = Session::open(case, server);
        let rows = session.client.request("wavelens/stats", session.client.document(case.file));
        let rows = rows.as_array().unwrap();
        let line = session.client.position(case.file, session.slot.start)["line"].as_u64();
        let is_edited = |row: &&Value| {
            row["file"].as_str().unwrap().ends_with(case.file) && row["line"].as_u64() <= line
        };
        let kernel = rows.iter().rfind(is_edited).unwrap_or(&rows[0])["kernel"].clone();
        // The server gets ready for the first edit after it has answered.
        eventually(|| session.client.is_idle().then_some(()));
        Self { session, kernel, kernels: rows.len() }
    }

    fn edit(&mut self, round: usize, until_exact: bool) -> f64 {
        let line = format!("volatile int probe = {round};");
        let time = self.session.edit(&line, false, |client, file, _| {
            let mut params = json!({ "kernel": self.kernel });
            if until_exact {
                params["wait"] = json!(true);
            }
            let row = client.request_about("wavelens/stats", file, params)[0].take();
            assert!(row["kernel"] == self.kernel && (!until_exact || row["state"] == "exact"));
        });
        self.session.rest();
        time
    }

    fn time_whole_build(&self, case: &Case, plain: Plain) -> f64 {
        case.folder.write("edited.cl", self.session.client.text(case.file));
        let build = || plain.build(case.folder.path(), "edited.cl", GPU, &case.corpus.options());
        median(ROUNDS, |_| milliseconds(|| drop(build().unwrap())))
    }
}
