// No view in VS Code shows a figure that is not exact without a mark.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

import {
  choose,
  command,
  drive,
  enter,
  goTo,
  open,
  page,
  see,
  shoot,
  signalServer,
  traceServer,
  withServerPaused,
  withoutServer,
} from "./code-server.mjs";

const MARK = /stale|provisional|compiling|no figures|\d[~?]/;

/** The texts of each view that is in sight. */
function views() {
  return page.evaluate(() => {
    const { document, getComputedStyle } = globalThis;
    const all = (selector) => [...document.querySelectorAll(selector)];
    const matching = (texts, pattern) =>
      texts.map((text) => text.replaceAll("\u00a0", " ")).filter((text) => pattern.test(text));
    const texts = (selector, pattern) =>
      matching(
        all(selector).map((node) => node.textContent),
        pattern,
      );
    const drawn = (side, pattern) =>
      matching(
        all(".view-line span").map((span) => getComputedStyle(span, side).content),
        pattern,
      );
    const lines = all(".view-line")
      .sort((a, b) => a.offsetTop - b.offsetTop)
      .map((line) => line.textContent);
    return {
      isa: matching(lines, /^; scale: /),
      tab: matching(
        all(".tab .monaco-icon-label").map(
          (label) =>
            label.textContent + getComputedStyle(label, "::after").content.replace('"?"', " stale"),
        ),
        /scale\.gcn/,
      ),
      inline: drawn("::after", /\b[sv]_\w+/),
      bars: drawn("::before", /[▁-█]/),
      kernels: texts(".pane .monaco-list-row", /^(scale|gather)/),
      hints: matching(lines, /VGPR \d/).map((line) =>
        line.slice(line.search(/provisional|stale|VGPR/)),
      ),
      lenses: texts(".codelens-decoration", /./),
    };
  });
}

async function until(what, holds) {
  for (let tries = 0; ; tries++) {
    const seen = await views();
    if (holds(seen)) return seen;
    assert(tries < 600, `${what} was not reached: ${JSON.stringify(seen, null, 1)}`);
    // The listing scrolls to the cursor's instructions, away from its first line.
    if (seen.isa.length === 0) {
      await page.mouse.move(1400, 400);
      await page.mouse.wheel(0, -5000);
    }
    await page.waitForTimeout(100);
  }
}

const each = (lists, holds) => lists.every((texts) => texts.length > 0 && texts.every(holds));
const areExact = (seen) => each(Object.values(seen), (text) => !MARK.test(text));
/** VS Code draws lenses and hints itself, from the server's answers alone. */
const areStale = ({ isa, tab, inline, bars, kernels }) =>
  each([isa, tab, inline, bars, kernels], (text) => /stale|\d\?/.test(text));
const numbers = (texts) => texts.map((text) => text.match(/\d+/)[0]);
/** Bars and hints come by different ways, so each checks the other. */
const otherFigures = (what, before, changed = ["isa", "lenses"]) =>
  until(
    what,
    (seen) =>
      areExact(seen) &&
      isDeepStrictEqual(numbers(seen.bars).sort(), numbers(seen.hints).sort()) &&
      changed.every((name) => !isDeepStrictEqual(seen[name], before[name])),
  );
const heading = (pattern) => until(pattern, ({ isa }) => pattern.test(isa[0]));

async function insert(place, text) {
  await goTo(place);
  await page.keyboard.insertText(text);
  await goTo("6:9");
}

async function undo() {
  await page.keyboard.press("Control+Z");
  await goTo("6:9");
}

