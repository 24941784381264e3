//! How many waves of a kernel fit on one SIMD, and what keeps one more from fitting.
//!
//! LLVM's own figure is too high in three ways: it does not round local memory up to its granule,
//! it does not fit whole work-groups under a register limit, and it omits the trap handler's SGPRs.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wavelens_analysis::gpu::{Gpu, Shader};
use wavelens_analysis::options::BuildOptions;

use super::Resources;

/// What only the host program knows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Launch {
    pub work_items: Option<u32>,
    /// The sum of the kernel's `local` arguments.
    pub local_bytes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limiter {
    Vgprs,
    Sgprs,
    Lds,
    WorkGroup,
    None,
}

impl Limiter {
    /// What is counted, as in "free 6 VGPRs".
    pub fn unit(self) -> &'static str {
        match self {
            Self::Vgprs => "VGPRs",
            Self::Sgprs => "SGPRs",
            Self::Lds => "bytes of LDS",
            Self::WorkGroup => "work-group size",
            Self::None => "nothing",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occupancy {
    /// On the fullest SIMD.
    pub waves: u32,
    pub most: u32,
    pub limiter: Limiter,
    /// Another that allows no more waves either.
    pub tied: Option<Limiter>,
    pub work_items: u32,
    pub next: Option<Step>,
}

/// Freeing this much of the limiter gives `waves`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub free: u32,
    /// Of the limiter that is tied with it.
    pub free_of_tied: Option<u32>,
    pub waves: u32,
}

#[derive(Clone, Copy)]
pub struct Model {
    shader: Shader,
    wave_size: u32,
    simds: u32,
    work_items: u32,
    /// Where no size is given, the largest that the kernel was compiled for.
    most_assumed: Option<u32>,
    vgprs: u32,
    sgprs: u32,
    lds_bytes: u32,
    /// What one work-group can have, which may be less than the pool.
    most_lds_bytes: u32,
}

impl Model {
    pub fn new(
        gpu: &Gpu,
        options: &BuildOptions,
        resources: &Resources,
        launch: Launch,
    ) -> Option<Self> {
        let mut shader = *gpu.shader()?;
        if resources.wave_size == 32 {
            (shader.vgprs, shader.vgpr_granule) = (2 * shader.vgprs, 2 * shader.vgpr_granule);
        }
        let is_half = shader.has_wgp && options.cu_mode();
        shader.lds >>= u32::from(is_half);
        let given = resources.required_work_items.or(launch.work_items);
        let model = Self {
            shader,
            wave_size: resources.wave_size.max(1),
            simds: if is_half { 2 } else { 4 },
            work_items: given.unwrap_or(1).max(1),
            most_assumed: given.is_none().then_some(resources.most_work_items),
            vgprs: resources.vgprs,
            sgprs: resources.sgprs,
            lds_bytes: resources.lds_bytes.saturating_add(launch.local_bytes.unwrap_or(0)),
            most_lds_bytes: gpu.local_memory,
        };
        Some(model.at_best_size())
    }

    fn at_best_size(self) -> Self {
        let Some(most) = self.most_assumed else { return self };
        let sizes = (self.wave_size..most).step_by(self.wave_size as usize).chain([most.max(1)]);
        let models = sizes.map(|work_items| Self { work_items, ..self });
        models
            .max_by_key(|model| (model.waves(), model.work_items.is_power_of_two()))
            .unwrap_or(self)
    }

    pub fn with_vgprs(self, vgprs: u32) -> Self {
        Self { vgprs, ..self }.at_best_size()
    }

    fn group_waves(&self) -> u32 {
        self.work_items.div_ceil(self.wave_size).max(1)
    }

    /// How many work-groups each resource has room for.
    fn groups(&self) -> [(Limiter, u32); 4] {
        let Shader {
            vgprs,
            vgpr_granule,
            sgprs,
            sgpr_granule,
            trap_sgprs,
            most_waves,
            lds,
            lds_granule,
            ..
        } = self.shader;
        let fit =
            |pool: u32, need: u32, granule: u32| pool / granule / need.div_ceil(granule).max(1);
        let of_waves = |waves: u32| waves.min(most_waves + 1) * self.simds / self.group_waves();
        // A group of several waves takes one of the barriers.
        let barriers = if self.group_waves() == 1 {
            u32::MAX
        } else if self.shader.has_wgp && self.simds == 4 {
            32
        } else {
            16
        };
        [
            (Limiter::WorkGroup, of_waves(most_waves).min(barriers)),
            (Limiter::Vgprs, of_waves(fit(vgprs, self.vgprs, vgpr_granule))),
            (
                Limiter::Lds,
                match self.lds_bytes {
                    0 => u32::MAX,
                    bytes if bytes > self.most_lds_bytes => 0,
                    bytes => fit(lds, bytes, lds_granule),
                },
            ),
            (
                Limiter::Sgprs,
                if sgprs == 0 {
                    u32::MAX
                } else {
                    of_waves(fit(sgprs, self.sgprs + trap_sgprs, sgpr_granule))
                },
            ),
        ]
    }

    pub fn waves(&self) -> u32 {
        let groups = self.groups().into_iter().map(|(_, groups)| groups).min().unwrap_or(0);
        (groups * self.group_waves()).div_ceil(self.simds)
    }

