//! Formatting, through clang-format and the project's own style file.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Range, TextEdit, Uri};

use super::{blocking, refusal};
use crate::server::state::State;

pub async fn format(
    state: &Arc<State>,
    uri: &Uri,
    range: Option<Range>,
) -> Result<Option<Vec<TextEdit>>> {
    let Some(snapshot) =
        state.document(uri).map(|document| document.current()).filter(|own| state.is_program(own))
    else {
        return Ok(None);
    };
    let state = state.clone();
    blocking(move || {
        let source = snapshot.source();
        let program =
            state.project.compiler().programs.find("clang-format", "WAVELENS_CLANG_FORMAT");
        let mut command =
            Command::new(program.ok_or_else(|| {
                refusal("formatting needs clang-format; install clang-format-22")
            })?);
        // The extension decides the language, and not every one of ours says C.
        command
            .args(["--style=file", "--fallback-style=LLVM"])
            .arg(format!("--assume-filename={}", source.path.with_extension("cl").display()));
        let last_line = |range: Range| {
            (range.end.line + u32::from(range.end.character > 0))
                .max(range.start.line.saturating_add(1))
        };
        command.args(range.map(|range| {
            format!("--lines={}:{}", range.start.line.saturating_add(1), last_line(range))
        }));
        let mut run = || {
            let mut child = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()?;
            // It reads all of its input before it writes.
            child.stdin.take().map(|mut input| input.write_all(source.text.as_bytes()));
            child.wait_with_output()
        };
        let output = run().map_err(|error| refusal(format!("cannot run clang-format: {error}")))?;
        let formatted = String::from_utf8_lossy(&output.stdout);
        match output.status.success() {
            // It writes nothing for a file that .clang-format-ignore names.
            true if formatted.is_empty() => Ok(None),
            true => Ok(Some(state.abilities().encoding.edits(source, &formatted))),
            false => Err(refusal(format!(
                "clang-format failed: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            ))),
        }
    })
    .await?
}
