//! A temporary folder that goes with the server, even when that is killed outright.
//!
//! A small second process makes the folder, and removes it when the server's pipe closes.

use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use wavelens_driver::disk::canonical;

pub struct PrivateFolder {
    pub path: PathBuf,
    keeper: Child,
}

impl PrivateFolder {
    pub fn new() -> io::Result<Self> {
        let mut command = Command::new(wavelens_codegen::own_program()?);
        command.arg("keep-folder").stdin(Stdio::piped()).stdout(Stdio::piped());
        // A signal to the editor's whole group must not reach it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut folder = Self { path: PathBuf::new(), keeper: command.spawn()? };
        let mut answer = String::new();
        BufReader::new(folder.keeper.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?)
            .read_line(&mut answer)?;
        folder.path =
            serde_json::from_str::<Result<_, String>>(&answer)?.map_err(io::Error::other)?;
        Ok(folder)
    }
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.keeper.wait();
    }
}

/// The second process.
pub fn keep_folder() -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("wavelens-").tempdir();
    let answer =
        folder.as_ref().map(|folder| canonical(folder.path())).map_err(ToString::to_string);
    writeln!(io::stdout(), "{}", serde_json::to_string(&answer)?)?;
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
