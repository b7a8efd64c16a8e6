// Draws the ruler, and the overview of the whole run above it.

import { meanActivity } from "./activity.js";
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
 * How busy the devices and the threads were over the whole run. No frame needs to draw it anew.
 * @param {App} app @param {import("./strip.js").Strip} strip
 */
export function overviewPicture({ model, palette }, strip) {
  const whole = { from: model.bounds[0], to: model.bounds[1] };
  const picture = new OffscreenCanvas(strip.width, OVERVIEW_HEIGHT);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (picture.getContext("2d"));
  const charts = [
    { kind: "device", colour: palette.device, bottom: 29, room: 24 },
    { kind: "calls", colour: palette.host, bottom: 37, room: 6 },
  ];
  for (const { kind, colour, bottom, room } of charts) {
    const lanes = model.lanes.filter((lane) => lane.kind === kind);
    if (kind === "device" && model.ranksWithLanes !== null) {
      strip.addBusyTime(meanActivity(model), whole, colour.pixel);
    } else {
      addActivity(strip, lanes, whole, colour);
    }
    const full = strip.covered.reduce((most, share) => Math.max(most, share), MIN_OVERVIEW_SCALE);
    context.fillStyle = colour.css;
    strip.covered.forEach((share, column) => {
      const height = Math.max(2, Math.round((room * share) / full));
      if (strip.most[column] >= 0) context.fillRect(column, bottom, 1, -height);
    });
    strip.clear();
  }
  return picture;
}

/** @param {App} app @param {OffscreenCanvas} picture */
export function paintOverview({ view, palette }, picture) {
  const context = surface("overview", view.width, OVERVIEW_HEIGHT);
  const [left, right] = overviewThumb(view);
  context.fillStyle = palette.card.css;
  context.fillRect(left, 0, right - left, OVERVIEW_HEIGHT);
  context.drawImage(picture, 0, 0, view.width, OVERVIEW_HEIGHT);
  Object.assign(context, { fillStyle: palette.page.css, globalAlpha: 0.55 });
  context.fillRect(0, 0, left, OVERVIEW_HEIGHT);
  context.fillRect(right, 0, view.width - right, OVERVIEW_HEIGHT);
  Object.assign(context, { strokeStyle: palette.accent.css, globalAlpha: 1, lineWidth: 1.5 });
  context.beginPath();
  context.roundRect(left + 0.75, 0.75, right - left - 1.5, OVERVIEW_HEIGHT - 1.5, 3);
  context.stroke();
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
