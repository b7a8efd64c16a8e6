// The timeline's state, and the loop that draws it.

import { ActivityPictures } from "./activity.js";
import { readAddress, writeAddress } from "./address.js";
import { showDetails, showTooltip } from "./details.js";
import { part, surface, toDevicePixels } from "./dom.js";
import { duration } from "./format.js";
import { Gaps } from "./gaps.js";
import { findRank } from "./job-bar.js";
import { Layout, canFold } from "./lanes.js";
import { linksOf } from "./links.js";
import { showReasons, showRemedy } from "./notice.js";
import { overviewPicture, paintOverview, paintRuler, ticksOf } from "./paint-axis.js";
import { paintLanes } from "./paint-lanes.js";
import { paintPicked } from "./paint-marks.js";
import { paintMap } from "./paint-ranks.js";
import { readPalette } from "./palette.js";
import { extentOf } from "./pick.js";
import { Search } from "./search.js";
import { Strip } from "./strip.js";
import { View } from "./view.js";

/** @typedef {import("./pick.js").Picked} Picked */

/** Browsers limit how often the address may change. */
const REST_MS = 120;
/** What a jump leads to is shown at least this wide. */
const MIN_TARGET_WIDTH = 6;
/** A jump to a rank keeps this much of what lies above it in view, to compare it with. */
const ABOVE_RANK = 50;

export class App {
  /** @type {Picked | null} */
  picked = null;
  /** @type {Picked | null} */
  hovered = null;
  /** @type {import("./links.js").Link[]} */
  links = [];
  /** @type {Search | null} */
  search = null;
  /** Whether dragging selects, and does not pan. */
  selects = false;
  /** Where the pointer is over the lanes, which is where keys zoom. @type {number | undefined} */
  pointerX;
  /**
   * What depends on the width and the theme.
   * @type {{strip: Strip, overview: OffscreenCanvas} | null}
   */
  sized = null;
  isDue = false;
  hasMoved = false;
  restTimer = 0;

  /** @param {import("./model.js").Model} model */
  constructor(model) {
    this.model = model;
    this.gaps = new Gaps(model);
    this.palette = readPalette(model);
    this.pictures = new ActivityPictures(model);
    this.layout = new Layout(model, () => this.redraw());
    this.view = new View(model.bounds);
    this.view.jump(...model.firstView);
    showReasons(model);
    showRemedy(model, this.view);
  }

  redraw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      if (this.view.advance()) this.redraw();
      this.draw();
    });
  }

  /** Returns whether there is room to draw, which there is not while another view shows. */
  measure() {
    const width = part("scroller").clientWidth - part("labels").offsetWidth;
    if (width > 0) this.view.width = width;
    return width > 0;
  }

  draw() {
    if (!this.measure()) return;
    const { view } = this;
    const { clientHeight: height, scrollTop } = part("scroller");
    if (
      this.sized?.strip.width !== toDevicePixels(view.width) ||
      this.sized.strip.pageWidth !== view.width
    ) {
      const strip = new Strip(view.width);
      this.sized = { strip, overview: overviewPicture(this, strip) };
    }
    const [context, top, ticks] = [
      surface("canvas", view.width, height),
      Math.round(scrollTop),
      ticksOf(view),
    ];
    const frame = { app: this, context, strip: this.sized.strip, top, height };
    context.translate(0, -top);
    paintLanes(frame, ticks.times);
    paintPicked(frame);
    paintRuler(this, ticks);
    paintMap(this);
    paintOverview(this, this.sized.overview);
    part("shown").textContent = `In view: ${duration(view.to - view.from)}`;
  }

  followTheme() {
    [this.palette, this.sized] = [readPalette(this.model), null];
    this.redraw();
  }

  /** Call it after each change of the view. */
  moved() {
    this.hasMoved = true;
    this.hover(null, null);
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(() => {
      showRemedy(this.model, this.view.goal);
      writeAddress(this.view.goal);
    }, REST_MS);
  }

  /** @param {Picked | null} picked @param {PointerEvent | null} pointer */
  hover(picked, pointer) {
    this.hovered = picked;
    showTooltip(this, pointer);
    this.redraw();
  }

  /** @param {Picked | null} picked */
  pick(picked) {
    this.picked = picked;
    this.links = picked?.kind === "span" ? linksOf(this.model, picked.span) : [];
    showDetails(this);
    this.redraw();
  }

  /** Picks it, and moves the view no more than it takes to see it. @param {Picked} picked */
  goTo(picked) {
    const { from, to, lane, row } = extentOf(this.model, picked);
    const { view } = this;
    const shown = view.goal.to - view.goal.from;
    if (to > from && ((to - from) / shown) * view.width < MIN_TARGET_WIDTH) {
      view.frame(from, to, 0.05);
    } else if (from < view.goal.from || to > view.goal.to) {
      view.frame(from, to, Math.min(0.8, Math.max(50, to - from) / shown));
    }
    if (lane) this.layout.reveal(lane, row);
    this.pick(picked);
    this.moved();
  }

  /** What a click on a host or a process does. @param {import("./model.js").Lane} lane */
  pressHeading(lane) {
    if (canFold(lane)) this.layout.toggle(lane.index);
    else this.pick({ kind: "heading", lane });
  }

  /** Opens it near the top, with room for its lanes. @param {import("./model.js").Lane} lane */
  goToRank(lane) {
    this.layout.reveal(lane);
    part("scroller").scrollTop = this.layout.tops[lane.index] - ABOVE_RANK;
    this.pick({ kind: "heading", lane });
  }

  /** @param {string} query */
  find(query, prefersKernel = false) {
    const input = /** @type {HTMLInputElement} */ (part("search"));
    if (input.value !== query) input.value = query;
    this.search = query.trim() ? new Search(this.model, query.trim(), prefersKernel) : null;
    part("matches").textContent = this.search?.status ?? "";
    this.redraw();
  }

  /** @param {1 | -1} direction */
  nextMatch(direction, from = this.view.goal.from) {
    const match = this.search?.step(direction, from);
    if (match) this.goTo(match);
    part("matches").textContent = this.search?.status ?? "";
  }

  /** @param {string} address */
  followAddress(address) {
    const { search, rank, stretch } = readAddress(address);
    const lane = rank === null ? undefined : findRank(this.model, rank);
    if (lane) this.goToRank(lane);
    if (!stretch && search === null) {
      // The tab's link is bare, but the view is still where the reader left it.
      if (this.hasMoved) writeAddress(this.view.goal);
      return;
    }
    this.measure();
    if (stretch) this.view.jump(stretch.from, stretch.to);
    if (search !== null) {
      this.find(search, true);
      this.nextMatch(1, stretch?.from ?? 0);
    }
    this.moved();
  }
}
