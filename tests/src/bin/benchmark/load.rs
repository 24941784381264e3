//! Typing while the compilers are busy, and what the server uses when nothing happens.

use std::thread::sleep;
use std::time::Duration;

use itertools::Itertools;
use wavelens_tests::SLOW;
use wavelens_tests::client::Client;

use crate::session::{Case, Server, Session};
use crate::table::{heading, spread};

/// Edits that each start a compile, with a hover after each.
fn typing(session: &mut Session, pause: impl Fn(&mut Session)) -> String {
    let hover =
        |client: &mut Client, _: &str, cursor| drop(client.request("textDocument/hover", cursor));
    let time = |round| {
        pause(session);
        session.edit(&format!("volatile int pro|be = {round};"), false, hover)
    };
    spread((0..40).map(time).collect())
}

/// The CPU time of the server and all its helpers, in milliseconds.
fn cpu_time(client: &Client) -> f64 {
    let processes = client.children().into_iter().chain([client.process.id()]);
    let threads =
        processes.flat_map(|id| std::fs::read_dir(format!("/proc/{id}/task"))).flatten().flatten();
    let nanoseconds = |thread: std::fs::DirEntry| {
        let text = std::fs::read_to_string(thread.path().join("schedstat")).ok()?;
        text.split(' ').next()?.parse::<f64>().ok()
    };
    threads.filter_map(nanoseconds).sum::<f64>() / 1e6
}

pub fn run(cases: &[Case]) {
    heading(&[
        "Edit, then hover",
        "Compilers at rest",
        "Compiling this file",
        "Compiling another",
        "CPU in 5 s idle",
    ]);
    let chosen = ["sharpen.cl", "basic.cl", "m00000_a3-optimized.cl"];
    for case in cases.iter().filter(|case| chosen.contains(&case.file)) {
        let mut session = Session::open(case, Server::Wavelens);
        let between_keys = |_: &mut Session| sleep(Duration::from_millis(50));
        let (at_rest, this_file) =
            (typing(&mut session, |session| session.rest()), typing(&mut session, between_keys));
        session.rest();
        // Spare threads end, and free memory goes back, within this time.
        sleep(Duration::from_secs(12));
        let before = cpu_time(&session.client);
        sleep(Duration::from_secs(5));
        let idle = format!("{:.2}", cpu_time(&session.client) - before);
        session.client.open_as("endless.cl", SLOW);
        sleep(Duration::from_millis(500));
        let other = typing(&mut session, between_keys);
        println!("| {} |", [case.file.into(), at_rest, this_file, other, idle].iter().join(" | "));
    }
}
