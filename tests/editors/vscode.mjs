// Tunes blur.cl in VS Code.
import { choose, command, drive, goTo, page, see, shoot, takeFix } from "./code-server.mjs";

await drive(async () => {
  await page.locator(".explorer-item", { hasText: "blur.cl" }).dblclick();
  await see(".codelens-decoration", /gfx1100.·.30.VGPRs/);
  await see(".squiggly-info");
  await goTo("25:52");
  await takeFix("suffix");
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
  await page.waitForTimeout(process.env.SCREENSHOTS ? 1500 : 0);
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
});
