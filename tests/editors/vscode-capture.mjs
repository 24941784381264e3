// A captured project in VS Code, with no wavelens.toml.
import { choose, command, drive, goTo, open, page, see } from "./code-server.mjs";

await drive(async () => {
  await see(".explorer-item", "k.cl");
  await open("k.cl", "room");
  await see(".codelens-decoration", /gfx906.*32.B.LDS/);
  await command("Wavelens: Choose Variant");
  await choose("N=64", "N=64 gfx1100");
  await see(".codelens-decoration", /gfx1100.*64.B.LDS/);
  await goTo("1:58");
  await page.keyboard.press("F12");
  await see(".view-line", /define.N.64/);
  await page.keyboard.type("x");
  await see(".monaco-editor-overlaymessage", /read-only/);
});
