// A first click puts the best rows on top, and the next reverses. Empty cells and the floor stay last.
document.addEventListener("click", (event) => {
  const heading = event.target.closest("thead th");
  if (!heading) return;
  const previous = heading.getAttribute("aria-sort");
  const ascending = previous ? previous === "descending" : heading.dataset.better !== "higher";
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const numeric = heading.classList.contains("number");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    return numeric ? cell.dataset.value : cell.textContent;
  };
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [key(first), key(second)];
    if (!a || !b) return !a - !b;
    return (ascending ? 1 : -1) * (numeric ? a - b : collator.compare(a, b));
  });
  for (const row of rows) body.append(row);
});
