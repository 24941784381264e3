//! One request's LLVM context, and the module and target machine within it.

use std::cell::RefCell;
use std::rc::Rc;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, RelocMode, Target, TargetMachine, TargetTriple};
use inkwell::values::FunctionValue;
use wavelens_codegen::protocol::{Bitcode, Machine};

use super::raw;

const AMDGPU_KERNEL: u32 = llvm_sys::LLVMCallConv::LLVMAMDGPUKERNELCallConv as u32;

pub struct Session {
    pub context: Context,
}

pub struct Loaded<'ctx> {
    /// The context frees it.
    pub module: std::mem::ManuallyDrop<Module<'ctx>>,
    pub machine: Rc<TargetMachine>,
    level: String,
}

impl Session {
    pub fn new() -> Self {
        let context = Context::create();
        raw::collect_messages(&context);
        raw::take_messages();
        Self { context }
    }

    pub fn load(&self, program: &Bitcode) -> Result<Loaded<'_>, String> {
        let buffer = raw::borrow(&program.bytes);
        let module = Module::parse_bitcode_from_buffer(&buffer, &self.context)
            .map_err(|error| error.to_string())?;
        // The device libraries leave their controls to be linked in, one constant a file.
        for (name, value) in &program.constants {
            if let Some(global) = module.get_global(name).filter(|global| global.is_declaration()) {
                global.set_initializer(
                    &global.get_value_type().into_int_type().const_int(*value, false),
                );
                global.set_linkage(Linkage::Internal);
                global.set_constant(true);
            }
        }

        Ok(Loaded {
            module: std::mem::ManuallyDrop::new(module),
            machine: target_machine(&program.machine)?,
            level: program.machine.level.clone(),
        })
    }
}

/// The latest is kept, since its tables take as long to make as a small kernel does to compile.
fn target_machine(wanted: &Machine) -> Result<Rc<TargetMachine>, String> {
    thread_local! {
        static LATEST: RefCell<Option<(Machine, Rc<TargetMachine>)>> = const { RefCell::new(None) };
    }
    if let Some((_, machine)) = LATEST.with_borrow(Clone::clone).filter(|(own, _)| own == wanted) {
        return Ok(machine);
    }
    let Machine { triple, cpu, features, level } = wanted;
    let effort = match level.as_str() {
        "0" => OptimizationLevel::None,
        "1" => OptimizationLevel::Less,
        "3" => OptimizationLevel::Aggressive,
        _ => OptimizationLevel::Default,
    };
    let triple = TargetTriple::create(triple);
    let target = Target::from_triple(&triple).map_err(|error| error.to_string())?;
    let machine = target.create_target_machine(
        &triple,
        cpu,
        features,
        effort,
        RelocMode::PIC,
        CodeModel::Default,
    );
    let machine = Rc::new(machine.ok_or_else(|| format!("LLVM has no target machine for {cpu}"))?);
    machine.set_asm_verbosity(true);
    LATEST.set(Some((wanted.clone(), machine.clone())));
    Ok(machine)
}

impl<'ctx> Loaded<'ctx> {
    pub fn run(&self, passes: &str) -> Result<(), String> {
        self.run_on(&self.module, passes)
    }

    /// Runs passes with the tuning that clang gives this optimisation level.
    pub fn run_on(&self, module: &Module, passes: &str) -> Result<(), String> {
        let options = PassBuilderOptions::create();
        let is_above_1 = !matches!(self.level.as_str(), "0" | "1");
        options.set_loop_unrolling(is_above_1);
        options.set_loop_interleaving(is_above_1);
        options.set_loop_vectorization(is_above_1 && self.level != "z");
        options.set_loop_slp_vectorization(is_above_1);
        module.run_passes(passes, &self.machine, options).map_err(|error| error.to_string())
    }

    pub fn optimise(&self) -> Result<(), String> {
        self.run(&format!("default<O{}>", self.level))
    }

    pub fn definitions(&self) -> impl Iterator<Item = FunctionValue<'ctx>> {
        self.module.get_functions().filter(|function| is_defined(*function))
    }
}

pub fn is_defined(function: FunctionValue) -> bool {
    !function.as_global_value().is_declaration()
}

pub fn is_kernel(function: FunctionValue) -> bool {
    function.get_call_conventions() == AMDGPU_KERNEL && is_defined(function)
}
