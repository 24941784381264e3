//! The order in which the workspace's threads run the steps, with a compiler that can be held.

use std::sync::Arc;

use wavelens_codegen::Detail;

use super::*;
use crate::disk::Files;
use crate::pipeline::testing::{Scripted, program, summary};

struct Deaf;

impl Listener for Deaf {
    fn notify(&self, _: Event) {}

    fn wants_status(&self) -> bool {
        true
    }

    fn show_progress(&self, _: usize, pass: &mut dyn FnMut(&dyn Fn(usize))) {
        pass(&|_| {});
    }
}

struct Fixture {
    compiler: Arc<Scripted>,
    workspace: Arc<Workspace>,
    document: Arc<Document>,
    folder: tempfile::TempDir,
}

impl Fixture {
    async fn open(text: String) -> Self {
        let (compiler, folder) = (Arc::new(Scripted::default()), tempfile::tempdir().unwrap());
        std::fs::write(folder.path().join("value.h"), "#define VALUE 1\n").unwrap();
        let project = Project::new(Files::live(), 1 << 20);
        let workspace = Workspace::new(project, Arc::default(), Arc::new(Deaf), || {});
        workspace.configure(|settings| {
            settings.compilers = compiler.chosen();
            true
        });
        let document =
            workspace.open("k".into(), folder.path().join("k.cl"), DocumentKind::OpenCl, 1, text);
        let fixture = Self { compiler, workspace, document, folder };
        fixture.settle().await;
        fixture
    }

    fn reader(&self) -> Reader {
        self.workspace.reader(&self.document)
    }

    fn edit(&self, text: String) {
        let old = self.document.current();
        self.workspace.edit(&self.document, old.version + 1, old.source().edited(text));
    }

    async fn settle(&self) -> Status {
        self.reader().status(true).await.unwrap()
    }

    async fn shown(&self, until: Until<'_>) -> String {
        summary(&self.reader().figures_when(until, None, Detail::NONE).await.unwrap().kernels)
    }

    fn baseline(&self) -> Option<u32> {
        Some(self.reader().baseline(&self.document.current())?.kernels[0].resources.vgprs)
    }
}

#[tokio::test]
async fn opening_compiles_once_for_the_figures_and_the_baseline() {
    let fixture = Fixture::open(program(&[1, 2])).await;
    assert_eq!(fixture.compiler.take_log(), ["build", "lines"]);
    assert_eq!(
        (fixture.shown(Until::Analysed).await, fixture.baseline()),
        ("a 1, b 2".into(), Some(1))
    );
}

#[tokio::test]
async fn a_file_that_meets_a_limit_is_not_compiled_again_for_its_baseline() {
    let fixture = Fixture::open(program(&[999])).await;
    assert_eq!((fixture.compiler.take_log(), fixture.baseline()), (vec!["build".into()], None));
}

#[tokio::test]
async fn a_preview_comes_while_the_reference_build_runs() {
    let fixture = Fixture::open(program(&[1, 2])).await;
    fixture.compiler.hold(true);
    fixture.edit(program(&[1, 3]));
    assert_eq!(fixture.shown(Until::Previewed("b")).await, "a 1 provisional, b 3 provisional");
    assert!(fixture.reader().status(false).await.unwrap().stage == Stage::Compiling);
    fixture.compiler.hold(false);
    assert_eq!(fixture.shown(Until::Built).await, "a 1, b 3");
}

#[tokio::test]
async fn an_undo_to_the_saved_text_compiles_nothing() {
    let fixture = Fixture::open(program(&[1])).await;
    fixture.edit(program(&[2]));
    fixture.settle().await;
    fixture.compiler.take_log();
    fixture.edit(program(&[1]));
    assert_eq!(fixture.shown(Until::Built).await, "a 1");
    let log = fixture.compiler.take_log();
    assert!(log.iter().all(|compile| compile == "lines"), "{log:?}");
}

#[tokio::test]
async fn a_save_during_a_compile_becomes_the_baseline() {
    let fixture = Fixture::open(program(&[1])).await;
    fixture.compiler.hold(true);
    fixture.edit(program(&[2]));
    fixture.workspace.saved(&fixture.document);
    fixture.edit(program(&[3]));
    fixture.reader().analysed().await.unwrap();
    assert_eq!(fixture.baseline(), None);
    fixture.compiler.hold(false);
    fixture.settle().await;
    assert_eq!((fixture.shown(Until::Built).await, fixture.baseline()), ("a 3".into(), Some(2)));
}

#[tokio::test]
async fn a_change_on_disk_shows_at_the_next_read() {
    let text = "#include \"value.h\"\nkernel void a(global int *p) { *p = VALUE; }";
    let fixture = Fixture::open(text.into()).await;
    fixture.compiler.hold(true);
    std::fs::write(fixture.folder.path().join("value.h"), "#define VALUE 2\n").unwrap();
    let shown = fixture.shown(Until::Analysed).await;
    assert!(["a 1 stale", "a 2 provisional"].contains(&&*shown), "{shown}");
    fixture.compiler.hold(false);
    assert_eq!(fixture.shown(Until::Built).await, "a 2");
}

#[tokio::test]
async fn a_panic_or_a_close_ends_the_wait() {
    let fixture = Fixture::open(program(&[1])).await;
    fixture.edit(program(&[777]));
    assert_eq!(fixture.reader().status(true).await.err(), Some(Interruption::Panicked));
    fixture.edit(program(&[2]));
    assert_eq!(fixture.shown(Until::Built).await, "a 2");
    fixture.workspace.close("k");
    assert_eq!(fixture.reader().status(true).await.err(), Some(Interruption::Closed));
}
