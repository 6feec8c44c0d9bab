// This script shows one case at a time, and sends the reviewer's decision to the server.
// The server answers every step with a view, which review/view.py builds.

import { $, element } from "./dom.js";
import { showSource } from "./source.js";
import { drawSpan, listDrawn, startDrawing } from "./spans.js";

const POLL_MS = 5000; // Without a case, the page asks for one this often.
const SLOW_MS = 500; // After this long, the page says that it is waiting.
const TIMEOUT_MS = 30000;
const MAX_LABEL_BUTTONS = 40;
const MAX_QUOTED_CHARACTERS = 60;
const UNUSUAL_ANSWER = 409; // The status with which the server asks for a confirmation.

// Each of these keys clicks the button with that id, if the button is visible.
const BUTTON_KEYS = {
  0: "empty",
  x: "no-row",
  s: "skip",
  u: "undo",
  l: "again",
  y: "confirm",
  escape: "cancel",
  z: "zoom",
  "+": "larger",
  "=": "larger",
  "-": "smaller",
  pageup: "page-back",
  pagedown: "page-on",
};

let currentCase = null;
let latestDecision = null; // This is the id of the decision that an undo takes back.
let isSending = false;
let isRevisitingSkips = false;
let pollTimer = null;
let typedWhileSending = false;

// The functions below show notices in the footer.

function showNotice(text, isAlert = false) {
  $("notice").textContent = text;
  $("notice").parentElement.className = isAlert ? "alert" : "";
  $("confirming").hidden = true;
}

function showAlert(text) {
  showNotice(text, true);
}

function askToConfirm(question, buttonLabel, onConfirm) {
  showAlert(question);
  $("confirming").hidden = false;
  $("confirm").lastChild.textContent = buttonLabel;
  $("confirm").onclick = onConfirm;
}

// The functions below talk to the server.

// Send a step. The next case appears only once the server has stored the decision, and any step can safely be sent
// again. `successNote` is shown unless the server has a notice of its own.
async function send(action, body = {}, successNote = "") {
  if (isSending) return;
  isSending = true;
  typedWhileSending = false;
  clearTimeout(pollTimer);
  const slowTimer = setTimeout(() => {
    document.body.className = "slow";
    showNotice("Waiting for the server…");
  }, SLOW_MS);
  const changesData = action !== "next";
  try {
    const reply = await fetch(action, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ case: currentCase?.id, skipped: isRevisitingSkips, ...body }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (reply.status === UNUSUAL_ANSWER) {
      askToConfirm(await reply.text(), "Save it anyway", () => saveCorrection({ anyway: true }));
    } else if (!reply.ok) {
      const cause = await reply.text();
      showAlert(changesData ? `${cause} Nothing was saved.` : cause);
    } else {
      receiveView(await reply.json(), action, successNote);
    }
  } catch {
    const advice = changesData ? " Your last step may not be saved; try it again." : "";
    showAlert(`The server cannot be reached.${advice}`);
  } finally {
    clearTimeout(slowTimer);
    document.body.className = "";
    isSending = false;
    if (!currentCase) pollTimer = setTimeout(() => send("next"), POLL_MS);
  }
}

function receiveView(view, action, successNote) {
  // A poll that brings no case leaves the last notice standing, unless that told of a delay or an error.
  const isEmptyPoll = action === "next" && !view.case;
  const showsTrouble = document.body.className === "slow" || $("notice").parentElement.className === "alert";
  if (!isEmptyPoll || showsTrouble) {
    const isRefusal = Boolean(view.notice) && action !== "undo";
    showNotice(view.notice || successNote, isRefusal);
  }
  showView(view);
}

// Send an answer to the current case. Null says that the source has no such row.
function sendAnswer(text, { description, anyway = false } = {}) {
  if (text === null) {
    send("answer", { text }, `Removed ${describePlace()}.`);
    return;
  }
  const { columns, column } = currentCase;
  const place = columns.length > 1 ? `${describePlace()}, ${columns[column]}` : describePlace();
  send("answer", { text, anyway }, `Saved ${description ?? describeAnswer(text)} for ${place}.`);
}

// The functions below put the current case into words.

function describePlace() {
  if (currentCase.item !== null) return `item ${currentCase.item}`;
  const unit = currentCase.form === "text" ? "word" : "row";
  return `${unit} ${currentCase.row}`;
}

function describeAnswer(text) {
  const span = currentCase.candidates.find((candidate) => candidate.label && candidate.text === text);
  if (span) {
    const words = span.pieces.filter(([, isHighlighted]) => isHighlighted).map(([piece]) => piece);
    return `“${words.join(" … ")}” as ${span.label}`;
  }
  if (!text) return "as empty";
  if (text.length > MAX_QUOTED_CHARACTERS) return `“${text.slice(0, MAX_QUOTED_CHARACTERS - 1)}…”`;
  return `“${text}”`;
}

