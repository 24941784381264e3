/** How a figure that is not exact is marked. */
import type { State } from "./protocol";

/** For where a word does not fit. */
export const SIGNS: Record<State, string> = {
  exact: "",
  provisional: "~",
  stale: "?",
  absent: "!",
};

/** What follows a figure, as in a lens. */
export function suffix(state: State): string {
  return state === "exact" ? "" : ` · ${state}`;
}

export function staleMark(reason?: string): string {
  return reason ? `stale: ${reason.replace(/\s+/g, " ")}` : "stale";
}

/** Marks the first line, unless the server's mark says more. */
export function withStaleHeading(text: string, reason?: string): string {
  return text.replace(/^.*/, (heading) =>
    !reason && / · (stale|no figures)/.test(heading)
      ? heading
      : `${heading.replace(/ · (provisional|compiling|stale.*)$/, "")} · ${staleMark(reason)}`,
  );
}
