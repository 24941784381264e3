//! Reads the files that clangd is configured with: compile_commands.json and compile_flags.txt.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use serde::Deserialize;
use wavelens_analysis::text::Sources;

use super::{GpuName, Layer, Settings};

#[derive(Deserialize)]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// The parsed commands of each database, with the hash of its text.
#[derive(Default)]
pub(super) struct Databases(DashMap<PathBuf, (u64, Arc<Vec<Command>>)>);

impl Databases {
    pub fn layer(&self, file: &Path, sources: &dyn Sources) -> Option<Layer> {
        file.ancestors().skip(1).find_map(|folder| {
            let from_commands = |name| self.command(&folder.join(name), file, sources);
            let from_flags = || {
                let flags = sources.read(&folder.join("compile_flags.txt"))?;
                Some(layer(
                    flags.text.lines().map(|line| line.trim().to_owned()),
                    folder.into(),
                    None,
                ))
            };
            ["compile_commands.json", "build/compile_commands.json"]
                .into_iter()
                .find_map(from_commands)
                .or_else(from_flags)
        })
    }

    fn command(&self, database: &Path, file: &Path, sources: &dyn Sources) -> Option<Layer> {
        let source = sources.read(database)?;
        let known = self
            .0
            .get(database)
            .filter(|known| known.0 == source.hash)
            .map(|known| known.1.clone());
        let commands = known.unwrap_or_else(|| {
            let commands = serde_json::from_str(&source.text)
                .inspect_err(|error| tracing::warn!("{database:?} is not used: {error}"));
            let commands = Arc::new(commands.unwrap_or_default());
            self.0.insert(database.into(), (source.hash, Arc::clone(&commands)));
            commands
        });
        let folder = |command: &Command| database.with_file_name("").join(&command.directory);
        let is_for_file = |command: &&Command| {
            command.file.file_name() == file.file_name()
                && dunce::canonicalize(folder(command).join(&command.file))
                    .is_ok_and(|path| path == file)
        };
        let command = commands.iter().find(is_for_file)?;
        let words =
            command.arguments.clone().or_else(|| shlex::split(command.command.as_ref()?))?;
        let is_launcher = |word: &String| {
            let name = Path::new(word).file_stem().unwrap_or_default();
            ["ccache", "sccache", "distcc", "icecc", "buildcache"]
                .iter()
                .any(|known| name == *known)
        };
        Some(layer(
            words.into_iter().skip_while(is_launcher).skip(1),
            folder(command),
            Some(&command.file),
        ))
    }
}

/// Drops what only tells a compiler that this is OpenCL, or where to write. The rest meets the allow-list.
fn layer(words: impl Iterator<Item = String>, folder: PathBuf, file: Option<&Path>) -> Layer {
    const PLAIN: &str = "-c -S -xcl -emit-llvm -nogpulib -nogpuinc -nostdlib -cc1 -pipe -fsyntax-only -M -MM \
        -MD -MMD -MP -MG -finclude-default-header -fdeclare-opencl-builtins -cl-no-stdinc -include";
    const PLAIN_STARTS: [&str; 8] =
        ["--target=", "-MF", "-MT", "-MQ", "-Wp,-M", "-fdiagnostics-", "-fcolor-", "--rocm-"];
    const NAMING_GPU: [&str; 3] = ["-mcpu=", "-march=", "--offload-arch="];
    let is_plain = |word: &str| word.is_empty() || PLAIN.split(' ').any(|plain| plain == word);
    let mut settings = Settings::default();
    let mut words = words.peekable();
    while let Some(word) = words.next() {
        let is_other_language =
            word.strip_prefix("-std=").is_some_and(|name| !name.to_lowercase().starts_with("cl"));
        let gpu = match word.as_str() {
            "-mcpu" | "-target-cpu" => words.next(),
            _ => NAMING_GPU.iter().find_map(|start| word.strip_prefix(start)).map(String::from),
        };
        match word.as_str() {
            _ if let Some(name) = gpu => match GpuName::try_from(name.clone()) {
                Ok(gpu) => settings.gpus.push(gpu),
                Err(_) => settings.options.push(format!("-mcpu={name}")),
            },
            "-x" | "-target" | "-triple" | "-MF" | "-MT" | "-MQ" => drop(words.next()),
            "-o" if file.is_some() => drop(words.next()),
            "-include" => {
                words.next_if_eq("-Xclang");
                settings.options.push(word);
            }
            "-Xclang" if words.peek().is_some_and(|next| is_plain(next)) => {}
            _ if is_plain(&word)
                || PLAIN_STARTS.iter().any(|start| word.starts_with(start))
                || is_other_language => {}
            _ if file.is_some_and(|file| {
                !word.starts_with('-') && Path::new(&word).file_name() == file.file_name()
            }) => {}
            _ => settings.options.push(word),
        }
    }
    Layer { settings: Arc::new(settings), folder }
}
