//! `wavelens capture`.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use wavelens_analysis::support::suggest::list;
use wavelens_driver::capture::{self, Summary};
use wavelens_driver::disk::builds_file::BUILDS_FILE;
use wavelens_driver::disk::canonical;
use wavelens_host::capture::{Device, Driver, Ending, end_as, platform, run};

use super::output::{self, Status, counted};
use crate::toolchain;

#[derive(Args)]
pub struct Capture {
    /// Stand in for ROCm with this GPU, so that no driver is needed; no kernel runs, and the program's results are meaningless
    #[arg(long = "gpu", value_name = "G")]
    gpus: Vec<String>,
    /// The host program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Capture {
    pub(super) fn run(self) -> Result<Status> {
        let root = canonical(Path::new("."));
        let devices: Vec<Device> =
            self.gpus.iter().map(|name| Device::named(name)).flatten_ok().try_collect()?;
        let devices = devices.into_iter().unique_by(|device| device.gpu.clone()).collect_vec();
        capture::read_existing(&root)?;
        let compilers = toolchain::choose_existing(&[], Some(&root))?;
        let capture = capture::Capture::new(&root, devices.clone(), compilers);
        let ending = self.run_on(&devices, &capture)?;

        match capture.save() {
            Ok(summary) => report(&summary, &ending, !devices.is_empty()),
            Err(error) if ending.status.success() => return Err(error),
            Err(error) => output::complain("error", &format!("{error:#}")),
        }
        end_as(ending.status)
    }

    /// Many hosts use only the first device, so each GPU that got less has a run of its own.
    fn run_on(&self, devices: &[Device], capture: &capture::Capture) -> Result<Ending> {
        let Some((first, others)) = devices.split_first() else {
            return run(&self.command, &Driver::Installed, capture);
        };
        let names = list(&devices.iter().map(|device| &device.gpu.name).collect_vec(), "and");
        output::remark(&format!(
            "standing in for ROCm with {names}. No kernel runs, so the program's results are meaningless."
        ));
        let mut ending = run(&self.command, &Driver::Ours(platform(devices)), capture)?;
        let most = devices.iter().map(|device| capture.count_on(&device.gpu)).max().unwrap_or(0);
        for device in [first].into_iter().chain(others) {
            // A GPU without images, say, gets fewer programs from a host that does use it.
            if !ending.was_interrupted && 2 * capture.count_on(&device.gpu) <= most && most > 0 {
                output::remark(&format!(
                    "running the program again, with only {}.",
                    device.gpu.name
                ));
                let again = run(
                    &self.command,
                    &Driver::Ours(platform(std::slice::from_ref(device))),
                    capture,
                )?;
                let status = if ending.status.success() { again.status } else { ending.status };
                ending = Ending {
                    status,
                    has_survivors: ending.has_survivors || again.has_survivors,
                    ..again
                };
            }
        }
        Ok(ending)
    }
}

fn report(summary: &Summary, ending: &Ending, is_standing_in: bool) {
    let warn = |text: &str| output::complain("warning", text);
    summary.warnings.iter().unique().for_each(|text| warn(text));
    if ending.has_survivors {
        warn(
            "processes that the command started are still running; what they build from now on is not recorded",
        );
    }
    let binaries = counted(summary.binaries, "program");
    if summary.builds == 0 {
        let cause = match summary {
            Summary { binaries: 1.., .. } => format!("it loaded {binaries} from its cache of binaries; clear that cache, or switch it off"),
            Summary { has_loaded: true, .. } if is_standing_in => "a host's binary cache is the usual cause; or it stopped early, or chose no GPU".into(),
            Summary { has_loaded: true, .. } => "a host's binary cache is the usual cause; or it stopped early, or found no device, in which case `--gpu` stands in for one".into(),
            _ if is_standing_in => "it never reached OpenCL; it needs a loader (libOpenCL.so.1, Debian's ocl-icd-libopencl1), and may have used HIP, CUDA or a binary cache instead".into(),
            _ => "it never reached OpenCL, or used a binary cache instead; or there is no driver, or its loader (libOpenCL.so.1) takes no layers. `--gpu` needs neither".into(),
        };
        return warn(&format!("nothing was built, so {BUILDS_FILE} is left as it is: {cause}"));
    }
    if summary.binaries > 0 {
        warn(&format!(
            "{binaries} came from binaries, and so had no source to record; if that is the host's cache, clear it and capture again, one GPU at a time"
        ));
    }
    let Summary { builds, new_builds, launched_kernels, without_file, refused_tests, .. } =
        *summary;
    output::remark(&format!(
        "recorded {} ({new_builds} new) for {}, and the launches of {}, in {BUILDS_FILE}. `wavelens stats .` shows them.",
        counted(builds, "build"),
        list(&summary.targets, "and"),
        counted(launched_kernels, "kernel"),
    ));
    if without_file > 0 {
        output::remark(&format!(
            "for {}, no file under this folder has the kernels. If the files are elsewhere, capture from a folder above them to edit them under these options.",
            counted(without_file, "build")
        ));
    }
    if summary.failed > 0 {
        warn(&format!(
            "the driver refused {}; `wavelens check .` may show why",
            counted(summary.failed, "build")
        ));
    }
    if summary.given_up > 0 {
        output::remark(&format!(
            "left out {} that the driver refused, and that the host then made in another way.",
            counted(summary.given_up, "build")
        ));
    }
    if refused_tests > 0 {
        output::remark(&format!(
            "{} only tested for an instruction that the GPU lacks, and so failed and went unrecorded.",
            counted(refused_tests, "build")
        ));
    }
}
