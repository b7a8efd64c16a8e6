// The panel below the lanes, and the tooltip.

import { describe } from "./describe.js";
import { element, part } from "./dom.js";
import { duration, grouped, printable, size } from "./format.js";
import { totalsBetween, totalsOfCell } from "./totals.js";

/**
 * @typedef {import("./app.js").App} App
 * @typedef {import("./pick.js").Picked} Picked
 * @typedef {import("./totals.js").Total} Total
 */

const MAX_LINKS = 40;
const MAX_TABLE_ROWS = 200;
const TOOLTIP_DISTANCE = 14;
/**
 * By column, each table's heading and groups. The short tables share a column.
 * @type {Record<string, string[]>[]}
 */
const TABLES = [
  { Kernel: ["kernel"] },
  {
    Transfer: ["transfer"],
    "Other command": ["work", "command"],
    Range: ["range"],
    Build: ["build"],
  },
  { Call: ["call"] },
];

/** @param {App} app */
export function showDetails(app) {
  const { picked, model, links } = app;
  part("help").hidden = picked !== null;
  part("details").hidden = picked === null;
  if (!picked) return part("details").replaceChildren();
  const account = describe(app, picked);
  const sections = account.sections.map(({ heading, facts, code, remark }) => {
    const section = element("section", "", element("h3", "", heading));
    if (facts) section.append(factList(facts));
    if (code) section.append(element("pre", "tl-code", code));
    section.classList.toggle(
      "tl-long",
      code?.split("\n").some((line) => line.length > 40) ?? false,
    );
    if (remark) section.append(element("p", "tl-remark", remark));
    return section;
  });
  if (links.length) sections.splice(2, 0, linkSection(app));
  if (picked.kind === "selection") {
    sections.push(...totalsTables(app, totalsBetween(model, picked.from, picked.to)));
    if (!sections.length) sections.push(element("p", "tl-remark", "No event starts here."));
  } else if (picked.kind === "cell") {
    const { index, binned } = picked.lane;
    sections.push(...totalsTables(app, totalsOfCell(model, index, binned.starts[picked.item])));
  }
  part("details").replaceChildren(
    titleOf(app, account),
    element("div", "tl-sections", ...sections),
  );
  part("panel").scrollTop = 0;
}

/** @param {App} app @param {{clientX: number, clientY: number} | null} pointer */
export function showTooltip(app, pointer) {
  const tooltip = part("tooltip");
  tooltip.toggleAttribute("hidden", !app.hovered || !pointer);
  if (!app.hovered || !pointer) return;
  const account = describe(app, app.hovered);
  tooltip.replaceChildren(titleOf(app, account), factList(account.brief));
  const frame = part("frame").getBoundingClientRect();
  /**
   * It flips to the pointer's other side at the frame's edge.
   * @type {(...numbers: number[]) => number}
   */
  const beside = (at, length, room) =>
    at + TOOLTIP_DISTANCE + length < room
      ? at + TOOLTIP_DISTANCE
      : Math.max(0, at - TOOLTIP_DISTANCE - length);
  const x = beside(pointer.clientX - frame.left, tooltip.offsetWidth, frame.width);
  const y = beside(pointer.clientY - frame.top, tooltip.offsetHeight, frame.height);
  tooltip.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
}

/** @param {App} app @param {import("./describe.js").Account} account */
function titleOf(app, { title, subtitle, name }) {
  const line = element("p", "tl-title", element("b", "", title), element("span", "", subtitle));
  if (name !== undefined) line.prepend(swatch(app, name));
  return line;
}

/** @param {App} app @param {number} name */
function swatch({ palette }, name) {
  const square = element("i", "tl-swatch");
  square.style.background = palette.nameStyles[name];
  return square;
}

/** @param {[string, string | Node][]} facts */
function factList(facts) {
  const pairs = facts.flatMap(([label, value]) => [
    element("dt", "", label),
    element("dd", "", value ?? ""),
  ]);
  return element("dl", "", ...pairs);
}

/** @param {App} app */
function linkSection(app) {
  const { links, model } = app;
  /** @type {[string, string | Node][]} */
  const facts = links.slice(0, MAX_LINKS).map(({ role, span, absent }) => {
    if (span < 0) return [role, absent ?? ""];
    const jump = element("button", "tl-jump", model.names[model.spans.name[span]].label);
    jump.addEventListener("click", () => app.goTo({ kind: "span", span }));
    return [role, jump];
  });
  if (links.length > MAX_LINKS) facts.push(["", `and ${grouped(links.length - MAX_LINKS)} more`]);
  return element("section", "", element("h3", "", "Links"), factList(facts));
}

/** @param {App} app @param {Total[]} totals */
function totalsTables(app, totals) {
  return TABLES.flatMap((column) => {
    const tables = Object.entries(column).flatMap(([heading, groups]) => {
      const own = totals.filter(({ name }) => groups.includes(app.model.names[name].group));
      return own.length ? [totalsTable(app, heading, own)] : [];
    });
    return tables.length ? [element("section", "", ...tables)] : [];
  });
}

/** @param {App} app @param {string} heading @param {Total[]} totals */
function totalsTable(app, heading, totals) {
  /** @type {[string, (total: Total) => number, (value: number) => string, string][]} */
  const columns = [
    ["Count", (it) => it.count, grouped, ""],
    ["Total", (it) => it.ns, duration, " ns"],
    ["Mean", (it) => it.ns / (it.count - it.untimed), duration, " ns"],
  ];
  if (totals.some((it) => it.bytes)) columns.push(["Size", (it) => it.bytes, size, " bytes"]);
  if (totals.some((it) => it.untimed)) columns.push(["Untimed", (it) => it.untimed, grouped, ""]);
  /** @param {Total} total @param {(Node | string)[]} label @param {string} fullName */
  const rowOf = (total, label, fullName) => {
    const cells = columns.map(([, valueOf, format, unit]) => {
      const value = valueOf(total);
      if (Number.isNaN(value)) return element("td", "", "–");
      return Object.assign(element("td", "", format(value)), { title: grouped(value) + unit });
    });
    return element(
      "tr",
      "",
      Object.assign(element("td", "", ...label), { title: fullName }),
      ...cells,
    );
  };
  const rows = totals.slice(0, MAX_TABLE_ROWS).map((total) => {
    const { label, text } = app.model.names[total.name];
    return rowOf(total, [swatch(app, total.name), label], printable(text));
  });
  const rest = totals.slice(MAX_TABLE_ROWS);
  if (rest.length) rows.push(rowOf(rest.reduce(addTotals), [`${grouped(rest.length)} more`], ""));
  const headings = [heading, ...columns.map(([title]) => title)].map((it) => element("th", "", it));
  const table = element("table", "tl-table", element("tr", "", ...headings), ...rows);
  table.ariaLabel = `${heading} totals`;
  return table;
}

/** @param {Total} a @param {Total} b */
function addTotals(a, b) {
  const [count, untimed] = [a.count + b.count, a.untimed + b.untimed];
  return { ...a, count, untimed, ns: a.ns + b.ns, bytes: a.bytes + b.bytes };
}
