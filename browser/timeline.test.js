// The timeline of one OpenCL program: moving, searching, and what a click tells.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, program, record, report } from "./support.js";
import { assertAllTotalsEqualSummary, clickEvent, drag, drawnWith, facts, lanes, nanoseconds, openTimeline, pixelAt, pointAt, press, query, show, timesOf, title, totals, viewAfter } from "./timeline-support.js";

const trace = record([program("timeline_story")], ["--stacks"]);
const path = report(trace);
const [write, scale, again, read] = ["write", "scale", "scale_again", "read"].map((name) =>
  timesOf(trace, "commands", name),
);
const middle = ({ from, to }) => (from + to) / 2;

function assertNear(actual, wanted, tolerance) {
  assert.ok(Math.abs(actual - wanted) <= tolerance, `${actual} is not near ${wanted}`);
}

test("keys, the wheel and drags move the view", async (t) => {
  const page = await openTimeline(t, path);
  const [all, work] = [await press(page, "0"), await press(page, "1")];
  assert.equal(all.from, 0);
  assert.ok(work.from < scale.from && work.to > read.to);

  let view = await show(page, { from: 0.4 * all.to, to: 0.6 * all.to });
  for (const [key, back, direction] of [
    ["d", "a", 1],
    ["ArrowLeft", "ArrowRight", -1],
  ]) {
    assertNear((await press(page, key)).from, view.from + direction * 0.15 * view.length, 3);
    assertNear((await press(page, back)).from, view.from, 3);
  }
  assertNear((await press(page, "+")).length, view.length / 1.5, 3);
  assertNear((await press(page, "-")).length, view.length, 3);

  const { x, y, width } = await page.locator(".tl-canvas").boundingBox();
  const [pointer, share] = [Math.round(x + width / 4), (at) => (at - x) / width];
  await page.mouse.move(pointer, y + 300);
  const zoomed = await viewAfter(page, () => page.mouse.wheel(0, -300));
  assert.ok(zoomed.length < view.length / 2);
  assertNear(
    zoomed.from + share(pointer) * zoomed.length,
    view.from + share(pointer) * view.length,
    5,
  );

  view = await viewAfter(page, () => drag(page, [pointer, y + 300], [pointer + 200, y + 300]));
  assertNear(view.from, zoomed.from - (200 / width) * zoomed.length, 5);

  const strip = (await page.locator(".tl-overview").boundingBox()).y + 20;
  view = await viewAfter(page, () => drag(page, [x + 100, strip], [x + 200, strip]));
  assertNear(view.from, (100 / width) * all.to, 5);
  assertNear(view.to, (200 / width) * all.to, 5);
  view = await viewAfter(page, () => drag(page, [x + 150, strip], [x + 450, strip]));
  assertNear(view.from, (400 / width) * all.to, 5);
});

test("a view glides to its place, and its address leads back to it", async (t) => {
  const page = await openTimeline(t, path, { reducedMotion: "no-preference" });
  await show(page, scale, 1);
  const shared = new URL(page.url()).hash;
  const other = await open(t, path);
  await other.evaluate((hash) => (location.hash = hash), shared);
  await other.waitForSelector(".tl-frame[data-ready]");
  const length = await other.textContent(".tl-shown");
  await page.waitForFunction(
    (it) => document.querySelector(".tl-shown").textContent === it,
    length,
  );
  await other.locator(".tl-canvas").click({ position: await centreOfQueue(other) });
  assert.equal(await title(other), "scale");

  await page.click('#bar a[href="#kernels"]');
  await page.click('#bar a[href="#timeline"]');
  await page.waitForFunction(() => location.hash.includes("?"));
  assert.equal(new URL(page.url()).hash, shared);
});

async function centreOfQueue(page) {
  const canvas = await page.locator(".tl-canvas").boundingBox();
  const label = await lanes(page, "queue").first().boundingBox();
  return { x: canvas.width / 2, y: label.y - canvas.y + 12 };
}

