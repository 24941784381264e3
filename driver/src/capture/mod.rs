//! Turns what a host program builds into entries of wavelens-builds.json.

mod headers;
mod linking;
mod placing;
mod reading;
mod recording;
mod saving;
mod summary;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
pub use saving::read_existing;
pub use summary::Summary;
use wavelens_analysis::gpu::Gpu;
use wavelens_host::capture::messages::{Build, Built, Launch};
use wavelens_host::capture::{Device, Listener, gpu_of_device};

use self::placing::{Placed, Placer};
use self::reading::Reader;
use self::recording::Recording;
use crate::compilers::ChosenCompilers;

pub struct Capture {
    /// The working directory, which gets the file.
    root: PathBuf,
    /// Those of our platform; none with a real driver.
    devices: Vec<Device>,
    compilers: ChosenCompilers,
    reader: Reader,
    /// A host may build the same thing any number of times.
    known: Mutex<FxHashMap<Build, Arc<Entry>>>,
    /// By their ids.
    entries: Mutex<Vec<Arc<Entry>>>,
    has_loaded: AtomicBool,
    binaries: AtomicUsize,
}

#[derive(Default)]
struct Entry {
    id: usize,
    examined: OnceLock<Examined>,
    is_recorded: AtomicBool,
    has_failed: AtomicBool,
    launches: Mutex<Vec<Launch>>,
}

struct Examined {
    gpu: Option<Gpu>,
    recordings: Vec<Recording>,
    /// Why the GPU refuses it, if it is only a test of what the GPU has.
    refusal: Option<String>,
}

impl Capture {
    pub fn new(root: &Path, devices: Vec<Device>, compilers: ChosenCompilers) -> Self {
        let (known, entries, has_loaded, binaries) = Default::default();
        Self {
            root: root.into(),
            devices,
            compilers,
            reader: Reader::new(),
            known,
            entries,
            has_loaded,
            binaries,
        }
    }

    /// How many programs have been built for it.
    pub fn count_on(&self, gpu: &Gpu) -> usize {
        let is_on = |entry: &&Arc<Entry>| {
            entry.examined.get().is_some_and(|found| found.gpu.as_ref() == Some(gpu))
        };
        self.entries.lock().iter().filter(is_on).count()
    }

    fn examine(&self, build: &Build) -> Examined {
        let ours = self
            .devices
            .iter()
            .find(|device| device.name() == build.device && device.board == build.board);
        let gpu = ours
            .map(|device| device.gpu.clone())
            .or_else(|| gpu_of_device(&build.device, &build.board));
        let recordings = Recording::of_build(build, gpu.as_ref(), &self.reader);
        let refusal = match &recordings[..] {
            [only] => only.refusal_as_test(&self.compilers),
            _ => None,
        };
        Examined { gpu, recordings, refusal }
    }

    /// Adds what was built to the file. With nothing built, nothing is written.
    pub fn save(&self) -> Result<Summary> {
        let entries = self.entries.lock().clone();
        let recorded = entries.iter().filter(|entry| entry.is_recorded.load(Relaxed));
        let (refused, recorded): (Vec<_>, Vec<_>) = recorded
            .filter_map(|entry| Some((entry, entry.examined.get()?)))
            .partition(|(_, found)| found.refusal.is_some());
        let mut summary = Summary {
            has_loaded: self.has_loaded.load(Relaxed),
            binaries: self.binaries.load(Relaxed),
            refused_tests: refused.len(),
            ..Summary::default()
        };
        let recordings = recorded
            .iter()
            .flat_map(|(entry, found)| found.recordings.iter().map(|each| (*entry, each)));
        let recordings = recordings.collect_vec();
        if recordings.is_empty() {
            return Ok(summary);
        }
        let placer =
            Placer::new(&self.root, &self.reader, recordings.iter().map(|(_, each)| *each));
        let place = |(entry, recording): &(&Arc<Entry>, &Recording)| {
            let mut placed = placer.place(recording);
            placed.build.launches = recording.launches(&entry.launches.lock());
            (entry.has_failed.load(Relaxed), placed)
        };
        let (failed, built): (Vec<_>, Vec<_>) =
            recordings.iter().map(place).partition(|(has_failed, _)| *has_failed);
        let is_replaced = |(_, failed): &(bool, Placed)| {
            let program = |placed: &'_ Placed| {
                (placed.build.device.clone(), placed.program().map(String::from))
            };
            built.iter().any(|(_, other)| program(other) == program(failed))
        };
        let (given_up, failed): (Vec<_>, Vec<_>) = failed.into_iter().partition(is_replaced);
        (summary.given_up, summary.failed) = (given_up.len(), failed.len());
        // Threads and processes build in any order, and the file must not depend on it.
        let rank = |gpu: &Option<String>| {
            self.devices.iter().position(|device| Some(&device.gpu.name) == gpu.as_ref())
        };
        let placed =
            built.into_iter().chain(failed).map(|(_, placed)| placed).sorted_by_cached_key(
                |placed| {
                    let build = &placed.build;
                    (
                        rank(&build.gpu),
                        build.device.clone(),
                        build.sources.clone(),
                        build.options.clone(),
                    )
                },
            );
        saving::add(&self.root, placed.collect(), &mut summary)?;
        Ok(summary)
    }
}

impl Listener for Capture {
    fn loaded(&self) {
        self.has_loaded.store(true, Relaxed);
    }

    fn build(&self, build: Build, records: bool) -> Built {
        let entry = Arc::clone(self.known.lock().entry(build.clone()).or_insert_with(|| {
            let mut entries = self.entries.lock();
            let entry = Arc::new(Entry { id: entries.len(), ..Entry::default() });
            entries.push(entry.clone());
            entry
        }));
        let Examined { recordings, refusal, .. } =
            entry.examined.get_or_init(|| self.examine(&build));
        entry.is_recorded.fetch_or(records, Relaxed);
        let signatures = recordings.iter().flat_map(|recording| &recording.signatures);
        Built {
            id: entry.id as u64,
            refusal: refusal.clone().unwrap_or_default(),
            is_complete: recordings.iter().all(|recording| recording.is_complete),
            kernels: signatures.map(|signature| signature.kernel.clone()).collect(),
        }
    }

    fn failed(&self, build: u64) {
        self.entries
            .lock()
            .get(build as usize)
            .inspect(|entry| entry.has_failed.store(true, Relaxed));
    }

    fn binary(&self) {
        self.binaries.fetch_add(1, Relaxed);
    }

    fn launch(&self, launch: Launch) {
        let entry = self.entries.lock().get(launch.build as usize).cloned();
        entry.inspect(|entry| entry.launches.lock().push(launch));
    }
}
