//! Sizes, alignments and field offsets.

use super::{Scope, Space, Tag, Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
    /// For a field, from the start of its record.
    pub offset: u64,
}

impl Scope<'_> {
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        let plain = |size: u32| Layout { size: size.into(), alignment: size.into(), offset: 0 };
        let layout = match ty.kind {
            TypeKind::Scalar(scalar) => plain(scalar.bytes()),
            TypeKind::Vector(scalar, width) => {
                plain(scalar.bytes() * u32::from(width).next_power_of_two())
            }
            TypeKind::Pointer(_) if !self.wide => plain(4),
            TypeKind::Pointer(pointee) => match pointee.get().innermost().space {
                Space::Private | Space::Local => plain(4),
                Space::Unstated => return None,
                _ => plain(8),
            },
            TypeKind::Array(element, length) => {
                let element = self.layout(element.get())?;
                Layout { size: element.size.checked_mul(length.get()?.into())?, ..element }
            }
            TypeKind::Tagged(..) => self.record(ty)?.layout?,
            _ => return None,
        };
        Some(Layout {
            alignment: ty.alignment.map_or(layout.alignment, |power| 1 << power),
            ..layout
        })
    }
}

/// Places fields one after another, or on top of each other for a union.
pub(super) fn arrange(tag: Tag, fields: &mut [Layout], least_alignment: u64) -> Option<Layout> {
    let mut record = Layout { size: 0, alignment: least_alignment, offset: 0 };
    for field in fields {
        if tag == Tag::Struct {
            field.offset = record.size.checked_next_multiple_of(field.alignment)?;
        }
        record.size = record.size.max(field.offset.checked_add(field.size)?);
        record.alignment = record.alignment.max(field.alignment);
    }
    Some(Layout { size: record.size.checked_next_multiple_of(record.alignment)?, ..record })
}
