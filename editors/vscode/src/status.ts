/** The status bar's items: the active GPU with the compile's state, the compiler and the variant. */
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

/** An item that names what is chosen, if anything is, and opens its picker. */
function choiceItem(kind: string, command: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(
    `wavelens.${kind}`,
    vscode.StatusBarAlignment.Right,
    priority,
  );
  return Object.assign(item, { name: `Wavelens ${kind}`, command, tooltip: `Choose the ${kind}` });
}

function showChoice(item: vscode.StatusBarItem, name?: string | null): void {
  item.text = name?.replaceAll("$(", "\\$(") ?? "";
  item[name ? "show" : "hide"]();
}

export function showStatus(server: Server, subscriptions: vscode.Disposable[]): void {
  const gpu = vscode.window.createStatusBarItem(
    "wavelens.gpu",
    vscode.StatusBarAlignment.Right,
    101,
  );
  const compiler = choiceItem("compiler", "wavelens.pickCompiler", 100.95);
  const variant = choiceItem("variant", "wavelens.pickVariant", 100.9);
  gpu.name = "Wavelens GPU";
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
    showChoice(compiler, status?.compiler);
    showChoice(variant, status?.variant);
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
    compiler,
    variant,
    server.changed.event(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}
