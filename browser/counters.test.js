// Launches' hardware counters in a trace's report.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { FIXTURES, open, report } from "./support.js";

test("a launch's row leads to its verdict, its bars, its roofline and its stalls", async (t) => {
  const options = ["--counters", join(FIXTURES, "counters/made-up.json")];
  const viewport = { width: 400, height: 800 };
  const page = await open(t, report(join(FIXTURES, "format-1.1"), options), { viewport });
  await page.locator("#bar nav").getByRole("link", { name: "Counters" }).click();
  await page.locator(".launches a").first().click();
  const launch = page.locator("article:target");
  assert.match(await launch.locator(".limit").innerText(), /^bound by bank conflicts/);
  assert.equal(await launch.locator(".gauges .bar").count(), 3);
  assert.equal(await launch.locator(".gauges .unknown", { hasText: "missing" }).count(), 2);
  assert.equal(await launch.locator(".roofline .chart .dots").count(), 1);

  assert.match(await launch.locator(".heat-map output").innerText(), /^Line 8 /);
  await launch.getByLabel("Colour by").selectOption("barrier (stall reason)");
  assert.match(await launch.locator(".heat-map output").innerText(), /^Line 9 /);
  assert.match(await launch.locator(".heat-map").innerText(), /<img src=x/);
  assert.equal(await page.locator("main img").count(), 0);
  assert.equal(await page.locator("html").evaluate((it) => it.scrollWidth), viewport.width);
});
