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
use wavelens_analysis::source::Sources;

use super::{isa, refusal};
use crate::config::{FILE_NAME, edit};
use crate::project::{Subject, canonical};
use crate::server::document::Document;
use crate::server::outbox::Refresh;
use crate::server::state::State;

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
        APPLY_EDIT => apply_edit(state, argument(&params)?).await?,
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
    let path: PathBuf = state
        .project
        .config(&file)
        .map_or_else(|| state.project.root(&file), |config| config.layer.folder.clone())
        .join(FILE_NAME);
    let old = state.project.view().read(&path);
    let text =
        edit::apply(old.as_ref().map_or("", |old| &old.text), &path.with_file_name(""), change);
    let text =
        text.ok_or_else(|| refusal(format!("{} has a mistake; mend that first", path.display())))?;
    // Writing under an editor that has the file open would lose its unsaved changes.
    if let Some((old, open)) =
        old.and_then(|old| state.document_at(&old.path).map(|open| (old, open)))
    {
        let edits = state.abilities().encoding.edits(&old, &text);
        return apply_edit(state, WorkspaceEdit::new([(open.uri.clone(), edits)].into())).await;
    }
    // A link here could lead a repository's fix to any file of the user's.
    if path.is_symlink() {
        return Err(refusal(format!(
            "{} is a link; edit the file that it leads to by hand",
            path.display()
        )));
    }
    crate::project::replace_file(&path, &text)
        .map_err(|error| refusal(format!("cannot write {}: {error}", path.display())))?;
    state.changed_on_disk(vec![path]);
    Ok(())
}
