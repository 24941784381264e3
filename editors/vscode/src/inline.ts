/** The cursor line's ISA. VS Code has no virtual lines, so it follows the line, and a hover has all. */
import * as vscode from "vscode";

import { cursorLine } from "./editors";
import { Feed } from "./feed";
import type { LineIsa } from "./protocol";
import type { Server } from "./server";

const MOST_INLINE = 4;

function decoration(
  at: vscode.Position,
  { state, instructions }: LineIsa,
): vscode.DecorationOptions {
  // The mark comes first, since the end of the line is often out of sight.
  const mark = state === "exact" ? [] : [state];
  const rest = instructions.length - MOST_INLINE;
  const parts = [
    ...mark,
    ...instructions.slice(0, MOST_INLINE),
    ...(rest > 0 ? [`… ${rest} more`] : []),
  ];
  const listing = [...mark.map((word) => `; ${word}`), ...instructions].join("\n");
  return {
    range: new vscode.Range(at, at),
    hoverMessage: new vscode.MarkdownString().appendCodeblock(listing, "gcn"),
    renderOptions: { after: { contentText: parts.join(" │ ") } },
  };
}

export function drawInline(server: Server, editor: vscode.TextEditor): vscode.Disposable {
  const style = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), margin: "0 0 0 2em" },
  });
  let line = editor.selection.active.line;
  let shown: LineIsa | null = null;
  const draw = (isa: LineIsa | null): void => {
    shown = line < editor.document.lineCount ? isa : null;
    editor.setDecorations(
      style,
      shown ? [decoration(editor.document.lineAt(line).range.end, shown)] : [],
    );
  };
  const feed = new Feed(server, editor.document.uri, {
    method: "wavelens/lineIsa",
    outlastsErrors: true,
    params: () => ({ position: cursorLine(editor) }),
    isVisible: () => true,
    show: (answer, isFinal) =>
      draw(answer ?? (isFinal ? null : shown && { ...shown, state: "stale" })),
    markStale: () => draw(shown && { ...shown, state: "stale" }),
  });
  feed.refresh();
  const moves = vscode.window.onDidChangeTextEditorSelection(() => {
    if (line === editor.selection.active.line) return;
    line = editor.selection.active.line;
    draw(null);
    feed.restart();
  });
  return vscode.Disposable.from(feed, moves, style);
}
