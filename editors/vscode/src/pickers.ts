/** Searchable lists of GPUs, variants and includers. */
import * as vscode from "vscode";

import type { Choices } from "./protocol";
import type { Server } from "./server";

type Item = vscode.QuickPickItem & { value: string };

const lists = {
  gpu: ({ gpus }: Choices): Item[] =>
    gpus.map((gpu) => ({
      value: gpu.name,
      label: gpu.name,
      description: [gpu.family_title, ...gpu.products].join(", "),
    })),
  family: ({ gpus }: Choices): Item[] =>
    [...new Map(gpus.map((gpu) => [gpu.family, gpu.family_title]))].map(([value, description]) => ({
      value,
      label: value,
      description,
    })),
  variant: ({ variants }: Choices): Item[] =>
    variants.map((name) => ({ value: name, label: name })),
  includer: ({ includers }: Choices): Item[] =>
    includers.map((uri) => ({
      value: uri,
      label: vscode.workspace.asRelativePath(vscode.Uri.parse(uri)),
    })),
};

/** `null` is the choice of `otherwise`, and `undefined` is no choice. */
export async function pick(
  server: Server,
  source: vscode.Uri,
  kind: keyof typeof lists,
  otherwise?: string,
): Promise<string | null | undefined> {
  const items: (vscode.QuickPickItem & { value: string | null })[] = lists[kind](
    await server.ask("wavelens/choices", source),
  );
  if (otherwise) items.unshift({ value: null, label: otherwise });
  if (items.length === 0) throw new Error(`This file has no ${kind} to choose.`);
  return (
    await vscode.window.showQuickPick(items, {
      title: `Wavelens: choose the ${kind}`,
      matchOnDescription: true,
    })
  )?.value;
}
