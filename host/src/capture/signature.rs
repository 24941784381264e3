//! A kernel's parameters: what a host may ask about them, and what their bytes mean.

use serde_json::{Value, json};
use wavelens_analysis::Unit;
use wavelens_analysis::rules::{most_work_items, required_work_group_size};
use wavelens_analysis::types::{Access, Qualifiers, Scalar, Space, Type, TypeKind};
use wavelens_capture_library::facts::Facts;
use wavelens_capture_library::messages::{Kernel, Parameter, USUAL_MOST_WORK_ITEMS};

pub struct Signature {
    pub kernel: Kernel,
    /// For each parameter that is a number or a vector, its element and its width.
    elements: Vec<Option<(Scalar, u8)>>,
}

impl Signature {
    pub fn all(unit: &Unit) -> Vec<Self> {
        let signature = |kernel: wavelens_analysis::Function| {
            let declared = kernel.decl.members.iter().map(|id| &unit.globals.decls[*id]);
            let head = &unit.item(kernel.item).head_tree;
            let required = required_work_group_size(head);
            Self {
                elements: declared.clone().map(|decl| decl.ty.element_and_width()).collect(),
                kernel: Kernel {
                    name: kernel.decl.name_text().into(),
                    parameters: declared
                        .map(|decl| parameter(&decl.name_text(), decl.ty))
                        .collect(),
                    most_work_items: most_work_items(head)
                        .map_or(USUAL_MOST_WORK_ITEMS, |most| most as u64),
                    required_size: required.into_iter().flatten().map(|size| size as u64).collect(),
                },
            }
        };
        unit.kernels().map(signature).collect()
    }

    /// `None` unless the parameter is a number or a vector, and `bytes` are enough for it.
    pub fn value(&self, index: usize, bytes: &[u8]) -> Option<Value> {
        let (element, width) = (*self.elements.get(index)?)?;
        let size = element.bytes() as usize;
        let mut numbers = bytes
            .get(..size * usize::from(width))?
            .chunks(size)
            .map(|bytes| number(element, bytes));
        if width == 1 { numbers.next() } else { Some(numbers.collect()) }
    }
}

fn number(kind: Scalar, bytes: &[u8]) -> Value {
    let bits = bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
    let unused = 64 - 8 * bytes.len();
    let real = match kind {
        Scalar::Half => half::f16::from_bits(bits as u16).to_string(),
        Scalar::Float => f32::from_bits(bits as u32).to_string(),
        Scalar::Double => f64::from_bits(bits).to_string(),
        _ if kind.is_unsigned() => return json!(bits),
        _ => return json!(((bits << unused) as i64) >> unused),
    };
    // By way of its text, a `float` keeps its few digits. JSON has no infinity or NaN.
    real.parse::<f64>().ok().filter(|real| real.is_finite()).map_or(json!(real), |real| json!(real))
}

fn parameter(name: &str, ty: Type) -> Parameter {
    let pointee = ty.pointee();
    let (space, access) = match ty.kind {
        TypeKind::Image(_, access) | TypeKind::Pipe(_, access) => (Space::Global, Some(access)),
        _ => (pointee.map_or(Space::Private, |pointee| pointee.innermost().space), None),
    };
    let has = |ty: Type, qualifier| u64::from(ty.qualifiers.contains(qualifier));
    let qualifiers = pointee.map_or(0, |pointee| {
        (has(pointee, Qualifiers::CONST) | u64::from(space == Space::Constant))
            | (has(ty, Qualifiers::RESTRICT) << 1)
            | (has(pointee, Qualifiers::VOLATILE) << 2)
    });
    let type_name = match (ty.kind, pointee) {
        (TypeKind::Image(name, _), _) => name.text().into(),
        (_, Some(pointee)) => pointee.value().declare("") + "*",
        _ => ty.value().declare(""),
    };
    let spaces = [Space::Global, Space::Local, Space::Constant];
    let space_number = spaces.iter().position(|known| *known == space).unwrap_or(3);
    let access_number = access.map_or(Access::ALL.len(), |access| access as usize);
    let facts = Facts::default()
        .value(0x1196, 0x119B + space_number as u32) // CL_KERNEL_ARG_ADDRESS_QUALIFIER, and those after it
        .value(0x1197, 0x11A0 + access_number as u32)
        .text(0x1198, &type_name)
        .value(0x1199, qualifiers)
        .text(0x119A, name);
    Parameter {
        name: name.into(),
        is_scalar: ty.element_and_width().is_some(),
        is_local: space == Space::Local,
        answers: facts.0,
    }
}
