//! Output paths that name a stream, which is written into and never replaced.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

/// How long a FIFO may go without a reader.
const PATIENCE: Duration = Duration::from_secs(5);

#[cfg_attr(not(unix), expect(dead_code, reason = "only Unix gives streams paths"))]
pub enum Stream {
    /// The program's standard output or error, which may be a file that it has written to already.
    Standard(File),
    PipeOrDevice,
}

impl Stream {
    #[cfg(unix)]
    pub fn at(path: &Path) -> Option<Self> {
        use std::os::fd::AsFd;
        use std::os::unix::fs::{FileTypeExt, MetadataExt};

        let target = path.metadata().ok()?;
        let is_target = |file: &File| {
            file.metadata().is_ok_and(|it| (it.dev(), it.ino()) == (target.dev(), target.ino()))
        };
        let standard =
            [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
        let kind = target.file_type();
        let standard = standard.into_iter().flatten().map(File::from).find(is_target);
        standard
            .map(Self::Standard)
            .or((kind.is_fifo() || kind.is_char_device()).then_some(Self::PipeOrDevice))
    }

    #[cfg(not(unix))]
    pub fn at(_: &Path) -> Option<Self> {
        None
    }

    pub fn write(self, path: &Path, text: &str) -> io::Result<()> {
        io::stdout().flush()?;
        let mut file = match self {
            Self::Standard(file) => file,
            Self::PipeOrDevice => {
                let (path, (sender, opened)) = (path.to_owned(), mpsc::channel());
                std::thread::spawn(move || sender.send(File::options().write(true).open(path)));
                opened
                    .recv_timeout(PATIENCE)
                    .map_err(|_| io::Error::other("nothing reads it"))??
            }
        };
        file.write_all(text.as_bytes())
    }
}
