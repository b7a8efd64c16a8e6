// Shows one kernel's details at a time, below the table, and its source at its definition.

/** @param {string} selector */
function all(selector) {
  return /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
}

/** @param {Element | null | undefined} link */
function targetOf(link) {
  return document.getElementById(link?.getAttribute("href")?.slice(1) ?? "");
}

/** @param {Element} kernel */
function definitionOf(kernel) {
  return targetOf(kernel.querySelector(".definition"));
}

/** @param {HTMLElement} kernel */
function markRow(kernel) {
  for (const row of all("#kernel-table tbody tr")) {
    row.ariaCurrent = targetOf(row.querySelector("a")) === kernel ? "true" : null;
    const frame = row.ariaCurrent && row.closest(".rows");
    if (!frame) continue;
    const top = row.offsetTop - frame.scrollTop;
    if (top < row.offsetHeight || top + row.offsetHeight > frame.clientHeight) {
      frame.scrollTop = row.offsetTop - frame.clientHeight / 2;
    }
  }
}

/** @param {HTMLElement | null} definition */
function showSource(definition) {
  const CONTEXT_PIXELS = 64;
  for (const source of all("#kernels .source")) source.hidden = !source.contains(definition);
  for (const line of all("#kernels .chosen")) line.classList.remove("chosen");
  const listing = definition?.closest(".listing");
  if (!definition || !listing) return;
  definition.classList.add("chosen");
  listing.scrollTop = definition.offsetTop - CONTEXT_PIXELS;
}

/**
 * Shows the kernel that `target` is, or is the source of; otherwise the one that was shown last.
 * @param {HTMLElement} target
 */
export function showKernel(target) {
  const kernels = all("#kernels .kernel");
  const kernel =
    kernels.find((it) => it === target || definitionOf(it) === target) ??
    kernels.find((it) => !it.hidden);
  if (!kernel) return;
  for (const other of kernels) other.hidden = other !== kernel;
  showSource(definitionOf(kernel));
  markRow(kernel);
}

/** Call it before the view shows: laying out every kernel and source takes seconds. */
export function prepareKernels() {
  for (const part of all("#kernels .kernel, #kernels .source").slice(1)) part.hidden = true;
  document.querySelector("#kernel-table tbody")?.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("tr")?.querySelector("a");
    const kernel = targetOf(link);
    if (!kernel) return;
    // Following the link would scroll the table away.
    event.preventDefault();
    history.replaceState(null, "", `#${kernel.id}`);
    showKernel(kernel);
  });
}
