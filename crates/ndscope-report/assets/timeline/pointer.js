// What the mouse and the finger do on the canvases and the headings.

import { part } from "./dom.js";
import { isHeading } from "./model.js";
import { overviewThumb } from "./paint-axis.js";
import { rankOnMap } from "./paint-ranks.js";
import { pickAt } from "./pick.js";
import { selectionOf } from "./totals.js";

/**
 * @typedef {import("./app.js").App} App
 * @typedef {{x: number, y: number}} Point
 * @typedef {{move: (to: Point) => void, end?: () => void, click?: () => void}} Drag
 */

/** A press that moves less than this many pixels is a click. */
const SLACK = 4;
const ZOOM_FOR_EACH_WHEEL_PIXEL = 0.003;
/** By the wheel event's `deltaMode`: pixels, lines, pages. */
const WHEEL_PIXELS = [1, 32, 400];

/** @param {App} app */
export function listenToPointer(app) {
  const [canvas, ruler, overview, map] = ["canvas", "ruler", "overview", "map"].map(part);
  /** @param {Point} point */
  const under = ({ x, y }) => pickAt(app, x, y + part("scroller").scrollTop);
  onDrag(canvas, (start, event) => ({
    ...(event.shiftKey !== app.selects ? selecting(app, start) : panning(app, start)),
    click: () => {
      const y = start.y + part("scroller").scrollTop;
      const [lane] = app.layout.between(y, y);
      if (lane && isHeading(lane)) app.pressHeading(lane);
      else app.pick(under(start));
    },
  }));
  for (const lane of app.model.lanes.filter(isHeading)) {
    app.layout.labels[lane.index].addEventListener("click", () => app.pressHeading(lane));
  }
  onDrag(map, (start) => ({
    ...panning(app, start),
    click: () => app.goToRank(rankOnMap(app.model, start.y)),
  }));
  map.addEventListener("pointermove", (event) => {
    const lane = rankOnMap(app.model, pointIn(map, event).y);
    if (!event.buttons) app.hover({ kind: "heading", lane }, event);
  });
  map.addEventListener("pointerleave", () => app.hover(null, null));
  onDrag(ruler, (start) => selecting(app, start));
  onDrag(overview, (start) => framing(app, start));
  // The grip moves with the panel's edge, so each point counts from where the last move left it.
  onDrag(part("grip"), (start) => ({
    move: ({ y }) => (part("panel").style.height = `${part("panel").offsetHeight + start.y - y}px`),
  }));

  canvas.addEventListener("pointermove", (event) => {
    const point = pointIn(canvas, event);
    app.pointerX = point.x;
    if (event.buttons) return;
    app.hover(under(point), event);
    canvas.style.cursor = app.hovered ? "pointer" : app.selects ? "crosshair" : "";
  });
  canvas.addEventListener("pointerleave", () => {
    app.pointerX = undefined;
    app.hover(null, null);
  });
  for (const target of [canvas, ruler, overview, map]) {
    const anchor = (/** @type {WheelEvent} */ event) =>
      target === overview ? undefined : pointIn(target, event).x;
    target.addEventListener("wheel", (event) => turnWheel(app, event, anchor(event)), {
      passive: false,
    });
  }
}

