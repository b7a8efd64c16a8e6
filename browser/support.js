// Records real programs, makes their reports, and opens them from disk in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchBrowser } from "./chromium.js";

export { launchBrowser };

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const NDSCOPE = resolve(process.env.NDSCOPE ?? join(ROOT, "target/debug/ndscope"));
export const FIXTURES = join(ROOT, "crates/ndscope/tests/fixtures");

const SHARED = join(ROOT, "target/tmp");
mkdirSync(SHARED, { recursive: true });
const scratch = mkdtempSync(join(SHARED, "browser-"));
let browser;
let files = 0;

after(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true });
});

/** A path that nothing has yet. */
export function fresh(name) {
  return join(scratch, `${files++}-${name}`);
}

/** Runs ndscope, which must end with `status`, and returns its stdout. */
export function ndscope(words, status = 0) {
  const env = { ...process.env, POCL_CACHE_DIR: join(SHARED, "pocl-cache") };
  const outcome = spawnSync(NDSCOPE, words, { cwd: scratch, encoding: "utf8", env });
  assert.equal(outcome.status, status, outcome.error ?? outcome.stderr);
  return outcome.stdout;
}

/** The executable of the end-to-end tests' program `name`. */
export function program(name) {
  const [source, path] = [join(ROOT, `crates/ndscope/tests/programs/${name}.c`), fresh(name)];
  execFileSync("cc", ["-g", "-o", path, source, "-lOpenCL", "-lpthread", "-ldl"]);
  return path;
}

/** Returns the trace's folder. */
export function record(command, options = [], status = 0) {
  const trace = fresh("trace");
  ndscope(["run", "-o", trace, ...options, "--", ...command], status);
  return trace;
}

/** Records with the mock driver as the only one. Its commands take `microseconds` each. */
export function recordOnMock(command, microseconds = 100, status = 0) {
  const [vendors, library] = [fresh("vendors/"), fresh("libmock.so")];
  const source = join(ROOT, "crates/ndscope/tests/programs/mock_driver.c");
  execFileSync("cc", ["-shared", "-fPIC", "-o", library, source, "-lpthread"]);
  mkdirSync(vendors);
  writeFileSync(join(vendors, "mock.icd"), `${library}\n`);
  const settings = ["TEST_PLATFORM=Mock", `MOCK_KERNEL_US=${microseconds}`];
  return record(["env", `OCL_ICD_VENDORS=${vendors}`, ...settings, ...command], [], status);
}

/** Returns the page's path. */
export function report(trace, options = []) {
  const path = fresh("report.html");
  ndscope(["report", trace, "-o", path, ...options]);
  return path;
}

/**
 * Runs in the page. It follows a link and unpacks the timeline as late as a busy machine would, so
 * that a test which does not wait for them fails every time, and not now and then.
 */
function lag() {
  const [LINK_MS, UNPACK_MS] = [40, 150];
  const listen = window.addEventListener;
  window.addEventListener = (type, listener, options) => {
    const late = (event) => setTimeout(listener, LINK_MS, event);
    listen(type, type === "hashchange" ? late : listener, options);
  };
  const read = Response.prototype.arrayBuffer;
  Response.prototype.arrayBuffer = async function () {
    await new Promise((done) => setTimeout(done, UNPACK_MS));
    return read.call(this);
  };
}

/**
 * Opens a report for test `t`, which fails if the page logs a problem, opens a dialog or makes a
 * request. `options` are those of Playwright's contexts.
 */
export async function open(t, path, options = {}) {
  browser ??= await launchBrowser();
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const [page, url, problems] = [await context.newPage(), pathToFileURL(path).href, []];
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`error: ${error.stack}`));
  page.on("dialog", (dialog) => problems.push("a dialog") && dialog.dismiss());
  page.on("request", (request) => {
    if (request.url() !== url) problems.push(`request: ${request.url().slice(0, 100)}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  await page.addInitScript(lag);
  await page.goto(url);
  return page;
}
