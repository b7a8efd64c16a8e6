// perfetto.js ENGINE_FOLDER TRACE SQL…
// Loads TRACE into Perfetto's trace processor, and prints a JSON list with each statement's rows.
// The engine is built to be a web worker, and speaks the protocol of trace_processor.proto.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { runInThisContext } from "node:vm";

const [folder, trace, ...statements] = process.argv.slice(2);

const METHOD = { append: 1, finalize: 2, query: 3 };
const RPC = { seq: 1, request: 2, fatal: 5, data: 101, query: 103 };
const REPLY = { appended: 201, rows: 203, finalized: 212 };
const CELL = { null: 1, varint: 2, float: 3, string: 4 };

function varint(number) {
  return number < 128 ? [number] : [(number % 128) + 128, ...varint(Math.floor(number / 128))];
}

/** A protobuf field that holds a number, or else bytes. */
function field(tag, value) {
  if (typeof value === "number") return Buffer.from([...varint(tag * 8), ...varint(value)]);
  return Buffer.concat([Buffer.from([...varint(tag * 8 + 2), ...varint(value.length)]), value]);
}

class Reader {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  varint() {
    for (let value = 0n, shift = 0n; ; shift += 7n) {
      const byte = this.bytes[this.at++];
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return Number(BigInt.asIntN(64, value));
    }
  }

  take(count) {
    return this.bytes.subarray(this.at, (this.at += count));
  }
}

/** The values of one field of a message. */
function fields(bytes, tag) {
  const found = [];
  for (const reader = new Reader(bytes); reader.at < bytes.length; ) {
    const key = reader.varint();
    const length = { 1: 8, 5: 4 }[key & 7] ?? reader.varint();
    const value = (key & 7) === 0 ? length : reader.take(length);
    if (key >> 3 === tag) found.push(value);
  }
  return found;
}

function cellsOf(batch) {
  const [kinds, varints, floats, strings] = [1, 2, 3, 5].map(
    (tag) => new Reader(Buffer.concat(fields(batch, tag))),
  );
  const texts = strings.bytes.toString().split("\0").values();
  const read = {
    [CELL.null]: () => null,
    [CELL.varint]: () => varints.varint(),
    [CELL.float]: () => floats.take(8).readDoubleLE(),
    [CELL.string]: () => texts.next().value,
  };
  return [...kinds.bytes].map((kind) => read[kind]());
}

/** Gives the engine what it needs of a worker. Returns a function from a request to the replies. */
async function startEngine() {
  globalThis.self = globalThis;
  globalThis.location = { href: "" };
  globalThis.WorkerGlobalScope = class {};
  globalThis.XMLHttpRequest = class {
    open(_method, url) {
      this.response = readFileSync(join(folder, basename(url)));
    }
    send() {}
  };
  // Its loader refuses to run where it sees node.
  const bundle = readFileSync(join(folder, "engine_bundle.js"), "utf8");
  runInThisContext(`(process) => {${bundle}\n}`)(undefined);
  await new Promise(setImmediate);

  const received = [];
  const port = { postMessage: (bytes) => received.push(bytes) };
  globalThis.onmessage({ data: port });
  let seq = 0;
  return (method, ...more) => {
    const request = Buffer.concat([field(RPC.seq, seq++), field(RPC.request, method), ...more]);
    port.onmessage({ data: field(1, request) });
    const replies = fields(Buffer.concat(received.splice(0)), 1);
    failOn(replies, RPC.fatal);
    return replies;
  };
}

function within(messages, tag) {
  return messages.flatMap((message) => fields(message, tag));
}

function failOn(messages, tag) {
  const errors = within(messages, tag).join("");
  if (errors) throw new Error(errors);
}

const call = await startEngine();
failOn(within(call(METHOD.append, field(RPC.data, readFileSync(trace))), REPLY.appended), 2);
failOn(within(call(METHOD.finalize), REPLY.finalized), 1);

function rowsOf(sql) {
  const replies = call(METHOD.query, field(RPC.query, field(1, Buffer.from(sql))));
  const parts = within(replies, REPLY.rows);
  failOn(parts, 2);
  const width = fields(parts[0], 1).length;
  const cells = within(parts, 3).flatMap(cellsOf);
  const row = (_, index) => cells.slice(index * width, (index + 1) * width);
  return Array.from({ length: cells.length / width }, row);
}

console.log(JSON.stringify(statements.map(rowsOf)));
