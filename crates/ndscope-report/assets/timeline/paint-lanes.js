// Draws the lanes that show.

import { counted } from "./format.js";
import { BAR_HEIGHT, hasRule, heightOf } from "./lanes.js";
import { DONE, OPEN, childrenOf } from "./model.js";
import { paintCounter } from "./paint-counters.js";
import { paintHost, paintLoss, rankColour } from "./paint-ranks.js";
import { totalsOfCell } from "./totals.js";

/**
 * @typedef {import("./model.js").Lane} Lane
 * @typedef {object} Frame The context's origin is the top of the first lane.
 * @property {import("./app.js").App} app
 * @property {CanvasRenderingContext2D} context
 * @property {import("./strip.js").Strip} strip
 * @property {number} top
 * @property {number} height
 */

const MIN_LABEL_WIDTH = 30;
const MIN_GAP_WIDTH = 56;
const TEXT_INSET = 5;
/** The strength of what a search did not find. */
const DIMMED = 0.2;
/** @type {Map<string, number>} */
const textWidths = new Map();

/** @param {Frame} frame @param {number[]} ticks */
export function paintLanes(frame, ticks) {
  const { context, app, top, height } = frame;
  const { layout, palette, view, model } = app;
  context.font = `11px ${palette.font}`;
  context.fillStyle = palette.grid.css;
  for (const tick of ticks) context.fillRect(Math.round(view.x(tick)), top, 1, height);
  for (const lane of layout.between(top, top + height)) {
    if (lane.index > 0 && hasRule(lane, model.lanes[lane.index - 1])) {
      context.fillStyle = palette.grid.css;
      context.fillRect(0, layout.tops[lane.index], view.width, 1);
    }
    if (lane.kind === "host") paintHost(frame, lane);
    else if (lane.kind === "process") paintProcess(frame, lane);
    else if (lane.kind === "device") paintDevice(frame, lane);
    else if (lane.kind === "counter") paintCounter(frame, lane);
    else lane.rows.forEach((_, row) => paintRow(frame, lane, row));
  }
}

/**
 * Adds the times when devices were busy.
 * @param {import("./strip.js").Strip} strip @param {Lane[]} lanes
 * @param {{from: number, to: number}} view @param {import("./palette.js").Colour} colour
 */
export function addActivity(strip, lanes, view, { pixel }) {
  for (const { rows, binned } of lanes) {
    strip.addBusyTime(rows[0], view, pixel);
    strip.addBusyTime(binned, view, pixel);
  }
}

/** @param {Frame} frame @param {Lane} lane */
function paintProcess({ context, strip, app }, lane) {
  const { layout, palette, view, pictures, picked } = app;
  const [top, height, colour] = [layout.tops[lane.index], heightOf(lane), rankColour(app, lane)];
  const isPicked = picked?.kind === "heading" && picked.lane === lane;
  context.fillStyle = (isPicked ? palette.line : palette.sunken).css;
  context.fillRect(0, top, view.width, height);
  paintLoss(app, context, lane, top + height / 2);
  if (lane.lacksLanes) {
    pictures.paint(context, view, [lane], colour, top + height / 2 - 5, 10);
  } else if (layout.collapsed.has(lane.index)) {
    addActivity(strip, childrenOf(lane, "device"), view, colour);
    strip.flush(context, top + height / 2 - 5, 10);
  }
}

/** @param {Frame} frame @param {Lane} lane */
function paintDevice({ context, strip, app: { layout, palette, view, gaps, search } }, lane) {
  const middle = layout.barTop(lane) + BAR_HEIGHT / 2;
  addActivity(strip, [lane], view, palette.device);
  strip.flush(context, middle - 3, 6, search ? DIMMED : 1, 0.35);
  for (const gap of gaps.visible(lane, view, MIN_GAP_WIDTH * view.nsPerPixel)) {
    const [left, right] = [view.nearX(gap.from), view.nearX(gap.to)];
    const label = gaps.labels(gap).find((it) => widthOf(context, it) + 16 < right - left) ?? "";
    const [centre, half] = [(left + right) / 2, label ? widthOf(context, label) / 2 + 6 : 0];
    context.fillStyle = palette.line.css;
    context.fillRect(left + 2, middle, Math.max(0, centre - half - left - 2), 1);
    context.fillRect(centre + half, middle, Math.max(0, right - 2 - centre - half), 1);
    context.fillStyle = palette.muted.css;
    context.fillText(label, Math.round(centre - half + 6), middle + 1);
  }
}

/** @param {Frame} frame @param {Lane} lane @param {number} row */
function paintRow(frame, lane, row) {
  const { context, strip, app } = frame;
  const {
    model: { spans, bins },
    palette,
    view,
    search,
  } = app;
  const [top, track] = [app.layout.barTop(lane, row), lane.rows[row]];
  if (top + BAR_HEIGHT < frame.top || top > frame.top + frame.height) return;
  /** @param {number} span */
  const spanPixel = (span) => {
    const hasFailed = spans.state[span] !== DONE && spans.state[span] !== OPEN;
    return (hasFailed ? palette.failed : palette.names[spans.name[span]]).pixel;
  };
  /** @param {number} bin */
  const binPixel = (bin) => palette.names[bins.name[bin]].pixel;

  const cells = row === 0 ? strip.add(lane.binned, view, binPixel, 8) : [];
  // A bin that is wide enough to be taken for one event is drawn paler than any.
  if (app.model.cell > 8 * view.nsPerPixel)
    strip.flush(context, top, BAR_HEIGHT, search ? DIMMED / 2 : 0.55, 0.45);
  const wide = strip.add(track, view, spanPixel, 8);
  strip.flush(context, top, BAR_HEIGHT, search ? DIMMED : 1);
  if (search) {
    if (row === 0) strip.add(search.binned[lane.index], view, binPixel);
    strip.add(search.matchesIn(track), view, spanPixel);
    strip.flush(context, top, BAR_HEIGHT, 1, 0.8);
  }
  for (const item of cells) paintCell(frame, lane, item, top);
  for (const item of wide) paintSpanLabel(frame, track, item, top);
  if (lane.kind === "ranges") paintMarks(frame, track, top);
  if (row === lane.rows.length - 1) paintFailures(frame, lane);
}

