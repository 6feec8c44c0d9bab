// One case at a time: showing it, and sending the reviewer's decision.

import { $, element, selectedSpan, showSource } from "./source.js";

const POLL_MS = 5000;
const SLOW_MS = 500;
const PATIENCE_MS = 30000;
const MAX_LABELS = 40;
const KEYS = {
  0: "empty", x: "no-row", s: "skip", u: "undo", l: "again", y: "confirm", escape: "cancel",
  z: "zoom", "+": "larger", "=": "larger", "-": "smaller", pageup: "page-back", pagedown: "page-on",
};
let current = null;
let latest = null; // The decision that an undo takes back.
let busy = false;
let withSkipped = false;
let poll = null;

// `confirmation` is a label and what to do if the reviewer agrees.
function say(text, isAlert = false, confirmation = null) {
  $("notice").textContent = text;
  $("notice").parentElement.className = isAlert ? "alert" : "";
  $("confirming").hidden = !confirmation;
  if (confirmation) [$("confirm").lastChild.textContent, $("confirm").onclick] = confirmation;
}

// The next case appears only once the server has stored the decision. Any step can safely be sent again.
async function send(action, body = {}, note = "") {
  if (busy) return;
  busy = true;
  clearTimeout(poll);
  const slow = setTimeout(() => {
    document.body.className = "slow";
    say("Waiting for the server…");
  }, SLOW_MS);
  try {
    const reply = await fetch(action, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ case: current?.id, skipped: withSkipped, ...body }),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (reply.status === 409) {
      $("correction").blur();
      say(await reply.text(), true, ["Save it anyway", () => send(action, { ...body, anyway: true }, note)]);
    } else if (!reply.ok) {
      say(`${await reply.text()}${action === "next" ? "" : " Nothing was saved."}`, true);
    } else {
      const view = await reply.json();
      const isQuiet = action === "next" && !view.case && !document.body.className && !$("notice").parentElement.className;
      if (!isQuiet) say(view.notice || note, Boolean(view.notice) && action !== "undo");
      show(view);
    }
  } catch {
    say(`The server cannot be reached.${action === "next" ? "" : " Your last step may not be saved; try it again."}`, true);
  } finally {
    clearTimeout(slow);
    document.body.className = "";
    busy = false;
    if (!current) poll = setTimeout(() => send("next"), POLL_MS);
  }
}

function where() {
  if (current.item !== null) return `item ${current.item}`;
  return `${current.form === "text" ? "word" : "row"} ${current.row}`;
}

function answer(text) {
  const words = current.candidates.find((one) => one.label && one.text === text);
  const marked = words?.pieces.filter(([, isMarked]) => isMarked).map(([piece]) => piece).join(" … ");
  const saved = words ? `“${marked}” as ${words.label}` : text ? `“${text.length > 60 ? `${text.slice(0, 59)}…` : text}”` : "as empty";
  const column = current.columns.length > 1 ? `, ${current.columns[current.column]}` : "";
  send("answer", { text }, text === null ? `Removed ${where()}.` : `Saved ${saved} for ${where()}${column}.`);
}

function show(view) {
  const isSameRest = !current && !view.case; // A poll must not take the focus.
  current = view.case;
  latest = view.latest;
  $("who").textContent = view.reviewer === view.role ? view.role : `${view.reviewer} · ${view.role}`;
  $("progress").textContent = `${view.done} decided (${view.own} by you) · ${view.open} open`;
  $("bar").value = view.done / Math.max(1, view.done + view.open);
  $("case").hidden = $("skip").hidden = !current;
  $("no-row").hidden = current?.form !== "table" || current.row_in_doubt;
  $("empty").hidden = !current || needsValue() || current.candidates.some(({ text }) => !text);
  $("rest").hidden = Boolean(current);
  $("correction").value = "";
  if (!isSameRest) document.activeElement.blur();
  showSource(current);
  if (current) showCase();
  else showRest(view);
}

const needsValue = () => ["labels", "scores"].includes(current.rule?.kind);
const nothing = () => ({ text: "No word here", spans: "No span here" })[current.form] ?? "It is empty";

// A lone empty candidate is no choice, so the question asks what is really in doubt.
function wording() {
  const column = `“${current.columns[current.column]}”`;
  const isBlank = current.candidates.every(({ text }) => !text);
  if (current.form === "text") return ["What does the source say here?", nothing()];
  if (current.form === "spans") return isBlank ? ["Is this text without any span?", "Yes, it has none"] : ["How should the marked words be labelled?", nothing()];
  if (!isBlank) return [`What belongs under ${column}?`, nothing()];
  if (current.row_in_doubt) return [`Does the source have this row, with nothing under ${column}?`, "Yes, it has"];
  return [`Should ${column} be empty?`, "Yes, it is empty"];
}

