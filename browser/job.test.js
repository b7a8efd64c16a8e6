// The report of a job: lanes by host and rank, the map of a large one, and the Ranks view.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, fresh, ndscope, open, program, recordOnMock, report } from "./support.js";
import { facts, lanes, openTimeline, pixelAt, pointAt, press, query, selectOnRuler, title, totals } from "./timeline-support.js";

const ODD_HOST = "<img src=x>&amp;";
const launches = program("launches");
const [usual, slow] = [2000, 30000].map((us) => recordOnMock([launches, "10"], us));
const killed = recordOnMock([program("endings"), "finish", "sigkill"], 100, 137);

/** Rank 1 is the straggler, the last but one dies, and the last is missing. */
function cloneJob(ranks, perHost) {
  const trace = fresh("job");
  const others = ["--other", "1", slow, "--other", String(ranks - 2), killed];
  const shape = [`--ranks=${ranks}`, `--per-host=${perHost}`, `--host=${ODD_HOST}`];
  execFileSync("python3", [join(ROOT, "bench/cloned_job.py"), usual, trace, ...shape, ...others]);
  const last = readdirSync(trace).find((name) => name.startsWith(`rank-${ranks - 1}-`));
  rmSync(join(trace, last), { recursive: true });
  return trace;
}

const [small, large] = [cloneJob(6, 2), cloneJob(1000, 8)];
const [smallPage, largePage] = [small, large].map((trace) => report(trace));

const shownHeadings = (page) => page.locator("button.tl-label:visible > span").allTextContents();
const rank = (page, number) =>
  lanes(page, "process").filter({ has: page.getByText(`rank ${number}`, { exact: true }) });

async function isInView(page, lane) {
  const [own, all] = [await lane.boundingBox(), await page.locator(".tl-scroller").boundingBox()];
  return own !== null && own.y >= all.y && own.y + own.height <= all.y + all.height;
}

test("lanes stand under their hosts and ranks, which fold", async (t) => {
  const page = await openTimeline(t, smallPage);
  const hosts = [ODD_HOST, "node001", "node002", "Missing"];
  const ranks = [[0, 1], [2, 3], [4], [5]].map((own) => own.map((it) => `rank ${it}`));
  assert.deepEqual(await shownHeadings(page), hosts.flatMap((host, at) => [host, ...ranks[at]]));
  assert.match(await lanes(page, "host").nth(1).textContent(), /ranks 2, 3 · ±[\d.]+ [µm]s$/);
  assert.match(await page.textContent(".tl-clocks"), /^5 of 6 ranks on 3 hosts, .* ±[\d.]+ [µm]s$/);
  assert.equal(await page.locator("main img").count(), 0);

  await page.click(".tl-fold-host");
  assert.deepEqual(await shownHeadings(page), hosts);
  await lanes(page, "host").nth(1).click();
  assert.deepEqual(await shownHeadings(page), hosts.toSpliced(2, 0, ...ranks[1]));
  assert.equal(await page.locator('.tl-label[data-kind="queue"]:visible').count(), 0);

  // A match opens the host and the rank that hid it.
  await page.fill(".tl-search", "bump");
  await page.keyboard.press("Enter");
  assert.match(await page.textContent(".tl-details .tl-title span"), /, rank \d$/);
  assert.equal(await page.locator('.tl-label[data-kind="device"]:visible').count(), 1);

  await page.click(".tl-shown");
  await press(page, "0");
  await selectOnRuler(page, 0, 1);
  const [kernel] = JSON.parse(ndscope(["summary", small, "--json"])).kernels;
  assert.deepEqual((await totals(page, "Kernel")).bump, [kernel.launches, kernel.total_ns]);
});

