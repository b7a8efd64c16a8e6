// Draws over the lanes what is selected or under the pointer, and the arrows of its links.

import { BAR_HEIGHT } from "./lanes.js";
import { extentOf } from "./pick.js";

/** @typedef {import("./paint-lanes.js").Frame} Frame */

const MAX_ARROWS = 200;

/** @param {Frame} frame */
export function paintPicked(frame) {
  const { picked, hovered, links, palette } = frame.app;
  if (hovered) outline(frame, hovered, palette.muted.css, 1);
  if (picked?.kind === "selection" || picked?.kind === "gap") shade(frame, picked);
  for (const { span, arrow } of links.slice(0, MAX_ARROWS)) {
    if (span >= 0) outline(frame, { kind: "span", span }, palette.text.css, 1);
    if (arrow) paintArrow(frame, arrow);
  }
  if (picked) outline(frame, picked, palette.text.css, 2);
}

/** @param {Frame} frame @param {{from: number, to: number}} stretch */
function shade({ context, top, height, app: { view, palette } }, { from, to }) {
  const [left, right] = [from, to].map((time) => Math.round(view.nearX(time)));
  Object.assign(context, { fillStyle: palette.accent.css, globalAlpha: 0.1 });
  context.fillRect(left, top, right - left, height);
  context.globalAlpha = 0.8;
  for (const x of [left, right - 1]) context.fillRect(x, top, 1, height);
  context.globalAlpha = 1;
}

/**
 * @param {Frame} frame @param {import("./pick.js").Picked} picked @param {string} colour
 * @param {number} thickness
 */
function outline({ context, app: { model, view, layout } }, picked, colour, thickness) {
  const { from, to, lane, row } = extentOf(model, picked);
  if (!lane || picked.kind === "value" || layout.hiddenBy(lane) !== undefined) return;
  if (picked.kind === "heading") return;
  const [left, right] = [from, to].map((time) => Math.round(view.nearX(time)));
  Object.assign(context, { strokeStyle: colour, lineWidth: thickness });
  const [inset, width] = [thickness / 2, Math.max(1, right - left - 1)];
  context.beginPath();
  context.roundRect(
    left - inset,
    layout.barTop(lane, row) - inset,
    width + thickness,
    BAR_HEIGHT + thickness,
    2,
  );
  context.stroke();
}

/** @param {Frame} frame @param {NonNullable<import("./links.js").Link["arrow"]>} arrow */
function paintArrow({ context, app: { model, view, layout, palette } }, { from, to, isWait }) {
  const [[x0, y0], [x1, y1]] = [from, to].map(({ lane, row, at }) => [
    Math.max(-2 * view.width, Math.min(3 * view.width, view.x(at))),
    layout.barTop(model.lanes[lane], row) + BAR_HEIGHT / 2,
  ]);
  // It leaves and enters through the bars' edges; within one row, it dips below them.
  const [leaves, enters] = y0 === y1 ? [1, 1] : y0 < y1 ? [1, -1] : [-1, 1];
  const [start, tip] = [y0 + (leaves * BAR_HEIGHT) / 2, y1 + (enters * BAR_HEIGHT) / 2];
  const bend = Math.max(14, Math.abs(tip - start) / 2);
  const tail = y0 === y1 ? Math.min(x0, x1 - 14) : x0;
  const path = new Path2D();
  path.moveTo(tail, start);
  path.bezierCurveTo(tail, start + leaves * bend, x1, tip + enters * bend, x1, tip + enters * 6);
  Object.assign(context, { strokeStyle: palette.card.css, lineWidth: 3.5 });
  context.stroke(path);
  const colour = (isWait ? palette.text : palette.accent).css;
  Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.5 });
  context.setLineDash(isWait ? [4, 3] : []);
  context.stroke(path);
  context.setLineDash([]);
  context.beginPath();
  context.moveTo(x1, tip);
  context.lineTo(x1 - 4, tip + enters * 7);
  context.lineTo(x1 + 4, tip + enters * 7);
  context.fill();
}
