// Finds what lies under the pointer.

import { ROW_HEIGHT } from "./lanes.js";
import { childrenOf, endOf, isHeading } from "./model.js";
import { firstAtLeast } from "./track.js";

/**
 * @typedef {import("./model.js").Lane} Lane
 * @typedef {{kind: "span", span: number}
 *   | {kind: "cell", lane: Lane, item: number}
 *   | {kind: "value", lane: Lane, step: number}
 *   | {kind: "heading", lane: Lane}
 *   | import("./gaps.js").Gap
 *   | import("./totals.js").Selection} Picked
 */

/** An event that is thinner than a pixel can be hit from this many away. */
const REACH = 4;

/**
 * @param {import("./app.js").App} app @param {number} x
 * @param {number} y From the top of the first lane.
 * @returns {Picked | null}
 */
export function pickAt({ layout, view, gaps }, x, y) {
  const [[lane], time, reach] = [layout.between(y, y), view.time(x), REACH * view.nsPerPixel];
  if (!lane) return null;
  if (isHeading(lane)) return lane.facts ? { kind: "heading", lane } : null;
  if (lane.kind === "counter") {
    const step = firstAtLeast(lane.steps.at, time) - 1;
    return step < 0 ? null : { kind: "value", lane, step };
  }
  if (lane.kind === "device") {
    const gap = gaps.at(lane, time);
    if (gap) return gap;
    const queues = childrenOf(lane, "queue");
    return queues.map((queue) => eventAt(queue, 0, time, 0)).find(Boolean) ?? null;
  }
  const depth = Math.floor((y - layout.barTop(lane)) / ROW_HEIGHT);
  const row = Math.max(0, Math.min(lane.rows.length - 1, depth));
  return eventAt(lane, row, time, 0) ?? eventAt(lane, row, time, reach);
}

/**
 * A span that lies among bins is preferred to them.
 * @param {Lane} lane @param {number} row @param {number} time @param {number} reach
 * @returns {Picked | null}
 */
function eventAt(lane, row, time, reach) {
  const item = lane.rows[row].near(time, reach);
  if (item !== null) return { kind: "span", span: lane.rows[row].ids[item] };
  const cell = row === 0 ? lane.binned.near(time, reach) : null;
  return cell === null ? null : { kind: "cell", lane, item: cell };
}

/**
 * @param {import("./model.js").Model} model @param {Picked} picked
 * @returns {{from: number, to: number, lane?: Lane, row?: number}}
 */
export function extentOf(model, picked) {
  if (picked.kind === "span") {
    const [{ start, lane, row }, { span }] = [model.spans, picked];
    return {
      from: start[span],
      to: endOf(model, span),
      lane: model.lanes[lane[span]],
      row: row[span],
    };
  }
  if (picked.kind === "cell") {
    const { lane, item } = picked;
    return { from: lane.binned.starts[item], to: lane.binned.ends[item], lane };
  }
  if (picked.kind === "value") {
    const { lane, step } = picked;
    return { from: lane.steps.at[step], to: lane.steps.at[step + 1] ?? model.bounds[1], lane };
  }
  if (picked.kind === "heading") {
    const [from, to] = picked.lane.lifetime ?? model.bounds;
    return { from, to, lane: picked.lane };
  }
  return picked;
}
