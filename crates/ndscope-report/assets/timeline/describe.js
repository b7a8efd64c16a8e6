// Says in words what was picked, for the tooltip and the details.

import { bandwidth, counted, duration, grouped, moment, percent, printable, quantity, size } from "./format.js";
import { DONE, FAILED, childrenOf, momentsOf } from "./model.js";
import { reportCommand } from "./notice.js";
import { extentOf } from "./pick.js";
import { describeSite } from "./site.js";
import { totalsOfCell } from "./totals.js";

/**
 * @typedef {import("./model.js").Model} Model
 * @typedef {[string, string]} Fact
 * @typedef {object} Account
 * @property {string} title
 * @property {string} subtitle
 * @property {number} [name] The name whose colour it has.
 * @property {Fact[]} brief What a tooltip shows.
 * @property {{heading: string, facts?: Fact[], code?: string, remark?: string}[]} sections
 */

const NOT_KEPT = "They did not fit in this page. A shorter --from and --to gives them.";
const MAX_PARTS = 5;
const MAX_THREADS = 6;
/** On shared memory, a map or a migration moves nothing, and a rate would mislead. */
const MOVING_KINDS = ["write", "read", "copy", "fill"];

/**
 * @param {import("./app.js").App} app @param {import("./pick.js").Picked} picked @returns {Account}
 */
export function describe({ model, gaps }, picked) {
  const { from, to } = extentOf(model, picked);
  /** @type {Fact[]} */
  const stretch = [
    ["From", moment(from)],
    ["To", moment(to)],
  ];
  switch (picked.kind) {
    case "span":
      return describeSpan(model, picked.span);
    case "gap":
      return describeGap(gaps, picked, stretch);
    case "cell": {
      const totals = totalsOfCell(model, picked.lane.index, from);
      const title = counted(
        totals.reduce((sum, { count }) => sum + count, 0),
        "thinned event",
      );
      /** @type {Fact[]} */
      const brief = totals
        .slice(0, MAX_PARTS)
        .map(({ name, count, ns }) => [
          model.names[name].label,
          `${grouped(count)} in ${duration(ns)}`,
        ]);
      const sections = [{ heading: "Time", facts: stretch }];
      return { title, subtitle: `within ${duration(to - from)}`, brief, sections };
    }
    case "value": {
      const { steps, gauge, isCompact, label, note, source } = picked.lane;
      const title = quantity(steps.value[picked.step], gauge?.unit ?? "");
      const subtitle = isCompact ? `${label} ${note}` : label;
      /** @type {Fact[]} */
      const brief = source ? [["Device-wide, from", source]] : [];
      const sections = [{ heading: "Time", facts: stretch }];
      if (source) sections.push({ heading: "Source", facts: brief });
      return { title, subtitle, brief, sections };
    }
    case "heading":
      return describeHeading(model, picked.lane);
    case "selection":
      return describeSelection(model, picked);
  }
}

/** @param {Model} model @param {import("./model.js").Lane} lane @returns {Account} */
function describeHeading(model, { kind, label, note, facts = [], lacksLanes, numbers }) {
  /** @type {Account["sections"]} */
  const sections = [{ heading: kind === "host" ? "Host" : "Rank", facts }];
  if (lacksLanes && numbers) {
    const code = reportCommand(model, [`--rank ${numbers[0]}`]);
    sections.push({ heading: "For its lanes", code });
  }
  return { title: label, subtitle: kind === "host" ? "" : note, brief: facts, sections };
}

/** @param {number} ns */
const exactly = (ns) => (ns < 1000 ? duration(ns) : `${duration(ns)} (${grouped(ns)} ns)`);

