// The times when a device had nothing to do, and what the host did meanwhile.

import { duration, percent } from "./format.js";
import { childrenOf } from "./model.js";
import { Track, firstAtLeast } from "./track.js";

/**
 * @typedef {import("./model.js").Lane} Lane
 * @typedef {{kind: "gap", lane: Lane, item: number, from: number, to: number, next: number}} Gap
 *   `next` is the command that ends it, or -1.
 */

export class Gaps {
  /** @type {Map<Lane, {busy: Track, labels: Map<number, string[]>}>} */
  devices = new Map();

  /** @param {import("./model.js").Model} model */
  constructor(model) {
    this.model = model;
  }

  /** @param {Lane} device */
  of(device) {
    let known = this.devices.get(device);
    if (!known) this.devices.set(device, (known = { busy: this.busy(device), labels: new Map() }));
    return known;
  }

  /** Spans and bins together, between two marks for the process's life. @param {Lane} device */
  busy({ rows: [spans], binned, process }) {
    const { lanes, bounds } = this.model;
    const [born, died] = lanes[process].lifetime ?? bounds;
    const first = Math.min(
      Math.max(born, bounds[0]),
      spans.starts[0] ?? died,
      binned.starts[0] ?? died,
    );
    const busy = new Track();
    busy.unite(first, first, -1);
    for (let span = 0, bin = 0; span < spans.length || bin < binned.length;) {
      if (bin === binned.length || spans.starts[span] <= binned.starts[bin]) {
        busy.unite(spans.starts[span], spans.ends[span], spans.ids[span++]);
      } else {
        busy.unite(binned.starts[bin], binned.ends[bin++], -1);
      }
    }
    busy.unite(Math.min(died, bounds[1]), Math.min(died, bounds[1]), -1);
    return busy;
  }

  /** @param {Lane} lane @param {number} item @returns {Gap} */
  before(lane, item) {
    const { starts, ends, ids } = this.of(lane).busy;
    return { kind: "gap", lane, item, from: ends[item - 1], to: starts[item], next: ids[item] };
  }

  /** @param {Lane} device @param {number} time */
  at(device, time) {
    const { busy } = this.of(device);
    const item = firstAtLeast(busy.ends, time);
    return item > 0 && busy.starts[item] > time ? this.before(device, item) : null;
  }

  /** @param {Lane} device @param {import("./view.js").View} view @param {number} shortest */
  *visible(device, { from, to }, shortest) {
    const { starts, ends, length } = this.of(device).busy;
    let item = Math.max(1, firstAtLeast(starts, from));
    while (item < length && ends[item - 1] < to) {
      const beyond = firstAtLeast(starts, ends[item - 1] + shortest, item);
      if (beyond === item) yield this.before(device, item++);
      else item = beyond;
    }
  }

  /** Whether commands may have run in it that have no times, or no record. @param {Gap} gap */
  isUncertain({ lane, item, from, to }) {
    const { spans, isBusy, recordsPart } = this.model;
    const isOutermost = item === 1 || item === this.of(lane).busy.length - 1;
    /** @param {Track} row */
    const holdsWork = (row) => {
      const { first, end } = row.between(from, to);
      return row.ids.slice(first, end).some((span) => isBusy[spans.name[span]]);
    };
    /** @param {Lane} untimed */
    const hasRun = ({ rows, binned }) => binned.touches(from, to) || rows.some(holdsWork);
    return (
      lane.lacksTimes || (recordsPart && isOutermost) || childrenOf(lane, "untimed").some(hasRun)
    );
  }

  /** The thread that the device waited for comes first. @param {Gap} gap */
  threads({ lane, from, to, next }) {
    const { lanes, spans, commands } = this.model;
    const caller = next < 0 ? 0 : commands.caller[spans.command[next]];
    const threads = childrenOf(lanes[lane.process], "calls").map((thread) => {
      const inCalls = thread.rows[0].busyBetween(from, to) + thread.binned.busyBetween(from, to);
      return { thread, rank: thread.index === caller ? Infinity : inCalls };
    });
    threads.sort((a, b) => b.rank - a.rank);
    return threads.filter(({ rank }, place) => place === 0 || rank > 0).map((it) => it.thread);
  }

