// Motions, threads, values and the debug console, on a capsule.

import assert from "node:assert/strict";
import { test } from "node:test";
import { BLUR, Editor, KERNELS, PATIENT, lineOf } from "./support.js";

const CALL = lineOf("sum += weigh");
const ODD = lineOf("int x = 7");

/**
 * Stopped at the first hit of a breakpoint, which is then cleared.
 * @param {import("node:test").TestContext} t
 * @param {number} line
 * @param {number} x The work-item.
 */
async function stoppedAt(t, line, x) {
  const editor = await new Editor(t).open({ ...BLUR, workItem: [x] });
  await editor.breakAt({ line });
  assert.equal((await editor.move("configurationDone")).reason, "breakpoint");
  await editor.breakAt();
  return editor;
}

test("it steps by lines and by statements, in both directions", PATIENT, async (t) => {
  const editor = await stoppedAt(t, CALL, 9);
  const step = async (/** @type {string} */ command, granularity = "line") => {
    await editor.move(command, { granularity });
    return editor.line();
  };
  assert.equal(await step("stepIn"), lineOf("float weighed"));
  const stack = await editor.stack();
  assert.deepEqual(
    stack.map((it) => [it.name, it.source?.path, it.line]),
    [["weigh", KERNELS, lineOf("float weighed")], ["blur", KERNELS, CALL]],
  );
  const page = await editor.ask("stackTrace", { threadId: 2, startFrame: 1, levels: 1 });
  assert.deepEqual([page.stackFrames[0].name, page.totalFrames], ["blur", 2]);
  const outer = await editor.ask("evaluate", { expression: "from", frameId: stack[1].id });
  assert.equal(outer.result, "9");

  assert.equal(await step("stepOut"), CALL);
  assert.equal((await editor.inside(await editor.scope("Locals")))["(returned)"].value, "4.5");
  await assert.rejects(editor.ask("scopes", { frameId: stack[0].id }), /at this stop/);
  assert.equal(await step("next"), lineOf("for (int tap"));
  assert.deepEqual(await editor.values("sum"), ["4.5"]);
  assert.equal(await step("stepBack"), CALL);
  assert.deepEqual(await editor.values("sum"), ["0"]);

  await editor.breakAt({ line: ODD });
  await editor.move("continue");
  await editor.breakAt();
  const sums = [];
  for (const command of ["next", "next", "next", "stepBack", "stepBack"]) {
    assert.equal(await step(command, "statement"), ODD);
    sums.push(...(await editor.values("sum")));
  }
  assert.deepEqual(sums, ["15", "22", "15", "22", "15"]);

  assert.equal(await step("next"), lineOf("out[x] ="));
  assert.equal(await step("next"), lineOf("out[x] =") + 1);
  assert.match((await editor.move("next")).description, /end/);
  await editor.breakAt({ line: CALL });
  assert.equal((await editor.move("reverseContinue")).reason, "breakpoint");
  assert.deepEqual(await editor.values("tap"), ["2"]);
  await editor.breakAt();
  assert.equal((await editor.move("reverseContinue")).reason, "entry");
  assert.equal(await editor.move("continue"), undefined);
  assert.deepEqual(editor.seen("exited"), [{ exitCode: 0 }]);
});

test("work-items are threads, and looking at one does not go there", PATIENT, async (t) => {
  const editor = await stoppedAt(t, ODD, 11);
  const { threads } = (await editor.threadsRequest()).body;
  const names = [8, 9, 10, 11, 12, 13, 14, 15].map((x) => `(${x}, 0, 0)`);
  assert.deepEqual(threads.map((it) => it.name), names);
  assert.equal(editor.threadId, threads[3].id);

  const stacks = await Promise.all(threads.map((it) => editor.stack(it.id)));
  assert.deepEqual(stacks.map((it) => it[0].line === ODD), threads.map((_, at) => at % 2 === 1));
  assert.equal(new Set(stacks.map((it) => it[0].id)).size, threads.length);
  const own = await editor.inside(await editor.scope("Locals"));
  const other = await editor.inside(await editor.scope("Locals", 0, threads[5].id));
  assert.equal((await editor.inside(other.colour)).x.value, "13");
  assert.equal((await editor.inside(own.colour)).x.value, "11");
  const position = await editor.inside(await editor.scope("Work-item", 0, threads[2].id));
  assert.equal(position["local id"].value, "(2, 0, 0)");
  assert.deepEqual([await editor.line(), ...(await editor.values("sum"))], [ODD, "18"]);

  assert.equal((await editor.move("next", { threadId: threads[5].id })).threadId, threads[5].id);
  assert.deepEqual([await editor.line(), ...(await editor.values("x"))], [lineOf("out[x]"), "13"]);
});

