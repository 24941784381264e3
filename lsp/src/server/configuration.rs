//! The client's settings, and its choice of compilers.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use wavelens_driver::settings::Settings;

use super::state::State;

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

/// Settings with a mistake are reported, and not used.
fn parse(state: &State, value: Value) -> Option<(Arc<Settings>, Vec<String>)> {
    let mut value = value.get("wavelens").cloned().unwrap_or(value);
    let mut compiler = None;
    if let Some(keys) = value.as_object_mut() {
        // These two are for the client itself.
        keys.retain(|key, value| !value.is_null() && key != "path" && key != "trace");
        compiler = keys.remove("compiler");
    }
    let read = || {
        let mut compilers = match compiler.map(serde_json::from_value) {
            None => Vec::new(),
            Some(Ok(OneOrMany::One(choice))) => vec![choice],
            Some(Ok(OneOrMany::Many(choices))) => choices,
            Some(Err(_)) => return Err("`compiler` must be a string or a list of strings".into()),
        };
        compilers.retain(|choice| !choice.is_empty());
        let settings: Arc<Settings> = match value {
            Value::Null => Arc::default(),
            // An empty table of Lua's.
            Value::Array(items) if items.is_empty() => Arc::default(),
            value => serde_json::from_value(value).map_err(|error| error.to_string())?,
        };
        settings.check_pattern_count().map(|()| (settings, compilers))
    };
    read()
        .inspect_err(|error| {
            state.editor.outbox.warn_once(format!("the settings are not used: {error}"))
        })
        .ok()
}

pub fn initialise(state: &State, options: Option<Value>) {
    let (initial, compilers) =
        options.and_then(|options| parse(state, options)).unwrap_or_default();
    let mut choices = state.compiler_choices.lock();
    choices.initial = compilers;
    state.workspace.configure(|settings| {
        (settings.initial, settings.compilers) = (initial, choices.choose());
        true
    });
}

/// What the user sets now outranks what they picked before.
pub fn configure(state: &State, value: Value) {
    let Some((new, compilers)) = parse(state, value) else { return };
    let mut choices = state.compiler_choices.lock();
    let before = choices.of_settings().to_vec();
    choices.configured = compilers;
    let has_other_compilers = choices.of_settings() != before;
    state.workspace.configure(|settings| {
        let has_changed = format!("{:?}", settings.configured) != format!("{new:?}");
        if has_changed {
            let old = std::mem::replace(&mut settings.configured, new.clone());
            settings.active_gpu.take_if(|_| format!("{:?}", old.gpus) != format!("{:?}", new.gpus));
        }
        if has_other_compilers {
            choices.picked = None;
            settings.compilers = choices.choose();
        }
        has_changed || has_other_compilers
    });
}

/// `None` goes back to the settings.
pub fn pick_compiler(state: &State, choice: Option<String>) {
    let mut choices = state.compiler_choices.lock();
    choices.earlier.extend(choice.clone());
    choices.picked = choice;
    state.workspace.configure(|settings| {
        settings.compilers = choices.choose();
        true
    });
}
