//! The catalogue of what OpenCL C and the compiler declare by themselves.

mod attributes;
mod documentation;
mod forms;
mod functions;
mod names;
mod signature;
mod target;

pub use attributes::{ATTRIBUTES, Attribute, attribute};
pub use documentation::{Documentation, documentation};
pub use forms::Form;
pub use functions::{Function, Overload, function, functions, unstated_space};
pub use names::{BuiltinType, constant, constants, named_type, named_types};
pub use target::{TargetBuiltin, target_builtin, target_builtins};

use crate::gpu::query;
use crate::text::Symbol;

/// Whether some GPU or standard has `name` built in.
pub fn is_known(name: Symbol) -> bool {
    let text = name.text();
    // clang lists the C library among its builtins too, but does not declare it for OpenCL.
    let is_clangs = || text.starts_with("__") && query("__has_builtin", &text).is_some();
    function(name).is_some()
        || named_type(name).is_some()
        || constant(name).is_some()
        || target_builtin(&text).is_some()
        || is_clangs()
}
