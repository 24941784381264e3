/** Keeps a view up to date with its source, and has it marked whenever it is not. */
import * as vscode from "vscode";

import type { Answers, Status } from "./protocol";
import type { Server } from "./server";

/** How long typing must pause before a view asks again. */
const PAUSE_MS = 100;

export interface View<Method extends keyof Answers> {
  method: Method;
  /** For what is costly to make, or has no preview. */
  skipsPreviews?: boolean;
  /** For an overlay, which would blink if each half-typed statement gave a final answer. */
  outlastsErrors?: boolean;
  params(): object;
  isVisible(): boolean;
  /** An answer that is not final lacks what is being compiled, so the view keeps that, marked. */
  show(answer: Answers[Method], isFinal: boolean): void;
  /** What is shown may no longer hold. There is a reason where no answer is on its way. */
  markStale(reason?: string): void;
}

/** One question is open at a time, so answers cannot overtake each other. */
export class Feed<Method extends keyof Answers> implements vscode.Disposable {
  private isDue = false;
  private question?: vscode.CancellationTokenSource;
  private pause?: NodeJS.Timeout;
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly server: Server,
    readonly source: vscode.Uri,
    private readonly view: View<Method>,
  ) {
    this.subscription = server.changed.event(({ uri, outdates }) => {
      if (uri !== undefined && uri !== source.toString()) return;
      if (outdates) this.outdate();
      else this.refresh();
    });
  }

  refresh(): void {
    this.isDue = true;
    this.resume();
  }

  /** For when the view's parameters have changed. */
  restart(): void {
    this.cancel();
    this.refresh();
  }

  outdate(): void {
    this.cancel();
    this.view.markStale(this.server.obstacle(this.source.toString()));
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.refresh();
    }, PAUSE_MS);
  }

  /** Asks if an answer is due. A view calls this when it comes into sight. */
  resume(): void {
    const status = this.server.statuses.get(this.source.toString());
    if (!this.isDue || this.question || this.pause || !status || !this.view.isVisible()) return;
    if (status.state !== "compiling" || !this.view.skipsPreviews) void this.ask(status);
  }

  dispose(): void {
    this.cancel();
    clearTimeout(this.pause);
    this.subscription.dispose();
  }

  private cancel(): void {
    this.question?.cancel();
    this.question = undefined;
  }

  /** The last question waits, since a view may need a build that no status tells of. */
  private async ask({ state }: Status): Promise<void> {
    const wait = state !== "compiling";
    const isFinal = wait && !(state === "errors" && this.view.outlastsErrors);
    const { token } = (this.question = new vscode.CancellationTokenSource());
    this.isDue = false;
    const params = { ...this.view.params(), wait };
    const draw = await this.server.ask(this.view.method, this.source, params, token).then(
      (answer) => () => this.view.show(answer, isFinal),
      (failure: Error) => () => this.view.markStale(failure.message),
    );
    if (token.isCancellationRequested) return;
    this.question = undefined;
    draw();
    this.resume();
  }
}
