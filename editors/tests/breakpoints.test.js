// Every kind of breakpoint, and findings, on capsules.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { BLUR, Editor, FIXTURES, KERNELS, PATIENT, lineOf } from "./support.js";

const CALL = lineOf("sum += weigh");

test("the client's own sequence stops at a breakpoint", PATIENT, async (t) => {
  const editor = new Editor(t);
  editor.defaultTimeout = PATIENT.timeout;
  await editor.hitBreakpoint(BLUR, { path: KERNELS, line: CALL });
  assert.match(editor.output("console"), /^launch 1 of blur, on ./);
  assert.deepEqual(editor.seen("progressStart"), []);
});

test("a breakpoint that moves or cannot hit says why", PATIENT, async (t) => {
  const editor = await new Editor(t).open(BLUR, { supportsProgressReporting: true });
  const [moved, dead, count, log, never] = await editor.breakAt(
    { line: lineOf("float sum") - 1 },
    { line: lineOf("sum = -1") },
    { line: CALL, hitCondition: "often" },
    { line: CALL, logMessage: "{sum" },
    { line: lineOf("out[x]"), condition: "x > 99" },
  );
  assert.deepEqual([moved.verified, moved.line], [true, lineOf("float sum")]);
  assert.match(moved.message ?? "", /no code/);
  assert.ok([dead, count, log].every((it) => !it.verified && it.reason === "failed"));
  assert.match(dead.message ?? "", /#if/);
  assert.match(count.message ?? "", /no hit count/);
  assert.match(log.message ?? "", /has no `}`/);
  const [bad] = await editor.breakAt({ line: CALL, condition: "nobody > 1" });
  assert.match(`${bad.verified} ${bad.message}`, /^false .*nobody/);

  const rare = { line: lineOf("int x = 7"), hitCondition: "17" };
  await editor.breakAt({ line: never.line ?? 0, condition: "x > 99" }, rare);
  await editor.ask("setBreakpoints", { source: { path: "/nowhere/other.cl" }, lines: [3] });
  assert.equal(await editor.move("configurationDone"), undefined);
  assert.match(editor.output("console"), RegExp(`blur.cl:${never.line} never hit: .`));
  assert.match(editor.output("console"), /waits for hit 17, and the last was 16/);
  assert.match(editor.output("console"), /other.cl:3 never hit: ./);
  const ids = (/** @type {string} */ name) => editor.seen(name).map((it) => it.progressId);
  assert.ok(ids("progressStart").length > 0);
  assert.deepEqual(ids("progressEnd"), ids("progressStart"));
});

test("conditions, counts and functions choose the hits", PATIENT, async (t) => {
  const editor = await new Editor(t).open(BLUR);
  const counted = { line: CALL, condition: "x >= 20", hitCondition: "%4" };
  const [{ id }] = await editor.breakAt(counted);
  assert.deepEqual((await editor.move("configurationDone")).hitBreakpointIds, [id]);
  assert.deepEqual(await editor.values("x", "tap"), ["21", "0"]);
  // It keeps its id and its count when another is set beside it.
  const inner = { line: lineOf("return weighed"), hitCondition: "1000" };
  assert.equal((await editor.breakAt(inner, counted))[1].id, id);
  assert.equal((await editor.move("next")).reason, "step");
  assert.equal(await editor.line(), lineOf("for (int tap"));
  await editor.move("continue");
  assert.deepEqual(await editor.values("x", "tap"), ["22", "1"]);

  await editor.breakAt();
  const breakpoints = [{ name: "weigh", condition: "value == 30" }, { name: "nobody" }];
  const { body } = await editor.setFunctionBreakpointsRequest({ breakpoints });
  assert.deepEqual(body.breakpoints.map((it) => it.verified), [true, false]);
  assert.equal(body.breakpoints[0].source?.path, KERNELS);
  assert.equal((await editor.move("continue")).reason, "function breakpoint");
  assert.deepEqual(await editor.values("get_global_id(0)"), ["28"]);
});

test("a log point prints any value, and does not stop", PATIENT, async (t) => {
  const editor = await new Editor(t).open(BLUR);
  const logMessage = '{{"5%d"\\}} {tap} {sum} {colour.xy}';
  await editor.breakAt({ line: CALL, condition: "x == 3", hitCondition: ">1", logMessage });
  assert.equal(await editor.move("configurationDone"), undefined);
  const logged = editor.seen("output").filter((it) => it.source?.path === KERNELS);
  assert.deepEqual(
    logged.map((it) => [it.line, it.output]),
    [
      [CALL, '(3, 0, 0) {"5%d"\\} 1 1.5 (3, 1)\n'],
      [CALL, '(3, 0, 0) {"5%d"\\} 2 3.5 (3, 1)\n'],
    ],
  );
});

test("data breakpoints follow variables and memory", PATIENT, async (t) => {
  const editor = await new Editor(t).open(BLUR);
  await editor.breakAt({ line: CALL, condition: "x == 2" });
  await editor.move("configurationDone");
  await editor.breakAt();
  const scope = await editor.scope("Locals");
  await editor.inside(scope);
  const watch = async (/** @type {object} */ what) => {
    const { dataId } = await editor.ask("dataBreakpointInfo", what);
    const { body } = await editor.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
    assert.equal(body.breakpoints[0].verified, true, body.breakpoints[0].message);
    return body.breakpoints[0].id;
  };
  const refused = await editor.ask("dataBreakpointInfo", { name: "nobody" });
  assert.deepEqual([refused.dataId, /nobody/.test(refused.description)], [null, true]);

  const id = await watch({ variablesReference: scope.variablesReference, name: "sum" });
  const stop = await editor.move("continue");
  assert.deepEqual([stop.reason, stop.hitBreakpointIds], ["data breakpoint", [id]]);
  assert.match(editor.output("console"), /sum changed from 0 to 1\n/);

  const gone = await watch({ name: "tap" });
  while ((await editor.move("continue")).hitBreakpointIds);
  const removed = { reason: "removed", breakpoint: { id: gone, verified: false } };
  assert.deepEqual(editor.seen("breakpoint").at(-1), removed);

  await watch({ name: "out[20]" });
  await editor.move("continue");
  assert.match(editor.output("console"), /\(20, 0, 0\) out\[20\] changed from 0 to 31.5\n/);
});

test("a finding of check is an exception", PATIENT, async (t) => {
  const shift = { ...BLUR, capsule: "shift.json", cwd: FIXTURES, check: true };
  const editor = await new Editor(t).open(shift);
  const stop = await editor.move("configurationDone");
  assert.deepEqual([stop.reason, stop.text], ["exception", "out-of-bounds"]);
  const { body } = await editor.exceptionInfoRequest({ threadId: stop.threadId });
  assert.equal(body.exceptionId, "out-of-bounds");
  assert.match(body.description ?? "", /past the end of `in` \(index 32, size 32\)/);
  assert.equal(await editor.line(), lineOf("in[i + 1]"));
  assert.deepEqual(await editor.values("i"), ["31"]);
  await assert.rejects(editor.exceptionInfoRequest({ threadId: 1 }), /not stopped at a finding/);

  const unchecked = { capsule: join(FIXTURES, "blur.json"), noDebug: true, stopOnEntry: true };
  const [{ id }] = await editor.breakAt({ line: CALL });
  assert.equal(await editor.move("restart", { arguments: { ...BLUR, ...unchecked } }), undefined);
  const { breakpoint } = editor.seen("breakpoint").at(-1);
  assert.deepEqual([breakpoint.id, breakpoint.message], [id, "this is a run without debugging"]);
});
