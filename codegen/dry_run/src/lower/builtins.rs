//! Lowers calls, and the builtins that concern work-items and synchronisation.

use smallvec::smallvec;

use super::body::{Body, Operands};
use super::instructions::addressing;
use crate::code::*;
use crate::ir::{Scalar, Type, Typed, Value, unescaped};
use crate::values::mix;

/// A function's name, and the letters that its mangled name has for the parameters.
fn demangled(symbol: &str) -> Option<(&str, &str)> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// For the first parameter, or what it points to: its number of elements, and their letters on.
pub(super) fn first_parameter(letters: &str) -> (u64, &str) {
    let letters = letters.trim_start_matches('P');
    let letters = letters.strip_prefix("U3AS").and_then(|rest| rest.get(1..)).unwrap_or(letters);
    let letters = letters.trim_start_matches(['V', 'K']).trim_start_matches("U7_Atomic");
    let vector = letters.strip_prefix("Dv").and_then(|rest| rest.split_once('_'));
    vector.map_or((1, letters), |(count, element)| (count.parse().unwrap_or(1), element))
}

pub(super) fn is_pointer(argument: &Typed) -> bool {
    matches!(argument.ty, Type::Scalar(Scalar::Pointer { .. }))
}

fn query(name: &str) -> Option<Query> {
    Some(match name {
        "get_local_id" | "amdgcn.workitem.id" => Query::LocalId,
        "get_global_id" => Query::GlobalId,
        "get_group_id" | "amdgcn.workgroup.id" => Query::GroupId,
        "get_local_size" | "get_enqueued_local_size" => Query::LocalSize,
        "get_global_size" => Query::GlobalSize,
        "get_num_groups" => Query::GroupCount,
        "get_work_dim" => Query::Dimensions,
        "get_sub_group_local_id" => Query::Lane,
        "get_sub_group_id" => Query::WaveId,
        "get_num_sub_groups" | "get_enqueued_num_sub_groups" => Query::WaveCount,
        "get_max_sub_group_size" | "amdgcn.wavefrontsize" => Query::WaveSize,
        "get_sub_group_size" => Query::LanesInWave,
        _ => return None,
    })
}

fn exchange(name: &str) -> Option<Exchange> {
    let within_wave =
        name.strip_prefix("sub_group_").map(|rest| rest.trim_start_matches("non_uniform_"));
    let within_wave = within_wave
        .or_else(|| name.strip_prefix("amdgcn.")?.split('.').find(|part| *part != "ds"))?;
    Some(match within_wave {
        "broadcast_first" | "readfirstlane" => Exchange::First,
        "broadcast" | "shuffle" | "readlane" => Exchange::Lane,
        "bpermute" => Exchange::Permute,
        "shuffle_xor" => Exchange::Xor,
        "shuffle_up" => Exchange::Up,
        "shuffle_down" => Exchange::Down,
        "any" | "all" | "ballot" => Exchange::Reduce,
        other if other.starts_with("reduce_") => Exchange::Reduce,
        _ if name.starts_with("sub_group_") => Exchange::Other,
        "swizzle" | "permute" | "mov" | "update" | "writelane" | "icmp" | "fcmp" => Exchange::Other,
        other if other.starts_with("permlane") => Exchange::Other,
        _ => return None,
    })
}

