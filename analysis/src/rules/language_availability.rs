//! Types and constructs of the language that some GPUs or standards lack.

use super::availability::{extension_behind, require};
use super::part::{Findings, PartView};
use crate::builtins;
use crate::gpu::{Availability, ProcessorSet, macro_availability};
use crate::options::Standard;
use crate::semantic::*;
use crate::text::operator::is_assignment;
use crate::text::{ItemPosition, ItemRange, sym};
use crate::types::*;

/// What clang takes everywhere under CL2.0, and under CL3.0 only where `feature` is.
fn since_2_0(feature: &str) -> Availability {
    Availability::from_fn(|standard| match standard {
        Standard::Cl20 => ProcessorSet::all(),
        _ => macro_availability(feature).under(standard),
    })
}

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    let mut need = |token: ItemPosition,
                    construct: &dyn Fn() -> String,
                    availability: &Availability,
                    needs| {
        require(
            part,
            findings,
            (ItemRange::at(token), part.context.gpus),
            construct,
            availability,
            needs,
        );
    };
    for reference in part.references() {
        let name = part.tokens[reference.token.index()].symbol;
        let availability = match reference.referent {
            Referent::BuiltinType => {
                builtins::named_type(name).map(|builtin| &builtin.availability)
            }
            Referent::BuiltinConstant => builtins::constant(name),
            _ => None,
        };
        if let Some(availability) = availability.filter(|availability| {
            availability.under(part.context.standard()) != ProcessorSet::all()
        }) {
            need(
                reference.token,
                &|| format!("`{name}`"),
                availability,
                extension_behind(&name.text()),
            );
        }
    }

    let mut since_2 = |token, construct: &str, feature| {
        need(token, &|| construct.into(), &since_2_0(feature), feature)
    };
    for (token, word) in part.range.iter().zip(&part.tokens[part.range.indices()]) {
        if matches!(word.symbol, sym::GENERIC | sym::GENERIC_) {
            since_2(token, "the generic address space", "__opencl_c_generic_address_space");
        }
    }
    for expr in part.tree.exprs.iter().filter(|expr| matches!(expr.kind, ExprKind::Block)) {
        since_2(expr.range.start, "a block", "__opencl_c_device_enqueue");
    }
    for decl in part.decls().filter(|decl| is_writable_static(decl)) {
        let kind = if decl.is(DeclFlags::FILE_SCOPE) { "program-scope" } else { "static" };
        let construct = format!("a {kind} variable outside the constant address space");
        since_2(decl.token, &construct, "__opencl_c_program_scope_global_variables");
    }
    let is_static_constant = |decl: &&Decl| {
        decl.kind == DeclKind::Variable
            && decl.is(DeclFlags::STATIC)
            && !decl.is(DeclFlags::FILE_SCOPE)
            && decl.ty.innermost().space == Space::Constant
    };
    for decl in part
        .decls()
        .filter(is_static_constant)
        .filter(|_| part.context.standard() == Standard::Cl12)
    {
        since_2(
            decl.token,
            "a `static` variable in a function",
            "__opencl_c_program_scope_global_variables",
        );
    }
    for TypeUse { token, ty } in &part.tree.type_uses {
        match ty.kind {
            TypeKind::Pipe(..) if ty.alias.is_none() => {
                since_2(*token, "a pipe", "__opencl_c_pipes")
            }
            TypeKind::Image(_, Access::ReadWrite) if ty.alias.is_none() => {
                since_2(*token, "a `read_write` image", "__opencl_c_read_write_images");
            }
            _ => {}
        }
    }

    let mut extension = |token, construct: &str, name| {
        need(token, &|| construct.into(), &macro_availability(name), name)
    };
    for TypeUse { token, ty } in &part.tree.type_uses {
        match ty.kind {
            _ if part
                .tokens
                .get(token.index())
                .is_some_and(|written| written.symbol == sym::DOUBLE) =>
            {
                extension(*token, "`double`", "cl_khr_fp64");
            }
            TypeKind::Image(name, Access::WriteOnly)
                if ty.alias.is_none() && name.text() == "image3d_t" =>
            {
                extension(*token, "writing to a 3D image", "cl_khr_3d_image_writes");
            }
            _ => {}
        }
    }
    if !part.context.is_wide() {
        for target in part.tree.exprs.iter().filter_map(|expr| narrow_store(part.tree, expr)) {
            extension(
                target.range.start,
                &format!("storing a `{}`", target.ty.value()),
                "cl_khr_byte_addressable_store",
            );
        }
    }

    if part.context.standard() < Standard::Cl12 {
        let from_1_2 = Availability::from_fn(|standard| {
            if standard < Standard::Cl12 { ProcessorSet::default() } else { ProcessorSet::all() }
        });
        let has_class = |decl: &&Decl| decl.is(DeclFlags::STATIC | DeclFlags::EXTERN);
        for decl in part
            .decls()
            .filter(has_class)
            .filter(|decl| !part.is_enabled("cl_clang_storage_class_specifiers", decl.token))
        {
            need(decl.token, &|| "`static` or `extern`".into(), &from_1_2, "");
        }
    }
}

