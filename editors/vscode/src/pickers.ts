/** Searchable lists of GPUs, compilers, variants and includers. */
import * as vscode from "vscode";

import type { Choices, Compiler } from "./protocol";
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

function compilerItem({ choice, name, path, problem }: Compiler): Item {
  return {
    value: choice,
    label: problem ? `$(warning) ${name}` : name,
    description: path && path !== choice ? `${choice}: ${path}` : choice,
    detail: problem ?? undefined,
  };
}

const ANOTHER_COMPILER: Item = { value: "", label: "Enter a name or path…", alwaysShow: true };

async function askForCompiler(): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title: "Wavelens: enter the compiler",
    prompt: "A clang's name, or the absolute path of a clang, a comgr library or a ROCm folder.",
    // The path may have to be copied from another window.
    ignoreFocusOut: true,
  });
  return typed?.trim() || undefined;
}

/** `null` is the choice of `otherwise`, and `undefined` is no choice. */
export async function pick(
  server: Server,
  source: vscode.Uri,
  kind: keyof typeof lists | "compiler",
  otherwise?: string,
): Promise<string | null | undefined> {
  const items: (vscode.QuickPickItem & { value: string | null })[] =
    kind === "compiler"
      ? [...(await server.compilers()).map(compilerItem), ANOTHER_COMPILER]
      : lists[kind](await server.ask("wavelens/choices", source));
  if (otherwise) items.unshift({ value: null, label: otherwise });
  if (items.length === 0) throw new Error(`This file has no ${kind} to choose.`);
  const chosen = await vscode.window.showQuickPick(items, {
    title: `Wavelens: choose the ${kind}`,
    matchOnDescription: true,
  });
  return chosen === ANOTHER_COMPILER ? askForCompiler() : chosen?.value;
}
