// Builds elements. A string always becomes text, and never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** The one element of the frame that has this class. @param {string} name */
export const part = (name) => /** @type {HTMLElement} */ (document.querySelector(`.tl-${name}`));

/**
 * Gives a canvas this size on the page and the screen's resolution, and clears it.
 * @param {string} name @param {number} width @param {number} [height]
 */
export function surface(name, width, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (part(name));
  if (height !== undefined) canvas.style.height = `${height}px`;
  canvas.style.width = `${width}px`;
  const [across, down] = [width, height ?? canvas.clientHeight].map(toDevicePixels);
  if (canvas.width !== across || canvas.height !== down) {
    [canvas.width, canvas.height] = [across, down];
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.imageSmoothingEnabled = false;
  context.textBaseline = "middle";
  return context;
}

/** @param {number} length */
export const toDevicePixels = (length) => Math.max(1, Math.round(length * devicePixelRatio));
