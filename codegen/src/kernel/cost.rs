//! What a kernel's instructions say about its source: loops, divergence, spills and slow accesses.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use wavelens_analysis::anchor::{Place, Places};
use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::semantic::{DeclKind, ItemId, Referent};
use wavelens_analysis::text::{ItemRange, SymbolText, sym};
use wavelens_analysis::types::{Space, TypeKind};

use super::Kernel;
use crate::isa::{ExecutionUnit, Line};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Mix {
    pub valu: u32,
    pub salu: u32,
    pub memory: u32,
    pub lds: u32,
    pub waits: u32,
    pub barriers: u32,
    /// Pauses between dependent instructions.
    pub delays: u32,
    pub cache_controls: u32,
    /// Among those of the VALU.
    pub fp64: u32,
}

impl Mix {
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Self {
        let mut mix = Self::default();
        for line in lines {
            *match ExecutionUnit::of(line.mnemonic()) {
                ExecutionUnit::Valu | ExecutionUnit::Matrix => &mut mix.valu,
                ExecutionUnit::Salu | ExecutionUnit::Branch => &mut mix.salu,
                ExecutionUnit::VectorMemory | ExecutionUnit::ScalarMemory => &mut mix.memory,
                ExecutionUnit::Lds => &mut mix.lds,
                ExecutionUnit::Wait => &mut mix.waits,
                ExecutionUnit::Barrier => &mut mix.barriers,
                ExecutionUnit::Delay => &mut mix.delays,
                ExecutionUnit::CacheControl => &mut mix.cache_controls,
            } += 1;
            mix.fp64 += u32::from(is_double(line));
        }
        mix
    }
}

impl std::fmt::Display for Mix {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let valu =
            if self.fp64 == 0 { "VALU".into() } else { format!("VALU ({} fp64)", self.fp64) };
        let counts = [
            (self.valu, &*valu),
            (self.salu, "SALU"),
            (self.memory, "memory"),
            (self.lds, "LDS"),
            (self.waits, if self.waits == 1 { "wait" } else { "waits" }),
            (self.barriers, if self.barriers == 1 { "barrier" } else { "barriers" }),
            (self.delays, if self.delays == 1 { "delay" } else { "delays" }),
            (self.cache_controls, "cache control"),
        ];
        let shown = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, name)| format!("{count} {name}"));
        out.write_str(
            &Some({ shown }.join(", "))
                .filter(|text| !text.is_empty())
                .unwrap_or("no instructions".into()),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cost {
    /// The mix of one pass through a loop that is left, inner loops included; of all of one that is gone.
    Loop {
        mix: Mix,
        remains: bool,
        unrolled_by: Option<u32>,
        fully_unrolled: bool,
    },
    /// Lanes of one wave may go different ways here.
    Divergence,
    Spills {
        instructions: u32,
    },
    /// With the private arrays that the line uses.
    Scratch {
        instructions: u32,
        arrays: Vec<SymbolText>,
    },
    GenericAccess {
        instructions: u32,
    },
    DoublePrecision {
        instructions: u32,
    },
}

/// The places that an instruction came from, innermost first, without the heads of functions.
pub fn places_of<'a>(
    kernel: &'a Kernel,
    line: &Line,
    places: &'a Places,
) -> impl Iterator<Item = Place> + use<'a> {
    kernel
        .listing
        .frames(line)
        .iter()
        .filter_map(|anchor| places.find(*anchor))
        .filter(|place| places.is_in_body(*place))
}

pub fn costs(kernel: &Kernel, gpu: &Gpu, places: &Places) -> Vec<(Place, Cost)> {
    let by_line = |holds: &dyn Fn(&Line) -> bool| {
        let placed = kernel
            .listing
            .instructions()
            .filter(|line| holds(line))
            .filter_map(|line| places_of(kernel, line, places).next());
        let lines = placed.into_group_map_by(|place| (place.item, places.range(*place).line()));
        lines.into_values().filter_map(|all| Some((*all.iter().min()?, all.len() as u32))).sorted()
    };
    let mut costs = loops(kernel, places);
    costs.extend(by_line(&narrows_exec).map(|(place, _)| (place, Cost::Divergence)));
    costs.extend(
        by_line(&|line| line.is_spill)
            .map(|(place, instructions)| (place, Cost::Spills { instructions })),
    );
    for (place, instructions) in
        by_line(&|line| !line.is_spill && kernel.resources.scratch_bytes > 0 && uses_stack(line))
    {
        costs.push((place, Cost::Scratch { instructions, arrays: private_arrays(place, places) }));
    }
    // Before gfx9 these are the only instructions for global memory.
    let is_generic = |line: &Line| line.text.starts_with("flat_") && gpu.has_feature("gfx9-insts");
    costs.extend(
        by_line(&is_generic)
            .map(|(place, instructions)| (place, Cost::GenericAccess { instructions })),
    );
    costs.extend(
        by_line(&is_double)
            .map(|(place, instructions)| (place, Cost::DoublePrecision { instructions })),
    );
    costs.sort_by_key(|(place, _)| *place);
    costs
}

fn is_double(line: &Line) -> bool {
    line.text.starts_with("v_") && line.mnemonic().contains("_f64")
}

fn narrows_exec(line: &Line) -> bool {
    let ends_lanes = ["s_andn2_b", "s_and_not1_b"].iter().any(|start| line.text.starts_with(start))
        && line.text.contains(" exec");
    let is_first_operand =
        line.text.split_whitespace().nth(1).is_some_and(|operand| operand.starts_with("exec"));
    line.text.starts_with("s_and_saveexec")
        || line.text.starts_with("v_cmpx_")
        || ends_lanes && is_first_operand
}

