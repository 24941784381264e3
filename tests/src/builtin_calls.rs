//! Programs that call the overloads in our table of builtins.

use itertools::Itertools;
use wavelens_analysis::builtins;
use wavelens_analysis::gpu::Processor;
use wavelens_analysis::options::Standard;
use wavelens_analysis::text::Symbol;
use wavelens_analysis::types::{Signature, Space, Type, TypeKind};

#[derive(Clone, Copy)]
pub struct Call {
    pub name: Symbol,
    pub signature: &'static Signature,
}

/// One for each overload that `gpu` has under `standard`, in a fixed order.
pub fn all(gpu: &Processor, standard: Standard) -> Vec<Call> {
    let functions = builtins::functions().sorted_by_key(|function| function.name.text());
    let calls = functions.flat_map(|function| {
        let overloads = function.overloads(true).iter();
        let available =
            overloads.filter(|overload| overload.availability.under(standard).contains(gpu));
        available.map(|overload| Call { name: function.name, signature: &overload.signature })
    });
    calls.collect()
}

impl Call {
    /// Whether its signature says what to pass, which that of a block, a pipe or a format does not.
    pub fn is_regular(&self) -> bool {
        let is_unknown = |ty: &Type| ty.pointee().unwrap_or(*ty).is_unknown();
        !self.signature.variadic && !self.signature.parameters.iter().any(is_unknown)
    }

    pub fn takes_generic_pointer(&self) -> bool {
        let mut pointees = self.signature.parameters.iter().filter_map(|ty| ty.pointee());
        pointees.any(|pointee| pointee.space == Space::Generic)
    }

    /// Its operands are at addresses that the optimiser cannot know, so the call stays.
    fn statement(&self, position: usize) -> String {
        let mut addresses = (position * 8..).map(|index| format!("addresses[{index}]"));
        let mut operand = |ty: Type| match (from_host(ty), ty.kind) {
            (Some(name), _) => name,
            (_, TypeKind::Pointer(_)) => format!("({ty}){}", addresses.next().unwrap()),
            _ => format!("*(private {ty} *){}", addresses.next().unwrap()),
        };
        let arguments = self.signature.parameters.iter().map(|ty| operand(*ty)).join(", ");
        match self.signature.result {
            Type { kind: TypeKind::Void, .. } => format!("{}({arguments});", self.name),
            result => format!("{} = {}({arguments});", operand(result), self.name),
        }
    }
}

/// The name of the kernel's parameter, for a type that only a parameter can have.
fn from_host(ty: Type) -> Option<String> {
    let name = ty.to_string();
    (matches!(ty.kind, TypeKind::Image(..)) || name == "sampler_t")
        .then(|| format!("a_{}", name.replace(' ', "_")))
}

/// Kernels that each make `per_kernel` of the calls.
pub fn program(calls: &[Call], per_kernel: usize) -> String {
    let kernel = |(index, calls): (usize, &[Call])| {
        let types = calls.iter().flat_map(|call| &call.signature.parameters);
        let parameters = types.filter_map(|ty| Some(format!(", {ty} {}", from_host(*ty)?)));
        format!(
            "kernel void calls_{index}(global size_t *addresses{}) {{\n{}\n}}\n",
            parameters.unique().join(""),
            calls.iter().enumerate().map(|(position, call)| call.statement(position)).join("\n")
        )
    };
    let kernels = calls.chunks(per_kernel).enumerate().map(kernel).join("");
    format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{kernels}")
}
