//! Runs a program once, within bounds on its time, its memory and its output.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use super::Process;
use super::{Cancel, Failure, Limits, launcher};

pub struct Tool {
    name: &'static str,
    pub command: Command,
}

pub struct Answer {
    pub is_success: bool,
    pub output: Vec<u8>,
    /// What it wrote on standard error.
    pub messages: String,
}

impl Tool {
    pub fn new(name: &'static str, program: &Path) -> Self {
        Self { name, command: launcher::command(program) }
    }

    /// The program must read all of `input` before it writes much.
    pub fn run(self, input: &[u8], limits: Limits, most_bytes: u64) -> Result<Answer, Failure> {
        let mut process = Process::spawn(self.name, self.command)
            .map_err(|error| Failure::io(&format!("run {}", self.name), &error))?;
        let (code, output) = process.supervise(limits, &Cancel::default(), |process| {
            // If it has ended already, its status says why.
            process.stdin.take().map(|mut pipe| pipe.write_all(input));
            let output = process.read_output(most_bytes)?;
            Ok((process.exit_code().ok_or(io::ErrorKind::Other)?, output))
        })?;
        let messages = process.stderr.text().unwrap_or_default();
        Ok(Answer { is_success: code == 0, output, messages })
    }
}
