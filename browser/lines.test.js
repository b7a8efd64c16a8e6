// A kernel's heat map and roofline, alone and in a trace's report.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { FIXTURES, fresh, ndscope, open, report } from "./support.js";

const MARKUP = "</script><img src=x onerror=alert(1)>";
const alone = fresh("lines.html");
let profile;

before(() => {
  const capsule = join(FIXTURES, "instrumented/turn.json");
  profile = JSON.parse(ndscope(["lines", capsule, "--json", "--html", alone]));
});

/** The number of the line whose source is tinted most. */
function hottest(page) {
  return page.locator(".heat-map tr[id]").evaluateAll((rows) => {
    const heat = (row) => Number(row.cells[1].style.getPropertyValue("--heat"));
    return rows.reduce((a, b) => (heat(b) > heat(a) ? b : a)).cells[0].textContent;
  });
}

test("the keyboard chooses the figure, and goes to its hottest line", async (t) => {
  const page = await open(t, alone);
  assert.equal(await hottest(page), "24");
  await page.getByLabel("Colour by").focus();
  await page.keyboard.press("ArrowDown");
  assert.equal(await page.locator("th.chosen").getAttribute("title"), "Global bytes read");
  assert.equal(await hottest(page), "26");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  assert.match(await page.locator("tr:target").innerText(), /^26\s+out\[y/);

  await page.getByTitle("Executions").click();
  assert.equal(await hottest(page), "24");
});

test("advice leads to its line, and the roofline is drawn", async (t) => {
  const page = await open(t, alone);
  assert.match(await page.locator(".remarks").innerText(), /32 sectors a request where 4 would do/);
  await page.getByRole("link", { name: "kernels.cl:26" }).click();
  assert.match(await page.locator("tr:target").innerText(), /32 \(4\)/);
  assert.ok(await page.locator(".roofline .chart .dots").count());
});

test("the heat shows in both themes, without scripts, and on a narrow screen", async (t) => {
  const viewport = { width: 400, height: 800 };
  const tints = new Set();
  for (const colorScheme of ["light", "dark"]) {
    const page = await open(t, alone, { colorScheme, viewport, javaScriptEnabled: false });
    for (const row of ["#lines-1-1-21", "#lines-1-1-24"]) {
      const source = page.locator(`${row} .code`);
      tints.add(await source.evaluate((it) => getComputedStyle(it).backgroundColor));
    }
    assert.equal(await page.locator("html").evaluate((it) => it.scrollWidth), viewport.width);
  }
  assert.ok(tints.size >= 3, [...tints].join(" "));
});

test("in a trace's report, a profile's text stays text", async (t) => {
  const odd = JSON.stringify(profile)
    .replaceAll("kernels.cl", MARKUP.slice(9))
    .replaceAll('"turn"', `"${MARKUP}"`);
  const path = fresh("profile.json");
  writeFileSync(path, odd);
  const page = await open(t, report(join(FIXTURES, "format-1.1"), ["--lines", path]));
  await page.locator("#bar nav").getByRole("link", { name: "Kernel lines" }).click();
  await page.locator("#lines").waitFor();
  assert.ok((await page.locator(".profile h2").innerText()).startsWith(MARKUP));
  assert.equal(await page.locator("#lines-1-1-20 .code").innerText(), `// ${MARKUP}`);
  assert.equal(await page.locator("main img").count(), 0);
});
