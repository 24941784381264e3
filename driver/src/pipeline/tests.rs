//! The steps, called by hand in the orders that threads can give them.

use std::path::Path;
use std::sync::Arc;

use wavelens_analysis::gpu::GpuId;
use wavelens_analysis::text::SourceFile;
use wavelens_codegen::Detail;

use super::testing::{Scripted, program, summary};
use super::*;
use crate::disk::Files;
use crate::figures::Figures;
use crate::project::{AnalysisRequest, Project};

struct Fixture {
    compiler: Arc<Scripted>,
    project: Project,
    pipeline: Pipeline,
}

impl Fixture {
    /// With the reference build of `numbers` done.
    fn built(numbers: &[u32]) -> Self {
        let compiler = Arc::new(Scripted::default());
        let project = Project::new(Files::live(), 1 << 20);
        let fixture = Self { compiler, project, pipeline: Pipeline::default() };
        reference::build(fixture.run(&fixture.snapshot(&program(numbers))), GpuId::ACTIVE, &[]);
        assert_eq!(fixture.compiler.take_log(), ["build"]);
        fixture
    }

    fn snapshot(&self, text: &str) -> Arc<Snapshot> {
        let path = Path::new("/no such folder/k.cl");
        let request = AnalysisRequest::new(path, SourceFile::new(path, text.into()), Vec::new());
        Snapshot::new(
            0,
            AnalysisRequest { includer: Some(path.into()), ..request.by(self.compiler.chosen()) },
        )
    }

    fn run<'a>(&'a self, snapshot: &'a Arc<Snapshot>) -> Run<'a> {
        Run { project: &self.project, pipeline: &self.pipeline, snapshot }
    }
}

fn shown(run: Run) -> String {
    summary(&run.figures(GpuId::ACTIVE).kernels)
}

#[test]
fn an_edited_kernel_is_stale_then_provisional_then_exact() {
    let fixture = Fixture::built(&[1, 2]);
    let edited = fixture.snapshot(&program(&[1, 5, 7]));
    let run = fixture.run(&edited);
    assert_eq!(shown(run), "a 1 provisional, b 2 stale, c compiling");
    preview::edited(run, GpuId::ACTIVE);
    assert_eq!(shown(run), "a 1 provisional, b 5 provisional, c 7 provisional");
    reference::build(run, GpuId::ACTIVE, &[]);
    assert_eq!(shown(run), "a 1, b 5, c 7");
    assert_eq!(fixture.compiler.take_log(), ["preview b c", "build"]);
}

#[test]
fn the_reference_build_sees_what_the_token_hashes_miss() {
    let fixture = Fixture::built(&[1]);
    let edited = fixture.snapshot(&(program(&[1]) + "// really 9"));
    let run = fixture.run(&edited);
    preview::edited(run, GpuId::ACTIVE);
    assert_eq!(shown(run), "a 1 provisional");
    reference::build(run, GpuId::ACTIVE, &[]);
    preview::edited(run, GpuId::ACTIVE);
    assert_eq!(shown(run), "a 9");
}

#[test]
fn a_late_result_of_an_older_text_is_dropped() {
    let fixture = Fixture::built(&[1]);
    let (older, newer) = (fixture.snapshot(&program(&[2])), fixture.snapshot(&program(&[3])));
    preview::edited(fixture.run(&newer), GpuId::ACTIVE);
    reference::build(fixture.run(&older), GpuId::ACTIVE, &[]);
    assert_eq!(shown(fixture.run(&newer)), "a 3 provisional");
    assert_eq!(shown(fixture.run(&older)), "a compiling");
}

#[test]
fn the_same_bytes_are_not_compiled_again_unless_the_compiler_changes() {
    let fixture = Fixture::built(&[1]);
    let same = fixture.snapshot(&program(&[1]));
    reference::build(fixture.run(&same), GpuId::ACTIVE, &[]);
    assert_eq!((shown(fixture.run(&same)), fixture.compiler.take_log()), ("a 1".into(), vec![]));

    *fixture.compiler.version.lock() += 1;
    assert!(fixture.run(&same).is_outdated());
    assert_eq!(shown(fixture.run(&same)), "a 1 stale");
    reference::build(fixture.run(&fixture.snapshot(&program(&[1]))), GpuId::ACTIVE, &[]);
    assert_eq!(fixture.compiler.take_log(), ["build"]);
}

