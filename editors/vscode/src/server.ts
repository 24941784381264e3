/** Finds and runs the server, and keeps what it last said of each document. */
import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient, type StaticFeature, type WorkspaceEdit } from "vscode-languageclient/node";
import which from "which";

import { checkEdit } from "./edits";
import { Guests } from "./guests";
import type { Answers, InactiveRegions, Status } from "./protocol";

const asksForExtensions: StaticFeature = {
  fillClientCapabilities: (capabilities) =>
    (capabilities.experimental = { wavelens: true, wavelensFixesAsCommands: true }),
  initialize: () => {},
  clear: () => {},
  getState: () => ({ kind: "static" }),
};

function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("wavelens");
}

export class Server {
  readonly log = vscode.window.createOutputChannel("Wavelens");
  readonly statusChanged = new vscode.EventEmitter<Status>();
  readonly regionsChanged = new vscode.EventEmitter<InactiveRegions>();
  /** Fires with the URI of a header that the server no longer has. */
  readonly released = new vscode.EventEmitter<string>();
  readonly statuses = new Map<string, Status>();
  /** Runs in place of the server's `wavelens.showIsa`, which can only show a file. */
  onLensClicked: (source: vscode.Uri, kernel: string) => unknown = () => {};
  private client?: LanguageClient;
  private guests?: Guests;

  constructor(private readonly extension: vscode.Uri) {}

  /** A relative path would lead into the workspace, which may not choose a program. */
  private find(): string | undefined {
    const chosen = settings().get<string | null>("path");
    const bundled = vscode.Uri.joinPath(this.extension, "dist", "wavelens").fsPath;
    return (chosen ? [chosen] : ["wavelens", bundled])
      .flatMap((name) => which.sync(name, { all: true, nothrow: true }) ?? [])
      .find((found) => path.isAbsolute(found));
  }

  async restart(): Promise<void> {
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
    const client = new LanguageClient(
      "wavelens",
      "Wavelens",
      { command, args: ["lsp"] },
      {
        documentSelector: [
          { language: "opencl", scheme: "file" },
          { language: "opencl", scheme: "untitled" },
        ],
        outputChannel: this.log,
        initializationOptions: settings,
        synchronize: { configurationSection: "wavelens" },
        middleware: {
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
    client.onNotification("wavelens/status", (status: Status) => {
      if (!this.serves(status.uri)) return;
      this.statuses.set(status.uri, status);
      this.statusChanged.fire(status);
    });
    client.onNotification(
      "wavelens/inactiveRegions",
      (regions: InactiveRegions) => this.serves(regions.uri) && this.regionsChanged.fire(regions),
    );
    this.guests = new Guests(client, (uri) => {
      this.statuses.delete(uri);
      this.released.fire(uri);
    });
    this.client = client;
    await client.start();
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    this.guests?.dispose();
    this.guests = undefined;
    this.statuses.clear();
    if (client?.isRunning()) await client.dispose();
  }

  /** Whether the document is OpenCL, or a header that OpenCL includes. */
  serves(uri: string): boolean {
    const document = vscode.workspace.textDocuments.find((open) => open.uri.toString() === uri);
    return document?.languageId === "opencl" || (!!document && !!this.guests?.hasHeader(document));
  }

  async ask<Method extends keyof Answers>(
    method: Method,
    source: vscode.Uri,
    params: object = {},
  ): Promise<Answers[Method]> {
    if (!this.client) throw new Error("The Wavelens server is not running.");
    return this.client.sendRequest(method, { textDocument: { uri: source.toString() }, ...params });
  }

  /** For what is drawn unasked, where a failure is already in the status item. */
  async askQuietly<Method extends keyof Answers>(
    method: Method,
    source: vscode.Uri,
    params?: object,
  ): Promise<Answers[Method] | undefined> {
    return this.ask(method, source, params).catch(() => undefined);
  }

  /** Calls `listener` with a document's URI each time that its compiles end. */
  onCompiled(listener: (uri: string) => unknown): vscode.Disposable {
    return this.statusChanged.event(
      (status) => status.state !== "compiling" && listener(status.uri),
    );
  }
}
