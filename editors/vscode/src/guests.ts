/** Serves the documents of other languages that the server needs: headers, hosts and wavelens.toml. */
import * as path from "node:path";
import * as vscode from "vscode";
import { type DynamicFeature, type LanguageClient, State } from "vscode-languageclient/node";

import { bringsOpenCl, isHost } from "./hosts";

/** The request that each feature is registered under, by the server's capability. */
const FEATURES = {
  callHierarchyProvider: "prepareCallHierarchy",
  codeActionProvider: "codeAction",
  codeLensProvider: "codeLens",
  completionProvider: "completion",
  declarationProvider: "declaration",
  definitionProvider: "definition",
  documentFormattingProvider: "formatting",
  documentHighlightProvider: "documentHighlight",
  documentLinkProvider: "documentLink",
  documentRangeFormattingProvider: "rangeFormatting",
  documentSymbolProvider: "documentSymbol",
  foldingRangeProvider: "foldingRange",
  hoverProvider: "hover",
  inlayHintProvider: "inlayHint",
  referencesProvider: "references",
  renameProvider: "rename",
  selectionRangeProvider: "selectionRange",
  semanticTokensProvider: "semanticTokens",
  signatureHelpProvider: "signatureHelp",
  typeDefinitionProvider: "typeDefinition",
};

/** A host's own tools do these for the whole file. */
const LEFT_TO_HOST =
  /[fF]ormatting|documentLink|documentSymbol|foldingRange|selectionRange|semanticTokens/;

function isSettings(document: vscode.TextDocument): boolean {
  return path.basename(document.uri.fsPath) === "wavelens.toml";
}

function isForeign(document: vscode.TextDocument): boolean {
  return document.uri.scheme === "file" && document.languageId !== "opencl" && !document.isClosed;
}

/** A header keeps its language, so that the host's tools go on serving it too. */
export class Guests implements vscode.Disposable {
  /** Each document that the server has, with the features that are registered for it. */
  private readonly admitted = new Map<vscode.TextDocument, DynamicFeature<unknown>[]>();
  private readonly hosts = new WeakSet<vscode.TextDocument>();
  private readonly subscriptions: vscode.Disposable[];
  private asking = Promise.resolve();
  private isQueued = false;

  constructor(
    private readonly client: LanguageClient,
    private readonly onReleased: (uri: string) => void,
  ) {
    const convert = client.code2ProtocolConverter;
    this.subscriptions = [
      client.onNotification("wavelens/includesChanged", () => this.review()),
      client.onDidChangeState(({ newState }) =>
        newState === State.Running ? this.review() : this.admitted.clear(),
      ),
      vscode.workspace.onDidOpenTextDocument((document) => isForeign(document) && this.review()),
      vscode.workspace.onDidCloseTextDocument((document) => this.release(document)),
      vscode.workspace.onDidChangeTextDocument((change) => {
        const { document, contentChanges } = change;
        if (this.admitted.has(document) && contentChanges.length > 0)
          this.send(
            "didChange",
            convert.asChangeTextDocumentParams(change, document.uri, document.version),
          );
        else if (!this.admitted.has(document) && bringsOpenCl(change)) this.review();
      }),
      vscode.workspace.onDidSaveTextDocument((document) => {
        if (this.admitted.has(document))
          this.send("didSave", convert.asSaveTextDocumentParams(document));
      }),
    ];
  }

  has(document: vscode.TextDocument): boolean {
    return this.admitted.has(document);
  }

  /** Whether it is a header or a host. */
  hasSource(document: vscode.TextDocument): boolean {
    return this.admitted.has(document) && !isSettings(document);
  }

  /** Resolves once the server has every document that it is known to need. */
  settled(): Promise<void> {
    return this.asking;
  }

  dispose(): void {
    this.subscriptions.forEach((subscription) => void subscription.dispose());
  }

  /** One question at a time, and one more for whatever happens meanwhile. */
  private review(): void {
    if (this.isQueued) return;
    this.isQueued = true;
    this.asking = this.asking
      .then(() => {
        this.isQueued = false;
        return this.ask();
      })
      .catch((error) => this.client.error("Cannot tell which headers are included", error, false));
  }

  private async ask(): Promise<void> {
    if (!this.client.isRunning()) return;
    const foreign = vscode.workspace.textDocuments.filter(isForeign);
    foreign.filter(isSettings).forEach((document) => this.admit(document));
    const others = foreign.filter((document) => !isSettings(document));
    if (others.length === 0) return;
    const uris = others.map((document) => document.uri.toString());
    const included = await this.client.sendRequest<boolean[]>("wavelens/included", { uris });
    others.forEach((document, index) => {
      // A host stays while its last kernel is retyped.
      const asHost = !included[index] && (this.hosts.has(document) || isHost(document));
      if (asHost !== this.hosts.has(document) || !(asHost || included[index]))
        this.release(document);
      this.hosts[asHost ? "add" : "delete"](document);
      if (asHost || included[index]) this.admit(document);
    });
  }

  private admit(document: vscode.TextDocument): void {
    if (this.admitted.has(document) || !isForeign(document)) return;
    this.send("didOpen", this.client.code2ProtocolConverter.asOpenTextDocumentParams(document));
    this.admitted.set(document, isSettings(document) ? [] : this.register(document));
  }

  private register(document: vscode.TextDocument): DynamicFeature<unknown>[] {
    const documentSelector = [{ scheme: "file", pattern: document.uri.fsPath }];
    const capabilities = this.client.initializeResult?.capabilities as Record<string, object>;
    const wanted = Object.entries(FEATURES).filter(
      ([, request]) => !(this.hosts.has(document) && LEFT_TO_HOST.test(request)),
    );
    return wanted.map(([capability, request]) => {
      // The library has a type for each request's feature, and none for any request's.
      const feature = this.client.getFeature(
        `textDocument/${request}` as "textDocument/hover",
      ) as DynamicFeature<unknown>;
      const registerOptions = { ...capabilities[capability], documentSelector };
      feature.register({ id: document.uri.toString(), registerOptions });
      return feature;
    });
  }

  private release(document: vscode.TextDocument): void {
    const features = this.admitted.get(document);
    if (!features) return;
    this.admitted.delete(document);
    features.forEach((feature) => feature.unregister(document.uri.toString()));
    this.send("didClose", this.client.code2ProtocolConverter.asCloseTextDocumentParams(document));
    this.onReleased(document.uri.toString());
  }

  private send(notification: string, params: object): void {
    this.client
      .sendNotification(`textDocument/${notification}`, params)
      .catch((error) => this.client.error(`Cannot send ${notification}`, error, false));
  }
}
