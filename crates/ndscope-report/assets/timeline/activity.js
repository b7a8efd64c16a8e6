// When each rank's devices worked, in cells of time that all ranks share. A large job has no more
// than this for most of its ranks.

import { Track } from "./track.js";

/**
 * @typedef {import("./model.js").Lane} Lane
 * @typedef {import("./model.js").Model} Model
 * @typedef {import("./palette.js").Colour} Colour
 */

/** Even the least work shows this strongly. */
const MIN_ACTIVITY_OPACITY = 0.3;

/** From 0, for idle, to the grid's `top`. @param {Model} model @param {Lane} lane */
function levelsOf({ grid, levels }, { activity }) {
  if (activity === undefined) return levels.subarray(0, 0);
  return levels.subarray(activity * grid.columns, (activity + 1) * grid.columns);
}

/** The mean of all ranks, where the busiest cell counts as fully busy. @param {Model} model */
export function meanActivity(model) {
  const { start, cell, columns, top } = model.grid;
  const [sums, track] = [new Float64Array(columns), new Track()];
  for (let at = 0; at < model.levels.length; at++) sums[at % columns] += model.levels[at];
  const scale = (cell * columns) / (top * model.levels.length);
  sums.forEach((sum, column) => {
    if (sum > 0) track.add(start + column * cell, start + (column + 1) * cell, -1, sum * scale);
  });
  return track;
}

/** Pictures with a pixel for each cell, which a frame only stretches. */
export class ActivityPictures {
  /** @type {Map<string, OffscreenCanvas>} */
  known = new Map();

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
  }

  /**
   * Draws ranks below each other. Those that share a row of pixels show as their mean.
   * @param {CanvasRenderingContext2D} context @param {import("./view.js").View} view
   * @param {Lane[]} ranks Neighbours in the order of the lanes.
   * @param {Colour} colour @param {number} top @param {number} height
   */
  paint(context, view, ranks, colour, top, height) {
    const { start, cell, columns } = this.model.grid;
    const [from, to] = [view.from, view.to].map((time) =>
      Math.max(0, Math.min(columns, (time - start) / cell)),
    );
    if (from >= to || ranks.length === 0) return;
    const rows = Math.min(ranks.length, height);
    const key = [ranks[0].index, ranks.length, rows, colour.pixel].join();
    let picture = this.known.get(key);
    if (!picture) this.known.set(key, (picture = this.picture(ranks, rows, colour)));
    const [left, right] = [from, to].map((column) => view.x(start + column * cell));
    // Without this, a cell that is narrower than a pixel could vanish.
    context.imageSmoothingEnabled = cell < view.nsPerPixel && (rows === 1 || rows === height);
    context.drawImage(picture, from, 0, to - from, rows, left, top, right - left, height);
    context.imageSmoothingEnabled = false;
  }

  /** @param {Lane[]} ranks @param {number} rows @param {Colour} colour */
  picture(ranks, rows, { pixel }) {
    const { columns, top } = this.model.grid;
    const image = new ImageData(columns, rows);
    const [pixels, sums] = [new Uint32Array(image.data.buffer), new Float32Array(columns)];
    for (let row = 0; row < rows; row++) {
      const edges = [row, row + 1].map((it) => Math.floor((it * ranks.length) / rows));
      const band = ranks.slice(...edges);
      sums.fill(0);
      for (const levels of band.map((rank) => levelsOf(this.model, rank))) {
        for (let column = 0; column < levels.length; column++) sums[column] += levels[column];
      }
      for (let column = 0; column < columns; column++) {
        const share = sums[column] / top / band.length;
        const opacity = share && MIN_ACTIVITY_OPACITY + (1 - MIN_ACTIVITY_OPACITY) * share;
        pixels[row * columns + column] = pixel | ((255 * opacity) << 24);
      }
    }
    const picture = new OffscreenCanvas(columns, rows);
    picture.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
    return picture;
  }
}