// Tell whether the field takes a label or a score, and so cannot be empty.
function needsValue() {
  return ["labels", "scores"].includes(currentCase.rule?.kind);
}

// Tell whether the answers are numbers. A digit's key then means that digit, and never a candidate's place in the list.
function takesNumbers() {
  const { rule } = currentCase;
  if (!rule || rule.kind === "spans") return false;
  return rule.kind === "scores" || rule.labels.some((label) => /^-?[\d.]+$/.test(label));
}

// Return the possible answers if each is a single digit, so that one key can give it. Otherwise return none.
function listDigitAnswers() {
  const { rule } = currentCase;
  if (rule?.kind === "labels") return rule.labels.every((label) => /^\d$/.test(label)) ? rule.labels : [];
  if (rule?.kind !== "scores" || !rule.is_whole) return [];
  const [low, high] = rule.scale;
  return low >= 0 && high <= 9 ? [..."0123456789"].filter((digit) => low <= digit && digit <= high) : [];
}

function hasEmptyCandidate() {
  return currentCase.candidates.some(({ text }) => !text);
}

function describeEmptyAnswer() {
  if (currentCase.form === "text") return "No word here";
  if (currentCase.form === "spans") return "No span here";
  return "It is empty";
}

// Return the question, and the label of an empty candidate. A lone empty candidate is no choice, so the question then
// asks what is really in doubt.
function wordQuestion() {
  const column = `“${currentCase.columns[currentCase.column]}”`;
  const isOnlyEmpty = currentCase.candidates.every(({ text }) => !text);
  const emptyLabel = describeEmptyAnswer();
  if (currentCase.form === "text") return { question: "What does the source say here?", emptyLabel };
  if (currentCase.form === "spans") {
    if (isOnlyEmpty) return { question: "Is this text without any span?", emptyLabel: "Yes, it has none" };
    return { question: "How should the marked words be labelled?", emptyLabel };
  }
  if (!isOnlyEmpty) return { question: `What belongs under ${column}?`, emptyLabel };
  if (currentCase.row_in_doubt) {
    return { question: `Does the source have this row, with nothing under ${column}?`, emptyLabel: "Yes, it has" };
  }
  return { question: `Should ${column} be empty?`, emptyLabel: "Yes, it is empty" };
}

// The functions below draw a view.

function showView(view) {
  const isStillWaiting = !currentCase && !view.case;
  currentCase = view.case;
  latestDecision = view.latest;
  $("who").textContent = view.reviewer === view.role ? view.role : `${view.reviewer} · ${view.role}`;
  $("progress").textContent = `${view.done} decided (${view.own} by you) · ${view.open} open`;
  $("bar").value = view.done / Math.max(1, view.done + view.open);
  $("case").hidden = !currentCase;
  $("skip").hidden = !currentCase;
  $("rest").hidden = Boolean(currentCase);
  // These two buttons are left out where one of the candidates already says the same.
  $("no-row").hidden = currentCase?.form !== "table" || currentCase.row_in_doubt;
  $("empty").hidden = !currentCase || needsValue() || hasEmptyCandidate();
  $("correction").value = "";
  startDrawing(currentCase);
  // A poll must not take the focus away. Nor must a late reply, or the rest of the typing would act as shortcuts.
  if (!isStillWaiting && !typedWhileSending) document.activeElement.blur();
  showSource(currentCase);
  if (currentCase) showCase();
  else showNoCase(view);
}

function showCase() {
  const { question, emptyLabel } = wordQuestion();
  Object.assign($("case").dataset, { id: currentCase.id, form: currentCase.form });
  const outOf = currentCase.item === null ? ` of ${currentCase.rows}` : "";
  $("place").textContent = `${currentCase.document} · ${describePlace()}${outOf}`;
  $("question").textContent = question;
  $("empty").lastChild.textContent = describeEmptyAnswer();
  $("empty").firstChild.hidden = takesNumbers();
  $("correction").placeholder = currentCase.form === "spans" ? "LABEL: words" : "";
  showContext();
  showCandidates(emptyLabel);
  showLabels();
  // A wide table is scrolled so that the field in question is in the middle.
  const asked = $("context").querySelector(".asked");
  $("around").scrollLeft = asked.offsetLeft - ($("around").clientWidth - asked.offsetWidth) / 2;
  $("case").scrollTop = 0;
}

