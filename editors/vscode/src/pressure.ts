/** A bar before each line, for its live VGPRs. */
import * as vscode from "vscode";

import { lineRange } from "./editors";
import { Feed } from "./feed";
import { SIGNS } from "./marks";
import type { LinePressure } from "./protocol";
import type { Server } from "./server";

const BARS = "▁▂▃▄▅▆▇█";

function bar(
  { vgprs, state }: LinePressure,
  peak: number,
): vscode.ThemableDecorationAttachmentRenderOptions {
  const share = vgprs / peak;
  const heat = share > 0.9 ? "charts.red" : share > 0.6 ? "charts.yellow" : "charts.green";
  return {
    contentText: `${BARS[Math.max(0, Math.ceil(share * BARS.length) - 1)]}\u00a0${vgprs}${SIGNS[state]}`,
    color: new vscode.ThemeColor(state === "exact" ? heat : "disabledForeground"),
  };
}

/** Where the lines are after a change, without those that it removed. */
function moved(
  lines: LinePressure[],
  { range, text }: vscode.TextDocumentContentChangeEvent,
): LinePressure[] {
  const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
  return lines.flatMap((entry) => {
    const start = new vscode.Position(entry.line, 0);
    if (start.isAfterOrEqual(range.end)) return [{ ...entry, line: entry.line + added }];
    return start.isBefore(range.start) || range.isSingleLine ? [entry] : [];
  });
}

export function drawPressure(server: Server, editor: vscode.TextEditor): vscode.Disposable {
  const style = vscode.window.createTextEditorDecorationType({
    before: { width: "7ch" },
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
  let lines: LinePressure[] = [];
  const draw = (): void => {
    const byLine = new Map(lines.map((entry) => [entry.line, entry]));
    const peak = lines.reduce((most, { vgprs }) => Math.max(most, vgprs), 1);
    // Every line gets the column, with figures or without, so that the code stays in place.
    const decorations = Array.from({ length: editor.document.lineCount }, (_, line) => {
      const entry = byLine.get(line);
      const before = entry ? bar(entry, peak) : { contentText: "\u00a0" };
      return { range: lineRange(line), renderOptions: { before } };
    });
    editor.setDecorations(style, decorations);
  };
  const asStale = (entry: LinePressure): LinePressure => ({ ...entry, state: "stale" });
  const feed = new Feed(server, editor.document.uri, {
    method: "wavelens/pressure",
    outlastsErrors: true,
    params: () => ({}),
    isVisible: () => true,
    show: (answer, isFinal) => {
      const answered = new Set(answer.lines.map(({ line }) => line));
      const kept = lines.filter(({ line }) => !isFinal && !answered.has(line));
      lines = [...kept.map(asStale), ...answer.lines];
      draw();
    },
    markStale: () => {
      if (lines.every(({ state }) => state === "stale")) return;
      lines = lines.map(asStale);
      draw();
    },
  });
  draw();
  feed.refresh();
  const edits = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
    const movesColumn = contentChanges.some(
      ({ range, text }) =>
        range.start.character === 0 || !range.isSingleLine || text.includes("\n"),
    );
    if (document !== editor.document || !movesColumn) return;
    lines = contentChanges.reduce(moved, lines);
    draw();
  });
  return vscode.Disposable.from(feed, edits, style);
}
