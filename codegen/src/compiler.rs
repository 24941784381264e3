//! The toolchain: finding its programs, and clang's front end by itself.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use itertools::Itertools;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::{Program, Unit};

use crate::clang::{Clang, Output, Run};
use crate::libraries::own_prefix;
use crate::pruned_libraries::PrunedLibraries;
use crate::renamed_libraries::RenamedLibraries;
use crate::worker::Workers;
use crate::{Cancel, Failure, Limits};

/// Where to look. Nothing in a project's own files can choose these.
pub struct Programs {
    pub worker: PathBuf,
    /// The programs of the LLVM that the worker was built with.
    pub llvm_folder: Option<PathBuf>,
}

impl Programs {
    /// One of LLVM 22's programs, unless `variable` names another.
    pub fn find(&self, name: &str, variable: &str) -> Option<PathBuf> {
        if let Some(chosen) = std::env::var_os(variable).filter(|chosen| !chosen.is_empty()) {
            return which::which(chosen).ok();
        }
        let versioned = format!("{name}-22");
        let folders = self.llvm_folder.iter().cloned().chain(own_prefix("llvm/bin"));
        let known = folders.map(|folder| folder.join(name));
        // A relative entry of PATH would be looked up in the project.
        let on_path = [versioned.as_str(), name]
            .into_iter()
            .flat_map(|name| which::which_all_global(name).into_iter().flatten());
        known
            .filter_map(|path| which::which(path).ok())
            .chain(on_path)
            .find(|path| path.is_absolute())
    }
}

/// What clang's front end is to check.
#[derive(Clone, Copy)]
pub enum Pass<'a> {
    Whole,
    /// The functions that are true here.
    Only(&'a [bool]),
    /// The whole, after what was edited has been checked. It gives way to the figures.
    Second,
}

pub struct Compiler {
    pub programs: Programs,
    clang: Option<Clang>,
    clang_version: OnceLock<Option<String>>,
    pub(crate) workers: Workers,
    pub(crate) pruned: PrunedLibraries,
    pub(crate) renamed: RenamedLibraries,
}

impl Compiler {
    pub fn new(programs: Programs) -> Self {
        Self {
            clang: programs.find("clang", "WAVELENS_CLANG").map(Clang::new),
            clang_version: OnceLock::new(),
            workers: Workers::new(programs.worker.clone()),
            programs,
            pruned: Default::default(),
            renamed: Default::default(),
        }
    }

    pub(crate) fn clang(&self) -> Result<&Clang, Failure> {
        let missing = |what: String| {
            Failure::Unavailable(format!(
                "{what}, so there are no compiler diagnostics or figures; install clang 22 (clang-22 in Debian, clang=22 in conda-forge), or set WAVELENS_CLANG"
            ))
        };
        let clang = self.clang.as_ref().ok_or_else(|| missing("clang 22 was not found".into()))?;
        // Asking takes as long as a compile, so a path that says the version is believed.
        let path = clang.program.canonicalize().unwrap_or_default();
        if path.iter().any(|part| part == "llvm-22" || part == "clang-22")
            || self.clang_version().is_some_and(|version| version.starts_with("22."))
        {
            return Ok(clang);
        }
        Err(missing(format!("{} is not clang 22", clang.program.display())))
    }

    pub fn clang_path(&self) -> Result<&Path, Failure> {
        self.clang().map(|clang| clang.program.as_path())
    }

    pub fn clang_version(&self) -> Option<&str> {
        let ask = || {
            let output = Command::new(&self.clang.as_ref()?.program)
                .arg("-dumpversion")
                .stdin(std::process::Stdio::null())
                .output()
                .ok()?;
            Some(String::from_utf8_lossy(&output.stdout).trim().into())
        };
        self.clang_version.get_or_init(ask).as_deref()
    }

    pub fn llvm_version(&self) -> Result<String, Failure> {
        self.workers.llvm_version()
    }

    /// Starts `count` copies of clang that later runs will use.
    pub fn prepare_clang(&self, count: usize) {
        if let Ok(clang) = self.clang() {
            clang.prepare(count);
        }
    }

    pub fn prepare_worker(&self, for_pressure: bool) {
        self.workers.prepare(for_pressure);
    }

    /// Splits `gpus` into groups for which clang's front end says the same.
    pub fn front_end_groups(program: &Program, gpus: GpuSet) -> Vec<GpuSet> {
        let (chosen, standard) = (&program.profile.gpus, program.profile.options.standard);
        let key = |index: &usize| {
            let has = |name| chosen[*index].defines(name, standard);
            (
                program.unit_of(*index).expanded.class,
                has("cl_khr_byte_addressable_store"),
                has("__opencl_c_pipes"),
            )
        };
        let groups = gpus
            .indices()
            .into_grouping_map_by(key)
            .fold(GpuSet::NONE, |set, _, index| set | GpuSet::only(index));
        groups.into_values().sorted_by_key(|group| group.first()).collect()
    }

    /// clang's diagnostics for one such group.
    pub fn front_end(
        &self,
        unit: &Unit,
        gpus: GpuSet,
        pass: Pass,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Vec<Diagnostic>, Failure> {
        let kept = if let Pass::Only(kept) = pass { Some(kept) } else { None };
        let output = Output::Diagnostics { can_wait: matches!(pass, Pass::Second) };
        match self.clang()?.run(&Run { unit, gpus, kept, output }, limits, cancel) {
            Ok(outcome) => Ok(outcome.diagnostics),
            Err(failure) => Ok(vec![crate::back_end::report_failure(
                failure,
                unit.expanded.main.range(0..0),
                gpus,
            )?]),
        }
    }
}
