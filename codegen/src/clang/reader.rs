//! Turns what clang wrote into kernels, refusals and diagnostics.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use wavelens_analysis::anchor::{Anchor, Anchoring};
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::rules::compiler::{INCOMPLETE_LIBRARIES, LOCAL_MEMORY};
use wavelens_analysis::rules::{MISSING_IMAGES, needs_images};
use wavelens_analysis::semantic::ItemId;

use super::blocks::EnqueueFacts;
use super::diagnostics;
use super::engine::Ran;
use super::faults::{Culprit, Fault, Faults, over_limit};
use crate::compiler::{Build, BuildRequest, Refusal};
use crate::isa::{Assembly, Location};
use crate::kernel::{Argument, Enqueue, Kernel, Toolchain, Unrolling, metadata, pressure};

/// Linked by the runtime after the compiler is done.
const RUNTIME_FUNCTIONS: [&str; 1] = ["__printf_alloc"];

pub(super) struct Compiled {
    pub build: Build,
    /// Whether a fault or a kernel can be placed only with line information.
    pub needs_lines: bool,
    pub lacks_builtin: bool,
}

/// What took other runs to find.
pub(super) struct Extras {
    pub toolchain: Arc<Toolchain>,
    /// Each with its line of the assembly.
    pub assembler_errors: Vec<(usize, String)>,
    pub enqueues: Vec<EnqueueFacts>,
    pub ir: Option<String>,
}

pub(super) fn read(request: &BuildRequest, ran: &Ran, text: &str, extras: Extras) -> Compiled {
    let (unit, gpu, gpus) = (request.unit, request.target(), GpuSet::only(request.gpu));
    let (assembly, wording) = (Assembly::new(text), Faults { unit, gpus });
    let said = diagnostics::parse(&ran.messages, unit, gpus);
    let (late, early): (Vec<_>, Vec<_>) = said.into_iter().partition(|diagnostic| {
        ran.has_passed_front_end
            && diagnostic.severity == Severity::Error
            && diagnostic.code == "clang"
            || Faults::is_from_back_end(diagnostic)
    });
    let mut faults = late.into_iter().map(|diagnostic| wording.reword(diagnostic)).collect_vec();
    let assembler_errors = extras.assembler_errors.iter();
    faults.extend(assembler_errors.map(|(line, text)| wording.in_assembly(&assembly, *line, text)));

    let mut build = Build { is_accepted: ran.is_success, front_end: early, ..Build::default() };
    let mut described = if gpu.is_amdgcn() { metadata::amdhsa(text) } else { metadata::r600(text) };
    let (reach, mut anchoring) =
        (LazyCell::new(|| Reach::new(unit)), LazyCell::new(|| Anchoring::new(unit)));
    let unrollings = unrollings(&ran.messages);
    let mut has_unplaced = false;
    for name in assembly.functions() {
        let written = unit.kernels().find(|kernel| kernel.decl.name_text() == name);
        // The R600 family's assembly does not say which functions are kernels.
        if !assembly.is_kernel(name) && (gpu.is_amdgcn() || written.is_none()) {
            continue;
        }
        let calls = assembly.calls_from(name);
        let (outside, undefined): (Vec<_>, Vec<_>) = (calls.undefined.iter())
            .filter(|(symbol, _)| !wording.is_variable(symbol))
            .partition(|(symbol, _)| RUNTIME_FUNCTIONS.contains(symbol));
        let metadata = described.remove(name);
        let mut arguments = metadata.iter().flat_map(|(_, arguments)| arguments);
        // LLVM drops the library's sampling functions there, and the code that leads to them.
        if !gpu.has_images() && arguments.any(Argument::needs_images) {
            faults.push(wording.in_function(&MISSING_IMAGES, name, None, needs_images(name)));
        } else {
            let call =
                |(symbol, line): &(&str, usize)| wording.undefined_call(&assembly, *line, symbol);
            faults.extend(undefined.into_iter().map(call));
        }
        // LLVM checks this for all but the R600 family.
        if let Some((resources, _)) = metadata.as_ref().filter(|_| !gpu.is_amdgcn())
            && resources.lds_bytes > gpu.local_memory
        {
            let (used, limit) = (resources.lds_bytes.to_string(), gpu.local_memory.to_string());
            let message = over_limit(name, "local memory", &used, &limit);
            faults.push(wording.in_function(&LOCAL_MEMORY, name, None, message));
        }

        let reached = LazyCell::new(|| written.map(|kernel| reach.from([kernel.item])));
        let is_reached = |item: ItemId| reached.as_ref().is_none_or(|reached| reached[item]);
        let costs_it = |fault: &&Fault| match &fault.culprit {
            None => false,
            Some(Culprit::Function(symbol)) => calls.functions.contains(&symbol.as_str()),
            Some(Culprit::Item(item)) => is_reached(*item),
            Some(Culprit::Program) => true,
        };
        let fault = faults.iter().find(costs_it).map(|fault| cause(&fault.diagnostic));
        let Some((resources, arguments)) = metadata.filter(|_| fault.is_none()) else {
            let cause = fault.unwrap_or("the compiler left its figures to the linker".into());
            build.refusals.push(Refusal { kernel: name.into(), cause });
            continue;
        };

        let mut anchor = |at: &Location| {
            LazyCell::force_mut(&mut anchoring).at(
                Path::new(&at.file),
                at.line,
                at.column,
                &is_reached,
            )
        };
        let enqueues =
            extras.enqueues.iter().filter(|enqueue| enqueue.kernel == name).collect_vec();
        let literal = enqueues.iter().find_map(|enqueue| enqueue.literal.clone());
        let start = literal.or_else(|| assembly.start_of(name));
        has_unplaced |= written.is_none() && start.is_none();
        let is_unified = gpu.has_feature("gfx90a-insts");
        build.kernels.push(Arc::new(Kernel {
            code_bytes: calls.functions.iter().map(|function| assembly.code_bytes(function)).sum(),
            name: name.into(),
            resources,
            arguments,
            toolchain: extras.toolchain.clone(),
            detail: request.detail,
            anchor: start.as_ref().and_then(&mut anchor),
            listing: assembly.listing(&calls.functions, &mut anchor),
            enqueues: enqueues.iter().map(|facts| enqueue(facts, &mut anchor)).collect(),
            outside_calls: outside.iter().map(|(symbol, _)| (*symbol).into()).unique().collect(),
            unrollings: (unrollings.iter())
                .filter_map(|(at, factor)| Some(Unrolling { at: anchor(at)?, factor: *factor }))
                .collect(),
            pressure: (request.detail.pressure && gpu.is_amdgcn()).then(|| {
                pressure::measure(&ran.messages, &calls.functions, is_unified, &mut anchor)
            }),
            ir: extras.ir.as_ref().map(|module| definitions(module, &calls.functions)),
        }));
    }
    // Blocks come last, as they are written.
    build.kernels.sort_by_cached_key(|kernel| {
        let facts = extras.enqueues.iter().find(|enqueue| enqueue.kernel == kernel.name);
        facts.map(|facts| facts.literal.as_ref().map(|at| (at.line, at.column)))
    });
    let lacks_builtin =
        faults.iter().any(|fault| fault.diagnostic.code == INCOMPLETE_LIBRARIES.code);
    let is_on_its_kernel = |fault: &Fault| {
        ["local-memory", "stack-size", MISSING_IMAGES.code].contains(&&*fault.diagnostic.code)
    };
    let needs_lines = has_unplaced || !faults.iter().all(is_on_its_kernel);
    build.diagnostics.extend(faults.into_iter().map(|fault| fault.diagnostic));
    Compiled { build, needs_lines, lacks_builtin }
}