/**
 * Bins are underlined, to tell them from events.
 * @param {Frame} frame @param {Lane} lane @param {number} item @param {number} top
 */
function paintCell({ context, app: { model, view, palette } }, lane, item, top) {
  const [start, end] = [lane.binned.starts[item], lane.binned.ends[item]];
  const [left, right] = [Math.max(0, view.nearX(start)), view.nearX(end)];
  context.fillStyle = palette.muted.css;
  context.fillRect(Math.round(left), top + BAR_HEIGHT - 1, Math.round(right - left) - 1, 1);
  if (right - left < 3 * MIN_LABEL_WIDTH || lane.rows[0].touches(start, view.time(left + 120)))
    return;
  const count = totalsOfCell(model, lane.index, start).reduce((sum, it) => sum + it.count, 0);
  context.fillStyle = palette.text.css;
  write(context, counted(count, "thinned event"), left, right, top);
}

/**
 * @param {Frame} frame @param {import("./track.js").Track} track @param {number} item
 * @param {number} top
 */
function paintSpanLabel({ context, app: { model, view, palette, search } }, track, item, top) {
  const span = track.ids[item];
  const [name, isOpen] = [model.spans.name[span], model.spans.state[span] === OPEN];
  const left = Math.max(0, view.nearX(track.starts[item]));
  const right = Math.min(view.width, view.nearX(track.ends[item]));
  if (isOpen) hatch(context, left, right, top, palette.card.css);
  if (right - left < MIN_LABEL_WIDTH) return;
  const ending = model.spans.state[span] === DONE ? "" : isOpen ? " (unfinished)" : " (failed)";
  context.fillStyle = (search && !search.isWanted[name] ? palette.muted : palette.ink).css;
  write(context, model.names[name].label + ending, left, right, top);
}

/**
 * A mark has no length, and so gets a flag.
 * @param {Frame} frame @param {import("./track.js").Track} track @param {number} top
 */
function paintMarks({ context, app: { model, view, palette } }, track, top) {
  const { first, end } = track.between(view.from, view.to);
  if (end - first > view.width / 4) return;
  for (let item = first; item < end; item++) {
    if (model.spans.duration[track.ids[item]] > 0) continue;
    context.fillStyle = palette.names[model.spans.name[track.ids[item]]].css;
    pennant(context, view.x(track.starts[item]), top);
  }
}

/** However short a failure is, it shows. @param {Frame} frame @param {Lane} lane */
function paintFailures({ context, app: { model, view, palette, layout } }, lane) {
  const { first, end } = lane.failed.between(view.from, view.to);
  context.fillStyle = palette.failed.css;
  for (let item = first, free = -Infinity; item < end; item++) {
    const x = view.x(lane.failed.starts[item]);
    if (x < free) continue;
    pennant(context, x, layout.barTop(lane, model.spans.row[lane.failed.ids[item]]));
    free = x + 6;
  }
}

/** @param {CanvasRenderingContext2D} context @param {number} x @param {number} top */
function pennant(context, x, top) {
  const middle = Math.floor(x) + 0.5;
  context.fillRect(middle - 0.5, top, 1, BAR_HEIGHT);
  context.beginPath();
  context.moveTo(middle - 4, top - 2);
  context.lineTo(middle + 4, top - 2);
  context.lineTo(middle, top + 4);
  context.fill();
}

/**
 * @param {CanvasRenderingContext2D} context @param {number} left @param {number} right
 * @param {number} top @param {string} colour
 */
function hatch(context, left, right, top, colour) {
  context.save();
  context.beginPath();
  context.rect(left, top, right - left, BAR_HEIGHT);
  context.clip();
  context.beginPath();
  for (let x = left - BAR_HEIGHT; x < right; x += 10) {
    context.moveTo(x, top + BAR_HEIGHT + 2);
    context.lineTo(x + BAR_HEIGHT + 4, top - 2);
  }
  Object.assign(context, { strokeStyle: colour, lineWidth: 3, globalAlpha: 0.3 });
  context.stroke();
  context.restore();
}

/**
 * Cuts the text short where it does not fit.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number} left
 * @param {number} right @param {number} top
 */
function write(context, text, left, right, top) {
  const room = right - left - 2 * TEXT_INSET;
  let [shown, length] = [text, text.length];
  while (length > 0 && widthOf(context, shown) > room) {
    length = Math.min(length - 1, Math.floor((length * room) / widthOf(context, shown)));
    shown = `${text.slice(0, length)}…`;
  }
  if (length > 1 || shown === text) {
    context.fillText(shown, Math.round(left) + TEXT_INSET, top + BAR_HEIGHT / 2 + 1);
  }
}

/** @param {CanvasRenderingContext2D} context @param {string} text */
function widthOf(context, text) {
  let width = textWidths.get(text);
  if (width === undefined) {
    if (textWidths.size > 50_000) textWidths.clear();
    textWidths.set(text, (width = context.measureText(text).width));
  }
  return width;
}
