"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

/** Orders two cells' values. Empty ones come last in either direction. */
function compareValues(a, b, sign) {
  const [noA, noB] = [a, b].map((value) => value === null || value === "");
  if (noA || noB) return noA - noB;
  return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
}

/** Marks a heading as the sorted one, and returns 1 for ascending or -1 for descending. */
function toggleSort(heading) {
  const was = heading.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : heading.classList.contains("text");
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  return ascending ? 1 : -1;
}

for (const heading of document.querySelectorAll("table.sortable th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = toggleSort(heading);
    const value = (row) => {
      const cell = row.cells[heading.cellIndex];
      return "sort" in cell.dataset ? Number(cell.dataset.sort) : cell.textContent;
    };
    const rows = [...body.rows].sort((a, b) => compareValues(value(a), value(b), sign));
    for (const row of rows) body.append(row);
  });
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const announceTheme = () => document.dispatchEvent(new Event("themechange"));
prefersDark.addEventListener("change", announceTheme);
document.getElementById("theme").addEventListener("click", () => {
  const settings = document.documentElement.dataset;
  const dark = settings.theme ? settings.theme === "dark" : prefersDark.matches;
  settings.theme = dark ? "light" : "dark";
  announceTheme();
});
