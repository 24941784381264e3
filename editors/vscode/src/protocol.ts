/** The shapes of the server's own messages, which docs/protocol.md describes. */
import type { Location, Range } from "vscode-languageclient/node";

export type State = "exact" | "provisional" | "stale" | "absent";

export interface Missing {
  kernel: string;
  reason: string;
}

export interface Status {
  uri: string;
  version: number;
  state: "compiling" | "ready" | "errors" | "unavailable";
  message: string | null;
  gpu: string;
  compiler: string;
  variant: string | null;
  includer: string | null;
  missing: Missing[];
  /** For a host, where its programs are written. */
  strings?: Range[];
}

export interface InactiveRegions {
  uri: string;
  ranges: Range[];
}

export type Against = "baseline" | { gpu: string } | { variant: string } | { compiler: string };

export interface IsaParams {
  kernel?: string;
  ir?: boolean;
  against?: Against;
}

export interface Isa {
  kernel: string;
  gpu: string;
  version: number;
  state: State;
  reason: string | null;
  text: string;
  sides: [string, string] | null;
  files: string[];
  /** For each line, the places it came from, as an index into `files` and a line. */
  sources: [number, number][][];
}

export interface LineIsa {
  state: State;
  instructions: string[];
}

export interface LinePressure {
  line: number;
  state: State;
  vgprs: number;
}

export interface Row {
  state: State;
  file: string;
  line: number;
  kernel: string;
  gpu: string;
  compiler: string;
  vgprs: number;
  vgpr_spills: number;
  sgpr_spills: number;
  occupancy: number | null;
  max_occupancy: number | null;
  next_step?: string;
}

export interface Choices {
  gpus: { name: string; family: string; family_title: string; products: string[] }[];
  variants: string[];
  includers: string[];
}

export interface Compiler {
  choice: string;
  name: string;
  path: string | null;
  problem: string | null;
}

export interface Answers {
  "textDocument/semanticTokens/full": { data: number[] } | null;
  "wavelens/choices": Choices;
  "wavelens/explain": { value: string } | null;
  "wavelens/isa": Isa;
  "wavelens/lineIsa": LineIsa | null;
  "wavelens/pressure": {
    lines: LinePressure[];
    peak: { kernel: string; state: State; vgprs: number; location: Location } | null;
  };
  "wavelens/report": { html: string };
  "wavelens/stats": Row[];
  "workspace/executeCommand": unknown;
}
