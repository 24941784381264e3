//! A program as bitcode that is linked with the device libraries, and how to compile that.

use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::options::Standard;
use wavelens_analysis::rules::compiler::INLINE_ASSEMBLY;

use crate::back_end::report_failure;
use crate::clang::{Outcome, Output, Run};
use crate::inline_assembly::{REFUSAL, refused_at_file_scope};
use crate::protocol::{Bitcode, Machine};
use crate::{Compiler, Failure, Libraries, SourceHashes, Wanted, libraries};

impl Compiler {
    /// Runs clang on the functions that are true in `kept`. The inner error is the program's.
    pub(crate) fn bitcode(
        &self,
        wanted: &Wanted,
        libraries: &Libraries,
        sources: &SourceHashes,
        kept: &[bool],
    ) -> Result<Result<Arc<Bitcode>, Vec<Diagnostic>>, Failure> {
        let (unit, gpus) = (wanted.unit, GpuSet::only(wanted.gpu));
        let (gpu, options) = (&unit.profile.gpus[wanted.gpu], &unit.profile.options);
        if let Some(range) = refused_at_file_scope(unit) {
            return Ok(Err(vec![INLINE_ASSEMBLY.at(
                range,
                gpus,
                format!("inline assembly: {REFUSAL}"),
            )]));
        }
        let has_generic_pointers = options.standard >= Standard::Cl20;
        // Pipes and enqueue become calls that are not named in the source.
        let can_prune = !sources.is_opaque && options.standard < Standard::Cl20;
        let versions = libraries.versions()?;
        // Pruning also vets the libraries, which a project can choose.
        let needs_worker = can_prune || wanted.device_libraries.is_some();
        let pruned =
            needs_worker.then(|| self.prune(versions.clone(), wanted, sources)).transpose()?;
        let to_rename = versions.iter().filter(|_| has_generic_pointers);
        let renamed: Vec<_> = to_rename.map(|library| self.renamed.get(library)).try_collect()?;
        let files = match pruned.as_ref().filter(|_| can_prune) {
            Some(pruned) => pruned.files.iter().map(|file| file.path.clone()).collect(),
            None if has_generic_pointers => renamed.iter().map(|file| file.path().into()).collect(),
            None => libraries.files(),
        };
        let output = Output::Bitcode { libraries: &files, with_lines: wanted.detail.lines };
        let run = Run { unit, gpus, kept: Some(kept), output };
        let bytes = match self.clang()?.run(&run, wanted.limits, wanted.cancel) {
            Ok(Outcome { output: Some(bytes), .. }) => bytes,
            Ok(Outcome { mut diagnostics, .. }) => {
                diagnostics.retain(|own| own.severity == Severity::Error);
                return Ok(Err(diagnostics));
            }
            Err(failure) => {
                return Ok(Err(vec![report_failure(
                    failure,
                    unit.expanded.main.range(0..0),
                    gpus,
                )?]));
            }
        };
        let modes = gpu
            .modes()
            .map(|mode| format!("{1}{0}", &mode[..mode.len() - 1], &mode[mode.len() - 1..]));
        let wave64 =
            (options.wave64() && gpu.has_mode("wave64")).then(|| "+wavefrontsize64".to_owned());
        let cu_mode = (options.cu_mode() && gpu.is_amdgcn()).then(|| "+cumode".to_owned());
        let machine = Machine {
            triple: gpu.triple().into(),
            cpu: gpu.processor.name.into(),
            features: modes.chain(wave64).chain(cu_mode).join(","),
            level: options.optimisation().into(),
        };
        Ok(Ok(Arc::new(Bitcode { bytes, machine, constants: libraries::constants(gpu, options) })))
    }
}
