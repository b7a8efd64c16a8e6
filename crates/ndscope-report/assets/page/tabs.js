// Shows one view at a time. The hash, up to any `?`, names a view or something inside one.

/** Shows the view that the hash asks for, or else the first, and returns what the hash names. */
export function showView() {
  const views = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("main > .view")]);
  const named = document.getElementById(location.hash.slice(1).split("?")[0]);
  const target = named?.closest("main > .view") ? named : views[0];
  const shown = views.find((view) => view.contains(target));
  for (const view of views) view.hidden = view !== shown;
  document.documentElement.classList.add("ready");

  for (const tab of document.querySelectorAll("#bar nav a")) {
    if (tab.getAttribute("href") === `#${shown?.id}`) {
      tab.setAttribute("aria-current", "page");
      tab.scrollIntoView({ block: "nearest", inline: "nearest" });
    } else {
      tab.removeAttribute("aria-current");
    }
  }
  return target;
}
