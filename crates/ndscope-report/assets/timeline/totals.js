// Exact sums over the events that start in a stretch of time.

import { firstAtLeast } from "./track.js";

/**
 * @typedef {import("./model.js").Model} Model
 * @typedef {{name: number, count: number, untimed: number, ns: number, bytes: number}} Total
 * @typedef {{kind: "selection", from: number, to: number, isSnapped: boolean}} Selection
 */

/**
 * Moves an edge outwards if it cuts a cell that has bins, because those cannot be split.
 * @param {Model} model @param {number} from @param {number} to @returns {Selection}
 */
export function selectionOf({ bins, cell, bounds }, from, to) {
  /** @param {number} edge @param {(cells: number) => number} round */
  const snapped = (edge, round) => {
    const start = Math.floor(edge / cell) * cell;
    const cuts = bins.start[firstAtLeast(bins.start, start)] < start + cell;
    return Math.max(bounds[0], Math.min(bounds[1], cuts ? round(edge / cell) * cell : edge));
  };
  const [left, right] = [from, to].map((it) =>
    Math.max(bounds[0], Math.min(bounds[1], Math.round(it))),
  );
  const edges = { from: snapped(left, Math.floor), to: snapped(right, Math.ceil) };
  return { kind: "selection", ...edges, isSnapped: edges.from !== left || edges.to !== right };
}

/**
 * By name, the most time first. At the page's first moment, it takes in what had begun before.
 * @param {Model} model @param {number} from @param {number} to
 */
export function totalsBetween(model, from, to) {
  const { spans, commands } = model;
  const sums = new Sums(model);
  const first = from <= model.bounds[0] ? 0 : from;
  for (let span = firstAtLeast(spans.start, first); spans.start[span] < to; span++) {
    const command = spans.command[span];
    const bytes = command < 0 ? 0 : Math.max(0, commands.bytes[command] - 1);
    sums.add(spans.lane[span], spans.name[span], 1, spans.duration[span], bytes);
  }
  sums.addBins(first, to, null);
  return sums.sorted();
}

/**
 * Those of one lane's bins in one cell.
 * @param {Model} model @param {number} lane @param {number} at
 */
export function totalsOfCell(model, lane, at) {
  const [sums, start] = [new Sums(model), Math.floor(at / model.cell) * model.cell];
  sums.addBins(start, start + model.cell, lane);
  return sums.sorted();
}

class Sums {
  /** @type {(Total | undefined)[]} */
  byName = [];

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
  }

  /** @type {(...numbers: number[]) => void} */
  add(lane, name, count, ns, bytes) {
    const total = (this.byName[name] ??= { name, count: 0, untimed: 0, ns: 0, bytes: 0 });
    total.count += count;
    total.bytes += bytes;
    if (this.model.lanes[lane].kind === "untimed") total.untimed += count;
    else total.ns += ns;
  }

  /** @param {number} from @param {number} to @param {number | null} onlyLane */
  addBins(from, to, onlyLane) {
    const { start, lane, name, count, total, bytes } = this.model.bins;
    for (let bin = firstAtLeast(start, from); start[bin] < to; bin++) {
      if (onlyLane !== null && lane[bin] !== onlyLane) continue;
      this.add(lane[bin], name[bin], count[bin], total[bin], bytes[bin]);
    }
  }

  sorted() {
    const totals = this.byName.filter((total) => total !== undefined);
    return totals.sort((a, b) => b.ns - a.ns || b.count - a.count);
  }
}