fn is_writable_static(decl: &Decl) -> bool {
    let ty = decl.ty.innermost();
    let is_exempt = matches!(ty.kind, TypeKind::Opaque(_) | TypeKind::Unknown | TypeKind::Block(_));
    decl.kind == DeclKind::Variable
        && decl.is(DeclFlags::FILE_SCOPE | DeclFlags::STATIC)
        && matches!(ty.space, Space::Unstated | Space::Global)
        && !is_exempt
        && !ty.pointee().is_some_and(Type::is_unknown)
}

/// The target of an assignment of fewer than 32 bits to shared memory.
fn narrow_store<'a>(tree: &'a Tree, expr: &Expr) -> Option<&'a Expr> {
    let target = match expr.kind {
        ExprKind::Binary(operator, target, _) if is_assignment(operator) => &tree[target],
        ExprKind::Unary(sym::INCREMENT | sym::DECREMENT, target) => &tree[target],
        _ => return None,
    };
    let (scalar, width) = target.ty.element_and_width()?;
    let is_narrow = scalar.bytes() * u32::from(width).next_power_of_two() < 4;
    (is_narrow && matches!(target.ty.space, Space::Global | Space::Local)).then_some(target)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn doubles_name_the_gpus_that_lack_them() {
        let text = "#define WIDE double\nvoid f(void) {\n WIDE a;\n double4 b = (double4)(0);\n}";
        check(
            "cedar cayman gfx1100",
            text,
            expect![[r#"
            3 «WIDE» Error missing-extension: `double` needs cl_khr_fp64, which cedar and cayman lack; the high-end chips of the R600 family have the hardware, but LLVM does not use it
            4 «double4» Error missing-extension: `double4` needs cl_khr_fp64, which cedar and cayman lack; the high-end chips of the R600 family have the hardware, but LLVM does not use it"#]],
        );
        check_silent("gfx600 gfx1100", text);
    }

    #[test]
    fn guarded_code_is_silent() {
        check_silent(
            "all",
            "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\nreal f(real x);",
        );
    }

    #[test]
    fn the_guard_covers_later_uses() {
        let text =
            "void f(global float *p) {\n  double d = p[0];\n  if (p[1]) p[1] = d;\n  p[2] = 0;\n}";
        check_fix(
            "cedar gfx900",
            text,
            "Guard",
            expect![[r#"
            void f(global float *p) {
            #ifdef cl_khr_fp64
              double d = p[0];
              if (p[1]) p[1] = d;
            #endif
              p[2] = 0;
            }"#]],
        );
    }

    #[test]
    fn constructs_of_2_0_need_the_standard_or_the_feature() {
        let text = "global int counter;\nvoid f(generic int *p,\n read_only pipe int q,\n read_write image2d_t i) {\n ^{};\n}";
        check(
            "gfx900",
            text,
            expect![[r#"
            1 «counter» Error needs-standard: a program-scope variable outside the constant address space needs CL2.0, but the standard is CL1.2; build with -cl-std=CL2.0
            2 «generic» Error needs-standard: the generic address space needs CL2.0, but the standard is CL1.2; build with -cl-std=CL2.0
            3 «int» Error needs-standard: a pipe needs CL2.0, but the standard is CL1.2; build with -cl-std=CL2.0
            4 «image2d_t» Error needs-standard: a `read_write` image needs CL2.0, but the standard is CL1.2; build with -cl-std=CL2.0
            5 «^» Error needs-standard: a block needs CL2.0, but the standard is CL1.2; build with -cl-std=CL2.0"#]],
        );
        check(
            "gfx600 gfx900 -cl-std=CL3.0",
            text,
            expect![[r#"
            1 «global» Info runtime-standard: ROCm's OpenCL runtime does not take -cl-std=CL3.0; CL2.0 is the newest that it builds
            2 «generic» Error missing-extension: the generic address space needs __opencl_c_generic_address_space, which gfx600 lacks
            3 «int» Error missing-extension: a pipe needs __opencl_c_pipes, which gfx600 lacks
            5 «^» Error missing-extension: a block needs __opencl_c_device_enqueue, which gfx600 lacks"#]],
        );
        check_silent("gfx600 gfx900 -cl-std=CL2.0", text);
        check_silent(
            "",
            "constant int a = 1; const sampler_t s = 0; void f(int pipe) { pipe = 1; }",
        );
    }

    #[test]
    fn old_gpus_lack_narrow_stores_and_3d_writes() {
        let text = "void f(global uchar *p, global uchar4 *q,\n write_only image3d_t i) {\n p[0] = 1;\n q[0] = 1;\n}";
        check(
            "rv770 cayman",
            text,
            expect![[r#"
            2 «image3d_t» Error missing-extension: writing to a 3D image needs cl_khr_3d_image_writes, which rv770 and cayman lack
            3 «p» Error missing-extension: storing a `uchar` needs cl_khr_byte_addressable_store, which rv770 lacks"#]],
        );
        check_silent("gfx600", text);
    }
}
