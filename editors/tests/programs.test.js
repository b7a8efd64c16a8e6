// Kernels inside running programs: their output, their strings of source, pausing and ending.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { DEVICE, Editor, FIXTURES, PATIENT, SCRATCH, compile } from "./support.js";

const program = compile("debugged");

/** @param {Editor} editor Whether the program that it last started is still there. */
function isAlive(editor) {
  const pid = [...editor.output("stdout").matchAll(/^pid (\d+)/gm)].at(-1)?.[1];
  assert.ok(pid, "the program has not said its pid");
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}

test("source that is only a string can be read and broken in", PATIENT, async (t) => {
  const editor = await new Editor(t).open({ program, args: ["named", "grow", "twice", "grow"] });
  const { body } = await editor.setFunctionBreakpointsRequest({ breakpoints: [{ name: "grow" }] });
  const [pending] = body.breakpoints;
  assert.deepEqual([pending.verified, pending.reason], [false, "pending"]);
  await editor.move("configurationDone");
  assert.match(editor.output("stdout"), /launching grow by 1\n$/);

  const [{ source }] = await editor.stack();
  assert.ok(source?.sourceReference && !source.path);
  const placed = { id: pending.id, verified: true, source, line: 2 };
  assert.deepEqual(editor.seen("breakpoint").at(-1), { reason: "changed", breakpoint: placed });
  assert.deepEqual(editor.seen("loadedSource"), [{ reason: "new", source }]);
  assert.deepEqual((await editor.ask("loadedSources")).sources, [source]);
  const { content } = await editor.ask("source", { sourceReference: source.sourceReference });
  assert.equal(content.split("\n")[2], "  cells[get_global_id(0)] = old + by;");

  await editor.ask("setFunctionBreakpoints", { breakpoints: [] });
  const breakpoints = [{ line: 3, condition: "get_global_id(0) == 63" }];
  await editor.setBreakpointsRequest({ source, breakpoints });
  await editor.move("continue");
  assert.deepEqual(await editor.values("old", "by"), ["63", "1"]);
  await editor.move("continue");
  assert.deepEqual(await editor.values("old", "by"), ["128", "3"]);
  assert.match(editor.output("console"), /^launch 2 of grow/m);

  await editor.move("restart");
  assert.deepEqual(await editor.values("old", "by"), ["63", "1"]);
  await editor.setBreakpointsRequest({ source, breakpoints: [] });
  assert.equal(await editor.move("continue"), undefined);
  assert.match(editor.output("stdout"), /last cell 131\n$/);
  assert.deepEqual(editor.events.slice(-2).map((it) => it.event), ["exited", "terminated"]);
});

test("a program gets its arguments, folder, variables and input", PATIENT, async (t) => {
  const cwd = join(SCRATCH, "a $folder");
  mkdirSync(cwd);
  writeFileSync(join(cwd, "input"), "é in\n");
  const script = 'echo "$0|$A|${HOME-unset}|${PWD##*/}"; cat >&2; exit 3';
  const plain = { program: "sh", args: ["-c", script, "$(id) *"] };
  const env = { A: "a;b", HOME: null };
  const editor = await new Editor(t).open({ ...plain, cwd, env, stdin: "input" });
  await editor.move("configurationDone");
  assert.equal(editor.output("stdout"), "$(id) *|a;b|unset|a $folder\né in\n");
  assert.deepEqual(editor.seen("exited"), [{ exitCode: 3 }]);
  assert.match(editor.output("important"), /OpenCL/);

  // Nothing is left of the first configuration, and the program cannot read the protocol.
  editor.events = [];
  await editor.move("restart", { arguments: plain });
  const [home, folder] = [process.env.HOME ?? "unset", SCRATCH.split("/").at(-1)];
  assert.equal(editor.output("stdout"), `$(id) *||${home}|${folder}\n`);
});

test("a running program can be paused, and takes new breakpoints", PATIENT, async (t) => {
  const gate = join(SCRATCH, "gate");
  execFileSync("mkfifo", [gate]);
  const script = 'echo waiting; read _ <"$0"; exec "$1" named grow twice';
  const editor = await new Editor(t).open({ program: "sh", args: ["-c", script, gate, program] });
  await editor.ask("configurationDone");
  await editor.hear("waiting");
  assert.deepEqual((await editor.ask("threads")).threads, [{ id: 1, name: "running" }]);
  await assert.rejects(editor.values("1"), /notStopped/);
  assert.equal((await editor.move("pause")).reason, "pause");
  assert.deepEqual(await editor.stack(), []);
  await assert.rejects(editor.ask("next", { threadId: 1 }), /notStopped/);

  const halt = editor.halt();
  await editor.ask("continue", { threadId: 1 });
  await editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: "twice" }] });
  await writeFile(gate, "\n");
  assert.equal((await halt).reason, "function breakpoint");
  assert.equal((await editor.stack())[0].name, "twice");

  assert.ok(isAlive(editor));
  await Promise.all([once(editor, "terminated"), editor.terminateRequest()]);
  assert.ok(!isAlive(editor));
  // dape answers each `terminated` with this request.
  await editor.terminateRequest();
  await editor.disconnectRequest();
  assert.equal(editor.seen("terminated").length, 1);
});

const ON_POCL = { ...PATIENT, skip: DEVICE !== "Portable" && "it could hold up a GPU" };

test("a kernel that never ends can be paused, and left", ON_POCL, async (t) => {
  const folder = join(FIXTURES, "../../../crates/ndscope/tests/fixtures/instrumented");
  const spin = { capsule: "spin.json", cwd: folder, device: DEVICE, stopOnEntry: true };
  const editor = await new Editor(t).open(spin);
  await editor.move("configurationDone");
  await editor.ask("next", { threadId: 1 });
  assert.equal((await editor.ask("threads")).threads[0].name, "running");
  assert.equal((await editor.move("pause")).reason, "pause");
  assert.deepEqual(await editor.values("flag[0]"), ["0"]);

  await editor.ask("next", { threadId: 1 });
  await editor.disconnectRequest();
  const commands = (await editor.transcript).map((it) => it.command ?? it.event);
  assert.ok(commands.indexOf("pause") < commands.lastIndexOf("stopped"));
  assert.equal(commands.at(-1), "disconnect");
});

test("the program ends when the editor goes without a word", PATIENT, async (t) => {
  const args = ["-c", 'echo "pid $$"; exec sleep 600'];
  const editor = await new Editor(t).open({ program: "sh", args });
  await editor.ask("configurationDone");
  await editor.hear("\n");
  editor.server.stdin.end();
  await editor.transcript;
  assert.ok(!isAlive(editor));
});
