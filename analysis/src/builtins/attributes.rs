//! The attributes that matter in OpenCL C for AMD GPUs.

pub struct Attribute {
    pub name: &'static str,
    /// `type`, a quoted word for a string, or the names of integer arguments.
    pub arguments: &'static str,
    pub description: &'static str,
}

impl Attribute {
    pub fn usage(&self) -> String {
        match self.arguments.trim_matches(['(', ')']) {
            "" => self.name.into(),
            arguments => format!("{}({arguments})", self.name),
        }
    }
}

const fn entry(
    name: &'static str,
    arguments: &'static str,
    description: &'static str,
) -> Attribute {
    Attribute { name, arguments, description }
}

#[rustfmt::skip]
pub static ATTRIBUTES: [Attribute; 27] = [
    entry("reqd_work_group_size", "x, y, z", "The only work-group size that the kernel may be launched with. The compiler budgets registers for it."),
    entry("work_group_size_hint", "x, y, z", "The work-group size that the kernel will probably be launched with. It binds nobody."),
    entry("vec_type_hint", "type", "The type that most of the kernel's arithmetic is in, as a hint for vectorisers."),
    entry("opencl_unroll_hint", "count", "Asks for the next loop to be unrolled `count` times; 1 forbids unrolling, and no count leaves it to the compiler."),
    entry("aligned", "bytes", "The least alignment of a type, field or variable; a power of two."),
    entry("packed", "", "Leaves no padding before a field, or between the fields of a record."),
    entry("endian", "(host or device)", "The byte order of the data behind a pointer. clang ignores it."),
    entry("nosvm", "", "Says that a pointer is not to shared virtual memory. Deprecated, and ignored."),
    entry("overloadable", "", "Lets several functions share a name, told apart by their parameters."),
    entry("always_inline", "", "Inlines the function at every call, whatever that costs."),
    entry("noinline", "", "Keeps the function as a real call, which takes stack and fixes registers."),
    entry("flatten", "", "Inlines every call that the function makes."),
    entry("const", "", "Promises that the result depends on the arguments alone."),
    entry("pure", "", "Promises that the function writes no memory."),
    entry("convergent", "", "Keeps calls from being made dependent on further conditions."),
    entry("unused", "", "Silences the warning that a declaration is unused."),
    entry("used", "", "Keeps a definition even if nothing refers to it."),
    entry("deprecated", "\"message\"", "Warns wherever the declaration is used."),
    entry("fallthrough", "", "Says that running on into the next `case` is meant."),
    entry("ext_vector_type", "width", "Makes a typedef a vector of `width` elements."),
    entry("address_space", "number", "Places a type in one of LLVM's numbered address spaces."),
    entry("target", "\"features\"", "Compiles the function with further target features."),
    entry("amdgpu_flat_work_group_size", "least, most", "The range of work-group sizes that the kernel may be launched with; 1 to 256 without it."),
    entry("amdgpu_waves_per_eu", "least, most", "The occupancy to aim for. A higher `least` leaves fewer registers, at the price of spills."),
    entry("amdgpu_num_vgpr", "count", "Caps the kernel's VGPRs. `amdgpu_waves_per_eu` replaces it."),
    entry("amdgpu_num_sgpr", "count", "Caps the kernel's SGPRs. `amdgpu_waves_per_eu` replaces it."),
    entry("amdgpu_max_num_work_groups", "x, y, z", "The most work-groups that the kernel will be launched with in each dimension."),
];

pub fn attribute(name: &str) -> Option<&'static Attribute> {
    ATTRIBUTES.iter().find(|attribute| attribute.name == name.trim_matches('_'))
}