/// Without scratch instructions, the stack is a buffer that is addressed by offset alone.
fn uses_stack(line: &Line) -> bool {
    let is_buffer = line.text.starts_with("buffer_load") || line.text.starts_with("buffer_store");
    line.text.starts_with("scratch_")
        || is_buffer
            && line.text.contains("s[0:3]")
            && !line.text.contains("addr64")
            && !line.text.contains("idxen")
}

fn private_arrays(place: Place, places: &Places) -> Vec<SymbolText> {
    let (unit, line) = (places.unit, places.range(place).line());
    let facts = &unit.body(place.item).facts;
    let on_line = facts
        .references
        .iter()
        .filter(|reference| places.range(Place { token: reference.token, ..place }).line() == line);
    let decls = on_line.filter_map(|reference| {
        if let Referent::Decl(id) = reference.referent {
            Some(unit.scope(facts).decl(id))
        } else {
            None
        }
    });
    let is_private_array = |decl: &&wavelens_analysis::semantic::Decl| {
        let target = decl.ty.pointee().filter(|_| {
            decl.kind == DeclKind::Parameter || matches!(decl.ty.kind, TypeKind::Array(..))
        });
        target.is_some_and(|target| {
            matches!(target.innermost().space, Space::Unstated | Space::Private)
        })
    };
    decls.filter(is_private_array).map(|decl| decl.name_text()).unique().collect()
}

fn loops(kernel: &Kernel, places: &Places) -> Vec<(Place, Cost)> {
    let (unit, listing) = (places.unit, &kernel.listing);
    let mut source_loops = BTreeMap::<ItemId, Vec<ItemRange>>::new();
    // The source loops around a place, innermost first.
    let mut around = |place: Place| {
        let all = source_loops.entry(place.item).or_insert_with(|| {
            let is_loop = |statement: &ItemRange| {
                matches!(
                    unit.token(place.item, statement.start).symbol,
                    sym::FOR | sym::WHILE | sym::DO
                )
            };
            unit.parse_body(place.item).1.statements.into_iter().filter(is_loop).collect()
        });
        all.iter()
            .filter(|statement| statement.contains(place.token))
            .map(|statement| Place { token: statement.start, ..place })
            .collect_vec()
    };
    let lines = listing
        .instructions()
        .map(|line| (line, places_of(kernel, line, places).flat_map(&mut around).collect_vec()))
        .collect_vec();

    // A machine loop stands for the innermost source loop that holds most of its own instructions.
    let mut remaining = BTreeMap::<Place, Mix>::new();
    for index in 0..listing.loops.len() as u32 {
        let body = lines
            .iter()
            .filter(|(line, loops)| line.in_loop == Some(index) && !loops.is_empty())
            .collect_vec();
        let last_branch = body
            .iter()
            .rfind(|(line, _)| ExecutionUnit::of(line.mnemonic()) == ExecutionUnit::Branch)
            .or(body.last());
        let holds_most = |place: &&Place| {
            2 * body.iter().filter(|(_, loops)| loops.contains(place)).count() > body.len()
        };
        let Some(place) = last_branch.and_then(|(_, loops)| loops.iter().find(holds_most)) else {
            continue;
        };
        let is_inside = |line: &&Line| {
            std::iter::successors(line.in_loop, |inner| listing.loops[*inner as usize].parent)
                .take(64)
                .contains(&index)
        };
        let mix = Mix::of(listing.instructions().filter(is_inside));
        // Unrolling leaves a short loop for the remainder beside the main one.
        let kept = remaining.entry(*place).or_default();
        if mix.valu + mix.salu > kept.valu + kept.salu {
            *kept = mix;
        }
    }
    let unrollings = kernel
        .unrollings
        .iter()
        .filter_map(|unrolling| {
            Some((*around(places.find(unrolling.at)?).first()?, unrolling.factor))
        })
        .collect_vec();
    let describe = |place: &Place| {
        let factors = || {
            unrollings.iter().filter(|(unrolled, _)| unrolled == place).map(|(_, factor)| *factor)
        };
        let remains = remaining.contains_key(place);
        let whole = || {
            Mix::of(lines.iter().filter(|(_, loops)| loops.contains(place)).map(|(line, _)| *line))
        };
        let mix = remaining.get(place).cloned().unwrap_or_else(whole);
        let fully_unrolled = !remains && factors().any(|factor| factor.is_none());
        (
            *place,
            Cost::Loop {
                mix,
                remains,
                unrolled_by: factors().flatten().max().filter(|_| remains),
                fully_unrolled,
            },
        )
    };
    lines.iter().flat_map(|(_, loops)| loops).unique().map(describe).collect()
}

impl std::fmt::Display for Cost {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Loop { mix, fully_unrolled: true, .. } => write!(out, "fully unrolled: {mix}"),
            Self::Loop { mix, remains: false, .. } => write!(out, "no loop is left: {mix}"),
            Self::Loop { mix, unrolled_by: Some(factor), .. } => {
                write!(out, "unrolled {factor} times; each pass: {mix}")
            }
            Self::Loop { mix, .. } => write!(out, "not unrolled; each pass: {mix}"),
            Self::Divergence => write!(out, "diverges"),
            Self::Spills { instructions } => {
                write!(out, "{instructions}× spill or reload")
            }
            Self::Scratch { instructions, arrays } if arrays.is_empty() => {
                write!(out, "{instructions}× scratch access")
            }
            Self::Scratch { instructions, arrays } => {
                write!(out, "{instructions}× scratch access, for {}", arrays.join(", "))
            }
            Self::GenericAccess { instructions } => write!(
                out,
                "{instructions}× flat_ access, since the pointer's address space is unknown"
            ),
            Self::DoublePrecision { instructions } => {
                write!(out, "{instructions}× fp64")
            }
        }
    }
}
