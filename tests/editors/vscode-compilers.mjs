// Choosing the compiler in VS Code, which only the user may do.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

import {
  choose,
  command,
  drive,
  enter,
  goTo,
  open,
  page,
  see,
  setMachineSettings,
} from "./code-server.mjs";

const { COMGR, WAVELENS } = process.env;

function script(name, line) {
  writeFileSync(name, `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  return resolve(name);
}

/** The lens of the file's first kernel, by the command line's figures. It has no mark. */
function exactLens(compiler) {
  const options = ["stats", "--format", "json", "--compiler", compiler, "blur.cl"];
  const [{ vgprs, sgprs }] = JSON.parse(execFileSync(WAVELENS, options));
  const figures = `gfx1100.·.${vgprs}.VGPRs[^·]*·.${sgprs}.SGPRs`;
  return new RegExp(`^(?!.*(stale|provisional))${figures}`);
}

const seeLens = (pattern) =>
  page.locator(".codelens-decoration").first().filter({ hasText: pattern }).waitFor();
const item = page.locator(".statusbar-item[id$='wavelens.compiler']");
const seeCompiler = (hasText) => item.filter({ hasText }).waitFor();

async function enterCompiler(path) {
  await choose("Enter a name", "Enter a name or path");
  await enter("enter the compiler", path);
}

const intruder = script("intruder", `touch "${resolve("intruded")}"`);
mkdirSync(".vscode");
const workspaceSettings = {
  wavelens: { compiler: intruder, path: intruder },
  "wavelens.compiler": intruder,
  "wavelens.wavelens.compiler": intruder,
};
writeFileSync(".vscode/settings.json", JSON.stringify(workspaceSettings));

await drive(async () => {
  await see(".explorer-item", "blur.cl");
  await open("blur.cl", "RADIUS");
  await seeCompiler(/^\s*LLVM 22/);
  await seeLens(exactLens("llvm"));
  await command("Wavelens: Show ISA");
  const [source, listing] = [0, 1].map((index) =>
    page.locator(".editor-group-container").nth(index),
  );
  await listing.locator(".view-line", { hasText: /blur_rows:.gfx1100/ }).waitFor();

  await command("Wavelens: Select Compiler");
  await enterCompiler(resolve("no-such-clang"));
  await see(".monaco-dialog-box, .notification-list-item", "no-such-clang");
  await page.keyboard.press("Escape");

  await item.click();
  await enterCompiler(COMGR);
  await seeCompiler("comgr");
  const before = exactLens(COMGR);
  await seeLens(before);

  await source.locator(".view-line", { hasText: "define RADIUS" }).click();
  await goTo("3:16");
  await page.keyboard.insertText("1");
  // The edit is saved only for the command line, once the lens has followed it.
  await seeLens(/VGPRs.\(\+/);
  await page.keyboard.press("Control+S");
  await source.locator(".tab.dirty").waitFor({ state: "detached" });
  const [byComgr, byLlvm] = [exactLens(COMGR), exactLens("llvm")];
  assert.equal(new Set([before, byComgr, byLlvm].map(String)).size, 3);
  await seeLens(byComgr);
  await listing
    .locator(".view-line", { hasText: new RegExp(byComgr.source.replace("gfx1100", ".*")) })
    .waitFor();

  await command("Wavelens: Diff ISA Against Another Compiler");
  await choose("llvm", /^LLVM 22[\d.]*llvm/);
  await see(".monaco-diff-editor .line-insert");
  await see(".tab", "llvm ↔ now");

  await command("Wavelens: Restart Server");
  await seeCompiler(/^\s*LLVM 22/);
  await seeLens(byLlvm);

  // Further compilers do not repeat the kernels in their view.
  setMachineSettings({ "wavelens.compiler": [COMGR, "llvm"] });
  await seeCompiler("comgr");
  await seeLens(byComgr);
  await page.locator(".pane-header", { hasText: "Kernels" }).click();
  const rows = page.locator(".pane .monaco-list-row", { hasText: /^blur_rows\d+ VGPRs/ });
  await rows.first().waitFor();
  assert.equal(await rows.count(), 1);
  await item.click();
  await choose("llvm", /^LLVM 22[\d.]*llvm/);
  await seeLens(byLlvm);
  await item.click();
  await choose("As the settings", "As the settings say");
  await seeLens(byComgr);

  // An empty setting leaves the choice to the environment.
  setMachineSettings({ "wavelens.compiler": "" });
  await seeCompiler(/^\s*LLVM 22/);
  const launcher = script("launcher", 'WAVELENS_COMPILER="$COMGR" exec "$WAVELENS" "$@"');
  setMachineSettings({ "wavelens.compiler": [], "wavelens.path": launcher });
  await seeCompiler("comgr");

  // The workspace's other settings do count, also when they change.
  writeFileSync(
    ".vscode/settings.json",
    JSON.stringify({ ...workspaceSettings, "wavelens.gpus": ["gfx906"] }),
  );
  await seeLens(/^gfx906.·.\d+.VGPRs/);
  await seeCompiler("comgr");
  assert(!existsSync("intruded"));
});
