//! The calls of OpenCL's C API, of opencl.hpp and of Rust's opencl3, and what all APIs' calls are noted as.

use std::ops::Range;
use std::sync::Arc;

use wavelens_analysis::text::PieceKind;

use super::calls::Call;
use super::expressions::bare;
use super::facts::{Argument, ArgumentList, Given, Handles, KernelName, Launch, Passed};
use super::flow::Flow;
use super::shape::{Shape, ShapeKind};
use super::value::Value;
use crate::pattern;
use crate::strings::Text;
use crate::syntax::node::{Kind, Node, Type};

impl<'a> Flow<'a, '_> {
    /// `source` is null for a program that is not made from text.
    pub fn make_program(&mut self, call: &Call, source: &Value) -> Value {
        let at = self.range(call.node).start;
        let source = match source {
            Value::List(all) if matches!(all[..], [Value::File(_)]) => all[0].clone(),
            Value::List(all) => Value::Text(self.concatenated(all, &Text::default(), at)),
            other => other.clone(),
        };
        self.found.programs.push((at, source));
        Value::Programs([at].into())
    }

    pub fn build(&mut self, program: &Value, options: &Value) {
        if let Value::Programs(all) = program {
            self.found.builds.extend(all.iter().map(|at| (*at, options.clone())));
        }
    }

    pub fn name_kernel(
        &mut self,
        program: &Value,
        name: &str,
        range: Range<u32>,
        is_spelt: bool,
        is_wrapped: bool,
    ) -> Value {
        let programs = if let Value::Programs(all) = program { all.clone() } else { [].into() };
        let named =
            Arc::new(KernelName { name: name.into(), range, is_spelt, programs, is_wrapped });
        self.found.calls.names.push(named.clone());
        Value::Kernels([named].into())
    }

    pub fn make_kernel(
        &mut self,
        program: &Value,
        name: Option<(&Node, &Value)>,
        is_wrapped: bool,
    ) -> Value {
        let Some((node, Value::Text(text))) = name else { return Value::Unknown };
        let Some(name) = text.known(self.file.text) else { return Value::Unknown };
        match text.parts() {
            [only] if matches!(only.kind, PieceKind::Verbatim(_)) => {
                self.name_kernel(program, &name, only.written.clone(), true, is_wrapped)
            }
            _ => self.name_kernel(program, &name, self.range(node), false, is_wrapped),
        }
    }

    /// Many hosts have a function of their own, such as `create_kernel("blur")`.
    pub fn note_wrapped_name(&mut self, call: &Call) {
        let texts = call
            .nodes
            .iter()
            .zip(&call.values)
            .filter(|(_, value)| matches!(value, Value::Text(_)));
        if let Some(last) = { texts }.next_back()
            && pattern!(r"(?i)(?:create|acquire|get|make|load|build)\w*kernel").is_match(call.name)
            && self.file_named(last.1).is_none()
        {
            self.make_kernel(&Value::Unknown, Some(last), true);
        }
    }

    /// `nodes` are those of the index, the size and the value.
    pub fn set_argument(
        &mut self,
        kernel: &Value,
        index: Option<i64>,
        given: Given,
        nodes: [&Node; 3],
    ) {
        let [index_range, size_range, value_range] = nodes.map(|node| self.range(node));
        let series = *self.series.get_or_insert(index_range.start);
        let kernels = if let Value::Kernels(all) = kernel { all.clone() } else { [].into() };
        let index = index.and_then(|index| index.try_into().ok());
        // One whose index is not known may be the one that seems to be left out.
        self.series = self.series.filter(|_| index.is_some());
        let (kernels, index) = index.map_or(([].into(), 0), |index| (kernels, index));
        self.found.calls.arguments.push(Argument {
            kernels,
            index,
            given,
            index_range,
            size_range,
            value_range,
            series,
        });
    }

    pub fn set_all_arguments(&mut self, kernels: &Handles, call: &Call, all: Vec<(&Node, Given)>) {
        self.found.calls.lists.push(ArgumentList {
            kernels: kernels.clone(),
            count: all.len(),
            range: all.last().map_or(self.range(call.node), |(last, _)| self.range(last)),
        });
        self.series = None;
        for (index, (node, given)) in (0..).zip(all) {
            self.set_argument(&Value::Kernels(kernels.clone()), Some(index), given, [node; 3]);
        }
        self.series = None;
    }

    pub fn launch(
        &mut self,
        kernel: &Value,
        global: &Value,
        group: (&Node, &Value),
        dimensions: Option<usize>,
    ) {
        self.series = None;
        if let Value::Kernels(kernels) | Value::Functor(kernels, _) = kernel {
            self.found.calls.launches.push(Launch {
                kernels: kernels.clone(),
                group_size: group.1.sizes(dimensions),
                global_size: global.sizes(dimensions),
                range: self.range(group.0),
                may_be_guarded: self.conditions > 0 && self.file.asks_for_limits,
            });
        }
    }

    /// A buffer of `size`, which may be filled from `data`.
    fn make_buffer(&self, size: &Value, data: Option<&Node>) -> Value {
        let pointed =
            || self.file.types.shape(&self.file.types.element(&self.type_of(bare(data?))?)?);
        let element = if let Value::Number(_, Some(unit)) = size {
            Some((**unit).clone())
        } else {
            pointed()
        };
        let element = element.map(|shape| {
            if let ShapeKind::Array(inner) = shape.kind { (*inner).clone() } else { shape }
        });
        let has_one_element =
            element.as_ref().is_some_and(|shape| size.number() == Some(shape.size as i64));
        Value::Argument(
            Given {
                element,
                has_one_element,
                ..Given::of_shape(Some(Shape::handle("cl_mem", ShapeKind::Memory)))
            }
            .into(),
        )
    }

    /// What a size and a pointer pass.
    fn pointed(&self, size: &Value, (node, value): (&Node, &Value)) -> Given {
        let (bytes, is_address) = (
            size.number().and_then(|bytes| bytes.try_into().ok()),
            matches!(bare(node).kind, Kind::AddressOf(_)),
        );
        let unit = if let Value::Number(_, unit) = size { unit.as_deref().cloned() } else { None };
        let shape = match &bare(node).kind {
            Kind::AddressOf(inner) => self.shape_of(inner),
            _ => None,
        };
        let passed = match () {
            _ if is_address => Passed::Value,
            _ if value.is_null() && matches!(bare(node).kind, Kind::Null | Kind::Integer(_)) => {
                Passed::Nothing
            }
            _ => Passed::Unknown,
        };
        // The size of a number says nothing of its kind.
        let unit = unit.filter(|unit| matches!(unit.kind, ShapeKind::Record(_)) && is_address);
        let buffer =
            if let Value::Argument(buffer) = value { (**buffer).clone() } else { Given::default() };
        Given {
            bytes,
            passed,
            shape: shape.or(unit).filter(|shape| Some(shape.size) == bytes),
            ..buffer
        }
    }

    pub fn c_call(&mut self, call: &Call<'a>) -> Option<Value> {
        // A host that loads the library itself often adds a prefix.
        let name = call.name.rsplit('_').next()?.trim_start_matches('p');
        let (value, nodes) = (|position| call.value(position), call.nodes);
        match (name, nodes.len()) {
            ("clCreateProgramWithSource", 5) => {
                let source = match (value(2), value(1).number()) {
                    (Value::List(all), Some(count)) => all
                        .get(..count as usize)
                        .map_or(Value::Unknown, |taken| Value::List(taken.into())),
                    (Value::List(_), None) | (_, Some(1)) => value(2).clone(),
                    _ => Value::Unknown,
                };
                self.note_text(self.label, value(2));
                return Some(self.make_program(call, &source));
            }
            (
                "clCreateProgramWithBinary"
                | "clCreateProgramWithIL"
                | "clCreateProgramWithBuiltInKernels",
                _,
            ) => return Some(self.make_program(call, &Value::Null)),
            ("clCreateKernel", 3) => {
                return Some(self.make_kernel(value(0), Some((&nodes[1], value(1))), false));
            }
            ("clCreateBuffer", 5) => return Some(self.make_buffer(value(2), nodes.get(3))),
            ("clBuildProgram", 6) => self.build(value(0), value(3)),
            // It is given headers, and linked with other programs.
            ("clCompileProgram", 9) => self.build(value(0), &Value::Unknown),
            ("clSetKernelArg", 4) => {
                let given = self.pointed(value(2), (&nodes[3], value(3)));
                self.set_argument(
                    value(0),
                    value(1).number(),
                    given,
                    [&nodes[1], &nodes[2], &nodes[3]],
                );
            }
            ("clSetKernelArgSVMPointer", 3) => self.set_argument(
                value(0),
                value(1).number(),
                Given::default(),
                [&nodes[1], &nodes[2], &nodes[2]],
            ),
            ("clEnqueueNDRangeKernel", 9) => {
                let dimensions = value(2).number().map_or(0, |count| count as usize);
                self.launch(value(1), value(4), (&nodes[5], value(5)), Some(dimensions));
            }
            ("clReleaseKernel" | "clReleaseProgram" | "clReleaseMemObject", 1) => {}
            _ => return None,
        }
        Some(Value::Unknown)
    }

    /// One of opencl.hpp's classes, or its `Local`.
    pub fn cpp_object(&mut self, call: &Call<'a>, ty: &Type) -> Option<Value> {
        let name = call
            .name
            .strip_prefix("cl::")
            .or(Some(call.name).filter(|_| self.file.has_bare_classes))?;
        let named = call.argument(1, "");
        Some(match (name, &call.values[..]) {
            (
                "Program",
                [source @ Value::Text(_), rest @ ..]
                | [_, source @ (Value::Text(_) | Value::List(_) | Value::File(_)), rest @ ..],
            ) => {
                let program = self.make_program(call, source);
                let is_built = call.nodes.iter().any(|node| {
                    self.file.text[self.range(node).start as usize..].starts_with("true")
                });
                if is_built && !rest.is_empty() {
                    self.build(&program, &Value::Null);
                }
                program
            }
            ("Kernel", [program, _, ..]) | ("", [program @ Value::Programs(_), _, ..]) => {
                self.make_kernel(program, named, false)
            }
            ("KernelFunctor" | "make_kernel", [first, ..]) => {
                let kernel = if named.is_some() {
                    self.make_kernel(first, named, false)
                } else {
                    first.clone()
                };
                let (Value::Kernels(kernels), Type::Named(_, types)) = (kernel, ty) else {
                    return Some(Value::Unknown);
                };
                Value::Functor(kernels, types.iter().map(|ty| self.file.types.shape(ty)).collect())
            }
            ("Buffer", [_, _, size, ..]) => self.make_buffer(size, call.nodes.get(3)),
            ("Local", [size]) => Value::Argument(
                Given {
                    bytes: size.number().map(|bytes| bytes as u64),
                    passed: Passed::Nothing,
                    ..Given::default()
                }
                .into(),
            ),
            ("NDRange", all) => Value::List(all.into()),
            ("EnqueueArgs", all) => {
                Value::Named("EnqueueArgs".into(), Value::List(all.into()).into())
            }
            _ => return None,
        })
    }

    pub fn cpp_call(&mut self, call: &Call<'a>, called: &Value) -> Option<Value> {
        let (object, nodes) = (call.object.as_ref().map(|(_, value)| value), call.nodes);
        match (call.name, object, &call.values[..], called) {
            ("build", Some(program @ Value::Programs(_)), all, _) => {
                let is_devices = |node: &Node| {
                    matches!(node.kind, Kind::List(_))
                        || self
                            .type_of(node)
                            .is_some_and(|ty| ["vector", "cl::Device"].contains(&ty.name()))
                };
                let options = all.iter().zip(nodes).find(|(_, node)| !is_devices(node));
                self.build(program, options.map_or(&Value::Null, |(value, _)| value));
            }
            ("setArg", Some(kernel), [index, value], _) => {
                let given = match value {
                    Value::Argument(given) => (**given).clone(),
                    // A pointer is shared memory, and a template's argument may convert a number.
                    _ if self.file.text[self.range(call.node).start as usize
                        ..self.range(&nodes[0]).start as usize]
                        .contains('<') =>
                    {
                        Given::default()
                    }
                    _ => Given::of_shape(
                        self.shape_of(&nodes[1])
                            .filter(|_| !matches!(self.type_of(&nodes[1]), Some(Type::Pointer(_)))),
                    ),
                };
                self.set_argument(kernel, index.number(), given, [&nodes[0], &nodes[1], &nodes[1]]);
            }
            ("setArg", Some(kernel), [index, size, value], _) => {
                let given = self.pointed(size, (&nodes[2], value));
                self.set_argument(kernel, index.number(), given, [&nodes[0], &nodes[1], &nodes[2]]);
            }
            ("enqueueNDRangeKernel", Some(_), [kernel, _, global, rest @ ..], _) => self.launch(
                kernel,
                global,
                (nodes.get(3).unwrap_or(call.node), rest.first().unwrap_or(&Value::Unknown)),
                None,
            ),
            (_, _, [first, ..], Value::Functor(kernels, shapes))
                if shapes.len() + 1 == nodes.len() && !self.file.text.contains("getKernel(") =>
            {
                let given = nodes[1..]
                    .iter()
                    .zip(shapes.iter())
                    .map(|(node, shape)| (node, Given::of_shape(shape.clone())));
                self.set_all_arguments(kernels, call, given.collect());
                if let Value::Named(_, sizes) = first
                    && let Value::List(sizes) = &**sizes
                    && let [.., global @ Value::List(_), group @ Value::List(_)] = &sizes[..]
                {
                    self.launch(called, global, (&nodes[0], group), None);
                }
            }
            (name, None, ..) if self.file.has_bare_classes => {
                return self.cpp_object(call, &Type::named(name));
            }
            _ => return None,
        }
        Some(Value::Unknown)
    }

    pub fn rust_call(&mut self, call: &Call<'a>) -> Option<Value> {
        Some(match (call.name, &call.values[..]) {
            (
                "Program::create_and_build_from_source" | "Program::create_and_build_from_sources",
                [_, source, options],
            ) => {
                let program = self.make_program(call, source);
                self.build(&program, options);
                program
            }
            ("Kernel::create", [program, _]) => {
                self.make_kernel(program, call.argument(1, ""), false)
            }
            (name @ ("kernel_builder" | "name"), [_])
                if name != "name"
                    || self.file.text[self.range(call.node).start as usize..]
                        .starts_with("Kernel::builder") =>
            {
                self.make_kernel(&Value::Unknown, call.argument(0, ""), true)
            }
            _ => return None,
        })
    }
}
