/** The Explorer's view of the current file's kernels. */
import * as vscode from "vscode";

import { lineRange, sourceEditor } from "./editors";
import type { Row } from "./protocol";
import type { Server } from "./server";

function item(row: Row): vscode.TreeItem {
  const spills = row.vgpr_spills + row.sgpr_spills;
  const waves = row.occupancy === null ? [] : [`${row.occupancy}/${row.max_occupancy} waves`];
  return {
    label: row.kernel,
    description: [`${row.vgprs} VGPRs`, ...waves, ...(spills > 0 ? [`${spills} spills`] : [])].join(
      " · ",
    ),
    tooltip: row.next_step,
    iconPath: new vscode.ThemeIcon(spills > 0 ? "warning" : "symbol-function"),
    command: {
      title: "Go to kernel",
      command: "vscode.open",
      arguments: [vscode.Uri.file(row.file), { selection: lineRange(row.line - 1) }],
    },
  };
}

export function showKernels(server: Server, subscriptions: vscode.Disposable[]): void {
  const changed = new vscode.EventEmitter<void>();
  const getChildren = async (): Promise<Row[]> => {
    const source = sourceEditor(server)?.document.uri;
    const gpu = server.statuses.get(source?.toString() ?? "")?.gpu;
    return (source && gpu && (await server.askQuietly("wavelens/stats", source, { gpu }))) || [];
  };
  subscriptions.push(
    vscode.window.registerTreeDataProvider("wavelens.kernels", {
      onDidChangeTreeData: changed.event,
      getChildren,
      getTreeItem: item,
    }),
    server.onCompiled(() => changed.fire()),
    server.released.event(() => changed.fire()),
    vscode.window.onDidChangeActiveTextEditor(() => changed.fire()),
  );
}
