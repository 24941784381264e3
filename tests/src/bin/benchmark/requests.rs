//! Every other request, on a small, a large and a huge file.

use itertools::Itertools;
use wavelens_tests::client::POSITION_REQUESTS;

use crate::session::{Case, Server, Session, milliseconds};
use crate::table::{heading, spread};

const FILES: [&str; 3] = ["sharpen.cl", "basic.cl", "inc_common.cl"];
const LINE: &str = "int probe = 0; probe = min(probe, 1);";
const OURS: [&str; 6] = [
    "textDocument/codeLens",
    "wavelens/stats",
    "wavelens/isa",
    "wavelens/lineIsa",
    "wavelens/pressure",
    "wavelens/report",
];

/// The median and the 99th percentile, or nothing if the server refuses the request.
fn time(session: &mut Session, method: &str) -> String {
    let params =
        session.client.around(session.file, session.slot.start + LINE.find("be, 1").unwrap());
    let mut ask = || {
        let id = session.client.ask(method, params.clone());
        session.client.answer(id)["error"].is_null()
    };
    if !ask() {
        return String::new();
    }
    // A slow request gets fewer rounds.
    let rounds = (300.0 / milliseconds(|| assert!(ask()))).clamp(3.0, 100.0) as usize;
    spread((0..rounds).map(|_| milliseconds(|| assert!(ask()))).collect())
}

pub fn run(cases: &[Case]) {
    let shared = POSITION_REQUESTS
        .into_iter()
        .chain(["rangeFormatting"])
        .map(|name| format!("textDocument/{name}"))
        .chain(["workspace/symbol".into()]);
    let methods = shared.chain(OURS.map(String::from)).collect_vec();
    let column = |(case, server): (&Case, Server)| {
        let mut session = Session::open(case, server);
        session.edit(LINE, true, |_, _, _| ());
        session.rest();
        methods.iter().map(|method| time(&mut session, method)).collect_vec()
    };
    let chosen = cases.iter().filter(|case| FILES.contains(&case.file));
    let columns =
        chosen.cartesian_product([Server::Wavelens, Server::Clangd]).map(column).collect_vec();
    heading(
        &["Request"].into_iter().chain(FILES.into_iter().interleave(["clangd"; 3])).collect_vec(),
    );
    for (index, method) in methods.iter().enumerate() {
        println!(
            "| {} | {} |",
            method.trim_start_matches("textDocument/"),
            columns.iter().map(|column| &column[index]).join(" | ")
        );
    }
}
