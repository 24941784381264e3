// Mends a race in VS Code.
import { drive, goTo, open, page, see, takeFix } from "./code-server.mjs";

await drive(async () => {
  await see(".explorer-item", "k.cl");
  await open("k.cl", "reverse");
  await see(".squiggly-warning");
  await goTo("6:28");
  await takeFix("barrier before line 6");
  await see(".view-line", "CLK_LOCAL_MEM_FENCE");
  await page.locator(".squiggly-warning").waitFor({ state: "detached" });
});
