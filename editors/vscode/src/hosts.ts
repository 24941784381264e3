/** Tells the host programs that use OpenCL from all other code, without asking the server. */
import * as vscode from "vscode";

const LANGUAGES = ["c", "cpp", "python", "rust"];
/** The server's own test is `mentions_opencl`. */
const SIGNS =
  /__kernel[\s"\\]|(\b|\\n)kernel[ \t]+(void|__attribute__)|void[ \t]+kernel[ \t]|cl(CreateKernel|SetKernelArg|CreateProgramWith|EnqueueNDRange)|pyopencl|cl::(Kernel|Program)|(opencl|OpenCL)(\w*_kernel|Kernel)\(|CL\/(cl2?|opencl)\.hpp|opencl3::/;
const OPENCL_FILES = "**/{*.cl,*.ocl,*.clh,*.clcpp,*.opencl,wavelens.toml,wavelens-builds.json}";

function mayBeHost({ uri, languageId }: vscode.TextDocument): boolean {
  return uri.scheme === "file" && LANGUAGES.includes(languageId);
}

export function isHost(document: vscode.TextDocument): boolean {
  return mayBeHost(document) && SIGNS.test(document.getText());
}

/** Looks only at the lines that changed, since it runs at each keystroke in any code. */
export function bringsOpenCl({
  document,
  contentChanges,
}: vscode.TextDocumentChangeEvent): boolean {
  const lineOf = ({ start }: vscode.Range): string =>
    document.lineAt(Math.min(start.line, document.lineCount - 1)).text;
  return (
    mayBeHost(document) &&
    contentChanges.some(({ range, text }) => SIGNS.test(text) || SIGNS.test(lineOf(range)))
  );
}

/** Calls `start` once there is OpenCL in the workspace, or in an open document. */
export async function whenNeeded(
  start: () => Promise<void>,
  subscriptions: vscode.Disposable[],
): Promise<void> {
  const { workspace } = vscode;
  const isOurs = (document: vscode.TextDocument): boolean =>
    document.languageId === "opencl" || isHost(document);
  let started: Promise<void> | undefined;
  const startOnce = (): Promise<void> => (started ??= start());
  subscriptions.push(
    workspace.onDidOpenTextDocument((document) => !started && isOurs(document) && startOnce()),
    workspace.onDidChangeTextDocument((change) => !started && bringsOpenCl(change) && startOnce()),
  );
  if (
    workspace.textDocuments.some(isOurs) ||
    (await workspace.findFiles(OPENCL_FILES, undefined, 1)).length > 0
  )
    await startOnce();
}
