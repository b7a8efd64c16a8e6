// What a span is tied to: a command's call and what it waited for, and a call's commands.

import { signed } from "./data.js";
import { endOf, momentsOf } from "./model.js";

/**
 * @typedef {import("./model.js").Model} Model
 * @typedef {{lane: number, row: number, at: number}} Anchor
 * @typedef {object} Link
 * @property {string} role
 * @property {number} span The other end, or -1 if it is not in the page.
 * @property {string} [absent] What stands for it then.
 * @property {{from: Anchor, to: Anchor, isWait: boolean}} [arrow]
 */

/** @param {Model} model @param {number} span @returns {Link[]} */
export function linksOf(model, span) {
  if (model.spans.command[span] >= 0) {
    return [...callOf(model, span), ...waitsOf(model, span), ...waitersOf(model, span)];
  }
  const commands = model.commands.span.filter(
    (other, command) => other !== span && other + signed(model.commands.call[command]) === span,
  );
  return Array.from(commands, (other) => ({
    role: "Enqueued",
    span: other,
    arrow: { from: anchor(model, span), to: anchor(model, other), isWait: false },
  }));
}

/** @param {Model} model @param {number} span */
function anchor({ spans }, span, at = spans.start[span]) {
  return { lane: spans.lane[span], row: spans.row[span], at };
}

/** @param {Model} model @param {number} first @param {number} second */
function waitArrow(model, first, second) {
  return {
    from: anchor(model, first, endOf(model, first)),
    to: anchor(model, second),
    isWait: true,
  };
}

/** @param {Model} model @param {number} span @returns {Link[]} */
function callOf(model, span) {
  const [role, command] = ["Enqueued by", model.spans.command[span]];
  const [lane, call] = [
    model.commands.caller[command],
    span + signed(model.commands.call[command]),
  ];
  if (lane === 0) return [{ role, span: -1, absent: "a call that is not in this page" }];
  const from =
    call === span ? { lane, row: 0, at: momentsOf(model, span).enqueued } : anchor(model, call);
  const absent = `a call of thread ${model.lanes[lane].note} that is not in this page`;
  const arrow = { from, to: anchor(model, span), isWait: false };
  return [{ role, span: call === span ? -1 : call, absent, arrow }];
}

/** The span itself stands for one that is missing. @param {Model} model @param {number} span */
function waitList({ spans, commands: { waits, waitsEnd } }, span) {
  const command = spans.command[span];
  const distances = waits.subarray(waitsEnd[command - 1] ?? 0, waitsEnd[command]);
  return Array.from(distances, (distance) => span + signed(distance));
}

/** @param {Model} model @param {number} span @param {number} place In its wait list. */
function absentEvent({ spans, commands: { waitEvents, waitsEnd } }, span, place) {
  const number = waitEvents[(waitsEnd[spans.command[span] - 1] ?? 0) + place];
  const event = number < 2 ? "an unknown event" : `event#${Math.floor(number / 2)}`;
  return number % 2 ? `${event}, a user event` : `${event}, which is not in this page`;
}

/** @param {Model} model @param {number} span @returns {Link[]} */
function waitsOf(model, span) {
  const [role, list] = ["Waited for", waitList(model, span)];
  /** @type {Link[]} */
  const links = list.map((other, place) =>
    other === span
      ? { role, span: -1, absent: absentEvent(model, span, place) }
      : { role, span: other, arrow: waitArrow(model, other, span) },
  );
  const ahead = aheadInQueue(model, span);
  if (ahead >= 0 && !list.includes(ahead)) {
    links.push({ role: "Queued behind", span: ahead, arrow: waitArrow(model, ahead, span) });
  }
  return links;
}

/**
 * The command before it in an in-order queue, if that had not ended when this one was enqueued.
 * @param {Model} model @param {number} span
 */
function aheadInQueue(model, span) {
  const { spans, lanes } = model;
  const lane = lanes[spans.lane[span]];
  const ahead = lane.kind === "queue" && lane.inOrder ? neighbour(model, span, -1) : -1;
  if (ahead < 0 || endOf(model, ahead) <= momentsOf(model, span).enqueued) return -1;
  // One that was thinned may lie between the two.
  return lane.binned.touches(endOf(model, ahead), spans.start[span]) ? -1 : ahead;
}

/** @param {Model} model @param {number} span @returns {Link[]} */
function waitersOf(model, span) {
  const { waits, waitsEnd, span: spanOf } = model.commands;
  const links = [];
  for (let command = 0, wait = 0; wait < waits.length; wait++) {
    while (waitsEnd[command] <= wait) command++;
    const other = spanOf[command];
    if (other !== span && other + signed(waits[wait]) === span) {
      links.push({ role: "Awaited by", span: other, arrow: waitArrow(model, span, other) });
    }
  }
  return links;
}

/**
 * The next or previous span of its lane, or -1.
 * @param {Model} model @param {number} span @param {1 | -1} direction
 */
export function neighbour({ spans: { lane } }, span, direction) {
  if (direction > 0) return lane.indexOf(lane[span], span + 1);
  return span === 0 ? -1 : lane.lastIndexOf(lane[span], span - 1);
}
