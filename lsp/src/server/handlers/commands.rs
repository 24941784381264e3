//! The commands that lenses, fixes and pickers run.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Command, ExecuteCommandParams, Uri, WorkspaceEdit};
use wavelens_analysis::diagnostic::SettingChange;
use wavelens_analysis::gpu::Gpus;

use super::{isa, refusal};
use crate::config::{FILE_NAME, edit};
use crate::editing::line_edits;
use crate::project::{Subject, canonical, create_file, read_exactly, replace_file};
use crate::server::document::Document;
use crate::server::outbox::Refresh;
use crate::server::state::State;
use crate::server::workspace_edit::{self, Basis};

const SHOW_ISA: &str = "wavelens.showIsa";
const SET_GPU: &str = "wavelens.setGpu";
const SET_VARIANT: &str = "wavelens.setVariant";
const SET_INCLUDER: &str = "wavelens.setIncluder";
pub(super) const CHANGE_SETTING: &str = "wavelens.changeSetting";
pub(super) const APPLY_EDIT: &str = "wavelens.applyEdit";
pub const COMMANDS: [&str; 6] =
    [SHOW_ISA, SET_GPU, SET_VARIANT, SET_INCLUDER, CHANGE_SETTING, APPLY_EDIT];

pub(super) fn show_isa(title: String, uri: &Uri, kernel: &str) -> Command {
    Command::new(
        title,
        SHOW_ISA.into(),
        Some(vec![json!({ "textDocument": { "uri": uri }, "kernel": kernel })]),
    )
}

fn argument<T: DeserializeOwned>(params: &ExecuteCommandParams) -> Result<T> {
    let first = params.arguments.first().cloned().unwrap_or_default();
    serde_json::from_value(first)
        .map_err(|error| Error::invalid_params(format!("{}: {error}", params.command)))
}

pub(super) fn open_document(state: &State, uri: &Uri) -> Result<Arc<Document>> {
    state
        .document(uri)
        .ok_or_else(|| Error::invalid_params(format!("{} is not open", uri.as_str())))
}

pub async fn execute(state: &Arc<State>, params: ExecuteCommandParams) -> Result<Option<Value>> {
    #[derive(Deserialize)]
    struct Includer {
        uri: Uri,
        includer: Option<Uri>,
    }
    #[derive(Deserialize)]
    struct Setting {
        uri: Uri,
        change: SettingChange,
    }
    match params.command.as_str() {
        SHOW_ISA => return isa::show_as_file(state, argument(&params)?).await.map(Some),
        SET_GPU => {
            let name: Option<String> = argument(&params)?;
            Gpus::choose(name.as_slice()).map_err(refusal)?;
            state.settings.lock().active_gpu = name;
            state.renew_all();
        }
        SET_VARIANT => {
            state.settings.lock().picked.variant = argument(&params)?;
            state.renew_all();
        }
        SET_INCLUDER => {
            let Includer { uri, includer } = argument(&params)?;
            let includer = includer.and_then(|uri| Some(canonical(&uri.to_file_path()?)));
            state.supersede(&open_document(state, &uri)?, |old| {
                (old.version, Subject { includer, ..old.subject.clone() })
            });
            state.refresh(Refresh::Tokens);
        }
        CHANGE_SETTING => {
            let Setting { uri, change } = argument(&params)?;
            change_setting(state, &*open_document(state, &uri)?, &change).await?;
        }
        APPLY_EDIT => {
            let edit = argument(&params)?;
            let basis = params.arguments.get(1).cloned().unwrap_or_default();
            let basis: Basis = serde_json::from_value(basis)
                .map_err(|error| Error::invalid_params(format!("{APPLY_EDIT}: {error}")))?;
            basis.check(state).map_err(refusal)?;
            apply_edit(state, edit).await?;
        }
        other => return Err(Error::invalid_params(format!("unknown command {other}"))),
    }
    Ok(None)
}

async fn apply_edit(state: &State, edit: WorkspaceEdit) -> Result<()> {
    if !state.abilities().applies_edits {
        return Err(refusal("the file is open, and this editor takes no edits from a server"));
    }
    let answer = state.outbox.client.apply_edit(edit).await?;
    let reason =
        answer.failure_reason.unwrap_or_else(|| "the editor did not apply the edit".into());
    if answer.applied { Ok(()) } else { Err(refusal(reason)) }
}

async fn change_setting(
    state: &Arc<State>,
    document: &Document,
    change: &SettingChange,
) -> Result<()> {
    let file = document.current().source().path.clone();
    // The nearest one counts even if it cannot be read, which the project's own search passes over.
    let is_there = |path: &PathBuf| {
        path.symlink_metadata().is_ok() || state.project.files.buffers.contains_key(path)
    };
    let nearest = file.ancestors().skip(1).map(|folder| folder.join(FILE_NAME)).find(is_there);
    let exists = nearest.is_some();
    let path = nearest.unwrap_or_else(|| state.project.root(&file).join(FILE_NAME));
    let changed = |old: &str| {
        edit::apply(old, &path.with_file_name(""), change)
            .ok_or_else(|| refusal(format!("{} has a mistake; mend that first", path.display())))
    };
    let failure = |error| refusal(format!("{} is left as it is: {error}", path.display()));

    // Writing under an editor that has the file open would lose its unsaved changes.
    if let Some(open) = state.document_at(&canonical(&path)) {
        let old = open.current().source().clone();
        let edits = line_edits(&old, &changed(&old.text)?);
        let edit = workspace_edit::convert(state, &edits, &file).map_err(refusal)?;
        return apply_edit(state, edit).await;
    }
    // A link here could lead a repository's fix to any file of the user's.
    if path.is_symlink() {
        return Err(refusal(format!(
            "{} is a link; edit the file that it leads to by hand",
            path.display()
        )));
    }
    let written = match exists {
        true => replace_file(&path, &changed(&read_exactly(&path).map_err(failure)?)?),
        false => create_file(&path, &changed("")?),
    };
    written.map_err(|error| refusal(format!("cannot write {}: {error}", path.display())))?;
    state.changed_on_disk(vec![path]);
    Ok(())
}
