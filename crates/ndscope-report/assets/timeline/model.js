// The page's events, and for each lane the tracks on which they are drawn and found.

import { accumulate, signed } from "./data.js";
import { quantity } from "./format.js";
import { Track } from "./track.js";

/**
 * @typedef {object} LaneContents
 * @property {number} index
 * @property {number} process The index of its process's heading.
 * @property {Lane[]} children
 * @property {Lane[]} ranks Those of a host.
 * @property {Track[]} rows Its spans, stacked. A device has one, of the times when it was busy.
 * @property {Track} binned One item for each cell of time. Its id is the bin with the most time.
 * @property {Track} failed
 * @property {{at: Float64Array, value: Float64Array, full: number}} steps
 *
 * @typedef {import("./data.js").LaneEntry & LaneContents} Lane
 * @typedef {ReturnType<typeof readEvents>} Model
 */

export const [DONE, FAILED, OPEN] = [0, 1, 2];
/** Deeper spans share the last row. */
const MAX_ROWS = /** @type {Record<string, number>} */ ({ untimed: 4, queue: 12, other: 24 });
const BUSY_GROUPS = ["kernel", "transfer", "work"];

/** @param {import("./data.js").Data} data */
export function buildModel(data) {
  const model = readEvents(data);
  stackSpans(model);
  binnedTracks(model, null).forEach((track, lane) => (model.lanes[lane].binned = track));
  return model;
}

/** Spans and bins are each in the order of their starts. @param {import("./data.js").Data} data */
function readEvents({ description, columns, text }) {
  const lanes = buildLanes(description.lanes, columns);
  const spans = {
    ...placed(columns.spanSeries, columns),
    start: accumulate(columns.spanStart),
    duration: columns.spanDuration,
    state: columns.spanState,
    site: columns.spanSite,
    text: textNumbers(columns),
    row: new Uint8Array(columns.spanStart.length),
    /** Its place among the commands, or -1. */
    command: new Int32Array(columns.spanStart.length).fill(-1),
  };
  const bins = {
    ...placed(columns.binSeries, columns),
    start: accumulate(columns.binStart),
    length: columns.binLength,
    count: columns.binCount,
    total: columns.binTotal,
    bytes: columns.binBytes,
  };
  const commands = {
    span: new Uint32Array(columns.commandBytes.length),
    submitted: columns.commandSubmitted,
    queued: columns.commandQueued,
    enqueued: columns.commandEnqueued,
    /** One more than the size, and 0 where it has none. */
    bytes: columns.commandBytes,
    caller: columns.commandCaller,
    call: columns.commandCall,
    waitsEnd: accumulate(columns.commandWaits),
    waits: columns.wait,
    /** Of a wait that leads to no span: twice the event's id, plus 1 for a user event. */
    waitEvents: columns.waitEvent,
  };
  const isBusy = description.names.map((name) => BUSY_GROUPS.includes(name.group));
  const [ranks, levels] = [lanes.flatMap((lane) => lane.ranks), columns.activity];
  return { ...description, lanes, ranks, levels, spans, bins, commands, isBusy, text };
}

/**
 * @param {import("./data.js").LaneEntry[]} entries @param {Record<string, Float64Array>} columns
 */
function buildLanes(entries, columns) {
  /** @type {Lane[]} */
  const lanes = [];
  let firstStep = 0;
  entries.forEach((entry, index) => {
    const range = [firstStep, (firstStep += columns.laneSteps[index])];
    const at = accumulate(columns.stepAt.subarray(...range));
    const value = columns.stepValue
      .subarray(...range)
      .map((it) => (it === 0 ? NaN : (it - 1) * (entry.gauge?.precision ?? 1)));
    const full = entry.gauge?.full ?? value.reduce((most, it) => (it > most ? it : most), 0);
    const parent = isHeading(entry) ? null : lanes[entry.parent];
    const lane = {
      ...entry,
      note:
        entry.gauge?.full === null
          ? `${entry.note} peak ${quantity(full, entry.gauge.unit)}`.trim()
          : entry.note,
      index,
      process: parent?.process ?? index,
      host: parent?.host ?? entry.host,
      children: [],
      ranks: [],
      rows: [new Track()],
      binned: new Track(),
      failed: new Track(),
      steps: { at, value, full },
    };
    parent?.children.push(lane);
    if (entry.host !== undefined && !entry.isGpu) lanes[entry.host].ranks.push(lane);
    lanes.push(lane);
  });
  return lanes;
}

