// The timeline of other kinds of trace: CUDA's, killed, thinned, clipped, crowded and empty.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { copyFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { FIXTURES, NDSCOPE, fresh, open, program, record, recordOnMock, report } from "./support.js";
import { assertAllTotalsEqualSummary, clickEvent, facts, lanes, nanoseconds, openTimeline, pointAt, press, query, selectOnRuler, show, title, totals } from "./timeline-support.js";

const CUDA = join(FIXTURES, "format-1.1");
const story = program("timeline_story");

async function find(page, name) {
  await page.fill(".tl-search", name);
  await page.keyboard.press("Enter");
  await page.click(".tl-shown");
}

test("CUDA's streams, ranges and processes show, with the summary's totals", async (t) => {
  const page = await openTimeline(t, report(CUDA));
  assert.match(await lanes(page, "queue").first().textContent(), /^stream \d+/);
  await assertAllTotalsEqualSummary(page, CUDA);
  assert.deepEqual(Object.keys(await totals(page, "Range")).sort(), ["inner", "outer"]);

  const first = lanes(page, "process").first();
  await first.click();
  assert.ok(await lanes(page, "queue").first().isHidden());
  await find(page, "demo::scale<float>");
  assert.equal(await first.getAttribute("aria-expanded"), "true");
  const details = await page.textContent(".tl-details");
  assert.match(details, /CUDA's kernel arguments are not recorded/);
  assert.match(details, /Full namevoid demo::scale<float>\(float\*, float\)/);
  assert.equal((await facts(page))["Enqueued by"], "cudaLaunchKernel");
});

test("a kernel's name stays text, and a link finds it", async (t) => {
  // Only the mock driver accepts such a name.
  const name = `</script><img src=x><!--"'+&=%`;
  const trace = recordOnMock([story, "named", `${name}\u202e`]);

  const page = await openTimeline(t, report(trace));
  await page.click('#bar a[href="#kernels"]');
  await page.click("#kernel-table tbody a");
  await page.locator('#kernels a[href^="#timeline?search="]:visible').click();
  assert.equal(await title(page), `${name}\\u{202e}`);
  await selectOnRuler(page, 0, 1);
  assert.deepEqual(Object.keys(await totals(page, "Kernel")), [`${name}\\u{202e}`]);
  assert.equal(await page.locator("#timeline img").count(), 0);
});

test("after a kill, unfinished commands and open calls show as such", async (t) => {
  const trace = record([story, "killed"], [], 137);
  const path = report(trace);
  const page = await openTimeline(t, path);
  const view = await press(page, "0");
  const late = view.to - 50e6;
  for (const row of [0, 1]) {
    await page.mouse.click(...(await pointAt(page, view, lanes(page, "untimed"), late, row)));
    assert.equal(await title(page), "bump");
    assert.equal((await facts(page)).Outcome, "had not finished when the trace ends");
    if (row === 0) assert.match((await facts(page))["Waited for"], /^event#\d+, a user event$/);
  }
  await page.mouse.click(...(await pointAt(page, view, lanes(page, "calls").last(), late)));
  assert.deepEqual(
    [await title(page), (await facts(page)).Outcome],
    ["clFinish", "never returned"],
  );
  await page.mouse.click(...(await pointAt(page, view, lanes(page, "device"), late)));
  assert.match(await title(page), /^No timed command for/);
  await assertAllTotalsEqualSummary(page, trace);

  // Only the end, so that the label has room however long the build took.
  const end = report(trace, ["--from", String(late / 1e9)]);
  const still = await open(t, end, { javaScriptEnabled: false });
  const labels = await still.locator(".tl-picture .tl-inside").allTextContents();
  assert.ok(labels.some((it) => it.startsWith("clFinish (unfin")), labels.join("|"));
  assert.equal(await still.locator(".tl-picture .tl-open").count(), 2);
});

test("a stack says once that its program is not on this machine", async (t) => {
  const gone = fresh("gone");
  copyFileSync(story, gone);
  const trace = recordOnMock([gone, "named", "lonely"]);
  rmSync(gone);
  const page = await openTimeline(t, report(trace));
  await find(page, "lonely");
  const site = page.locator('.tl-details section:has(h3:text-is("Call site"))');
  assert.match(await site.locator("pre").textContent(), /^(\d+-gone\+0x[0-9a-f]+\n){2}/);
  assert.match(await site.locator("p").textContent(), /^\d+-gone: not on this machine\.$/);
});

test("a thinned page keeps exact totals, and its command gives a view in full", async (t) => {
  const trace = fresh("it's <b> $HOME");
  renameSync(record([story, "flood"]), trace);
  const page = await openTimeline(t, report(trace, ["--no-source"]));
  assert.match(await page.textContent(".tl-reason"), /^Thinned: calls under .* Totals stay exact/);
  await assertAllTotalsEqualSummary(page, trace);
  assert.match(await page.textContent(".tl-promise"), /first zoom in/);

  const launches = query(trace, "select start_ns from commands where name = 'bump' order by 1");
  await show(page, { from: Number(launches[10].start_ns), to: Number(launches[210].start_ns) });
  assert.match(await page.textContent(".tl-promise"), /first zoom in/, "their texts count too");
  await show(page, { from: Number(launches[100].start_ns), to: Number(launches[104].start_ns) });
  await selectOnRuler(page, 0.1, 0.9);
  const edges = (await page.textContent(".tl-details .tl-title span")).split(" · ")[0];
  const [from, to] = edges.split(" to ").map(nanoseconds);
  const rows = query(
    trace,
    `select name, count(*) as count, sum(duration_ns) as ns from calls
     where start_ns >= ${from} and start_ns < ${to} group by name`,
  );
  const wanted = rows.map(({ name, count, ns }) => [name, [Number(count), Number(ns)]]);
  assert.ok(Object.fromEntries(wanted).clRetainContext[0] >= 2000);
  assert.deepEqual(await totals(page, "Call"), Object.fromEntries(wanted));
  await page.fill(".tl-search", "clRetainContext");
  assert.match(await page.textContent(".tl-matches"), /[1-9][\d,]{5,} thinned$/);

  assert.equal(await page.textContent(".tl-promise"), "For every event of this view:");
  const command = await page.textContent(".tl-command");
  assert.match(command, / --no-source /);
  const env = { PATH: `${dirname(NDSCOPE)}:${process.env.PATH}` };
  execSync(command, { cwd: dirname(trace), env, stdio: "pipe" });
  const detail = await openTimeline(t, join(dirname(trace), "detail.html"));
  assert.ok(await detail.isHidden(".tl-notice"));
  const bounds = await press(detail, "0");
  assert.deepEqual(
    [bounds.from, bounds.to],
    command
      .match(/--from (\S+) --to (\S+)/)
      .slice(1)
      .map((it) => Math.round(it * 1e9)),
  );
  await detail.fill(".tl-search", "clRetainContext");
  assert.equal(await detail.textContent(".tl-matches"), "8,000 matches");
});

test("many lanes scroll, and a search brings its match into sight", async (t) => {
  const page = await openTimeline(t, report(record([program("many"), "queues"])));
  const scrolled = () => page.$eval(".tl-scroller", (it) => it.scrollTop);
  assert.ok((await lanes(page, "queue").count()) >= 100);
  await page.keyboard.press("ArrowDown");
  assert.ok((await scrolled()) > 0);
  await find(page, "clBuildProgram");
  const [label, canvas] = [
    await lanes(page, "calls").first().boundingBox(),
    await page.locator(".tl-canvas").boundingBox(),
  ];
  assert.ok((await scrolled()) > 1000);
  assert.ok(label.y >= canvas.y && label.y < canvas.y + canvas.height);
});

test("a window without events says so", async (t) => {
  const page = await open(t, report(CUDA, ["--to", "1ms"]));
  await page.click('#bar a[href="#timeline"]');
  assert.match(await page.textContent(".tl-empty"), /No event lies between/);
});

test("a GPU's tracks are device-wide, and unknown where they have no sample", async (t) => {
  const trace = join(FIXTURES, "format-1.4");
  const page = await openTimeline(t, report(trace));
  // The other GPU was not used, and the mock gives nothing for tensor cores.
  const headings = await lanes(page, "process").allTextContents();
  assert.deepEqual(headings.slice(0, -1), ["GPU 1 (Mock device)device-wide"]);
  const track = (text) => lanes(page, "counter").filter({ hasText: text });
  assert.equal(await track("Tensor").count(), 0);
  assert.equal(await track("Throttled").textContent(), "Throttled: power cap");

  const sql = "select max(end_ns) as last from counters where gpu = 1 and name = 'gpu_active'";
  const last = Number(query(trace, sql)[0].last);
  await clickEvent(page, track("Active"), { from: last - 2000, to: last - 1000 });
  assert.equal(await title(page), "90%");
  assert.equal((await facts(page))["Device-wide, from"], "NVML's GPM");
  await clickEvent(page, track("Active"), { from: last + 1000, to: last + 2000 });
  assert.equal(await title(page), "not sampled");
});
