//! Keeps a document for each program in an open host's strings. An edit around one only moves it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::document::{Document, DocumentKind, HostView};
use super::events::Event;
use super::scheduler::{Cause, Task};
use crate::pipeline::Snapshot;
use crate::project::AnalysisRequest;

impl Task {
    /// Of the host's latest text. Whoever asks first reads it; the others wait. `None` once it is closed.
    pub fn host_view(&self) -> Option<Arc<HostView>> {
        let (host, project) = (&self.document, &self.scheduler.project);
        let mut parser = host.hosted.parser.lock();
        let (snapshot, old) = (host.current(), host.hosted.view());
        if host.is_closed() || old.as_ref().is_some_and(|old| Arc::ptr_eq(&old.snapshot, &snapshot))
        {
            return old.filter(|_| !host.is_closed());
        }
        let file = project.read_host(snapshot.source(), &mut parser);
        let requests = project.programs_in(&file, &snapshot.request).into_iter();
        let programs: Vec<_> =
            requests.map(|request| self.follow_program(request, snapshot.version)).collect();
        let earlier = old.iter().flat_map(|old| &old.programs);
        for gone in
            earlier.filter(|program| !programs.iter().any(|kept| Arc::ptr_eq(kept, program)))
        {
            self.scheduler.close(&gone.id);
        }
        let (linked, diagnostics) = Default::default();
        let view = Arc::new(HostView { snapshot, file, programs, linked, diagnostics });
        *host.hosted.view.lock() = Some(view.clone());
        Some(view)
    }

    fn follow_program(&self, request: AnalysisRequest, version: i32) -> Arc<Document> {
        let (scheduler, host, new) = (&self.scheduler, &self.document, request.focus.clone());
        let id = format!("{}#{}", host.id, new.path.display());
        let Some(program) = scheduler.documents.get(&id) else {
            let mut program = Document::new(
                id.clone(),
                host.named.clone(),
                DocumentKind::Embedded,
                Snapshot::new(version, request),
            );
            program.host = Some((host.id.clone(), Arc::downgrade(host)));
            let program = Arc::new(program);
            scheduler.project.files.open(new);
            scheduler.documents.0.insert(id, program.clone());
            scheduler.task(&program).start(Cause::Other, None);
            return program;
        };
        scheduler.supersede(&program, Cause::Typing, |old| {
            let (source, origin) = (old.source(), new.origin()?);
            let is_same = source.hash == new.hash && old.request.from_host == request.from_host;
            if is_same && source.origin()?.certainty == origin.certainty {
                source.set_origin(origin);
                return None;
            }
            let focus = source.edited(new.text.clone());
            focus.set_origin(origin);
            scheduler.project.files.edit(focus.clone());
            let (from_host, lookups) =
                (request.from_host.clone(), old.request.lookups.carried_over());
            Some((version, AnalysisRequest { focus, from_host, lookups, ..old.request.clone() }))
        });
        program
    }

    pub fn check_host(&self) {
        let (project, publisher) = (&self.scheduler.project, &self.scheduler.publisher);
        let Some(view) = self.host_view() else { return };
        view.diagnostics(project);
        publisher.host_diagnostics(&self.document, project);
        self.document.changed.send_replace(());
        publisher.host_status(&self.document, project);
        publisher.settings(project, &self.snapshot.source().path);
        publisher.listener.notify(Event::FiguresChanged);
    }

    /// Gives an OpenCL file the options and the launches that its host's source shows.
    pub fn follow_host(&self) {
        let (scheduler, document) = (&self.scheduler, &self.document);
        let latest = scheduler.task(document);
        let from_host = scheduler.project.settings_from_host(&latest.run().analysis().program.main);
        scheduler.supersede(document, Cause::Other, |old| {
            (old.request.from_host != from_host)
                .then(|| (old.version, AnalysisRequest { from_host, ..old.request.afresh() }))
        });
        if document.awaits_host.swap(false, Ordering::Relaxed) {
            scheduler.publisher.results(document, scheduler.task(document).run());
        }
    }
}
