// The page is whole without this script, which only sorts, folds, zooms and switches the theme.
"use strict";

function makeButton(text) {
  const button = document.createElement("button");
  button.textContent = text;
  return button;
}

// Unknown figures stay at the bottom in both directions.
function sortBy(body, column, isText, sign) {
  const collator = new Intl.Collator("en", { numeric: true });
  const keyed = Array.from(body.rows, (row) => {
    const cell = row.cells[column];
    return { row, key: isText ? cell.textContent : Number(cell.dataset.v) };
  });
  keyed.sort((a, b) => isText
    ? sign * collator.compare(a.key, b.key)
    : isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) || 0);
  for (const { row } of keyed) {
    body.append(row);
  }
}

function enliven(box) {
  const body = box.querySelector("tbody");
  const headings = box.querySelectorAll("th");
  const count = body.rows.length;
  const atFirst = Number(box.dataset.rows);
  const more = makeButton("");
  let isFolded = count > atFirst + 2;
  const fold = () => {
    Array.from(body.rows).forEach((row, index) => { row.hidden = isFolded && index >= atFirst; });
    more.textContent = isFolded ? `${count - atFirst} more rows` : "Fewer rows";
    more.setAttribute("aria-expanded", !isFolded);
  };
  if (isFolded) {
    more.className = "more";
    more.addEventListener("click", () => { isFolded = !isFolded; fold(); });
    box.querySelector(".scroll").after(more);
    fold();
  }
  if (count < 2) {
    return;
  }
  headings.forEach((heading, column) => {
    heading.replaceChildren(makeButton(heading.textContent));
    heading.addEventListener("click", () => {
      const isText = heading.classList.contains("t");
      const before = heading.getAttribute("aria-sort");
      const ascends = before ? before === "descending" : isText;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
      sortBy(body, column, isText, ascends ? 1 : -1);
      fold();
    });
  });
}

document.querySelectorAll(".table").forEach(enliven);

// A narrow screen shows each timeline whole at first, and enlarges it around a tap.
for (const frame of document.querySelectorAll(".timeline .scroll")) {
  frame.classList.add("fitted");
  frame.addEventListener("click", (event) => {
    const share = (event.clientX - frame.getBoundingClientRect().left) / frame.clientWidth;
    frame.classList.toggle("fitted");
    frame.scrollLeft = share * frame.scrollWidth - frame.clientWidth / 2;
  });
}

// A link to a finding opens it, and paper shows them all.
for (const link of document.querySelectorAll('a[href^="#finding-"]')) {
  link.addEventListener("click", () => document.querySelector(link.hash)?.setAttribute("open", ""));
}
addEventListener("beforeprint", () => document.querySelectorAll(".finding").forEach((one) => { one.open = true; }));

const theme = document.getElementById("theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
});
