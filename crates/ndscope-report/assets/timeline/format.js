// Numbers as people read them. These agree with the tables of the other views.

/**
 * Three significant digits, in the largest unit that leaves at least 1.
 * @param {number} value @param {number} step @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} ns */
export const duration = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} bytes */
export const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @param {number} bytes @param {number} ns */
export function bandwidth(bytes, ns) {
  return scaled((bytes * 1e9) / ns, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);
}

/** @param {number} number */
export const grouped = (number) => String(Math.round(number)).replace(/\B(?=(\d{3})+$)/g, ",");

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} share */
export function percent(share) {
  if (share <= 0) return "0%";
  if (share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

/**
 * Seconds, from the digits and not by division, so that no nanosecond is lost.
 * @param {number} ns
 */
export function seconds(ns, decimals = 9) {
  const digits = String(Math.round(ns)).padStart(10, "0");
  return digits.slice(0, -9) + (decimals > 0 ? `.${digits.slice(-9).slice(0, decimals)}` : "");
}

/** As `--from` and `--to` take it. @param {number} ns */
export const shortSeconds = (ns) => seconds(ns).replace(/\.?0+$/, "");

/** "1.234 567 890 s". @param {number} ns */
export function moment(ns) {
  return `${seconds(ns).replace(/(?<=\.(\d{3})+)(?=\d)/g, "\u202f")} s`;
}

/** @param {number} value @param {string} unit */
export function quantity(value, unit) {
  if (Number.isNaN(value)) return "not sampled";
  if (unit === "bytes") return size(value);
  if (unit === "bandwidth") return bandwidth(value, 1e9);
  if (unit === "/s") return `${grouped(value)}/s`;
  if (unit === "MHz") return `${grouped(value)} MHz`;
  return unit === "share" ? percent(value) : `${Number(value.toPrecision(3))} ${unit}`;
}

/** Spells out the characters that would hide or reorder what follows. @param {string} text */
export function printable(text) {
  const unsafe = /(?!\n)[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
  return text.replace(unsafe, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);
}
