// Messages that are malformed or out of order, and launch configurations that cannot work.

import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { BLUR, Editor, FIXTURES, KERNELS, PATIENT, SCRATCH, lineOf } from "./support.js";

/** @param {string} body */
const framed = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;

test("a malformed message gets an error, and the next one an answer", PATIENT, async (t) => {
  const editor = await new Editor(t).open(BLUR);
  /** @type {[string, RegExp][]} */
  const unaddressed = [
    ["Content-Type: text\r\n\r\n{}", /no Content-Length/],
    ["Content-Length: many\r\n\r\n{}", /not a number/],
    ["Content-Length: 99999999999\r\n\r\n{}", /over the limit/],
    ['Content-Length: 3\r\n\r\n{"seq": 1}', /not JSON/],
    [framed("[".repeat(100_000)), /not JSON/],
    [framed("[1]"), /no `seq`/],
    [framed('{"seq": "1", "type": "request", "command": "threads"}'), /no `seq`/],
    [framed('{"seq": 900, "type": "response", "command": "threads"}'), /not a request/],
  ];
  for (const [bytes, why] of unaddressed) {
    editor.events = [];
    editor.server.stdin.write(bytes);
    assert.equal((await editor.ask("threads")).threads.length, 1);
    assert.match(editor.output("console"), why);
  }

  editor.server.stdin.write(framed('{"seq": 901, "type": "request"}'));
  editor.server.stdin.write(framed('{"seq": 902, "command": "threads"}'));
  editor.server.stdin.write(framed('{"seq":903,"type":"request","command":"next","arguments":1}'));
  await assert.rejects(editor.ask("levitate"), /no request `levitate`/);
  await assert.rejects(editor.ask("next", { threadId: "one" }), /`threadId`: invalid type/);
  await assert.rejects(editor.ask("evaluate"), /missing field `expression`/);
  await assert.rejects(editor.breakAt({ line: -1 }), /`breakpoints\[0\].line`/);
  await assert.rejects(editor.ask("setBreakpoints", { lines: [1] }), /no path/);
  await assert.rejects(editor.ask("source", { sourceReference: 99 }), /reference 99/);
  assert.equal((await editor.breakAt({ line: lineOf("float sum") }))[0].verified, true);

  await editor.disconnectRequest();
  const answers = (await editor.transcript).filter((it) => it.request_seq >= 900);
  assert.deepEqual(
    answers.map((it) => [it.request_seq, it.success, it.body.error.format.split(": ").at(-1)]),
    [
      [901, false, "it has no `command`"],
      [902, false, 'its `type` is not "request"'],
      [903, false, "the arguments are not an object"],
    ],
  );
});

test("requests out of order are refused, and change nothing", PATIENT, async (t) => {
  const editor = new Editor(t);
  await assert.rejects(editor.ask("launch", BLUR), /must be `initialize`/);
  await assert.rejects(editor.ask("initialize", { pathFormat: "smoke" }), /`pathFormat`/);
  assert.ok((await editor.initializeRequest()).body?.supportsStepBack);
  await assert.rejects(editor.initializeRequest(), /only once/);
  await assert.rejects(editor.ask("attach"), /use `launch`/);
  for (const command of ["configurationDone", "restart", "pause", "stackTrace"]) {
    await assert.rejects(editor.ask(command, { threadId: 1 }), /nothing is launched/);
  }
  await editor.ask("launch", { ...BLUR, stopOnEntry: true });
  await assert.rejects(editor.ask("launch", BLUR), /`restart` starts anew/);
  for (const command of ["continue", "next", "stepBack", "stackTrace", "exceptionInfo"]) {
    await assert.rejects(editor.ask(command, { threadId: 1 }), /notStopped/);
  }
  assert.equal((await editor.move("configurationDone")).reason, "entry");
  await assert.rejects(editor.ask("configurationDone"), /only once/);
  await assert.rejects(editor.ask("next", { threadId: 9 }), /no thread 9/);
  await assert.rejects(editor.ask("scopes", { frameId: 999 }), /no frame 999/);
  await editor.ask("pause", { threadId: 1 });
  assert.equal(await editor.line(), lineOf("int x = get"));
  assert.equal(editor.seen("stopped").length, 1);
});

test("a launch configuration that cannot work says why", PATIENT, async (t) => {
  const editor = new Editor(t);
  await editor.initializeRequest();
  /** @type {[object, RegExp][]} */
  const faults = [
    [{}, /needs a `program` or a `capsule`/],
    [{ ...BLUR, program: "true" }, /not both/],
    [{ ...BLUR, args: ["1"] }, /`args`/],
    [{ capsule: "--help" }, /--help/],
    [{ capsule: 1 }, /`capsule`: expected a path/],
    [{ ...BLUR, cwd: "nowhere" }, /`cwd`: cannot enter .*nowhere/],
    [{ ...BLUR, env: { "A=B": "" } }, /`env`/],
    [{ ...BLUR, workItem: [1, 2, 3, 4] }, /`workItem`/],
    [{ ...BLUR, nan: true }, /`nan` needs `check`/],
    [{ ...BLUR, timeout: 0 }, /timeout.*more than 0/],
    [{ program: "true", args: "-x" }, /`args`: invalid type/],
  ];
  for (const [configuration, why] of faults) {
    await assert.rejects(editor.ask("launch", configuration), why);
  }

  // Each key that the extension offers is one that the server reads.
  const manifest = readFileSync(join(FIXTURES, "../../vscode/package.json"), "utf8");
  const [{ configurationAttributes }] = JSON.parse(manifest).contributes.debuggers;
  for (const key of Object.keys(configurationAttributes.launch.properties)) {
    await assert.rejects(editor.ask("launch", { ...BLUR, [key]: [[]] }), RegExp(`\`${key}`));
  }

  await editor.ask("launch", { program: "./no-such-program" });
  assert.equal(await editor.move("configurationDone"), undefined);
  assert.match(editor.output("important"), /no-such-program/);
});

test("lines, columns and paths are as the editor wants them", PATIENT, async (t) => {
  const link = join(SCRATCH, "a link é#.cl");
  symlinkSync(KERNELS, link);
  const abilities = { linesStartAt1: false, columnsStartAt1: false, pathFormat: "uri" };
  const editor = await new Editor(t).open(BLUR, abilities);
  const [source, line] = [{ path: pathToFileURL(link).href }, lineOf("int x = 7") - 1];
  const { breakpoints } = await editor.ask("setBreakpoints", { source, breakpoints: [{ line }] });
  assert.equal(breakpoints[0].line, line);
  await editor.move("configurationDone");
  const [frame] = await editor.stack();
  assert.deepEqual([frame.source?.path, frame.line], [source.path, line]);
  assert.equal(frame.column, "    /* 🙂 */ ".length);
});
