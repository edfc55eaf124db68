const search = document.querySelector("[type=search]");

function applyFilters() {
  const words = search.value.trim().toLowerCase();
  const severities = [...document.querySelectorAll(":checked")].map((box) => box.value);
  for (const group of document.querySelectorAll("details")) {
    for (const row of group.querySelectorAll("li")) {
      row.hidden = !`${group.dataset.rule} ${row.textContent}`.toLowerCase().includes(words);
    }
    const hasMatch = group.querySelector("li:not([hidden])");
    group.hidden = !hasMatch || !severities.includes(group.dataset.severity);
    if (words) group.open = true;
  }
  document.querySelector("#nothing").hidden = !!document.querySelector("details:not([hidden])");
}

document.querySelector(".filters").addEventListener("input", applyFilters);
