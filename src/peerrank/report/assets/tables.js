// Sortable, searchable, paged tables over columns of JSON. Text only ever reaches the page through textContent.
"use strict";
const ROWS_A_PAGE = 20;
const FEW_ROWS = 12;
const ROWS_IN_PRINT = 5000;
const PROSE_CHARACTERS = 36;
const PAPER_PIXELS = 680;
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

// A large table is a string: its JSON, gzipped, in base64.
async function unpacked(script) {
  const content = JSON.parse(script.textContent);
  if (typeof content !== "string") return content;
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Blanks come last in either direction.
function sorted(rows, column, direction) {
  const values = column.values;
  const blank = (row) => values[row] === null || values[row] === "";
  const compare = column.decimals === null ? collator.compare : (a, b) => a - b;
  return [...rows].sort((a, b) => blank(a) - blank(b) || direction * compare(values[a], values[b]));
}

// Draws `allRows` of `columns` into `host`. If there is `open`, a click on a row calls it with a box to fill.
function drawTable(host, columns, allRows, open) {
  let ordered = allRows, matching = allRows, first = 0, pageRows = ROWS_A_PAGE;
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
    open(row, element("div", Object.assign(element("td", below), { colSpan: columns.length })));
  }

  function turnTo(start) {
    first = start;
    const rows = matching.slice(first, first + pageRows);
    body.replaceChildren();
    for (const row of rows) {
      const line = element("tr", body, "", open ? "opens" : "");
      for (const column of columns) {
        const text = shown(column, row);
        element("td", line, text, text.length > PROSE_CHARACTERS ? "prose" : alignment(column));
      }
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

  // Paper has no Next button and no scroll bar, so it gets every row, shrunk to fit.
  let firstOnScreen;
  addEventListener("beforeprint", () => {
    [firstOnScreen, pageRows] = [first, ROWS_IN_PRINT];
    if (matching.length > ROWS_A_PAGE) turnTo(0);
    table.style.cssText = "width: min-content; font-size: 8pt";
    table.style.cssText = `--fit: ${Math.min(1, PAPER_PIXELS / table.offsetWidth)}`;
  });
  addEventListener("afterprint", () => {
    pageRows = ROWS_A_PAGE;
    if (matching.length > ROWS_A_PAGE) turnTo(firstOnScreen);
  });
}

// The details are the bulk of a large report, so they are parsed at the first click.
function opener(script) {
  let reading;
  return async (row, box) => {
    const details = await (reading ??= unpacked(script));
    if (row >= details.opens) return element("p", box, "To stay small, this page holds details for earlier rows only.");
    if (details.notes[row]) element("p", box, details.notes[row]);
    const rows = [];
    details.owner.forEach((owner, place) => { if (owner === row) rows.push(place); });
    if (rows.length) drawTable(box, details.columns, rows);
  };
}

document.querySelectorAll(".table").forEach(async (host) => {
  const { columns, total } = await unpacked(host.querySelector("script.rows"));
  const details = host.querySelector("script.details");
  const rows = [...(columns[0]?.values ?? []).keys()];
  const [held, all] = [rows.length, total].map((n) => n.toLocaleString("en"));
  if (rows.length && rows.length < total) element("p", host, `These are the first ${held} of ${all} rows. The CSV file has them all.`);
  drawTable(host, columns, rows, details && opener(details));
});
