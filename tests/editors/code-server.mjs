// Runs the installed .vsix in code-server, on loopback, on the working directory.
// With SCREENSHOTS set to a folder, it saves what it sees there.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const { CODE_SERVER, CHROMIUM, WAVELENS, VSIX, SCREENSHOTS } = process.env;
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
execFileSync(CODE_SERVER, [...folders, "--install-extension", VSIX], { env });

const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
const server = spawn(
  CODE_SERVER,
  [...folders, ...quiet, "--auth", "none", "--bind-addr", "127.0.0.1:0"],
  { env, detached: true },
);
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--no-sandbox"] });
export const page = await browser.newPage({ viewport: { width: 1640, height: 760 } });
page.setDefaultTimeout(90_000);

export const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const shoot = (name) =>
  SCREENSHOTS && page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });

export async function choose(typed, row) {
  await page.locator(".quick-input-box input").fill(typed);
  await page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click();
}

export async function command(title) {
  await page.keyboard.press("F1");
  await choose(`>${title}`, title);
}

export async function goTo(place) {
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

/** Takes the first quick fix at the cursor, whose title has `hasText`. */
export async function takeFix(hasText) {
  // A request made as the cursor lands is cancelled by the one for the light bulb.
  await see("[class*=lightbulb], [class*=light-bulb]");
  const fix = page.locator(".action-widget .monaco-list-row", { hasText }).first();
  for (let tries = 0; !(await fix.isVisible()); tries++) {
    assert(tries < 10, "the fix was not offered");
    await page.keyboard.press("Control+.");
    await fix.waitFor({ timeout: 5000 }).catch(() => {});
  }
  await page.keyboard.press("Enter");
}

export async function drive(scenario) {
  try {
    await page.goto(`${await address()}/?folder=${encodeURIComponent(process.cwd())}`);
    await scenario();
  } catch (failure) {
    await shoot("failure");
    throw failure;
  } finally {
    await browser.close();
    process.kill(-server.pid);
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  }
}
