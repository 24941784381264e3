/** Finds and runs the server, and keeps what it last said of each document. */
import * as path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import {
  LanguageClient,
  State,
  type StaticFeature,
  type WorkspaceEdit,
} from "vscode-languageclient/node";
import which from "which";

import { checkEdit } from "./edits";
import { Guests } from "./guests";
import { provideHints } from "./hints";
import type { Answers, Compiler, InactiveRegions, Status } from "./protocol";
import { serverSettings, userSetting } from "./settings";

/** How long a restart waits for the one before it, whose server may never answer. */
const PATIENCE_MS = 10_000;

const asksForExtensions: StaticFeature = {
  fillClientCapabilities: (capabilities) =>
    (capabilities.experimental = { wavelens: true, wavelensFixesAsCommands: true }),
  initialize: () => {},
  clear: () => {},
  getState: () => ({ kind: "static" }),
};

function documentAt(uri: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(
    (open) => !open.isClosed && open.uri.toString() === uri,
  );
}

export interface Change {
  /** Without one, any source may have changed. */
  uri?: string;
  /** Whether earlier answers may now be wrong. Otherwise there may only be better ones. */
  outdates: boolean;
}

/** Whether a status tells of new work, not of another result of the same. */
function isNewWork(before: Status | undefined, now: Status): boolean {
  return (
    !before ||
    (before.state !== "compiling" && now.state === "compiling") ||
    (["gpu", "compiler", "variant", "includer"] as const).some((key) => before[key] !== now[key])
  );
}

