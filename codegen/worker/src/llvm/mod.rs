//! Answers one request on standard input.

mod enqueue;
mod library;
mod raw;

use std::io::{self, BufReader, BufWriter};

use inkwell::context::Context;
use wavelens_codegen::protocol::{self, Hello, Request, Response};

pub fn serve() -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    let hello = Hello { version: protocol::version(), llvm: format!("{major}.{minor}.{patch}") };
    protocol::send(&mut output, &hello)?;
    let context = Context::create();
    raw::ignore_messages(&context);
    let response = match protocol::receive(&mut BufReader::new(io::stdin().lock()))? {
        Request::Prune { libraries, names } => {
            library::prune(&context, &libraries, names).map(Response::Pruned)
        }
        Request::FindEnqueues(bitcode) => enqueue::find(&context, &bitcode).map(Response::Enqueues),
    };
    protocol::send(&mut output, &response.unwrap_or_else(Response::Failed))
}
