/** The shapes of the server's own messages, which docs/protocol.md describes. */
import type { Location, Range } from "vscode-languageclient/node";

export interface Status {
  uri: string;
  state: "compiling" | "ready" | "errors" | "unavailable";
  message: string | null;
  gpu: string;
  variant: string | null;
}

export interface InactiveRegions {
  uri: string;
  ranges: Range[];
}

export type Against = "baseline" | { gpu: string } | { variant: string };

export interface IsaParams {
  kernel?: string;
  ir?: boolean;
  against?: Against;
}

export interface Isa {
  kernel: string;
  gpu: string;
  text: string;
  sides: [string, string] | null;
  files: string[];
  /** For each line, the places it came from, as an index into `files` and a line. */
  sources: [number, number][][];
}

export interface Row {
  file: string;
  line: number;
  kernel: string;
  gpu: string;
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

export interface Answers {
  "wavelens/choices": Choices;
  "wavelens/explain": { value: string } | null;
  "wavelens/isa": Isa;
  "wavelens/lineIsa": { instructions: string[] } | null;
  "wavelens/pressure": {
    lines: { line: number; vgprs: number }[];
    peak: { kernel: string; vgprs: number; location: Location } | null;
  };
  "wavelens/report": { html: string };
  "wavelens/stats": Row[];
  "workspace/executeCommand": unknown;
}
