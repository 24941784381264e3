//! The precompiled header that the runtime gives comgr, up to ROCm 6.
//!
//! It holds declarations and macros, but reads each macro's spelling from clang's opencl-c-base.h. In
//! conda-forge's packages that file is missing and its recorded name is damaged, so a program fails at
//! its first `M_PI_F`. There a stand-in takes the file's place, and the macros are defined again from
//! our tables. The rest of the header, and so what is predefined, stays as the driver has it.

use std::fmt::Write;
use std::io;
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use wavelens_analysis::gpu::known_macros;
use wavelens_analysis::options::{BuildOptions, MacroOption};

use crate::libraries::bitstream;
use crate::process::ScratchFile;

const CONTROL_BLOCK: u64 = 15;
const INPUT_FILES_BLOCK: u64 = 16;

pub(super) struct Header {
    pub file: ScratchFile,
    stand_in: Option<ScratchFile>,
}

impl Header {
    pub fn new(mut bytes: Vec<u8>) -> io::Result<Self> {
        let mut stand_in = None;
        if let Some((name, size)) = missing_input(&bytes) {
            let file = ScratchFile::holding(&vec![b'1'; size])?;
            // Leading slashes change no path, so the name keeps its length and nothing moves.
            let padded = format!("{:/>1$}", file.path.display(), name.len());
            if padded.len() == name.len() {
                bytes[name].copy_from_slice(padded.as_bytes());
                stand_in = Some(file);
            }
        }
        Ok(Self { file: ScratchFile::holding(&bytes)?, stand_in })
    }

    pub fn has_stand_in(&self) -> bool {
        self.stand_in.is_some()
    }
}

/// Where the name of opencl-c-base.h lies, and that file's size, if there is no such file.
fn missing_input(header: &[u8]) -> Option<(Range<usize>, usize)> {
    let control = bitstream::blocks(header).find(|block| block.id == CONTROL_BLOCK)?;
    let inputs = control.contents()?.1.into_iter().find(|block| block.id == INPUT_FILES_BLOCK)?;
    inputs.records()?.into_iter().find_map(|record| {
        let (place, size) = (record.blob?, record.operands.get(1)?.value);
        let name = String::from_utf8_lossy(&header[place.clone()]);
        let is_missing =
            name.matches("opencl-c-base.h").count() == 1 && !Path::new(&*name).is_file();
        (is_missing && size < 1 << 20).then_some((place, size as usize))
    })
}

/// Directives that define the header's macros again. `own` are those that the compiler makes itself.
pub(super) fn restored_macros(own: &FxHashSet<String>, options: &BuildOptions) -> String {
    let given = options.macros.iter().filter_map(|option| match option {
        MacroOption::Define(text) | MacroOption::Undefine(text) => text.split(['=', '(']).next(),
    });
    let (given, mut text) = (given.collect_vec(), String::new());
    for (name, definition) in known_macros().unique_by(|(name, _)| *name) {
        if !own.contains(name) && !given.contains(&name) {
            let _ = writeln!(text, "#ifdef {name}\n#undef {name}\n#define {definition}\n#endif");
        }
    }
    text
}
