// The theme's colours in the forms that a canvas takes, and a colour for each name.

import { element, part } from "./dom.js";

/**
 * @typedef {{css: string, pixel: number}} Colour `pixel` is as in image data, without opacity.
 * @typedef {ReturnType<typeof readPalette>} Palette
 */

const NAME_COLOURS = 12;
/** @type {Record<string, string>} */
const TONES = {
  launch: "tl-launch",
  transfer: "tl-move",
  read: "tl-read",
  wait: "tl-wait",
  memory: "tl-memory",
  build: "tl-compile",
  work: "tl-memory",
};

/** Call it again when the theme changes. @param {import("./model.js").Model} model */
export function readPalette({ names }) {
  const probe = part("frame").appendChild(element("i", ""));
  const mixer = /** @type {CanvasRenderingContext2D} */ (
    element("canvas", "").getContext("2d", { willReadFrequently: true })
  );
  /** @type {Map<string, Colour>} */
  const known = new Map();
  /** @param {string} property */
  const colour = (property) => {
    let found = known.get(property);
    if (!found) {
      probe.style.color = `var(--${property})`;
      const css = (mixer.fillStyle = getComputedStyle(probe).color);
      mixer.fillRect(0, 0, 1, 1);
      const [red, green, blue] = mixer.getImageData(0, 0, 1, 1).data;
      known.set(property, (found = { css, pixel: red | (green << 8) | (blue << 16) }));
    }
    return found;
  };
  const properties = nameProperties(names);
  const palette = {
    font: getComputedStyle(probe).fontFamily,
    card: colour("card"),
    page: colour("page"),
    sunken: colour("sunken"),
    line: colour("line"),
    grid: colour("tl-grid"),
    text: colour("text"),
    muted: colour("muted"),
    ink: colour("tl-ink"),
    accent: colour("accent"),
    device: colour("device"),
    host: colour("host"),
    failed: colour("tl-failed"),
    warning: colour("warning"),
    cpu: colour("tl-cpu"),
    counter: colour("tl-counter"),
    names: properties.map(colour),
    /** For elements, which then follow the theme by themselves. */
    nameStyles: properties.map((property) => `var(--${property})`),
  };
  probe.remove();
  return palette;
}

/**
 * Calls and transfers are coloured by their kind. A kernel or a range starts from a hash of its
 * name, and so mostly keeps its colour from run to run; it moves on if that colour is taken.
 * @param {import("./data.js").Name[]} names
 */
function nameProperties(names) {
  const taken = { kernel: new Set(), range: new Set() };
  return names.map(({ group, kind, text }) => {
    if (group === "kernel" || group === "range") {
      if (taken[group].size === NAME_COLOURS) taken[group].clear();
      let slot = hash(text) % NAME_COLOURS;
      while (taken[group].has(slot)) slot = (slot + 1) % NAME_COLOURS;
      taken[group].add(slot);
      return `tl-name-${slot}`;
    }
    const isRead = group === "transfer" && text === "read";
    return TONES[isRead ? "read" : kind || group] ?? "tl-other";
  });
}

/** @param {string} text */
function hash(text) {
  let sum = 0;
  for (let at = 0; at < text.length; at++) sum = (Math.imul(sum, 31) + text.charCodeAt(at)) | 0;
  return sum >>> 0;
}
