//! Turns the worker's answer into kernels and diagnostics.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use wavelens_analysis::Unit;
use wavelens_analysis::anchor::{Anchor, Anchoring, Places};
use wavelens_analysis::diagnostic::{Diagnostic, Message as Text, Severity};
use wavelens_analysis::gpu::{Gpu, GpuSet};
use wavelens_analysis::rules::{MISSING_IMAGES, Rule, compiler as rules, needs_images};
use wavelens_analysis::source::FileRange;
use wavelens_analysis::symbol::Symbol;

use crate::isa::Assembly;
use crate::protocol::{Compiled, KernelFacts, Level, Location, Message};
use crate::{
    Argument, Enqueue, Failure, Kernel, SourceHashes, Unrolling, Wanted, metadata, pressure,
};

/// Linked by the runtime after the compiler is done.
const RUNTIME_FUNCTIONS: [&str; 1] = ["__printf_alloc"];

/// A crash or a hang as a warning. Any other failure is not about this program.
pub(crate) fn report_failure(
    failure: Failure,
    range: FileRange,
    gpus: GpuSet,
) -> Result<Diagnostic, Failure> {
    let advice = match failure {
        Failure::Crashed { .. } => "this is a fault in the compiler, and the code may be valid",
        Failure::Killed { .. } => "the next edit tries again",
        Failure::OverLimit { .. } => "`compile_seconds` and `compile_megabytes` set the limits",
        _ => return Err(failure),
    };
    Ok(rules::COMPILER_CRASH.at(range, gpus, Text::from(failure.to_string()).advise(advice)))
}

