// These parts recur on the staff's screens: a table, a question before a step that is hard to undo, and a comment.

import { ask, button, element, field, paragraph, showSuccess } from "./page.js";

const ROWS_AT_FIRST = 25;

// Make a table. `columns` gives, by heading, the function that makes a row's cell. A long table can be searched.
export function table(name, rows, columns) {
  const makeRow = (row) => {
    const [first, ...others] = Object.values(columns).map((makeCell) => makeCell(row) ?? "–");
    return element("tr", {}, element("th", { scope: "row" }, first), others.map((cell) => element("td", {}, cell)));
  };
  const headings = Object.keys(columns).map((heading) => element("th", { scope: "col" }, heading));
  const body = element("tbody");
  const search = element("input", { type: "search", oninput: () => fill() });
  const showAll = button(`Show all ${rows.length}`, () => {
    limit = Infinity;
    fill();
    frame.focus({ preventScroll: true });
  });
  let limit = ROWS_AT_FIRST;

  function fill() {
    const wanted = search.value.trim().toLowerCase();
    const found = rows.filter((row) => Object.values(row).join(" ").toLowerCase().includes(wanted));
    body.replaceChildren(...found.slice(0, limit).map(makeRow));
    showAll.hidden = found.length <= limit;
  }

  fill();
  const grid = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  const frame = element("div", { className: "frame", tabIndex: 0, role: "region", ariaLabel: name }, grid);
  return element("div", { className: "listing" }, rows.length > ROWS_AT_FIRST && field(`Search: ${name}`, search), frame, showAll);
}

// Show a box with this content and a button for each choice. Resolve to the text of the one pressed, or "" for Escape.
export function showDialog(heading, content, ...choices) {
  const buttons = choices.map((text) => element("button", { value: text }, text));
  const dialog = element(
    "dialog",
    { ariaLabel: heading },
    element("h2", {}, heading),
    content,
    element("form", { method: "dialog", className: "actions" }, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

export async function confirmStep(step, consequence) {
  return (await showDialog(`${step}?`, paragraph(consequence), "Cancel", step)) === step;
}

// Show a comment, with the button that hides it from its author or shows it again.
export function showComment(comment) {
  if (!comment.text) return null;
  const text = element("span", { className: "comment", dir: "auto" }, comment.text);
  const toggle = button("", async () => {
    await ask("adjust", { [comment.is_hidden ? "show" : "hide"]: [comment.id] });
    comment.is_hidden = !comment.is_hidden;
    showSuccess(comment.is_hidden ? "The author will not see this comment." : "The author can see this comment.");
    update();
  });
  function update() {
    toggle.textContent = comment.is_hidden ? "Hidden: show it" : "Hide";
    toggle.ariaLabel = `${toggle.textContent}, comment ${comment.id}`;
    text.classList.toggle("hidden-comment", comment.is_hidden);
  }
  update();
  return [text, toggle];
}

// Return a link to the screen of a piece.
export function linkToPiece(overview, item, text = item) {
  return element("a", { href: `#piece-${overview.positions.get(item)}` }, text);
}
