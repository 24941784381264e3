//! The build that lenses show the change from: the project as it was last saved, or is in git's HEAD.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use parking_lot::Mutex;
use wavelens_analysis::gpu::GpuId;
use wavelens_codegen::{Build, Cancel, Detail, Toolchain};

use crate::disk::{Era, Head};
use crate::pipeline::{Pipeline, Run, Snapshot, reference};
use crate::project::{Analysis, AnalysisRequest, Project};
use crate::settings::{BaselineSource, Layer};

#[derive(Default)]
pub(super) struct Baseline(Mutex<Option<Arc<Attempt>>>);

/// One try at building it. Typing does not cancel this; only another baseline does.
pub(super) struct Attempt {
    choices: Choices,
    pub cancel: Arc<Cancel>,
    head: OnceLock<Option<Arc<Head>>>,
    /// What was built, once that is known, and then its build if it has one.
    request: OnceLock<AnalysisRequest>,
    build: OnceLock<Option<Arc<Build>>>,
}

/// What a baseline must share with the figures that are compared with it.
struct Choices {
    source: BaselineSource,
    gpu: String,
    main: PathBuf,
    layers: Vec<Layer>,
    compiler: Option<u64>,
    toolchain: Option<Arc<Toolchain>>,
}

impl Choices {
    fn of(run: Run) -> Self {
        let analysis = run.analysis();
        let build = run.last_build(GpuId::ACTIVE);
        Self {
            source: analysis.settings.get(|section| section.baseline).unwrap_or_default(),
            gpu: analysis.program.profile.gpus.active().name.clone(),
            main: analysis.program.main.path.clone(),
            layers: run.snapshot.request.layers.clone(),
            compiler: analysis.compiler_fingerprint,
            toolchain: build.and_then(|build| Some(build.kernels.first()?.toolchain.clone())),
        }
    }

    fn suit(&self, now: &Self) -> bool {
        let is_same = |(old, new): (&Layer, &Layer)| Arc::ptr_eq(&old.settings, &new.settings);
        (self.source, &self.gpu, &self.main, self.compiler)
            == (now.source, &now.gpu, &now.main, now.compiler)
            && self.layers.iter().zip(&now.layers).all(is_same)
            && (now.toolchain.is_none() || self.toolchain == now.toolchain)
    }
}

impl Baseline {
    /// `None` while it is being built, and from the moment that it is out of date.
    pub fn build(&self, run: Run) -> Option<Arc<Build>> {
        let attempt = self.0.lock().clone()?;
        attempt.build.get()?.clone().filter(|_| attempt.is_current(run))
    }

    /// The last one, current or not, which an undo may bring the text back to.
    pub fn last_build(&self) -> Option<Arc<Build>> {
        self.0.lock().as_ref()?.build.get()?.clone()
    }

    pub fn is_settled(&self, run: Run) -> bool {
        let attempt = self.0.lock().clone();
        attempt.is_some_and(|attempt| attempt.build.get().is_some() && attempt.is_current(run))
    }

    /// Starts a new attempt if the last is out of date. The caller is to `complete` it.
    pub fn renew(&self, run: Run) -> Option<Arc<Attempt>> {
        let mut slot = self.0.lock();
        if slot.as_ref().is_some_and(|attempt| attempt.is_current(run)) {
            return None;
        }
        let (cancel, head, request, build) = Default::default();
        let attempt = Arc::new(Attempt { choices: Choices::of(run), cancel, head, request, build });
        slot.replace(attempt.clone()).inspect(|old| old.cancel.cancel());
        Some(attempt)
    }

    pub fn stop(&self) {
        self.0.lock().take().inspect(|attempt| attempt.cancel.cancel());
    }

    /// Where a change on disk outdates it.
    pub fn paths(&self) -> Vec<PathBuf> {
        let head = self.0.lock().as_ref().and_then(|attempt| attempt.head.get()?.clone());
        head.iter().flat_map(|head| head.paths()).cloned().collect()
    }
}

