//! `wavelens doctor`.

use std::path::Path;

use anyhow::Result;
use wavelens_analysis::options::Standard;
use wavelens_analysis::source::SourceFile;
use wavelens_codegen::{Cancel, Detail, Libraries};

use super::{Status, output};
use crate::config::Settings;
use crate::project::{Files, Project, Subject, canonical, machine_gpus};
use crate::report::Report;

/// Under CL2.0 `fract` takes a generic pointer, which clang and the libraries may name differently.
const PROBE: &str = "kernel void probe(global float *p) { float whole; p[get_global_id(0)] = fract(p[0], &whole); }";

pub(super) fn run() -> Result<Status> {
    let project = Project::new(Files::settled(), 1 << 20);
    let (compiler, path) = (project.compiler(), canonical(Path::new("wavelens-doctor.cl")));
    let settings = project.view().settings(&path, &[]);
    let gpu = &settings.profile.gpus[0];
    let mut is_well = true;
    let mut report = |name: &str, is_needed: bool, outcome: Result<String, String>| {
        is_well &= outcome.is_ok() || !is_needed;
        let state = if outcome.is_ok() {
            "ok"
        } else if is_needed {
            "MISSING"
        } else {
            "absent"
        };
        vec![name.to_owned(), state.into(), outcome.unwrap_or_else(|advice| advice)]
    };

    let clang = compiler.clang_path().map(|path| {
        format!("{} ({})", compiler.clang_version().unwrap_or_default(), path.display())
    });
    let llvm = compiler
        .llvm_version()
        .map(|version| format!("{version} ({})", compiler.programs.worker.display()));
    let libraries = Libraries::find(gpu, settings.device_libs.as_deref());
    let is_complete = clang.is_ok() && llvm.is_ok() && libraries.is_ok() && gpu.has_back_end();
    let has_stand_in = matches!(libraries, Ok(Libraries::Libclc(_))) && gpu.is_amdgcn();
    let config = match project.config(&path) {
        None => Ok("none here or above; `wavelens init` drafts one".into()),
        Some(config) => {
            config.mistake.as_ref().map_or(Ok(config.source.path.display().to_string()), |own| {
                Err(format!(
                    "{}:{}: {}",
                    config.source.path.display(),
                    own.range.line() + 1,
                    own.message.fault
                ))
            })
        }
    };
    let formatter = compiler
        .programs
        .find("clang-format", "WAVELENS_CLANG_FORMAT")
        .map(|path| path.display().to_string());
    let origin = if machine_gpus().contains(&gpu.name) {
        "this machine's"
    } else {
        "choose others with --gpu, or `gpus` in wavelens.toml"
    };
    let mut rows = vec![
        ["Part", "State", ""].map(String::from).to_vec(),
        report("wavelens", true, Ok(env!("CARGO_PKG_VERSION").into())),
        report("clang", true, clang.map_err(|failure| failure.to_string())),
        report("LLVM", true, llvm.map_err(|failure| failure.to_string())),
        report(
            "device libraries",
            true,
            libraries.map(|own| own.to_string()).map_err(|failure| failure.to_string()),
        ),
        report(
            "clang-format",
            false,
            formatter.ok_or("install clang-format-22 to format code".into()),
        ),
        report("wavelens.toml", true, config),
        report("active GPU", true, Ok(format!("{} ({origin})", gpu.name))),
    ];
    if has_stand_in {
        let row = &mut rows[4];
        row[1] = "INEXACT".into();
        row[2] += "; ROCm's own libraries often give other figures, so install rocm-device-libs";
    }
    if is_complete {
        // The probe stands apart from the project, whose preludes it has no use for.
        let own = Settings {
            gpus: vec![gpu.name.clone().try_into()?],
            device_libs: settings.device_libs.clone(),
            options: gpu
                .defines("__opencl_c_generic_address_space", Standard::Cl20)
                .then(|| "-cl-std=CL2.0".into())
                .into_iter()
                .collect(),
            ..Settings::default()
        };
        let path = path.ancestors().last().unwrap_or(&path).join("wavelens-doctor.cl");
        let analysed = project.analyse(
            &Subject::new(&path, SourceFile::new(&path, PROBE.into()), Vec::new()).with(own),
        );
        let build = compiler
            .build(&analysed.wanted(0, Detail::default(), &Cancel::default()))
            .map_err(|failure| failure.to_string());
        let outcome = build.and_then(|build| match build.kernels.first() {
            Some(kernel) => {
                Ok(Report::new(&project, &analysed, 0, build.libraries.as_ref()).lens(kernel, None))
            }
            None => Err(build
                .diagnostics
                .first()
                .map(|own| own.message.fault.clone())
                .unwrap_or_default()),
        });
        rows.push(report("trial kernel", true, outcome));
    }
    output::print_table(&rows, 2)?;
    Ok(if is_well && !has_stand_in { Status::Clean } else { Status::Faults })
}
