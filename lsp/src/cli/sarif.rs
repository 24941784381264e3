//! Diagnostics as SARIF 2.1.0.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::Uri;
use wavelens_analysis::diagnostic::Severity;
use wavelens_analysis::rules;

use super::diagnostics::{Excerpt, PlacedDiagnostic};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

/// One of the manual's, which leads nowhere from a report.
static LINK: LazyLock<regex::Regex> =
    LazyLock::new(|| regex::Regex::new(r"\[([^\]]*)\]\([^)]*\)").unwrap());

/// In a SARIF message, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}") })
}

/// From the root of the repository that the command runs in, which is where code scanning looks for it.
fn uri(file: &str, root: Option<&Path>) -> String {
    let real = root.and_then(|_| Path::new(file).canonicalize().ok());
    let within = real.as_ref().zip(root).and_then(|(real, root)| real.strip_prefix(root).ok());
    let path = within.unwrap_or(Path::new(file));
    match path.is_absolute().then(|| Uri::from_file_path(path)).flatten() {
        Some(uri) => uri.as_str().into(),
        None => {
            utf8_percent_encode(&path.to_string_lossy().replace('\\', "/"), IN_PATH).to_string()
        }
    }
}

fn rule(code: &String) -> Value {
    let page = rules::rule(code).map_or("A warning from clang.", |rule| rule.page);
    let plain = LINK.replace_all(page, "$1");
    let sentence = plain.split_inclusive(". ").next().unwrap_or_default().trim_end();
    json!({ "id": code, "shortDescription": message(sentence), "fullDescription": message(&plain), "help": message(&plain) })
}

/// `gaps` say what was not checked.
pub fn log(shown: &[PlacedDiagnostic], gaps: &[String]) -> Value {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let root = here.ancestors().find(|folder| folder.join(".git").exists());
    let location = |at: &Excerpt| {
        let region = json!({ "startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column });
        json!({ "artifactLocation": { "uri": uri(&at.file, root) }, "region": region })
    };
    // It stays the same when lines move. The count tells equal lines apart.
    let mut counts = BTreeMap::new();
    let mut fingerprint = |found: &PlacedDiagnostic| {
        let line = found.at.source().split_whitespace().join(" ");
        let hash = xxhash_rust::xxh3::xxh3_64(
            format!("{} {} {line}", found.code, uri(&found.at.file, root)).as_bytes(),
        );
        format!("{hash:x}:{}", counts.entry(hash).and_modify(|count| *count += 1).or_insert(1))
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
            "partialFingerprints": { "wavelensLine/v1": fingerprint(found) },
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
