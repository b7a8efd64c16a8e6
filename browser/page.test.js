// The report's shell and every view but the timeline, used as a reader would.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { FIXTURES, ndscope, open, program, record, recordOnMock, report } from "./support.js";

const MARKUP = "</script></title><img/src=x/onerror=alert(1)><!--&amp;";
const CONTROLS = String.raw`\u{1b}[2J\u{202e}`;

/** Makes its value when a test first needs it. */
function once(make) {
  let value;
  return () => (value ??= make());
}

const cuda = once(() => report(join(FIXTURES, "format-1.1")));
const odd = once(() => program("report_text"));
const opencl = once(() => report(record([odd(), MARKUP], ["--stacks"])));

const tab = (page, name) => page.locator("#bar nav").getByRole("link", { name });
const ids = (locator) => locator.evaluateAll((all) => all.map((it) => it.id));
const shownKernels = (page) => page.locator("#kernel-table tbody tr:visible a").allInnerTexts();

async function show(page, name, id) {
  await tab(page, name).click();
  await page.locator(`#${id}`).waitFor();
  return page.locator(`#${id}`);
}

test("tabs show one view at a time, and follow the history", async (t) => {
  const page = await open(t, cuda());
  assert.deepEqual(await ids(page.locator(".view:visible")), ["overview"]);
  assert.match(await page.locator(".verdict h2").innerText(), /^The time went to the host \(69%\)/);
  for (const link of await page.locator("#bar nav a").all()) {
    const id = (await link.getAttribute("href")).slice(1);
    await link.click();
    await page.locator(`#${id}`).waitFor();
    assert.deepEqual(await ids(page.locator(".view:visible")), [id]);
    assert.equal(await link.getAttribute("aria-current"), "page");
  }
  await page.goBack();
  await page.locator("#builds").waitFor();
  await page.goto(page.url().replace(/#.*/, "#no-such-view"));
  await page.locator("#overview").waitFor();
});

test("every link inside the page leads somewhere", async (t) => {
  for (const path of [cuda(), opencl()]) {
    const page = await open(t, path);
    const targets = await page.locator("a").evaluateAll((links) =>
      links.map((link) => link.getAttribute("href").slice(1).split("?")[0]),
    );
    const known = await ids(page.locator("[id]"));
    assert.ok(targets.includes("failed-calls") && targets.includes("kernel-1"));
    assert.deepEqual(targets.filter((id) => !known.includes(id)), []);
    assert.equal(new Set(known).size, known.length);
  }
});

test("kernels sort by value, with unknown ones last, and filter by full name", async (t) => {
  const page = await open(t, cuda());
  const kernels = await show(page, "Kernels", "kernels");
  const header = (name) => page.locator("#kernel-table").getByRole("button", { name });
  const byTotal = ["step", "scale<float>", "scale<double>", "staged"];
  await header("Total").click();
  assert.deepEqual(await shownKernels(page), [...byTotal, "linger"]);
  await header("Total").click();
  assert.deepEqual(await shownKernels(page), [...byTotal.toReversed(), "linger"]);
  await header("Kernel").press("Enter");
  assert.deepEqual(await shownKernels(page), [...byTotal, "linger"].sort());

  await kernels.getByRole("searchbox").fill("DEMO:: double");
  assert.deepEqual(await shownKernels(page), ["scale<double>"]);
  assert.equal(await kernels.locator("output").innerText(), "1 of 5 rows");
  await kernels.getByRole("searchbox").fill("nothing");
  assert.equal(await kernels.locator("output").innerText(), "No row matches");
});

test("a CUDA kernel has its charts, shapes and occupancy", async (t) => {
  const page = await open(t, cuda());
  await page.locator("#overview").getByRole("link", { name: "step" }).click();
  await page.locator("#kernels").waitFor();
  const kernel = page.locator(".kernel:visible");
  assert.match(await kernel.innerText(), /Occupancy: 50%\s+A compute unit holds 32 groups of 1 /);
  const [histogram, , groups, ...others] = await kernel.locator(".chart").all();
  assert.equal(others.length, 2);
  const bars = await histogram.locator("title").allTextContents();
  assert.equal(bars.reduce((sum, bar) => sum + parseInt(bar), 0), 117);
  assert.match(await groups.textContent(), /now 1\b.*It would be 100% with 64 work-items/s);

  await page.getByRole("row", { name: "staged" }).getByRole("cell").nth(1).click();
  assert.match(await kernel.locator("tbody").innerText(), /^128×16\s+32×8\s+4×2\s+2.00 KiB\s+1\s/);
  assert.match(await kernel.innerText(), /No source: .*CUDA/);
  await page.reload();
  assert.match(await kernel.locator("h2").innerText(), /^staged/);
  await page.getByRole("link", { name: "linger" }).click();
  assert.match(await kernel.innerText(), /No charts of its durations: .*1 unfinished/);

  await page.getByRole("link", { name: "scale<float>" }).click();
  await kernel.getByRole("link", { name: "Show in the timeline" }).click();
  await page.locator(".tl-frame[data-ready]").waitFor();
  const search = await page.locator("#timeline").getByRole("searchbox").inputValue();
  assert.equal(search, "void demo::scale<float>(float*, float)");
});

test("an OpenCL kernel shows its source at its definition", async (t) => {
  const page = await open(t, opencl());
  await show(page, "Kernels", "kernels");
  for (const [name, line] of [["first", "2"], ["second", "3"]]) {
    await page.locator("#kernel-table").getByRole("link", { name }).click();
    const chosen = page.locator(".listing .chosen:visible");
    assert.match(await chosen.innerText(), new RegExp(`^kernel void ${name}\\(`));
    assert.equal(await chosen.getAttribute("data-line"), line);
  }
  assert.match(await page.locator(".kernel:visible").innerText(), /registers only from NVIDIA/);
  assert.equal(await page.locator(".listing").count(), 1);
});

test("transfers are drawn by direction, with pageable ones apart", async (t) => {
  const transfers = await show(await open(t, cuda()), "Transfers", "transfers");
  assert.deepEqual(await transfers.locator(".tips title").allTextContents(), [
    "host to device, pageable: 1 transfer of 1.00 MiB, 22.2 µs each, 47.1 GB/s",
    "device to host: 1 transfer of 1.00 MiB, 20.8 µs each, 50.4 GB/s",
    "device to device: 1 transfer of 1.00 MiB, 1.63 µs each, 643 GB/s",
  ]);
});

test("a source line unfolds its stack, and a fault leads to its details", async (t) => {
  const page = await open(t, opencl());
  const row = (await show(page, "Source lines", "sites")).locator("details").first();
  await row.locator("summary").click();
  assert.match(await row.locator("ol").innerText(), /report_text\.c:\d+ \(main\)/);
  await (await show(page, "Findings", "findings")).getByText("1 build failed").click();
  await page.locator("#builds").waitFor();
  assert.match(await page.locator("#builds .failure pre").innerText(), /error/);
});

test("advice has the summary's saving, evidence and fix", async (t) => {
  const trace = recordOnMock([program("launches"), "60", "1", "5"], 100);
  const { findings } = JSON.parse(ndscope(["summary", trace, "--json"]));
  const advice = findings.find((finding) => finding.fix);
  const page = await open(t, report(trace));
  await page.locator("#overview .brief a").first().click();
  await page.locator("#findings").waitFor();
  const text = (await page.locator(".finding:target").innerText()).replace(/\s+/g, " ");
  const [, roughly, saving, share] = advice.message.match(/saves (at most|about) (.*) \((.*)\)/);
  const wanted = [advice.title, advice.evidence, advice.fix, `${roughly} ${saving} ${share}`];
  for (const part of wanted) assert.ok(text.includes(part.replaceAll("`", "").slice(1)), part);
});

test("the theme switch overrides the system's, and tells the views", async (t) => {
  const page = await open(t, cuda(), { colorScheme: "dark" });
  await page.evaluate(() => {
    document.addEventListener("themechange", () => (window.changes = (window.changes ?? 0) + 1));
  });
  const isDark = () =>
    page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
  assert.ok(await isDark());
  for (const theme of ["light", "dark", "auto", "light"]) {
    await page.locator("#theme").click();
    assert.equal(await page.locator("html").getAttribute("data-theme"), theme);
    assert.equal(await isDark(), theme !== "light");
  }
  assert.equal(await page.evaluate(() => window.changes), 4);
  await page.reload();
  assert.ok(!(await isDark()));
});

test("with scripts blocked, every view shows and the tabs are anchors", async (t) => {
  const page = await open(t, cuda(), { javaScriptEnabled: false });
  const tabs = await page.locator("#bar nav a").count();
  assert.equal(await page.locator(".view:visible").count(), tabs);
  assert.equal(await page.locator(".kernel:visible").count(), 5);
  assert.equal(await page.locator("#kernel-1 .chart:visible").count(), 5);
  assert.equal(await page.locator(".needs-script:visible").count(), 0);
  await tab(page, "Transfers").click();
  const { y } = await page.locator("#transfers h1").boundingBox();
  assert.ok(y > 44 && y < 120, `${y}`);
});

test("no view is wider than a phone", async (t) => {
  for (const path of [cuda(), opencl()]) {
    const page = await open(t, path, { viewport: { width: 380, height: 800 } });
    for (const id of await ids(page.locator(".content"))) {
      await page.locator(`#bar a[href="#${id}"]`).click();
      await page.locator(`#${id}`).waitFor();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380, id);
    }
  }
});

test("short code stays on one line at any width", async (t) => {
  const page = await open(t, opencl());
  const linesByWidth = (code) => {
    const [range, lines] = [document.createRange(), new Set()];
    range.selectNodeContents(code);
    for (let width = 150; width < 600; width += 5) {
      code.parentElement.style.cssText = `display: block; width: ${width}px`;
      lines.add(range.getClientRects().length);
    }
    return [...lines];
  };
  const code = page.locator("#overview code", { hasText: "--no-source" });
  assert.deepEqual(await code.evaluate(linesByWidth), [1]);
});

test("markup and control characters stay text", async (t) => {
  const name = `odd${MARKUP}"'${CONTROLS}end`;
  const page = await open(t, opencl());
  for (const [where, text] of [
    [".command", MARKUP],
    [".listing", `${MARKUP}"'${CONTROLS}`],
    ["#calls .failure:has-text('clCreateKernel')", name],
    ["#builds table", `-DTEXT=${MARKUP}`],
    ["#builds .failure pre", MARKUP],
  ]) {
    assert.ok((await page.locator(where).textContent()).includes(text), where);
  }

  const mock = await open(t, report(recordOnMock([odd()], 10)));
  const kernels = await show(mock, "Kernels", "kernels");
  await kernels.getByRole("searchbox").fill("onerror");
  await kernels.locator("#kernel-table a:visible").click();
  assert.ok((await kernels.locator(".kernel:visible").innerText()).includes(name));
  for (const it of [page, mock]) {
    assert.equal(await it.locator("img").count(), 0);
    const text = await it.locator(".content").allTextContents();
    assert.ok(!["\u001b", "\u202e"].some((control) => text.join().includes(control)));
  }
});
