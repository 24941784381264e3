//! What is known about one compiled kernel. Its places are anchors, so it outlives edits elsewhere.

pub mod cost;
pub(crate) mod metadata;
pub mod occupancy;
pub(crate) mod pressure;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wavelens_analysis::anchor::{Anchor, Places};
use wavelens_analysis::text::FileRange;

use crate::isa::Listing;
use crate::libraries::Libraries;

/// What is found out beyond the figures and instructions, at some cost in time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Detail {
    /// Where each instruction came from.
    pub lines: bool,
    pub pressure: bool,
    pub ir: bool,
}

impl Detail {
    pub const NONE: Self = Self { lines: false, pressure: false, ir: false };
    pub const LINES: Self = Self { lines: true, ..Self::NONE };
    pub const PRESSURE: Self = Self { pressure: true, ..Self::LINES };
    pub const IR: Self = Self { ir: true, ..Self::LINES };

    pub fn with(self, other: Self) -> Self {
        Self {
            lines: self.lines | other.lines,
            pressure: self.pressure | other.pressure,
            ir: self.ir | other.ir,
        }
    }

    pub fn covers(self, other: Self) -> bool {
        self.with(other) == self
    }
}

/// What made a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Toolchain {
    /// Such as "LLVM 22.1.8".
    pub compiler: String,
    pub libraries: Libraries,
    /// Changes when either is upgraded in place.
    pub files: u64,
}

#[derive(Clone)]
pub struct Kernel {
    pub name: String,
    pub toolchain: Arc<Toolchain>,
    pub detail: Detail,
    pub resources: Resources,
    pub arguments: Vec<Argument>,
    pub listing: Listing,
    /// With the functions that it calls. `None` for the R600 family.
    pub code_bytes: Option<u32>,
    /// The function's head or the block's literal, as the compiler gave it.
    pub anchor: Option<Anchor>,
    /// For a block's kernel, the calls that enqueue or query it.
    pub enqueues: Vec<Enqueue>,
    /// Runtime functions that are linked later, and whose cost is estimated.
    pub outside_calls: Vec<String>,
    pub unrollings: Vec<Unrolling>,
    pub pressure: Option<Vec<Pressure>>,
    pub ir: Option<String>,
}

/// What a kernel takes of the GPU, from the code object's metadata. The R600 family has only some of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    /// With the AGPRs, where both share one file.
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub vgpr_spills: u32,
    pub sgpr_spills: u32,
    pub scratch_bytes: u32,
    pub lds_bytes: u32,
    pub wave_size: u32,
    pub most_work_items: u32,
    pub required_work_items: Option<u32>,
    pub has_dynamic_stack: bool,
    /// The R600 family's control-flow stack, in entries.
    pub stack_size: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub offset: u32,
    pub size: u32,
    /// Such as `global_buffer`, `by_value` or `hidden_default_queue`.
    pub kind: String,
    pub type_name: Option<String>,
    pub address_space: Option<String>,
}

impl Argument {
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }

    pub fn needs_images(&self) -> bool {
        matches!(self.kind.as_str(), "image" | "sampler")
    }

    pub fn is_local(&self) -> bool {
        self.kind == "dynamic_shared_pointer"
    }
}

#[derive(Clone)]
pub struct Enqueue {
    pub call: Option<Anchor>,
    pub caller: String,
    pub runtime_call: String,
    pub handle: String,
    pub literal_bytes: u64,
    /// Offsets and sizes in the literal.
    pub captures: Vec<(u64, u64)>,
    pub local_sizes: u32,
}

#[derive(Clone)]
pub struct Unrolling {
    pub at: Anchor,
    /// `None` where the loop is gone.
    pub factor: Option<u32>,
}

/// The most registers that are live at any instruction made at one place.
#[derive(Clone)]
pub struct Pressure {
    /// The place, then each call that it was inlined through.
    pub frames: Vec<Anchor>,
    pub vgprs: u32,
    pub sgprs: u32,
}

impl Kernel {
    /// This kernel with the further detail of `twin`, if that has the same resources and instructions.
    pub fn annotated_by(&self, twin: &Self) -> Option<Self> {
        if self.detail.covers(twin.detail) || self.resources != twin.resources {
            return None;
        }
        Some(Self {
            code_bytes: self.code_bytes,
            listing: self.listing.with_origins_of(&twin.listing)?,
            detail: self.detail.with(twin.detail),
            anchor: twin.anchor,
            unrollings: twin.unrollings.clone(),
            pressure: twin.pressure.clone().or_else(|| self.pressure.clone()),
            ir: twin.ir.clone().or_else(|| self.ir.clone()),
            name: self.name.clone(),
            toolchain: self.toolchain.clone(),
            resources: self.resources.clone(),
            arguments: self.arguments.clone(),
            enqueues: self.enqueues.clone(),
            outside_calls: self.outside_calls.clone(),
        })
    }

    pub fn is_block(&self) -> bool {
        !self.enqueues.is_empty()
    }

    /// The kernel's name, or the start of its block.
    pub fn range(&self, places: &Places) -> Option<FileRange> {
        let unit = places.unit;
        let named = unit.kernels().find(|kernel| kernel.decl.name_text() == self.name);
        named
            .map(|kernel| unit.name_range(kernel.decl))
            .or_else(|| Some(places.range(places.find(self.anchor?)?)))
    }

    pub fn peak(&self) -> Option<&Pressure> {
        self.pressure
            .iter()
            .flatten()
            .rev()
            .max_by_key(|live| (live.vgprs, !live.frames.is_empty()))
    }
}
