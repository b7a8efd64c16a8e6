// Says what the page leaves out, and gives the command that shows the present view in full.

import { part } from "./dom.js";
import { duration, moment, shortSeconds } from "./format.js";
import { totalsBetween } from "./totals.js";

/** @param {import("./model.js").Model} model */
export function showReasons({ thinning, exceeded, isClipped, bounds: [from, to], ranksWithLanes }) {
  const reasons = [thinning && `Thinned: ${thinning}`, ...exceeded].filter(Boolean);
  part("remedy").hidden = reasons.length === 0;
  if (ranksWithLanes !== null) {
    const ranks = `${/\D/.test(ranksWithLanes) ? "ranks" : "rank"} ${ranksWithLanes}`;
    const others = "A click on another rank gives the command for its lanes.";
    reasons.push(`Lanes, search and totals cover only ${ranks.replaceAll(",", ", ")}. ${others}`);
  }
  part("notice").hidden = reasons.length === 0;
  part("reason").textContent = reasons.join(" ");
  part("whole").textContent =
    `${isClipped ? "Part of the run" : "Whole run"}: ${duration(to - from)}`;
  part("whole").title = `${moment(from)} to ${moment(to)}`;
}

/** @param {import("./model.js").Model} model @param {{from: number, to: number}} view */
export function showRemedy(model, view) {
  if (part("remedy").hidden) return;
  const [from, to] = [Math.floor(view.from), Math.ceil(view.to)];
  const excess = pagesNeeded(model, from, to);
  const longest = duration((to - from) / excess);
  part("promise").textContent =
    excess <= 1
      ? "For every event of this view:"
      : `For more detail (for every event, first zoom in to about ${longest}):`;
  const window = `--from ${shortSeconds(from)} --to ${shortSeconds(to)}`;
  const ranks = model.ranksWithLanes ? [`--rank ${model.ranksWithLanes}`] : [];
  part("command").textContent = reportCommand(model, [window, ...ranks]);
}

/** @param {import("./model.js").Model} model @param {string[]} options */
export function reportCommand({ trace, withSource }, options) {
  const all = withSource ? options : [...options, "--no-source"];
  return `ndscope report ${trace} ${all.join(" ")} -o detail.html`;
}

/**
 * How many times a stretch's events and their arguments would fill the tightest bound.
 * @param {import("./model.js").Model} model @param {number} from @param {number} to
 */
function pagesNeeded(model, from, to) {
  /** @type {Record<number, number>} */
  const ofClasses = {};
  let ofPage = 0;
  // Bins at the edges count whole, which errs on the safe side.
  for (const { name, count } of totalsBetween(model, from - model.cell, to)) {
    const { cost } = model.names[name];
    ofClasses[cost.class] = (ofClasses[cost.class] ?? 0) + count * cost.ofClass;
    ofPage += count * cost.ofPage;
  }
  return Math.max(ofPage, ...Object.values(ofClasses));
}
