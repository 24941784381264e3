/** Read-only documents of ISA, IR and diffs, which follow edits and link to the source. */
import * as vscode from "vscode";

import { cursorLine, editorsOf, lineRange } from "./editors";
import type { Isa, IsaParams } from "./protocol";
import type { Server } from "./server";

const SCHEME = "wavelens";

interface Listing {
  source: vscode.Uri;
  params: IsaParams;
  answer: Isa;
  /** One document, or the two sides of a diff. */
  uris: vscode.Uri[];
}

export class IsaDocuments implements vscode.TextDocumentContentProvider, vscode.HoverProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly listings = new Map<string, Listing>();
  private readonly linked = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("wavelens.linkedLine"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });

  constructor(
    private readonly server: Server,
    subscriptions: vscode.Disposable[],
  ) {
    subscriptions.push(
      this.linked,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.languages.registerHoverProvider({ scheme: SCHEME, language: "gcn" }, this),
      vscode.window.onDidChangeTextEditorSelection(
        ({ textEditor }) => textEditor === vscode.window.activeTextEditor && this.link(),
      ),
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => document.uri.scheme === SCHEME && this.link(),
      ),
      vscode.workspace.onDidCloseTextDocument((document) =>
        this.listings.delete(document.uri.toString()),
      ),
      server.onCompiled((uri) => this.refresh(uri)),
    );
  }

  async open(editor: vscode.TextEditor, asked: IsaParams): Promise<void> {
    const source = editor.document.uri;
    const answer = await this.server.ask("wavelens/isa", source, {
      ...asked,
      position: cursorLine(editor),
    });
    const params = { ...asked, kernel: answer.kernel };
    const path = `/${answer.kernel}.${params.ir ? "ll" : "gcn"}`;
    const side = (index: number): vscode.Uri =>
      vscode.Uri.from({
        scheme: SCHEME,
        path,
        query: JSON.stringify([source.toString(), params.against, index]),
      });
    const listing = { source, params, answer, uris: answer.sides ? [side(0), side(1)] : [side(0)] };
    for (const uri of listing.uris) {
      this.listings.set(uri.toString(), listing);
      this.changed.fire(uri);
    }
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    if (params.against) {
      const other =
        typeof params.against === "string" ? params.against : Object.values(params.against).join();
      await vscode.commands.executeCommand(
        "vscode.diff",
        ...listing.uris,
        `${answer.kernel}: ${other} ↔ now`,
        options,
      );
    } else {
      await vscode.window.showTextDocument(side(0), options);
      this.link();
    }
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const listing = this.listings.get(uri.toString());
    if (!listing) return "; Click the kernel's lens to show its ISA again.";
    const side = listing.uris.findIndex((own) => own.toString() === uri.toString());
    return listing.answer.sides?.[side] ?? listing.answer.text;
  }

  async provideHover(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): Promise<vscode.Hover | undefined> {
    const instruction = document.lineAt(position).text;
    const help = await this.server.askQuietly("wavelens/explain", document.uri, { instruction });
    return help ? new vscode.Hover(new vscode.MarkdownString(help.value)) : undefined;
  }

  private async refresh(source: string): Promise<void> {
    for (const listing of new Set(this.listings.values())) {
      if (listing.source.toString() !== source) continue;
      listing.answer =
        (await this.server.askQuietly("wavelens/isa", listing.source, listing.params)) ??
        listing.answer;
      listing.uris.forEach((uri) => this.changed.fire(uri));
    }
  }

  /** The lines of `other` that correspond to the cursor's line in `active`. */
  private linkedLines(active: vscode.TextEditor, other: vscode.TextEditor): number[] {
    const [activeUri, otherUri] = [active.document.uri.toString(), other.document.uri.toString()];
    const cursor = active.selection.active.line;
    const [fromIsa, toIsa] = [activeUri, otherUri].map((uri) => this.listings.get(uri)?.answer);
    const linesIn = (isa: Isa, places: [number, number][], uri: string): number[] =>
      places
        .filter(([file]) => vscode.Uri.parse(isa.files[file] ?? "").toString() === uri)
        .map(([, line]) => line);
    if (fromIsa) return linesIn(fromIsa, fromIsa.sources[cursor] ?? [], otherUri);
    return (toIsa?.sources ?? []).flatMap((places, index) => {
      const onLine = places.filter(([, line]) => line === cursor);
      return toIsa && linesIn(toIsa, onLine, activeUri).length > 0 ? [index] : [];
    });
  }

  private link(): void {
    const active = vscode.window.activeTextEditor;
    const isShown = [...this.listings.keys()].some((uri) => editorsOf(uri).length > 0);
    for (const editor of vscode.window.visibleTextEditors) {
      const ranges =
        active && isShown && editor !== active
          ? this.linkedLines(active, editor).map(lineRange)
          : [];
      editor.setDecorations(this.linked, ranges);
      const isInSight = ranges.some((range) =>
        editor.visibleRanges.some((visible) => visible.contains(range)),
      );
      if (ranges[0] && !isInSight)
        editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenter);
    }
  }
}
