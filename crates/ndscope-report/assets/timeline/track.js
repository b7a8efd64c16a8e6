// Stretches of time that are in order and do not overlap, so that a frame needs to look only at
// about as many of them as it has pixels.

/**
 * The first place from `low` on whose value is at least `wanted`. Near places are found fastest.
 * @param {ArrayLike<number>} rising @param {number} wanted
 */
export function firstAtLeast(rising, wanted, low = 0) {
  let high = low;
  for (let step = 1; high < rising.length && rising[high] < wanted; step *= 2) {
    low = high + 1;
    high += step;
  }
  high = Math.min(high, rising.length);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (rising[middle] < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Track {
  /** @type {number[]} */
  starts = [];
  /** @type {number[]} */
  ends = [];
  /** The span or the bin that each item stands for. @type {number[]} */
  ids = [];
  /** The busy time before each item, and after the last. */
  sums = [0];

  get length() {
    return this.starts.length;
  }

  get end() {
    return this.ends.length ? this.ends[this.ends.length - 1] : -1;
  }

  /**
   * Cuts the last item short if this one overlaps it.
   * @param {number} start @param {number} end @param {number} id
   */
  add(start, end, id, busy = end - start) {
    if (this.end > start) this.ends[this.length - 1] = start;
    this.sums.push(this.sums[this.length] + busy);
    this.starts.push(start);
    this.ends.push(end);
    this.ids.push(id);
  }

  /** Makes the last item hold more. @param {number} end @param {number} busy */
  extend(end, busy) {
    this.ends[this.length - 1] = Math.max(this.end, end);
    this.sums[this.length] += busy;
  }

  /** Joins what overlaps. @param {number} start @param {number} end @param {number} id */
  unite(start, end, id) {
    if (start > this.end) this.add(start, end, id);
    else this.extend(end, Math.max(0, end - this.end));
  }

  /** The share of an item's length that was busy. @param {number} item */
  density(item) {
    const length = this.ends[item] - this.starts[item];
    return length ? Math.min(1, (this.sums[item + 1] - this.sums[item]) / length) : 1;
  }

  /** The part of an item that lies between two times. @type {(...numbers: number[]) => number} */
  overlap(item, from, to) {
    return Math.max(0, Math.min(this.ends[item], to) - Math.max(this.starts[item], from));
  }

  /** The items that reach between two times. @param {number} from @param {number} to */
  between(from, to) {
    const first = firstAtLeast(this.ends, from);
    return { first, end: firstAtLeast(this.starts, to, first) };
  }

  /** @param {number} from @param {number} to */
  touches(from, to) {
    const { first, end } = this.between(from, to);
    return first < end;
  }

  /** @param {number} from @param {number} to */
  busyBetween(from, to) {
    const { first, end } = this.between(from, to);
    let busy = 0;
    for (let item = first; item < end; item++) {
      busy += this.overlap(item, from, to) * this.density(item);
    }
    return busy;
  }

  /**
   * The item nearest to a time, if it is within `reach`.
   * @param {number} at @param {number} reach
   */
  near(at, reach) {
    const after = firstAtLeast(this.ends, at);
    const ahead = after < this.length ? Math.max(0, this.starts[after] - at) : Infinity;
    const behind = after > 0 ? at - this.ends[after - 1] : Infinity;
    if (Math.min(ahead, behind) > reach) return null;
    return ahead <= behind ? after : after - 1;
  }

  /** @param {(id: number) => boolean} isWanted */
  filter(isWanted) {
    const kept = new Track();
    this.ids.forEach((id, item) => {
      if (isWanted(id)) kept.add(this.starts[item], this.ends[item], id);
    });
    return kept;
  }
}
