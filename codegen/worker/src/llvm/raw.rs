//! The few calls of LLVM's C interface that inkwell does not wrap.

use std::ffi::c_void;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::types::FunctionType;
use inkwell::values::GlobalValue;
use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMValueRef};

/// Without a handler, LLVM exits the process at its first error. Each call says whether it failed.
pub fn ignore_messages(context: &Context) {
    extern "C" fn handle(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}
    // SAFETY: the context is live, and the handler uses no user data.
    unsafe { LLVMContextSetDiagnosticHandler(context.raw(), Some(handle), std::ptr::null_mut()) }
}

/// Reads a module's declarations now, and its functions' bodies when they are linked.
pub fn parse_lazily<'ctx>(context: &'ctx Context, buffer: MemoryBuffer) -> Option<Module<'ctx>> {
    let buffer = std::mem::ManuallyDrop::new(buffer);
    let mut module = std::ptr::null_mut();
    // SAFETY: the module takes over the buffer, which is not dropped here.
    unsafe {
        let failed = llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2(
            context.raw(),
            buffer.as_mut_ptr(),
            &mut module,
        );
        (failed == 0).then(|| Module::new(module))
    }
}

/// The other names of functions, as one overload of a builtin is of another.
pub fn function_aliases<'ctx>(
    module: &Module<'ctx>,
) -> Vec<(GlobalValue<'ctx>, FunctionType<'ctx>)> {
    let live = |alias: LLVMValueRef| (!alias.is_null()).then_some(alias);
    // SAFETY: the module is live, and each type is checked to be a function's.
    unsafe {
        let first = live(LLVMGetFirstGlobalAlias(module.as_mut_ptr()));
        std::iter::successors(first, |alias| live(LLVMGetNextGlobalAlias(*alias)))
            .map(|alias| (alias, LLVMGlobalGetValueType(alias)))
            .filter(|(_, ty)| LLVMGetTypeKind(*ty) == LLVMTypeKind::LLVMFunctionTypeKind)
            .map(|(alias, ty)| (GlobalValue::new(alias), FunctionType::new(ty)))
            .collect()
    }
}

pub fn has_file_scope_assembly(module: &Module) -> bool {
    let mut length = 0;
    // SAFETY: the module is live.
    unsafe { LLVMGetModuleInlineAsm(module.as_mut_ptr(), &mut length) };
    length > 0
}
