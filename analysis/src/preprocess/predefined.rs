//! The macros that exist before the program's first line: clang's, the runtime's and the options'.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Inclusion, Preprocessor, Profile};
use crate::gpu::{CompilerFacts, Gpu, GpuSet, macro_definitions};
use crate::options::{BuildOptions, MacroOption};
use crate::text::{OwnedSymbol, SourceFile};

impl Preprocessor<'_> {
    pub(super) fn predefine(&mut self) {
        let (profile, first) = (self.profile, self.state.expanded.class.first());
        self.narrow(profile.kin_of(first));
        let candidates = self.state.expanded.class;
        let Predefined { text, differing } = match profile.facts_of(&profile.gpus[first]) {
            Some(facts) => Predefined::from_facts(facts, profile, candidates),
            None => Predefined::from_tables(profile, candidates),
        };
        self.define_builtin_macros();
        self.read_virtual("<built-in>", text);
        for (name, others) in differing {
            self.state.agreeing.push(candidates - others);
            let varies = self.state.agreeing.len() as u16;
            let name = OwnedSymbol::new(name);
            self.state.expanded.made_symbols.hold([name.symbol()]);
            self.state.bindings.entry(name.symbol()).or_default().varies = varies;
        }
        self.read_virtual("<options>", profile.options.macros.iter().map(directive).collect());
    }

    fn read_virtual(&mut self, name: &str, text: String) {
        self.enter(Inclusion {
            source: SourceFile::new(name, text),
            path: name.into(),
            included_at: None,
        });
        self.finish_include();
    }
}

struct Predefined<'a> {
    /// The directives for the first of the candidates.
    text: String,
    /// For each macro, the candidates on which it is otherwise.
    differing: FxHashMap<&'a str, GpuSet>,
}

impl<'a> Predefined<'a> {
    fn from_facts(first: &'a CompilerFacts, profile: &'a Profile, candidates: GpuSet) -> Self {
        let text =
            first.macros().map(|(_, definition)| format!("#define {definition}\n")).collect();
        let mut differing = FxHashMap::<&str, GpuSet>::default();
        for gpu in candidates.iter().skip(1) {
            let Some(other) = profile.facts_of(&profile.gpus[gpu]) else { continue };
            for (name, _) in first.macros().chain(other.macros()) {
                if first.definition(name) != other.definition(name) {
                    *differing.entry(name).or_default() |= GpuSet::only(gpu);
                }
            }
        }
        Self { text, differing }
    }

    fn from_tables(Profile { gpus, options, .. }: &Profile, candidates: GpuSet) -> Self {
        let first_gpu = &gpus[candidates.first()];
        let mut text = String::new();
        let mut differing = FxHashMap::<&str, GpuSet>::default();
        for (availability, definitions) in macro_definitions() {
            let having = gpus.within(availability.under(options.standard)) & candidates;
            let applies = having.contains(candidates.first());
            let others = if applies { candidates - having } else { having };
            for (name, definition) in definitions {
                if applies {
                    let _ = writeln!(text, "#define {definition}");
                }
                if !others.is_empty() {
                    *differing.entry(name).or_default() |= others;
                }
            }
        }
        let adjustments = adjustments(first_gpu, options);
        for (name, value) in &adjustments {
            let _ = match value {
                Adjustment::Define(value) => writeln!(text, "#define {name} {value}"),
                Adjustment::Undefine => writeln!(text, "#undef {name}"),
                Adjustment::Keep => Ok(()),
            };
        }
        for index in candidates.iter().skip(1) {
            let pairs = adjustments.iter().zip(self::adjustments(&gpus[index], options));
            for (_, (name, _)) in pairs.filter(|(first, other)| *first != other) {
                *differing.entry(name).or_default() |= GpuSet::only(index);
            }
        }
        Self { text, differing }
    }
}

fn directive(option: &MacroOption) -> String {
    match option {
        MacroOption::Undefine(name) => format!("#undef {name}\n\n"),
        MacroOption::Define(text) => {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            // The empty line keeps a final backslash from joining the next definition.
            format!("#define {name} {value}\n\n")
        }
    }
}

#[derive(PartialEq)]
enum Adjustment {
    Keep,
    Define(String),
    Undefine,
}

/// What the runtime, the target id and the options change in the generated table.
fn adjustments(gpu: &Gpu, options: &BuildOptions) -> Vec<(&'static str, Adjustment)> {
    use Adjustment::*;
    let one_if = |holds: bool| if holds { Define("1".into()) } else { Keep };
    let mode = |name: &str| match gpu.modes().find_map(|mode| mode.strip_prefix(name)) {
        Some(sign) => Define(u8::from(sign == "+").to_string()),
        None => Keep,
    };
    let target_id = gpu.modes().next().map_or(Keep, |_| Define(format!("\"{}\"", gpu.target_id())));
    let level = options.optimisation();
    let runtime = gpu.runtime_macros(options).into_iter();
    let runtime =
        runtime.map(|(name, value)| (name, value.map_or(Keep, |value| Define(value.to_string()))));
    runtime
        .chain([
            ("__amdgcn_target_id__", target_id),
            ("__amdgcn_feature_xnack__", mode("xnack")),
            ("__amdgcn_feature_sramecc__", mode("sramecc")),
            ("__AMDGCN_CUMODE__", one_if(options.cu_mode())),
            ("__FAST_MATH__", one_if(options.has("-cl-fast-relaxed-math"))),
            ("__FAST_RELAXED_MATH__", one_if(options.has("-cl-fast-relaxed-math"))),
            ("__FINITE_MATH_ONLY__", one_if(options.finite_math())),
            ("__OPTIMIZE_SIZE__", one_if(matches!(level, "s" | "z"))),
            ("__NO_INLINE__", one_if(level == "0")),
            ("__OPTIMIZE__", if level == "0" { Undefine } else { Keep }),
        ])
        .collect()
}

/// The body that the compiler or the runtime gives `name` on `gpu`.
pub fn predefined_value(name: &str, gpu: &Gpu, profile: &Profile) -> Option<String> {
    if let Some(facts) = profile.facts_of(gpu) {
        return Some(facts.definition(name)?[name.len()..].trim().into());
    }
    let options = &profile.options;
    match adjustments(gpu, options).into_iter().find(|(adjusted, _)| *adjusted == name) {
        Some((_, Adjustment::Define(value))) => return Some(value),
        Some((_, Adjustment::Undefine)) => return None,
        _ => {}
    }
    let applying =
        macro_definitions().iter().filter(|(on, _)| on.under(options.standard).contains(gpu));
    let (_, definition) =
        applying.flat_map(|(_, all)| all).find(|(defined, _)| *defined == name)?;
    Some(definition[name.len()..].trim().into())
}
