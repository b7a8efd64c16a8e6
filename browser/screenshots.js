// Takes a picture of each view of a report, to judge its look.
//
//   node browser/screenshots.js REPORT.html FOLDER [--dark] [--narrow] [--no-scripts] [VIEW…]
//
// A VIEW is a hash without its `#`, such as `overview` or `kernel-3`.

import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { launchBrowser } from "./chromium.js";

const flag = { type: "boolean" };
const { values, positionals } = parseArgs({
  options: { dark: flag, narrow: flag, "no-scripts": flag },
  allowPositionals: true,
});
const [report, folder, ...chosen] = positionals;
if (!folder) throw new Error("give a report and a folder for the pictures");
mkdirSync(folder, { recursive: true });

const browser = await launchBrowser();
const page = await browser.newPage({
  viewport: values.narrow ? { width: 420, height: 900 } : { width: 1440, height: 900 },
  colorScheme: values.dark ? "dark" : "light",
  javaScriptEnabled: !values["no-scripts"],
});
page.on("pageerror", (error) => console.error(error));
await page.goto(pathToFileURL(report).href);
const all = await page.locator(".view").evaluateAll((views) => views.map((view) => view.id));
for (const view of chosen.length > 0 ? chosen : all) {
  const name = [basename(report, ".html"), view, ...Object.keys(values)].join("-");
  const path = join(folder, `${name}.png`);
  await page.goto(`${pathToFileURL(report).href}#${view}`);
  // Without scripts, the whole page is every view.
  await page.screenshot({ path, fullPage: !values["no-scripts"] });
  console.log(path);
}
await browser.close();
