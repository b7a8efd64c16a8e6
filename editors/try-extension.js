// Tries the packed extension in a real editor, and takes the manual's picture.
//
//   scripts/pack-extension
//   node editors/try-extension.js PATH/TO/code-server [PICTURE.png]
//
// NDSCOPE names the program. If a step fails, what the editor showed is in target/editor-fault.png.

import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { withCodeServer } from "./code-server.js";

/** @typedef {import("playwright-core").Page} Page */

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const NDSCOPE = resolve(process.env.NDSCOPE ?? join(ROOT, "target/debug/ndscope"));
const [program, picture] = process.argv.slice(2);
if (!program) throw new Error("give the path of code-server");

const scratch = mkdtempSync(join(tmpdir(), "ndscope-editor-"));
// A shell would stumble over this path.
const workspace = join(scratch, "it's $(here)", "transpose");
const ran = join(scratch, "ran");

const SIZE = { width: 1060, height: 620 };
const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Light Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.activityBar.location": "hidden",
  "security.workspace.trust.startupPrompt": "never",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.fontSize": 12,
  "breadcrumbs.enabled": false,
  "debug.console.fontSize": 12,
  "workbench.reduceMotion": "on",
  "files.autoSave": "off",
  "debug.toolBarLocation": "commandCenter",
  "debug.internalConsoleOptions": "neverOpen",
};

function prepare() {
  cpSync(join(ROOT, "editors/example"), workspace, { recursive: true });
  writeFileSync(join(workspace, "wrong.cl"), "kernel void k() { nobody = 1; }\n");
  // The workspace names its own program, which must not run until the workspace is trusted.
  const wrapper = '#!/bin/sh\ntouch "$RAN"\nexec "$NDSCOPE" "$@"\n';
  writeFileSync(join(workspace, ".vscode/ndscope"), wrapper, { mode: 0o755 });
  writeFileSync(join(workspace, ".vscode/settings.json"), '{"ndscope.path": ".vscode/ndscope"}');
  Object.assign(process.env, { NDSCOPE, RAN: ran });
  mkdirSync(join(scratch, "home"));
}

/**
 * Chooses a file, or after `>` a command, in the palette.
 * @param {Page} page
 * @param {string} text
 */
async function choose(page, text) {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(text);
  await page.locator(".quick-input-list-entry", { hasText: text.replace(">", "") }).first().click();
}

/**
 * @param {Page} page
 * @param {RegExp} text
 */
const lineWith = (page, text) => page.locator(".editor-instance .view-line", { hasText: text });

/**
 * Waits until the side bar shows this value.
 * @param {Page} page
 * @param {string} name
 * @param {string} value
 */
const variable = (page, name, value) =>
  page.locator(`.debug-variables [aria-label="${name}, value ${value}"]`).waitFor();

/**
 * @param {Page} page
 * @param {boolean} areShown
 */
function waitForFigures(page, areShown) {
  return page.waitForFunction((wanted) => {
    const all = [...document.querySelectorAll(".view-line span")];
    const texts = all.map((it) => getComputedStyle(it, "::after").content);
    return texts.some((it) => it.includes("16.4 kB written (32 sectors, not 4)")) === wanted;
  }, areShown);
}

/** @param {Page} page */
async function trustAndErrors(page) {
  const restricted = page.locator(".statusbar-item", { hasText: "Restricted Mode" });
  await restricted.waitFor();
  await choose(page, "wrong.cl");
  await page.locator(".statusbar-item", { hasText: "OpenCL C" }).waitFor();
  // The list has only the rows that are in view.
  await page.setViewportSize({ ...SIZE, height: 1600 });
  await choose(page, ">Developer: Show Running Extensions");
  await page.locator(".runtime-extensions-editor .name", { hasText: "ndscope" }).waitFor();
  await page.setViewportSize(SIZE);
  await choose(page, ">Workspaces: Manage Workspace Trust");
  assert.ok(!existsSync(ran), "the workspace's program ran before it was trusted");
  await page.getByRole("button", { name: /^Trust/ }).first().click();
  await restricted.waitFor({ state: "hidden" });
  await choose(page, ">View: Close All Editors");

  await choose(page, "wrong.cl");
  await page.locator(".squiggly-error").waitFor();
  await choose(page, ">View: Focus Problems");
  await page.locator(".markers-panel").getByText("undeclared identifier 'nobody'").waitFor();
  await lineWith(page, /nobody/).click();
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText("kernel void k() {}");
  await page.keyboard.press("Control+S");
  await page.locator(".squiggly-error").waitFor({ state: "detached" });
  await choose(page, ">View: Toggle Panel Visibility");
  await choose(page, ">View: Close All Editors");
}

