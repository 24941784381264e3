//! A compiler's assembly, split into functions, and which of them call which.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::location::{Location, frames, location_comment};

pub struct Assembly<'a> {
    pub(super) lines: Vec<&'a str>,
    /// Each function's lines.
    pub(super) functions: FxHashMap<&'a str, Range<usize>>,
    kernels: FxHashSet<&'a str>,
    /// The other symbols that are defined: data, and aliases with what they stand for.
    others: FxHashMap<&'a str, Option<&'a str>>,
}

/// What a kernel still calls after inlining.
pub struct Calls<'a> {
    /// The kernel itself, then the functions that it leads to.
    pub functions: Vec<&'a str>,
    /// The symbols that those call and nothing defines, each with a line that names it.
    pub undefined: Vec<(&'a str, usize)>,
}

impl<'a> Assembly<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines = text.lines().collect_vec();
        let (mut functions, mut kernels) = (FxHashMap::default(), FxHashSet::default());
        let (mut others, mut open, mut is_function) = (FxHashMap::default(), None, false);
        for (number, line) in lines.iter().enumerate() {
            let kernel = line.strip_prefix("\t.amdhsa_kernel ").map(unquoted);
            if kernel.is_some() || line.starts_with(".Lfunc_end") {
                functions.extend(open.take().map(|(name, start)| (name, start..number)));
                kernels.extend(kernel);
            } else if let Some((symbol, kind)) =
                line.strip_prefix("\t.type\t").and_then(|rest| rest.rsplit_once(",@"))
            {
                is_function = kind.starts_with("function");
                others.extend((!is_function).then(|| (unquoted(symbol), None)));
            } else if let Some(rest) = line.strip_prefix("\t.amdgpu_lds ") {
                others.insert(unquoted(rest.split(',').next().unwrap_or(rest)), None);
            } else if line.starts_with('\t') {
                continue;
            } else if let Some((label, _)) = line.split_once("; @").filter(|_| is_function) {
                open = Some((unquoted(label.trim_end().trim_end_matches(':')), number + 1));
            } else if let Some((alias, target)) = line.split_once(" = ") {
                others.insert(unquoted(alias), Some(unquoted(target)));
            }
        }
        Self { lines, functions, kernels, others }
    }

    /// In the order of the code.
    pub fn functions(&self) -> impl Iterator<Item = &'a str> {
        self.functions.iter().sorted_by_key(|(_, lines)| lines.start).map(|(name, _)| *name)
    }

    pub fn is_kernel(&self, name: &str) -> bool {
        self.kernels.contains(name)
    }

    /// From the compiler's comment after the function.
    pub fn code_bytes(&self, function: &str) -> Option<u32> {
        let after = &self.lines[self.functions.get(function)?.end..];
        let mut own = after.iter().take_while(|line| !line.contains("Begin function"));
        own.find_map(|line| line.strip_prefix("; codeLenInByte = "))?.trim().parse().ok()
    }

    pub fn calls_from(&self, kernel: &'a str) -> Calls<'a> {
        static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"("[^"]*"|[^\s,(]+)@(?:rel32|rel64|abs32|abs64|gotpcrel)"#).unwrap()
        });
        let mut calls = Calls { functions: vec![kernel], undefined: Vec::new() };
        let mut next = 0;
        while let Some(&function) = calls.functions.get(next) {
            next += 1;
            let numbers = self.functions.get(function).cloned().unwrap_or_default();
            let naming = numbers.filter(|number| self.lines[*number].contains('@'));
            for number in naming.filter(|number| !self.lines[*number].starts_with("\t.")) {
                let code = self.lines[number].split(';').next().unwrap_or_default();
                let Some(symbol) = ADDRESS.captures(code).and_then(|hit| hit.get(1)) else {
                    continue;
                };
                let symbol = unquoted(symbol.as_str());
                let local = symbol.strip_prefix(".L").and_then(|rest| rest.strip_suffix("$local"));
                let symbol = local.or(self.others.get(symbol).copied().flatten()).unwrap_or(symbol);
                if self.functions.contains_key(symbol) {
                    calls.functions.extend((!calls.functions.contains(&symbol)).then_some(symbol));
                } else if !self.others.contains_key(symbol)
                    && self.call_after(number).is_some()
                    && calls.undefined.iter().all(|(known, _)| *known != symbol)
                {
                    calls.undefined.push((symbol, number));
                }
            }
        }
        calls
    }

    fn function_around(&self, number: usize) -> Option<(&'a str, &Range<usize>)> {
        let around = self.functions.iter().find(|(_, range)| range.contains(&number));
        around.map(|(name, range)| (*name, range))
    }

    /// The first call after a line of a function or, as a loop may lead back, any call in it.
    pub fn call_after(&self, number: usize) -> Option<usize> {
        let (_, range) = self.function_around(number)?;
        let is_call = |number: &usize| {
            let starts = ["\ts_swappc", "\ts_swap_pc", "\ts_setpc", "\ts_set_pc"];
            starts.iter().any(|start| self.lines[*number].starts_with(start))
        };
        (number..range.end).chain(range.start..number).find(is_call)
    }

    /// The function that a line is in, and the places that its instruction came from.
    pub fn locate(&self, number: usize) -> (Option<&'a str>, Vec<Location>) {
        let function = self.function_around(number);
        let before = function.map_or(&[][..], |(_, range)| &self.lines[range.start..number]);
        let comment = before.iter().rev().find_map(|line| location_comment(line));
        (function.map(|(name, _)| name), comment.into_iter().flat_map(frames).collect())
    }

    /// Where a function is written, if there is line information.
    pub fn start_of(&self, function: &str) -> Option<Location> {
        let lines = &self.lines[self.functions.get(function)?.clone()];
        frames(lines.iter().find_map(|line| location_comment(line))?).last()
    }
}

fn unquoted(symbol: &str) -> &str {
    symbol.trim().trim_matches('"')
}
