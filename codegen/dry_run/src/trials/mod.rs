//! Decides what to run, and reports only what holds whichever unknown launch is the real one.

mod guesses;
mod shapes;
mod sizes;
mod uses;

use guesses::{Runs, is_divergence};
use itertools::Itertools;
use shapes::Shapes;
use uses::Uses;

use crate::code::Program;
use crate::fault::{Calls, Coverage, Examination, Gap, Problem, Sample};
use crate::ir::{Module, unescaped};
use crate::launch::{Guess, Launch};
use crate::lower::Lowering;
use crate::machine::{self, Finding, Grid, Memo, Parameter, Setup, Site, Trace};

/// For all the runs of one launch.
const LAUNCH_STEPS: u64 = 100_000_000;

/// The kernels of one module.
pub struct DryRun<'m, 'a> {
    lowering: Lowering<'m, 'a>,
    wave_size: usize,
}

struct Trials<'a> {
    program: &'a Program,
    kernel: u32,
    parameters: &'a [Parameter],
    uses: &'a Uses<'a>,
    launch: &'a Launch,
    wave_size: usize,
    is_cancelled: &'a dyn Fn() -> bool,
    memo: &'a mut Memo,
    steps: u64,
    /// From the run of a shape that has no fault.
    samples: Vec<Sample<Site>>,
}

impl<'m, 'a> DryRun<'m, 'a> {
    pub fn new(module: &'m Module<'a>, wave_size: u32) -> Self {
        Self { lowering: Lowering::new(module), wave_size: if wave_size == 32 { 32 } else { 64 } }
    }

    pub fn kernels(&self) -> Vec<String> {
        self.lowering.module.kernels.iter().map(|name| unescaped(name)).collect()
    }

    /// Once it is cancelled, the result means nothing.
    pub fn examine(
        &mut self,
        name: &str,
        launches: &[Launch],
        is_cancelled: &dyn Fn() -> bool,
    ) -> Examination {
        self.examine_readable(name, launches, is_cancelled).unwrap_or_else(|| {
            let gave_up = Some(("parameters that it cannot read".into(), Vec::new()));
            Examination {
                coverage: vec![Coverage { gave_up, ..Coverage::default() }],
                ..Examination::default()
            }
        })
    }

    fn examine_readable(
        &mut self,
        name: &str,
        launches: &[Launch],
        is_cancelled: &dyn Fn() -> bool,
    ) -> Option<Examination> {
        let module = self.lowering.module;
        let name = *module.kernels.iter().find(|kernel| unescaped(kernel) == name)?;
        let parameters = module.parameters(name)?.into_iter().map(|parameter| {
            let scalars = parameter.ty.leaves()?.iter().map(|leaf| leaf.scalar).collect();
            Some(Parameter { name: unescaped(parameter.local()?), scalars })
        });
        let parameters: Vec<Parameter> = parameters.collect::<Option<_>>()?;
        let kernel = self.lowering.kernel(name);
        let (program, mut memo) = (&self.lowering.program, Memo::default());
        let uses = Uses::of(program, kernel, &parameters);
        let required = module.required_size(name).map(|size| size.map(u64::from));
        let (mut findings, mut coverage, mut samples) = (Vec::new(), Vec::new(), Vec::new());
        for launch in launches {
            let (parameters, uses, wave_size, memo) =
                (&parameters[..], &uses, self.wave_size, &mut memo);
            let mut trials = Trials {
                program,
                kernel,
                parameters,
                uses,
                launch,
                wave_size,
                is_cancelled,
                memo,
                steps: 0,
                samples: Vec::new(),
            };
            let outcome = uses.shapes(required, launch).map(|shapes| trials.across(shapes));
            let (found, covered) = outcome.unwrap_or_else(|cause| {
                (Vec::new(), Coverage { gave_up: Some((cause, 0)), ..Coverage::default() })
            });
            findings.extend(found);
            samples.push((covered.launch.clone(), trials.samples));
            coverage.push(covered);
        }
        let calls = |site: Site| -> Calls {
            let mut calls =
                memo.sites.places(site).filter_map(|place| module.locate(place)).collect_vec();
            // clang 22 calls a kernel's body from a wrapper, at the kernel's own line.
            if module.defines(&format!("__clang_ocl_kern_imp_{name}")) && calls.len() > 1 {
                calls.pop();
            }
            calls
        };
        // Placing takes time, and most accesses are of adjacent words.
        let slow = |all: Vec<Sample<Site>>| {
            let spread = all
                .iter()
                .filter(|sample| !is_dense(sample))
                .map(|sample| sample.name.clone())
                .collect_vec();
            let kept = all.into_iter().filter(|sample| spread.contains(&sample.name));
            kept.map(|sample| sample.map(calls)).collect()
        };
        let findings = findings.into_iter().sorted_by_key(is_hint).unique_by(|finding| finding.key);
        Some(Examination {
            faults: findings.map(|finding| finding.fault.map(calls)).collect(),
            coverage: coverage.into_iter().map(|covered| covered.map(calls)).collect(),
            local_bytes: uses
                .local_arrays
                .iter()
                .filter_map(|array| array.bytes)
                .fold(0, u64::saturating_add),
            samples: samples.into_iter().map(|(launch, all)| (launch, slow(all))).collect(),
        })
    }
}

