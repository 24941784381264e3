//! What a user waits for while typing, beside clangd.

use serde_json::Value;
use wavelens_tests::client::{Client, megabytes};

use crate::session::{Case, Server, Session};
use crate::table::{Table, median};

const ROUNDS: usize = 7;

fn says(word: String) -> impl FnOnce(&mut Client, &str, Value) {
    move |client, file, _| {
        client.diagnostics_where(file, |all| {
            all.iter().any(|diagnostic| diagnostic["message"].to_string().contains(&word))
        });
    }
}

fn asks(method: &'static str) -> impl FnOnce(&mut Client, &str, Value) {
    move |client, _, cursor| assert!(client.request(method, cursor).to_string().contains("probe"))
}

fn measure(case: &Case, server: Server) -> Vec<(&'static str, f64)> {
    let opening = median(ROUNDS, |_| Session::start(case, server).opening);
    let mut session = Session::open(case, server);
    let mut time = |edit: &dyn Fn(&mut Session, usize) -> f64| {
        median(ROUNDS, |round| {
            let time = edit(&mut session, round);
            session.rest();
            time
        })
    };
    let undeclared = time(&|session, n| {
        session.edit(&format!("int probe = absent{n};"), true, says(format!("absent{n}")))
    });
    if case.is_header() {
        return vec![("edit to an undeclared name, in inc_common.cl", undeclared)];
    }
    // clangd does not know what a GPU lacks, so it is timed to its diagnostics for that text.
    let unavailable = time(&|session, n| {
        let line = format!("ulong probe{n} = __builtin_amdgcn_s_memtime();");
        match server {
            Server::Wavelens | Server::With(_) => {
                session.edit(&line, true, says("s_memtime".into()))
            }
            Server::Clangd => session.edit(&line, true, |client, file, _| {
                drop(client.diagnostics_where(file, |_| true))
            }),
        }
    });
    let mut only_clang = |skips_debounce| {
        time(&|session, n| {
            session.edit(
                &format!("const int fixed{n} = 1; fixed{n} = 2;"),
                skips_debounce,
                says(format!("fixed{n}")),
            )
        })
    };
    let mut all = vec![
        ("open to first diagnostics", opening),
        ("edit to an undeclared name", undeclared),
        ("edit to a builtin that the GPU lacks", unavailable),
        ("edit to an error that only clang gives", only_clang(false)),
        ("the same, with clangd's debounce off", only_clang(true)),
        (
            "edit, then completion",
            time(&|session, n| {
                session.edit(
                    &format!("int probe{n} = 0; pro|"),
                    false,
                    asks("textDocument/completion"),
                )
            }),
        ),
        (
            "edit, then hover",
            time(&|session, n| {
                session.edit(&format!("int pro|be = {n};"), false, asks("textDocument/hover"))
            }),
        ),
    ];
    std::thread::sleep(std::time::Duration::from_secs(1));
    all.push(("resident MB of the server", megabytes(session.client.process.id(), "Rss")));
    let helpers: f64 = session.client.children().iter().map(|child| megabytes(*child, "Pss")).sum();
    all.push((
        "proportional MB, workers included",
        megabytes(session.client.process.id(), "Pss") + helpers,
    ));
    all
}

pub fn run(cases: &[Case]) {
    let mut table = Table::default();
    for case in cases {
        for ((name, ours), (_, peers)) in
            measure(case, Server::Wavelens).into_iter().zip(measure(case, Server::Clangd))
        {
            table.add(name, case, ours, peers);
        }
    }
    table.print("clangd");
}
