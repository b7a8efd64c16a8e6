// Where each lane lies from top to bottom, and the column of their names.

import { element, part } from "./dom.js";
import { firstAtLeast } from "./track.js";

/** @typedef {import("./model.js").Lane} Lane */

export const ROW_HEIGHT = 22;
export const BAR_HEIGHT = 20;
export const LANE_PADDING = 3;
/** With more processes than this, all but the first start collapsed. */
const MAX_OPEN_PROCESSES = 8;

/** @param {Lane} lane */
export function heightOf(lane) {
  if (lane.kind === "process") return 28;
  if (lane.kind !== "counter") return lane.rows.length * ROW_HEIGHT + 4;
  if (lane.isCompact) return 16;
  if (lane.gauge?.hasGaps) return 26;
  return lane.parent === lane.process ? 40 : 22;
}

/** Whether a line sets it apart from the lane above. @param {Lane} lane @param {Lane} above */
export function hasRule(lane, above) {
  const followsItsOwn = lane.isCompact ? above.isCompact : above.kind === "ranges";
  return (
    lane.parent === lane.process && !(followsItsOwn && (lane.isCompact || lane.note === above.note))
  );
}

export class Layout {
  /** The lanes that are not collapsed, and where each ends. @type {Lane[]} */
  shown = [];
  /** @type {number[]} */
  bottoms = [];
  /** For every lane. That of a collapsed one is its process's. @type {number[]} */
  tops = [];

  /** @param {Lane[]} lanes @param {() => void} changed */
  constructor(lanes, changed) {
    /** @param {boolean} isGpu @param {number} most */
    const collapsed = (isGpu, most) => {
      const headings = lanes.filter((lane) => lane.kind === "process" && lane.isGpu === isGpu);
      return headings.length > most ? headings.slice(1).map((lane) => lane.index) : [];
    };
    this.collapsed = new Set([...collapsed(false, MAX_OPEN_PROCESSES), ...collapsed(true, 1)]);
    this.lanes = lanes;
    this.changed = changed;
    this.labels = lanes.map((lane) => this.label(lane));
    for (const label of this.labels) part("labels").append(label);
    this.arrange();
  }

  /** @param {Lane} lane */
  label(lane) {
    const contents = [element("span", "", lane.label), element("small", "", lane.note)];
    const label = element(lane.kind === "process" ? "button" : "div", "tl-label", ...contents);
    const source = lane.source ? `, from ${lane.source}` : "";
    label.title = `${lane.label} ${lane.note}`.trim() + source;
    label.style.height = `${heightOf(lane)}px`;
    label.dataset.kind = lane.kind;
    label.toggleAttribute("data-top", lane.parent === lane.process);
    label.toggleAttribute("data-compact", lane.isCompact);
    label.toggleAttribute("data-rule", lane.index > 0 && hasRule(lane, this.lanes[lane.index - 1]));
    if (lane.kind === "process") label.addEventListener("click", () => this.toggle(lane.index));
    return label;
  }

  /** @param {number} process */
  toggle(process) {
    if (!this.collapsed.delete(process)) this.collapsed.add(process);
    this.arrange();
    this.changed();
  }

  arrange() {
    [this.shown, this.bottoms] = [[], []];
    let y = 0;
    for (const lane of this.lanes) {
      const [label, isOpen] = [this.labels[lane.index], !this.collapsed.has(lane.process)];
      if (lane.kind === "process") label.ariaExpanded = String(isOpen);
      else label.hidden = !isOpen;
      this.tops[lane.index] = label.hidden ? this.tops[lane.process] : y;
      if (label.hidden) continue;
      this.shown.push(lane);
      this.bottoms.push((y += heightOf(lane)));
    }
  }

  /** The lanes that reach between two heights. @param {number} top @param {number} bottom */
  between(top, bottom) {
    const first = firstAtLeast(this.bottoms, Math.floor(top) + 1);
    return this.shown.slice(first, firstAtLeast(this.bottoms, bottom, first) + 1);
  }

  /** The top of a row's bars. @param {Lane} lane */
  barTop(lane, row = 0) {
    const depth = this.collapsed.has(lane.process) ? 0 : row;
    return this.tops[lane.index] + LANE_PADDING + depth * ROW_HEIGHT;
  }

  /** Opens its process, and scrolls until the row shows. @param {Lane} lane */
  reveal(lane, row = 0) {
    if (this.collapsed.has(lane.process)) this.toggle(lane.process);
    const [scroller, top] = [part("scroller"), this.barTop(lane, row)];
    const below = top - scroller.scrollTop;
    if (below < 0 || below + ROW_HEIGHT > scroller.clientHeight) {
      scroller.scrollTop = top - scroller.clientHeight / 3;
    }
  }
}
