/** The status bar's items: the active GPU with the compile's state, and the variant. */
import * as vscode from "vscode";

import { sourceEditor } from "./editors";
import type { Server } from "./server";

const ICONS = { compiling: "sync~spin", ready: "chip", errors: "error", unavailable: "warning" };

export function showStatus(server: Server, subscriptions: vscode.Disposable[]): void {
  const gpu = vscode.window.createStatusBarItem(
    "wavelens.gpu",
    vscode.StatusBarAlignment.Right,
    101,
  );
  const variant = vscode.window.createStatusBarItem(
    "wavelens.variant",
    vscode.StatusBarAlignment.Right,
    100.9,
  );
  Object.assign(gpu, { name: "Wavelens GPU", command: "wavelens.pickGpu" });
  Object.assign(variant, {
    name: "Wavelens variant",
    command: "wavelens.pickVariant",
    tooltip: "Choose the variant",
  });
  const update = (): void => {
    const status = server.statuses.get(sourceEditor(server)?.document.uri.toString() ?? "");
    void vscode.commands.executeCommand("setContext", "wavelens.hasSource", status !== undefined);
    const served = [...server.statuses.keys()].map((uri) => vscode.Uri.parse(uri).fsPath);
    void vscode.commands.executeCommand("setContext", "wavelens.paths", served);
    variant.text = status?.variant ?? "";
    variant[status?.variant ? "show" : "hide"]();
    if (!status) return gpu.hide();
    gpu.text = `$(${ICONS[status.state]}) ${status.gpu}`;
    gpu.tooltip = status.message ?? `Wavelens: ${status.state}. Click to choose the GPU.`;
    gpu.show();
  };
  subscriptions.push(
    gpu,
    variant,
    server.statusChanged.event(update),
    server.released.event(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}