  /**
   * How a thread spent a gap, the longest part first. A part without a name is its own code.
   * @param {Gap} gap @param {Lane} thread
   */
  parts({ from, to }, thread) {
    const { spans, bins, cell } = this.model;
    /** @type {Map<number, number>} */
    const byName = new Map();
    /** @param {number} name @param {number} ns */
    const add = (name, ns) => ns > 0 && byName.set(name, (byName.get(name) ?? 0) + ns);
    const [outermost] = thread.rows;
    const { first, end } = outermost.between(from, to);
    for (let item = first; item < end; item++) {
      add(spans.name[outermost.ids[item]], outermost.overlap(item, from, to));
    }
    const firstBin = firstAtLeast(bins.start, from - 2 * cell);
    for (let bin = firstBin; bins.start[bin] < to; bin++) {
      if (bins.lane[bin] !== thread.index) continue;
      const inside =
        Math.min(to, bins.start[bin] + bins.length[bin]) - Math.max(from, bins.start[bin]);
      add(bins.name[bin], (bins.total[bin] * inside) / Math.max(1, bins.length[bin]));
    }
    /** @type {{name: number | null, ns: number}[]} */
    const parts = [...byName].map(([name, ns]) => ({ name, ns }));
    const own = parts.reduce((left, { ns }) => left - ns, to - from);
    if (own > 0) parts.push({ name: null, ns: own });
    return parts.sort((a, b) => b.ns - a.ns);
  }

  /** @param {number | null} name */
  partLabel(name) {
    if (name !== null) return this.model.names[name].label;
    return this.model.callsAreComplete ? "own code" : "outside recorded calls";
  }

  /** @param {Gap} gap */
  building({ lane, from, to }) {
    const [builds] = childrenOf(this.model.lanes[lane.process], "builds");
    return builds ? builds.rows[0].busyBetween(from, to) + builds.binned.busyBetween(from, to) : 0;
  }

  /**
   * A thread's mean share of a core, or `null` if unknown.
   * @param {Gap} gap @param {Lane} thread
   */
  cpu({ from, to }, thread) {
    const lane = thread.children.find((child) => child.gauge?.label === "CPU");
    if (!lane) return null;
    const { at, value } = lane.steps;
    let area = 0;
    for (let step = Math.max(0, firstAtLeast(at, from) - 1); at[step] < to; step++) {
      area += value[step] * (Math.min(to, at[step + 1] ?? to) - Math.max(from, at[step]));
    }
    return area / (to - from);
  }

  /** What the host mostly did, in a few words. @param {Gap} gap */
  cause(gap) {
    if (this.building(gap) > (gap.to - gap.from) / 2) return "building";
    const [thread] = this.threads(gap);
    if (!thread) return "no calls recorded";
    const [{ name }] = this.parts(gap, thread);
    if (name !== null) return `in ${this.partLabel(name)}`;
    const cpu = this.cpu(gap, thread);
    return this.partLabel(null) + (cpu === null ? "" : `, CPU ${percent(cpu)}`);
  }

  /** The best comes first. @param {Gap} gap */
  labels(gap) {
    const { labels } = this.of(gap.lane);
    let known = labels.get(gap.item);
    if (!known) {
      const [cause, state] = [this.cause(gap), this.isUncertain(gap) ? "untimed" : "idle"];
      const idle = `${state} ${duration(gap.to - gap.from)}`;
      known = [
        `${idle} · ${cause}`,
        `${state} · ${cause}`,
        cause,
        cause.split(",")[0],
        idle,
        state,
      ];
      labels.set(gap.item, known);
    }
    return known;
  }
}
