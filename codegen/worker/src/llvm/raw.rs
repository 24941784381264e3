//! The few calls of LLVM's C interface that inkwell does not wrap.

use std::ffi::c_void;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::types::FunctionType;
use inkwell::values::{AsValueRef, GlobalValue, InstructionValue};
use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMValueRef};
use wavelens_codegen::protocol::Location;

/// Without a handler, LLVM exits the process at its first error. Each call says whether it failed.
pub fn ignore_messages(context: &Context) {
    extern "C" fn handle(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}
    // SAFETY: the context is live, and the handler uses no user data.
    unsafe { LLVMContextSetDiagnosticHandler(context.raw(), Some(handle), std::ptr::null_mut()) }
}

/// inkwell's own buffers end in a terminator, with which bitcode is not valid.
pub fn borrow(bytes: &[u8]) -> MemoryBuffer<'_> {
    // SAFETY: the buffer cannot outlive the bytes.
    unsafe {
        MemoryBuffer::new(LLVMCreateMemoryBufferWithMemoryRange(
            bytes.as_ptr().cast(),
            bytes.len(),
            c"".as_ptr(),
            0,
        ))
    }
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

/// Any value of a live module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(LLVMValueRef);

// SAFETY, for every block below: a `Value` is made from a live value, and is used only while its
// module is unchanged.
impl Value {
    pub fn of(value: &impl AsValueRef) -> Self {
        Self(value.as_value_ref())
    }

    pub fn users(self) -> impl Iterator<Item = Self> {
        let live = |one: llvm_sys::prelude::LLVMUseRef| (!one.is_null()).then_some(one);
        let uses = std::iter::successors(live(unsafe { LLVMGetFirstUse(self.0) }), move |one| {
            live(unsafe { LLVMGetNextUse(*one) })
        });
        uses.map(|one| Self(unsafe { LLVMGetUser(one) }))
    }

    pub fn as_instruction<'ctx>(self) -> Option<InstructionValue<'ctx>> {
        unsafe { (!LLVMIsAInstruction(self.0).is_null()).then(|| InstructionValue::new(self.0)) }
    }

    pub fn is_global(self) -> bool {
        unsafe { !LLVMIsAGlobalValue(self.0).is_null() }
    }

    fn is_alias(self) -> bool {
        unsafe { !LLVMIsAGlobalAlias(self.0).is_null() }
    }

    /// The function that an instruction is in.
    pub fn function(self) -> Option<Self> {
        Some(Self::of(&self.as_instruction()?.get_parent()?.get_parent()?))
    }

    /// The instructions that use this, directly or through constant expressions and aliases.
    pub fn using_instructions(self) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(value) = pending.pop() {
            for user in value.users().filter(|user| !user.is_global() || user.is_alias()) {
                if user.as_instruction().is_some() { found.push(user) } else { pending.push(user) }
            }
        }
        found
    }

    pub fn name(self) -> String {
        let mut length = 0;
        unsafe { text(LLVMGetValueName2(self.0, &mut length), length) }
    }

    /// What a call calls, and how many arguments it passes.
    pub fn call(self) -> Option<(Self, u32)> {
        unsafe {
            (!LLVMIsACallInst(self.0).is_null())
                .then(|| (Self(LLVMGetCalledValue(self.0)), LLVMGetNumArgOperands(self.0)))
        }
    }

    /// The source position of an instruction or a function.
    pub fn location(self) -> Option<Location> {
        let mut length = 0;
        let (file, line) = unsafe {
            (
                text(LLVMGetDebugLocFilename(self.0, &mut length), length as usize),
                LLVMGetDebugLocLine(self.0),
            )
        };
        let column = self.as_instruction().map_or(0, |_| unsafe { LLVMGetDebugLocColumn(self.0) });
        (line > 0).then_some(Location { file, line, column })
    }
}

unsafe fn text(pointer: *const std::ffi::c_char, length: usize) -> String {
    if pointer.is_null() {
        return String::new();
    }
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(pointer.cast(), length) }).into()
}

pub fn has_file_scope_assembly(module: &Module) -> bool {
    let mut length = 0;
    // SAFETY: the module is live.
    unsafe { LLVMGetModuleInlineAsm(module.as_mut_ptr(), &mut length) };
    length > 0
}
