//! The process in which Wavelens runs LLVM. It is not for running by hand.

use std::process::ExitCode;

fn main() -> ExitCode {
    match wavelens_worker::serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
