// Draws a counter: as an area, or in a compact lane as a shade.

import { heightOf } from "./lanes.js";
import { firstAtLeast } from "./track.js";

/** @param {import("./paint-lanes.js").Frame} frame @param {import("./model.js").Lane} lane */
export function paintCounter({ context, app: { view, palette, layout }, strip }, lane) {
  const [top, height] = [layout.tops[lane.index], heightOf(lane)];
  const plain = lane.gauge?.unit === "share" && !lane.isGpu ? palette.cpu : palette.counter;
  const colour = lane.isGpu && lane.isCompact ? palette.failed : plain;
  if (lane.isCompact) {
    columnsOf(lane, view, strip.width).forEach((share, column) => {
      if (share > 0) strip.fill(column, column + 1, share, colour.pixel);
    });
    return strip.flush(context, top + 3, height - 6, 0.8, 0.1);
  }

  const [room, bottom] = [height - 6, top + height - 2];
  const heights = columnsOf(lane, view, view.width).map((it) =>
    Math.ceil(Math.min(1, it) * room - 0.01),
  );
  context.fillStyle = colour.css;
  context.globalAlpha = 0.55;
  for (let left = 0, right = 1; left < heights.length; left = right++) {
    while (heights[right] === heights[left]) right++;
    if (heights[left] > 0) context.fillRect(left, bottom, right - left, -heights[left]);
  }
  context.globalAlpha = 1;
  if (!lane.gauge?.hasGaps) return;
  // A line under what was sampled tells a value of 0 from none.
  for (const [from, to] of sampledStretches(lane, view)) {
    const left = Math.max(0, view.x(from));
    context.fillRect(left, bottom, Math.min(view.width, view.x(to)) - left, 1);
  }
}

/**
 * @param {import("./model.js").Lane} lane @param {{from: number, to: number}} view
 * @returns {Generator<[number, number]>}
 */
function* sampledStretches({ steps: { at, value } }, { from, to }) {
  let step = Math.max(0, firstAtLeast(at, from) - 1);
  for (; step < at.length && at[step] < to; step++) {
    const first = step;
    while (step < at.length && at[step] < to && !Number.isNaN(value[step])) step++;
    if (step > first) yield [at[first], at[step] ?? to];
  }
}

/**
 * The peak or the mean in each of `count` columns, as a share of the lane's height.
 * @param {import("./model.js").Lane} lane @param {{from: number, to: number}} view
 * @param {number} count
 */
function columnsOf({ steps: { at, value, full }, gauge }, { from, to }, count) {
  const [columns, scale] = [new Float32Array(count), count / (to - from)];
  const peaks = gauge?.peaks;
  for (
    let step = Math.max(0, firstAtLeast(at, from) - 1);
    step < at.length && at[step] < to;
    step++
  ) {
    const share = value[step] / full;
    if (!(share > 0)) continue;
    const left = Math.max(0, (at[step] - from) * scale);
    const right = step + 1 < at.length ? Math.min(count, (at[step + 1] - from) * scale) : count;
    for (let column = Math.floor(left); column < right; column++) {
      if (peaks) columns[column] = Math.max(columns[column], share);
      else columns[column] += share * (Math.min(right, column + 1) - Math.max(left, column));
    }
  }
  return columns;
}
