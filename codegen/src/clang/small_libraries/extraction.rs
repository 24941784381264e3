//! Has any compiler cut its own libraries down: it links them into the whole program, and that
//! module then serves as the library. This takes about half as long as a build.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use regex::Regex;
use rustc_hash::FxBuildHasher;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::semantic::ItemSet;

use super::names::library_names;
use crate::clang::engine::{Engine, Link, Product, Run, cannot_write};
use crate::compiler::BuildRequest;
use crate::kernel::Detail;
use crate::process::{Failure, ScratchFile};

const MOST_KEPT: usize = 8;

#[derive(Default)]
pub(in crate::clang) struct Extractor {
    /// The latest first.
    extracts: Mutex<Vec<Arc<Extract>>>,
    is_working: Mutex<()>,
}

struct Extract {
    main: PathBuf,
    /// Of the compiler, its libraries, the GPU and the options.
    key: u64,
    names: BTreeSet<String>,
    /// `None` where this compiler cannot make one.
    file: Option<ScratchFile>,
}

fn key(engine: &dyn Engine, whole: &Link, request: &BuildRequest) -> Result<u64, Failure> {
    let options = &request.unit.profile.options;
    let tools = (engine.stamp()?, whole.libraries.versions()?);
    Ok(FxBuildHasher.hash_one((tools, request.target(), options)))
}

impl Extractor {
    fn find(
        &self,
        request: &BuildRequest,
        key: u64,
        names: &BTreeSet<String>,
    ) -> Option<Arc<Extract>> {
        let serves = |extract: &&Arc<Extract>| {
            (&extract.main, extract.key) == (&request.unit.expanded.main.path, key)
                && (extract.file.is_none() || names.is_subset(&extract.names))
        };
        self.extracts.lock().iter().find(serves).cloned()
    }

    pub fn get(
        &self,
        engine: &dyn Engine,
        whole: Link,
        request: &BuildRequest,
        reach: &Reach,
        kept: &ItemSet,
    ) -> Result<Option<Link>, Failure> {
        let found = self.find(
            request,
            key(engine, &whole, request)?,
            &library_names(request.unit, reach, kept),
        );
        Ok(found.and_then(|extract| {
            let files = vec![extract.file.as_ref()?.path.clone()];
            Some(Link { libraries: whole.libraries, files, copies: vec![extract] })
        }))
    }

    pub fn make(
        &self,
        engine: &dyn Engine,
        request: &BuildRequest,
        reach: &Reach,
    ) -> Result<(), Failure> {
        let Some(_turn) = self.is_working.try_lock() else { return Ok(()) };
        let whole = engine.link(request)?;
        let (key, names) = (
            key(engine, &whole, request)?,
            library_names(request.unit, reach, &reach.from_kernels()),
        );
        if self.find(request, key, &names).is_some() {
            return Ok(());
        }
        let request = &BuildRequest { detail: Detail::NONE, ..*request };
        let make = || {
            let ran = engine.run(&Run {
                request,
                product: Product::LinkedIr,
                kept: None,
                libraries: &whole.files,
            })?;
            match (ran.is_success, ran.output.is_empty()) {
                (true, false) => engine.bitcode(request, &as_library(&ran.text())).map(Some),
                (true, true) => Ok(Some(Vec::new())),
                (false, _) => Ok(None),
            }
        };
        let bitcode = match make() {
            Ok(Some(bitcode)) => bitcode,
            // Each edit would meet these again.
            Err(Failure::Crashed { .. } | Failure::OverLimit { .. }) => Vec::new(),
            outcome => return outcome.map(drop),
        };
        let file = (!bitcode.is_empty()).then(|| ScratchFile::holding(&bitcode)).transpose();
        let main = request.unit.expanded.main.path.clone();
        let extract = Arc::new(Extract { main, key, names, file: file.map_err(cannot_write)? });
        let mut extracts = self.extracts.lock();
        extracts.insert(0, extract);
        extracts.truncate(MOST_KEPT);
        Ok(())
    }

    pub fn forget(&self, request: &BuildRequest) {
        self.extracts.lock().retain(|extract| extract.main != request.unit.expanded.main.path);
    }
}

/// Makes the libraries' functions public again, and drops what a linker would copy unasked.
fn as_library(module: &str) -> String {
    static FUNCTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(define )internal( [^@\n]*@_[_Z])").unwrap());
    static ALIAS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(@_[_Z]\S* = )internal( [a-z_ ]*alias )").unwrap());
    static ALWAYS_COPIED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(@llvm\.(compiler\.)?used |module asm |!llvm\.printf\.fmts ).*").unwrap()
    });
    let public = FUNCTION.replace_all(module, "${1}linkonce_odr$2");
    ALWAYS_COPIED.replace_all(&ALIAS.replace_all(&public, "${1}linkonce_odr$2"), "").into()
}
