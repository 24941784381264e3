//! What the tests and the benchmark share: the built product, real kernels, clang and an LSP client.

pub mod altered_libraries;
pub mod builtin_calls;
pub mod client;
pub mod corpus;
pub mod oclgrind;
pub mod reference;
mod tools;
pub mod views;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

pub use tools::{binary, cargo, comgr, llvm_tool, tool};

/// A kernel that keeps LLVM busy until a limit stops it.
pub const SLOW: &str = "kernel void slow(global int *p) {\n#pragma unroll 1000000\n\
    for (int i = 1; i < 1000000; i++) p[i] += p[i + 1] / i;\n}\n";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Whether to take far more cases than `make test` has time for.
pub fn is_full_run() -> bool {
    std::env::var_os("WAVELENS_FULL").is_some()
}

/// `every` by default, and 1 in a full run.
pub fn stride(every: usize) -> usize {
    if is_full_run() { 1 } else { every }
}

/// Waits for something that happens by itself, and fails if it never does.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        match look() {
            Some(found) => return found,
            None => std::thread::sleep(std::time::Duration::from_millis(20)),
        }
    }
    panic!("it never happened")
}

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not JSON: {}{}", self.stdout, self.stderr))
    }
}

pub fn wavelens(
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
) -> Output {
    Output::of(Command::new(binary()).current_dir(folder).args(arguments))
}

/// The name and bytes of each file at any depth, in order, apart from git's.
fn files_under(root: &Path) -> Vec<(String, Vec<u8>)> {
    let read = |name: String| (name.clone(), std::fs::read(root.join(name)).unwrap());
    names_under(root).into_iter().map(read).collect()
}

fn names_under(root: &Path) -> Vec<String> {
    let (mut names, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if !path.is_dir() {
                names.push(path.strip_prefix(root).unwrap().to_string_lossy().into_owned());
            } else if !path.ends_with(".git") {
                folders.push(path);
            }
        }
    }
    names.sort();
    names
}

/// A temporary project.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("project é ").tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn copy_of(root: &Path) -> Self {
        let folder = Self::with(&[]);
        files_under(root).iter().for_each(|(name, bytes)| folder.write(name, bytes));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// A file, or a folder with all that it holds.
    pub fn remove(&self, name: &str) {
        let path = self.path().join(name);
        if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) }
            .unwrap();
    }

    /// Without the user's configuration, which may sign commits or run hooks.
    pub fn git(&self, arguments: &str) {
        let mut git = Command::new(tool("git"));
        git.current_dir(self.path()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]);
        let output = Output::of(git.args(arguments.split(' ')));
        assert_eq!(output.status, 0, "git {arguments}: {}", output.stderr);
    }

    pub fn commit(&self) {
        self.git("add --all");
        self.git("commit --allow-empty --message more");
    }

    /// `arguments` are split at spaces.
    pub fn run(&self, arguments: &str) -> Output {
        wavelens(self.path(), arguments.split(' '))
    }

    /// Each diagnostic as `file:line code gpus`.
    #[track_caller]
    pub fn check(&self, arguments: &str) -> Vec<String> {
        let summary = |diagnostic: &Value| {
            let gpus: Vec<_> = diagnostic["gpus"]
                .as_array()
                .unwrap()
                .iter()
                .map(|gpu| gpu.as_str().unwrap())
                .collect();
            format!(
                "{}:{} {} {}",
                diagnostic["file"].as_str().unwrap(),
                diagnostic["line"],
                diagnostic["code"].as_str().unwrap(),
                gpus.join(",")
            )
        };
        let output = self.run(&format!("check --format json {arguments}"));
        let diagnostics = output.rows();
        // A run that could check nothing prints no diagnostics either.
        assert!(!diagnostics.is_empty() || output.status == 0, "{}", output.stderr);
        diagnostics.iter().map(summary).collect()
    }
}