function showCase() {
  const [question, blank] = wording();
  Object.assign($("case").dataset, { id: current.id, form: current.form });
  $("place").textContent = `${current.document} · ${where()}${current.item === null ? ` of ${current.rows}` : ""}`;
  $("question").textContent = question;
  $("empty").lastChild.textContent = nothing();
  $("passage").hidden = current.form !== "text";
  $("passage").replaceChildren(`${current.before} `, element("span", "?"), ` ${current.after}`);
  $("around").hidden = current.form !== "table" && current.columns.length === 1;
  const header = element("tr");
  header.append(...current.columns.map((name) => element("th", name)));
  $("context").replaceChildren(header, ...current.context.map(contextRow));
  const buttons = current.candidates.map(({ text, pieces, label }, place) => {
    const shown = element("span");
    shown.append(...pieces.map(([piece, differs]) => (differs && !needsValue() ? element("mark", piece) : piece)));
    if (label) shown.append(element("b", `  →  ${label}`));
    return choice(place < 9 ? place + 1 : "·", text ? shown : element("em", blank), text);
  });
  if (current.row_in_doubt) buttons.push(choice("X", element("em", "The source has no such row"), null));
  $("candidates").replaceChildren(...buttons);
  showLabels();
  const asked = $("context").querySelector(".asked");
  $("around").scrollLeft = asked.offsetLeft - ($("around").clientWidth - asked.offsetWidth) / 2;
  $("work").scrollTop = 0;
}

function contextRow(cells, place) {
  const isCurrent = place === current.context_row;
  const row = element("tr", "", isCurrent ? "current" : "beside");
  const cell = (text, column) => (isCurrent && column === current.column ? element("td", "?", "asked") : element("td", text));
  row.append(...cells.map(cell));
  return row;
}

function choice(key, label, text) {
  const button = element("button");
  button.append(element("kbd", key), label);
  button.onclick = () => answer(text);
  return button;
}

// The labels that the annotators used. Of very many, those that match what is being typed.
function showLabels() {
  const { kind, labels = [], scale } = current.rule ?? {};
  $("hint").textContent = {
    labels: "Or choose another label:",
    sets: "Or put the set together from these labels:",
    spans: current.form === "spans" ? "Or select other words in the text, then their label:" : "Write a span as LABEL 4-9.",
    scores: `A number from ${scale?.[0]} to ${scale?.[1]}.`,
  }[kind] ?? "";
  const typed = labels.length > MAX_LABELS ? $("correction").value.split(";").pop().trim().toLowerCase() : "";
  const buttons = labels.filter((label) => label.toLowerCase().includes(typed)).slice(0, MAX_LABELS).map((label) => {
    const button = element("button", label);
    button.onmousedown = (event) => event.preventDefault(); // It would clear the selection.
    button.onclick = () => useLabel(label);
    return button;
  });
  $("labels").replaceChildren(...buttons);
}

function useLabel(label) {
  const { kind, labels } = current.rule;
  if (kind === "labels") return answer(label);
  const parts = $("correction").value.split(";").map((part) => part.trim());
  if (kind === "sets") {
    const chosen = parts.filter((part) => labels.includes(part));
    $("correction").value = (chosen.includes(label) ? chosen.filter((part) => part !== label) : [...chosen, label]).join("; ");
  } else {
    const [start, end] = selectedSpan() ?? current.stretch ?? [0, 0];
    if (start === end && current.form === "spans") return say("Select the words in the text first.", true);
    $("correction").value = [...parts.filter(Boolean), `${label} ${start}-${end}`].join("; ");
    if (current.title) say(`“${[...current.title].slice(start, end).join("")}” as ${label}. Add another span, or save.`);
  }
  $("correction").focus();
}

function showRest(view) {
  withSkipped = false;
  const isOpen = view.open || view.others_open;
  $("rest-title").textContent = view.skipped ? "Only what you skipped is left for you" : isOpen ? "Nothing for you right now" : "All done";
  $("rest-text").textContent = `Every decision is saved.${isOpen && !view.skipped ? " Cases are still open, and any that become yours will appear here." : ""}`;
  $("again").hidden = !view.skipped;
  $("again").lastChild.textContent = `Look again at what you skipped (${view.skipped})`;
}

function edit() {
  if (!current.rule?.labels.length) $("correction").value ||= current.candidates.find(({ text }) => text)?.text ?? "";
  $("correction").focus();
  $("correction").select();
}

$("correct").onsubmit = (event) => {
  event.preventDefault();
  const text = $("correction").value.trim();
  if (text) answer(text);
  else say(`The box is empty. Type the answer${needsValue() ? "" : `, or choose “${wording()[1]}”`}.`, true);
};
$("correction").oninput = () => current.rule?.labels.length > MAX_LABELS && showLabels();
$("empty").onclick = () => answer("");
$("no-row").onclick = () => say(`No annotator doubts that ${where()} exists. Remove all of it from the final data?`, true, ["Remove the row", () => answer(null)]);
$("cancel").onclick = () => say("");
$("skip").onclick = () => send("skip", {}, `Skipped ${where()}.`);
$("undo").onclick = () => send("undo", { decision: latest });
$("again").onclick = () => {
  withSkipped = true;
  send("next");
};

// The second click of a double-click would land on the next case, and decide it unseen.
$("work").addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.stopPropagation();
  event.preventDefault();
}, true);

// By position where the layout has no Latin letters, or needs Shift for a digit.
function keyOf({ key, code }) {
  const [, digit, letter] = /^(?:Digit(\d)|Key([A-Z]))$/.exec(code) ?? [];
  return (digit ?? (letter && !/^[ -~]$/.test(key) ? letter : key)).toLowerCase();
}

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
  const key = keyOf(event);
  const button = $(KEYS[key]);
  if (button?.offsetParent) button.click();
  else if (!current) return;
  else if (key === "e") edit();
  else if (key === "x" && current.row_in_doubt) answer(null);
  else if (key === "0" && current.candidates.some(({ text }) => !text)) answer("");
  else if (current.candidates[key - 1]) answer(current.candidates[key - 1].text);
  else return;
  event.preventDefault();
});

send("next");
