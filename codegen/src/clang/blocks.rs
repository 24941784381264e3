//! The kernels that clang makes of enqueued blocks.
//!
//! The optimiser inlines the runtime's calls, so they are read from the code before it. clang names
//! the blocks differently when it writes line tables, and the plain build's names are the real ones.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;
use regex::{Captures, Regex};
use rustc_hash::FxHashMap;
use wavelens_analysis::semantic::ItemSet;

use super::arguments::{Product, Run};
use super::runner::Runner;
use crate::compiler::BuildRequest;
use crate::kernel::Detail;
use crate::process::Failure;
use crate::worker::protocol::{EnqueueFacts, Request, Response};
use crate::worker::{Worker, out_of_turn};

#[derive(Default)]
pub(super) struct Blocks {
    pub enqueues: Vec<EnqueueFacts>,
    /// For each block's function in a build with line tables, its real name.
    real_names: FxHashMap<String, String>,
}

impl Blocks {
    pub fn find(
        runner: &Runner,
        worker: &Path,
        request: &BuildRequest,
        kept: Option<&ItemSet>,
    ) -> Result<Self, Failure> {
        let enqueues = |detail| {
            let request = &BuildRequest { detail, ..*request };
            let ran =
                runner.run(&Run { request, product: Product::Bitcode, kept, libraries: &[] })?;
            match Worker::ask(
                worker,
                &Request::FindEnqueues(ran.output.into()),
                request.limits,
                request.cancel,
            )? {
                Response::Enqueues(enqueues) => Ok(enqueues),
                _ => Err(out_of_turn()),
            }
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