#[test]
fn a_kernel_that_crashes_the_compiler_costs_the_others_only_their_exactness() {
    let fixture = Fixture::built(&[1]);
    let edited = fixture.snapshot(&program(&[4, 5, 666, 7]));
    reference::build(fixture.run(&edited), GpuId::ACTIVE, &[]);
    assert_eq!(
        shown(fixture.run(&edited)),
        "a 4 provisional, b 5 provisional, c no figures: clang crashed, d 7 provisional"
    );
    let diagnostics = fixture.run(&edited).diagnostics();
    assert!(
        matches!(&diagnostics[..], [only] if only.code == "compiler-crash" && only.range.text() == "c")
    );
}

#[test]
fn a_kernel_past_a_limit_is_left_alone_until_it_or_a_directive_changes() {
    let fixture = Fixture::built(&[1, 2]);
    let compiles_for = |text: String| {
        let edited = fixture.snapshot(&text);
        preview::edited(fixture.run(&edited), GpuId::ACTIVE);
        reference::build(fixture.run(&edited), GpuId::ACTIVE, &[]);
        fixture.compiler.take_log()
    };
    assert_eq!(compiles_for(program(&[1, 999])), ["preview b"]);
    assert_eq!(compiles_for(program(&[3, 999])), ["preview a"]);
    assert_eq!(compiles_for(program(&[3, 999]) + "#define N 2"), ["preview b"]);
    assert_eq!(compiles_for(program(&[3, 4])), ["preview b", "build"]);
}

#[test]
fn a_program_that_is_not_compiled_says_why() {
    let fixture = Fixture::built(&[1]);
    let edited = fixture.snapshot(&format!("#include \"gone.h\"\n{}", program(&[2, 3])));
    reference::build(fixture.run(&edited), GpuId::ACTIVE, &[]);
    let shown = shown(fixture.run(&edited));
    assert!(
        shown.starts_with("a 1 stale: ")
            && shown.contains("b no figures: ")
            && shown.contains("gone.h"),
        "{shown}"
    );
    assert!(fixture.compiler.take_log().is_empty());
}

#[test]
fn lines_are_taken_only_from_a_build_with_the_same_code() {
    let fixture = Fixture::built(&[1]);
    let first = fixture.snapshot(&program(&[1, 555]));
    let has_lines = |run: Run| {
        reference::ask_for(run, GpuId::ACTIVE, Detail::LINES);
        preview::edited(run, GpuId::ACTIVE);
        reference::build(run, GpuId::ACTIVE, &[]);
        reference::annotate(run, GpuId::ACTIVE);
        assert!(run.has_built(GpuId::ACTIVE, Detail::LINES));
        run.figures(GpuId::ACTIVE)
            .current()
            .map(|(kernel, _)| kernel.detail.lines)
            .collect::<Vec<_>>()
    };
    assert_eq!(has_lines(fixture.run(&first)), [true, false]);
    assert_eq!(shown(fixture.run(&first)), "a 1, b 555");

    // The other kernel keeps its lines, and the preview has those of the edited one.
    fixture.compiler.take_log();
    assert_eq!(has_lines(fixture.run(&fixture.snapshot(&program(&[1, 2])))), [true, true]);
    assert_eq!(fixture.compiler.take_log(), ["preview b", "build"]);
}

#[test]
fn in_any_order_of_steps_an_exact_figure_is_the_reference_builds() {
    let (mut random, mut exact) = (fastrand::Rng::with_seed(14), 0);
    let fixture = Fixture::built(&[1, 1]);
    let mut snapshots = Vec::new();
    for _ in 0..3000 {
        if snapshots.is_empty() || random.u32(0..5) == 0 {
            let numbers =
                [(); 2].map(|()| if random.u32(0..20) == 0 { 666 } else { random.u32(1..4) });
            let really = random.bool().then(|| random.u32(4..6));
            let text = program(&numbers)
                + &really.map(|number| format!("// really {number}")).unwrap_or_default();
            snapshots
                .push((fixture.snapshot(&text), numbers.map(|number| really.unwrap_or(number))));
        }
        let recent = &snapshots[snapshots.len().saturating_sub(3)..];
        let run = fixture.run(&recent[random.usize(..recent.len())].0);
        match random.u32(0..4) {
            0 => preview::edited(run, GpuId::ACTIVE),
            1 => reference::build(run, GpuId::ACTIVE, &[]),
            2 => drop(reference::ask_for(run, GpuId::ACTIVE, Detail::LINES)),
            _ => reference::annotate(run, GpuId::ACTIVE),
        }
        let (snapshot, truth) = &recent[random.usize(..recent.len())];
        for (kernel, vgprs) in
            fixture.run(snapshot).figures(GpuId::ACTIVE).kernels.iter().zip(truth)
        {
            if let Figures::Exact(kernel) = &kernel.figures {
                assert_eq!(kernel.resources.vgprs, *vgprs);
                exact += 1;
            }
        }
    }
    assert!(exact > 200, "only {exact} figures were exact");
}
