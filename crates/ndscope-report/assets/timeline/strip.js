// One row of pixels, which is stretched into a lane's bars. Writing pixels costs the same however
// many events there are, and far less than a rectangle for each.

import { element, toDevicePixels } from "./dom.js";
import { firstAtLeast } from "./track.js";

/** Even the shortest event shows this strongly. */
const MIN_OPACITY = 0.6;
/** Items that are wider than this many pixels end in a seam. */
const SEAM_WIDTH = 4;

export class Strip {
  /** @param {number} pageWidth */
  constructor(pageWidth) {
    this.pageWidth = pageWidth;
    this.width = toDevicePixels(pageWidth);
    const canvas = Object.assign(element("canvas", ""), { width: this.width, height: 1 });
    this.context = /** @type {CanvasRenderingContext2D} */ (
      canvas.getContext("2d", { willReadFrequently: true })
    );
    this.image = this.context.createImageData(this.width, 1);
    this.pixels = new Uint32Array(this.image.data.buffer);
    /** The share of each pixel's time that was busy. */
    this.covered = new Float32Array(this.width);
    /** The share of what gave the pixel its colour, or -1. */
    this.most = new Float32Array(this.width).fill(-1);
    this.isEmpty = true;
  }

  /** @type {(...numbers: number[]) => void} */
  fill(left, right, share, pixel) {
    const { covered, most, pixels } = this;
    const end = Math.min(right, this.width);
    for (let column = Math.max(0, left); column < end; column++) {
      covered[column] += share;
      if (share > most[column]) {
        most[column] = share;
        pixels[column] = pixel;
      }
    }
    this.isEmpty = false;
  }

  /**
   * Returns the items that are at least `wide` of the page's pixels.
   * @param {import("./track.js").Track} track @param {{from: number, to: number}} view
   * @param {(id: number) => number} pixelOf
   */
  add(track, { from, to }, pixelOf, wide = Infinity) {
    const { starts, ends, sums, ids, length } = track;
    const scale = this.width / (to - from);
    const wideOnes = [];
    let item = firstAtLeast(ends, from);
    while (item < length && starts[item] <= to) {
      const left = (starts[item] - from) * scale;
      const right = (ends[item] - from) * scale;
      if (right - left >= 1) {
        const end = Math.round(right) - (right - left > SEAM_WIDTH ? 1 : 0);
        this.fill(Math.round(left), end, track.density(item), pixelOf(ids[item]));
        if (right - left >= wide * devicePixelRatio) wideOnes.push(item);
        item++;
        continue;
      }
      const column = Math.max(0, Math.floor(left));
      let next = firstAtLeast(starts, from + (column + 1) / scale, item + 1);
      if (next > item + 1 && (ends[next - 1] - starts[next - 1]) * scale >= 1) next--;
      // The item at the middle of the busy time lends its colour, so long ones do so more often.
      const middle = firstAtLeast(sums, (sums[item] + sums[next]) / 2, item + 1) - 1;
      const pixel = pixelOf(ids[Math.min(middle, next - 1)]);
      this.fill(column, column + 1, (sums[next] - sums[item]) * scale, pixel);
      item = next;
    }
    return wideOnes;
  }

  /**
   * Adds a track's busy time in one colour, without rounding and seams.
   * @param {import("./track.js").Track} track @param {{from: number, to: number}} view
   * @param {number} pixel
   */
  addBusyTime(track, { from, to }, pixel) {
    const { starts, ends, sums, length } = track;
    const step = (to - from) / this.width;
    let item = firstAtLeast(ends, from);
    for (let column = 0; column < this.width && item < length; column++) {
      column = Math.max(column, Math.floor((starts[item] - from) / step));
      const [left, right] = [from + column * step, from + (column + 1) * step];
      const last = Math.max(item, firstAtLeast(starts, right, item) - 1);
      let busy = track.overlap(item, left, right) * track.density(item);
      if (last > item) {
        busy +=
          sums[last] - sums[item + 1] + track.overlap(last, left, right) * track.density(last);
      }
      this.fill(column, column + 1, busy / step, pixel);
      item = ends[last] > right ? last : last + 1;
    }
  }

  /**
   * Draws what was added, and starts afresh.
   * @param {CanvasRenderingContext2D} target @param {number} top @param {number} height
   */
  flush(target, top, height, strength = 1, least = MIN_OPACITY) {
    if (this.isEmpty) return;
    const { covered, most, pixels } = this;
    for (let column = 0; column < this.width; column++) {
      const opacity = most[column] < 0 ? 0 : least + (1 - least) * Math.min(1, covered[column]);
      pixels[column] |= (255 * strength * opacity) << 24;
    }
    this.context.putImageData(this.image, 0, 0);
    target.drawImage(this.context.canvas, 0, top, this.pageWidth, height);
    this.clear();
  }

  clear() {
    this.pixels.fill(0);
    this.covered.fill(0);
    this.most.fill(-1);
    this.isEmpty = true;
  }
}
