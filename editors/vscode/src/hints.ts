/** Fits the server's inlay hints to how VS Code asks for them and draws them. */
import type * as vscode from "vscode";
import type { InlayHintsMiddleware, LanguageClient } from "vscode-languageclient/node";

/** Long enough for an answer to reach the window, which then listens again. */
const DELIVERY_MS = 250;

/** VS Code cuts a line's hints short after 43 characters, which would drop a mark at the end. */
function withMarkFirst(hint: vscode.InlayHint): vscode.InlayHint {
  if (typeof hint.label === "string")
    hint.label = hint.label.replace(/^(.*?) · (provisional|stale)(?::.*)?$/, "$2 · $1");
  return hint;
}

/** VS Code does not listen for a refresh while it waits for hints, so one in that time is repeated. */
export function provideHints(
  client: () => LanguageClient,
  onChange: vscode.Event<unknown>,
): InlayHintsMiddleware["provideInlayHints"] {
  return async (document, range, token, next) => {
    let hasChanged = false;
    const listening = onChange(() => (hasChanged = true));
    try {
      return (await next(document, range, token))?.map(withMarkFirst);
    } finally {
      setTimeout(() => {
        listening.dispose();
        if (hasChanged && !token.isCancellationRequested)
          client()
            .getFeature("textDocument/inlayHint")
            .getProvider(document)
            ?.onDidChangeInlayHints.fire();
      }, DELIVERY_MS);
    }
  };
}
