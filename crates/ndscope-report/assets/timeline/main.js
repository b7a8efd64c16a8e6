// Starts the timeline when it first shows, so that the other views do not wait for its data.

import { App } from "./app.js";
import { listenToControls } from "./controls.js";
import { unpack } from "./data.js";
import { part } from "./dom.js";
import { showJobBar } from "./job-bar.js";
import { buildModel } from "./model.js";
import { listenToPointer } from "./pointer.js";

async function start() {
  const app = new App(buildModel(await unpack()));
  showJobBar(app);
  listenToPointer(app);
  listenToControls(app);
  addEventListener("hashchange", ({ newURL }) => app.followAddress(newURL));
  const repaint = () => app.followTheme();
  document.addEventListener("themechange", repaint);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  part("scroller").addEventListener("scroll", () => app.hover(null, null));
  new ResizeObserver(() => app.redraw()).observe(part("scroller"));
  app.followAddress(location.href);
  app.draw();
  part("frame").dataset.ready = "";
}

/** The static picture stands in where a browser is too old. @param {unknown} error */
function giveUp(error) {
  part("frame").hidden = true;
  part("picture").classList.add("tl-needed");
  throw error;
}

const waiting = new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width === 0) return;
  waiting.disconnect();
  start().catch(giveUp);
});
// A trace without events has no frame.
if (part("frame")) waiting.observe(part("frame"));
