// What the keys, the buttons and the search box do.

import { part } from "./dom.js";
import { neighbour } from "./links.js";
import { extentOf } from "./pick.js";

/**
 * @typedef {import("./app.js").App} App
 * @typedef {keyof ReturnType<typeof actionsOf>} Action
 */

const ZOOM_STEP = 1.5;
/** Of the view's width. */
const PAN_STEP = 0.15;
const SCROLL_STEP = 66;
/** @type {Record<string, Action>} */
const KEYS = {
  w: "zoomIn",
  "+": "zoomIn",
  "=": "zoomIn",
  s: "zoomOut",
  "-": "zoomOut",
  a: "left",
  arrowleft: "left",
  d: "right",
  arrowright: "right",
  arrowup: "up",
  arrowdown: "down",
  0: "fitAll",
  1: "fitWork",
  f: "fitPicked",
  ",": "earlier",
  ".": "later",
  "/": "search",
  n: "next",
  p: "previous",
  escape: "clear",
};

/** @param {App} app */
function actionsOf(app) {
  const { view, model } = app;
  /** @param {() => void} change */
  const moving = (change) => () => {
    change();
    app.moved();
  };
  /** @param {1 | -1} direction */
  const stepInLane = (direction) => () => {
    const span = app.picked?.kind === "span" ? neighbour(model, app.picked.span, direction) : -1;
    if (span >= 0) app.goTo({ kind: "span", span });
  };
  /** @param {boolean} selects */
  const dragging = (selects) => () => {
    app.selects = selects;
    part('tools [data-action="selectMode"]').ariaPressed = String(selects);
    part('tools [data-action="panMode"]').ariaPressed = String(!selects);
  };
  return {
    zoomIn: moving(() => view.zoom(1 / ZOOM_STEP, app.pointerX)),
    zoomOut: moving(() => view.zoom(ZOOM_STEP, app.pointerX)),
    left: moving(() => view.pan(-PAN_STEP * view.width)),
    right: moving(() => view.pan(PAN_STEP * view.width)),
    up: () => part("scroller").scrollBy(0, -SCROLL_STEP),
    down: () => part("scroller").scrollBy(0, SCROLL_STEP),
    fitAll: moving(() => view.show(...model.bounds)),
    fitWork: moving(() => view.show(...model.firstView)),
    fitPicked: moving(() => {
      if (!app.picked) return view.show(...model.bounds);
      const { from, to } = extentOf(model, app.picked);
      view.frame(from, to, 0.8);
    }),
    earlier: stepInLane(-1),
    later: stepInLane(1),
    search: () => {
      part("search").focus();
      /** @type {HTMLInputElement} */ (part("search")).select();
    },
    next: () => app.nextMatch(1),
    previous: () => app.nextMatch(-1),
    clear: () => {
      app.find("");
      app.pick(null);
      part("search").blur();
    },
    panMode: dragging(false),
    selectMode: dragging(true),
  };
}

/** @param {App} app */
export function listenToControls(app) {
  const [actions, input] = [actionsOf(app), /** @type {HTMLInputElement} */ (part("search"))];
  for (const button of part("tools").querySelectorAll("button")) {
    button.addEventListener("click", actions[/** @type {Action} */ (button.dataset.action)]);
  }
  input.addEventListener("input", () => app.find(input.value));
  part("canvas").addEventListener("dblclick", () => app.picked && actions.fitPicked());
  document.addEventListener("keydown", (event) => {
    const isShown = part("frame").offsetParent !== null;
    if (!isShown || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target === part("rank")) return;
    /** @type {Record<string, Action>} */
    const whileTyping = { enter: event.shiftKey ? "previous" : "next", escape: "clear" };
    const action = (event.target === input ? whileTyping : KEYS)[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    actions[action]();
  });
}
