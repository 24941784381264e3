//! `wavelens doctor`.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::options::Standard;
use wavelens_analysis::text::SourceFile;
use wavelens_codegen::{Detail, Libraries, without_home, worker_llvm_version};
use wavelens_driver::compilers::ChosenCompilers;
use wavelens_driver::disk::{Files, canonical, machine_gpus};
use wavelens_driver::pipeline::{Depth, Outcome, Snapshot};
use wavelens_driver::project::{AnalysisRequest, Project};
use wavelens_driver::settings::Settings;

use super::output::{self, Status};
use crate::toolchain;

/// Under CL2.0 `fract` takes a generic pointer, which clang and the libraries may name differently.
const PROBE: &str = "kernel void probe(global float *p) { float whole; p[get_global_id(0)] = fract(p[0], &whole); }";

/// A part's state, and what there is to say of it.
type Finding = (&'static str, String);

fn needed(outcome: Result<String, impl ToString>) -> Finding {
    outcome.map_or_else(|advice| ("MISSING", advice.to_string()), |found| ("ok", found))
}

#[derive(Args)]
pub struct Doctor {
    /// The compiler to try, as `stats` takes it
    #[arg(long, value_name = "C")]
    compiler: Option<String>,
}

impl Doctor {
    pub(super) fn run(self) -> Result<Status> {
        let chosen = toolchain::choose(self.compiler.as_slice(), Some(&canonical(Path::new("."))));
        let status = show_parts(&chosen)?;
        show_compilers()?;
        Ok(status)
    }
}

fn show_compilers() -> Result<()> {
    let row = |listed: toolchain::Listed| {
        vec![
            without_home(listed.choice.as_ref()).display().to_string(),
            listed.problem.unwrap_or(listed.name),
        ]
    };
    let heading = ["Choice for --compiler", ""].map(String::from).to_vec();
    output::print("\n")?;
    output::print_table(
        &[heading].into_iter().chain(toolchain::list(&[]).into_iter().map(row)).collect::<Vec<_>>(),
        1,
    )
}

fn show_parts(chosen: &ChosenCompilers) -> Result<Status> {
    let (project, programs) = (Project::new(Files::settled(), 1 << 20), toolchain::programs());
    let path = canonical(Path::new("wavelens-doctor.cl"));
    let settings = project.view().settings(&path, &[]);
    let (gpu, active) =
        (settings.profile().gpus.active(), chosen.active().context("no compiler is chosen")?);

    let compiler = active
        .identity()
        .and_then(|identity| Ok(format!("{} ({})", identity.name, active.path()?.display())));
    let libraries = active.libraries(gpu, settings.device_libs.as_deref());
    let can_compile = compiler.is_ok() && libraries.is_ok() && gpu.has_back_end();
    let libraries = match libraries {
        Ok(libclc @ Libraries::Libclc(_)) if gpu.is_amdgcn() => (
            "INEXACT",
            format!(
                "{libclc}; ROCm's own libraries often give other figures, so install rocm-device-libs"
            ),
        ),
        found => needed(found.map(|libraries| libraries.to_string())),
    };
    let formatter = match programs.find("clang-format", "WAVELENS_CLANG_FORMAT") {
        Some(program) => ("ok", program.display().to_string()),
        None => ("absent", "install clang-format-22 to format code".into()),
    };
    let config = project.config(&path).map_or(
        Ok("none here or above; with `wavelens capture`, none may be needed".into()),
        |file| {
            let path = file.source.path.display();
            match &file.mistake {
                Some(mistake) => Err(format!(
                    "{path}:{}: {}",
                    mistake.range.line().number(),
                    mistake.message.fault
                )),
                None => Ok(path.to_string()),
            }
        },
    );
    let origin = match machine_gpus().contains(&gpu.name) {
        true => "this machine's",
        false => "choose others with --gpu, or `gpus` in wavelens.toml",
    };
    let mut parts = vec![
        ("wavelens", ("ok", env!("CARGO_PKG_VERSION").into())),
        ("compiler", needed(compiler)),
        ("device libraries", libraries),
        ("clang-format", formatter),
        ("wavelens.toml", needed(config)),
        ("active GPU", ("ok", format!("{} ({origin})", gpu.name))),
    ];
    if active.is_llvm_22() {
        let worker = worker_llvm_version(&programs.worker);
        parts.insert(
            2,
            (
                "LLVM",
                needed(worker.map(|version| format!("{version} ({})", programs.worker.display()))),
            ),
        );
    }
    if can_compile {
        let root = path.ancestors().last().unwrap_or(&path);
        parts.push((
            "trial kernel",
            try_kernel(&project, chosen, root, gpu, settings.device_libs.as_deref())?,
        ));
    }
    let is_well = parts.iter().all(|(_, (state, _))| ["ok", "absent"].contains(state));
    let rows = parts.into_iter().map(|(name, (state, text))| vec![name.into(), state.into(), text]);
    let heading = ["Part", "State", ""].map(String::from).to_vec();
    output::print_table(&[heading].into_iter().chain(rows).collect::<Vec<_>>(), 2)?;
    Ok(if is_well { Status::Clean } else { Status::Faults })
}

/// The probe stands in `root`, apart from the project, whose preludes it has no use for.
fn try_kernel(
    project: &Project,
    compilers: &ChosenCompilers,
    root: &Path,
    gpu: &Gpu,
    libraries: Option<&Path>,
) -> Result<Finding> {
    let has_generic = gpu.defines("__opencl_c_generic_address_space", Standard::Cl20);
    let settings = Settings {
        gpus: vec![gpu.name.clone().try_into()?],
        device_libs: libraries.map(Into::into),
        options: has_generic.then(|| "-cl-std=CL2.0".into()).into_iter().collect(),
        ..Settings::default()
    };
    let path = root.join("wavelens-doctor.cl");
    let request = AnalysisRequest::new(&path, SourceFile::new(&path, PROBE.into()), Vec::new());
    let outcome = Outcome::of(
        project,
        Snapshot::new(0, request.with(settings).by(compilers.clone())),
        Depth::BackEnd,
        Detail::NONE,
    );
    let figures = &outcome.figures[0];
    Ok(needed(
        figures
            .shortfall()
            .map_or_else(|| Ok(figures.report().lens(&figures.named("probe").figures, None)), Err),
    ))
}
