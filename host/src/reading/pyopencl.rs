//! The calls of PyOpenCL, and the types of NumPy that it passes.

use std::ops::Range;
use std::sync::Arc;

use super::calls::Call;
use super::facts::{Given, Passed};
use super::flow::Flow;
use super::shape::{Shape, ShapeKind};
use super::value::Value;
use crate::strings::{Part, Text};
use crate::syntax::Language;
use crate::syntax::node::{Kind, Node};

/// Any other attribute of a program is a kernel.
const PROGRAM_ATTRIBUTES: &str = "build compile all_kernels get_info get_build_info binaries binary_sizes \
    devices num_devices context source il kernel_names num_kernels int_ptr reference_count \
    set_specialization_constant";

fn memory(name: &str, element: Option<Shape>) -> Value {
    Value::Argument(
        Given { element, ..Given::of_shape(Some(Shape::handle(name, ShapeKind::Memory))) }.into(),
    )
}

impl<'a> Flow<'a, '_> {
    /// `None` for a member that is neither a kernel nor a type.
    pub fn python_member(
        &mut self,
        value: &Value,
        object: &Node,
        name: &str,
        range: Range<u32>,
    ) -> Option<Value> {
        let (Kind::Name(module) | Kind::Member(_, module, _)) = &object.kind else {
            return self.kernel_of(value, name, range);
        };
        match (&**module, value) {
            _ if self.file.language != Language::Python => None,
            ("np" | "numpy", _) => Shape::of_numpy(name).map(|shape| Value::Type(shape.into())),
            ("cltypes" | "vec", _) => Shape::of_opencl(name).map(|shape| Value::Type(shape.into())),
            (_, Value::Array(element)) if name == "data" => {
                Some(memory("Buffer", Some((**element).clone())))
            }
            _ => self.kernel_of(value, name, range),
        }
    }

    fn kernel_of(&mut self, program: &Value, name: &str, range: Range<u32>) -> Option<Value> {
        let is_kernel = self.file.language == Language::Python
            && matches!(program, Value::Programs(_))
            && !name.starts_with('_')
            && !PROGRAM_ATTRIBUTES.split(' ').any(|attribute| attribute == name);
        is_kernel.then(|| self.name_kernel(program, name, range, true, false))
    }

    fn given(&self, value: &Value) -> Given {
        match value {
            Value::Argument(given) => {
                let is_scalar =
                    given.shape.as_ref().is_some_and(|shape| shape.kind != ShapeKind::Memory);
                if is_scalar && self.file.converts_scalars {
                    Given::default()
                } else {
                    (**given).clone()
                }
            }
            _ => Given::default(),
        }
    }

    fn pass_all(&mut self, call: &Call<'a>, kernel: &Value, skipped: usize) {
        let all = call.nodes.iter().zip(&call.values);
        let is_open = call.nodes.iter().any(|node| matches!(node.kind, Kind::Spread(_)));
        let positional =
            all.filter(|(_, value)| !matches!(value, Value::Named(..))).collect::<Vec<_>>();
        if let (Value::Kernels(kernels), Some(passed), false) =
            (kernel, positional.get(skipped..), is_open)
        {
            let given = passed.iter().map(|(node, value)| (*node, self.given(value))).collect();
            self.set_all_arguments(kernels, call, given);
        }
    }

    /// From NumPy's list of fields, each a name, a type and perhaps a length.
    fn record(&self, call: &Call, fields: &[Value]) -> Option<Shape> {
        let field = |field: &Value| {
            let Value::List(parts) = field else { return None };
            let [Value::Text(name), Value::Type(shape), length @ ..] = &parts[..] else {
                return None;
            };
            let shape = match length {
                [] => (**shape).clone(),
                [length] => shape.array(
                    length
                        .sizes(None)?
                        .iter()
                        .try_fold(1u64, |all, size| all.checked_mul(*size))?,
                )?,
                _ => return None,
            };
            Some((Arc::from(name.known(self.file.text)?), shape))
        };
        // Its only other argument is `align`, which may be false.
        let fields = fields.iter().map(field).collect::<Option<_>>()?;
        let align = call.argument(1, "align").map(|(node, _)| {
            &self.file.text[self.range(node).start as usize..self.range(node).end as usize]
        });
        Shape::record(
            "dtype",
            fields,
            align.map_or(Some(false), |text| text.ends_with("True").then_some(true))?,
        )
    }

    pub fn pyopencl_call(&mut self, call: &Call<'a>, called: &Value) -> Option<Value> {
        let (object, is_in_use) =
            (call.object.as_ref().map(|(_, value)| value), self.file.has_bare_classes);
        let keyword = |position, name| call.argument(position, name).map(|(_, value)| value);
        match (call.name, object, called) {
            (_, _, Value::Kernels(_)) => {
                self.pass_all(call, called, 3);
                if let (Some(global), Some(group)) =
                    (keyword(1, "global_size"), call.argument(2, "local_size"))
                {
                    let is_multiple = keyword(usize::MAX, "g_times_l").is_some();
                    self.launch(
                        called,
                        if is_multiple { &Value::Unknown } else { global },
                        group,
                        None,
                    );
                }
            }
            (_, _, Value::Type(shape)) => {
                return Some(Value::Argument(Given::of_shape(Some((**shape).clone())).into()));
            }
            ("Program", ..) if is_in_use => {
                let source = if call.nodes.len() == 2 { keyword(1, "src")? } else { &Value::Null };
                return Some(self.make_program(call, source));
            }
            ("build" | "compile", Some(program @ Value::Programs(_)), _) => {
                let options = match keyword(0, "options") {
                    _ if call.name == "compile"
                        || call.nodes.iter().any(|node| matches!(node.kind, Kind::Spread(_))) =>
                    {
                        Value::Unknown
                    }
                    Some(Value::List(words)) => {
                        let at = self.range(call.node).start;
                        Value::Text(self.concatenated(
                            words,
                            &Text::from(Part::value(at..at, " ")),
                            at,
                        ))
                    }
                    given => given.cloned().unwrap_or(Value::Null),
                };
                self.build(program, &options);
                return Some(program.clone());
            }
            ("Kernel", ..) if is_in_use && call.nodes.len() == 2 => {
                return Some(self.make_kernel(call.value(0), call.argument(1, "name"), false));
            }
            ("getattr", ..)
                if matches!(call.value(0), Value::Programs(_)) && call.nodes.len() == 2 =>
            {
                return Some(self.make_kernel(call.value(0), call.argument(1, ""), false));
            }
            ("set_args", Some(kernel), _) => self.pass_all(call, kernel, 0),
            ("set_scalar_arg_dtypes" | "set_arg_types", Some(Value::Kernels(kernels)), _) => {
                let (Value::List(types), Kind::List(nodes)) =
                    (call.value(0), &call.nodes.first()?.kind)
                else {
                    return None;
                };
                let given = |ty: &Value| match ty {
                    Value::Type(shape) => Given::of_shape(Some((**shape).clone())),
                    _ => Given::default(),
                };
                if !nodes.iter().any(|node| matches!(node.kind, Kind::Spread(_))) {
                    self.set_all_arguments(
                        kernels,
                        call,
                        nodes.iter().zip(types.iter().map(given)).collect(),
                    );
                }
            }
            ("set_arg", Some(kernel), _) if call.nodes.len() == 2 => {
                let nodes = [&call.nodes[0], &call.nodes[1], &call.nodes[1]];
                self.set_argument(kernel, call.value(0).number(), self.given(call.value(1)), nodes);
            }
            ("enqueue_nd_range_kernel", ..) => {
                let global =
                    keyword(2, "global_work_size").filter(|_| keyword(6, "g_times_l").is_none());
                self.launch(
                    call.value(1),
                    global.unwrap_or(&Value::Unknown),
                    call.argument(3, "local_work_size")?,
                    None,
                );
            }
            ("LocalMemory", ..) => {
                return Some(Value::Argument(
                    Given { passed: Passed::Nothing, bytes: Some(0), ..Given::default() }.into(),
                ));
            }
            ("Buffer" | "Image" | "create_image" | "image_from_array", ..) if is_in_use => {
                let element = if let Some(Value::Array(shape)) = keyword(3, "hostbuf") {
                    Some((**shape).clone())
                } else {
                    None
                };
                return Some(memory(call.name, element));
            }
            ("dtype", ..) => {
                let Value::List(fields) = call.value(0) else { return None };
                return Some(Value::Type(self.record(call, fields)?.into()));
            }
            ("zeros" | "empty" | "ones" | "array" | "to_device", ..) => {
                return call.values.iter().rev().find_map(|value| {
                    match if let Value::Named(_, inner) = value { inner } else { value } {
                        Value::Type(shape) | Value::Array(shape) => {
                            Some(Value::Array(shape.clone()))
                        }
                        _ => None,
                    }
                });
            }
            _ => return None,
        }
        Some(Value::Unknown)
    }
}