fn cause(diagnostic: &Diagnostic) -> String {
    let lacking = if diagnostic.message.lacking { ", which this GPU lacks" } else { "" };
    format!("{}{lacking}", diagnostic.message.fault)
}

fn enqueue(facts: &EnqueueFacts, anchor: &mut dyn FnMut(&Location) -> Option<Anchor>) -> Enqueue {
    Enqueue {
        call: facts.call.as_ref().and_then(anchor),
        caller: facts.caller.clone(),
        runtime_call: facts.runtime_call.clone(),
        handle: facts.handle.clone(),
        literal_bytes: facts.literal_bytes,
        captures: facts.captures.clone(),
        local_sizes: facts.local_sizes,
    }
}

/// Each loop that was unrolled, with the factor unless the loop is gone.
fn unrollings(messages: &str) -> Vec<(Location, Option<u32>)> {
    static REMARK: LazyLock<Regex> = LazyLock::new(|| {
        let text = "(?:completely unrolled|unrolled loop by a factor of ([0-9]+))";
        Regex::new(&format!("^(.*):([0-9]+):([0-9]+): remark: {text}")).unwrap()
    });
    let remarks = messages.lines().filter(|line| line.ends_with("[-Rpass=loop-unroll]"));
    let read = |line: &str| {
        let hit = REMARK.captures(line)?;
        let at = Location {
            file: hit[1].into(),
            line: hit[2].parse().ok()?,
            column: hit[3].parse().ok()?,
        };
        Some((at, hit.get(4).and_then(|factor| factor.as_str().parse().ok())))
    };
    remarks.unique().filter_map(read).collect()
}

/// The text of these functions in a printed module.
fn definitions(module: &str, functions: &[&str]) -> String {
    let bodies = module.split("\ndefine ").skip(1);
    let all = bodies.filter_map(|rest| Some(rest.split_once("\n}\n")?.0)).collect_vec();
    let find = |name: &&str| {
        let is_head = |head: &str| head.contains(&format!("@{name}("));
        all.iter().find(|text| text.lines().next().is_some_and(is_head))
    };
    functions.iter().filter_map(find).map(|text| format!("define {text}\n}}\n")).join("\n")
}
