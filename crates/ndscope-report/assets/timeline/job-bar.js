// The bar above a job's lanes: the ranks that want a look, a box to reach any, and the clocks.

import { element, part } from "./dom.js";
import { counted } from "./format.js";

/** The Ranks view lists the others. */
const MAX_BUTTONS_OF_A_KIND = 3;

/** @param {import("./app.js").App} app */
export function showJobBar(app) {
  const { job, ranks } = app.model;
  if (!job) return;
  part("job").hidden = part("map-row").hidden = false;
  part("all-ranks").textContent = `All ${counted(job.ranks, "rank")}`;
  part("clocks").textContent = part("clocks").title = job.extent;

  for (const mark of ["straggler", "died", "missing"]) {
    // A rank may have several processes.
    const marked = ranks.filter((it, at) => it.mark === mark && it.label !== ranks[at - 1]?.label);
    for (const lane of marked.slice(0, MAX_BUTTONS_OF_A_KIND)) {
      const button = element("button", "", `${lane.label}: ${mark}`);
      button.dataset.mark = mark;
      button.addEventListener("click", () => app.goToRank(lane));
      part("marks").append(button);
    }
    if (marked.length > MAX_BUTTONS_OF_A_KIND) {
      const more = `${marked.length - MAX_BUTTONS_OF_A_KIND} more`;
      part("marks").append(Object.assign(element("a", "", more), { href: "#ranks" }));
    }
  }

  const input = /** @type {HTMLInputElement} */ (part("rank"));
  input.addEventListener("input", () => input.setCustomValidity(""));
  input.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter") return;
    const lane = findRank(app.model, input.value);
    input.setCustomValidity(lane ? "" : "The job has no such rank or host.");
    if (!lane) return input.reportValidity();
    app.goToRank(lane);
    input.blur();
  });
  for (const kind of /** @type {const} */ (["host", "process"])) {
    part(`fold-${kind}`).addEventListener("click", () => app.layout.foldTo(kind));
  }
}

/**
 * A rank by its number, or else a host by its name.
 * @param {import("./model.js").Model} model @param {string} text
 */
export function findRank({ ranks, lanes }, text) {
  const number = /^\d+$/.test(text.trim()) ? Number(text) : NaN;
  const own = ranks.filter(({ numbers: it }) => it && it[0] <= number && number <= it[1]);
  const isHost = (/** @type {import("./model.js").Lane} */ it) =>
    it.kind === "host" && it.label === text.trim();
  return own.find((it) => it.activity !== undefined) ?? own[0] ?? lanes.find(isHost);
}
