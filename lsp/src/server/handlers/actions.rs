//! Code actions: the diagnostics' quick fixes, and the ISA for clients that show no lenses.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::diagnostic::{Change, Fix};

use super::{Extent, Reading, commands, read};
use crate::server::document::Document;
use crate::server::state::State;
use crate::server::workspace_edit;

pub async fn code_actions(
    state: &Arc<State>,
    params: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    // Only a fix for something that is missing searches the project.
    let lacks = |document: Arc<Document>| {
        let published = &document.results.lock().published;
        published.as_ref().is_none_or(|(version, all)| {
            *version != document.current().version || all.iter().any(|own| own.missing.is_some())
        })
    };
    let extent = if state.document(&params.text_document.uri).is_some_and(lacks) {
        Extent::Unbounded
    } else {
        Extent::Nearby
    };
    read(state, &params.text_document.uri, extent, move |reading| {
        let (state, analysed) = (reading.state, reading.analysed);
        let wanted = state.abilities().encoding.offsets(reading.view.source(), params.range);
        let lines =
            reading.view.source().line_of(wanted.start)..=reading.view.source().line_of(wanted.end);
        // The compilers' fixes only hold for the version that they were published for.
        let published = reading
            .document
            .results
            .lock()
            .published
            .clone()
            .filter(|(version, _)| *version == reading.snapshot.version);
        let diagnostics = published.map_or_else(
            || analysed.gather_in_focus(analysed.diagnostics(&state.project, [])),
            |(_, all)| all,
        );
        let here = diagnostics.iter().filter(|own| {
            own.range.line() <= *lines.end()
                && own.range.file.line_of(own.range.end) >= *lines.start()
        });
        let here =
            here.sorted_by_key(|own| own.range.end < wanted.start || own.range.start > wanted.end);
        let allows = |kind: &CodeActionKind| {
            params
                .context
                .only
                .as_ref()
                .is_none_or(|only| only.contains(kind) || only.contains(&CodeActionKind::EMPTY))
        };

        let mut actions = Vec::new();
        for diagnostic in here.filter(|_| allows(&CodeActionKind::QUICKFIX)) {
            let fixed = state.diagnostic(diagnostic, &analysed.program.profile.gpus);
            let fixes = state.project.fixes(analysed, diagnostic);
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
                &reading.document.uri,
                name,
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
            let edit = workspace_edit::convert(state, edits, &reading.analysed.focus.path).ok()?;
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
            let argument = json!({ "uri": reading.document.uri, "change": change });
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
