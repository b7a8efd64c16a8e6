// Drives the timeline as a reader would, and reads back what it shows.

import assert from "node:assert/strict";
import { ndscope, open } from "./support.js";

/** The rows that a query gives, with every value as text. No value may hold a comma. */
export function query(trace, sql, options = []) {
  const lines = ndscope(["query", trace, sql, "--csv", ...options]).trim().split(/\r?\n/);
  const [keys, ...rows] = lines.map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(keys.map((key, at) => [key, row[at]])));
}

/** The start and end of the only event of this name in a table. */
export function timesOf(trace, table, name) {
  const rows = query(trace, `select start_ns, end_ns from ${table} where name = '${name}'`);
  assert.equal(rows.length, 1, name);
  return { from: Number(rows[0].start_ns), to: Number(rows[0].end_ns) };
}

export async function openTimeline(t, path, options = {}) {
  const page = await open(t, path, { reducedMotion: "reduce", ...options });
  await page.click('#bar a[href="#timeline"]');
  await page.waitForSelector(".tl-frame[data-ready]");
  return page;
}

/** Does something that moves the view, and returns where it came to rest, in nanoseconds. */
export async function viewAfter(page, action) {
  await page.evaluate(() => history.replaceState(null, "", "#timeline"));
  await action();
  await page.waitForFunction(() => location.hash.includes("&to="));
  const parameters = new URLSearchParams(new URL(page.url()).hash.split("?")[1]);
  const [from, to] = ["from", "to"].map((key) => Math.round(1e9 * parameters.get(key)));
  return { from, to, length: to - from };
}

export const press = (page, key) => viewAfter(page, () => page.keyboard.press(key));

/** Follows a link to a stretch of time, with `margin` times its length on each side. */
export async function show(page, { from, to }, margin = 0) {
  const [start, end] = [from - margin * (to - from), to + margin * (to - from)];
  // The page writes them back in the other order, which tells that it has come to rest.
  const hash = `timeline?to=${end / 1e9}&from=${start / 1e9}`;
  return viewAfter(page, () => page.evaluate((it) => (location.hash = it), hash));
}

export const lanes = (page, kind) => page.locator(`.tl-label[data-kind="${kind}"]`);

/** The point of the page at which a lane's row shows a time. */
export async function pointAt(page, view, lane, time, row = 0) {
  const [canvas, label] = [
    await page.locator(".tl-canvas").boundingBox(),
    await lane.boundingBox(),
  ];
  return [canvas.x + (canvas.width * (time - view.from)) / view.length, label.y + 12 + 22 * row];
}

/** Brings an event into view, and clicks its middle. */
export async function clickEvent(page, lane, times, row = 0) {
  const view = await show(page, times, 1);
  await page.mouse.click(...(await pointAt(page, view, lane, (times.from + times.to) / 2, row)));
  return view;
}

export async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 2 });
  await page.mouse.up();
}

/** Drags along the ruler, between two shares of its width. */
export async function selectOnRuler(page, from, to) {
  const { x, y, width } = await page.locator(".tl-ruler").boundingBox();
  await drag(page, [x + from * width, y + 10], [x + to * width, y + 10]);
}

export const title = (page) => page.textContent(".tl-details .tl-title b");

/** The details' labels and values. */
export function facts(page) {
  const read = (terms) => terms.map((it) => [it.textContent, it.nextSibling.textContent]);
  return page.$$eval(".tl-details dt", read).then(Object.fromEntries);
}

/** "1.234 567 890 s" in nanoseconds. */
export const nanoseconds = (moment) => Number(moment.replace(/\D/g, ""));

/** By name, the exact count and time in one of the selection's tables. */
export function totals(page, heading) {
  const exact = (rows) =>
    rows
      .slice(1)
      .map(({ cells: [name, ...figures] }) => [
        name.title,
        figures.slice(0, 2).map((cell) => Number(cell.title.replace(/\D/g, ""))),
      ]);
  return page.$$eval(`table[aria-label="${heading} totals"] tr`, exact).then(Object.fromEntries);
}

export async function assertAllTotalsEqualSummary(page, trace) {
  await press(page, "0");
  await selectOnRuler(page, 0, 1);
  const summary = JSON.parse(ndscope(["summary", trace, "--json"]));
  const wanted = (rows) =>
    Object.fromEntries(
      rows.map((it) => [it.name ?? it.kind, [it.launches ?? it.count, it.total_ns ?? 0]]),
    );
  assert.ok(summary.kernels.length > 0 && summary.transfers.length > 0);
  assert.deepEqual(await totals(page, "Kernel"), wanted(summary.kernels));
  assert.deepEqual(await totals(page, "Transfer"), wanted(summary.transfers));
  assert.deepEqual(await totals(page, "Call"), wanted(summary.calls));
}

const drawn = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(done)));

/** The red, green, blue and opacity that the lanes have at a point of the page. */
export async function pixelAt(page, [x, y]) {
  await drawn(page);
  const read = (canvas, [x, y]) => {
    const { left, top } = canvas.getBoundingClientRect();
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, -Math.floor(x - left), -Math.floor(y - top));
    return [...copy.getImageData(0, 0, 1, 1).data];
  };
  return page.$eval(".tl-canvas", read, [x, y]);
}

/** What the lanes' canvas is asked to draw with `method` because of `action`. */
export async function drawnWith(page, method, action) {
  await page.$eval(
    ".tl-canvas",
    (canvas, method) => {
      const context = canvas.getContext("2d");
      window.drawings = [];
      context[method] = (...values) => {
        window.drawings.push(values);
        CanvasRenderingContext2D.prototype[method].apply(context, values);
      };
    },
    method,
  );
  await action();
  await drawn(page);
  return page.evaluate(() => window.drawings);
}