test("a kernel shows its arguments, sizes, exact times and site", async (t) => {
  const page = await openTimeline(t, path);
  await clickEvent(page, lanes(page, "queue").first(), scale);
  assert.equal(await title(page), "scale");
  assert.match(await page.textContent(".tl-tooltip"), /^scalekernel on queue \d+Duration/);
  const shown = await facts(page);
  const [stamps] = query(trace, "select * from commands where name = 'scale'");
  assert.deepEqual(
    [shown.Start, shown.Enqueued, shown.Queued, shown.Submitted].map(nanoseconds),
    [stamps.start_ns, stamps.enqueued_ns, stamps.queued_ns, stamps.submit_ns].map(Number),
  );
  assert.equal(nanoseconds(shown.Duration.split("(")[1]), Number(stamps.duration_ns));
  assert.deepEqual(
    [shown["Global size"], shown["Group size"], shown.Groups],
    ["1048576", "64", "16384"],
  );
  const [values, site] = await page.locator(".tl-details pre").allTextContents();
  assert.match(values, /^values = mem#\d+ \(4\.00 MiB\)\nrounds = 7$/);
  assert.match(site, /timeline_story\.c:\d+/);
});

test("links lead to the call, to what was waited for, and back", async (t) => {
  const page = await openTimeline(t, path);
  const follow = (role) => page.click(`.tl-details dt:text-is("${role}") + dd button`);
  const queue = lanes(page, "queue").first();
  const view = await clickEvent(page, queue, again);
  const { x, y } = await page.locator(".tl-canvas").boundingBox();
  const [tipX, tipY] = await pointAt(page, view, queue, again.from);
  const corners = await drawnWith(page, "moveTo", () => page.mouse.move(x + 5, y + 5));
  const tips = corners.filter(([a, b]) => Math.hypot(x + a - tipX, y + b - tipY - 11) < 2);
  assert.equal(tips.length, 2, "an arrow from its call, and one from the kernel before it");

  await follow("Queued behind");
  assert.equal(await title(page), "scale");
  await follow("Waited for");
  const transfer = await facts(page);
  assert.deepEqual([await title(page), transfer.Size], ["write", "4.00 MiB"]);
  assert.equal(nanoseconds(transfer.Start), write.from);
  assert.match(transfer.Bandwidth, /^[\d.]+ [MG]B\/s$/);
  assert.match(transfer["Waited for"], /^event#\d+, a user event$/);
  assert.equal(transfer["Awaited by"], "scale");

  await follow("Enqueued by");
  assert.equal(await title(page), "clEnqueueWriteBuffer");
  assert.equal((await facts(page)).Start, transfer.Enqueued);
  assert.match(await page.textContent(".tl-details pre"), /size=4194304/);
  await follow("Enqueued");
  assert.equal(await title(page), "write");
});

test("an idle gap says what the host did", async (t) => {
  const page = await openTimeline(t, path);
  const gap = { from: again.to, to: read.from };
  const texts = await drawnWith(page, "fillText", () =>
    clickEvent(page, lanes(page, "device"), gap),
  );
  assert.ok(
    texts.some(([text]) => /^idle [\d.]+ m?s · own code, CPU [1-9]/.test(text)),
    texts.join("|"),
  );
  const shown = await facts(page);
  assert.equal(nanoseconds(shown.To), read.from);
  assert.ok("own code" in shown && "clEnqueueReadBuffer" in shown);

  const [, build] = query(
    trace,
    "select start_ns from calls where name = 'clBuildProgram' order by 1",
  );
  const during = { from: Number(build.start_ns), to: Number(build.start_ns) + 1000 };
  await clickEvent(page, lanes(page, "device"), during);
  assert.ok("Building" in (await facts(page)));
});

test("a window inside an idle gap explains it, and names a wait that lies outside", async (t) => {
  const clipped = (from, to) => report(trace, ["--from", `${from / 1e9}`, "--to", `${to / 1e9}`]);
  const from = Math.round(middle({ from: again.to, to: read.from }));
  const page = await openTimeline(t, clipped(from, from + 1e6));
  const view = await press(page, "0");
  await page.mouse.click(...(await pointAt(page, view, lanes(page, "device"), middle(view))));
  assert.equal(await title(page), "Idle for at least 1.00 ms");
  assert.match(await page.textContent(".tl-details .tl-title span"), /^host: own code/);

  const later = await openTimeline(t, clipped(Math.round(middle(scale)), scale.to));
  await later.locator(".tl-canvas").click({ position: await centreOfQueue(later) });
  assert.match((await facts(later))["Waited for"], /^event#\d+, which is not in this page$/);
});

test("a nested call lies below its caller, and a failed one is marked", async (t) => {
  const page = await openTimeline(t, path);
  const [thread, inner] = [lanes(page, "calls"), timesOf(trace, "calls", "clGetProgramInfo")];
  await clickEvent(page, thread, inner, 1);
  assert.equal(await title(page), "clGetProgramInfo");
  await clickEvent(page, thread, inner, 0);
  assert.equal(await title(page), "clBuildProgram");

  const [{ start_ns, end_ns }] = query(
    trace,
    "select start_ns, end_ns from calls where error > ''",
  );
  const [x, y] = await pointAt(page, await press(page, "0"), thread, Number(start_ns));
  const [red, green] = await pixelAt(page, [x, y - 10]);
  assert.ok(red > 2 * green);
  await clickEvent(page, thread, { from: Number(start_ns), to: Number(end_ns) });
  assert.equal((await facts(page)).Outcome, "failed with CL_INVALID_KERNEL_NAME");
  assert.match(
    await page.textContent(".tl-details pre"),
    /"<\/script><img src=x onerror=alert\(1\)>"/,
  );
  assert.equal(await thread.locator("span").textContent(), "</script><!--\"'");
  assert.equal(await page.locator("#timeline img").count(), 0);
});

test("counters give their values", async (t) => {
  const page = await openTimeline(t, path);
  await clickEvent(page, lanes(page, "counter").filter({ hasText: "Device memory" }), scale);
  assert.equal(await title(page), "4.00 MiB");
  const computing = middle({ from: again.to, to: read.from });
  await clickEvent(page, lanes(page, "counter").getByText("CPU", { exact: true }), {
    from: computing,
    to: computing + 1000,
  });
  assert.match(await title(page), /%$/);
});

test("a selection's totals equal the summary's", async (t) => {
  const page = await openTimeline(t, path);
  await assertAllTotalsEqualSummary(page, trace);

  const gap = { from: again.to, to: read.from };
  const view = await show(page, { from: middle(gap), to: read.to });
  const [lane, near] = [lanes(page, "queue").first(), view.length / 100];
  await page.keyboard.down("Shift");
  await drag(
    page,
    await pointAt(page, view, lane, view.from + near),
    await pointAt(page, view, lane, view.to),
  );
  await page.keyboard.up("Shift");
  assert.deepEqual(Object.keys(await totals(page, "Transfer")), ["read"]);
  assert.deepEqual(await totals(page, "Kernel"), {});
});

test("a search counts, steps and dims, and a link finds one kernel", async (t) => {
  const page = await openTimeline(t, path);
  const [queue, status] = [lanes(page, "queue").first(), () => page.textContent(".tl-matches")];
  const point = await pointAt(page, await show(page, read, 1), queue, middle(read));
  assert.equal((await pixelAt(page, point))[3], 255);
  await page.keyboard.press("/");
  await page.keyboard.type("SCALE");
  assert.equal(await status(), "2 matches");
  assert.ok((await pixelAt(page, point))[3] < 100);
  for (const [key, wanted] of [
    ["Enter", "1 of 2 scale"],
    ["Enter", "2 of 2 scale_again"],
    ["Shift+Enter", "1 of 2 scale"],
  ]) {
    await page.keyboard.press(key);
    assert.equal(`${await status()} ${await title(page)}`, wanted);
  }
  await page.keyboard.type("?");
  assert.equal(await status(), "No match");
  await page.keyboard.press("Escape");
  assert.ok(await page.isVisible(".tl-help"));

  await press(page, "0");
  const view = await viewAfter(page, () =>
    page.evaluate(() => (location.hash = "timeline?search=scale")),
  );
  assert.equal(`${await status()} ${await title(page)}`, "1 of 1 scale");
  assert.ok(view.from <= scale.from && view.to >= scale.to);
  await page.keyboard.press(".");
  assert.equal(await title(page), "scale_again");
});

test("the lanes follow the theme", async (t) => {
  const page = await openTimeline(t, path, { colorScheme: "light" });
  const { x, y } = await page.locator(".tl-canvas").boundingBox();
  assert.ok((await pixelAt(page, [x + 9, y + 3]))[0] > 200);
  while ((await page.getAttribute("html", "data-theme")) !== "dark") await page.click("#theme");
  assert.ok((await pixelAt(page, [x + 9, y + 3]))[0] < 60);
});

test("no kernel's colour is close to that of waits or transfers", async (t) => {
  const page = await open(t, path);
  const names = Array.from({ length: 12 }, (_, slot) => `name-${slot}`);
  const inOklab = (probe, tones) =>
    tones.map((tone) => {
      probe.style.color = `oklab(from var(--tl-${tone}) l a b)`;
      return getComputedStyle(probe).color.slice(6, -1).split(" ").map(Number);
    });
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const kinds = await page.$eval(".tl-frame", inOklab, ["wait", "move", "read"]);
    (await page.$eval(".tl-frame", inOklab, names)).forEach((colour, slot) => {
      const distances = kinds.map((kind) => Math.hypot(...kind.map((it, at) => it - colour[at])));
      assert.ok(Math.min(...distances) > 0.05, `${colorScheme} ${slot}: ${distances}`);
    });
  }
});

test("without scripts, a picture shows the lanes and a ruler", async (t) => {
  const page = await open(t, path, { javaScriptEnabled: false });
  assert.ok(await page.isVisible(".tl-picture svg"));
  assert.ok(await page.isHidden(".tl-frame"));
  const texts = (await page.locator(".tl-picture text").allTextContents()).join("\n");
  for (const wanted of [/^queue \d+/m, /^Device memory/m, /^<\/script><!--"'/m, /^\d\.\d+ s$/m]) {
    assert.match(texts, wanted);
  }
  for (const tone of ["device", "busy"]) {
    assert.ok((await page.locator(`.tl-picture .tl-${tone}`).first().boundingBox()).width > 0);
  }
});
