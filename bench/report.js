// Opens a report's timeline in headless Chromium, moves through it, and prints the times as JSON.
//
//   node bench/report.js PAGE

import { pathToFileURL } from "node:url";
import { launchBrowser } from "../browser/chromium.js";

const LOADS = 5;
/** From the whole run down to single events and back, with a pan at every step. */
const TOUR = ["0", ..."wd".repeat(30), ..."sa".repeat(30)];

/** Runs in the page. Reading a pixel back makes the browser draw what it would put off. */
function timeFrames() {
  const request = window.requestAnimationFrame;
  window.frameTimes = [];
  window.requestAnimationFrame = (callback) =>
    request((now) => {
      const start = performance.now();
      callback(now);
      for (const canvas of document.querySelectorAll(".tl-frame canvas")) {
        canvas.getContext("2d").getImageData(0, 0, 1, 1);
      }
      window.frameTimes.push(performance.now() - start);
    });
  window.afterNextFrame = () => new Promise((done) => request(() => setTimeout(done)));
}

/** Runs in the page. Gives the time from the start of loading until the lanes are on screen. */
async function timeUntilShown() {
  while (!document.querySelector(".tl-frame[data-ready]")) await window.afterNextFrame();
  await window.afterNextFrame();
  return performance.now();
}

async function tour(page) {
  await page.evaluate(() => window.frameTimes.splice(0));
  for (const key of TOUR) {
    await page.keyboard.press(key);
    await page.evaluate(() => window.afterNextFrame());
  }
  return page.evaluate(() => window.frameTimes);
}

const [path, browser] = [process.argv[2], await launchBrowser()];
const times = { shown_ms: [] };
for (let load = 0; load < LOADS; load++) {
  // Without the glide, each key makes one frame.
  const options = { viewport: { width: 1920, height: 1080 }, reducedMotion: "reduce" };
  const page = await browser.newPage(options);
  page.on("pageerror", (error) => {
    throw error;
  });
  await page.addInitScript(timeFrames);
  await page.goto(`${pathToFileURL(path)}#timeline`, { waitUntil: "commit" });
  times.shown_ms.push(await page.evaluate(timeUntilShown));
  if (load === 0) {
    times.frames_ms = await tour(page);
    await page.fill(".tl-search", "e");
    await page.click(".tl-shown");
    times.frames_ms.push(...(await tour(page)));
  }
  await page.close();
}
await browser.close();
console.log(JSON.stringify(times));
