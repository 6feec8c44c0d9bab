// Sortable, searchable, paged tables over columns of JSON. Text only ever reaches the page through textContent.
"use strict";
const ROWS_A_PAGE = 20;
const FEW_ROWS = 12;
const collator = new Intl.Collator(undefined, { numeric: true });

function element(tag, parent, text = "", className = "") {
  const made = parent.appendChild(document.createElement(tag));
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

function shown(column, row) {
  const value = column.values[row];
  if (value === null) return "\u2013";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (column.decimals === null) return String(value);
  return value.toFixed(column.decimals).replace(/^-(?=[0.]*$)/, "");
}

// Blanks come last in either direction.
function sorted(rows, column, direction) {
  const values = column.values;
  const blank = (row) => values[row] === null || values[row] === "";
  const compare = column.decimals === null ? collator.compare : (a, b) => a - b;
  return [...rows].sort((a, b) => blank(a) - blank(b) || direction * compare(values[a], values[b]));
}

// Draws `allRows` of `columns` into `host`. If there is `open`, a click on a row calls it with a cell to fill.
function drawTable(host, columns, allRows, open) {
  let ordered = allRows, matching = allRows, first = 0;
  const texts = new Map();
  const controls = element("div", host, "", "controls");
  const search = element("input", controls);
  Object.assign(search, { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  const count = element("span", controls, "", "count");
  const previous = element("button", controls, "Previous");
  const next = element("button", controls, "Next");
  if (allRows.length <= FEW_ROWS && !open) controls.style.display = "none";
  if (allRows.length <= ROWS_A_PAGE) previous.hidden = next.hidden = true;
  const table = element("table", element("div", host, "", "scroll"));
  const head = element("tr", element("thead", table));
  const body = element("tbody", table);
  const alignment = (column) => (column.decimals === null ? "" : "number");

  function textOf(row) {
    if (!texts.has(row)) texts.set(row, columns.map((column) => shown(column, row)).join("\n").toLowerCase());
    return texts.get(row);
  }

  function filter() {
    const wanted = search.value.trim().normalize().toLowerCase();
    matching = wanted ? ordered.filter((row) => textOf(row).includes(wanted)) : ordered;
    turnTo(0);
  }

  function toggle(line, row) {
    const wasOpen = line.ariaExpanded === "true";
    line.ariaExpanded = String(!wasOpen);
    if (wasOpen) return line.nextSibling.remove();
    const below = element("tr", body, "", "opened");
    line.after(below);
    open(row, Object.assign(element("td", below), { colSpan: columns.length }));
  }

  function turnTo(start) {
    first = start;
    const rows = matching.slice(first, first + ROWS_A_PAGE);
    body.replaceChildren();
    for (const row of rows) {
      const line = element("tr", body, "", open ? "opens" : "");
      for (const column of columns) element("td", line, shown(column, row), alignment(column));
      if (!open) continue;
      Object.assign(line, { tabIndex: 0, ariaExpanded: "false", onclick: () => toggle(line, row) });
      line.onkeydown = (event) => { if (event.key === "Enter") toggle(line, row); };
    }
    const [from, to, of] = [first + 1, first + rows.length, matching.length].map((n) => n.toLocaleString("en"));
    count.textContent = rows.length ? `${from}\u2013${to} of ${of}` : "No rows";
    previous.disabled = first === 0;
    next.disabled = first + ROWS_A_PAGE >= matching.length;
  }

  for (const column of columns) {
    const heading = element("th", head, "", alignment(column));
    element("button", heading, column.heading);
    heading.onclick = () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of head.children) other.ariaSort = null;
      heading.ariaSort = direction === 1 ? "ascending" : "descending";
      ordered = sorted(allRows, column, direction);
      filter();
    };
  }
  search.oninput = filter;
  previous.onclick = () => turnTo(first - ROWS_A_PAGE);
  next.onclick = () => turnTo(first + ROWS_A_PAGE);
  turnTo(0);
}

// The details are the bulk of a large report, so they are parsed at the first click.
function opener(script) {
  let details;
  return (row, cell) => {
    details ??= JSON.parse(script.textContent);
    if (details.notes[row]) element("p", cell, details.notes[row]);
    const rows = [];
    details.owner.forEach((owner, place) => { if (owner === row) rows.push(place); });
    if (rows.length) drawTable(cell, details.columns, rows);
  };
}

for (const host of document.querySelectorAll(".table")) {
  const { columns } = JSON.parse(host.querySelector("script.rows").textContent);
  const details = host.querySelector("script.details");
  drawTable(host, columns, [...(columns[0]?.values ?? []).keys()], details && opener(details));
}
