/** The extension's commands. */
import * as vscode from "vscode";

import { cursorLine, editorsOf, lineRange, sourceEditor } from "./editors";
import { whenNeeded } from "./hosts";
import { dimInactive } from "./inactive";
import { drawInline } from "./inline";
import { IsaDocuments } from "./isa";
import { showKernels } from "./kernels";
import { suffix } from "./marks";
import { overlay } from "./overlays";
import { pick } from "./pickers";
import { drawPressure } from "./pressure";
import type { Against } from "./protocol";
import { showReport } from "./report";
import { Server } from "./server";
import { showStatus } from "./status";
import { colourStrings, suggestInStrings } from "./strings";

let running: Server | undefined;

async function goToPeak(server: Server, editor: vscode.TextEditor): Promise<void> {
  const { peak } = await server.ask("wavelens/pressure", editor.document.uri, {
    position: cursorLine(editor),
  });
  if (!peak) throw new Error("No kernel here has compiled.");
  const selection = lineRange(peak.location.range.start.line);
  await vscode.window.showTextDocument(vscode.Uri.parse(peak.location.uri), {
    selection,
    viewColumn: editor.viewColumn,
  });
  const message = `${peak.kernel} peaks here, at ${peak.vgprs} live VGPRs${suffix(peak.state)}`;
  vscode.window.setStatusBarMessage(message, 5000);
}

export async function activate({
  extensionUri,
  subscriptions,
}: vscode.ExtensionContext): Promise<void> {
  const server = (running = new Server(extensionUri, subscriptions));
  const isa = new IsaDocuments(server, subscriptions);
  dimInactive(server, subscriptions);
  colourStrings(server, subscriptions);
  suggestInStrings(server, subscriptions);
  showStatus(server, subscriptions);
  showKernels(server, subscriptions);
  server.onLensClicked = (source, kernel) =>
    Promise.all(
      editorsOf(source.toString())
        .slice(0, 1)
        .map((editor) => isa.open(editor, { kernel })),
    );

  type Command = (editor: vscode.TextEditor) => unknown;
  const set =
    (kind: "gpu" | "compiler" | "variant" | "includer", command: string): Command =>
    async ({ document: { uri } }) => {
      const value = await pick(server, uri, kind, "As the settings say");
      const argument = kind === "includer" ? { uri: uri.toString(), includer: value } : value;
      if (value === undefined) return;
      server.changed.fire({ outdates: true });
      await server.ask("workspace/executeCommand", uri, { command, arguments: [argument] });
    };
  const diff =
    (kind: "gpu" | "compiler" | "variant"): Command =>
    async (editor) => {
      const value = await pick(server, editor.document.uri, kind);
      if (value) await isa.open(editor, { against: { [kind]: value } as Against });
    };
  const commands: Record<string, Command> = {
    openIsa: (editor) => isa.open(editor, {}),
    openIr: (editor) => isa.open(editor, { ir: true }),
    diffBaseline: (editor) => isa.open(editor, { against: "baseline" }),
    diffGpu: diff("gpu"),
    diffVariant: diff("variant"),
    diffCompiler: diff("compiler"),
    pickGpu: set("gpu", "wavelens.setGpu"),
    pickCompiler: set("compiler", "wavelens.setCompiler"),
    pickVariant: set("variant", "wavelens.setVariant"),
    pickIncluder: set("includer", "wavelens.setIncluder"),
    toggleInline: overlay(server, subscriptions, drawInline),
    toggleHeat: overlay(server, subscriptions, drawPressure),
    goToPeak: (editor) => goToPeak(server, editor),
    report: ({ document }) => showReport(server, document.uri, "report", { pressure: true }),
    compare: async ({ document }) => {
      const gpu = await pick(server, document.uri, "family", "The chosen GPUs");
      if (gpu !== undefined) showReport(server, document.uri, gpu ?? "GPUs", { gpu });
    },
  };
  for (const [name, command] of Object.entries(commands)) {
    const run = (): unknown => {
      const editor = sourceEditor(server);
      return editor
        ? command(editor)
        : vscode.window.showWarningMessage("Open an OpenCL file first.");
    };
    subscriptions.push(vscode.commands.registerCommand(`wavelens.${name}`, run));
  }
  subscriptions.push(
    vscode.commands.registerCommand("wavelens.restart", () => server.restart()),
    vscode.commands.registerCommand("wavelens.log", () => server.log.show()),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("wavelens.path") && server.restart(),
    ),
  );
  await whenNeeded(() => server.restart(), subscriptions);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
