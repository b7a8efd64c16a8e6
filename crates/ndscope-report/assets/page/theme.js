// The theme switch. It runs in the head, so that the first picture has the right colours.

export const THEMES = { auto: "◐ Auto", light: "○ Light", dark: "● Dark" };
const STORAGE_KEY = "ndscope-theme";

/** @typedef {keyof typeof THEMES} Theme */

const themes = /** @type {Theme[]} */ (Object.keys(THEMES));
const root = document.documentElement;

/**
 * A browser may deny storage to a page from disk; the choice then lasts as long as the page.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

const stored = withStorage((storage) => storage.getItem(STORAGE_KEY));
let theme = themes.find((it) => it === stored) ?? "auto";

function announce() {
  document.dispatchEvent(new Event("themechange"));
}

/** @param {HTMLElement} button */
function switchOnClick(button) {
  button.textContent = THEMES[theme];
  button.addEventListener("click", () => {
    theme = themes[(themes.indexOf(theme) + 1) % themes.length];
    root.dataset.theme = theme;
    button.textContent = THEMES[theme];
    withStorage((storage) => storage.setItem(STORAGE_KEY, theme));
    announce();
  });
}

root.classList.add("scripted");
root.dataset.theme = theme;
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", announce);
document.addEventListener("DOMContentLoaded", () => {
  switchOnClick(/** @type {HTMLElement} */ (document.getElementById("theme")));
});
