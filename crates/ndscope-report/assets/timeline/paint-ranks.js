// Draws the headings of hosts and processes, and the map of all of a job's ranks.

import { surface } from "./dom.js";
import { heightOf } from "./lanes.js";

/**
 * @typedef {import("./app.js").App} App
 * @typedef {import("./model.js").Lane} Lane
 */

const MAX_MAP_HEIGHT = 96;
const MAX_MAP_ROW_HEIGHT = 4;
/** A marked rank stands out from the map by this much, and is hit from as far away. */
const MARK_HEIGHT = 3;

/** 0 for a trace that is not of a job. @param {import("./model.js").Model} model */
export function mapHeight({ ranks: { length } }) {
  if (length === 0) return 0;
  const rowHeight = Math.min(MAX_MAP_ROW_HEIGHT, Math.floor(MAX_MAP_HEIGHT / length));
  return rowHeight * length || MAX_MAP_HEIGHT;
}

/** @param {App} app @param {Lane} lane */
export function rankColour({ palette }, { mark }) {
  return mark === "straggler" ? palette.warning : mark ? palette.failed : palette.device;
}

/** @param {App} app */
export function paintMap(app) {
  const height = mapHeight(app.model);
  if (height === 0) return;
  const context = surface("map", app.view.width, height + 2 * MARK_HEIGHT);
  paintRanks(app, context, app.model.ranks, MARK_HEIGHT, height);
}

/**
 * @param {App} app @param {CanvasRenderingContext2D} context @param {Lane[]} ranks
 * @param {number} top @param {number} height
 */
export function paintRanks(app, context, ranks, top, height) {
  const { pictures, view, palette } = app;
  pictures.paint(context, view, ranks, palette.device, top, height);
  const thickness = Math.max(MARK_HEIGHT, Math.floor(height / ranks.length));
  let free = -Infinity;
  ranks.forEach((rank, place) => {
    const y = Math.round(top + ((place + 0.5) * height) / ranks.length - thickness / 2);
    // A launcher may have ended hundreds at once, and those would only cover each other.
    if (!rank.mark || (y < free && rank.mark !== "straggler")) return;
    free = y + thickness;
    context.fillStyle = palette.card.css;
    context.fillRect(0, y, view.width, thickness);
    paintLoss(app, context, rank, y + Math.floor(thickness / 2));
    pictures.paint(context, view, [rank], rankColour(app, rank), y, thickness);
    context.fillStyle = rankColour(app, rank).css;
    context.fillRect(0, y - 1, 4, thickness + 2);
  });
}

/**
 * A dashed line for the time in which the job lacked this rank.
 * @param {App} app @param {CanvasRenderingContext2D} context @param {Lane} rank @param {number} y
 */
export function paintLoss({ view, palette }, context, { mark, lifetime }, y) {
  if (mark !== "died" && mark !== "missing") return;
  context.fillStyle = palette.failed.css;
  const left = lifetime ? Math.round(view.nearX(lifetime[1])) : 0;
  for (let x = left; x < view.width; x += 8) context.fillRect(x, y, 4, 1);
}

/** @param {import("./paint-lanes.js").Frame} frame @param {Lane} host */
export function paintHost({ context, app }, host) {
  const [top, height] = [app.layout.tops[host.index], heightOf(host)];
  context.fillStyle = app.palette.page.css;
  context.fillRect(0, top + 1, app.view.width, height - 1);
  if (app.layout.collapsed.has(host.index)) {
    paintRanks(app, context, host.ranks, top + 3, height - 6);
  }
}

/** @param {import("./model.js").Model} model @param {number} y From the top of the map. */
export function rankOnMap(model, y) {
  const { ranks } = model;
  /** @param {number} at */
  const placeAt = (at) => {
    const place = Math.floor(((at - MARK_HEIGHT) * ranks.length) / mapHeight(model));
    return Math.max(0, Math.min(ranks.length - 1, place));
  };
  const reach = ranks.length * MARK_HEIGHT > mapHeight(model) ? MARK_HEIGHT / 2 : 0;
  const near = ranks.slice(placeAt(y - reach), placeAt(y + reach) + 1);
  return near.find((rank) => rank.mark) ?? ranks[placeAt(y)];
}
