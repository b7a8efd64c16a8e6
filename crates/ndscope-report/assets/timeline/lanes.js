// Where each lane lies from top to bottom, and the column of their names.

import { element, part } from "./dom.js";
import { isHeading } from "./model.js";
import { firstAtLeast } from "./track.js";

/** @typedef {import("./model.js").Lane} Lane */

export const ROW_HEIGHT = 22;
export const BAR_HEIGHT = 20;
export const LANE_PADDING = 3;
/** With more processes than this, all but the first start collapsed, and in a job all. */
const MAX_OPEN_PROCESSES = 8;
/** With more ranks than this, the hosts start collapsed too. */
const MAX_LISTED_RANKS = 64;

/** @param {Lane} lane */
export function heightOf(lane) {
  if (lane.kind === "host") return 30;
  if (lane.kind === "process") return lane.isCompact ? 20 : 28;
  if (lane.kind !== "counter") return lane.rows.length * ROW_HEIGHT + 4;
  if (lane.isCompact) return 16;
  if (lane.gauge?.hasGaps) return 26;
  return lane.parent === lane.process ? 40 : 22;
}

/** @param {Lane} lane */
export const canFold = (lane) =>
  lane.kind === "host" || (lane.kind === "process" && lane.children.length > 0);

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
  /** For every lane. That of a collapsed one is its heading's. @type {number[]} */
  tops = [];

  /** @param {import("./model.js").Model} model @param {() => void} changed */
  constructor({ lanes, ranks, job }, changed) {
    /** @param {boolean} isGpu @param {number} most */
    const collapsed = (isGpu, most) => {
      const headings = lanes.filter((lane) => lane.kind === "process" && lane.isGpu === isGpu);
      return headings.length > most ? headings.slice(job ? 0 : 1) : [];
    };
    const hosts = lanes.filter((lane) => lane.kind === "host");
    const headings = [
      ...collapsed(false, MAX_OPEN_PROCESSES),
      ...collapsed(true, 1),
      ...(ranks.length > MAX_LISTED_RANKS && hosts.length > 1 ? hosts : []),
    ];
    this.collapsed = new Set(headings.map((lane) => lane.index));
    this.lanes = lanes;
    this.changed = changed;
    this.labels = lanes.map((lane) => this.label(lane));
    for (const label of this.labels) part("labels").append(label);
    this.arrange();
  }

  /** @param {Lane} lane */
  label(lane) {
    const contents = [element("span", "", lane.label), element("small", "", lane.note)];
    const label = element(isHeading(lane) ? "button" : "div", "tl-label", ...contents);
    const source = lane.source ? `, from ${lane.source}` : "";
    label.title = `${lane.label} ${lane.note}`.trim() + source;
    label.style.height = `${heightOf(lane)}px`;
    label.dataset.kind = lane.kind;
    label.toggleAttribute("data-top", lane.parent === lane.process);
    label.toggleAttribute("data-compact", lane.isCompact);
    label.toggleAttribute("data-rule", lane.index > 0 && hasRule(lane, this.lanes[lane.index - 1]));
    label.toggleAttribute("data-in-host", lane.host !== undefined);
    if (lane.mark) label.dataset.mark = lane.mark;
    return label;
  }

  /** @param {number} heading */
  toggle(heading) {
    if (!this.collapsed.delete(heading)) this.collapsed.add(heading);
    this.arrange();
    this.changed();
  }

  /** Leaves a row for each host, or for each process. @param {"host" | "process"} kind */
  foldTo(kind) {
    const headings = this.lanes.filter((lane) => lane.kind === "process" || lane.kind === kind);
    this.collapsed = new Set(headings.map((lane) => lane.index));
    this.arrange();
    this.changed();
  }

  /** The collapsed heading that hides it, if any does. @param {Lane} lane */
  hiddenBy({ index, host, process }) {
    return [host, process].find((it) => it !== undefined && it !== index && this.collapsed.has(it));
  }

  arrange() {
    [this.shown, this.bottoms] = [[], []];
    let y = 0;
    for (const lane of this.lanes) {
      const [label, heading] = [this.labels[lane.index], this.hiddenBy(lane)];
      if (canFold(lane)) label.ariaExpanded = String(!this.collapsed.has(lane.index));
      label.hidden = heading !== undefined;
      this.tops[lane.index] = heading === undefined ? y : this.tops[heading];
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
    const depth = this.hiddenBy(lane) === undefined ? row : 0;
    return this.tops[lane.index] + LANE_PADDING + depth * ROW_HEIGHT;
  }

  /** Opens its host and process, and scrolls until the row shows. @param {Lane} lane */
  reveal(lane, row = 0) {
    for (const heading of [lane.host, lane.process]) {
      if (heading !== undefined && this.collapsed.has(heading)) this.toggle(heading);
    }
    const [scroller, top] = [part("scroller"), this.barTop(lane, row)];
    const below = top - scroller.scrollTop;
    if (below < 0 || below + ROW_HEIGHT > scroller.clientHeight) {
      scroller.scrollTop = top - scroller.clientHeight / 3;
    }
  }
}
