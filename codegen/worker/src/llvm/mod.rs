//! Answers requests on standard input, one at a time.

mod assemble;
mod call_graph;
mod compile;
mod definitions;
mod enqueue;
mod footprints;
mod isolate;
mod library;
mod raw;
mod refusals;
mod session;
mod survey;

use std::io::{self, BufReader, BufWriter};

use inkwell::targets::{InitializationConfig, Target};
use wavelens_codegen::protocol::{self, Hello, Request, Response};

pub fn serve() -> io::Result<()> {
    let mut options = vec![c"wavelens-worker", c"-amdgpu-internalize-symbols"];
    // Refusals to inline tell whether a kernel's code depends on the other kernels.
    options.extend([c"-pass-remarks=loop-unroll", c"-pass-remarks-missed=^inline$"]);
    if std::env::args().any(|argument| argument == protocol::PRINT_MACHINE_CODE) {
        options.push(c"-print-after=branch-relaxation");
    }
    raw::parse_options(&options);
    Target::initialize_amd_gpu(&InitializationConfig {
        disassembler: false,
        ..InitializationConfig::default()
    });

    let (mut input, mut output) =
        (BufReader::new(io::stdin().lock()), BufWriter::new(io::stdout().lock()));
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    protocol::send(
        &mut output,
        &Hello { version: protocol::version(), llvm: format!("{major}.{minor}.{patch}") },
    )?;
    while let Ok(request) = protocol::receive::<Request>(&mut input) {
        // Dropped after the answer is sent, since freeing a module takes a while.
        let session = session::Session::new();
        let response = match request {
            Request::Compile(job) => compile::compile(&session, &job),
            Request::Survey { program, known } => survey::survey(&session, &program, known),
            Request::Prune { libraries, names } => Ok(library::prune(&session, &libraries, names)),
        };
        protocol::send(&mut output, &response.unwrap_or_else(Response::Failed))?;
    }
    Ok(())
}
