//! Turns the workspace's events into messages to the client.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use itertools::Itertools;
use serde_json::json;
use tower_lsp_server::ls_types::{
    ProgressToken, WorkDoneProgress, WorkDoneProgressBegin, WorkDoneProgressEnd,
    WorkDoneProgressReport,
};
use wavelens_analysis::gpu::Gpus;
use wavelens_driver::project::Analysis;
use wavelens_driver::workspace::{Document, DocumentKind, Event, Listener};

use super::editor::{Editor, document_uri};
use super::protocol::FAULT;
use super::protocol::outbox::{Message, Refresh};

impl Listener for Editor {
    fn notify(&self, event: Event) {
        let (abilities, outbox) = (self.abilities(), &self.outbox);
        let refresh = |is_able: bool, what| {
            if is_able {
                outbox.refresh(what);
            }
        };
        match event {
            Event::Diagnostics { document, version, gpus, diagnostics } => {
                let converted =
                    diagnostics.iter().map(|found| self.diagnostic(found, gpus)).collect();
                outbox.send(Message::Diagnostics(document_uri(document), converted, Some(version)));
            }
            Event::Withdrawn(document) => {
                self.inactive_lines.remove(&document.id);
                outbox.send(Message::Diagnostics(document_uri(document), Vec::new(), None));
            }
            Event::Analysed { document, version, analysis }
                if abilities.is_ours && document.kind != DocumentKind::Embedded =>
            {
                self.send_inactive_regions(document, version, analysis)
            }
            Event::Status(document, status) => {
                outbox.send(Message::Status(self.status(document, &status)))
            }
            Event::Settings(path, mistake) => {
                let diagnostics =
                    mistake.iter().map(|found| self.diagnostic(found, &Gpus::default()));
                if let Some(uri) = self.uri_of(path) {
                    outbox.send(Message::Diagnostics(uri, diagnostics.collect(), None));
                }
            }
            Event::FiguresChanged => {
                refresh(abilities.refreshes_lenses, Refresh::Lenses);
                refresh(abilities.refreshes_hints, Refresh::Hints);
            }
            Event::MeaningChanged => refresh(abilities.refreshes_tokens, Refresh::Tokens),
            Event::IncludesChanged if abilities.is_ours => outbox.send(Message::IncludesChanged),
            Event::Unavailable(reason) => outbox.warn_once(reason.into()),
            Event::Panicked => outbox.warn_once(FAULT.into()),
            Event::Analysed { .. } | Event::IncludesChanged => {}
        }
    }

    fn wants_status(&self) -> bool {
        self.abilities().is_ours
    }

    fn show_progress(&self, total: usize, pass: &mut dyn FnMut(&dyn Fn(usize))) {
        static TOKENS: AtomicU32 = AtomicU32::new(0);
        let token = ProgressToken::String(format!(
            "wavelens/index/{}",
            TOKENS.fetch_add(1, Ordering::Relaxed)
        ));
        let create = async {
            let created = self.outbox.client.create_work_done_progress(token.clone());
            tokio::time::timeout(Duration::from_secs(1), created).await
        };
        let is_shown = self.abilities().progress
            && total > 0
            && matches!(self.outbox.runtime.block_on(create), Ok(Ok(())));
        let send = |progress| {
            is_shown.then(|| self.outbox.send(Message::Progress(token.clone(), progress)))
        };
        let title = "Indexing OpenCL".into();
        send(WorkDoneProgress::Begin(WorkDoneProgressBegin {
            title,
            percentage: Some(0),
            ..Default::default()
        }));
        pass(&|done| {
            if done * 20 / total != (done - 1) * 20 / total {
                let (message, percentage) =
                    (Some(format!("{done}/{total}")), Some((done * 100 / total) as u32));
                send(WorkDoneProgress::Report(WorkDoneProgressReport {
                    message,
                    percentage,
                    cancellable: None,
                }));
            }
        });
        send(WorkDoneProgress::End(WorkDoneProgressEnd::default()));
    }
}

impl Editor {
    fn send_inactive_regions(&self, document: &Document, version: i32, analysis: &Analysis) {
        let Some(view) = analysis.program.view(&analysis.focus.path) else { return };
        let encoding = self.abilities().encoding;
        let ranges = view.inactive_ranges().iter().map(|range| encoding.range(range)).collect_vec();
        let lines = ranges.iter().map(|range| (range.start.line, range.end.line)).collect_vec();
        if self.inactive_lines.insert(document.id.clone(), lines.clone()).unwrap_or_default()
            != lines
        {
            let regions = json!({ "uri": document.id, "version": version, "ranges": ranges });
            self.outbox.send(Message::InactiveRegions(regions));
        }
    }
}
