// The events whose names hold a text.

import { grouped } from "./format.js";
import { binnedTracks } from "./model.js";
import { firstAtLeast } from "./track.js";

/** @typedef {import("./track.js").Track} Track */

export class Search {
  /** The match that was last shown, or -1. */
  place = -1;
  /** @type {Map<Track, Track>} */
  filtered = new Map();

  /**
   * @param {import("./model.js").Model} model @param {string} query
   * @param {boolean} prefersKernel A kernel with just this name then matches alone.
   */
  constructor(model, query, prefersKernel) {
    const { names, spans, bins } = model;
    const exact = names.map(
      ({ group, text }) => prefersKernel && group === "kernel" && text === query,
    );
    const holds = (/** @type {string} */ text) => text.toLowerCase().includes(query.toLowerCase());
    this.isWanted = exact.includes(true)
      ? exact
      : names.map((it) => holds(it.text) || holds(it.label));
    this.model = model;
    this.binned = binnedTracks(model, this.isWanted);
    this.spans = this.among(spans.name);
    this.bins = this.among(bins.name);
    this.thinned = this.bins.reduce((sum, bin) => sum + bins.count[bin], 0);
    /** It steps through the bins only if no match was kept. */
    this.stops = this.spans.length ? this.spans : this.bins;
  }

  /** @param {Uint32Array} names */
  among(names) {
    const found = [];
    for (let index = 0; index < names.length; index++) {
      if (this.isWanted[names[index]]) found.push(index);
    }
    return found;
  }

  /** @param {Track} row */
  matchesIn(row) {
    let matches = this.filtered.get(row);
    if (!matches) {
      matches = row.filter((span) => this.isWanted[this.model.spans.name[span]]);
      this.filtered.set(row, matches);
    }
    return matches;
  }

  /**
   * The first step goes to the first match from the time `from` on.
   * @param {1 | -1} direction @param {number} from @returns {import("./pick.js").Picked | null}
   */
  step(direction, from) {
    const { stops, model } = this;
    if (!stops.length) return null;
    const events = stops === this.spans ? model.spans : model.bins;
    const first = firstAtLeast(stops, firstAtLeast(events.start, from));
    const next = this.place < 0 ? first + Math.min(0, direction) : this.place + direction;
    this.place = (next + stops.length) % stops.length;
    const index = stops[this.place];
    if (stops === this.spans) return { kind: "span", span: index };
    const [lane, start] = [model.lanes[model.bins.lane[index]], model.bins.start[index]];
    return { kind: "cell", lane, item: firstAtLeast(lane.binned.starts, start + 1) - 1 };
  }

  get status() {
    const { spans, thinned, place, stops } = this;
    if (!stops.length) return "No match";
    const all = grouped(stops.length);
    const count = place < 0 ? all : `${grouped(place + 1)} of ${all}`;
    if (!spans.length) return `${count} bins, with ${grouped(thinned)} thinned`;
    const noun = place >= 0 ? "" : spans.length === 1 ? " match" : " matches";
    return count + noun + (thinned ? `, and ${grouped(thinned)} thinned` : "");
  }
}