/** @param {Page} page */
async function figures(page) {
  await choose(page, "transpose.cl");
  await lineWith(page, /kernel\svoid/).waitFor();
  await choose(page, ">ndscope: Show Line Figures");
  await page.locator(".quick-input-list-entry", { hasText: "capsule.json" }).click();
  await waitForFigures(page, true);
  const end = await lineWith(page, /out\[x/).locator("span span").last().boundingBox();
  assert.ok(end);
  await page.mouse.move(end.x + end.width - 40, end.y + end.height / 2, { steps: 3 });
  await page.locator(".monaco-hover").getByText(/32\ssectors\sa\srequest/).waitFor();
}

/**
 * A list has only the rows that are in view.
 * @param {Page} page
 */
async function makeRoomForVariables(page) {
  const pane = (/** @type {string} */ it) => page.getByRole("button", { name: `${it} Section` });
  await pane("Watch").click();
  await pane("Breakpoints").click();
  const { x, y } = (await pane("Call Stack").boundingBox()) ?? assert.fail("no call stack");
  await page.mouse.move(x + 100, y);
  await page.mouse.down();
  await page.mouse.move(x + 100, y + 142, { steps: 3 });
  await page.mouse.up();
}

/** @param {Page} page */
async function debugging(page) {
  await lineWith(page, /sum\s\+=/).click({ position: { x: 5, y: 5 } });
  await page.keyboard.press("F9");
  await page.keyboard.press("F5");
  await variable(page, "tap", "-1");
  await makeRoomForVariables(page);
  await variable(page, "x", "0");

  await choose(page, ">ndscope: Go to Work-Item");
  await page.getByPlaceholder("X Y Z").fill("37 5");
  await page.keyboard.press("Enter");
  await variable(page, "x", "37");
  await page.keyboard.press("F5");
  await variable(page, "tap", "0");
  await page.keyboard.press("F10");
  await variable(page, "sum", "267.5");
  await page.getByRole("button", { name: "Step Back" }).click();
  await variable(page, "sum", "89");

  await page.locator(".debug-variables .monaco-list-row", { hasText: "Arguments" }).click();
  await variable(page, "side", "64");
  await choose(page, ">Debug Console: Focus on Debug Console View");
  await page.locator(".repl-input-wrapper").click();
  await page.keyboard.insertText("print -all sum > 90");
  await page.keyboard.press("Enter");
  await page.locator(".repl").getByText("(42, 5, 0) to (63, 5, 0): sum > 90 = 1").waitFor();
  if (picture) await page.screenshot({ path: picture });
  await lineWith(page, /float4\sweights/).getByText(/weights/).hover();
  await page.locator(".debug-hover-widget .monaco-list-row", { hasText: /y\s*=\s*0\.5/ }).waitFor();

  await page.keyboard.press("Escape");
  await page.keyboard.press("Shift+F5");
  await page.getByRole("button", { name: "Step Back" }).waitFor({ state: "hidden" });
}

/** @param {Page} page */
async function withoutConfiguration(page) {
  await choose(page, ">ndscope: Hide Line Figures");
  await waitForFigures(page, false);
  await choose(page, ">Remove All Breakpoints");
  rmSync(join(workspace, ".vscode/launch.json"));
  await page.getByRole("button", { name: "Run and Debug", exact: true }).click();
  await page.locator(".quick-input-list-entry", { hasText: "capsule.json" }).click();
  await page.locator(".debug-call-stack").getByText("Paused on entry").waitFor();
  await page.keyboard.press("Shift+F5");
}

try {
  prepare();
  const [home, extension] = [join(scratch, "home"), join(ROOT, "dist/ndscope.vsix")];
  const setup = { program: resolve(program), home, extension, workspace, settings: SETTINGS };
  await withCodeServer(setup, async (page) => {
    for (const step of [trustAndErrors, figures, debugging, withoutConfiguration]) {
      await step(page).catch(async (error) => {
        await page.screenshot({ path: join(ROOT, "target/editor-fault.png") });
        throw error;
      });
      console.log(`ok: ${step.name}`);
    }
  });
} finally {
  rmSync(scratch, { recursive: true, maxRetries: 5 });
}
