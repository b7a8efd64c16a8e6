// A call site's stack, for the details.

import { printable } from "./format.js";

/** A frame without symbols ends with the reason. Unlike a function's name, that has spaces. */
const UNRESOLVED = /^((.+)\+0x[0-9a-f]+) \(([a-z]+(?: [a-z]+)+)\)$/;

/** Gives each reason for frames without symbols once. @param {string} stack A frame a line. */
export function describeSite(stack) {
  /** @type {Map<string, Set<string>>} */
  const binaries = new Map();
  const frames = stack.split("\n").map((frame) => {
    const [, place, binary, why] = UNRESOLVED.exec(frame) ?? [];
    if (why) binaries.set(why, (binaries.get(why) ?? new Set()).add(binary));
    return place ?? frame;
  });
  const reasons = [...binaries].map(([why, names]) => `${[...names].join(", ")}: ${why}.`);
  return {
    heading: "Call site",
    code: printable(frames.join("\n")),
    remark: printable(reasons.join(" ")),
  };
}