impl<'a> Body<'_, '_, 'a> {
    pub fn call(
        &mut self,
        callee: &Typed<'a>,
        arguments: &[Typed<'a>],
        ty: &Type,
    ) -> Option<Operands> {
        let symbol = match callee.value {
            Value::Global(symbol) => symbol,
            Value::Assembly(text) => return self.assembly(text, arguments, ty),
            _ => return Some(self.emit(Operation::Unsupported("a call through a pointer"), [], 0)),
        };
        if self.lowering.module.defines(symbol) {
            let (function, inputs) = (self.lowering.function(symbol), self.all(arguments)?);
            return Some(self.emit(Operation::Call(function), inputs, ty.leaves()?.len()));
        }
        let builtin =
            demangled(symbol).or_else(|| symbol.strip_prefix("llvm.").map(|name| (name, "")));
        let is_reserved = symbol.starts_with("__") || symbol == "printf";
        let Some((name, letters)) = builtin.or(is_reserved.then_some((symbol, ""))) else {
            self.clobber(arguments)?;
            let inputs = self.all(arguments)?;
            self.effect(Operation::Output, inputs);
            self.effect(Operation::Outside(unescaped(symbol)), []);
            return Some(smallvec![Operand::Unknown; ty.leaves()?.len()]);
        };
        self.of_work_items(name, arguments, ty)
            .or_else(|| self.of_synchronisation(name, arguments, ty))
            .or_else(|| self.of_memory(name, letters, arguments, ty))
            .or_else(|| self.of_arithmetic(name, letters, arguments, ty))
            .or_else(|| {
                self.clobber(arguments)?;
                let is_coarse = letters.is_empty()
                    || !matches!(ty.scalar(), Some(Scalar::Float(_)))
                    || ["step", "smoothstep", "sign", "fmod", "copysign", "fdim"].contains(&name);
                let dependence = if is_coarse { Dependence::Coarse } else { Dependence::Fine };
                self.unevaluated(symbol, arguments, ty, dependence)
            })
    }

    pub fn all(&mut self, arguments: &[Typed<'a>]) -> Option<Operands> {
        let each: Option<Vec<_>> =
            arguments.iter().map(|argument| self.operands(argument)).collect();
        Some(each?.into_iter().flatten().collect())
    }

    pub fn unevaluated(
        &mut self,
        name: &str,
        arguments: &[Typed<'a>],
        ty: &Type,
        dependence: Dependence,
    ) -> Option<Operands> {
        let hash = name.bytes().fold(0, |hash: u32, byte| mix(hash.into(), byte.into()));
        let inputs = self.all(arguments)?;
        Some(self.emit(Operation::Unevaluated(hash, dependence), inputs, ty.leaves()?.len()))
    }

    pub fn clobber(&mut self, arguments: &[Typed<'a>]) -> Option<()> {
        for argument in arguments.iter().filter(|argument| is_pointer(argument)) {
            let pointer = self.operand(argument)?;
            self.effect(Operation::Clobber(addressing(argument, false).space), [pointer]);
        }
        Some(())
    }

    fn assembly(&mut self, text: &str, arguments: &[Typed<'a>], ty: &Type) -> Option<Operands> {
        self.clobber(arguments)?;
        if ["ds_write", "ds_store"].iter().any(|mnemonic| text.contains(mnemonic)) {
            self.effect(Operation::Clobber(Space::Local), [Operand::Unknown]);
        }
        if text.contains("s_barrier") {
            self.effect(Operation::Barrier, [Operand::Number(-1)]);
        } else if text.contains("s_wait") || matches!(ty, Type::Void) {
            self.effect(Operation::Fence, [Operand::Number(-1)]);
        }
        // It may read its lane's number, so equal inputs need not give equal results.
        self.unevaluated(text, arguments, ty, Dependence::Coarse)
    }

    fn of_work_items(
        &mut self,
        name: &str,
        arguments: &[Typed<'a>],
        ty: &Type,
    ) -> Option<Operands> {
        use crate::values::Binary::{Add, Multiply};
        let axis = [".x", ".y", ".z"].iter().position(|axis| name.ends_with(axis));
        if let Some(query) = query(axis.map_or(name, |_| &name[..name.len() - 2])) {
            let dimension = match arguments {
                [dimension] => self.operand(dimension)?,
                _ => Operand::Number(axis.unwrap_or(0) as i64),
            };
            return Some(self.emit(Operation::Query(query), [dimension], 1));
        }
        let (id, size) = match name {
            "get_global_offset" => return Some(smallvec![Operand::Number(0)]),
            "amdgcn.mbcnt.hi" | "amdgcn.mbcnt.lo" => return self.lane_number(name, arguments),
            "get_local_linear_id" => (Query::LocalId, Query::LocalSize),
            "get_global_linear_id" => (Query::GlobalId, Query::GlobalSize),
            _ if name.starts_with("get_image_") && !name.contains("channel") => {
                let image = self.operand(arguments.first()?)?;
                let first =
                    i64::from(name.ends_with("height")) + 2 * i64::from(name.ends_with("depth"));
                let extent = |axis| {
                    self.result(
                        Operation::Query(Query::ImageExtent),
                        [image, Operand::Number(axis)],
                    )
                };
                return Some((first..).take(ty.leaves()?.len()).map(extent).collect());
            }
            _ => return None,
        };
        Some(smallvec![(0..3).rev().fold(Operand::Number(0), |outer, axis| {
            let [id, size] = [id, size]
                .map(|query| self.result(Operation::Query(query), [Operand::Number(axis)]));
            let start = self.binary(Multiply, 64, outer, size);
            self.binary(Add, 64, start, id)
        })])
    }

    /// With a full mask, the two halves of `mbcnt` add up to the lane.
    fn lane_number(&mut self, name: &str, arguments: &[Typed<'a>]) -> Option<Operands> {
        use crate::values::Binary::{Add, Least, Subtract};
        let [Operand::Number(-1), base] = self.all(arguments)?[..] else {
            return Some(smallvec![Operand::Unknown]);
        };
        let lane = self.result(Operation::Query(Query::Lane), [Operand::Number(0)]);
        let low = self.binary(Least(true), 32, lane, Operand::Number(32));
        let count = if name.ends_with("lo") { low } else { self.binary(Subtract, 32, lane, low) };
        Some(smallvec![self.binary(Add, 32, base, count)])
    }

    fn of_synchronisation(
        &mut self,
        name: &str,
        arguments: &[Typed<'a>],
        ty: &Type,
    ) -> Option<Operands> {
        let (outputs, all_flags) = (ty.leaves()?.len(), [Operand::Number(-1)]);
        Some(match name {
            "barrier" | "work_group_barrier" => {
                let flags = self.operand(arguments.first()?)?;
                self.emit(Operation::Barrier, [flags], 0)
            }
            "amdgcn.s.barrier" | "amdgcn.s.barrier.wait" => {
                self.emit(Operation::Barrier, all_flags, 0)
            }
            "mem_fence"
            | "read_mem_fence"
            | "write_mem_fence"
            | "atomic_work_item_fence"
            | "sub_group_barrier" => {
                let flags = self.operand(arguments.first()?)?;
                self.emit(Operation::Fence, [flags], 0)
            }
            "amdgcn.wave.barrier" | "amdgcn.s.waitcnt" => self.emit(Operation::Fence, all_flags, 0),
            _ if name.starts_with("work_group_") => {
                let inputs = self.all(arguments)?;
                self.emit(Operation::Collective(name.into()), inputs, outputs)
            }
            _ => {
                let exchange = exchange(name)?;
                let mut inputs = [Operand::Unknown; 2];
                for (input, argument) in inputs.iter_mut().zip(arguments) {
                    *input = self.operand(argument)?;
                }
                if exchange == Exchange::Permute {
                    inputs.reverse();
                }
                let exchange = if outputs > 1 && exchange != Exchange::Reduce {
                    Exchange::Other
                } else {
                    exchange
                };
                self.emit(Operation::Exchange(exchange), inputs, outputs)
            }
        })
    }
}
