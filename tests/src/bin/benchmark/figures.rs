//! From an edit to that kernel's first figures and to its exact ones, beside the reference build.

use serde_json::json;
use wavelens_tests::reference;

use crate::session::{Case, GPU, Server, Session, milliseconds};
use crate::table::{Table, median};

const ROUNDS: usize = 5;

pub fn run(cases: &[Case]) {
    let more = Case::with_many_kernels();
    let mut table = Table::default();
    for case in cases.iter().chain(&more).filter(|case| !case.is_header()) {
        let mut session = Session::open(case, Server::Wavelens);
        let rows = session.client.request("wavelens/stats", session.client.document(case.file));
        let rows = rows.as_array().unwrap();
        let line = session.client.position(case.file, session.slot.start)["line"].as_u64();
        let is_edited = |row: &&serde_json::Value| {
            row["file"].as_str().unwrap().ends_with(case.file) && row["line"].as_u64() <= line
        };
        let kernel = rows.iter().rfind(is_edited).unwrap_or(&rows[0])["kernel"].clone();
        let mut edit = |round: usize, until_exact: bool| {
            let time = session.edit(
                &format!("volatile int probe = {round};"),
                false,
                |client, file, _| {
                    let mut params = json!({ "kernel": kernel });
                    if until_exact {
                        params["wait"] = json!(true);
                    }
                    let row = client.request_about("wavelens/stats", file, params)[0].take();
                    assert!(row["kernel"] == kernel && (!until_exact || row["state"] == "exact"));
                },
            );
            session.rest();
            time
        };
        let (first, ours) = (edit(ROUNDS, false), median(ROUNDS, |round| edit(round, false)));
        let exact = median(ROUNDS, |round| edit(round, true));
        case.folder.write("edited.cl", session.client.text(case.file));
        let peers = median(ROUNDS, |_| {
            milliseconds(|| {
                drop(
                    reference::build(case.folder.path(), "edited.cl", GPU, &case.corpus.options())
                        .unwrap(),
                )
            })
        });
        if rows.len() >= 10 {
            table.add("edit to figures, ten kernels or more", case, ours, peers);
            table.add("the same, at a kernel's first edit", case, first, peers);
        }
        table.add("edit to figures, any file", case, ours, peers);
        table.add("edit to exact figures, any file", case, exact, peers);
    }
    table.print("clang");
}