test("variables open lazily, in pages, and with their expressions", PATIENT, async (t) => {
  const editor = await stoppedAt(t, ODD, 11);
  await editor.move("next", { granularity: "statement" });
  const scope = await editor.scope("Locals");
  const locals = await editor.inside(scope);
  assert.deepEqual([locals.x.value, locals.x.type, locals.x.evaluateName], ["7", "int", "x"]);
  const hidden = locals["x (outer)"];
  assert.deepEqual([hidden.value, hidden.evaluateName], ["11", undefined]);
  assert.deepEqual([locals.colour.type, locals.colour.namedVariables], ["float4", 4]);
  const { taps } = await editor.inside(locals.filter);
  assert.deepEqual([taps.value, ...(await editor.values(taps.evaluateName ?? ""))], ["3", "3"]);
  const inHex = await editor.inside(scope, { format: { hex: true } });
  assert.match(inHex["x (outer)"].value, /^0x0*b$/);

  const input = (await editor.inside(await editor.scope("Arguments"))).in;
  assert.equal(input.indexedVariables, 250_000);
  assert.deepEqual(await editor.inside(input, { filter: "named" }), {});
  const page = await editor.inside(input, { filter: "indexed", start: 249_998, count: 100 });
  assert.deepEqual(
    Object.values(page).map((it) => [it.name, it.value, it.evaluateName]),
    [["[249998]", "249998", "in[249998]"], ["[249999]", "249999", "in[249999]"]],
  );
  // As an editor that does not page.
  const ranges = await editor.inside(input);
  assert.equal(Object.keys(ranges).length, 25);
  const hundred = (await editor.inside(ranges["[240000..249999]"]))["[240100..240199]"];
  assert.equal((await editor.inside(hundred))["[240123]"].value, "240123");

  const hover = await editor.ask("evaluate", { expression: "colour", context: "hover" });
  assert.equal((await editor.inside(hover)).w.value, "3");
  const watch = { expression: "width + 1", context: "watch", format: { hex: true } };
  assert.match((await editor.ask("evaluate", watch)).result, /^0x0*21$/);
  await assert.rejects(editor.values("nobody"), /nobody/);
  await assert.rejects(editor.values("1 +"));
  assert.deepEqual(await editor.values("x"), ["7"]);
});

test("the console has commands, and completes", PATIENT, async (t) => {
  const editor = await stoppedAt(t, CALL, 2);
  const complete = async (/** @type {string} */ text) => {
    const { body } = await editor.completionsRequest({ text, column: text.length + 1 });
    return body.targets.map((it) => `${it.label}/${it.length}`).sort();
  };
  assert.deepEqual(await complete("1 + f"), ["filter/1", "from/1"]);
  assert.deepEqual(await complete("filter.t"), ["taps/1"]);
  assert.deepEqual(await complete("next-l"), ["next-launch/6"]);

  assert.match(await editor.type("help"), /^next-launch: /m);
  assert.match(await editor.type("print/x width"), /^0x0*20$/);
  assert.equal(
    await editor.type("print -all x / 7"),
    "(0, 0, 0) to (6, 0, 0): x / 7 = 0\n(7, 0, 0): x / 7 = 1",
  );
  await assert.rejects(editor.type("work-item 32"), /\(31, 0, 0\)/);
  await assert.rejects(editor.type("work-item left"), /left/);

  const go = (/** @type {string} */ expression) =>
    editor.move("evaluate", { expression, context: "repl" });
  await go("work-item 21 0 0");
  assert.equal(editor.seen("continued").length, 1);
  assert.deepEqual([editor.threadId, await editor.line()], [6, CALL]);
  assert.match(await editor.type("work-item"), /^\(21, 0, 0\), in launch 1 of blur, on ./);
  await editor.move("next");
  await go("reverse-step");
  assert.equal(await editor.line(), lineOf("return weighed"));
  await go("reverse-finish");
  assert.equal(await editor.line(), CALL);
  await editor.type("work-item any");
  await editor.breakAt({ line: CALL });
  await go("next-work-item");
  assert.deepEqual(await editor.values("x", "tap"), ["22", "0"]);
  assert.equal(await go("next-launch"), undefined);
});
