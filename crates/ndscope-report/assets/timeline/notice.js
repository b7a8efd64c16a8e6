// Says what the page leaves out, and gives the command that shows the present view in full.

import { part } from "./dom.js";
import { duration, moment, shortSeconds } from "./format.js";
import { totalsBetween } from "./totals.js";

/** The place of each group's budget in the model's `room`. */
const BUDGETS = { kernel: 0, transfer: 0, work: 0, command: 0, range: 1, build: 1, call: 2 };

/** @param {import("./model.js").Model} model */
export function showReasons({ thinning, exceeded, isClipped, bounds: [from, to] }) {
  const reasons = [thinning && `Thinned: ${thinning}`, ...exceeded].filter(Boolean);
  part("notice").hidden = reasons.length === 0;
  part("reason").textContent = reasons.join(" ");
  part("whole").textContent =
    `${isClipped ? "Part of the run" : "Whole run"}: ${duration(to - from)}`;
  part("whole").title = `${moment(from)} to ${moment(to)}`;
}

/** @param {import("./model.js").Model} model @param {{from: number, to: number}} view */
export function showRemedy(model, view) {
  if (part("notice").hidden) return;
  const [from, to] = [Math.floor(view.from), Math.ceil(view.to)];
  const counts = model.room.map(() => 0);
  // Bins at the edges count whole, which errs on the safe side.
  for (const { name, count } of totalsBetween(model, from - model.cell, to)) {
    counts[BUDGETS[model.names[name].group]] += count;
  }
  const excess = Math.max(...counts.map((count, budget) => count / model.room[budget]));
  const longest = duration((to - from) / excess);
  part("promise").textContent =
    excess <= 1
      ? "For every event of this view:"
      : `For more detail (for every event, first zoom in to about ${longest}):`;
  const window = `--from ${shortSeconds(from)} --to ${shortSeconds(to)}`;
  part("command").textContent = `ndscope report ${model.trace} ${window} -o detail.html`;
}