fn is_hint(finding: &Finding) -> bool {
    matches!(finding.fault.problem, Problem::Divergence { is_certain: false, .. })
}

/// Whether each lane's bytes are, or follow, those of the lane before it.
fn is_dense(sample: &Sample<Site>) -> bool {
    let mut steps = sample.offsets.iter().tuple_windows();
    steps.all(|(first, next)| [0, i64::from(sample.bytes)].contains(&next.1.wrapping_sub(first.1)))
}

fn is_about_size(finding: &Finding) -> bool {
    matches!(finding.fault.problem, Problem::OutOfBounds { .. } | Problem::Uninitialised { .. })
}

/// Whether it suggests that the kernel is meant for another shape.
fn is_misfit(finding: &Finding) -> bool {
    is_about_size(finding)
        || finding.is_overwrite && !matches!(finding.race(), Some((_, Gap::OtherGroup)))
}

impl Trials<'_> {
    fn run(&mut self, grid: Grid, guess: Guess, wave_size: usize) -> Option<Trace> {
        if self.steps > LAUNCH_STEPS || (self.is_cancelled)() {
            return None;
        }
        let Self { program, kernel, parameters, launch, is_cancelled, .. } = *self;
        let setup =
            Setup { program, kernel, parameters, launch, grid, guess, wave_size, is_cancelled };
        let trace = machine::run(&setup, self.memo);
        self.steps += trace.steps;
        Some(trace)
    }

    fn across(&mut self, shapes: Shapes) -> (Vec<Finding>, Coverage<Site>) {
        let mut coverage = Coverage::default();
        let findings = self.shown_by_all(shapes, &mut coverage);
        if findings.is_none() {
            coverage.gave_up = Some((
                format!("its limit of {} million steps in all", LAUNCH_STEPS / 1_000_000),
                0,
            ));
        }
        (findings.unwrap_or_default(), coverage)
    }

    /// The faults that all the shapes which fit the kernel show; or, if none fits, that all show.
    fn shown_by_all(
        &mut self,
        shapes: Shapes,
        coverage: &mut Coverage<Site>,
    ) -> Option<Vec<Finding>> {
        let (mut fitting, mut misfitting) = (None::<Vec<Finding>>, None::<Vec<Finding>>);
        for grids in [shapes.likely, shapes.unlikely] {
            for grid in grids {
                // Once a shape fits, the others only have to show the same faults.
                let is_sampled_once = fitting
                    .as_ref()
                    .is_some_and(|all| all.iter().all(|finding| finding.is_in_first_group));
                let mut runs = Runs::new(Grid { is_sampled_once, ..grid });
                let found = self.confirmed(&mut runs)?;
                let fits = !found.iter().any(is_misfit);
                if fitting.is_none() && (fits || misfitting.is_none()) {
                    *coverage = runs.first()?.coverage.clone();
                }
                let common = if fits { &mut fitting } else { &mut misfitting };
                let common = common.get_or_insert_with(|| found.clone());
                // In a small enough group all pass any test of the id, so it excuses no divergence.
                let work_items = grid.work_items() as u64;
                let mut arrays = self.uses.local_arrays.iter();
                let is_small =
                    work_items < 64 && !arrays.any(|array| array.lengths.contains(&work_items));
                let is_kept = |old: &Finding| is_hint(old) || is_small && is_divergence(old);
                common.retain(|old| is_kept(old) || found.iter().any(|new| new.key == old.key));
                if fits && common.iter().all(is_hint) {
                    // This is the shape that the silence is true of.
                    *coverage = runs.first()?.coverage.clone();
                    self.samples = runs.take_samples();
                    break;
                }
            }
            if fitting.is_some() {
                return fitting;
            }
        }
        let mut common = misfitting.unwrap_or_default();
        if let Some(single) = shapes.single.filter(|_| common.iter().any(is_about_size)) {
            let found = self.confirmed(&mut Runs::new(single))?;
            common.retain(|old| !is_about_size(old) || found.iter().any(|new| new.key == old.key));
        }
        coverage.fits_no_shape = common.is_empty();
        Some(common)
    }
}
