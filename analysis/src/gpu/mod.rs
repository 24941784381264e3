//! What each GPU is and has. Other code asks here, and never matches on a GPU's name.

mod availability;
mod compiler_facts;
mod families;
mod memory;
mod processor;
mod runtime;
mod selection;
mod set;

pub use availability::{Availability, ProcessorSet, extensions, macro_availability, query};
pub(crate) use availability::{macro_definitions, queried_names, sections};
pub use compiler_facts::{CompilerFacts, builtin_question, known_macros};
pub use families::{FAMILIES, Family, Shader};
pub use memory::{MemorySystem, WIDEST_ACCESS};
pub use processor::{Processor, processors};
pub use runtime::{IMAGE_SUPPORT, UNREPORTED_EXTENSIONS, runtime_macro_availability};
pub use selection::{Gpu, Gpus, SelectionError};
pub use set::{GpuId, GpuSet};
