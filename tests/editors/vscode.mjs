// Drives the installed .vsix in code-server, on loopback, with blur.cl in the working directory.
// With SCREENSHOTS set to a folder, it saves what it sees there.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const { CODE_SERVER, CHROMIUM, WAVELENS, SCREENSHOTS } = process.env;
const home = mkdtempSync(join(tmpdir(), "code-server-"));
const folders = [
  "--user-data-dir",
  home,
  "--extensions-dir",
  join(home, "extensions"),
  "--config",
  join(home, "config.yaml"),
];
const env = {
  ...process.env,
  EXTENSIONS_GALLERY: "{}",
  PATH: [dirname(WAVELENS), dirname(process.execPath), process.env.PATH].join(":"),
};
mkdirSync(join(home, "User"));
const settings = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.fontSize": 13,
  "window.commandCenter": false,
  "breadcrumbs.enabled": false,
  "files.autoSave": "off",
  "wavelens.parameter_hints": false,
};
writeFileSync(join(home, "User", "settings.json"), JSON.stringify(settings));
execFileSync(
  CODE_SERVER,
  [...folders, "--install-extension", join(import.meta.dirname, "../../target/wavelens.vsix")],
  { env },
);

const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
const server = spawn(
  CODE_SERVER,
  [...folders, ...quiet, "--auth", "none", "--bind-addr", "127.0.0.1:0"],
  { env, detached: true },
);
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--no-sandbox"] });
const page = await browser.newPage({ viewport: { width: 1640, height: 760 } });
page.setDefaultTimeout(90_000);

const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const shoot = (name) => SCREENSHOTS && page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });

async function choose(typed, row) {
  await page.locator(".quick-input-box input").fill(typed);
  await page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click();
}

async function command(title) {
  await page.keyboard.press("F1");
  await choose(`>${title}`, title);
}

async function goTo(place) {
  await page.keyboard.press("Control+G");
  await page.locator(".quick-input-box input").fill(`:${place}`);
  await page.keyboard.press("Enter");
}

async function address() {
  for await (const line of createInterface({ input: server.stdout })) {
    const found = line.match(/http:\/\/127\.0\.0\.1:\d+/);
    if (found) return found[0];
  }
  assert.fail("code-server did not start");
}

try {
  await page.goto(`${await address()}/?folder=${encodeURIComponent(process.cwd())}`);
  await page.locator(".explorer-item", { hasText: "blur.cl" }).dblclick();
  await see(".codelens-decoration", /gfx1100.·.30.VGPRs/);
  await see(".squiggly-info");
  await goTo("25:52");
  // A request made as the cursor lands is cancelled by the one for the light bulb.
  await see("[class*=lightbulb], [class*=light-bulb]");
  const fix = page.locator(".action-widget .monaco-list-row", { hasText: "suffix" }).first();
  for (let tries = 0; !(await fix.isVisible()); tries++) {
    assert(tries < 10, "the fix was not offered");
    await page.keyboard.press("Control+.");
    await fix.waitFor({ timeout: 5000 }).catch(() => {});
  }
  await page.keyboard.press("Enter");
  await see(".view-line", "0.8f");
  await page.locator(".squiggly-info").waitFor({ state: "detached" });

  await page.locator(".statusbar-item", { hasText: "gfx1100" }).click();
  await choose("Radeon VII", "gfx906");
  await page.locator(".codelens-decoration a", { hasText: /gfx906.·.21.VGPRs/ }).click();
  const [source, listing] = [0, 1].map((index) =>
    page.locator(".editor-group-container").nth(index),
  );
  await listing.locator(".view-line", { hasText: /blur_rows:.gfx906/ }).waitFor();
  const linked = (editor) =>
    editor
      .locator(".view-overlays [class*=TextEditorDecorationType]")
      .first()
      .waitFor({ state: "attached" });
  await listing.locator(".view-line", { hasText: "s_load" }).first().click();
  await linked(source);
  await source.locator(".view-line", { hasText: "in[row" }).click();
  await linked(listing);

  await goTo("3:17");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("9");
  await see(".codelens-decoration", /VGPRs.\(\+/);
  await page.locator(".pane-header", { hasText: "Kernels" }).click();
  await see(".monaco-list-row", /histogram.*VGPRs/);
  await page.keyboard.press("Control+B");
  await source.locator(".view-line", { hasText: "in[row" }).click();
  await source
    .locator(".view-line", { hasText: /VGPR.\d+,.SGPR/ })
    .first()
    .waitFor();
  await page.waitForTimeout(SCREENSHOTS ? 1500 : 0);
  await shoot("vscode");

  await command("Wavelens: Toggle Register Pressure");
  await command("Wavelens: Toggle Inline ISA");
  await page.waitForFunction(() => {
    const drawn = [...globalThis.document.querySelectorAll(".view-line span")].flatMap((span) =>
      ["::before", "::after"].map((side) => globalThis.getComputedStyle(span, side).content),
    );
    return ["█", "│"].every((mark) => drawn.some((content) => content.includes(mark)));
  });
  await command("Wavelens: Diff ISA Against the Baseline");
  await see(".monaco-diff-editor .line-insert");
  await shoot("diff");
  await command("Wavelens: Show Report");
  await page
    .frameLocator("iframe.webview")
    .frameLocator("#active-frame")
    .locator("svg")
    .first()
    .waitFor();
  await shoot("report");
} catch (failure) {
  await shoot("failure");
  throw failure;
} finally {
  await browser.close();
  process.kill(-server.pid);
  rmSync(home, { recursive: true, force: true, maxRetries: 10 });
}