// Show the words or the rows around the field, with a question mark in its place.
function showContext() {
  $("passage").hidden = currentCase.form !== "text";
  $("passage").replaceChildren(`${currentCase.before} `, element("span", "?"), ` ${currentCase.after}`);
  $("around").hidden = currentCase.form !== "table" && currentCase.columns.length === 1;
  const header = element("tr");
  header.append(...currentCase.columns.map((name) => element("th", name)));
  $("context").replaceChildren(header, ...currentCase.context.map(makeContextRow));
}

function makeContextRow(cells, rowNumber) {
  const isCurrent = rowNumber === currentCase.context_row;
  const row = element("tr", "", isCurrent ? "current" : "beside");
  cells.forEach((text, column) => {
    const isAsked = isCurrent && column === currentCase.column;
    row.append(isAsked ? element("td", "?", "asked") : element("td", text));
  });
  return row;
}

function showCandidates(emptyLabel) {
  const buttons = currentCase.candidates.map((candidate, index) => {
    const content = candidate.text ? formatCandidate(candidate) : element("em", emptyLabel);
    return makeAnswerButton(findCandidateKey(candidate, index), content, candidate.text);
  });
  if (currentCase.row_in_doubt) buttons.push(makeAnswerButton("X", element("em", "The source has no such row"), null));
  $("candidates").replaceChildren(...buttons);
}

// Return the key that picks the candidate, or null if it has none.
function findCandidateKey({ text }, index) {
  if (takesNumbers()) return listDigitAnswers().includes(text) ? text : null;
  return index < 9 ? String(index + 1) : null;
}

// Return a candidate's text with its differences highlighted. In a label or a score, single letters mean nothing.
function formatCandidate({ pieces, label }) {
  const content = element("span");
  for (const [piece, isHighlighted] of pieces) {
    content.append(isHighlighted && !needsValue() ? element("mark", piece) : piece);
  }
  if (label) content.append(element("b", `  →  ${label}`));
  return content;
}

function makeAnswerButton(key, content, text) {
  const button = element("button");
  if (key) button.append(element("kbd", key));
  button.append(content);
  button.onclick = () => sendAnswer(text);
  return button;
}

// Show a button for each label that the annotators used. If there are very many, show those that match the typing.
function showLabels() {
  const labels = currentCase.rule?.labels ?? [];
  $("hint").textContent = describeRule();
  let matching = labels;
  if (labels.length > MAX_LABEL_BUTTONS) {
    const typed = $("correction").value.split(";").pop().trim().toLowerCase();
    matching = labels.filter((label) => label.toLowerCase().includes(typed)).slice(0, MAX_LABEL_BUTTONS);
  }
  $("labels").replaceChildren(...matching.map(makeLabelButton));
}

function describeRule() {
  const { rule, form } = currentCase;
  switch (rule?.kind) {
    case "labels":
      return "Or choose another label:";
    case "sets":
      return "Or put the set together from these labels, with a semicolon (;) between them:";
    case "spans":
      if (form !== "spans") return "The export lacks the text, so write a span by its offsets, as LABEL 4-9.";
      return "Or choose a label for the marked words, or for others that you select:";
    case "scores":
      return `${listDigitAnswers().length ? "Press" : "Type"} a number from ${rule.scale[0]} to ${rule.scale[1]}.`;
    default:
      return "";
  }
}

function makeLabelButton(label) {
  const button = element("button", label);
  button.onmousedown = (event) => event.preventDefault(); // A press would clear the selected words.
  button.onclick = () => {
    if (currentCase.rule.kind === "labels") sendAnswer(label);
    else if (currentCase.rule.kind === "sets") toggleLabel(label);
    else addSpan(label);
  };
  return button;
}

function showNoCase(view) {
  isRevisitingSkips = false;
  let title = "All done";
  let text = "Every decision is saved.";
  if (view.skipped) {
    title = "Only what you skipped is left for you";
  } else if (view.open || view.others_open) {
    title = "Nothing for you right now";
    text += " Cases are still open, and any that become yours will appear here.";
  } else if (view.split) {
    title = "Nothing more for you";
    const fields = view.split === 1 ? "1 field stays" : `${view.split} fields stay`;
    text += ` ${fields} undecided until a further person is asked, because the reviewers are evenly divided.`;
  }
  $("rest-title").textContent = title;
  $("rest-text").textContent = text;
  $("again").hidden = !view.skipped;
  $("again").lastChild.textContent = `Look again at what you skipped (${view.skipped})`;
}

// The functions below help to write a correction.

function typedParts() {
  return $("correction").value.split(";").map((part) => part.trim());
}

// Add the label to the set in the box, or take it out if it is there.
function toggleLabel(label) {
  const chosen = typedParts().filter((part) => currentCase.rule.labels.includes(part));
  const toggled = chosen.includes(label) ? chosen.filter((part) => part !== label) : [...chosen, label];
  $("correction").value = toggled.join("; ");
  $("correction").focus();
}