impl Attempt {
    fn is_current(&self, run: Run) -> bool {
        let files = &run.project.files;
        let has_same_texts = |request: &AnalysisRequest| {
            // A program in strings has no file of its own in git, and stays as it is while HEAD does.
            let is_fixed =
                request.focus.origin().is_some() && matches!(request.era, Era::Committed(_));
            let focus = files.read_in(&request.era, &request.focus.path);
            let inputs = self.build.get().and_then(|build| build.as_ref()?.inputs.clone());
            (is_fixed || focus.is_some_and(|focus| focus.hash == request.focus.hash))
                && run.project.is_current(request)
                && inputs.is_none_or(|inputs| inputs.are_current(&files.buffers_in(&request.era)))
        };
        self.choices.suit(&Choices::of(run))
            && self.head.get().and_then(Option::as_ref).is_none_or(|head| head.is_current())
            && self.request.get().is_none_or(has_same_texts)
    }

    /// `present` is the document, and `spare` its last build, which is of the same text after a save.
    pub fn complete(&self, present: Run, spare: Option<Arc<Build>>, has_failed: bool) {
        let (project, now) = (present.project, &present.snapshot.request);
        let is_git = self.choices.source == BaselineSource::Git;
        let head = self.head.get_or_init(|| {
            is_git.then(|| Head::around(&now.focus.path).ok().map(Arc::new)).flatten()
        });
        let head = || head.clone().context("there is no repository");
        let build = request(project, now, &self.choices, head).ok().and_then(|request| {
            let request = self.request.get_or_init(|| request).clone();
            let snapshot = Snapshot::with_cancel(0, request, self.cancel.clone());
            let run = Run { project, pipeline: &Pipeline::default(), snapshot: &snapshot };
            let build = if reference::reuse(run, GpuId::ACTIVE, spare.as_slice()) {
                run.last_build(GpuId::ACTIVE)
            } else if has_failed && is_same_program(run.analysis(), present.analysis()) {
                // It would crash, or run to its limit, a second time.
                None
            } else {
                reference::compile(run, GpuId::ACTIVE, Detail::NONE).ok().map(Arc::new)
            };
            build.filter(|build| build.is_accepted)
        });
        self.build.get_or_init(|| build);
    }

    /// Leaves it without a build, if `complete` did not get so far.
    pub fn end(&self) {
        self.build.get_or_init(|| None);
    }
}

fn is_same_program(first: &Analysis, second: &Analysis) -> bool {
    let texts =
        |analysis: &Analysis| analysis.program.files().map(|file| file.hash).collect::<Vec<_>>();
    let options = |analysis: &Analysis| {
        analysis.program.units.iter().map(|unit| unit.profile.options.clone()).dedup().collect_vec()
    };
    options(first) == options(second) && texts(first) == texts(second)
}

/// What a diff against the baseline compiles, or why there is nothing.
pub fn baseline_request(run: Run) -> Result<AnalysisRequest> {
    let now = &run.snapshot.request;
    request(run.project, now, &Choices::of(run), || Head::around(&now.focus.path).map(Arc::new))
}

fn request(
    project: &Project,
    now: &AnalysisRequest,
    choices: &Choices,
    head: impl FnOnce() -> Result<Arc<Head>>,
) -> Result<AnalysisRequest> {
    let now = AnalysisRequest {
        includer: Some(choices.main.clone()),
        ..now.on(choices.gpu.clone().try_into()?)
    };
    match choices.source {
        BaselineSource::None => bail!("there is no baseline, since the settings turn it off"),
        BaselineSource::Git => project.committed(&now, head()?),
        BaselineSource::Save => {
            let focus =
                project.files.read_in(&Era::Saved, &now.focus.path).context("it is closed")?;
            Ok(AnalysisRequest { focus, era: Era::Saved, ..now.afresh() })
        }
    }
}
