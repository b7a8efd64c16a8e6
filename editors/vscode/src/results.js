// Reads the JSON of `ndscope build` and `ndscope lines`. It needs no editor.

"use strict";

const path = require("node:path");

/**
 * @typedef {object} Message
 * @property {"error" | "warning" | "note"} severity
 * @property {string | null} file
 * @property {number | null} line
 * @property {number | null} column In bytes, from 1.
 * @property {string} message
 * @property {string | null} source
 *
 * @typedef {{ name: string, problem: string | null, diagnostics: Message[] }} Device
 * @typedef {{ devices: Device[] }} Build
 *
 * @typedef {{ file: string, line: number, start: number, end: number }} Span All from 0.
 * @typedef {Span & { message: string }} Note
 * @typedef {Note & { isError: boolean, notes: Note[], devices: string[] }} Problem
 *
 * @typedef {{ cost: number, ideal: number } | null} Requests
 * @typedef {object} Line
 * @property {string} file
 * @property {number} line
 * @property {number} executions
 * @property {number} global_read_bytes
 * @property {number} global_write_bytes
 * @property {number} local_read_bytes
 * @property {number} local_write_bytes
 * @property {number} float_operations
 * @property {{ divergence: number | null, global_reads: Requests, global_writes: Requests,
 *   local_accesses: Requests }} modelled
 *
 * @typedef {object} Profile
 * @property {Line[]} lines
 * @property {{ name: string, lines: string[] }[]} files
 * @property {{ file: string, line: number, message: string, remedy: string }[]} findings
 * @property {{ reason: string }[]} omissions
 */

/**
 * The word at a message's place, or the start of `built` for one with no place.
 * @param {Partial<Message>} message
 * @param {string} built
 * @param {string} cwd
 * @returns {Span}
 */
function spanOf({ file, line, column, source }, built, cwd) {
  const start = Buffer.from(source ?? "").subarray(0, (column || 1) - 1).toString().length;
  const word = /^\w*/.exec(source?.slice(start) ?? "")?.[0] ?? "";
  // Drivers name what is not a file, such as the options, in angle brackets.
  const isPlaced = file && !file.startsWith("<");
  if (!isPlaced) return { file: built, line: 0, start: 0, end: 1 };
  const end = start + (word.length || 1);
  return { file: path.resolve(cwd, file), line: (line || 1) - 1, start, end };
}

/**
 * Each problem once, with the devices that have it.
 * @param {Build} build
 * @param {string} built The file's path.
 * @param {string} cwd
 */
function problemsOf(build, built, cwd) {
  /** @type {Map<string, Problem>} */
  const problems = new Map();
  for (const { name, problem, diagnostics } of build.devices) {
    /** @type {(Partial<Message> & { message: string })[]} */
    const messages = problem ? [...diagnostics, { message: problem }] : diagnostics;
    /** @type {Note[]} */
    let notes = [];
    for (const it of messages) {
      const note = { ...spanOf(it, built, cwd), message: it.message };
      if (it.severity === "note") {
        notes.push(note);
        continue;
      }
      notes = [];
      const key = JSON.stringify(note);
      const isError = it.severity !== "warning";
      if (!problems.has(key)) problems.set(key, { ...note, isError, notes, devices: [] });
      problems.get(key)?.devices.push(name);
    }
  }
  return [...problems.values()];
}

/**
 * With three significant digits.
 * @param {number} number
 * @param {string[]} units For 1, 1,000, a million and so on.
 */
function scaled(number, units) {
  const rounded = Number(number.toPrecision(3));
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(rounded, 1)) / 3));
  return `${Number((rounded / 1000 ** power).toPrecision(3))}${units[power]}`;
}

/**
 * What stands beside a line.
 * @param {Line} line
 */
function figuresOf(line) {
  const count = (/** @type {number} */ it) => scaled(it, ["", "k", "M", "G", "T"]);
  const bytes = (/** @type {number} */ it) => scaled(it, [" B", " kB", " MB", " GB", " TB"]);
  /** @type {(requests: Requests, unit: string) => string} */
  const waste = (it, unit) =>
    it && it.cost > 1.5 * it.ideal ? ` (${count(it.cost)} ${unit}, not ${count(it.ideal)})` : "";
  const { modelled, global_read_bytes: read, global_write_bytes: written } = line;
  const local = line.local_read_bytes + line.local_write_bytes;
  const figures = [
    `${count(line.executions)}×`,
    read && `${bytes(read)} read${waste(modelled.global_reads, "sectors")}`,
    written && `${bytes(written)} written${waste(modelled.global_writes, "sectors")}`,
    local && `${bytes(local)} local${waste(modelled.local_accesses, "passes")}`,
    line.float_operations && `${count(line.float_operations)} flop`,
    modelled.divergence && `${count(100 * modelled.divergence)}% diverged`,
  ];
  return figures.filter(Boolean).join(" · ");
}

/**
 * The profile's name for a document, which it must have with the same name and the same text.
 * @param {Profile} profile
 * @param {string} file
 * @param {string[]} lines
 */
function nameIn(profile, file, lines) {
  const named = profile.files.filter((it) => path.basename(it.name) === path.basename(file));
  // The compiler is not given some directives, and gets others changed.
  /** @type {(text: string, at: number) => boolean} */
  const isSame = (text, at) => /^\s*(#|$)/.test(text) || text.trim() === lines[at]?.trim();
  return named.find((it) => it.lines.every(isSame))?.name;
}

module.exports = { figuresOf, nameIn, problemsOf };
