//! Words and places the back end's faults, and says which kernels each one costs.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use wavelens_analysis::Unit;
use wavelens_analysis::anchor::{Anchoring, Places};
use wavelens_analysis::diagnostic::{Diagnostic, Message, Severity};
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::rules::{Rule, compiler as rules};
use wavelens_analysis::semantic::{DeclKind, ItemId};
use wavelens_analysis::text::{FileRange, OwnedSymbol};
use wavelens_analysis::types::DeclId;

use super::assembler;
use crate::isa::{Assembly, Location};
use crate::worker::protocol::source_name;

/// A diagnostic of the back end's, and the code that it is about.
pub(super) struct Fault {
    pub diagnostic: Diagnostic,
    /// `None` where it only warns.
    pub culprit: Option<Culprit>,
}

pub(super) enum Culprit {
    /// By its symbol in the assembly.
    Function(String),
    /// An item of the analysis.
    Item(ItemId),
    Program,
}

pub(super) struct Faults<'a> {
    pub unit: &'a Unit,
    pub gpus: GpuSet,
}

impl Faults<'_> {
    /// clang's warnings that come from LLVM's passes.
    pub fn is_from_back_end(warning: &Diagnostic) -> bool {
        let flags = ["-Wpass-failed", "-Wbackend-plugin", "-Winline-asm", "-Wframe-larger-than"];
        flags.iter().any(|flag| warning.code.starts_with(flag))
    }

    /// One of clang's diagnostics from after its front end.
    pub fn reword(&self, said: Diagnostic) -> Fault {
        static RESOURCE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(local memory|stack) (?:frame size )?\((\d+)\) exceeds limit \((\d+)\) in (?:function )?'([^']*)'";
            Regex::new(pattern).unwrap()
        });
        let text = &said.message.fault;
        if let Some(hit) = RESOURCE.captures(text) {
            let rule = if &hit[1] == "stack" { &rules::STACK_SIZE } else { &rules::LOCAL_MEMORY };
            let message = over_limit(&hit[4], &hit[1], &hit[2], &hit[3]);
            return self.in_function(rule, &hit[4], None, message);
        }
        let item = self
            .unit
            .globals
            .items
            .ids()
            .iter()
            .find(|item| {
                self.unit.expanded.resolve(self.unit.item_span(*item)).contains(&said.range)
            })
            .filter(|_| said.range.end > 0);
        let culprit = (said.severity == Severity::Error)
            .then(|| item.map_or(Culprit::Program, Culprit::Item));
        // The R600 family has no calls, so one to a function that nothing defines ends here.
        let called = text.strip_prefix("unsupported call to function ").filter(|symbol| {
            self.unit.functions().all(|function| function.decl.name_text() != source_name(symbol))
        });
        let diagnostic = match called {
            Some(symbol) => self.undefined(symbol, said.range),
            None if text.ends_with(assembler::READS_FILES) => {
                Diagnostic { code: rules::INLINE_ASSEMBLY.code.into(), ..said }
            }
            None => Diagnostic { code: rules::BACK_END.code.into(), ..said },
        };
        Fault { diagnostic, culprit }
    }

    pub fn in_assembly(&self, assembly: &Assembly, line: usize, text: &str) -> Fault {
        let message = format!("inline assembly: {text}");
        match assembly.locate(line) {
            (Some(function), frames) => self.in_function(
                &rules::INLINE_ASSEMBLY,
                function,
                self.first_range(&frames),
                message,
            ),
            (None, _) => {
                let range = assembler::at_file_scope(self.unit).unwrap_or_else(|| self.nowhere());
                let diagnostic = rules::INLINE_ASSEMBLY.at(range, self.gpus, message);
                Fault { diagnostic, culprit: Some(Culprit::Program) }
            }
        }
    }

    pub fn in_function(
        &self,
        rule: &Rule,
        symbol: &str,
        range: Option<FileRange>,
        message: impl Into<Message>,
    ) -> Fault {
        let range = range.unwrap_or_else(|| self.function_range(symbol));
        let diagnostic = rule.at(range, self.gpus, message);
        Fault { diagnostic, culprit: Some(Culprit::Function(symbol.into())) }
    }

    /// A call to `symbol`, at this line of the assembly, which nothing defines.
    pub fn undefined_call(&self, assembly: &Assembly, line: usize, symbol: &str) -> Fault {
        let (function, frames) = assembly.locate(line);
        let function = function.unwrap_or_default();
        // The address is loaded some instructions before the call, which has the true place.
        let call =
            assembly.call_after(line).map(|call| assembly.locate(call).1).unwrap_or_default();
        let names_it = |range: &FileRange| range.text() == source_name(symbol);
        let range = self.first_range(&call).filter(names_it).or_else(|| self.first_range(&frames));
        let range = range.unwrap_or_else(|| self.function_range(function));
        Fault {
            diagnostic: self.undefined(symbol, range),
            culprit: Some(Culprit::Function(function.into())),
        }
    }

    /// Whether the program declares `symbol` as data, which another program may define.
    pub fn is_variable(&self, symbol: &str) -> bool {
        let declared =
            self.unit.globals.lookup(OwnedSymbol::new(symbol).symbol(), false, DeclId::MAX);
        symbol.starts_with("__oclc_")
            || declared.is_some_and(|id| self.unit.globals.decls[id].kind == DeclKind::Variable)
    }

    fn undefined(&self, symbol: &str, range: FileRange) -> Diagnostic {
        let name = source_name(symbol);
        let is_declared =
            self.unit.globals.lookup(OwnedSymbol::new(name).symbol(), false, DeclId::MAX).is_some();
        if is_declared && !name.starts_with("__") {
            let message = format!(
                "`{name}` is declared but never defined: the call is to an undefined function"
            );
            return rules::UNDEFINED_FUNCTION.at(range, self.gpus, message);
        }
        let message = Message::from(format!("the device libraries do not define `{name}`")).advise(
            "kernels that call it get no figures, and `wavelens doctor` shows which are in use",
        );
        rules::INCOMPLETE_LIBRARIES.at(range, self.gpus, message)
    }

    fn nowhere(&self) -> FileRange {
        self.unit.expanded.main.range(0..0)
    }

    fn function_range(&self, symbol: &str) -> FileRange {
        let name = symbol.trim_start_matches("__clang_ocl_kern_imp_");
        let function = self.unit.functions().find(|function| function.decl.name_text() == name);
        function.map_or_else(|| self.nowhere(), |function| self.unit.name_range(function.decl))
    }

    fn first_range(&self, frames: &[Location]) -> Option<FileRange> {
        let (mut anchoring, places) = (Anchoring::new(self.unit), Places::new(self.unit));
        frames.iter().find_map(|at| {
            let anchor = anchoring.at(Path::new(&at.file), at.line, at.column, &|_| true)?;
            Some(places.range(places.find(anchor)?))
        })
    }
}

pub(super) fn over_limit(function: &str, resource: &str, used: &str, limit: &str) -> String {
    format!("`{function}` needs {used} bytes of {resource}, over the limit of {limit}")
}
