// Sortable, searchable, paged tables over columns of JSON. Text only ever reaches the page through textContent.
"use strict";
const ROWS_A_PAGE = 20;
const FEW_ROWS = 12; // A table with no more rows than this needs no search box.
const ROWS_IN_PRINT = 5000;
const SHORT_CHARACTERS = 20; // A cell with no more characters than this stays on one line.
const WORD_CHARACTERS = 36; // So does a single word of up to this length, such as an email address.
const PAPER_PIXELS = 680; // This much fits between the margins of A4, and of Letter.
const collator = new Intl.Collator(undefined, { numeric: true });

// Appends a new element to `parent`, and returns it.
function addElement(tag, parent, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  if (className) child.className = className;
  return child;
}

// Returns the text of a cell. A column of text has null decimals, and numbers arrive already rounded.
function formatCell(column, row) {
  const value = column.values[row];
  if (value === null) return "\u2013";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (column.decimals === null) return String(value);
  return value.toFixed(column.decimals);
}

function alignmentOf(column) {
  return column.decimals === null ? "" : "number";
}

function mayWrap(text) {
  return text.length > (text.includes(" ") ? SHORT_CHARACTERS : WORD_CHARACTERS);
}

// Appends a row of `columns` to the `body` of a table, and returns it.
function addRow(body, columns, row) {
  const line = addElement("tr", body);
  for (const column of columns) {
    const text = formatCell(column, row);
    // A table's cell ignores limits on its width, so the text has an element of its own.
    addElement("span", addElement("td", line, "", alignmentOf(column)), text, mayWrap(text) ? "prose" : "");
  }
  return line;
}

// Appends a table with plain headings, which browsers repeat on every printed page, and returns its rows.
function addPaperTable(parent, columns, rows) {
  const table = addElement("table", parent);
  const head = addElement("tr", addElement("thead", table));
  for (const column of columns) {
    addElement("span", addElement("th", head, "", alignmentOf(column)), column.heading, mayWrap(column.heading) ? "prose" : "");
  }
  const body = addElement("tbody", table);
  return { table, lines: rows.map((row) => addRow(body, columns, row)) };
}

// Splits the columns into groups that each fit the paper. Every group starts with the first column.
function splitForPaper(paper, columns, rows) {
  const { table } = addPaperTable(paper, columns, rows);
  table.style.width = "min-content";
  const widths = [...table.rows[0].cells].map((heading) => heading.getBoundingClientRect().width);
  table.remove();
  const groups = [[columns[0]]];
  let used = widths[0];
  for (let place = 1; place < columns.length; place++) {
    if (place > 1 && used + widths[place] > PAPER_PIXELS) {
      groups.push([columns[0]]);
      used = widths[0];
    }
    groups.at(-1).push(columns[place]);
    used += widths[place];
  }
  return groups;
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
  const texts = new Map();
  const opened = new Map(); // These are the details of the open rows, which stay open whatever is in view.
  const controls = addElement("div", host, "", "controls");
  const search = addElement("input", controls);
  Object.assign(search, { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  const count = addElement("span", controls, "", "count");
  const previous = addElement("button", controls, "Previous");
  const next = addElement("button", controls, "Next");
  if (allRows.length <= FEW_ROWS) controls.style.display = "none";
  if (allRows.length <= ROWS_A_PAGE) previous.hidden = next.hidden = true;
  const scroller = addElement("div", host, "", "scroll");
  const table = addElement("table", scroller);
  const paper = addElement("div", host, "", "paper");
  const head = addElement("tr", addElement("thead", table));
  const body = addElement("tbody", table);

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
    line.ariaExpanded = String(!opened.has(row));
    if (opened.has(row)) {
      opened.get(row).remove();
      opened.delete(row);
      return;
    }
    const below = addElement("tr", body, "", "opened");
    opened.set(row, below);
    line.after(below);
    open(row, addElement("div", Object.assign(addElement("td", below), { colSpan: columns.length })));
  }

  function addDetailsIfOpen(line, row, nColumns) {
    if (!opened.has(row)) return;
    opened.get(row).firstChild.colSpan = nColumns;
    line.after(opened.get(row));
  }

  function showPageFrom(start) {
    first = start;
    const rows = matching.slice(first, first + ROWS_A_PAGE);
    body.replaceChildren();
    for (const row of rows) {
      const line = addRow(body, columns, row);
      if (!open) continue;
      Object.assign(line, { className: "opens", tabIndex: 0, ariaExpanded: String(opened.has(row)) });
      addDetailsIfOpen(line, row, columns.length);
      line.onclick = () => toggleDetails(line, row);
      line.onkeydown = (event) => { if (event.key === "Enter") toggleDetails(line, row); };
    }
    const range = `${formatCount(first + 1)}\u2013${formatCount(first + rows.length)}`;
    count.textContent = rows.length ? `${range} of ${formatCount(matching.length)}` : "No rows";
    previous.disabled = first === 0;
    next.disabled = first + ROWS_A_PAGE >= matching.length;
  }

  for (const column of columns) {
    const heading = addElement("th", head, "", alignmentOf(column));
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

  // Paper has no Next button and no scroll bar, so it gets every row, and a wide table goes on in further tables.
  addEventListener("beforeprint", () => {
    const rows = matching.slice(0, ROWS_IN_PRINT);
    paper.replaceChildren();
    scroller.hidden = controls.hidden = true;
    if (rows.length < allRows.length) {
      addElement("p", paper, `These are ${formatCount(rows.length)} of the ${formatCount(allRows.length)} rows.`, "count");
    }
    splitForPaper(paper, columns, rows).forEach((group, number) => {
      if (number > 0) addElement("p", paper, "The same rows, with further columns:", "count");
      const { lines } = addPaperTable(paper, group, rows);
      if (number === 0) rows.forEach((row, place) => addDetailsIfOpen(lines[place], row, group.length));
    });
  });
  addEventListener("afterprint", () => {
    paper.replaceChildren();
    scroller.hidden = controls.hidden = false;
    showPageFrom(first);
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
  if (columns.length) drawTable(host, columns, rows, details && makeRowOpener(details));
});
