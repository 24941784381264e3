//! Oclgrind as the oracle of the dry run, and the real kernels that both can run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::corpus::{self, Corpus};
use crate::{Output, repository, tool};

#[derive(Clone)]
pub struct Launch {
    pub kernel: String,
    pub size: [u64; 2],
    /// Along the first dimension.
    pub groups: u64,
    pub arguments: Vec<(String, i64)>,
}

pub struct Verdict {
    pub has_race: bool,
    pub has_invalid_access: bool,
    pub has_divergence: bool,
    /// Without the time to start and to compile.
    pub milliseconds: f64,
}

/// A kernel of the corpus that has a barrier in its own body.
pub struct RealKernel {
    pub corpus: Corpus,
    pub file: String,
    pub launch: Launch,
    /// Where each call of `barrier` lies in the file.
    pub barriers: Vec<std::ops::Range<usize>>,
}

fn host() -> &'static Path {
    static HOST: LazyLock<PathBuf> = LazyLock::new(|| {
        let program = std::env::current_exe().unwrap().with_file_name("oclgrind_host");
        let source = repository().join("tests/oclgrind_host.c");
        let built =
            Output::of(Command::new("cc").arg(source).arg("-lOpenCL").arg("-o").arg(&program));
        assert_eq!(built.status, 0, "{}", built.stderr);
        program
    });
    &HOST
}

impl Launch {
    /// The same launch, for wavelens.toml.
    pub fn settings(&self) -> String {
        let Self { kernel, size: [width, height], groups, arguments } = self;
        let arguments =
            arguments.iter().map(|(name, value)| format!("{name} = {value}")).join(", ");
        format!(
            "[kernels.{kernel}]\nwork_group_size = [{width}, {height}]\n\
            global_size = [{}, {height}]\narguments = {{ {arguments} }}\n",
            width * groups
        )
    }

    /// `None` if Oclgrind cannot build or launch it.
    pub fn run(&self, folder: &Path, file: &str, options: &[&str]) -> Option<Verdict> {
        let mut command = Command::new(tool("oclgrind"));
        command.current_dir(folder).args(["--data-races", "--max-errors", "100000"]).arg(host());
        command.args([file, &format!("-cl-kernel-arg-info {}", options.join(" ")), &self.kernel]);
        command.args([self.size[0], self.size[1], self.groups].map(|number| number.to_string()));
        let output = Output::of(
            command.args(self.arguments.iter().map(|(name, value)| format!("{name}={value}"))),
        );
        Some(Verdict {
            has_race: output.stderr.contains("data race"),
            has_invalid_access: output.stderr.contains("Invalid "),
            has_divergence: output.stderr.contains("divergence"),
            milliseconds: output.stdout.trim().parse().ok()?,
        })
    }
}

/// Those of darktable and silx, each with one small work-group and arguments that suit most kernels.
pub fn real_kernels() -> Vec<RealKernel> {
    let head = Regex::new(r"kernel\s+void\s+(\w+)\s*\(([^{]*)\)\s*\{").unwrap();
    let integer = Regex::new(r"\bu?int\s+(\w+)\s*(?:,|$)").unwrap();
    let barrier = Regex::new(r"(?m)^[ \t]*barrier\s*\([^;]*\)").unwrap();
    let mut kernels = Vec::new();
    for name in ["darktable", "silx"] {
        for file in corpus::named(name).programs() {
            let text = std::fs::read_to_string(corpus::named(name).root().join(&file)).unwrap();
            for found in head.captures_iter(&text) {
                let start = found.get(0).unwrap().end();
                let body = text[start..].split("\n}").next().unwrap();
                let value = |name: &str| {
                    let is_extent = ["width", "height", "size"]
                        .iter()
                        .any(|part| name.to_lowercase().contains(part));
                    if is_extent || name.len() == 1 { 64 } else { 2 }
                };
                let arguments = integer
                    .captures_iter(found[2].trim())
                    .map(|found| (found[1].into(), value(&found[1])));
                let size = match [0, 1].map(|axis| body.contains(&format!("get_local_id({axis})")))
                {
                    [true, true] => [8, 8],
                    [false, true] => [1, 64],
                    _ => [64, 1],
                };
                kernels.push(RealKernel {
                    corpus: corpus::named(name),
                    file: file.clone(),
                    launch: Launch {
                        kernel: found[1].into(),
                        size,
                        groups: 1,
                        arguments: arguments.collect(),
                    },
                    barriers: barrier
                        .find_iter(body)
                        .map(|call| start + call.start()..start + call.end())
                        .collect(),
                });
            }
        }
    }
    // That one follows a list of commands, which made-up inputs never end.
    kernels
        .retain(|kernel| !kernel.barriers.is_empty() && kernel.launch.kernel != "vng_interpolate");
    kernels
}
