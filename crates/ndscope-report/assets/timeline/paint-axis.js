// Draws the ruler, and the overview of the whole run above it.

import { surface } from "./dom.js";
import { duration, seconds } from "./format.js";
import { addActivity } from "./paint-lanes.js";

/** @typedef {import("./app.js").App} App */

const MIN_TICK_DISTANCE = 120;
const RULER_HEIGHT = 26;
const OVERVIEW_HEIGHT = 40;
/** The busiest pixel fills the overview's height, unless it is less busy than this. */
const MIN_OVERVIEW_SCALE = 0.05;

/**
 * Round times, and how many decimals of a second tell them apart.
 * @param {import("./view.js").View} view
 */
export function ticksOf(view) {
  const rough = Math.max(1, MIN_TICK_DISTANCE * view.nsPerPixel);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10) * power;
  const first = Math.floor(view.from / step);
  const length = Math.floor(view.to / step) - first + 1;
  const times = Array.from({ length }, (_, index) => (first + index) * step);
  return { times, decimals: Math.max(0, 10 - String(step).length) };
}

/** @param {App} app @param {ReturnType<typeof ticksOf>} ticks */
export function paintRuler(app, { times, decimals }) {
  const { view, palette } = app;
  const context = surface("ruler", view.width, RULER_HEIGHT);
  context.font = `11px ${palette.font}`;
  const [takenFrom, takenTo] = paintSelectionTab(context, app);
  for (const time of times) {
    const [x, label] = [Math.round(view.x(time)), `${seconds(time, decimals)} s`];
    const end = x + 6 + context.measureText(label).width;
    if (x < 0 || (x < takenTo && end > takenFrom)) continue;
    context.fillStyle = palette.line.css;
    context.fillRect(x, 6, 1, RULER_HEIGHT - 9);
    context.fillStyle = palette.muted.css;
    if (end < view.width) context.fillText(label, x + 6, RULER_HEIGHT / 2 + 1);
  }
}

/** Returns the edges of its label. @param {CanvasRenderingContext2D} context @param {App} app */
function paintSelectionTab(context, { view, palette, picked }) {
  if (picked?.kind !== "selection" || picked.to < view.from || picked.from > view.to) return [0, 0];
  const [left, right] = [view.nearX(picked.from), view.nearX(picked.to)];
  const label = duration(picked.to - picked.from);
  const width = context.measureText(label).width + 14;
  const start = Math.max(0, Math.min(view.width - width, (left + right - width) / 2));
  context.fillStyle = palette.accent.css;
  context.fillRect(left, RULER_HEIGHT - 3, Math.max(1, right - left), 3);
  context.beginPath();
  context.roundRect(start, 4, width, RULER_HEIGHT - 4, [4, 4, 0, 0]);
  context.fill();
  context.fillStyle = palette.card.css;
  context.fillText(label, start + 7, RULER_HEIGHT / 2 + 2);
  return [start, start + width];
}

/**
 * For each pixel of the overview, how busy the devices and the threads were. -1 is not at all.
 * @param {import("./model.js").Model} model @param {import("./strip.js").Strip} strip
 */
export function measureOverview({ lanes, bounds: [from, to] }, strip) {
  /** @param {string} kind */
  const measure = (kind) => {
    const ofKind = lanes.filter((lane) => lane.kind === kind);
    addActivity(strip, ofKind, { from, to }, { css: "", pixel: 0 });
    const full = strip.covered.reduce((most, share) => Math.max(most, share), MIN_OVERVIEW_SCALE);
    const shares = strip.covered.map((share, column) =>
      strip.most[column] < 0 ? -1 : share / full,
    );
    strip.clear();
    return shares;
  };
  return { devices: measure("device"), threads: measure("calls") };
}

/** @param {App} app @param {ReturnType<typeof measureOverview>} overview */
export function paintOverview({ view, palette }, { devices, threads }) {
  const context = surface("overview", view.width, OVERVIEW_HEIGHT);
  const [left, right] = overviewThumb(view);
  context.fillStyle = palette.card.css;
  context.fillRect(left, 0, right - left, OVERVIEW_HEIGHT);
  paintBars(context, devices, palette.device.css, 29, 24);
  paintBars(context, threads, palette.host.css, 37, 6);
  Object.assign(context, { fillStyle: palette.page.css, globalAlpha: 0.55 });
  context.fillRect(0, 0, left, OVERVIEW_HEIGHT);
  context.fillRect(right, 0, view.width - right, OVERVIEW_HEIGHT);
  Object.assign(context, { strokeStyle: palette.accent.css, globalAlpha: 1, lineWidth: 1.5 });
  context.beginPath();
  context.roundRect(left + 0.75, 0.75, right - left - 1.5, OVERVIEW_HEIGHT - 1.5, 3);
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context @param {Float32Array} shares @param {string} colour
 * @param {number} bottom @param {number} room
 */
function paintBars(context, shares, colour, bottom, room) {
  const heights = shares.map((share) => (share < 0 ? 0 : Math.max(2, Math.round(share * room))));
  context.fillStyle = colour;
  for (let left = 0, right = 1; left < heights.length; left = right++) {
    while (heights[right] === heights[left]) right++;
    context.fillRect(
      left / devicePixelRatio,
      bottom,
      (right - left) / devicePixelRatio,
      -heights[left],
    );
  }
}

/**
 * The edges of the part of the overview that shows below.
 * @param {import("./view.js").View} view
 */
export function overviewThumb({ from, to, bounds: [first, last], width }) {
  const [left, right] = [from, to].map((time) => (width * (time - first)) / (last - first));
  const start = Math.min(Math.round(left), width - 4);
  return [start, Math.max(start + 4, Math.round(right))];
}
