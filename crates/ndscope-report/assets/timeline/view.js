// The stretch of time that shows, and its glide to the next.

const MIN_LENGTH_NS = 50;
const GLIDE_MS = 140;

export class View {
  from = 0;
  to = 1;
  /** In the page's pixels. */
  width = 1;
  /** Where it will rest. Steps that follow each other add up from here. */
  goal = { from: 0, to: 1 };
  /** @type {{from: number, to: number, began: number} | null} */
  glide = null;

  /** @param {[number, number]} bounds */
  constructor(bounds) {
    this.bounds = bounds;
    this.jump(...bounds);
  }

  get nsPerPixel() {
    return (this.to - this.from) / this.width;
  }

  /** @param {number} ns */
  x(ns) {
    return (ns - this.from) / this.nsPerPixel;
  }

  /** Not further outside than drawing needs. @param {number} ns */
  nearX(ns) {
    return Math.max(-8, Math.min(this.width + 8, this.x(ns)));
  }

  /** @param {number} x */
  time(x) {
    return this.from + x * this.nsPerPixel;
  }

  /** @param {number} from @param {number} to */
  jump(from, to) {
    ({ from: this.from, to: this.to } = this.goal = this.confined(from, to));
    this.glide = null;
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.jump(from, to);
    this.goal = this.confined(from, to);
    // It starts a frame early, so that a stream of wheel events does not keep it at its start.
    this.glide = { from: this.from, to: this.to, began: performance.now() - 16 };
  }

  /** Returns whether it still moves. */
  advance() {
    if (!this.glide) return false;
    const left = Math.max(0, 1 - (performance.now() - this.glide.began) / GLIDE_MS) ** 3;
    this.from = this.goal.from + left * (this.glide.from - this.goal.from);
    this.to = this.goal.to + left * (this.glide.to - this.goal.to);
    if (left === 0) this.glide = null;
    return left > 0;
  }

  /** The time at `x` stays in its place. @param {number} factor Above 1 zooms out. */
  zoom(factor, x = this.width / 2) {
    const [{ from, to }, share] = [this.goal, x / this.width];
    const length = Math.max(MIN_LENGTH_NS, (to - from) * factor);
    const anchor = from + share * (to - from);
    this.show(anchor - share * length, anchor + (1 - share) * length);
  }

  /** @param {number} pixels */
  pan(pixels) {
    const { from, to } = this.goal;
    const ns = ((to - from) * pixels) / this.width;
    this.show(from + ns, to + ns);
  }

  /**
   * Shows a stretch in the middle, where it takes `share` of the width.
   * @type {(...numbers: number[]) => void}
   */
  frame(from, to, share) {
    const margin = (Math.max(to - from, MIN_LENGTH_NS) * (1 / share - 1)) / 2;
    this.show(from - margin, to + margin);
  }

  /** @param {number} from @param {number} to */
  confined(from, to) {
    const [first, last] = this.bounds;
    const length = Math.min(Math.max(to - from, MIN_LENGTH_NS), last - first);
    const start = Math.max(first, Math.min(from, last - length));
    return { from: start, to: start + length };
  }
}
