// Sortable, searchable, paged tables over columns of JSON. Text only ever reaches the page through textContent.
"use strict";
const ROWS_A_PAGE = 20;
const FEW_ROWS = 12; // A table with no more rows than this needs no search box.
const ROWS_IN_PRINT = 5000;
const PROSE_CHARACTERS = 36; // A longer cell may wrap.
const PAPER_PIXELS = 680; // A printed table is shrunk to this width.
const collator = new Intl.Collator(undefined, { numeric: true });

// Appends a new element to `parent`, and returns it.
function addElement(tag, parent, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  if (className) child.className = className;
  return child;
}

// Returns the text of a cell. A column of text has null decimals, and -0.00 loses its sign.
function formatCell(column, row) {
  const value = column.values[row];
  if (value === null) return "\u2013";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (column.decimals === null) return String(value);
  return value.toFixed(column.decimals).replace(/^-(?=[0.]*$)/, "");
}

function formatCount(count) {
  return count.toLocaleString("en");
}

// Reads the JSON in a script element. That of a large table is a string, which holds it gzipped and in base64.
async function readJson(script) {
  const content = JSON.parse(script.textContent);
  if (typeof content !== "string") return content;
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Sorts row numbers by a column, upwards if `direction` is 1 and downwards if it is -1. Blanks always come last.
function sortRows(rows, column, direction) {
  const values = column.values;
  const blank = (row) => values[row] === null || values[row] === "";
  const compare = column.decimals === null ? collator.compare : (a, b) => a - b;
  return [...rows].sort((a, b) => blank(a) - blank(b) || direction * compare(values[a], values[b]));
}

// Draws `allRows` of `columns` into `host`. If there is `open`, a click on a row calls it with a box to fill.
function drawTable(host, columns, allRows, open) {
  let ordered = allRows; // These are all the rows, as they are sorted now.
  let matching = allRows; // These are the ones among them that match the search.
  let first = 0; // This is the position in `matching` of the first row in view.
  let pageRows = ROWS_A_PAGE;
  const texts = new Map();
  const controls = addElement("div", host, "", "controls");
  const search = addElement("input", controls);
  Object.assign(search, { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  const count = addElement("span", controls, "", "count");
  const previous = addElement("button", controls, "Previous");
  const next = addElement("button", controls, "Next");
  if (allRows.length <= FEW_ROWS && !open) controls.style.display = "none";
  if (allRows.length <= ROWS_A_PAGE) previous.hidden = next.hidden = true;
  const table = addElement("table", addElement("div", host, "", "scroll"));
  const head = addElement("tr", addElement("thead", table));
  const body = addElement("tbody", table);
  const alignment = (column) => (column.decimals === null ? "" : "number");

  function searchTextOf(row) {
    if (!texts.has(row)) texts.set(row, columns.map((column) => formatCell(column, row)).join("\n").toLowerCase());
    return texts.get(row);
  }

  function applySearch() {
    const wanted = search.value.trim().normalize().toLowerCase();
    matching = wanted ? ordered.filter((row) => searchTextOf(row).includes(wanted)) : ordered;
    showPageFrom(0);
  }

  function toggleDetails(line, row) {
    const wasOpen = line.ariaExpanded === "true";
    line.ariaExpanded = String(!wasOpen);
    if (wasOpen) return line.nextSibling.remove();
    const below = addElement("tr", body, "", "opened");
    line.after(below);
    open(row, addElement("div", Object.assign(addElement("td", below), { colSpan: columns.length })));
  }

  function showPageFrom(start) {
    first = start;
    const rows = matching.slice(first, first + pageRows);
    body.replaceChildren();
    for (const row of rows) {
      const line = addElement("tr", body, "", open ? "opens" : "");
      for (const column of columns) {
        const text = formatCell(column, row);
        addElement("td", line, text, text.length > PROSE_CHARACTERS ? "prose" : alignment(column));
      }
      if (!open) continue;
      Object.assign(line, { tabIndex: 0, ariaExpanded: "false", onclick: () => toggleDetails(line, row) });
      line.onkeydown = (event) => { if (event.key === "Enter") toggleDetails(line, row); };
    }
    const range = `${formatCount(first + 1)}\u2013${formatCount(first + rows.length)}`;
    count.textContent = rows.length ? `${range} of ${formatCount(matching.length)}` : "No rows";
    previous.disabled = first === 0;
    next.disabled = first + ROWS_A_PAGE >= matching.length;
  }

  for (const column of columns) {
    const heading = addElement("th", head, "", alignment(column));
    addElement("button", heading, column.heading);
    heading.onclick = () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of head.children) other.ariaSort = null;
      heading.ariaSort = direction === 1 ? "ascending" : "descending";
      ordered = sortRows(allRows, column, direction);
      applySearch();
    };
  }
  search.oninput = applySearch;
  previous.onclick = () => showPageFrom(first - ROWS_A_PAGE);
  next.onclick = () => showPageFrom(first + ROWS_A_PAGE);
  showPageFrom(0);

  // Paper has no Next button and no scroll bar, so it gets every row, shrunk to fit.
  let firstOnScreen;
  addEventListener("beforeprint", () => {
    firstOnScreen = first;
    pageRows = ROWS_IN_PRINT;
    if (matching.length > ROWS_A_PAGE) showPageFrom(0);
    // The first style lets us measure the least width that the table needs, and the second replaces it.
    table.style.cssText = "width: min-content; font-size: 8pt";
    table.style.cssText = `--fit: ${Math.min(1, PAPER_PIXELS / table.offsetWidth)}`;
  });
  addEventListener("afterprint", () => {
    pageRows = ROWS_A_PAGE;
    if (matching.length > ROWS_A_PAGE) showPageFrom(firstOnScreen);
  });
}

// Returns a function that fills a box with the details of a row.
// The details are the bulk of a large report, so they are not parsed until the first click.
function makeRowOpener(script) {
  let reading;
  return async (row, box) => {
    const details = await (reading ??= readJson(script));
    if (row >= details.opens) return addElement("p", box, "To stay small, this page holds details for earlier rows only.");
    for (const part of details.parts) {
      const rows = [];
      part.owner.forEach((owner, place) => { if (owner === row) rows.push(place); });
      if (part.title && (rows.length || part.notes[row])) addElement("h3", box, part.title);
      if (part.notes[row]) addElement("p", box, part.notes[row]);
      if (rows.length) drawTable(box, part.columns, rows);
    }
  };
}

document.querySelectorAll(".table").forEach(async (host) => {
  const { columns, total } = await readJson(host.querySelector("script.rows"));
  const details = host.querySelector("script.details");
  const rows = [...(columns[0]?.values ?? []).keys()];
  if (rows.length && rows.length < total) {
    const extent = `${formatCount(rows.length)} of ${formatCount(total)}`;
    addElement("p", host, `These are the first ${extent} rows. The CSV file has them all.`);
  }
  drawTable(host, columns, rows, details && makeRowOpener(details));
});
