//! The library files that a clang program links.

use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavelens_analysis::options::Standard;

use crate::clang::engine::{Engine, Link, cannot_write};
use crate::compiler::BuildRequest;
use crate::libraries::{Libraries, RenamedLibraries, controls};
use crate::process::{Failure, ScratchFile};

#[derive(Default)]
pub(super) struct Linker {
    renamed: RenamedLibraries,
    /// Controls that the libraries lack, by their IR.
    made: Mutex<FxHashMap<String, Arc<ScratchFile>>>,
}

impl Linker {
    /// `renames` gives the functions on generic pointers clang 22's names.
    pub fn whole(
        &self,
        engine: &dyn Engine,
        request: &BuildRequest,
        renames: bool,
    ) -> Result<Link, Failure> {
        let libraries = engine.libraries(request.target(), request.device_libraries)?;
        let mut link = Link { files: libraries.files(), libraries, copies: Vec::new() };
        if renames {
            for (file, version) in link.files.iter_mut().zip(link.libraries.versions()?) {
                let renamed = self.renamed.get(&version)?;
                *file = renamed.path().into();
                link.copies.push(renamed);
            }
        }
        let Libraries::Rocm(folder) = &link.libraries else { return Ok(link) };
        let (shipped, lacking): (Vec<_>, Vec<_>) =
            controls(request.target(), &request.unit.profile.options)
                .into_iter()
                .partition(|control| folder.join(&control.file).is_file());
        link.files.extend(shipped.iter().map(|control| folder.join(&control.file)));
        if !lacking.is_empty() {
            let made = self.make(
                engine,
                request,
                lacking.iter().map(|control| &control.definition).join(""),
            )?;
            link.files.push(made.path.clone());
        }
        Ok(link)
    }

    fn make(
        &self,
        engine: &dyn Engine,
        request: &BuildRequest,
        ir: String,
    ) -> Result<Arc<ScratchFile>, Failure> {
        if let Some(known) = self.made.lock().get(&ir) {
            return Ok(known.clone());
        }
        let bitcode = engine.bitcode(request, &ir)?;
        let file = Arc::new(ScratchFile::holding(&bitcode).map_err(cannot_write)?);
        Ok(self.made.lock().entry(ir).or_insert(file).clone())
    }
}

pub(super) fn has_generic_pointers(request: &BuildRequest) -> bool {
    request.unit.profile.options.standard >= Standard::Cl20
}
