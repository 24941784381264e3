/** The Explorer's view of the current file's kernels. */
import * as vscode from "vscode";

import { lineRange, sourceEditor } from "./editors";
import { Feed } from "./feed";
import { staleMark } from "./marks";
import type { Missing, Row } from "./protocol";
import type { Server } from "./server";

function rowItem(row: Row): vscode.TreeItem {
  const spills = row.vgpr_spills + row.sgpr_spills;
  const parts = [
    // The mark comes first, since the view is narrow.
    row.state !== "exact" && row.state,
    `${row.vgprs} VGPRs`,
    row.occupancy !== null && `${row.occupancy}/${row.max_occupancy} waves`,
    spills > 0 && `${spills} spills`,
  ];
  return {
    label: row.kernel,
    description: parts.filter(Boolean).join(" · "),
    tooltip: row.state === "exact" ? row.next_step : row.state,
    iconPath: new vscode.ThemeIcon(spills > 0 ? "warning" : "symbol-function"),
    command: {
      title: "Go to kernel",
      command: "vscode.open",
      arguments: [vscode.Uri.file(row.file), { selection: lineRange(row.line - 1) }],
    },
  };
}

function missingItem({ kernel, reason }: Missing): vscode.TreeItem {
  const description = `no figures: ${reason}`;
  return {
    label: kernel,
    description,
    tooltip: description,
    iconPath: new vscode.ThemeIcon("circle-slash"),
  };
}

export function showKernels(server: Server, subscriptions: vscode.Disposable[]): void {
  const changed = new vscode.EventEmitter<void>();
  let rows: Row[] = [];
  let missing: Missing[] = [];
  let feed: Feed<"wavelens/stats"> | undefined;
  const tree = vscode.window.createTreeView<vscode.TreeItem>("wavelens.kernels", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: () => [...rows.map(rowItem), ...missing.map(missingItem)],
      getTreeItem: (item) => item,
    },
  });
  const asStale = (row: Row): Row => ({ ...row, state: "stale" });
  const follow = (source: vscode.Uri): Feed<"wavelens/stats"> =>
    new Feed(server, source, {
      method: "wavelens/stats",
      params: () => ({ gpu: server.statuses.get(source.toString())?.gpu }),
      isVisible: () => tree.visible,
      show: (byAllCompilers, isFinal) => {
        const status = server.statuses.get(source.toString());
        const answer = byAllCompilers.filter(({ compiler }) => compiler === status?.compiler);
        const answered = new Set(answer.map(({ kernel }) => kernel));
        const kept = rows.filter(({ kernel }) => !isFinal && !answered.has(kernel));
        rows = [...kept.map(asStale), ...answer];
        rows.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
        missing = ((isFinal && status?.missing) || missing).filter(
          ({ kernel }) => !answered.has(kernel),
        );
        tree.description = status?.gpu;
        tree.message = (rows.length + missing.length === 0 && status?.message) || undefined;
        changed.fire();
      },
      markStale: (reason) => {
        tree.message = reason && staleMark(reason);
        if (rows.every(({ state }) => state === "stale")) return;
        rows = rows.map(asStale);
        changed.fire();
      },
    });
  const update = (): void => {
    const source = sourceEditor(server)?.document.uri;
    if (source?.toString() === feed?.source.toString()) return;
    feed?.dispose();
    [rows, missing, tree.description, tree.message] = [[], [], undefined, undefined];
    changed.fire();
    feed = source && follow(source);
    feed?.refresh();
  };
  subscriptions.push(
    tree,
    tree.onDidChangeVisibility(() => feed?.resume()),
    server.changed.event(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
    { dispose: () => feed?.dispose() },
  );
}
