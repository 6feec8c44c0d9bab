"use strict";
// Every text from the job enters the page through textContent, never as markup.

const POLL_MS = 5000;
const $ = (id) => document.getElementById(id);
let current = null;
let busy = false;
let withSkipped = false;
let sourceKey = null;
let poll = null;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// The next case appears only once the server has stored the decision.
async function send(action, body = {}) {
  if (busy) return;
  busy = true;
  clearTimeout(poll);
  try {
    const reply = await fetch(action, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ case: current?.id, skipped: withSkipped, ...body }),
    });
    if (!reply.ok) throw new Error(await reply.text());
    show(await reply.json());
  } catch (error) {
    const cause = error instanceof TypeError ? "The server cannot be reached." : error.message;
    $("notice").textContent = action === "next" ? cause : `${cause} Your last step may not be saved; try it again.`;
  } finally {
    busy = false;
    if (!current) poll = setTimeout(() => send("next"), POLL_MS);
  }
}

function show(view) {
  current = view.case;
  $("who").textContent = view.reviewer === view.role ? view.role : `${view.reviewer} · ${view.role}`;
  $("progress").textContent = `${view.done} decided (${view.own} by you) · ${view.open} open`;
  $("bar").value = view.done / Math.max(1, view.done + view.open);
  $("notice").textContent = view.notice;
  $("case").hidden = $("skip").hidden = !current;
  $("no-row").hidden = !current || current.item !== null;
  $("rest").hidden = Boolean(current);
  $("correction").value = "";
  document.activeElement.blur();
  showSource();
  if (current) showCase();
  else showRest(view);
}

function showCase() {
  const where = current.item === null ? `row ${current.row} of ${current.rows}` : `item ${current.item}`;
  $("case").dataset.id = current.id;
  $("place").textContent = `${current.document} · ${where}`;
  $("question").textContent = `What belongs under “${current.columns[current.column]}”?`;
  const header = element("tr");
  header.append(...current.columns.map((name) => element("th", name)));
  $("context").replaceChildren(header, ...current.context.map(contextRow));
  const buttons = current.candidates.map((candidate, place) => {
    const label = element("span");
    label.append(...candidate.pieces.map(([text, differs]) => (differs ? element("mark", text) : text)));
    return choice(place < 9 ? place + 1 : "·", candidate.text ? label : element("em", "(empty)"), candidate.text);
  });
  if (current.row_in_doubt) buttons.push(choice("X", element("em", "The source has no such row"), null));
  $("candidates").replaceChildren(...buttons);
}

function contextRow(cells, place) {
  const isCurrent = place === current.context_row;
  const row = element("tr", "", isCurrent ? "current" : "");
  const cell = (text, column) => (isCurrent && column === current.column ? element("td", "?", "asked") : element("td", text));
  row.append(...cells.map(cell));
  return row;
}

function choice(key, label, text) {
  const button = element("button");
  button.append(element("kbd", key), label);
  button.onclick = () => send("answer", { text });
  return button;
}

function showRest(view) {
  withSkipped = false;
  const finished = !view.open && !view.others_open;
  $("rest-title").textContent = finished ? "All done" : "Nothing for you right now";
  $("rest-text").textContent = finished
    ? "Every decision is saved."
    : "Every decision is saved. Cases are still open, and any that become yours will appear here.";
  $("again").hidden = !view.skipped;
  $("again").textContent = `Look again at what you skipped (${view.skipped})`;
}

// The source stays as it is, zoom and scroll included, for as long as the cases come from it.
async function showSource() {
  const shown = current;
  const key = shown?.source?.key ?? shown?.title ?? null;
  $("source").hidden = key === null;
  if (key === sourceKey) return;
  sourceKey = key;
  $("source").replaceChildren();
  if (key === null) return;
  const address = `source/${shown.id}`;
  if (!shown.source) {
    $("source").append(element("pre", shown.title));
  } else if (shown.source.type === "text/plain") {
    const text = element("pre");
    $("source").append(text);
    text.textContent = await fetch(address).then((reply) => reply.text(), () => "The source could not be loaded.");
  } else if (shown.source.type === "application/pdf") {
    $("source").append(Object.assign(element("iframe"), { src: address, title: shown.source.name }));
  } else {
    const image = Object.assign(element("img"), { src: address, alt: `The source, ${shown.source.name}` });
    image.onclick = () => image.classList.toggle("zoomed");
    $("source").append(image);
  }
}

function edit() {
  $("correction").value ||= current.candidates[0]?.text ?? "";
  $("correction").focus();
  $("correction").select();
}

$("correct").onsubmit = (event) => {
  event.preventDefault();
  send("answer", { text: $("correction").value.trim() });
};
$("no-row").onclick = () => send("answer", { text: null });
$("skip").onclick = () => {
  withSkipped = false; // Or the same case would come straight back.
  send("skip");
};
$("undo").onclick = () => send("undo");
$("again").onclick = () => {
  withSkipped = true;
  send("next");
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === $("correction")) {
    if (event.key === "Escape") $("correction").blur();
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      if (!event.repeat) $("correct").requestSubmit();
    }
    return;
  }
  if (event.repeat) return; // A key that is held down must not decide a run of cases unseen.
  // By position as well, since some keyboards need Shift for a digit.
  const key = /^Digit\d$/.test(event.code) ? event.code.slice(-1) : event.key.toLowerCase();
  const button = { u: $("undo"), s: $("skip"), x: $("no-row") }[key];
  if (button && !button.hidden) button.click();
  else if (current && key === "e") edit();
  else if (current?.candidates[key - 1]) $("candidates").children[key - 1].click();
  else return;
  event.preventDefault();
});

send("next");
