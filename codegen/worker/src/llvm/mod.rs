//! Answers one request on standard input.

mod library;
mod raw;

use std::io::{self, BufReader, BufWriter};

use inkwell::context::Context;
use wavelens_codegen::protocol::{self, Hello, Request};

pub fn serve() -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    let hello = Hello { version: protocol::version(), llvm: format!("{major}.{minor}.{patch}") };
    protocol::send(&mut output, &hello)?;
    let context = Context::create();
    raw::ignore_messages(&context);
    let Request { libraries, names } = protocol::receive(&mut BufReader::new(io::stdin().lock()))?;
    protocol::send(&mut output, &library::prune(&context, &libraries, names))
}
