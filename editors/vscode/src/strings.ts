/** Makes a kernel in a host's string look and type like code. */
import * as vscode from "vscode";

import { editorsOf } from "./editors";
import type { Server } from "./server";

/** The colour of each of the server's token types. Any other has that of plain code. */
const COLOURS: Record<string, string> = {
  keyword: "keyword",
  modifier: "keyword",
  macro: "keyword",
  function: "function",
  decorator: "function",
  type: "type",
  struct: "type",
  enum: "type",
  number: "number",
  comment: "comment",
  string: "string",
};
const PLAIN = "plain";

function decoration(colour: string): vscode.TextEditorDecorationType {
  const color = new vscode.ThemeColor(`wavelens.${colour}Foreground`);
  return vscode.window.createTextEditorDecorationType({ color });
}

/** VS Code takes a file's semantic tokens from one provider, and that must be the host's own. */
export function colourStrings(server: Server, subscriptions: vscode.Disposable[]): void {
  const colours = new Set([...Object.values(COLOURS), PLAIN]);
  const decorations = new Map([...colours].map((colour) => [colour, decoration(colour)]));
  const drawn = new WeakMap<vscode.TextEditor, string>();
  const paint = (editor: vscode.TextEditor, data: number[]): void => {
    const ranges = new Map([...colours].map((colour) => [colour, new Array<vscode.Range>()]));
    let [line, start] = [0, 0];
    for (let at = 0; at < data.length; at += 5) {
      const [down = 0, along = 0, length = 0, type = 0] = data.slice(at, at + 4);
      [line, start] = [line + down, down === 0 ? start + along : along];
      const colour = COLOURS[server.tokenTypes()[type] ?? ""] ?? PLAIN;
      ranges.get(colour)?.push(new vscode.Range(line, start, line, start + length));
    }
    decorations.forEach((type, colour) => editor.setDecorations(type, ranges.get(colour) ?? []));
  };
  const update = async (editor: vscode.TextEditor): Promise<void> => {
    const { uri, version } = editor.document;
    const status = server.statuses.get(uri.toString());
    if (!status?.strings) return void (drawn.delete(editor) && paint(editor, []));
    const key = JSON.stringify([version, status.gpu, status.variant, status.compiler]);
    if (status.version !== version || drawn.get(editor) === key) return;
    drawn.set(editor, key);
    const tokens = await server.ask("textDocument/semanticTokens/full", uri).catch(() => undefined);
    if (tokens === undefined) drawn.delete(editor);
    else if (editor.document.version === version) paint(editor, tokens?.data ?? []);
  };
  const updateAll = (uri?: string): void =>
    (uri ? editorsOf(uri) : vscode.window.visibleTextEditors).forEach((each) => void update(each));
  subscriptions.push(
    ...decorations.values(),
    server.changed.event(({ uri }) => updateAll(uri)),
    vscode.window.onDidChangeVisibleTextEditors(() => updateAll()),
  );
}

/** By default VS Code suggests nothing while a string is typed in. */
export function suggestInStrings(server: Server, subscriptions: vscode.Disposable[]): void {
  const onEdit = ({ document, contentChanges }: vscode.TextDocumentChangeEvent): void => {
    const [change] = contentChanges;
    const strings = server.statuses.get(document.uri.toString())?.strings;
    if (!strings || !change || vscode.window.activeTextEditor?.document !== document) return;
    const { line, character } = change.range.start;
    const startsWord =
      /^[A-Za-z_]$/.test(change.text) &&
      !/\w/.test(document.lineAt(line).text[character - 1] ?? "");
    const isInside = strings.some(({ start, end }) =>
      new vscode.Range(start.line, start.character, end.line, end.character).contains(
        change.range.start,
      ),
    );
    const { other } = vscode.workspace
      .getConfiguration("editor", document)
      .get<{ other?: unknown }>("quickSuggestions", {});
    if (startsWord && isInside && other && other !== "off")
      void vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
  };
  subscriptions.push(vscode.workspace.onDidChangeTextDocument(onEdit));
}
