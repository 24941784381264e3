//! Built-in types and enumeration constants.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::signature::arithmetic;
use crate::gpu::{Availability, ProcessorSet, sections};
use crate::text::Symbol;
use crate::types::{Access, Scalar, Type, TypeKind};

pub struct BuiltinType {
    pub name: Symbol,
    pub availability: Availability,
    /// What it stands for with 32-bit and with 64-bit pointers.
    types: [Type; 2],
}

impl BuiltinType {
    fn new(text: &'static str, availability: Availability) -> Self {
        let name = Symbol::new(text);
        let alias = |scalars: [Scalar; 2]| scalars.map(|scalar| Type::from(scalar).named(name));
        let types = match text {
            "size_t" | "uintptr_t" => alias([Scalar::UInt, Scalar::ULong]),
            "ptrdiff_t" | "intptr_t" => alias([Scalar::Int, Scalar::Long]),
            "cl_mem_fence_flags" | "memory_order" | "memory_scope" => alias([Scalar::UInt; 2]),
            "kernel_enqueue_flags_t" | "clk_profiling_info" => alias([Scalar::Int; 2]),
            "atomic_size_t" | "atomic_uintptr_t" => atomic(["atomic_uint", "atomic_ulong"], name),
            "atomic_ptrdiff_t" | "atomic_intptr_t" => atomic(["atomic_int", "atomic_long"], name),
            "atomic_flag" => atomic(["atomic_int"; 2], name),
            _ if text.starts_with("image") => [TypeKind::Image(name, Access::ReadOnly).into(); 2],
            _ if text.starts_with("__") => [Type::UNKNOWN.named(name); 2],
            _ => [arithmetic(text).unwrap_or(TypeKind::Opaque(name).into()); 2],
        };
        Self { name, availability, types }
    }

    pub fn ty(&self, wide: bool) -> Type {
        self.types[usize::from(wide)]
    }
}

fn atomic(names: [&'static str; 2], alias: Symbol) -> [Type; 2] {
    names.map(|name| Type::from(TypeKind::Opaque(Symbol::new(name))).named(alias))
}

/// clang's own typedefs, which the analysis does not model.
const COMPILER_TYPES: &str = "__int128_t __uint128_t __builtin_va_list __amdgpu_buffer_rsrc_t \
    __amdgpu_texture_t __amdgpu_named_workgroup_barrier_t";

/// Keywords only where cl_khr_gl_msaa_sharing is, which is nowhere.
const MULTISAMPLE_IMAGES: &str =
    "image2d_msaa_t image2d_array_msaa_t image2d_msaa_depth_t image2d_array_msaa_depth_t";

fn entries(kind: &'static str) -> impl Iterator<Item = (&'static str, Availability)> {
    sections(include_str!("../../data/generated/names.txt")).flat_map(move |section| {
        let names = section.entries.lines().filter_map(move |line| line.strip_prefix(kind));
        names.map(move |name| (name, section.availability))
    })
}

static TYPES: LazyLock<FxHashMap<Symbol, BuiltinType>> = LazyLock::new(|| {
    let everywhere = Availability::from_fn(|_| ProcessorSet::all());
    let unmodelled = COMPILER_TYPES.split(' ').map(|name| (name, everywhere));
    let absent = MULTISAMPLE_IMAGES.split(' ').map(|name| (name, Availability::default()));
    let all = unmodelled.chain(absent).chain(entries("type "));
    all.map(|(name, on)| (Symbol::new(name), BuiltinType::new(name, on))).collect()
});

static CONSTANTS: LazyLock<FxHashMap<Symbol, Availability>> =
    LazyLock::new(|| entries("constant ").map(|(name, on)| (Symbol::new(name), on)).collect());

pub fn named_type(name: Symbol) -> Option<&'static BuiltinType> {
    TYPES.get(&name)
}

pub fn named_types() -> impl Iterator<Item = &'static BuiltinType> {
    TYPES.values()
}

pub fn constant(name: Symbol) -> Option<&'static Availability> {
    CONSTANTS.get(&name)
}

pub fn constants() -> impl Iterator<Item = (Symbol, &'static Availability)> {
    CONSTANTS.iter().map(|(name, availability)| (*name, availability))
}
