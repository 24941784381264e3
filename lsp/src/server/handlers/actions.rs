//! Code actions: the diagnostics' quick fixes, and the ISA for clients that show no lenses.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::json;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::diagnostic::{self, Change, Fix};

use super::{Extent, Reading, commands, read, workspace_edit};
use crate::server::editor::document_uri;
use crate::server::state::State;
use wavelens_analysis::rules::dry_run::DATA_RACE;
use wavelens_analysis::text::Line;
use wavelens_driver::workspace::Document;

/// How long a request waits for a race's fix, which comes after its warning.
const PATIENCE: Duration = Duration::from_secs(5);

async fn await_fixes_of_races(state: &State, document: &Arc<Document>, range: Range) {
    let lines = Line::new(range.start.line)..=Line::new(range.end.line);
    let is_race_here = |found: &diagnostic::Diagnostic| {
        found.code == DATA_RACE.code && lines.contains(&found.range.line())
    };
    if document.published(document.current().version, |all| all.iter().any(is_race_here))
        == Some(true)
    {
        let _ =
            tokio::time::timeout(PATIENCE, state.workspace.reader(document).fixes_found()).await;
    }
}

pub async fn code_actions(
    state: &Arc<State>,
    params: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    if let Some(document) = state.document(&params.text_document.uri) {
        await_fixes_of_races(state, &document, params.range).await;
    }
    // Only a fix for something that is missing searches the project.
    let lacks = |document: Arc<Document>| {
        let lacks =
            |all: &[diagnostic::Diagnostic]| all.iter().any(|found| found.missing.is_some());
        document.published(document.current().version, lacks).unwrap_or(true)
    };
    let extent = if state.document(&params.text_document.uri).is_some_and(lacks) {
        Extent::Unbounded
    } else {
        Extent::Nearby
    };
    read(state, &params.text_document.uri, extent, move |reading| {
        let (state, analysis) = (reading.state, reading.analysis);
        let wanted = state.abilities().encoding.offsets(reading.view.source(), params.range);
        let lines =
            reading.view.source().line_of(wanted.start)..=reading.view.source().line_of(wanted.end);
        // The compilers' fixes only hold for the version that they were published for.
        let published = reading.document.published(reading.snapshot.version, <[_]>::to_vec);
        let diagnostics = published.unwrap_or_else(|| {
            analysis.gather_in_focus(analysis.diagnostics(&state.workspace.project, []))
        });
        let here = diagnostics.iter().filter(|found| {
            found.range.line() <= *lines.end()
                && found.range.file.line_of(found.range.end) >= *lines.start()
        });
        let here = here.sorted_by_key(|found| {
            found.range.end < wanted.start || found.range.start > wanted.end
        });
        let allows = |kind: &CodeActionKind| {
            params
                .context
                .only
                .as_ref()
                .is_none_or(|only| only.contains(kind) || only.contains(&CodeActionKind::EMPTY))
        };

        let mut actions = Vec::new();
        for diagnostic in here.filter(|_| allows(&CodeActionKind::QUICKFIX)) {
            let fixed = state.editor.diagnostic(diagnostic, &analysis.program.profile.gpus);
            let fixes = state.workspace.project.fixes(analysis, diagnostic);
            actions.extend(
                fixes
                    .into_iter()
                    .enumerate()
                    .filter_map(|(rank, fix)| quick_fix(&reading, fix, &fixed, rank == 0)),
            );
        }
        let kernel = reading.view.kernel_at(wanted.start).filter(|_| params.context.only.is_none());
        actions.extend(kernel.map(|name| {
            CodeActionOrCommand::Command(commands::show_isa(
                format!("Show the ISA of `{name}`"),
                &document_uri(reading.document),
                &name,
            ))
        }));
        Some(actions)
    })
    .await
}

fn quick_fix(
    reading: &Reading,
    fix: Fix,
    fixed: &Diagnostic,
    is_preferred: bool,
) -> Option<CodeActionOrCommand> {
    let (state, title) = (reading.state, fix.title);
    let run = |name: &str, arguments| Command::new(title.clone(), name.into(), Some(arguments));
    let abilities = state.abilities();
    let (edit, command) = match &fix.change {
        Change::Edits(edits) => {
            let edit = workspace_edit::convert(state, edits, &reading.analysis.focus.path).ok()?;
            if abilities.action_literals && !abilities.fixes_as_commands {
                (Some(edit), None)
            } else if abilities.applies_edits {
                let arguments = vec![json!(edit), json!(workspace_edit::Basis::of(edits))];
                (None, Some(run(commands::APPLY_EDIT, arguments)))
            } else {
                return None;
            }
        }
        // An edit of wavelens.toml would sit in a buffer that nobody saves, so a command writes it.
        Change::Setting(change) => {
            let argument = json!({ "uri": reading.document.id, "change": change });
            (None, Some(run(commands::CHANGE_SETTING, vec![argument])))
        }
    };
    if !state.abilities().action_literals {
        return command.map(CodeActionOrCommand::Command);
    }
    let (kind, diagnostics) = (Some(CodeActionKind::QUICKFIX), Some(vec![fixed.clone()]));
    Some(
        CodeAction {
            title,
            kind,
            diagnostics,
            edit,
            command,
            is_preferred: state.abilities().preferred_actions.then_some(is_preferred),
            ..CodeAction::default()
        }
        .into(),
    )
}