traceServer();
await drive(async () => {
  await see(".explorer-item", "wavelens.toml");
  await open("first/k.cl", "gather");
  await see(".codelens-decoration", "VGPRs");
  await page.locator(".pane-header", { hasText: "Kernels" }).click();
  await page.locator(".view-line", { hasText: "float4 sum" }).click();
  await goTo("6:9");
  await command("Wavelens: Show ISA");
  await command("Wavelens: Toggle Register Pressure");
  await command("Wavelens: Toggle Inline ISA");
  let before = await until("exact", areExact);
  await shoot("exact");

  await withServerPaused(async () => {
    await insert("5:41", " + 3");
    const seen = await until("stale", (seen) => areStale({ ...seen, inline: ["stale"] }));
    assert.equal(seen.bars.length, before.bars.length);
    await see(".statusbar-item:has(.codicon-sync)", "gfx1100");
  });
  before = await otherFigures("an edit", before);
  await withServerPaused(async () => {
    await page.keyboard.insertText(" ");
    await until("stale", areStale);
    await shoot("stale");
  });
  await until("exact", areExact);

  await insert("7:29", "no_");
  await heading(/VGPRs.* · stale: ./);
  await until("the reason", ({ kernels }) =>
    /^scaleno figures: ./.test(kernels.find((row) => row.startsWith("scale"))),
  );
  // The other kernel's hint is longer than what VS Code shows of it.
  await until(
    "the overlays' marks",
    ({ hints, bars }) =>
      each([hints, bars], (text) => MARK.test(text)) && bars.length === before.bars.length,
  );
  await shoot("error");
  await undo();
  await until("the mended kernel", (seen) => areExact(seen) && seen.isa[0] === before.isa[0]);

  await insert("2:13", "re");
  await heading(/no figures: the program has no kernel of this name/);
  await undo();
  before = await until("the old name", areExact);

  await command("Wavelens: Choose GPU");
  await choose("gfx906", "gfx906");
  before = await otherFigures("another GPU", before, ["isa", "lenses", "bars", "hints"]);
  await command("Wavelens: Choose Variant");
  await choose("wide", "wide");
  before = await otherFigures("another variant", before);
  await command("Wavelens: Select Compiler");
  await choose("Enter a name", "Enter a name or path");
  await withServerPaused(async () => {
    await enter("enter the compiler", process.env.COMGR);
    await until("stale", areStale);
  });
  before = await otherFigures("another compiler", before, ["lenses", "bars", "hints"]);
  await command("Wavelens: Select Compiler");
  await choose("As the settings", "As the settings say");
  before = await otherFigures("the first compiler", before, ["lenses", "bars", "hints"]);
  writeFileSync("first/taps.h", "#define TAPS 0\n");
  await otherFigures("a change on disk", before);

  await command("Wavelens: Choose GPU");
  await choose("cayman", "cayman");
  await see(".statusbar-item", "cayman · 1 without figures");
  await see(".pane .monaco-list-row", /gather.*no figures: .*crashed/);
  await heading(/cayman · \d+ GPRs/);
  await shoot("missing");

  // A server that has died is started again, and has the settings' GPU.
  signalServer("SIGKILL");
  await until("a new server", (seen) => areExact(seen) && seen.isa[0].includes("gfx1100"));

  // So is one that does not answer when it is told to stop.
  await withServerPaused(async () => {
    await command("Wavelens: Restart Server");
    await heading(/stale: the server has stopped$/);
    await until("a new server", areExact);
  });
  await withoutServer(async () => {
    await heading(/stale: the server has stopped$/);
    await until("stale", (seen) => areStale(seen) && seen.lenses.length + seen.hints.length === 0);
    await see(".statusbar-item", "Wavelens stopped");
    await shoot("stopped");
  });
  await until("a new server", (seen) => areExact(seen) && seen.isa[0].includes("gfx1100"));

  // The other file's kernel of the same name has a tab of another name.
  await see(".tab", "first › k.cl · scale.gcn");
  await open("second/k.cl", "second");
  await command("Wavelens: Show ISA");
  await see(".tab", "second › k.cl · scale.gcn");

  await command("Wavelens: Diff ISA Against Another GPU");
  await choose("gfx906", "gfx906");
  const sides = page.locator(".monaco-diff-editor .view-line", { hasText: /^;.*VGPRs/ });
  await sides.first().waitFor();
  await withServerPaused(async () => {
    await page.keyboard.insertText(" ");
    await sides
      .filter({ hasText: /gfx1100.*stale/ })
      .first()
      .waitFor();
    await sides
      .filter({ hasText: /gfx906.*stale/ })
      .first()
      .waitFor();
  });
  await sides.filter({ hasText: "stale" }).first().waitFor({ state: "detached" });

  await command("Wavelens: Show Report");
  const report = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await report.locator("h2", { hasText: "scale" }).waitFor();
  await page.locator(".view-line", { hasText: "*second" }).first().click();
  await withServerPaused(async () => {
    await goTo("1:14");
    await page.keyboard.insertText("re");
    await see(".tab", "report (stale)");
    await report.getByRole("status").getByText("stale").waitFor();
    await shoot("stale-report");
  });
  await report.locator("h2", { hasText: "rescale" }).waitFor();
  assert.equal(await report.getByRole("status").count(), 0);
  await command("View: Revert and Close Editor");
  await report.getByText("stale: the source is closed").waitFor();
});