/** @param {Model} model @param {number} span @returns {Account} */
function describeSpan(model, span) {
  const { spans } = model;
  const [lane, name] = [model.lanes[spans.lane[span]], model.names[spans.name[span]]];
  const [text, state, length] = [
    model.text(spans.text[span]),
    spans.state[span],
    spans.duration[span],
  ];
  const isMark = name.group === "range" && length === 0;
  const what = isMark ? "mark" : name.group === "work" ? "command" : name.group;
  const place = {
    calls: `${lane.label} ${lane.note}`,
    ranges: `thread ${lane.note}`,
    builds: "the host",
  };
  const heading = model.lanes[lane.process];
  const rank = heading.numbers ? `, ${heading.label}` : "";
  const subtitle = `${what} on ${place[/** @type {"calls"} */ (lane.kind)] ?? lane.label}${rank}`;
  /** @type {Fact[]} */
  const brief = isMark || lane.kind === "untimed" ? [] : [["Duration", duration(length)]];
  /** @type {Fact[]} */
  const times = brief.length ? [["Duration", exactly(length)]] : [];
  if (lane.kind !== "untimed") times.push(["Start", moment(spans.start[span])]);
  /** @type {Account} */
  const account = {
    title: name.label,
    subtitle,
    name: spans.name[span],
    brief,
    sections: [{ heading: "Time", facts: times }],
  };

  if (name.group === "call" || name.group === "range") {
    const unended = name.group === "call" ? "never returned" : "never ended";
    const outcome =
      state === FAILED
        ? `failed${text?.match(/ = (\w+)$/)?.[0].replace("=", "with") ?? ""}`
        : unended;
    if (state !== DONE) [brief, times].forEach((facts) => facts.unshift(["Outcome", outcome]));
    if (name.group === "call") {
      const code = text?.replace(/\((?=\w+=)/, "(\n  ").replace(/, (?=\w+=)/g, ",\n  ");
      account.sections.push({ heading: "Arguments", code, remark: code ? undefined : NOT_KEPT });
    }
  } else {
    const lines = text?.split("\n").filter(Boolean) ?? [];
    const facts = lines.map((line) => /** @type {Fact} */ (line.split("\t")));
    if (name.group === "build") account.sections.push({ heading: "Build", facts });
    else addCommand(model, span, account, text === null ? null : facts);
    brief.push(...facts.filter(([label]) => /^(Outcome|Global size|Group size)$/.test(label)));
  }

  const site = model.sites[spans.site[span] - 1];
  if (site) account.sections.push(describeSite(site));
  if (printable(name.text) !== name.label && name.group === "kernel") {
    account.sections.push({ heading: "Full name", code: printable(name.text) });
  }
  return account;
}

/**
 * @param {Model} model @param {number} span @param {Account} account
 * @param {Fact[] | null} recorded
 */
function addCommand(model, span, { brief, sections }, recorded) {
  const { spans, commands } = model;
  const [lane, name] = [model.lanes[spans.lane[span]], model.names[spans.name[span]]];
  const { enqueued, queued, submitted } = momentsOf(model, span);
  const times = sections[0].facts ?? [];
  times.push(["Enqueued", moment(enqueued)]);
  if (lane.kind === "queue") {
    // CUDA has no stamps between the call and the start.
    if (!lane.isCuda) times.push(["Queued", moment(queued)], ["Submitted", moment(submitted)]);
    times.push(["Until start", duration(spans.start[span] - enqueued)]);
  }

  /** @type {Fact[]} */
  const facts = [];
  const bytes = commands.bytes[spans.command[span]] - 1;
  if (bytes >= 0) {
    const hasRate =
      lane.kind === "queue" && spans.duration[span] > 0 && MOVING_KINDS.includes(name.text);
    facts.push(["Size", size(bytes)]);
    if (hasRate) facts.push(["Bandwidth", bandwidth(bytes, spans.duration[span])]);
    brief.push(...facts);
  }
  // The links name its call, if the page holds that.
  const shownApart = commands.call[spans.command[span]] ? ["Argument", "Call"] : ["Argument"];
  facts.push(...(recorded ?? []).filter(([label]) => !shownApart.includes(label)));
  if (facts.length)
    sections.push({ heading: name.group === "kernel" ? "Launch" : "Command", facts });

  if (name.group === "kernel") {
    const code = recorded
      ?.filter(([label]) => label === "Argument")
      .map(([, it]) => it)
      .join("\n");
    const none = lane.isCuda ? "CUDA's kernel arguments are not recorded." : "None were recorded.";
    sections.push({
      heading: "Arguments",
      code,
      remark: code ? undefined : recorded ? none : NOT_KEPT,
    });
  }
}

/**
 * @param {import("./gaps.js").Gaps} gaps @param {import("./gaps.js").Gap} gap @param {Fact[]} times
 * @returns {Account}
 */
function describeGap(gaps, gap, times) {
  const [length, building] = [gap.to - gap.from, gaps.building(gap)];
  /** @param {number} ns */
  const share = (ns) => `${duration(ns)} (${percent(ns / length)})`;
  if (building > 0) times.push(["Building", share(building)]);
  const enqueued = gap.next < 0 ? Infinity : momentsOf(gaps.model, gap.next).enqueued;
  if (enqueued < gap.to) {
    times.push(["Next command already enqueued", share(gap.to - Math.max(gap.from, enqueued))]);
  }
  const threads = gaps
    .threads(gap)
    .slice(0, MAX_THREADS)
    .map((thread) => {
      const [parts, cpu] = [gaps.parts(gap, thread).slice(0, MAX_PARTS), gaps.cpu(gap, thread)];
      /** @type {Fact[]} */
      const facts = parts.map(({ name, ns }) => [gaps.partLabel(name), share(ns)]);
      if (cpu !== null) facts.push(["CPU use, as sampled", percent(cpu)]);
      return { heading: `Thread ${thread.note}`, facts };
    });
  const isUncertain = gaps.isUncertain(gap);
  const remark = isUncertain
    ? "Commands that were not timed or not recorded may have run."
    : undefined;
  const { bounds, isClipped, lanes } = gaps.model;
  const [born, died] = lanes[gap.lane.process].lifetime ?? bounds;
  const isCut =
    (gap.from === bounds[0] && born < gap.from) || (gap.to === bounds[1] && gap.to < died);
  const lasting = `${isClipped && isCut ? "at least " : ""}${duration(length)}`;
  return {
    title: `${isUncertain ? "No timed command" : "Idle"} for ${lasting}`,
    subtitle: `host: ${gaps.cause(gap)}`,
    brief: threads[0]?.facts ?? [],
    sections: [{ heading: "Gap", facts: times, remark }, ...threads],
  };
}

/** @param {Model} model @param {import("./totals.js").Selection} selection @returns {Account} */
function describeSelection(model, { from, to, isSnapped }) {
  const devices = model.lanes.flatMap((lane) => childrenOf(lane, "device"));
  const shares = devices.map(({ rows, binned }) =>
    Math.min(1, (rows[0].busyBetween(from, to) + binned.busyBetween(from, to)) / (to - from)),
  );
  const mean = shares.reduce((sum, share) => sum + share, 0) / shares.length;
  const about = devices.some(({ binned }) => binned.touches(from, to)) ? "about " : "";
  const parts = [
    `${moment(from)} to ${moment(to)}`,
    mean >= 0 && `${devices.length > 1 ? "devices" : "device"} busy ${about}${percent(mean)}`,
    isSnapped && "widened to the edges of the thinned bins",
    "events count whole, where they start",
    model.ranksWithLanes !== null && `only the ranks with lanes: ${model.ranksWithLanes}`,
  ];
  const subtitle = parts.filter(Boolean).join(" · ");
  return { title: `${duration(to - from)} selected`, subtitle, brief: [], sections: [] };
}