test("of 1,000 ranks, the marked ones are a click away, and any other is found", async (t) => {
  assert.ok(statSync(largePage).size < 2e6);
  const page = await openTimeline(t, largePage);
  assert.equal((await shownHeadings(page)).length, 125 + 1);
  const marks = ["rank 1: straggler", "rank 998: died", "rank 999: missing"];
  assert.deepEqual(await page.locator(".tl-marks button").allTextContents(), marks);
  for (const [number, isOpen] of [[998, "true"], [1, "true"], [999, null]]) {
    await page.click(`.tl-marks button:has-text("rank ${number}:")`);
    assert.ok(await isInView(page, rank(page, number)));
    assert.equal(await rank(page, number).getAttribute("aria-expanded"), isOpen);
    assert.equal(await title(page), `rank ${number}`);
  }

  const view = await press(page, "0");
  await page.locator(".tl-rank").pressSequentially("701\n");
  assert.ok(await isInView(page, rank(page, 701)));
  assert.equal((await facts(page)).Host, "node087");
  const work = "select min(start_ns) a, max(end_ns) b from kernels";
  const [{ a, b }] = query(large, work, ["--rank=701"]);
  const colourAt = async (time) => pixelAt(page, await pointAt(page, view, rank(page, 701), time));
  const [busy, idle] = [await colourAt((+a + +b) / 2), await colourAt(+b + (b - a) / 2)];
  assert.ok(busy[2] - busy[0] > 40 && idle[2] - idle[0] < 20, `${busy} and ${idle}`);

  const words = (await page.textContent(".tl-details .tl-code")).split(" ");
  assert.deepEqual(words, ["ndscope", "report", large, "--rank", "701", "-o", "detail.html"]);

  const map = await page.locator(".tl-map").boundingBox();
  await page.mouse.click(map.x + 50, map.y + map.height / 2);
  assert.ok(Math.abs((await title(page)).slice("rank ".length) - 500) < 15, await title(page));
  await page.fill(".tl-rank", "1000");
  await page.keyboard.press("Enter");
  assert.match(await page.$eval(".tl-rank", (it) => it.validationMessage), /no such rank/);
});

test("--rank gives lanes to those ranks, and the page says whose totals it has", async (t) => {
  const page = await openTimeline(t, report(small, ["--rank", "2-3"]));
  const foldable = page.locator('.tl-label[data-kind="process"][aria-expanded] > span');
  assert.deepEqual(await foldable.allTextContents(), ["rank 2", "rank 3"]);
  assert.equal(await lanes(page, "process").count(), 6);
  assert.match(await page.textContent(".tl-reason"), /cover only ranks 2-3\./);
  await press(page, "0");
  await selectOnRuler(page, 0, 1);
  assert.equal((await totals(page, "Kernel")).bump[0], 20);
  assert.match(await page.textContent(".tl-details"), /only the ranks with lanes: 2-3/);
  ndscope(["report", small, "--rank", "5", "-o", fresh("none.html")], 2);
});

test("the Ranks view has the summary's figures, and leads to the timeline", async (t) => {
  const page = await open(t, smallPage);
  await page.click('#bar a[href="#ranks"]');
  const { job, kernels } = JSON.parse(ndscope(["summary", small, "--json"]));
  const keys = (cells) => cells.map((cell) => Number(cell.dataset.key));
  const spread = await page.$$eval("#kernels-across-ranks td[data-key]", keys);
  const { count, min_ns, median_ns, max_ns } = kernels[0].ranks;
  assert.deepEqual(spread.slice(0, 4), [count, min_ns, median_ns, max_ns]);
  assert.deepEqual(await page.$$eval("#rank-table td:first-child", keys), [1, 4, 0, 2, 3]);
  const bounds = await page.$$eval("#host-table td:nth-child(4)", keys);
  assert.deepEqual(bounds, job.hosts.map((host) => host.uncertainty_ns));
  assert.equal(await page.textContent("#host-table td"), ODD_HOST);
  assert.match(await page.textContent("#ranks"), /Rank 4 on node002 died.*rank 5 of 6.*straggler/s);

  await page.click('#rank-table a:text-is("3")');
  await page.waitForSelector('.tl-details b:text-is("rank 3")');
  assert.ok(await isInView(page, rank(page, 3)));
});

test("without scripts, the picture of a large job has its marked ranks", async (t) => {
  const page = await open(t, largePage, { javaScriptEnabled: false });
  const text = (await page.locator(".tl-picture .tl-heading").allTextContents()).join("|");
  assert.match(text, /rank 1 straggler.*rank 998 SIGKILL.*rank 999 missing/);
  assert.ok((await page.locator(".tl-picture .tl-straggler").count()) > 0);
});
