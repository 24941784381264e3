/** Which editors show what. */
import * as vscode from "vscode";

import type { Server } from "./server";

export function editorsOf(uri: string): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(
    (editor) => editor.document.uri.toString() === uri,
  );
}

/** The OpenCL editor that has the focus or, while a view of ours has it, one in sight. */
export function sourceEditor(server: Server): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find(
    (editor) => editor && server.serves(editor.document.uri.toString()),
  );
}

export function lineRange(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

export function cursorLine(editor: vscode.TextEditor): { line: number; character: number } {
  return { line: editor.selection.active.line, character: 0 };
}
