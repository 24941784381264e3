// Headers and wavelens.toml in VS Code, with unsaved changes.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";

import { command, drive, goTo, offerFix, open, page, see, takeFix } from "./code-server.mjs";

const read = (file) => readFileSync(file, "utf8");
const gpu = page.locator(".statusbar-item", { hasText: "gfx1100" });
const errors = page.locator(".squiggly-error");

async function prepend(text) {
  await goTo("1:1");
  await page.keyboard.insertText(text);
}

async function rename(place, name) {
  await goTo(place);
  // A header has no rename until the server has said that it is included.
  const box = page.locator(".rename-box input");
  for (let tries = 0; !(await box.isVisible()); tries++) {
    assert(tries < 10, "rename was not offered");
    await page.keyboard.press("F2");
    await box.waitFor({ timeout: 5000 }).catch(() => {});
  }
  await box.fill(name);
  await page.keyboard.press("Enter");
}

async function saved(file, expected) {
  for (let tries = 0; tries < 300 && read(file) !== expected; tries++)
    await page.waitForTimeout(100);
  assert.equal(read(file), expected);
}

await drive(async () => {
  const [header, marked] = [read("colour.h"), read("marked.cl")];
  await see(".explorer-item", "k.cl");

  // A header comes first, and has unsaved lines when a new server starts.
  await open("colour.h", /static.float.twice/);
  await gpu.waitFor();
  await prepend("#define A\n#define B\n#define C\n");
  await command("Wavelens: Restart Server");
  await open("k.cl", "shade");
  await see(".codelens-decoration", "VGPRs");
  await rename("3:44", "doubled");
  await see(".view-line", "doubled");
  await saved("colour.h", `#define A\n#define B\n#define C\n${header.replace("twice", "doubled")}`);
  await saved("marked.cl", marked.replace("twice", "doubled"));

  // Any language will do, and it has the features.
  await open("table.txt", /define.SCALE/);
  await gpu.waitFor();
  await rename("1:10", "GAIN");
  await see(".view-line", /define.GAIN/);

  // The host's header of the same name is left alone.
  await open("host/colour.h", "stdio");
  await gpu.waitFor({ state: "hidden" });
  await command("Format Document");
  const refusal = page.locator(".monaco-dialog-box", { hasText: "no formatter" });
  await refusal.getByRole("button", { name: "Cancel" }).click();
  await refusal.waitFor({ state: "detached" });
  assert.equal(await errors.count(), 0);

  // A header is served for as long as it is included.
  await open("later.h", /int.later/);
  await prepend("constant int broken = nothing;\n");
  await open("k.cl", "shade");
  await prepend('#include "later.h"\n');
  await open("later.h", /int.later/);
  await gpu.waitFor();
  await errors.first().waitFor();
  await open("k.cl", "shade");
  await goTo("1:1");
  await command("Delete Line");
  await open("later.h", /int.later/);
  await gpu.waitFor({ state: "hidden" });
  await errors.first().waitFor({ state: "detached" });

  // An edit made from the disk is not applied to a buffer that the server does not have.
  writeFileSync("extra.h", "float extra(void) { return doubled(1); }\n");
  writeFileSync(".hidden.cl", '#include "colour.h"\n#include "extra.h"\n');
  await open("extra.h", /float.extra/);
  await prepend("// An unsaved line, longer than the one below it.\n");
  await open("k.cl", "shade");
  await rename("3:44", "again");
  await page
    .getByText(/extra.h is not as it is on disk/)
    .first()
    .waitFor({ state: "attached" });
  assert(!read("colour.h").includes("again") && !read("extra.h").includes("again"));

  // A settings fix joins the unsaved changes, and they save with no conflict.
  await open("wavelens.toml", "Ours");
  await prepend("# Unsaved.\n");
  await open("lost.cl", "found.h");
  await errors.first().waitFor();
  await goTo("1:13");
  await takeFix("include paths");
  await errors.first().waitFor({ state: "detached" });
  assert.equal(read("wavelens.toml"), "# Ours.\n");
  await open("wavelens.toml", "include_paths");
  await page.keyboard.press("Control+S");
  await saved("wavelens.toml", '# Unsaved.\n# Ours.\ninclude_paths = ["inc"]\n');

  // A fix stays on offer while its file is reloaded, and is then for an older version.
  const typo = "int f(int count) { return cuont; }\n";
  writeFileSync("typo.cl", typo);
  await open("typo.cl", "cuont");
  await errors.first().waitFor();
  await goTo("1:28");
  await offerFix("count");
  writeFileSync("typo.cl", `${typo}// Reloaded.\n`);
  await see(".view-line", "Reloaded");
  await page.keyboard.press("Enter");
  await see(".notification-list-item", "typo.cl has changed since the edit was made");
  assert.equal(await page.locator(".view-line", { hasText: "cuont" }).count(), 1);
});
