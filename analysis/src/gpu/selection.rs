//! The GPUs that a user chose.

use std::hash::{Hash, Hasher};
use std::ops::{Deref, Index};

use itertools::Itertools;
use thiserror::Error;

use super::families::{CHIP_NAMES, FAMILIES, GROUPS, POLARIS, POLARIS_SHADER, PRODUCTS};
use super::{GpuId, GpuSet, Processor, ProcessorSet, Shader, processors};
use crate::support::suggest;

#[derive(Clone, Debug)]
pub struct Gpu {
    /// The processor's name as it was chosen, with the modes of a target id.
    pub name: String,
    pub processor: &'static Processor,
}

impl Gpu {
    /// The modes of a target id, as `xnack+`, in the order that LLVM writes them.
    pub fn modes(&self) -> impl Iterator<Item = &str> {
        self.name.split(':').skip(1).sorted()
    }

    pub fn target_id(&self) -> String {
        [self.processor.name].into_iter().chain(self.modes()).join(":")
    }

    /// The compute unit's resources. The R600 family has no model.
    pub fn shader(&self) -> Option<&'static Shader> {
        if POLARIS.contains(&&*self.name) { Some(&POLARIS_SHADER) } else { self.usual_shader() }
    }
}

impl Deref for Gpu {
    type Target = Processor;
    fn deref(&self) -> &Processor {
        self.processor
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Gpu {}

impl Hash for Gpu {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

#[derive(Debug, Error, PartialEq)]
pub enum SelectionError {
    #[error("unknown GPU `{name}`; the nearest are {nearest}. `wavelens gpus` lists them all")]
    Unknown { name: String, nearest: String },
    #[error("`{name}` is not a target id of {processor}, {reason}")]
    Mode { name: String, processor: &'static str, reason: String },
    #[error("more than {} GPUs are chosen", u128::BITS)]
    TooMany,
}

/// The chosen GPUs. The first is the active one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gpus(Vec<Gpu>);

impl Default for Gpus {
    fn default() -> Self {
        Self(resolve("gfx1100").expect("the default GPU is in the table"))
    }
}

impl Deref for Gpus {
    type Target = [Gpu];
    fn deref(&self) -> &[Gpu] {
        &self.0
    }
}

impl Index<GpuId> for Gpus {
    type Output = Gpu;
    fn index(&self, id: GpuId) -> &Gpu {
        &self.0[id.index()]
    }
}

impl Gpus {
    pub fn choose(names: &[impl AsRef<str>]) -> Result<Self, SelectionError> {
        let gpus: Vec<Gpu> =
            names.iter().map(|name| resolve(name.as_ref())).flatten_ok().try_collect()?;
        let gpus = gpus.into_iter().unique().collect_vec();
        match gpus.len() {
            0 => Ok(Self::default()),
            1..=128 => Ok(Self(gpus)),
            _ => Err(SelectionError::TooMany),
        }
    }

    pub fn active(&self) -> &Gpu {
        &self[GpuId::ACTIVE]
    }

    /// Each GPU with its id.
    pub fn entries(&self) -> impl Iterator<Item = (GpuId, &Gpu)> + Clone {
        GpuId::FIRST.onwards().zip(&self.0)
    }

    pub fn id_of(&self, name: &str) -> Option<GpuId> {
        self.entries().find(|(_, gpu)| gpu.name == name).map(|(id, _)| id)
    }

    pub fn all(&self) -> GpuSet {
        GpuSet(u128::MAX >> (128 - self.len()))
    }

    pub fn such_that(&self, holds: impl Fn(&Gpu) -> bool) -> GpuSet {
        self.entries().filter(|(_, gpu)| holds(gpu)).map(|(id, _)| id).collect()
    }

    pub fn within(&self, set: ProcessorSet) -> GpuSet {
        self.such_that(|gpu| set.contains(gpu))
    }

    pub fn members(&self, set: GpuSet) -> impl Iterator<Item = &Gpu> + Clone {
        set.iter().map(|id| &self[id])
    }

    pub fn processors(&self, set: GpuSet) -> ProcessorSet {
        ProcessorSet::such_that(|processor| {
            self.members(set).any(|gpu| gpu.index == processor.index)
        })
    }

    /// The names in `set`. A long list is folded into the families that it holds whole.
    pub fn describe(&self, set: GpuSet) -> Vec<String> {
        const MOST_UNFOLDED: u32 = 4;
        let mut names = Vec::new();
        let mut rest = set;
        if set.len() > MOST_UNFOLDED {
            for family in GROUPS[..5].iter().chain(&FAMILIES) {
                let members = family.members();
                let chosen = self.within(members) & rest;
                let real = members - ProcessorSet::such_that(Processor::is_generic);
                if chosen.len() > 1 && (real - self.processors(chosen)).is_empty() {
                    names.push((chosen.first(), family.title.to_owned()));
                    rest = rest - chosen;
                }
            }
        }
        names.extend(rest.iter().map(|id| (id, self[id].name.clone())));
        names.into_iter().sorted().map(|(_, name)| name).collect()
    }
}

fn resolve(name: &str) -> Result<Vec<Gpu>, SelectionError> {
    let lower = name.trim().to_ascii_lowercase();
    let (base, _) = lower.split_once(':').unwrap_or((&lower, ""));
    if let Some(processor) = processors().iter().find(|p| p.names().any(|alias| alias == base)) {
        let gpu = Gpu { name: lower.clone(), processor };
        check_modes(&gpu)?;
        return Ok(vec![gpu]);
    }
    let asked = simplified(name);
    let products =
        PRODUCTS.iter().flat_map(|(chip, all)| all.split(", ").map(|name| (name, *chip)));
    if let Some((_, chip)) = products.chain(CHIP_NAMES).find(|(name, _)| simplified(name) == asked)
    {
        return resolve(chip);
    }
    let members = match FAMILIES.iter().chain(&GROUPS).find(|f| simplified(f.name) == asked) {
        Some(family) => family.members() - ProcessorSet::such_that(Processor::is_generic),
        None if asked == "all" => ProcessorSet::all(),
        None => return Err(SelectionError::Unknown { name: name.into(), nearest: nearest(base) }),
    };
    Ok(members.iter().map(|processor| Gpu { name: processor.name.into(), processor }).collect())
}

fn check_modes(gpu: &Gpu) -> Result<(), SelectionError> {
    let known = ["sramecc", "xnack"].into_iter().filter(|mode| gpu.has_mode(mode)).collect_vec();
    let modes = gpu.modes().map(|mode| mode.strip_suffix(['+', '-'])).collect_vec();
    if modes.iter().all_unique() && modes.iter().all(|m| m.is_some_and(|m| known.contains(&m))) {
        return Ok(());
    }
    let reason = match known[..] {
        [] => "which has no modes".into(),
        _ => format!("which takes {} with + or -", suggest::list(&known, "and")),
    };
    Err(SelectionError::Mode { name: gpu.name.clone(), processor: gpu.processor.name, reason })
}

/// A product or family name without brand words, spaces or capitals.
fn simplified(name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    let words = lower.split([' ', '-', '_']);
    words.filter(|word| !["amd", "ati", "radeon", "instinct"].contains(word)).collect()
}

fn nearest(name: &str) -> String {
    let families = FAMILIES.iter().chain(&GROUPS).map(|family| family.name);
    let known = processors().iter().flat_map(|p| p.names().chain(p.products())).chain(families);
    let asked = simplified(name);
    let distance = |known: &&str| {
        let known = simplified(known);
        let likeness = (strsim::jaro_winkler(&asked, &known) * 1000.0) as u32;
        (!known.contains(&asked), strsim::osa_distance(&asked, &known), 1000 - likeness)
    };
    suggest::list(&known.sorted_by_key(distance).take(4).collect_vec(), "and")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(choice: &[&str]) -> String {
        match Gpus::choose(choice) {
            Ok(gpus) => gpus.iter().map(|gpu| &gpu.name).join(" "),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn every_kind_of_name_is_taken_in_any_case() {
        assert_eq!(names(&["GFX90A:xnack+", "Cayman"]), "gfx90a:xnack+ cayman");
        assert_eq!(names(&["AMD Radeon RX 7900 XTX", "mi300x", "gfx1100"]), "gfx1100 gfx942");
        assert_eq!(names(&["CDNA"]), "gfx908 gfx90a gfx942 gfx950");
        assert_eq!(names(&["RX 580", "gcn4", "Vega M", "MI8"]), "polaris10 polaris11 gfx803");
        assert_eq!(Gpus::choose(&["all"]).unwrap().len(), processors().len());
    }

    #[test]
    fn mistakes_name_the_way_out() {
        assert!(names(&["gfx110"]).contains("gfx1100"));
        assert!(names(&["7900 XTX"]).contains("RX 7900 XTX"));
        assert!(names(&["gfx1100:xnack+"]).contains("has no modes"));
        assert!(names(&["gfx90a:xnack"]).contains("with + or -"));
    }

    #[test]
    fn long_lists_fold_into_families() {
        let gpus = Gpus::choose(&["all"]).unwrap();
        let old = gpus.such_that(|gpu| !gpu.has_feature("ci-insts") || gpu.name == "gfx701");
        assert_eq!(gpus.describe(old), ["the R600 family", "GCN 1", "gfx701"]);
    }

    #[test]
    fn the_hand_kept_tables_cover_every_processor_once() {
        for processor in processors() {
            let families = FAMILIES.iter().filter(|family| family.members().contains(processor));
            assert_eq!(families.count(), 1, "{}", processor.name);
            assert_eq!(
                processor.usual_shader().is_some(),
                processor.is_amdgcn(),
                "{}",
                processor.name
            );
        }
    }
}
