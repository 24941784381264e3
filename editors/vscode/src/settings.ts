/** The extension's settings. Those that name code to run come from the user alone. */
import * as vscode from "vscode";

/**
 * The scope "machine" is not enough: VS Code ignores a workspace's `"wavelens.path"`, but merges
 * its `"wavelens": { "path": … }`.
 */
export function userSetting<Value>(key: "path" | "compiler"): Value | undefined {
  return vscode.workspace.getConfiguration("wavelens").inspect<Value>(key)?.globalValue;
}

export function serverSettings(): object {
  const compilers = [userSetting<string | string[] | null>("compiler")].flat().filter(Boolean);
  return {
    ...vscode.workspace.getConfiguration().get<object>("wavelens"),
    // With none, WAVELENS_COMPILER applies.
    compiler: compilers.length > 0 ? compilers : undefined,
    // The server would take this for the whole section.
    wavelens: undefined,
  };
}
