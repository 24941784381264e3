/** Keeps an overlay on each source editor in sight, while it is switched on. */
import * as vscode from "vscode";

import type { Server } from "./server";

/** Returns the switch. */
export function overlay(
  server: Server,
  subscriptions: vscode.Disposable[],
  draw: (server: Server, editor: vscode.TextEditor) => vscode.Disposable,
): () => void {
  const drawn = new Map<vscode.TextEditor, vscode.Disposable>();
  let isOn = false;
  const update = (): void => {
    const editors = vscode.window.visibleTextEditors.filter(
      ({ document }) => isOn && server.serves(document.uri.toString()),
    );
    for (const [editor, drawing] of drawn) {
      if (editors.includes(editor)) continue;
      drawing.dispose();
      drawn.delete(editor);
    }
    for (const editor of editors) if (!drawn.has(editor)) drawn.set(editor, draw(server, editor));
  };
  subscriptions.push(
    server.changed.event(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
    { dispose: () => drawn.forEach((drawing) => void drawing.dispose()) },
  );
  return () => {
    isOn = !isOn;
    update();
  };
}