/** @param {Float64Array} series @param {Record<string, Float64Array>} columns */
function placed(series, { seriesLane, seriesName }) {
  const [lane, name] = [new Uint32Array(series.length), new Uint32Array(series.length)];
  for (let index = 0; index < series.length; index++) {
    lane[index] = seriesLane[series[index]];
    name[index] = seriesName[series[index]];
  }
  return { lane, name };
}

/**
 * Each counts from that of the series' span before.
 * @param {Record<string, Float64Array>} columns
 */
function textNumbers({ spanText, spanSeries, seriesLane }) {
  const latest = new Uint32Array(seriesLane.length);
  for (let span = 0; span < spanText.length; span++) {
    spanText[span] = latest[spanSeries[span]] += signed(spanText[span]);
  }
  return spanText;
}

/** @param {Model} model */
function stackSpans({ lanes, spans, commands, isBusy }) {
  let command = 0;
  for (let span = 0; span < spans.start.length; span++) {
    const { kind, rows, failed, parent } = lanes[spans.lane[span]];
    const start = spans.start[span];
    const end = start + spans.duration[span];
    if (kind === "queue" || kind === "untimed") {
      spans.command[span] = command;
      commands.span[command++] = span;
    }
    let row = 0;
    while (row < rows.length && overlaps(rows[row], start, kind === "queue")) row++;
    if (row > 0) row = Math.min(row, (MAX_ROWS[kind] ?? MAX_ROWS.other) - 1);
    if (row === rows.length) rows.push(new Track());
    rows[row].add(start, end, span);
    spans.row[span] = row;
    if (spans.state[span] === FAILED) failed.add(start, start, span);
    if (kind === "queue" && isBusy[spans.name[span]]) lanes[parent].rows[0].unite(start, end, span);
  }
}

/**
 * A device's clock drifts from the host's, so a command may seem to end just after the next starts.
 * @param {Track} row @param {number} start @param {boolean} isOfDevice
 */
function overlaps(row, start, isOfDevice) {
  const excess = row.end - start;
  if (excess <= 0 || !isOfDevice) return excess > 0;
  return excess > 100 + (row.end - row.starts[row.length - 1]) / 1000;
}

/**
 * Each lane's bins as a track, joined by cell.
 * @param {Model} model
 * @param {boolean[] | null} isWanted By name; `null` takes all.
 */
export function binnedTracks({ lanes, bins, cell, isBusy }, isWanted) {
  const tracks = lanes.map(() => new Track());
  /** @param {Track} track @param {number} bin */
  const add = (track, bin) => {
    const [start, last] = [bins.start[bin], track.length - 1];
    const end = Math.max(track.end, start + bins.length[bin]);
    if (last < 0 || Math.floor(track.starts[last] / cell) !== Math.floor(start / cell)) {
      track.add(start, end, bin, bins.total[bin]);
    } else {
      track.extend(end, bins.total[bin]);
      if (bins.total[bin] > bins.total[track.ids[last]]) track.ids[last] = bin;
    }
  };
  for (let bin = 0; bin < bins.start.length; bin++) {
    const { index, kind, parent } = lanes[bins.lane[bin]];
    if (isWanted && !isWanted[bins.name[bin]]) continue;
    add(tracks[index], bin);
    if (kind === "queue" && isBusy[bins.name[bin]]) add(tracks[parent], bin);
  }
  return tracks;
}

/** @param {import("./data.js").LaneEntry} lane */
export const isHeading = ({ kind }) => kind === "host" || kind === "process";

/** @param {Lane} lane @param {Lane["kind"]} kind */
export const childrenOf = (lane, kind) => lane.children.filter((child) => child.kind === kind);

/** @param {Model} model @param {number} span */
export const endOf = ({ spans }, span) => spans.start[span] + spans.duration[span];

/** When a command was enqueued, queued and submitted. @param {Model} model @param {number} span */
export function momentsOf({ spans, commands }, span) {
  const command = spans.command[span];
  const submitted = spans.start[span] - commands.submitted[command];
  const queued = submitted - commands.queued[command];
  return { enqueued: queued - commands.enqueued[command], queued, submitted };
}