pub(crate) struct Reader<'a> {
    unit: &'a Unit,
    sources: &'a SourceHashes<'a>,
    gpus: GpuSet,
    wants_pressure: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn new(wanted: &Wanted<'a>, sources: &'a SourceHashes<'a>) -> Self {
        let (unit, gpus) = (wanted.unit, GpuSet::only(wanted.gpu));
        Self {
            unit,
            sources,
            gpus,
            wants_pressure: wanted.detail.pressure,
            diagnostics: Vec::new(),
        }
    }

    fn gpu(&self) -> &'a Gpu {
        &self.unit.profile.gpus[self.gpus.first()]
    }

    /// Each kernel whose figures are exact, with those that it must be compiled with.
    pub fn read(&mut self, compiled: &Compiled, machine_code: &str) -> Vec<(Kernel, Vec<String>)> {
        let assembly = Assembly::new(&compiled.assembly);
        let read_metadata = if self.gpu().is_amdgcn() { metadata::amdhsa } else { metadata::r600 };
        let mut metadata = read_metadata(&compiled.assembly);
        let failed = self.report_messages(compiled, &assembly);
        let mut anchoring = Anchoring::new(self.unit);
        let mut kernels = Vec::new();
        for facts in &compiled.kernels {
            let functions =
                [&facts.name].into_iter().chain(&facts.callees).map(String::as_str).collect_vec();
            let has_failed = failed
                .iter()
                .any(|name| name.as_ref().is_none_or(|name| functions.contains(&name.as_str())));
            let described = metadata.remove(&facts.name);
            let mut arguments = described.iter().flat_map(|(_, arguments)| arguments);
            // LLVM drops the library's sampling functions there, and the code that leads to them.
            if !self.gpu().has_images() && arguments.any(Argument::needs_images) {
                let range = self.function_range(&facts.name);
                self.report(&MISSING_IMAGES, range, needs_images(&facts.name));
                continue;
            }
            let is_linked = self.report_undefined(facts);
            let Some((figures, arguments)) = described.filter(|_| is_linked && !has_failed) else {
                continue;
            };
            if figures.lds_bytes > self.gpu().local_memory {
                let text = format!(
                    "local memory ({}) exceeds limit ({})",
                    figures.lds_bytes,
                    self.gpu().local_memory
                );
                self.report(
                    &rules::LOCAL_MEMORY,
                    self.function_range(&facts.name),
                    resource_message(&text, &facts.name),
                );
                continue;
            }

            let own = self.unit.kernels().find(|kernel| kernel.decl.name_text() == facts.name);
            let reached = own.map(|kernel| self.sources.reach.from([kernel.item]));
            let is_reached =
                |item: u32| reached.as_ref().is_none_or(|reached| reached[item as usize]);
            let mut anchor =
                |at: &Location| anchoring.at(Path::new(&at.file), at.line, at.column, &is_reached);
            let enqueues = compiled.enqueues.iter().filter(|enqueue| enqueue.kernel == facts.name);
            let start = enqueues
                .clone()
                .find_map(|enqueue| enqueue.literal.as_ref())
                .or(facts.location.as_ref());
            let kernel = Kernel {
                name: facts.name.clone(),
                source: self.sources.of(&facts.name),
                figures,
                arguments,
                anchor: start.and_then(&mut anchor),
                listing: assembly.listing(&functions, &mut anchor),
                enqueues: enqueues
                    .map(|enqueue| Enqueue {
                        call: enqueue.call.as_ref().and_then(&mut anchor),
                        caller: enqueue.caller.clone(),
                        runtime_call: enqueue.runtime_call.clone(),
                        handle: enqueue.handle.clone(),
                        literal_bytes: enqueue.literal_bytes,
                        captures: enqueue.captures.clone(),
                        local_sizes: enqueue.local_sizes,
                    })
                    .collect(),
                outside_calls: facts.undefined.iter().map(|(name, _)| name.clone()).collect(),
                unrollings: compiled
                    .messages
                    .iter()
                    .filter_map(|remark| unrolling(remark, &mut anchor))
                    .collect(),
                pressure: (self.wants_pressure && self.gpu().is_amdgcn()).then(|| {
                    pressure::measure(
                        machine_code,
                        &functions,
                        self.gpu().has_feature("gfx90a-insts"),
                        &mut anchor,
                    )
                }),
                ir: compiled.ir.as_ref().map(|module| definitions(module, &functions)),
            };
            kernels.push((kernel, facts.group.clone()));
        }
        kernels
    }

    fn report(&mut self, rule: &Rule, range: FileRange, message: impl Into<Text>) {
        self.diagnostics.push(rule.at(range, self.gpus, message));
    }

    fn function_range(&self, name: &str) -> FileRange {
        let name = name.trim_start_matches("__clang_ocl_kern_imp_");
        let function = self.unit.functions().find(|function| function.decl.name_text() == name);
        function.map_or_else(
            || self.unit.expanded.main.range(0..0),
            |function| self.unit.name_range(function.decl),
        )
    }

    fn range(&self, location: &Location) -> Option<FileRange> {
        let anchor = Anchoring::new(self.unit).at(
            Path::new(&location.file),
            location.line,
            location.column,
            &|_| true,
        )?;
        let places = Places::new(self.unit);
        Some(places.range(places.find(anchor)?))
    }

    /// Returns the functions with errors; `None` stands for an error that names none.
    fn report_messages(&mut self, compiled: &Compiled, assembly: &Assembly) -> Vec<Option<String>> {
        static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^in function (\S+) .*?\): | in (?:function )?'([^']+)'").unwrap()
        });
        let mut failed = Vec::new();
        for Message { level, location, text } in
            compiled.messages.iter().filter(|own| own.level != Level::Remark)
        {
            let function = FUNCTION
                .captures(text)
                .and_then(|hit| Some(hit.get(1).or(hit.get(2))?.as_str().to_owned()));
            let named = self.function_range(function.as_deref().unwrap_or_default());
            let plain = FUNCTION.replace(text.lines().next().unwrap_or_default(), "");
            let resource = [
                ("local memory (", &rules::LOCAL_MEMORY),
                ("stack frame size (", &rules::STACK_SIZE),
            ];
            match resource.into_iter().find(|(start, _)| plain.starts_with(start)) {
                Some((_, rule)) => self.report(
                    rule,
                    named,
                    resource_message(&plain, function.as_deref().unwrap_or_default()),
                ),
                None => {
                    let range = location.as_ref().and_then(|at| self.range(at)).unwrap_or(named);
                    let severity =
                        if *level == Level::Error { Severity::Error } else { Severity::Warning };
                    self.diagnostics.push(Diagnostic {
                        severity,
                        ..rules::BACK_END.at(range, self.gpus, &*plain)
                    });
                }
            }
            failed.extend((*level == Level::Error).then_some(function));
        }
        for (line, text) in &compiled.assembler_errors {
            let (function, frames) = assembly.locate(*line);
            let range = frames.iter().find_map(|at| self.range(at));
            let range = range.unwrap_or_else(|| self.function_range(function.unwrap_or_default()));
            self.report(&rules::INLINE_ASSEMBLY, range, format!("inline assembly: {text}"));
            failed.push(function.map(String::from));
        }
        failed
    }

    /// Returns whether everything that the kernel calls is accounted for.
    fn report_undefined(&mut self, facts: &KernelFacts) -> bool {
        let undefined = facts
            .undefined
            .iter()
            .filter(|(name, _)| !RUNTIME_FUNCTIONS.contains(&name.as_str()))
            .collect_vec();
        for (symbol, call) in &undefined {
            let name = crate::protocol::source_name(symbol);
            let range = call
                .as_ref()
                .and_then(|at| self.range(at))
                .unwrap_or_else(|| self.function_range(&facts.name));
            let is_declared =
                self.unit.globals.lookup(Symbol::new(name), false, u32::MAX).is_some();
            if is_declared && !name.starts_with("__") {
                self.report(&rules::UNDEFINED_FUNCTION, range, format!("`{name}` is declared but never defined: the call is to an undefined function"));
            } else {
                let message = Text::from(format!(
                    "the device libraries do not define `{name}`, so `{}` has no figures",
                    facts.name
                ));
                self.report(
                    &rules::INCOMPLETE_LIBRARIES,
                    range,
                    message.advise("`wavelens doctor` shows which are in use"),
                );
            }
        }
        undefined.is_empty()
    }
}

/// Rewords LLVM's "local memory (80000) exceeds limit (65536)".
fn resource_message(text: &str, function: &str) -> String {
    let parts = text.split(['(', ')']).collect_vec();
    match parts[..] {
        [resource, used, _, limit, ..] => {
            let resource = resource.trim().replace("stack frame size", "stack");
            format!("`{function}` needs {used} bytes of {resource}, over the limit of {limit}")
        }
        _ => text.into(),
    }
}

fn unrolling(
    remark: &Message,
    anchor: &mut dyn FnMut(&Location) -> Option<Anchor>,
) -> Option<Unrolling> {
    let factor = match remark.text.strip_prefix("unrolled loop by a factor of ") {
        Some(rest) => Some(rest.split(' ').next()?.parse().ok()?),
        None => remark.text.starts_with("completely unrolled").then_some(None)?,
    };
    Some(Unrolling { at: anchor(remark.location.as_ref()?)?, factor })
}

/// The text of these functions in a printed module.
fn definitions(module: &str, functions: &[&str]) -> String {
    let all = module
        .split("\ndefine ")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("\n}\n")?.0))
        .collect_vec();
    let find = |name: &&str| {
        all.iter().find(|text| {
            text.lines().next().is_some_and(|head| head.contains(&format!("@{name}(")))
        })
    };
    functions.iter().filter_map(find).map(|text| format!("define {text}\n}}\n")).join("\n")
}
