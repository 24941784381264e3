//! Runs clang on probe programs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use regex::Regex;

use crate::table::STANDARDS;

pub struct Clang {
    program: PathBuf,
    resource_folder: PathBuf,
}

pub struct Answer {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Clang {
    pub fn new(program: &Path) -> Result<Self> {
        let mut clang = Self { program: program.into(), resource_folder: PathBuf::new() };
        clang.resource_folder = clang.run(&["-print-resource-dir"], "")?.stdout.trim().into();
        Ok(clang)
    }

    pub fn run(&self, arguments: &[&str], source: &str) -> Result<Answer> {
        let mut child = Command::new(&self.program)
            .args(arguments)
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot run {}", self.program.display()))?;
        // A clang that rejects its arguments leaves without reading.
        let _ = child.stdin.take().context("no stdin")?.write_all(source.as_bytes());
        let output = child.wait_with_output()?;
        Ok(Answer {
            succeeded: output.status.success(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        })
    }

    pub fn compile(
        &self,
        gpu: &str,
        standard: usize,
        more: &[&str],
        source: &str,
    ) -> Result<Answer> {
        let triple = if gpu.starts_with("gfx") { "amdgcn-amd-amdhsa" } else { "r600" };
        let cpu = format!("-mcpu={gpu}");
        let standard = format!("-cl-std={}", STANDARDS[standard]);
        let mut arguments = vec!["-x", "cl", "-target", triple, &cpu, &standard];
        arguments.extend(["-O3", "-nogpulib", "-w", "-ferror-limit=0", "-fno-crash-diagnostics"]);
        arguments.extend(["-fno-caret-diagnostics", "-fno-spell-checking"]);
        if gpu.starts_with("gfx") {
            // ROCm's runtime reports this extension, which clang leaves off.
            arguments.extend(["-Xclang", "-cl-ext=+cl_khr_depth_images"]);
        }
        arguments.extend(more);
        arguments.push("-");
        self.run(&arguments, source)
    }

    /// One of clang's own OpenCL headers.
    pub fn header(&self, name: &str) -> Result<String> {
        read(&self.resource_folder.join("include").join(name))
    }

    /// One of the definition files that libclang's development package installs.
    pub fn definitions(&self, name: &str) -> Result<String> {
        read(&self.resource_folder.join("../../../include/clang/Basic").join(name))
    }
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The first group of each match, without repeats.
pub fn captured(pattern: &str, text: &str) -> Result<Vec<String>> {
    use itertools::Itertools;
    Ok(Regex::new(pattern)?.captures_iter(text).map(|hit| hit[1].to_owned()).unique().collect())
}

/// The lines of the probe that drew an error, counted from 0.
pub fn failed_lines(answer: &Answer) -> Result<Vec<usize>> {
    let lines = captured(r"(?m)^<stdin>:(\d+):\d+: error", &answer.stderr)?;
    lines.iter().map(|line| Ok(line.parse::<usize>()? - 1)).collect()
}