    fn use_of(&mut self, limiter: Limiter) -> Option<&mut u32> {
        match limiter {
            Limiter::Vgprs => Some(&mut self.vgprs),
            Limiter::Sgprs => Some(&mut self.sgprs),
            Limiter::Lds => Some(&mut self.lds_bytes),
            Limiter::WorkGroup | Limiter::None => None,
        }
    }

    fn freed(mut self, limiter: Limiter, amount: u32) -> Option<Self> {
        let used = self.use_of(limiter)?;
        *used = used.saturating_sub(amount);
        Some(self.at_best_size())
    }

    /// The least of `limiter` to free for more than `waves`.
    fn least_to_free(mut self, limiter: Limiter, waves: u32) -> Option<u32> {
        let used = *self.use_of(limiter)?;
        // Local memory only counts in granules, so only their edges need trying.
        let (first, stride) = match (limiter, self.shader.lds_granule) {
            (Limiter::Lds, granule) => (used % granule, granule as usize),
            _ => (1, 1),
        };
        let gains =
            |amount: &u32| self.freed(limiter, *amount).is_some_and(|model| model.waves() > waves);
        (first..=used).step_by(stride).find(gains)
    }

    pub fn occupancy(&self) -> Occupancy {
        let (waves, most) = (self.waves(), self.shader.most_waves);
        let mut tightest = self
            .groups()
            .into_iter()
            .min_set_by_key(|(_, groups)| *groups)
            .into_iter()
            .filter(|_| waves < most)
            .map(|(limiter, _)| limiter);
        let (limiter, tied) = (tightest.next().unwrap_or(Limiter::None), tightest.next());
        let step = || {
            let free = tied
                .map_or(Some(*self), |tied| self.freed(tied, u32::MAX))?
                .least_to_free(limiter, waves)?;
            let model = self.freed(limiter, free)?;
            let Some(tied) = tied.filter(|_| model.waves() <= waves) else {
                return Some(Step { free, free_of_tied: None, waves: model.waves() });
            };
            let also = model.least_to_free(tied, waves)?;
            Some(Step { free, free_of_tied: Some(also), waves: model.freed(tied, also)?.waves() })
        };
        Occupancy { waves, most, limiter, tied, work_items: self.work_items, next: step() }
    }
}

#[cfg(test)]
mod tests {
    use wavelens_analysis::gpu::Gpus;

    use super::*;

    fn occupancy(
        gpu: &str,
        resources: Resources,
        work_items: u32,
    ) -> (u32, Limiter, Option<(u32, u32)>) {
        let gpus = Gpus::choose(&[gpu]).unwrap();
        let (gpu, options) = (gpus.active(), BuildOptions::default());
        let resources = Resources { wave_size: gpu.wave_size(&options), ..resources };
        let launch = Launch { work_items: Some(work_items), local_bytes: None };
        let found = Model::new(gpu, &options, &resources, launch).unwrap().occupancy();
        (found.waves, found.limiter, found.next.map(|step| (step.free, step.waves)))
    }

    #[test]
    fn local_memory_is_rounded_up() {
        assert_eq!(
            occupancy("gfx906", Resources { lds_bytes: 13_000, ..Resources::default() }, 256),
            (4, Limiter::Lds, Some((200, 5)))
        );
        assert_eq!(
            occupancy("gfx1100", Resources { lds_bytes: 21_800, ..Resources::default() }, 256).0,
            10
        );
    }

    #[test]
    fn only_whole_groups_fit() {
        assert_eq!(
            occupancy("gfx906", Resources { vgprs: 84, ..Resources::default() }, 512),
            (2, Limiter::Vgprs, Some((20, 4)))
        );
        assert_eq!(occupancy("gfx906", Resources::default(), 1024), (8, Limiter::WorkGroup, None));
    }

    #[test]
    fn a_step_may_take_another_size_and_two_limiters() {
        let gpus = Gpus::choose(&["gfx1100"]).unwrap();
        let next = |vgprs, lds_bytes, work_items| {
            let resources = Resources {
                vgprs,
                lds_bytes,
                wave_size: 32,
                most_work_items: 256,
                ..Resources::default()
            };
            let launch = Launch { work_items, local_bytes: None };
            Model::new(gpus.active(), &BuildOptions::default(), &resources, launch)
                .unwrap()
                .occupancy()
                .next
        };
        assert_eq!(next(185, 0, None), Some(Step { free: 17, free_of_tied: None, waves: 9 }));
        assert_eq!(next(185, 0, Some(256)), Some(Step { free: 41, free_of_tied: None, waves: 10 }));
        assert_eq!(
            next(185, 32_768, Some(256)),
            Some(Step { free: 41, free_of_tied: Some(7168), waves: 10 })
        );
    }

    #[test]
    fn the_trap_handler_takes_sgprs() {
        assert_eq!(
            occupancy("gfx942", Resources { sgprs: 92, ..Resources::default() }, 256),
            (7, Limiter::Sgprs, Some((12, 8)))
        );
        assert_eq!(
            occupancy("gfx1100", Resources { sgprs: 104, ..Resources::default() }, 256),
            (16, Limiter::None, None)
        );
    }
}