export class Server {
  readonly log = vscode.window.createOutputChannel("Wavelens");
  readonly changed = new vscode.EventEmitter<Change>();
  readonly regionsChanged = new vscode.EventEmitter<InactiveRegions>();
  readonly statuses = new Map<string, Status>();
  /** Runs in place of the server's `wavelens.showIsa`, which can only show a file. */
  onLensClicked: (source: vscode.Uri, kernel: string) => unknown = () => {};
  isStopped = true;
  private client?: LanguageClient;
  private guests?: Guests;
  private lastRestart: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly extension: vscode.Uri,
    subscriptions: vscode.Disposable[],
  ) {
    subscriptions.push(
      this.log,
      vscode.workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => contentChanges.length > 0 && this.onEdit(document),
      ),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.forget(uri.toString())),
    );
  }

  /** The server will say the same, but only once it has analysed the edit. */
  private onEdit(document: vscode.TextDocument): void {
    const uri = document.uri.toString();
    const status = this.statuses.get(uri);
    if (status)
      this.statuses.set(uri, { ...status, state: "compiling", message: null, missing: [] });
    if (status?.includer || (this.guests?.has(document) && !status?.strings))
      this.changed.fire({ outdates: true });
    else if (status) this.changed.fire({ uri, outdates: true });
  }

  private onStatus(status: Status): void {
    const { uri, version } = status;
    if (!this.serves(uri) || version < (documentAt(uri)?.version ?? 0)) return;
    const outdates = isNewWork(this.statuses.get(uri), status);
    this.statuses.set(uri, status);
    this.changed.fire({ uri, outdates });
  }

  private forget(uri: string): void {
    if (this.statuses.delete(uri)) this.changed.fire({ uri, outdates: true });
  }

  private forgetAll(): void {
    this.statuses.clear();
    this.changed.fire({ outdates: true });
  }

  /** A relative path would lead into the workspace, which may not choose a program. */
  private find(): string | undefined {
    const chosen = userSetting<string | null>("path");
    const bundled = vscode.Uri.joinPath(this.extension, "dist", "wavelens").fsPath;
    return (chosen ? [chosen] : ["wavelens", bundled])
      .flatMap((name) => which.sync(name, { all: true, nothrow: true }) ?? [])
      .find((found) => path.isAbsolute(found));
  }

  /** One at a time, since the library cannot stop a client that is still starting. */
  restart(): Promise<void> {
    const restart = this.lastRestart.then(() => this.replaceClient());
    this.lastRestart = Promise.race([restart.catch(() => {}), delay(PATIENCE_MS)]);
    return restart;
  }

  private async replaceClient(): Promise<void> {
    await this.stop();
    const command = this.find();
    if (!command) {
      const advice =
        "The Wavelens server was not found. Install it with `make install` in its repository, or set wavelens.path.";
      void vscode.window.showErrorMessage(advice, "Open Settings").then((chosen) => {
        if (chosen)
          void vscode.commands.executeCommand("workbench.action.openSettings", "wavelens.path");
      });
      return;
    }
    const client: LanguageClient = new LanguageClient(
      "wavelens",
      "Wavelens",
      { command, args: ["lsp"] },
      {
        documentSelector: [
          { language: "opencl", scheme: "file" },
          { language: "opencl", scheme: "untitled" },
        ],
        outputChannel: this.log,
        initializationOptions: serverSettings,
        synchronize: { configurationSection: "wavelens" },
        middleware: {
          // The library would send the settings as VS Code merges them.
          workspace: {
            configuration: ({ items }) => items.map(serverSettings),
            didChangeConfiguration: () =>
              client.sendNotification("workspace/didChangeConfiguration", {
                settings: { wavelens: serverSettings() },
              }),
          },
          provideInlayHints: provideHints(() => client, this.changed.event),
          sendRequest: async (type, params, token, next) => {
            const isRename =
              (typeof type === "string" ? type : type.method) === "textDocument/rename";
            if (!isRename) return next(type, params, token);
            await this.guests?.settled();
            const edit = await next(type, params, token);
            await checkEdit(edit as WorkspaceEdit | null);
            return edit;
          },
          executeCommand: async (name, args, next): Promise<unknown> => {
            if (name === "wavelens.applyEdit") await checkEdit(args[0] as WorkspaceEdit);
            if (name === "wavelens.changeSetting") await this.guests?.settled();
            if (name !== "wavelens.showIsa") return next(name, args);
            const [{ textDocument, kernel }] = args as [
              { textDocument: { uri: string }; kernel: string },
            ];
            return this.onLensClicked(vscode.Uri.parse(textDocument.uri), kernel);
          },
        },
      },
    );
    client.registerFeature(asksForExtensions);
    client.onNotification(
      "wavelens/status",
      (status: Status) => this.client === client && this.onStatus(status),
    );
    // The library restarts a server that has died, a few times.
    client.onDidChangeState(({ newState }) => {
      if (this.client !== client) return;
      this.isStopped = newState === State.Stopped;
      this.forgetAll();
    });
    client.onNotification(
      "wavelens/inactiveRegions",
      (regions: InactiveRegions) => this.serves(regions.uri) && this.regionsChanged.fire(regions),
    );
    this.guests = new Guests(client, (uri) => this.forget(uri));
    this.client = client;
    await client.start();
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    this.guests?.dispose();
    this.guests = undefined;
    this.isStopped = true;
    this.forgetAll();
    // This fails, and logs that, for a server that is slow to end, which must not prevent a new one.
    if (client?.isRunning()) await client.dispose().catch(() => {});
  }

  /** Whether the document is OpenCL, a header that OpenCL includes, or a host. */
  serves(uri: string): boolean {
    const document = documentAt(uri);
    return document?.languageId === "opencl" || (!!document && !!this.guests?.hasSource(document));
  }

  /** Why no answer about a source can come, if none can. */
  obstacle(uri: string): string | undefined {
    if (this.isStopped) return "the server has stopped";
    if (!documentAt(uri)) return "the source is closed";
    return this.serves(uri) ? undefined : "no OpenCL file includes the source";
  }

  tokenTypes(): string[] {
    const provider = this.client?.initializeResult?.capabilities.semanticTokensProvider;
    return provider?.legend.tokenTypes ?? [];
  }

  async compilers(): Promise<Compiler[]> {
    return this.running().sendRequest("wavelens/compilers");
  }

  async ask<Method extends keyof Answers>(
    method: Method,
    source: vscode.Uri,
    params: object = {},
    token?: vscode.CancellationToken,
  ): Promise<Answers[Method]> {
    return this.running().sendRequest(
      method,
      { textDocument: { uri: source.toString() }, ...params },
      token,
    );
  }

  private running(): LanguageClient {
    if (!this.client) throw new Error("The Wavelens server is not running.");
    return this.client;
  }
}
