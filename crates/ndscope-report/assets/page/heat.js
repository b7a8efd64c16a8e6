// Tints a heat map's source by the figure that the reader chooses.

/** A row's cells before its figures: its number and its source. */
const LEADING_CELLS = 2;

/**
 * @param {Element} map
 * @param {HTMLSelectElement} choice
 */
function tint(map, choice) {
  const column = choice.selectedIndex;
  const headings = map.querySelectorAll("th.figure");
  headings.forEach((it, at) => it.classList.toggle("chosen", at === column));
  const rows = /** @type {NodeListOf<HTMLTableRowElement>} */ (map.querySelectorAll("tr[id]"));
  let [hottest, most] = [rows[0], 0];
  for (const row of rows) {
    const heat = Number(row.cells[LEADING_CELLS + column].style.getPropertyValue("--heat"));
    row.cells[1].style.setProperty("--heat", String(heat));
    if (heat > most) [hottest, most] = [row, heat];
  }

  const link = document.createElement("a");
  [link.href, link.textContent] = [`#${hottest.id}`, `Line ${hottest.cells[0].textContent}`];
  const why = ` has ${choice.options[column].dataset.hottest}.`;
  const verdict = most > 0 ? [link, why] : ["No line stands out."];
  map.querySelector("output")?.replaceChildren(...verdict);
}

/** @param {Element} map */
export function enlivenHeatMap(map) {
  const choice = map.querySelector("select");
  if (!choice) return;
  choice.addEventListener("change", () => tint(map, choice));
  map.querySelectorAll("th.figure").forEach((heading, column) => {
    heading.addEventListener("click", () => {
      choice.selectedIndex = column;
      tint(map, choice);
    });
  });
  tint(map, choice);
}
