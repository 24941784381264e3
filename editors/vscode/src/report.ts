/** The report and the comparison of GPUs, as pages that follow their source. */
import * as vscode from "vscode";

import { Feed } from "./feed";
import { staleMark } from "./marks";
import type { Server } from "./server";

/** Fixed, so that it stays in sight and moves nothing. */
const BANNER_STYLE =
  "position: fixed; z-index: 1; top: 0; right: 0; margin: 0; padding: 0.4em 1em; background: #fd6; color: #000";

function withBanner(html: string, text: string): string {
  const escaped = text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return html.replace(
    "<body>",
    () => `<body><p role="status" style="${BANNER_STYLE}">${escaped}</p>`,
  );
}

/** The page has no scripts, and a content policy of its own that allows only its styles. */
export function showReport(server: Server, source: vscode.Uri, name: string, params: object): void {
  const title = `${vscode.workspace.asRelativePath(source)} · ${name}`;
  const options = { enableScripts: false, localResourceRoots: [] };
  const panel = vscode.window.createWebviewPanel(
    "wavelens.report",
    title,
    vscode.ViewColumn.Beside,
    options,
  );
  let html: string | undefined;
  const markStale = (reason?: string): void => {
    panel.title = html ? `${title} (stale)` : title;
    panel.webview.html = html
      ? withBanner(html, staleMark(reason))
      : withBanner("<!doctype html><body>", reason ? `no figures: ${reason}` : "compiling");
  };
  const feed = new Feed(server, source, {
    method: "wavelens/report",
    skipsPreviews: true,
    params: () => params,
    isVisible: () => panel.visible,
    show: (answer) => {
      panel.title = title;
      panel.webview.html = html = answer.html;
    },
    markStale,
  });
  panel.onDidChangeViewState(() => feed.resume());
  panel.onDidDispose(() => feed.dispose());
  markStale(server.obstacle(source.toString()));
  feed.refresh();
}
