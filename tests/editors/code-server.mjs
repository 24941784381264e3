// Runs the installed .vsix in code-server, on loopback, on the working directory.
// With SCREENSHOTS set to a folder, it saves what it sees there.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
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
const [launcher, idFile] = [join(home, "launcher"), join(home, "server.pid")];
const env = {
  ...process.env,
  EXTENSIONS_GALLERY: "{}",
  ID_FILE: idFile,
  PATH: [dirname(WAVELENS), dirname(process.execPath), process.env.PATH].join(":"),
};
mkdirSync(join(home, "User"));
mkdirSync(join(home, "Machine"));
const settings = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.quickOpen.closeOnFocusLost": false,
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

const input = page.locator(".quick-input-box input");

/** Takes the match that has `label`, by keys, since a click is lost if the list is redrawn under it. */
export async function choose(typed, label) {
  await input.fill(typed);
  // The rows from before the typing stay for a while, and have no highlights.
  const rows = page.locator(".quick-input-list .monaco-list-row:has(.highlight)", {
    has: page.locator(".monaco-icon-label", { hasText: label }),
  });
  await rows.first().waitFor();
  for (let steps = 0; !(await rows.and(page.locator(".focused")).isVisible()); steps++) {
    assert(steps < 20, `${label} was not reached`);
    await input.press("ArrowDown");
  }
  await input.press("Enter");
}

export async function command(title) {
  await page.keyboard.press("F1");
  await choose(`>${title}`, title);
}

/** Ends when the file's editor shows `words` and takes the keys. */
export async function open(file, words) {
  const [name, folder = ""] = file.split("/").reverse();
  await page.keyboard.press("Control+P");
  await choose(`${process.cwd()}/${file}`, new RegExp(`^${name}${folder}$`));
  const ending = `${encodeURIComponent(basename(process.cwd()))}/${file}`;
  await see(`.monaco-editor.focused[data-uri$="${ending}"] .view-line`, words);
}

/** Answers the input box that has `title`. */
export async function enter(title, text) {
  await see(".quick-input-title", title);
  await input.fill(text);
  await input.press("Enter");
}

/** Replaces the file in one step, so that VS Code never reads it empty. */
export function setMachineSettings(values) {
  const [draft, folder] = [join(home, "draft.json"), join(home, "Machine")];
  writeFileSync(draft, JSON.stringify(values));
  renameSync(draft, join(folder, "settings.json"));
}

const setServerPath = (path) => setMachineSettings({ "wavelens.path": path });

/** Starts the server through a script that notes its process id, for `signalServer`. */
export function traceServer() {
  writeFileSync(launcher, '#!/bin/sh\necho $$ >"$ID_FILE"\nexec "$WAVELENS" "$@"\n', {
    mode: 0o755,
  });
  setServerPath(launcher);
}

export const hasServerStarted = () => existsSync(idFile);

const serverId = () => Number(readFileSync(idFile, "utf8"));

export function signalServer(signal) {
  process.kill(serverId(), signal);
}

/** What `steps` sees is the client's doing, however quick the server is. */
export async function withServerPaused(steps) {
  const paused = serverId();
  process.kill(paused, "SIGSTOP");
  try {
    await steps();
  } finally {
    if (existsSync(`/proc/${paused}`)) process.kill(paused, "SIGCONT");
  }
}

/** Runs `steps` with `wavelens.path` set to a program that is not there. */
export async function withoutServer(steps) {
  setServerPath(join(home, "missing"));
  await steps();
  setServerPath(launcher);
}

export async function goTo(place) {
  await page.keyboard.press("Control+G");
  await input.fill(`:${place}`);
  await input.press("Enter");
  await see(".statusbar-item", new RegExp(`Ln ${place.replace(":", ", Col ")}\\b`));
  await see(".monaco-editor.focused");
}

async function address() {
  for await (const line of createInterface({ input: server.stdout })) {
    const found = line.match(/http:\/\/127\.0\.0\.1:\d+/);
    if (found) return found[0];
  }
  assert.fail("code-server did not start");
}

/** Opens the quick fixes at the cursor, the first of which has `hasText`. */
export async function offerFix(hasText) {
  // A request made as the cursor lands is cancelled by the one for the light bulb.
  await see("[class*=lightbulb], [class*=light-bulb]");
  const fix = page.locator(".action-widget .monaco-list-row", { hasText }).first();
  for (let tries = 0; !(await fix.isVisible()); tries++) {
    assert(tries < 10, "the fix was not offered");
    await page.keyboard.press("Control+.");
    await fix.waitFor({ timeout: 5000 }).catch(() => {});
  }
}

export async function takeFix(hasText) {
  await offerFix(hasText);
  await page.keyboard.press("Enter");
}

/** A timeout alone does not say what happened in place of what was expected. */
async function describeWindow() {
  const parts = [
    ".tab.active",
    ".quick-input-list .monaco-list-row",
    ".monaco-dialog-box",
    ".notification-list-item",
    ".codelens-decoration",
    ".statusbar-item",
  ];
  for (const part of parts)
    console.error(part, await page.locator(`${part}:visible`).allTextContents());
}

export async function drive(scenario) {
  try {
    await page.goto(`${await address()}/?folder=${encodeURIComponent(process.cwd())}`);
    await scenario();
  } catch (failure) {
    await shoot("failure");
    await describeWindow().catch(console.error);
    throw failure;
  } finally {
    await browser.close();
    process.kill(-server.pid);
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  }
}
