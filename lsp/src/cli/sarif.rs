//! Diagnostics as SARIF 2.1.0.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::Uri;
use wavelens_analysis::diagnostic::Severity;
use wavelens_analysis::rules;

use super::diagnostics::{Excerpt, PlacedDiagnostic};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

/// In a SARIF message, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}") })
}

fn location(at: &Excerpt) -> Value {
    let absolute = std::path::Path::new(&at.file)
        .is_absolute()
        .then(|| Uri::from_file_path(&at.file))
        .flatten();
    let uri = absolute.map_or_else(
        || utf8_percent_encode(&at.file.replace('\\', "/"), IN_PATH).to_string(),
        |uri| uri.as_str().into(),
    );
    let region = json!({ "startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column });
    json!({ "artifactLocation": { "uri": uri }, "region": region })
}

/// `gaps` say what was not checked.
pub fn log(shown: &[PlacedDiagnostic], gaps: &[String]) -> Value {
    let rule = |code: &String| match rules::rule(code) {
        Some(rule) => json!({ "id": code, "fullDescription": message(rule.page) }),
        None => json!({ "id": code, "fullDescription": message("A warning from clang.") }),
    };
    let result = |found: &PlacedDiagnostic| {
        let level = match found.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info | Severity::Hint => "note",
        };
        let related = found.notes.iter().enumerate().map(|(id, note)| json!({ "id": id, "message": message(&note.message), "physicalLocation": location(&note.at) }));
        json!({
            "ruleId": found.code,
            "level": level,
            "message": message(&found.message),
            "locations": [{ "physicalLocation": location(&found.at) }],
            "relatedLocations": related.collect_vec(),
            "properties": { "gpus": found.gpus, "compilers": found.compilers },
        })
    };
    let driver = json!({ "name": "Wavelens", "version": env!("CARGO_PKG_VERSION"), "rules": shown.iter().map(|found| &found.code).unique().map(rule).collect_vec() });
    let notifications = gaps.iter().map(|gap| json!({ "level": "error", "message": message(gap) }));
    let invocation = json!({ "executionSuccessful": gaps.is_empty(), "toolExecutionNotifications": notifications.collect_vec() });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "invocations": [invocation], "columnKind": "unicodeCodePoints", "results": shown.iter().map(result).collect_vec() }],
    })
}
