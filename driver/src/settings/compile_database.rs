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
        Some(layer(words.into_iter().skip(1), folder(command), Some(&command.file)))
    }
}

/// Drops what only tells a compiler that this is OpenCL, or where to write. The rest meets the allow-list.
fn layer(words: impl Iterator<Item = String>, folder: PathBuf, file: Option<&Path>) -> Layer {
    const PLAIN: [&str; 9] = [
        "",
        "-c",
        "-S",
        "-xcl",
        "-emit-llvm",
        "-nogpulib",
        "-MD",
        "-finclude-default-header",
        "-fdeclare-opencl-builtins",
    ];
    let mut settings = Settings::default();
    let mut words = words.peekable();
    while let Some(word) = words.next() {
        let is_other_language =
            word.strip_prefix("-std=").is_some_and(|name| !name.to_lowercase().starts_with("cl"));
        match word.as_str() {
            "-x" | "-target" => drop(words.next()),
            "-o" | "-MF" | "-MT" if file.is_some() => drop(words.next()),
            "-Xclang" if words.peek().is_some_and(|next| PLAIN.contains(&next.as_str())) => {}
            _ if word.starts_with("-mcpu=") => {
                settings.gpus.extend(GpuName::try_from(word["-mcpu=".len()..].to_owned()))
            }
            _ if PLAIN.contains(&word.as_str())
                || word.starts_with("--target=")
                || is_other_language => {}
            _ if file.is_some_and(|file| {
                !word.starts_with('-') && Path::new(&word).file_name() == file.file_name()
            }) => {}
            _ => settings.options.push(word),
        }
    }
    Layer { settings: Arc::new(settings), folder }
}
