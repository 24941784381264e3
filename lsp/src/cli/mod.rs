//! The command line.

mod capture;
mod check;
mod coverage;
mod diagnostics;
mod doctor;
mod figures;
mod gate;
mod gpus;
mod init;
mod inputs;
mod isa;
mod jobs;
mod output;
mod sarif;
mod stats;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use output::Status;

/// Per-GPU diagnostics, register counts and ISA for OpenCL C on AMD GPUs, with no GPU or driver.
#[derive(Parser)]
#[command(
    name = "wavelens",
    version,
    after_help = "Exit status: 0 clean, 1 errors or a broken budget, 2 could not do all that was asked."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the language server
    Lsp {
        /// Talk over standard input and output, which is the only way
        #[arg(long)]
        stdio: bool,
    },
    /// Run a host program, and record what it builds and launches in wavelens-builds.json
    Capture(capture::Capture),
    /// Report what would fail on each GPU
    Check(check::Check),
    /// Show each kernel's registers, memory and occupancy
    Stats(stats::Stats),
    /// Show a kernel's instructions beside its source
    Isa(isa::Isa),
    /// List the GPUs and what each has
    Gpus(gpus::Gpus),
    /// List the compilers, show which one and which device libraries are in use, and try them
    Doctor(doctor::Doctor),
    /// Guess a wavelens.toml from what the project's files need, for a host that `capture` cannot run
    Init(init::Init),
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// The server runs this by itself
    #[command(hide = true)]
    KeepFolder,
}

pub fn run() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Lsp { .. } => return crate::server::run(),
        Command::KeepFolder => {
            crate::server::keep_folder().map(|()| Status::Clean).map_err(Into::into)
        }
        Command::Capture(capture) => capture.run(),
        Command::Check(check) => check.run(),
        Command::Stats(stats) => stats.run(),
        Command::Isa(isa) => isa.run(),
        Command::Gpus(gpus) => gpus.run(),
        Command::Doctor(doctor) => doctor.run(),
        Command::Init(init) => init.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "wavelens", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| Status::Clean)
        }
    };
    let status = outcome.unwrap_or_else(|error| {
        output::complain("error", &format!("{error:#}"));
        Status::CouldNotRun
    });
    ExitCode::from(status as u8)
}