// Draw a span with this label. If the export lacks the text, start the span in the box instead.
function addSpan(label) {
  if (currentCase.form !== "spans") {
    $("correction").value = [...typedParts().filter(Boolean), `${label} `].join("; ");
  } else if (drawSpan(label)) {
    showNotice(`${listDrawn().at(-1).description}. Select words for another span, or save.`);
  } else {
    showAlert("Select the words in the text first.");
    return;
  }
  $("correction").focus();
}

// Move to the box. Free text starts from the first candidate, since most corrections are small.
function startCorrection() {
  const box = $("correction");
  const hasLabels = currentCase.rule?.labels.length > 0;
  if (!hasLabels && !box.value) box.value = currentCase.candidates.find(({ text }) => text)?.text ?? "";
  box.focus();
  box.select();
}

// Send what is in the box now, with any drawn spans. The box gets the focus, so that a refused entry can be typed again.
function saveCorrection({ anyway = false } = {}) {
  $("correction").focus();
  const typed = $("correction").value.trim();
  const parts = listDrawn();
  if (typed) parts.push({ text: typed, description: describeAnswer(typed) });
  if (parts.length) {
    const description = parts.map((part) => part.description).join(" and ");
    sendAnswer(parts.map((part) => part.text).join("; "), { description, anyway });
  } else if (needsValue()) {
    showAlert("The box is empty. Type the answer.");
  } else {
    showAlert(`The box is empty. Type the answer, or choose “${wordQuestion().emptyLabel}”.`);
  }
}

// The functions below handle the keyboard.

// Return the key's name in lower case. It goes by position where the layout has no Latin letters, or needs Shift for a
// digit.
function nameKey({ key, code }) {
  const [, digit, letter] = /^(?:Digit(\d)|Key([A-Z]))$/.exec(code) ?? [];
  if (digit) return digit;
  const isAscii = /^[ -~]$/.test(key);
  return (letter && !isAscii ? letter : key).toLowerCase();
}

// Return what the key does now, or null if it does nothing.
function findShortcut(key) {
  const button = $(BUTTON_KEYS[key]);
  const isVisible = Boolean(button?.offsetParent);
  if (currentCase && takesNumbers() && /^\d$/.test(key)) return () => enterDigit(key);
  if (isVisible) return () => button.click();
  if (!currentCase) return null;
  if (key === "e") return startCorrection;
  if (key === "x" && currentCase.row_in_doubt) return () => sendAnswer(null);
  if (key === "0" && hasEmptyCandidate()) return () => sendAnswer("");
  const candidate = currentCase.candidates[Number(key) - 1];
  return candidate ? () => sendAnswer(candidate.text) : null;
}

// Give the digit as the answer if it can only be a whole one. Otherwise start to type a number with it.
function enterDigit(digit) {
  if (listDigitAnswers().includes(digit)) {
    sendAnswer(digit);
    return;
  }
  $("correction").value += digit;
  $("correction").focus();
}

function handleKeyInBox(event) {
  if (event.key === "Escape") $("correction").blur();
  if (event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    if (!event.repeat) $("correct").requestSubmit();
  }
}

function handleKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === $("correction")) {
    handleKeyInBox(event);
    return;
  }
  if (event.repeat) return; // A key that is held down must not decide a run of cases unseen.
  const shortcut = findShortcut(nameKey(event));
  if (shortcut) {
    shortcut();
    event.preventDefault();
  }
}

// The second click of a double-click would land on the next case, and decide it unseen.
function ignoreSecondClick(event) {
  if (event.detail >= 2 && event.target.closest("button")) {
    event.stopPropagation();
    event.preventDefault();
  }
}

$("correct").onsubmit = (event) => {
  event.preventDefault();
  saveCorrection();
};
$("correction").oninput = () => {
  if (isSending) typedWhileSending = true;
  if (currentCase.rule?.labels.length > MAX_LABEL_BUTTONS) showLabels();
};
$("empty").onclick = () => sendAnswer("");
$("no-row").onclick = () => {
  const question = `No annotator doubts that ${describePlace()} exists. Remove all of it from the final data?`;
  askToConfirm(question, "Remove the row", () => sendAnswer(null));
};
$("cancel").onclick = () => showNotice("");
$("skip").onclick = () => send("skip", {}, `Skipped ${describePlace()}.`);
$("undo").onclick = () => send("undo", { decision: latestDecision });
$("again").onclick = () => {
  isRevisitingSkips = true;
  send("next");
};
$("work").addEventListener("click", ignoreSecondClick, { capture: true });
document.addEventListener("keydown", handleKey);

send("next");
