//! What the client can do, and what the server offers it.

use serde_json::{Value, json};
use tower_lsp_server::ls_types::{ClientCapabilities, ServerCapabilities};

use super::convert::Encoding;

/// All false for a client that says nothing.
#[derive(Default)]
pub struct Abilities {
    pub encoding: Encoding,
    pub markdown_hover: bool,
    pub markdown_completion: bool,
    pub snippets: bool,
    pub completion_tags: bool,
    pub parameter_offsets: bool,
    pub related_information: bool,
    pub nested_symbols: bool,
    pub all_symbol_kinds: bool,
    pub all_completion_kinds: bool,
    pub action_literals: bool,
    pub preferred_actions: bool,
    pub applies_edits: bool,
    pub versioned_edits: bool,
    /// Whether fixes go through `wavelens.applyEdit`, which refuses one that has gone stale.
    pub fixes_as_commands: bool,
    pub prepare_rename: bool,
    pub most_folds: Option<usize>,
    pub configuration: bool,
    pub progress: bool,
    pub show_document: bool,
    pub refreshes_lenses: bool,
    pub refreshes_hints: bool,
    pub refreshes_tokens: bool,
    /// One of our own clients, which takes the `wavelens/` notifications.
    pub is_ours: bool,
}

impl Abilities {
    pub fn of(client: &ClientCapabilities) -> Self {
        let all = json!(client);
        let at = |path: &str| all.pointer(path).unwrap_or(&Value::Null);
        let has = |path: &str| at(path) == true;
        let lists = |path: &str, wanted: Value| {
            at(path).as_array().is_some_and(|list| list.contains(&wanted))
        };
        Self {
            encoding: if lists("/general/positionEncodings", json!("utf-8")) {
                Encoding::Utf8
            } else {
                Encoding::Utf16
            },
            // Formats are listed in the order that the client prefers.
            markdown_hover: at("/textDocument/hover/contentFormat/0") == "markdown",
            markdown_completion: at(
                "/textDocument/completion/completionItem/documentationFormat/0",
            ) == "markdown",
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            completion_tags: lists(
                "/textDocument/completion/completionItem/tagSupport/valueSet",
                json!(1),
            ),
            parameter_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            related_information: has("/textDocument/publishDiagnostics/relatedInformation"),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            all_symbol_kinds: ["/textDocument/documentSymbol", "/workspace/symbol"]
                .iter()
                .all(|request| at(&format!("{request}/symbolKind/valueSet")).is_array()),
            all_completion_kinds: at("/textDocument/completion/completionItemKind/valueSet")
                .is_array(),
            action_literals: at("/textDocument/codeAction/codeActionLiteralSupport").is_object(),
            preferred_actions: has("/textDocument/codeAction/isPreferredSupport"),
            applies_edits: has("/workspace/applyEdit"),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            fixes_as_commands: has("/experimental/wavelensFixesAsCommands"),
            prepare_rename: has("/textDocument/rename/prepareSupport"),
            most_folds: at("/textDocument/foldingRange/rangeLimit")
                .as_u64()
                .map(|most| most as usize),
            configuration: has("/workspace/configuration"),
            progress: has("/window/workDoneProgress"),
            show_document: has("/window/showDocument/support"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
            is_ours: has("/experimental/wavelens"),
        }
    }

    pub fn offer(
        &self,
        commands: &[&str],
        token_types: &[&str],
        token_modifiers: &[&str],
    ) -> ServerCapabilities {
        let legend = json!({ "tokenTypes": token_types, "tokenModifiers": token_modifiers });
        let offer = json!({
            "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
            "textDocumentSync": { "openClose": true, "change": 2, "save": {} },
            "completionProvider": { "triggerCharacters": [".", ">", "#", "\"", "<", "/"] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "hoverProvider": true,
            "definitionProvider": true,
            "declarationProvider": true,
            "typeDefinitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "callHierarchyProvider": true,
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "documentLinkProvider": {},
            "renameProvider": if self.prepare_rename { json!({ "prepareProvider": true }) } else { json!(true) },
            "semanticTokensProvider": { "legend": legend, "full": true, "range": true },
            "inlayHintProvider": true,
            "foldingRangeProvider": true,
            "selectionRangeProvider": true,
            "documentFormattingProvider": true,
            "documentRangeFormattingProvider": true,
            "codeActionProvider": true,
            "codeLensProvider": {},
            "executeCommandProvider": { "commands": commands },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        });
        serde_json::from_value(offer).expect("these are the protocol's own fields")
    }
}
