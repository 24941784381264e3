//! The protocol's methods. Notifications take effect before any `await`, so in the order sent.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::Value;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::request::{GotoDeclarationParams, GotoTypeDefinitionParams};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::configuration::{self, configure};
use super::editor::real_path;
use super::handlers::custom::{self, ExplainParams, IncludedParams, Params};
use super::handlers::{
    COMMANDS, TOKEN_MODIFIERS, TOKEN_TYPES, actions, commands, editing, formatting, hints, hover,
    isa, lenses, navigation, rename, symbols, tokens,
};
use super::protocol::capabilities::Abilities;
use super::state::State;

pub struct Backend {
    pub state: Arc<State>,
}

impl Backend {
    pub fn new(client: Client) -> Self {
        Self { state: Arc::new(State::new(client)) }
    }

    /// In a task of its own, so that no handler waits on the client.
    fn pull_configuration(&self) {
        let state = self.state.clone();
        if state.abilities().configuration {
            tokio::spawn(async move {
                let item = ConfigurationItem { scope_uri: None, section: Some("wavelens".into()) };
                let values = state.editor.outbox.client.configuration(vec![item]).await;
                values.into_iter().flatten().for_each(|value| configure(&state, value));
            });
        }
    }

    pub async fn stats(&self, params: Params) -> Result<Value> {
        custom::stats(&self.state, params).await
    }

    pub async fn compilers(&self) -> Result<Value> {
        custom::compilers(&self.state).await
    }

    pub async fn report(&self, params: Params) -> Result<Value> {
        custom::report(&self.state, params).await
    }

    pub async fn isa(&self, params: isa::IsaParams) -> Result<Value> {
        isa::answer(&self.state, params).await
    }

    pub async fn line_isa(&self, params: Params) -> Result<Value> {
        custom::line_isa(&self.state, params).await
    }

    pub async fn pressure(&self, params: Params) -> Result<Value> {
        custom::pressure(&self.state, params).await
    }

    pub async fn explain(&self, params: ExplainParams) -> Result<Option<MarkupContent>> {
        Ok(custom::explain(&self.state, &params))
    }

    pub async fn status(&self, params: Params) -> Result<Value> {
        custom::status(&self.state, params).await
    }

    pub async fn choices(&self, params: Params) -> Result<Option<Value>> {
        custom::choices(&self.state, params).await
    }

    pub async fn included(&self, params: IncludedParams) -> Result<Vec<bool>> {
        custom::included(&self.state, params).await
    }
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let state = &self.state;
        let abilities = state.editor.abilities.get_or_init(|| Abilities::of(&params.capabilities));
        #[expect(deprecated, reason = "clients without workspace folders send only this")]
        let root = params
            .root_uri
            .iter()
            .filter(|_| params.workspace_folders.as_ref().is_none_or(Vec::is_empty));
        *state.workspace.project.folders.write() = params
            .workspace_folders
            .iter()
            .flatten()
            .map(|folder| &folder.uri)
            .chain(root)
            .filter_map(real_path)
            .collect();
        params.process_id.into_iter().for_each(super::lifetime::end_with);
        state.workspace.index.columns.get_or_init(|| abilities.encoding.measure());
        configuration::initialise(state, params.initialization_options);
        let server_info = Some(ServerInfo {
            name: "wavelens".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        });
        Ok(InitializeResult {
            capabilities: abilities.offer(&COMMANDS, &TOKEN_TYPES, &TOKEN_MODIFIERS),
            server_info,
            ..InitializeResult::default()
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.pull_configuration();
        self.state.workspace.index.rebuild();
    }

    async fn shutdown(&self) -> Result<()> {
        self.state.is_shut_down.store(true, Ordering::Relaxed);
        self.state.stop();
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.state.open(params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.state.change(params);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        if let Some(document) = self.state.document(&params.text_document.uri) {
            self.state.workspace.saved(&document);
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.state.close(&params.text_document.uri);
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        match params.settings.get("wavelens") {
            Some(settings) => configure(&self.state, settings.clone()),
            None => self.pull_configuration(),
        }
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.state.workspace.changed_on_disk(
            params.changes.iter().filter_map(|change| real_path(&change.uri)).collect(),
        );
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let paths = |folders: &[WorkspaceFolder]| {
            folders.iter().filter_map(|folder| real_path(&folder.uri)).collect::<Vec<_>>()
        };
        let removed = paths(&params.event.removed);
        self.state.workspace.set_folders(|folders| {
            folders.retain(|folder| !removed.contains(folder));
            folders.extend(paths(&params.event.added));
        });
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        editing::completion(&self.state, params).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        editing::signature_help(&self.state, params.text_document_position_params).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        hover::hover(&self.state, params.text_document_position_params).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        navigation::definition(&self.state, params.text_document_position_params).await
    }

    async fn goto_declaration(
        &self,
        params: GotoDeclarationParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        navigation::go(&self.state, params.text_document_position_params, |view, offset| {
            view.declaration(offset)
        })
        .await
    }

    async fn goto_type_definition(
        &self,
        params: GotoTypeDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        navigation::go(&self.state, params.text_document_position_params, |view, offset| {
            view.type_definition(offset)
        })
        .await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        navigation::references(&self.state, params).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        navigation::highlights(&self.state, params.text_document_position_params).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        navigation::links(&self.state, &params.text_document.uri).await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        navigation::call_item(&self.state, params.text_document_position_params).await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        navigation::incoming_calls(&self.state, params.item).await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        navigation::outgoing_calls(&self.state, params.item).await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        symbols::in_document(&self.state, params.text_document.uri).await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<WorkspaceSymbolResponse>> {
        symbols::in_workspace(&self.state, params.query).await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        rename::prepare(&self.state, params).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        rename::rename(&self.state, params).await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        Ok(tokens::semantic(&self.state, &params.text_document.uri, None).await?.map(Into::into))
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        Ok(tokens::semantic(&self.state, &params.text_document.uri, Some(params.range))
            .await?
            .map(Into::into))
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        tokens::folds(&self.state, &params.text_document.uri).await
    }

    async fn selection_range(
        &self,
        params: SelectionRangeParams,
    ) -> Result<Option<Vec<SelectionRange>>> {
        tokens::selections(&self.state, params).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        hints::inlay_hints(&self.state, params).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        formatting::format(&self.state, &params.text_document.uri, None).await
    }

    async fn range_formatting(
        &self,
        params: DocumentRangeFormattingParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        formatting::format(&self.state, &params.text_document.uri, Some(params.range)).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        actions::code_actions(&self.state, params).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        lenses::code_lenses(&self.state, &params.text_document.uri).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(&self.state, params).await
    }
}
