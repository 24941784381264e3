/** The status bar's items: the active GPU with the compile's state, and the variant. */
import * as vscode from "vscode";

import { sourceEditor } from "./editors";
import type { Status } from "./protocol";
import type { Server } from "./server";

const ICONS = { compiling: "sync~spin", ready: "chip", errors: "error", unavailable: "warning" };

const STOPPED = {
  text: "$(circle-slash) Wavelens stopped",
  tooltip: "Click to restart the server.",
  command: "wavelens.restart",
};
const MOST_LISTED = 10;

function summary({ state, gpu, missing }: Status): string {
  const lack =
    missing.length > 0
      ? ` · ${missing.length} without figures`
      : state === "unavailable"
        ? " · no figures"
        : "";
  return `$(${ICONS[state]}) ${gpu}${lack}`;
}

/** Plain text, since the reasons quote the user's code. */
function details({ state, message, missing }: Status): string {
  const reasons = missing.slice(0, MOST_LISTED).map(({ kernel, reason }) => `${kernel}: ${reason}`);
  if (missing.length > MOST_LISTED) reasons.push(`… ${missing.length - MOST_LISTED} more`);
  return [`Wavelens: ${message ?? state}`, ...reasons, "Click to choose the GPU."].join("\n");
}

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
  gpu.name = "Wavelens GPU";
  Object.assign(variant, {
    name: "Wavelens variant",
    command: "wavelens.pickVariant",
    tooltip: "Choose the variant",
  });
  let context = "";
  const update = (): void => {
    const source = sourceEditor(server)?.document.uri.toString();
    const status = server.statuses.get(source ?? "");
    const served = [...server.statuses.keys()].map((uri) => vscode.Uri.parse(uri).fsPath);
    // This runs at each keystroke, and setting a context has VS Code work out its menus again.
    const next = JSON.stringify([source !== undefined, served]);
    if (next !== context) {
      context = next;
      void vscode.commands.executeCommand("setContext", "wavelens.hasSource", source !== undefined);
      void vscode.commands.executeCommand("setContext", "wavelens.paths", served);
    }
    variant.text = status?.variant?.replaceAll("$(", "\\$(") ?? "";
    variant[status?.variant ? "show" : "hide"]();
    if (status) {
      Object.assign(gpu, {
        text: summary(status),
        tooltip: details(status),
        command: "wavelens.pickGpu",
      });
    } else if (source && server.isStopped) {
      Object.assign(gpu, STOPPED);
    } else return gpu.hide();
    gpu.show();
  };
  subscriptions.push(
    gpu,
    variant,
    server.changed.event(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}
