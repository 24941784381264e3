//! The kernels that clang makes of enqueued blocks.
//!
//! The optimiser inlines the runtime's calls, so they are read from the code before it. clang names
//! the blocks differently when it writes line tables, and the plain build's names are the real ones.

use std::borrow::Cow;
use std::cmp::Reverse;

use itertools::Itertools;
use regex::{Captures, Regex};
use rustc_hash::FxHashMap;
use wavelens_analysis::semantic::ItemSet;
use wavelens_dry_run::ir::{Module, unescaped};

use super::engine::{Engine, Product, Run};
use crate::compiler::BuildRequest;
use crate::isa::Location;
use crate::kernel::Detail;
use crate::process::Failure;

/// In the name of each block's function, and of its kernel.
pub const BLOCK_MARK: &str = "_block_invoke";

/// A call that enqueues or queries a block.
pub(super) struct EnqueueFacts {
    pub kernel: String,
    pub handle: String,
    pub caller: String,
    pub runtime_call: String,
    pub call: Option<Location>,
    pub literal: Option<Location>,
    pub literal_bytes: u64,
    /// Offsets and sizes in the literal.
    pub captures: Vec<(u64, u64)>,
    pub local_sizes: u32,
}

#[derive(Default)]
pub(super) struct Blocks {
    pub enqueues: Vec<EnqueueFacts>,
    /// For each block's function in a build with line tables, its real name.
    real_names: FxHashMap<String, String>,
}

impl Blocks {
    pub fn find(
        engine: &dyn Engine,
        request: &BuildRequest,
        kept: Option<&ItemSet>,
    ) -> Result<Self, Failure> {
        let enqueues = |detail| {
            let request = &BuildRequest { detail, ..*request };
            let ran =
                engine.run(&Run { request, product: Product::UnlinkedIr, kept, libraries: &[] })?;
            Ok(enqueues_in(&ran.text()))
        };
        let mut blocks = Self::default();
        for (real, placed) in enqueues(Detail::NONE)?.into_iter().zip(enqueues(Detail::LINES)?) {
            let function =
                |facts: &EnqueueFacts| facts.kernel.trim_end_matches("_kernel").to_owned();
            blocks.real_names.insert(function(&placed), function(&real));
            blocks.enqueues.push(EnqueueFacts {
                call: placed.call,
                literal: placed.literal,
                ..real
            });
        }
        Ok(blocks)
    }

    /// `text` is from a build with line tables.
    pub fn with_real_names<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let longest_first = self.real_names.keys().sorted_by_key(|name| Reverse(name.len()));
        let pattern =
            format!(r"({})(_kernel|\b)", longest_first.map(|name| regex::escape(name)).join("|"));
        match Regex::new(&pattern).ok().filter(|_| !self.real_names.is_empty()) {
            Some(names) => {
                names.replace_all(text, |hit: &Captures| self.real_names[&hit[1]].clone() + &hit[2])
            }
            None => text.into(),
        }
    }
}

/// By block, and then in the order of the code.
fn enqueues_in(ir: &str) -> Vec<EnqueueFacts> {
    /// The literal's size, alignment and function come before the captures.
    const HEADER_FIELDS: usize = 3;
    let (module, mut heads, mut calls) = (Module::new(ir), Vec::new(), Vec::new());
    for line in ir.lines() {
        let Some((name, rest)) = Module::symbol(line) else { continue };
        if line.starts_with("define ") {
            heads.push((name, line));
        } else if name.starts_with("__enqueue_kernel") || name.starts_with("__get_kernel_") {
            let caller = heads.last().filter(|_| line.starts_with(' '));
            calls.extend(caller.map(|(caller, ..)| (caller.clone(), name, rest, line)));
        }
    }
    let mut found = Vec::new();
    for (kernel, _) in heads.iter().filter(|(name, _)| name.contains(BLOCK_MARK)) {
        let literal = kernel.strip_suffix("_kernel").zip(module.first_struct(kernel));
        let Some((body, literal)) = literal else { continue };
        // Padding is an array, which a capture cannot be.
        let captures = literal.fields.iter().copied().skip(HEADER_FIELDS).collect_vec();
        // The kernel itself has no debug information; the function that it wraps does.
        let body = heads.iter().find(|(name, ..)| name == body);
        for (caller, runtime_call, arguments, line) in &calls {
            let symbols =
                arguments.split('@').skip(1).filter_map(|rest| rest.split([' ', ',', ')']).next());
            let mut symbols = symbols.map(|symbol| unescaped(symbol.trim_matches('"')));
            // Before LLVM 21 the call names the kernel, and the back end makes the handle.
            let handle = symbols.find_map(|symbol| match symbol.strip_prefix(kernel)? {
                "" => Some(format!("{kernel}.runtime_handle")),
                rest => (rest == ".runtime.handle").then_some(symbol.clone()),
            });
            found.extend(handle.map(|handle| EnqueueFacts {
                kernel: kernel.clone(),
                handle,
                caller: caller.trim_start_matches("__clang_ocl_kern_imp_").into(),
                runtime_call: runtime_call.clone(),
                call: module.location(line),
                literal: body.and_then(|(.., head)| module.location(head)),
                literal_bytes: literal.bytes,
                captures: captures.clone(),
                local_sizes: literal.other_parameters as u32,
            }));
        }
    }
    found
}
