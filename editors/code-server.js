// Runs code-server on the loopback interface, with an extension and a home of its own, and opens
// it in headless Chromium.

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { launchBrowser } from "../browser/chromium.js";

const PATIENCE_MS = 120_000;

/**
 * @param {object} setup
 * @param {string} setup.program code-server's path.
 * @param {string} setup.home An empty folder.
 * @param {string} setup.extension A .vsix.
 * @param {string} setup.workspace
 * @param {object} setup.settings The user's.
 * @param {(page: import("playwright-core").Page) => Promise<void>} use
 */
export async function withCodeServer({ program, home, extension, workspace, settings }, use) {
  const password = randomUUID();
  // Its own Node.js lies beside it.
  const PATH = [dirname(program), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, PASSWORD: password, EXTENSIONS_GALLERY: "{}" };
  const own = ["--user-data-dir", home, "--config", join(home, "config.yaml")];
  mkdirSync(join(home, "User"), { recursive: true });
  writeFileSync(join(home, "User/settings.json"), JSON.stringify(settings));
  execFileSync(program, [...own, "--install-extension", extension], { env });

  const flags = ["--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
  const server = spawn(program, [...own, ...flags, "--disable-proxy"], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  const stop = () => server.pid && server.exitCode === null && process.kill(-server.pid);
  process.once("SIGINT", stop);
  let browser;
  try {
    /** @type {string} */
    const url = await new Promise((resolve, reject) => {
      let log = "";
      server.stdout.on("data", (chunk) => {
        const found = /listening on (http:\S+)\s/.exec((log += chunk));
        if (found) resolve(found[1]);
      });
      ended.then(() => reject(new Error(`code-server has ended:\n${log}`)));
    });
    browser = await launchBrowser();
    const page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    await page.route((it) => !it.href.startsWith(url), (route) => route.abort());
    await page.request.post(`${url}login`, { form: { password } });
    await page.goto(`${url}?folder=${encodeURIComponent(workspace)}`);
    await use(page);
  } finally {
    await browser?.close();
    stop();
    await ended;
  }
}
