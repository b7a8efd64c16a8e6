// The part of the page's address after `#timeline?`, which lets a view be linked to.

import { shortSeconds } from "./format.js";

const HASH = "#timeline";

/** @param {string} address */
export function readAddress(address) {
  const { hash } = new URL(address);
  const query = hash.startsWith(`${HASH}?`) ? hash.slice(HASH.length) : "";
  // A plus in a kernel's name is no space.
  const parameters = new URLSearchParams(query.replaceAll("+", "%2B"));
  const [from, to] = ["from", "to"].map((key) =>
    Math.round(1e9 * parseFloat(parameters.get(key) ?? "")),
  );
  const isStretch = Number.isFinite(to - from) && from < to;
  const [search, rank] = ["search", "rank"].map((key) => parameters.get(key));
  return { search, rank, stretch: isStretch ? { from, to } : null };
}

/**
 * It leaves the address alone if the reader has gone on to another view.
 * @param {{from: number, to: number}} view
 */
export function writeAddress({ from, to }) {
  if (location.hash.split("?")[0] !== HASH) return;
  history.replaceState(null, "", `${HASH}?from=${shortSeconds(from)}&to=${shortSeconds(to)}`);
}
