/** Read-only documents of ISA, IR and diffs, which follow edits and link to the source. */
import * as vscode from "vscode";

import { cursorLine, lineRange } from "./editors";
import { Listing, SCHEME } from "./listing";
import type { Isa, IsaParams } from "./protocol";
import type { Server } from "./server";

export class IsaDocuments
  implements vscode.TextDocumentContentProvider, vscode.FileDecorationProvider, vscode.HoverProvider
{
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  readonly onDidChangeFileDecorations = this.changed.event;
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
      vscode.window.registerFileDecorationProvider(this),
      vscode.languages.registerHoverProvider({ scheme: SCHEME, language: "gcn" }, this),
      vscode.window.onDidChangeTextEditorSelection(
        ({ textEditor }) => textEditor === vscode.window.activeTextEditor && this.link(),
      ),
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => document.uri.scheme === SCHEME && this.link(),
      ),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.forget(uri)),
      vscode.window.onDidChangeVisibleTextEditors(() =>
        this.listings.forEach(({ feed }) => feed.resume()),
      ),
    );
  }

  async open(editor: vscode.TextEditor, params: IsaParams): Promise<void> {
    const source = editor.document.uri;
    const answer = await this.server.ask("wavelens/isa", source, {
      ...params,
      position: cursorLine(editor),
    });
    const listing = new Listing(this.server, source, params, answer, (uris) =>
      uris.forEach((uri) => this.changed.fire(uri)),
    );
    for (const uri of listing.uris) {
      this.forget(uri);
      this.listings.set(uri.toString(), listing);
      this.changed.fire(uri);
    }
    // The feed has missed whatever happened while the answer was on its way.
    if (answer.version === editor.document.version) listing.feed.refresh();
    else listing.feed.outdate();
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    if (params.against) {
      const other =
        typeof params.against === "string" ? params.against : Object.values(params.against).join();
      const title = `${vscode.workspace.asRelativePath(source)} · ${answer.kernel}: ${other} ↔ now`;
      await vscode.commands.executeCommand("vscode.diff", ...listing.uris, title, options);
    } else {
      await vscode.window.showTextDocument(listing.uris[0], options);
      this.link();
    }
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return (
      this.listings.get(uri.toString())?.text(uri) ??
      "; Click the kernel's lens to show its ISA again."
    );
  }

  provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    return this.listings.get(uri.toString())?.badge();
  }

  async provideHover(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): Promise<vscode.Hover | undefined> {
    const instruction = document.lineAt(position).text;
    const help = await this.server
      .ask("wavelens/explain", document.uri, { instruction })
      .catch(() => null);
    return help ? new vscode.Hover(new vscode.MarkdownString(help.value)) : undefined;
  }

  private forget(uri: vscode.Uri): void {
    const listing = this.listings.get(uri.toString());
    this.listings.delete(uri.toString());
    if (listing && ![...this.listings.values()].includes(listing)) listing.feed.dispose();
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
    const isShown = [...this.listings.values()].some((listing) => listing.isVisible());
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
