//! The few calls of LLVM's C interface that inkwell does not wrap.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::types::FunctionType;
use inkwell::values::{AsValueRef, FunctionValue, GlobalValue, InstructionValue};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMValueRef};
use llvm_sys::{LLVMDiagnosticSeverity, LLVMTypeKind, debuginfo};
use wavelens_codegen::protocol::{Level, Location, Message};

pub fn parse_options(options: &[&CStr]) {
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the pointers are to strings that outlive the call.
    unsafe {
        llvm_sys::support::LLVMParseCommandLineOptions(
            pointers.len() as i32,
            pointers.as_ptr(),
            c"".as_ptr(),
        )
    }
}

thread_local! {
    static MESSAGES: RefCell<Vec<Message>> = const { RefCell::new(Vec::new()) };
}

/// Without a handler, LLVM exits the process at its first error.
pub fn collect_messages(context: &Context) {
    extern "C" fn handle(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
        // SAFETY: LLVM passes a live diagnostic, and the description is ours to free.
        let (severity, text) = unsafe {
            let description = LLVMGetDiagInfoDescription(info);
            let text = CStr::from_ptr(description).to_string_lossy().into_owned();
            LLVMDisposeMessage(description);
            (LLVMGetDiagInfoSeverity(info), text)
        };
        let level = match severity {
            LLVMDiagnosticSeverity::LLVMDSError => Level::Error,
            LLVMDiagnosticSeverity::LLVMDSWarning => Level::Warning,
            _ => Level::Remark,
        };
        MESSAGES.with_borrow_mut(|messages| messages.push(Message::parse(level, &text)));
    }
    // SAFETY: the context is live, and the handler uses no user data.
    unsafe {
        LLVMContextSetDiagnosticHandler(context.raw(), Some(handle), std::ptr::null_mut());
        // clang does the same, and names can decide the order of equal things.
        LLVMContextSetDiscardValueNames(context.raw(), 1);
    }
}

pub fn read_messages<T>(read: impl FnOnce(&[Message]) -> T) -> T {
    MESSAGES.with_borrow(|messages| read(messages))
}

pub fn take_messages() -> Vec<Message> {
    MESSAGES.take()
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

/// Removes functions that only each other still use.
pub fn delete_all(functions: Vec<FunctionValue>) {
    // SAFETY: every use is replaced before any function is freed.
    unsafe {
        for function in &functions {
            LLVMReplaceAllUsesWith(
                function.as_value_ref(),
                LLVMGetPoison(LLVMTypeOf(function.as_value_ref())),
            );
        }
        functions.into_iter().for_each(|function| function.delete());
    }
}

/// inkwell's `clone` verifies the module first, which is slow, and panics if that fails.
pub fn copy<'ctx>(module: &Module<'ctx>) -> Module<'ctx> {
    // SAFETY: the module is live, and nothing else owns the copy.
    unsafe { Module::new(LLVMCloneModule(module.as_mut_ptr())) }
}

pub fn has_file_scope_assembly(module: &Module) -> bool {
    let mut length = 0;
    // SAFETY: the module is live.
    unsafe { LLVMGetModuleInlineAsm(module.as_mut_ptr(), &mut length) };
    length > 0
}

pub fn strip_debug_info(module: &Module) {
    // SAFETY: the module is live.
    unsafe { debuginfo::LLVMStripModuleDebugInfo(module.as_mut_ptr()) };
}
