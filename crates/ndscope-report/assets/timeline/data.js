// Unpacks what `pack.rs` put into the page.

/**
 * @typedef {object} Gauge
 * @property {string} label
 * @property {string} unit
 * @property {number} precision
 * @property {number | null} full
 * @property {boolean} peaks
 * @property {boolean} hasGaps Without a sample, its value is NaN and not 0.
 *
 * @typedef {object} LaneEntry
 * @property {"host" | "process" | "device" | "queue" | "untimed" | "builds" | "ranges"
 *   | "calls" | "counter"} kind
 * @property {string} label
 * @property {string} note
 * @property {number} parent
 * @property {[number, number]} [lifetime]
 * @property {Gauge} [gauge]
 * @property {boolean} inOrder
 * @property {boolean} isCuda
 * @property {boolean} lacksTimes
 * @property {boolean} isCompact
 * @property {boolean} isGpu
 * @property {string} [source]
 * @property {number} [host] The heading that a process of a job stands under.
 * @property {[number, number]} [numbers] The first and the last rank that it stands for.
 * @property {"straggler" | "died" | "missing"} [mark]
 * @property {number} [activity] Its row of the grid.
 * @property {boolean} [lacksLanes] The page has only its activity.
 * @property {[string, string][]} [facts]
 *
 * @typedef {object} Name
 * @property {"kernel" | "transfer" | "work" | "command" | "call" | "range" | "build"} group
 * @property {string} kind
 * @property {string} text
 * @property {string} label
 * @property {{class: number, ofClass: number, ofPage: number}} cost Of one event, as in `room.rs`.
 *
 * @typedef {object} Description
 * @property {string} trace
 * @property {boolean} withSource
 * @property {[number, number]} bounds
 * @property {[number, number]} firstView
 * @property {boolean} isClipped
 * @property {boolean} recordsPart
 * @property {boolean} callsAreComplete
 * @property {LaneEntry[]} lanes
 * @property {Name[]} names
 * @property {string[]} sites
 * @property {number} cell The width of the stretches of time by which events were binned.
 * @property {string | null} thinning
 * @property {string[]} exceeded
 * @property {{ranks: number, extent: string} | null} job
 * @property {{start: number, cell: number, columns: number, top: number}} grid Of the activity.
 * @property {string | null} ranksWithLanes As `--rank` takes them, unless all have lanes.
 *
 * @typedef {Awaited<ReturnType<typeof unpack>>} Data
 */

export async function unpack() {
  const [json, numbers, texts] = await Promise.all(
    ["description", "columns", "texts"].map(inflate),
  );
  const decoder = new TextDecoder();
  /** @type {[Description, string[]]} */
  const [description, names] = JSON.parse(decoder.decode(json));
  const columns = readColumns(numbers, names);
  const textEnds = accumulate(columns.textLength);
  /** @param {number} number Counts from 1; 0 stands for a text that did not fit. */
  const text = (number) =>
    number ? decoder.decode(texts.subarray(textEnds[number - 2] ?? 0, textEnds[number - 1])) : null;
  return { description, columns, text };
}

/** @param {string} name */
async function inflate(name) {
  const bytes = fromBase64(document.getElementById(`tl-${name}`)?.textContent ?? "");
  const stream = new DecompressionStream("deflate");
  const inflated = new Response(new Response(bytes).body?.pipeThrough(stream));
  return new Uint8Array(await inflated.arrayBuffer());
}

/** @param {string} text @returns {Uint8Array<ArrayBuffer>} */
function fromBase64(text) {
  // New browsers have this, and it is several times as fast.
  const native = Reflect.get(Uint8Array, "fromBase64");
  if (native) return native(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** @param {Uint8Array} bytes @param {string[]} names */
function readColumns(bytes, names) {
  /** @type {Record<string, Float64Array>} */
  const columns = {};
  const length = new Float64Array(1);
  let at = 0;
  for (const name of names) {
    at = readNumbers(bytes, at, length);
    columns[name] = new Float64Array(length[0]);
    at = readNumbers(bytes, at, columns[name]);
  }
  return columns;
}

/** @param {Uint8Array} bytes @param {number} at @param {Float64Array} numbers */
function readNumbers(bytes, at, numbers) {
  for (let index = 0; index < numbers.length; index++) {
    let byte = bytes[at++];
    let number = byte & 0x7f;
    // Shifts would cut at 32 bits.
    for (let weight = 0x80; byte >= 0x80; weight *= 0x80) {
      byte = bytes[at++];
      number += (byte & 0x7f) * weight;
    }
    numbers[index] = number;
  }
  return at;
}

/** Turns differences into values, in place. @param {Float64Array} numbers */
export function accumulate(numbers) {
  for (let index = 1; index < numbers.length; index++) numbers[index] += numbers[index - 1];
  return numbers;
}

/** The sign is in the lowest bit. @param {number} number */
export const signed = (number) => (number & 1 ? -(number >>> 1) : number >>> 1);
