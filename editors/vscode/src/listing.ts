/** One kernel's ISA, IR or diff, as it follows its source. */
import * as path from "node:path";
import * as vscode from "vscode";

import { editorsOf } from "./editors";
import { Feed } from "./feed";
import { SIGNS, staleMark, withStaleHeading } from "./marks";
import type { Isa, IsaParams } from "./protocol";
import type { Server } from "./server";

export const SCHEME = "wavelens";

export class Listing {
  /** One document, or the two sides of a diff. */
  readonly uris: [vscode.Uri, ...vscode.Uri[]];
  readonly feed: Feed<"wavelens/isa">;
  /** Set while the answer may no longer hold. */
  private staleness?: { reason?: string };

  constructor(
    server: Server,
    source: vscode.Uri,
    params: IsaParams,
    public answer: Isa,
    onChange: (uris: vscode.Uri[]) => void,
  ) {
    // A tab shows no slash. VS Code adds more of the folder where two tabs still have one name.
    const file = vscode.workspace.asRelativePath(source, false).split("/").slice(-2).join(" › ");
    const name = `${file} · ${answer.kernel}.${params.ir ? "ll" : "gcn"}`;
    const uriOf = (side: number): vscode.Uri =>
      vscode.Uri.from({
        scheme: SCHEME,
        path: path.posix.resolve("/", path.posix.dirname(source.path), name),
        query: JSON.stringify([source.toString(), params.against, side]),
      });
    this.uris = params.against ? [uriOf(0), uriOf(1)] : [uriOf(0)];
    const markStale = (reason?: string): void => {
      if (this.staleness && this.staleness.reason === reason) return;
      this.staleness = { reason };
      onChange(this.uris);
    };
    this.feed = new Feed(server, source, {
      method: "wavelens/isa",
      skipsPreviews: params.ir || params.against !== undefined,
      params: () => ({ ...params, kernel: answer.kernel }),
      isVisible: () => this.isVisible(),
      show: (next, isFinal) => {
        if (next.state === "absent" && !isFinal) return markStale();
        [this.answer, this.staleness] = [next, undefined];
        onChange(this.uris);
      },
      markStale,
    });
  }

  isVisible(): boolean {
    return this.uris.some((uri) => editorsOf(uri.toString()).length > 0);
  }

  text(uri: vscode.Uri): string {
    const index = this.uris.findIndex((side) => side.toString() === uri.toString());
    const text = this.answer.sides?.[index] ?? this.answer.text;
    return this.staleness ? withStaleHeading(text, this.staleness.reason) : text;
  }

  /** For the tab, which is in sight when the first line is not. */
  badge(): vscode.FileDecoration | undefined {
    const { state, reason } = this.answer;
    const color = new vscode.ThemeColor("list.warningForeground");
    if (this.staleness && state !== "absent")
      return { badge: SIGNS.stale, tooltip: staleMark(this.staleness.reason), color };
    if (state === "exact") return undefined;
    return { badge: SIGNS[state], tooltip: reason ? `${state}: ${reason}` : state, color };
  }
}
