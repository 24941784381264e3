// Works on a kernel in a host's string, in VS Code.
import assert from "node:assert/strict";

import {
  drive,
  goTo,
  hasServerStarted,
  open,
  page,
  see,
  shoot,
  traceServer,
} from "./code-server.mjs";

traceServer();
await drive(async () => {
  await see(".explorer-item", "plain.c");
  await open("plain.c", "main");
  await page.waitForTimeout(3000);
  assert(!hasServerStarted());
  await open("host.c", "scale");
  await see(".codelens-decoration", /gfx1100.·.\d+.VGPRs/);
  await see(".view-line [class*=TextEditorDecorationType]", /^get_global_id$/);
  await goTo("4:36");
  await page.keyboard.type("ga");
  await see(".suggest-widget .monaco-list-row", "gain");
  await page.keyboard.press("Escape");
  await see(".squiggly-error");
  await page.keyboard.type("in * ");
  await page.locator(".squiggly-error").waitFor({ state: "detached" });
  await page.locator(".codelens-decoration a").first().click();
  await see(".view-line", "v_mul_f32");
  await shoot("host");
});
