// Drives `ndscope dap` with Microsoft's test client. NDSCOPE names the program, NDSCOPE_DEVICE the
// device for capsules, and TEST_PLATFORM the platform of the C program.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { DebugClient } from "@vscode/debugadapter-testsupport";

/** @typedef {import("@vscode/debugprotocol").DebugProtocol.Variable} Variable */
/** @typedef {import("@vscode/debugprotocol").DebugProtocol.StackFrame} StackFrame */
/** @typedef {import("@vscode/debugprotocol").DebugProtocol.SourceBreakpoint} SourceBreakpoint */

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const NDSCOPE = resolve(process.env.NDSCOPE ?? join(ROOT, "target/debug/ndscope"));
export const DEVICE = process.env.NDSCOPE_DEVICE ?? "Portable";
export const FIXTURES = join(ROOT, "editors/tests/fixtures");
export const KERNELS = join(FIXTURES, "blur.cl");
export const BLUR = { capsule: join(FIXTURES, "blur.json"), device: DEVICE };
/** Only so that a test which hangs says where. */
export const PATIENT = { timeout: 300_000 };

const SHARED = join(ROOT, "target/tmp");
mkdirSync(SHARED, { recursive: true });
process.env.POCL_CACHE_DIR ??= join(SHARED, "pocl-cache");
export const SCRATCH = mkdtempSync(join(SHARED, "editors-"));
after(() => rmSync(SCRATCH, { recursive: true }));

/**
 * The executable of the end-to-end tests' program `name`.
 * @param {string} name
 */
export function compile(name) {
  const source = join(ROOT, `crates/ndscope/tests/programs/${name}.c`);
  const path = join(SCRATCH, name);
  execFileSync("cc", ["-o", path, source, "-lOpenCL", "-lpthread", "-ldl"]);
  return path;
}

/**
 * The number of the first line of the kernels' file that has this text.
 * @param {string} text
 */
export function lineOf(text) {
  const at = readFileSync(KERNELS, "utf8").split("\n").findIndex((it) => it.includes(text));
  assert.ok(at >= 0, `no line has ${text}`);
  return at + 1;
}

/**
 * The messages in all that a server wrote, which must be nothing else, and numbered in order.
 * @param {Buffer} bytes
 * @returns {any[]}
 */
function messagesIn(bytes) {
  const messages = [];
  while (bytes.length > 0) {
    const header = /^Content-Length: (\d+)\r\n\r\n/.exec(bytes.toString("latin1", 0, 40));
    assert.ok(header, `not the protocol: ${bytes.subarray(0, 200)}`);
    const end = header[0].length + Number(header[1]);
    messages.push(JSON.parse(bytes.toString("utf8", header[0].length, end)));
    assert.equal(messages.at(-1).seq, messages.length);
    bytes = bytes.subarray(end);
  }
  return messages;
}

export class Editor extends DebugClient {
  /** @type {{ event: string, body: any }[]} */
  events = [];
  /** That of the last stop. */
  threadId = 1;

  /**
   * Starts a server for test `t`, which fails unless the server ends well.
   * @param {import("node:test").TestContext} t
   */
  constructor(t) {
    super(NDSCOPE, "dap", "ndscope");
    this.server = spawn(NDSCOPE, ["dap"], { cwd: SCRATCH, stdio: ["pipe", "pipe", "inherit"] });
    this.connect(this.server.stdout, this.server.stdin);
    /** @type {Buffer[]} */
    const written = [];
    this.server.stdout.on("data", (chunk) => written.push(chunk));
    /** All that it sent, once it has ended. */
    this.transcript = once(this.server, "close").then((ending) => {
      assert.deepEqual(ending, [0, null]);
      return messagesIn(Buffer.concat(written));
    });
    t.after(async () => {
      this.server.stdin.end();
      await this.transcript;
    });
  }

  /**
   * @param {string} name
   * @param {any} event
   */
  emit(name, event) {
    if (name === "stopped") this.threadId = event.body.threadId;
    this.events.push(event);
    return super.emit(name, event);
  }

  /**
   * The response's body.
   * @param {string} command
   * @param {object} [args]
   * @returns {Promise<any>}
   */
  async ask(command, args) {
    return (await this.send(command, args)).body;
  }

  /**
   * Up to where the editor sends its breakpoints.
   * @param {object} configuration
   * @param {object} [abilities] The arguments of `initialize`.
   */
  async open(configuration, abilities = {}) {
    await this.initializeRequest({ adapterID: "ndscope", ...abilities });
    await Promise.all([once(this, "initialized"), this.launchRequest(configuration)]);
    return this;
  }

  /**
   * Sends a request that moves, and gives the `stopped` event's body, or nothing at the end.
   * @param {string} command
   * @param {object} [args]
   * @returns {Promise<any>}
   */
  async move(command, args) {
    const halt = this.halt();
    await this.ask(command, { threadId: this.threadId, ...args });
    return halt;
  }

  /** @returns {Promise<any>} */
  halt() {
    return new Promise((resolve) => {
      const done = (/** @type {any} */ event) => {
        this.off("stopped", done).off("terminated", done);
        resolve(event.body);
      };
      this.on("stopped", done).on("terminated", done);
    });
  }

  /** @param {...SourceBreakpoint} breakpoints In the kernels' file. */
  async breakAt(...breakpoints) {
    const { body } = await this.setBreakpointsRequest({ source: { path: KERNELS }, breakpoints });
    return body.breakpoints;
  }

  /** @returns {Promise<StackFrame[]>} */
  async stack(threadId = this.threadId) {
    return (await this.ask("stackTrace", { threadId })).stackFrames;
  }

  async line() {
    return (await this.stack())[0].line;
  }

  /** @param {...string} expressions Evaluated in the innermost frame. */
  values(...expressions) {
    const results = expressions.map((it) => this.ask("evaluate", { expression: it }));
    return Promise.all(results.map(async (it) => (await it).result));
  }

  /** @param {string} expression */
  async type(expression) {
    return (await this.ask("evaluate", { expression, context: "repl" })).result;
  }

  /**
   * By their names.
   * @param {{ variablesReference: number }} container
   * @returns {Promise<Record<string, Variable>>}
   */
  async inside({ variablesReference }, args = {}) {
    const { body } = await this.variablesRequest({ variablesReference, ...args });
    return Object.fromEntries(body.variables.map((it) => [it.name, it]));
  }

  /** @param {string} name */
  async scope(name, frame = 0, threadId = this.threadId) {
    const { body } = await this.scopesRequest({ frameId: (await this.stack(threadId))[frame].id });
    return body.scopes.find((it) => it.name === name) ?? assert.fail(`no scope ${name}`);
  }

  /** @param {string} name The bodies of these events so far. */
  seen(name) {
    return this.events.filter((it) => it.event === name).map((it) => it.body);
  }

  /** @param {string} category */
  output(category) {
    const events = this.seen("output").filter((it) => it.category === category);
    return events.map((it) => it.output).join("");
  }

  /** @param {string} text Waits until the program has written this. */
  async hear(text) {
    while (!this.output("stdout").includes(text)) await once(this, "output");
  }
}
