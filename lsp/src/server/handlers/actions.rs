//! Code actions: the diagnostics' quick fixes, and the ISA for clients that show no lenses.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::json;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::diagnostic::{self, Change, Fix};

use super::{Extent, blocking, commands, host, read_in, workspace_edit};
use crate::server::editor::document_uri;
use crate::server::state::State;
use wavelens_analysis::rules::dry_run::DATA_RACE;
use wavelens_analysis::text::{FileRange, Line};
use wavelens_driver::workspace::{Document, HostView};

/// How long a request waits for a race's fix, which comes after its warning.
const PATIENCE: Duration = Duration::from_secs(5);

async fn await_fixes_of_races(state: &State, document: &Arc<Document>, range: Range) {
    let is_race_here = |found: &diagnostic::Diagnostic| {
        found.code == DATA_RACE.code && touches(&found.range.written(), range)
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
    let (uri, mut actions) = (params.text_document.uri.clone(), None);
    let mut program = state.document(&uri);
    if let Some(view) = host::view(state, &uri).await? {
        let is_here = |program: &&Arc<Document>| {
            program.current().source().on_written_line(Line::new(params.range.start.line)).is_some()
        };
        program = view.programs.iter().find(is_here).cloned();
        let (state, params) = (state.clone(), params.clone());
        actions = Some(blocking(move || fixes_of_calls(&state, &view, &params)).await?)
            .filter(|all| !all.is_empty());
    }
    let Some(document) = program.filter(|_| actions.is_none()) else { return Ok(actions) };
    await_fixes_of_races(state, &document, params.range).await;
    // Only a fix for something that is missing searches the project.
    let lacks = |all: &[diagnostic::Diagnostic]| all.iter().any(|found| found.missing.is_some());
    let is_lacking = document.published(document.current().version, lacks).unwrap_or(true);
    read_in(
        state,
        document,
        if is_lacking { Extent::Unbounded } else { Extent::Nearby },
        move |reading| {
            let (state, analysis) = (reading.state, reading.analysis);
            let wanted = state.abilities().encoding.offsets(reading.view.source(), params.range);
            // The compilers' fixes only hold for the version that they were published for.
            let published = reading.document.published(reading.snapshot.version, <[_]>::to_vec);
            let diagnostics = published.unwrap_or_else(|| {
                analysis.gather_in_focus(analysis.diagnostics(&state.workspace.project, []))
            });
            let here =
                diagnostics.iter().filter(|found| touches(&found.range.written(), params.range));
            let here = here.sorted_by_key(|found| {
                found.range.end < wanted.start || found.range.start > wanted.end
            });
            let mut actions = Vec::new();
            for diagnostic in here.filter(|_| wants_fixes(&params)) {
                let Some(written) = analysis.written(diagnostic.clone()) else { continue };
                let fixed = state.editor.diagnostic(&written, &analysis.program.profile.gpus);
                let fixes = state.workspace.project.fixes(analysis, diagnostic).into_iter();
                let fixes = fixes.filter_map(|fix| analysis.written_fix(fix)).enumerate();
                let file = (&params.text_document.uri, &*analysis.focus.written_path());
                actions.extend(
                    fixes.filter_map(|(rank, fix)| quick_fix(state, file, fix, &fixed, rank == 0)),
                );
            }
            let kernel =
                reading.view.kernel_at(wanted.start).filter(|_| params.context.only.is_none());
            actions.extend(kernel.map(|name| {
                CodeActionOrCommand::Command(commands::show_isa(
                    format!("Show the ISA of `{name}`"),
                    &document_uri(reading.document),
                    &host::qualified(analysis, &name),
                ))
            }));
            Some(actions)
        },
    )
    .await
}

fn touches(range: &FileRange, asked: Range) -> bool {
    range.line().get() <= asked.end.line && range.file.line_of(range.end).get() >= asked.start.line
}

fn wants_fixes(params: &CodeActionParams) -> bool {
    let only = params.context.only.as_ref();
    only.is_none_or(|only| {
        only.contains(&CodeActionKind::QUICKFIX) || only.contains(&CodeActionKind::EMPTY)
    })
}

fn fixes_of_calls(state: &State, view: &HostView, params: &CodeActionParams) -> CodeActionResponse {
    let (project, mut actions) = (&state.workspace.project, Vec::new());
    let file = (&params.text_document.uri, &*view.snapshot.source().path);
    for found in view
        .diagnostics(project)
        .iter()
        .filter(|found| wants_fixes(params) && touches(&found.range, params.range))
    {
        let fixed = state
            .editor
            .diagnostic(found, &project.host_settings(&view.snapshot.request).profile().gpus);
        let fixes = found.fixes.iter().cloned().enumerate();
        actions
            .extend(fixes.filter_map(|(rank, fix)| quick_fix(state, file, fix, &fixed, rank == 0)));
    }
    actions
}

/// `file` is the one that the user is editing.
fn quick_fix(
    state: &State,
    (uri, file): (&Uri, &Path),
    fix: Fix,
    fixed: &Diagnostic,
    is_preferred: bool,
) -> Option<CodeActionOrCommand> {
    let title = fix.title;
    let run = |name: &str, arguments| Command::new(title.clone(), name.into(), Some(arguments));
    let abilities = state.abilities();
    let (edit, command) = match &fix.change {
        Change::Edits(edits) => {
            let edit = workspace_edit::convert(state, edits, file).ok()?;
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
            let argument = json!({ "uri": uri, "change": change });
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
