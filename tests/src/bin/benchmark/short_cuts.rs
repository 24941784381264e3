//! What each of a preview's short cuts saves, and how often a preview is wrong.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use wavelens_analysis::Program;
use wavelens_analysis::gpu::GpuId;
use wavelens_codegen::{BuildRequest, Cancel, Compiler, Compilers, Detail, LLVM, Limits, Programs};
use wavelens_tests::{binary, corpus};

use crate::session::{Case, GPU, milliseconds};
use crate::table::median;

const ROUNDS: usize = 5;

fn clang(worker: PathBuf) -> Arc<dyn Compiler> {
    Compilers::new(Programs { worker, llvm_folder: None }).choose(LLVM, None)
}

fn request<'a>(program: &'a Program, cancel: &'a Cancel, detail: Detail) -> BuildRequest<'a> {
    let (unit, limits) = (program.active(), Limits::default());
    BuildRequest {
        unit,
        gpu: GpuId::ACTIVE,
        detail,
        unsaved: &[],
        device_libraries: None,
        limits,
        cancel,
    }
}

pub fn run(cases: &[Case]) {
    let (worker, cancel) = (binary().with_file_name("wavelens-worker"), Cancel::default());
    println!(
        "| File | Preview | Without a waiting clang | With whole libraries | With every body |\n|---|---|---|---|---|"
    );
    for case in cases.iter().filter(|case| !case.is_header() && !case.is_held_out) {
        let program = corpus::analyse(case.folder.path(), case.file, GPU, &case.corpus.options());
        let request = request(&program, &cancel, Detail::LINES);
        let kernels: Vec<String> =
            request.unit.kernels().map(|kernel| kernel.decl.name_text().to_string()).collect();
        let edited = &kernels[kernels.len() / 2..][..1];
        let time = |worker: PathBuf, has_spares: bool, work: &dyn Fn(&dyn Compiler)| {
            let clang = clang(worker);
            work(&*clang);
            median(ROUNDS, |_| {
                if has_spares {
                    clang.prepare(&request);
                    std::thread::sleep(Duration::from_millis(150));
                }
                milliseconds(|| work(&*clang))
            })
        };
        let preview = |clang: &dyn Compiler| {
            assert_eq!(clang.preview(&request, edited).unwrap().kernels.len(), 1)
        };
        // Without its worker, a preview links the whole libraries, as the reference build does.
        println!(
            "| {} | {:.0} | {:.0} | {:.0} | {:.0} |",
            case.file,
            time(worker.clone(), true, &preview),
            time(worker.clone(), false, &preview),
            time(PathBuf::new(), true, &preview),
            time(worker.clone(), true, &|clang| assert!(
                clang.build(&request).unwrap().is_accepted
            )),
        );
    }

    let (clang, darktable) = (clang(worker), &cases[0].corpus);
    let (mut all, mut wrong, mut unplaced) = (0, 0, 0);
    for file in darktable.programs() {
        let program = corpus::analyse(&darktable.root(), &file, GPU, &darktable.options());
        let [plain, placed] = [Detail::NONE, Detail::LINES]
            .map(|detail| clang.build(&request(&program, &cancel, detail)).unwrap());
        for exact in &plain.kernels {
            let alone = std::slice::from_ref(&exact.name);
            let preview = clang.preview(&request(&program, &cancel, Detail::LINES), alone).unwrap();
            all += 1;
            wrong += u32::from(preview.kernels[0].resources != exact.resources);
            unplaced +=
                u32::from(exact.annotated_by(placed.kernel(&exact.name).unwrap()).is_none());
        }
    }
    println!(
        "\nOf darktable's {all} kernels, {wrong} have other figures in a preview, and {unplaced} other code with line tables.\n"
    );
}
