//! The size and layout of a type, on either side of a kernel's call.

use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub name: Arc<str>,
    pub size: u64,
    pub alignment: u64,
    pub kind: ShapeKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ShapeKind {
    Integer,
    Float,
    /// A buffer, an image or a pipe.
    Memory,
    Sampler,
    /// Each field's name, offset and shape.
    Record(Arc<[(Arc<str>, u64, Shape)]>),
    Array(Arc<Shape>),
    /// Only its size is compared.
    Other,
}

const HANDLE_BYTES: u64 = size_of::<usize>() as u64;

impl Shape {
    pub fn plain(name: &str, size: u64, kind: ShapeKind) -> Self {
        Self { name: name.into(), size, alignment: size.max(1), kind }
    }

    pub fn handle(name: &str, kind: ShapeKind) -> Self {
        Self::plain(name, HANDLE_BYTES, kind)
    }

    pub fn array(&self, length: u64) -> Option<Self> {
        let (name, kind) =
            (format!("{}[{length}]", self.name).into(), ShapeKind::Array(self.clone().into()));
        Some(Self { name, size: self.size.checked_mul(length)?, alignment: self.alignment, kind })
    }

    /// As C lays it out or, unless it `is_aligned`, with no padding.
    pub fn record(name: &str, fields: Vec<(Arc<str>, Self)>, is_aligned: bool) -> Option<Self> {
        let (mut size, mut alignment, mut placed) = (0u64, 1, Vec::new());
        for (name, field) in fields {
            let own = if is_aligned { field.alignment } else { 1 };
            let offset = size.checked_next_multiple_of(own)?;
            (size, alignment) = (offset.checked_add(field.size)?, alignment.max(own));
            placed.push((name, offset, field));
        }
        let size = size.checked_next_multiple_of(alignment)?;
        (size > 0).then(|| Self {
            name: name.into(),
            size,
            alignment,
            kind: ShapeKind::Record(placed.into()),
        })
    }

    /// A scalar or a vector of OpenCL C, such as `float3`.
    pub fn of_opencl(name: &str) -> Option<Self> {
        let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let (size, kind) = match element.strip_prefix('u').unwrap_or(element) {
            "char" => (1, ShapeKind::Integer),
            "short" => (2, ShapeKind::Integer),
            "int" => (4, ShapeKind::Integer),
            "long" => (8, ShapeKind::Integer),
            // A host holds it as an integer.
            "half" => (2, ShapeKind::Other),
            "float" => (4, ShapeKind::Float),
            "double" => (8, ShapeKind::Float),
            _ => return None,
        };
        Some(match &name[element.len()..] {
            "" => Self::plain(name, size, kind),
            width @ ("2" | "3" | "4" | "8" | "16") => Self::plain(
                name,
                size * width.parse::<u64>().ok()?.next_power_of_two(),
                ShapeKind::Other,
            ),
            _ => return None,
        })
    }

    /// A type of C, or of OpenCL's headers, as this machine has it.
    pub fn of_c(name: &str) -> Option<Self> {
        let integer = |size: usize| Some(Self::plain(name, size as u64, ShapeKind::Integer));
        let words: Vec<&str> =
            name.split(' ').filter(|word| !["signed", "unsigned", "int"].contains(word)).collect();
        match words[..] {
            [] | ["uint" | "cl_bool" | "int32_t" | "uint32_t"] => integer(4),
            ["char" | "int8_t" | "uint8_t"] => integer(1),
            ["short" | "int16_t" | "uint16_t"] => integer(2),
            ["long"] => integer(size_of::<std::ffi::c_long>()),
            ["long", "long"] | ["int64_t" | "uint64_t"] => integer(8),
            ["size_t" | "ssize_t" | "ptrdiff_t"] => integer(size_of::<usize>()),
            ["bool" | "_Bool"] => Some(Self::plain(name, 1, ShapeKind::Other)),
            ["float" | "double"] => Self::of_opencl(name),
            ["cl_mem" | "cl::Buffer" | "cl::Image1D" | "cl::Image2D" | "cl::Image3D"] => {
                Some(Self::handle(name, ShapeKind::Memory))
            }
            ["cl_sampler" | "cl::Sampler"] => Some(Self::handle(name, ShapeKind::Sampler)),
            _ => Some(Self { name: name.into(), ..Self::of_opencl(name.strip_prefix("cl_")?)? }),
        }
    }

    /// One of NumPy's scalar types, such as `uint32`.
    pub fn of_numpy(name: &str) -> Option<Self> {
        let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let bits: u64 = name[element.len()..]
            .parse()
            .ok()
            .filter(|bits| [8, 16, 32, 64, 128].contains(bits))?;
        let kind = match element {
            "int" | "uint" => ShapeKind::Integer,
            "float" if bits > 16 => ShapeKind::Float,
            "float" | "complex" => ShapeKind::Other,
            _ => return None,
        };
        Some(Self::plain(name, bits / 8, kind))
    }
}