/** @param {HTMLElement} target @param {MouseEvent} event */
function pointIn(target, { clientX, clientY }) {
  const { left, top } = target.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

/** @param {HTMLElement} target @param {(start: Point, event: PointerEvent) => Drag} begin */
function onDrag(target, begin) {
  target.addEventListener("pointerdown", (press) => {
    if (press.button !== 0 || !press.isPrimary) return;
    const [start, pressed] = [pointIn(target, press), new AbortController()];
    const [drag, options] = [begin(start, press), { signal: pressed.signal }];
    let hasMoved = false;
    /** @param {PointerEvent} event */
    const move = (event) => {
      const point = pointIn(target, event);
      hasMoved ||= Math.hypot(point.x - start.x, point.y - start.y) >= SLACK;
      if (hasMoved && event.isPrimary) drag.move(point);
    };
    /** @param {PointerEvent} event */
    const release = (event) => {
      pressed.abort();
      if (hasMoved) drag.end?.();
      else if (event.type === "pointerup") drag.click?.();
    };
    target.setPointerCapture(press.pointerId);
    target.addEventListener("pointermove", move, options);
    target.addEventListener("pointerup", release, options);
    target.addEventListener("pointercancel", release, options);
  });
}

/** @param {App} app @param {Point} start @returns {Drag} */
function panning(app, start) {
  const [{ from, to, nsPerPixel }, { scrollTop }] = [app.view, part("scroller")];
  return {
    move({ x, y }) {
      const ns = (start.x - x) * nsPerPixel;
      app.view.jump(from + ns, to + ns);
      part("scroller").scrollTop = scrollTop + start.y - y;
      part("canvas").style.cursor = "grabbing";
      app.moved();
    },
    end: () => (part("canvas").style.cursor = ""),
  };
}

/**
 * The totals wait for the end, because they may take longer than a frame.
 * @param {App} app @param {Point} start @returns {Drag}
 */
function selecting(app, start) {
  // An edge within a pixel of the canvas's own takes in the very first or last event.
  const timeAt = (/** @type {number} */ x) =>
    x <= 1 ? app.view.from : x >= app.view.width - 1 ? app.view.to : app.view.time(x);
  const anchor = timeAt(start.x);
  return {
    move({ x }) {
      app.picked = selectionOf(app.model, Math.min(anchor, timeAt(x)), Math.max(anchor, timeAt(x)));
      app.links = [];
      app.hover(null, null);
    },
    end: () => app.pick(app.picked),
  };
}

/**
 * On the overview, the thumb or one of its edges moves, or a new one is drawn.
 * @param {App} app @param {Point} start @returns {Drag}
 */
function framing(app, start) {
  const { view } = app;
  const [
    {
      from,
      to,
      bounds: [first, last],
    },
    [left, right],
  ] = [view, overviewThumb(view)];
  const timeAt = (/** @type {number} */ x) =>
    first + (last - first) * Math.max(0, Math.min(1, x / view.width));
  const isNear = (/** @type {number} */ edge) =>
    right - left > 4 * SLACK && Math.abs(start.x - edge) <= SLACK;
  const fixed = isNear(left) ? to : isNear(right) ? from : null;
  const holdsThumb =
    fixed === null &&
    right - left < view.width &&
    start.x > left - SLACK &&
    start.x < right + SLACK;
  /** @param {number} a @param {number} b */
  const jump = (a, b) => {
    view.jump(Math.min(a, b), Math.max(a, b));
    app.moved();
  };
  return {
    move({ x }) {
      const shift = timeAt(x) - timeAt(start.x);
      if (holdsThumb) jump(from + shift, to + shift);
      else jump(fixed ?? timeAt(start.x), timeAt(x));
    },
    click: () => jump(timeAt(start.x) - (to - from) / 2, timeAt(start.x) + (to - from) / 2),
  };
}

/** @param {App} app @param {WheelEvent} event @param {number | undefined} x */
function turnWheel(app, event, x) {
  event.preventDefault();
  const [across, down] = [event.deltaX, event.deltaY].map(
    (it) => it * WHEEL_PIXELS[event.deltaMode],
  );
  // A pinch on a touchpad comes as small turns with the control key.
  const pace = ZOOM_FOR_EACH_WHEEL_PIXEL * (event.ctrlKey && Math.abs(down) < 40 ? 4 : 1);
  if (Math.abs(across) > Math.abs(down)) app.view.pan(across);
  else if (event.shiftKey) app.view.pan(down);
  else app.view.zoom(Math.exp(down * pace), x);
  app.moved();
}
