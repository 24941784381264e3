//! The commands that lenses, fixes and pickers run.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Command, ExecuteCommandParams, Uri, WorkspaceEdit};
use wavelens_analysis::diagnostic::SettingChange;
use wavelens_analysis::gpu::Gpus;
use wavelens_driver::editing;
use wavelens_driver::workspace::Document;

use super::workspace_edit::{self, Basis};
use super::{isa, refusal};
use crate::server::configuration::pick_compiler;
use crate::server::editor::real_path;
use crate::server::state::State;
use crate::toolchain;

const SHOW_ISA: &str = "wavelens.showIsa";
const SET_GPU: &str = "wavelens.setGpu";
const SET_COMPILER: &str = "wavelens.setCompiler";
const SET_VARIANT: &str = "wavelens.setVariant";
const SET_INCLUDER: &str = "wavelens.setIncluder";
pub(super) const CHANGE_SETTING: &str = "wavelens.changeSetting";
pub(super) const APPLY_EDIT: &str = "wavelens.applyEdit";
pub const COMMANDS: [&str; 7] =
    [SHOW_ISA, SET_GPU, SET_COMPILER, SET_VARIANT, SET_INCLUDER, CHANGE_SETTING, APPLY_EDIT];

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
            state.workspace.configure(|settings| {
                settings.active_gpu = name;
                true
            });
        }
        SET_COMPILER => {
            let choice: Option<String> = argument(&params)?;
            if choice.is_some() {
                toolchain::choose_existing(choice.as_slice(), None).map_err(refusal)?;
            }
            pick_compiler(state, choice);
        }
        SET_VARIANT => {
            let variant: Option<String> = argument(&params)?;
            // A captured build brings its GPU along.
            let has_gpu =
                variant.as_ref().is_some_and(|name| state.workspace.has_captured_variant(name));
            state.workspace.configure(|settings| {
                settings.active_gpu.take_if(|_| has_gpu);
                Arc::make_mut(&mut settings.picked).variant = variant;
                true
            });
        }
        SET_INCLUDER => {
            let Includer { uri, includer } = argument(&params)?;
            state
                .workspace
                .set_includer(&state.open_document(&uri)?, includer.as_ref().and_then(real_path));
        }
        CHANGE_SETTING => {
            let Setting { uri, change } = argument(&params)?;
            change_setting(state, &*state.open_document(&uri)?, &change).await?;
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
    let answer = state.editor.outbox.client.apply_edit(edit).await?;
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
    let (path, edits) =
        editing::change_setting(&state.workspace.project, &file, change).map_err(refusal)?;
    match edits {
        Some(edits) => {
            apply_edit(state, workspace_edit::convert(state, &edits, &file).map_err(refusal)?)
                .await?
        }
        None => state.workspace.changed_on_disk(vec![path]),
    }
    Ok(())
}
