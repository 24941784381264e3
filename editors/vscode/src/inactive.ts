/** Dims the code that the preprocessor leaves out. */
import * as vscode from "vscode";

import type { Server } from "./server";

export function dimInactive(server: Server, subscriptions: vscode.Disposable[]): void {
  const regions = new Map<string, vscode.Range[]>();
  const dimmed = vscode.window.createTextEditorDecorationType({ opacity: "0.5" });
  const draw = (only?: string): void => {
    for (const editor of vscode.window.visibleTextEditors) {
      const uri = editor.document.uri.toString();
      if (uri === (only ?? uri)) editor.setDecorations(dimmed, regions.get(uri) ?? []);
    }
  };
  subscriptions.push(
    dimmed,
    server.regionsChanged.event(({ uri, ranges }) => {
      const converted = ranges.map(
        ({ start, end }) => new vscode.Range(start.line, start.character, end.line, end.character),
      );
      regions.set(uri, converted);
      draw(uri);
    }),
    server.changed.event(() => {
      for (const uri of regions.keys()) {
        if (!server.obstacle(uri)) continue;
        regions.delete(uri);
        draw(uri);
      }
    }),
    vscode.window.onDidChangeVisibleTextEditors(() => draw()),
  );
}
