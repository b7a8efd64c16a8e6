// Sorts and filters the rows that the page already has.

const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * Blank and unknown cells come last in either direction.
 * @param {HTMLTableSectionElement} body
 * @param {HTMLTableCellElement} header
 */
function sortBy(body, header) {
  const isNumber = header.classList.contains("n");
  const before = header.getAttribute("aria-sort");
  const descends = before ? before === "ascending" : isNumber;
  for (const other of header.parentElement?.children ?? []) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descends ? "descending" : "ascending");

  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: (isNumber ? cell.dataset.key : cell.textContent) ?? "" };
  });
  keyed.sort((a, b) => {
    if (!a.key || !b.key) return Number(!a.key) - Number(!b.key);
    const order = isNumber ? Number(a.key) - Number(b.key) : collator.compare(a.key, b.key);
    return descends ? -order : order;
  });
  body.append(...keyed.map(({ row }) => row));
}

/**
 * Keeps the rows that have every word in their text or in a full name, and says how many.
 * @param {HTMLTableSectionElement} body
 * @param {string} query
 */
function filterBy(body, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  let matches = 0;
  for (const row of body.rows) {
    const named = [...row.cells].filter((cell) => !cell.classList.contains("n"));
    const text = named.map((cell) => `${cell.textContent} ${cell.title}`).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
    if (!row.hidden) matches += 1;
  }
  if (words.length === 0) return `${matches} rows`;
  return matches === 0 ? "No row matches" : `${matches} of ${body.rows.length} rows`;
}

/** @param {Element} frame */
export function enliven(frame) {
  const body = /** @type {HTMLTableSectionElement} */ (frame.querySelector("tbody"));
  for (const header of body.rows.length > 1 ? frame.querySelectorAll("th") : []) {
    // The button is for the keyboard; a click anywhere in the header sorts.
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => sortBy(body, header));
  }
  const [input, output] = [frame.querySelector("input"), frame.querySelector("output")];
  input?.addEventListener("input", () => output?.replaceChildren(filterBy(body, input.value)));
}
