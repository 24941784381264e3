/** What is drawn on the source: inactive regions, the cursor line's ISA, and pressure. */
import * as vscode from "vscode";

import { cursorLine, editorsOf, lineRange } from "./editors";
import type { Server } from "./server";

const MOST_INLINE = 4;
const BARS = "▁▂▃▄▅▆▇█";

export class Overlays {
  private showsInline = false;
  private showsHeat = false;
  private readonly regions = new Map<string, vscode.Range[]>();
  private readonly inactive = vscode.window.createTextEditorDecorationType({ opacity: "0.5" });
  private readonly inline = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), margin: "0 0 0 2em" },
  });
  private readonly heat = vscode.window.createTextEditorDecorationType({
    before: { width: "6ch" },
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });

  constructor(
    private readonly server: Server,
    subscriptions: vscode.Disposable[],
  ) {
    subscriptions.push(
      this.inactive,
      this.inline,
      this.heat,
      server.regionsChanged.event(({ uri, ranges }) => {
        const converted = ranges.map(
          ({ start, end }) =>
            new vscode.Range(start.line, start.character, end.line, end.character),
        );
        this.regions.set(uri, converted);
        editorsOf(uri).forEach((editor) => editor.setDecorations(this.inactive, converted));
      }),
      server.released.event((uri) => {
        this.regions.delete(uri);
        this.drawAll();
      }),
      server.onCompiled((uri) => editorsOf(uri).forEach((editor) => this.draw(editor))),
      vscode.window.onDidChangeVisibleTextEditors(() => this.drawAll()),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.drawInline(textEditor)),
      vscode.workspace.onDidCloseTextDocument((document) =>
        this.regions.delete(document.uri.toString()),
      ),
    );
  }

  toggleInline(): void {
    this.showsInline = !this.showsInline;
    this.drawAll();
  }

  toggleHeat(): void {
    this.showsHeat = !this.showsHeat;
    this.drawAll();
  }

  private drawAll(): void {
    vscode.window.visibleTextEditors.forEach((editor) => this.draw(editor));
  }

  private draw(editor: vscode.TextEditor): void {
    editor.setDecorations(this.inactive, this.regions.get(editor.document.uri.toString()) ?? []);
    void this.drawInline(editor);
    void this.drawHeat(editor);
  }

  /** VS Code has no virtual lines, so the first instructions follow the line and a hover has all. */
  private async drawInline(editor: vscode.TextEditor): Promise<void> {
    const position = cursorLine(editor);
    const isWanted = this.showsInline && this.server.serves(editor.document.uri.toString());
    const answer =
      isWanted &&
      (await this.server.askQuietly("wavelens/lineIsa", editor.document.uri, { position }));
    if (position.line !== editor.selection.active.line) return;
    if (!answer || !this.showsInline) return editor.setDecorations(this.inline, []);
    const rest = answer.instructions.length - MOST_INLINE;
    const contentText =
      answer.instructions.slice(0, MOST_INLINE).join(" │ ") + (rest > 0 ? ` │ … ${rest} more` : "");
    const hoverMessage = new vscode.MarkdownString().appendCodeblock(
      answer.instructions.join("\n"),
      "gcn",
    );
    const end = editor.document.lineAt(position.line).range.end;
    editor.setDecorations(this.inline, [
      {
        range: new vscode.Range(end, end),
        hoverMessage,
        renderOptions: { after: { contentText } },
      },
    ]);
  }

  private async drawHeat(editor: vscode.TextEditor): Promise<void> {
    const isWanted = this.showsHeat && this.server.serves(editor.document.uri.toString());
    const answer =
      isWanted && (await this.server.askQuietly("wavelens/pressure", editor.document.uri));
    if (!answer || !this.showsHeat) return editor.setDecorations(this.heat, []);
    const live = new Map(answer.lines.map(({ line, vgprs }) => [line, vgprs]));
    const peak = Math.max(1, ...live.values());
    // Every line gets the column, so that the code stays aligned.
    const decorations = Array.from({ length: editor.document.lineCount }, (_, line) => {
      const vgprs = live.get(line);
      const share = (vgprs ?? 0) / peak;
      const color = new vscode.ThemeColor(
        share > 0.9 ? "charts.red" : share > 0.6 ? "charts.yellow" : "charts.green",
      );
      const contentText =
        vgprs === undefined
          ? "\u00a0"
          : `${BARS[Math.max(0, Math.ceil(share * BARS.length) - 1)]}\u00a0${vgprs}`;
      return { range: lineRange(line), renderOptions: { before: { contentText, color } } };
    });
    editor.setDecorations(this.heat, decorations);
  }
}
