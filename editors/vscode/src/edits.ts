/** Refuses an edit that was made for another text. The library drops the versions of a rename. */
import { readFile, realpath } from "node:fs/promises";
import * as vscode from "vscode";
import { TextDocumentEdit, type WorkspaceEdit } from "vscode-languageclient/node";

function lines(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** Such an edit was made from the disk, so no editor may hold anything else, under any name. */
async function checkUnversioned(uri: vscode.Uri): Promise<void> {
  const saved = lines(new TextDecoder().decode(await readFile(uri.fsPath)));
  const documents = [await vscode.workspace.openTextDocument(uri)];
  for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
    if ((await realpath(document.uri.fsPath).catch(() => undefined)) === uri.fsPath)
      documents.push(document);
  }
  if (documents.some((document) => lines(document.getText()) !== saved))
    throw new Error(
      `${vscode.workspace.asRelativePath(uri)} is not as it is on disk. Save it, or reopen it as UTF-8, and try again.`,
    );
}

/** Throws unless every document has the text that the edit was made for. */
export async function checkEdit(edit: WorkspaceEdit | null): Promise<void> {
  const targets = (edit?.documentChanges ?? [])
    .filter((change) => TextDocumentEdit.is(change))
    .map(({ textDocument: { uri, version } }) => ({ uri: vscode.Uri.parse(uri), version }));
  for (const { uri, version } of targets) if (version === null) await checkUnversioned(uri);
  for (const { uri, version } of targets) {
    const isTarget = (document: vscode.TextDocument): boolean =>
      document.uri.toString() === uri.toString();
    if (version !== null && vscode.workspace.textDocuments.find(isTarget)?.version !== version)
      throw new Error(
        `${vscode.workspace.asRelativePath(uri)} has changed since the edit was made. Try again.`,
      );
  }
}
