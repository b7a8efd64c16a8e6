// What the VS Code extension makes of the real output of `build` and `lines`.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { figuresOf, nameIn, problemsOf } from "../vscode/src/results.js";
import { BLUR, DEVICE, KERNELS, NDSCOPE, SCRATCH, lineOf } from "./support.js";

/** @param {...string} words */
function json(...words) {
  const all = [...words, "--json", "--device", DEVICE];
  return JSON.parse(spawnSync(NDSCOPE, all, { cwd: SCRATCH, encoding: "utf8" }).stdout);
}

test("each error lies on its word, in its file, and once for all devices", () => {
  const [file, header] = [join(SCRATCH, "wrong.cl"), join(SCRATCH, "wrong.h")];
  const line = "kernel void k() { /* 🙂é */ nobody = 1; }";
  writeFileSync(file, `#include "wrong.h"\n${line}\n`);
  writeFileSync(header, "int f(void) { return 1; }\nint f(void) { return 2; }\n");
  const [device] = json("build", file).devices;
  // PoCL's log has no notes.
  device.diagnostics.splice(1, 0, { ...device.diagnostics[0], severity: "note", line: 1 });
  const problems = problemsOf({ devices: [device, { ...device, name: "twin" }] }, file, SCRATCH);
  const [twice, unknown] = problems;
  assert.equal(problems.length, 2);
  assert.deepEqual([twice.file, twice.line, twice.notes[0].line], [header, 1, 0]);
  assert.deepEqual([unknown.file, unknown.line, unknown.isError], [file, 1, true]);
  assert.equal(line.slice(unknown.start, unknown.end), "nobody");
  assert.deepEqual(unknown.devices, [device.name, "twin"]);
});

test("a build that fails without a place is still a problem of its file", () => {
  const problems = problemsOf(json("build", KERNELS, "--options=-no-such"), KERNELS, SCRATCH);
  assert.ok(problems.length > 0);
  assert.ok(problems.every((it) => it.file === KERNELS && it.line === 0 && it.isError));
});

test("figures are for the text that was profiled", () => {
  /** @type {import("../vscode/src/results.js").Profile} */
  const profile = json("lines", BLUR.capsule, "--counts-only");
  const lines = readFileSync(KERNELS, "utf8").split("\n");
  const name = nameIn(profile, KERNELS, lines);
  const call = profile.lines.find((it) => it.file === name && it.line === lineOf("sum += weigh"));
  assert.ok(call);
  assert.equal(figuresOf(call), "96× · 384 B read · 96 flop");
  const large = { ...call, executions: 999_600, global_read_bytes: 1234, float_operations: 0 };
  const modelled = { ...call.modelled, global_reads: { cost: 32, ideal: 4 }, divergence: 0.5 };
  assert.equal(
    figuresOf({ ...large, modelled }),
    "1M× · 1.23 kB read (32 sectors, not 4) · 50% diverged",
  );
  assert.equal(nameIn(profile, KERNELS, ["", ...lines]), undefined);
  assert.equal(nameIn(profile, "other.cl", lines), undefined);
});
