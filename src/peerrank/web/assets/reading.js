// The step that shows how the judgements were read, and lets the user edit that reading.
import { readingEditor } from "./columns.js";
import { button, element, redraw, warningBox, warningList } from "./dom.js";
import { whyNotReady } from "./files.js";
import { causeOf, counted, describeCounts, inAppWords, problemBox } from "./messages.js";
import { entriesFor } from "./placing.js";
import { readingRequest, refuseHalfPair } from "./requests.js";
import { hasRole, ROLE_OPTIONS } from "./roles.js";
import { request } from "./server.js";
import { capitalise, choiceText, READING_SETTINGS } from "./settings.js";

const MOST_QUESTIONS_SHOWN = 10;
const EDIT_DOES_NOT_FIT = "These files do not have the columns whose roles you set.";

// `state.reading` holds the reading once the user has edited it. Until then, the server finds one for each request.
export function readingStep(job, state, form, { onChange, onRead, onAccept }) {
  const status = element("span", { role: "status", className: "hint" });
  const outcome = element("div", { className: "read-as", ariaLive: "polite" });
  const editor = element("div");
  const restart = button("Undo my changes to the reading", startAgain);
  const heading = element("h3", { tabIndex: -1 }, "How it was read");
  const top = element("div", { className: "step-heading" }, heading, status);
  const node = element(
    "section",
    { hidden: true },
    top,
    outcome,
    editor,
    form.node,
    element("div", { className: "row" }, restart),
  );
  let samples = {};
  let shownReading;
  let pendingReply;
  let isOutdated = false;

  // Read the files as they now stand, and resolve to the reply.
  function read() {
    node.hidden = Boolean(whyNotReady(job, state.files));
    restart.hidden = !state.reading && !READING_SETTINGS.some((name) => name in state.options);
    isOutdated = true;
    if (node.hidden) onRead({}, []);
    else pendingReply ??= readUntilCurrent();
    return pendingReply;
  }

  // An outdated request is left to finish, since cancelling it would make the server start a new worker.
  async function readUntilCurrent() {
    const onProgress = ({ stage }) => (status.textContent = `${stage}…`);
    let reply;
    node.ariaBusy = "true";
    status.textContent = "Reading…";
    while (isOutdated && !node.hidden) {
      isOutdated = false;
      reply = await inspect(readingRequest(state), onProgress);
    }
    pendingReply = undefined;
    node.ariaBusy = "false";
    status.textContent = "";
    if (!node.hidden) show(reply);
    return reply;
  }

  function show(reply) {
    const warnings = reply.warnings ?? [];
    const editDoesNotFit = state.reading && reply.error?.code === "columns_changed";
    if (editDoesNotFit)
      outcome.replaceChildren(warningBox(EDIT_DOES_NOT_FIT, element("p", {}, button("Read them afresh", startAgain))));
    else if (reply.error) outcome.replaceChildren(problemBox(reply.error, job, accept));
    else
      outcome.replaceChildren(
        ...describeJudgements(job, reply),
        warningList(warnings.map((text) => inAppWords(text, job))),
      );
    samples = { ...samples, ...reply.samples };
    // The user's own reading stays on the screen, even while it is incomplete, unless a suggestion has overruled it.
    const isOverruled = !reply.error && ROLE_OPTIONS.some((name) => name in state.options);
    const keepsEdit = state.reading && !isOverruled && !editDoesNotFit;
    showEditor(keepsEdit ? state.reading : reply.reading, reply.reasons);
    onRead(reply, reply.error ? [causeOf(reply.error)] : warnings);
  }

  // Menus that are up to date are left alone, since the user may have one open.
  function showEditor(reading, reasons) {
    if (reading === shownReading) return;
    shownReading = reading;
    const details = { samples, reasons, hasSeveralFiles: entriesFor(state.files, "file").length > 1 };
    redraw(editor, ...(reading ? readingEditor(job, reading, details, () => adopt(reading)) : []));
  }

  // The edited reading now says what each column is, so the options that said so go. Its other options become settings.
  function adopt(reading) {
    const listsQuestions = reading.table.some((table) => hasRole(table, "question"));
    for (const name of ROLE_OPTIONS) {
      if (!(name === "value" && listsQuestions && reading === state.reading)) delete state.options[name];
    }
    Object.assign(state.options, { ...reading.options, ...state.options });
    delete reading.options;
    state.reading = reading;
    onChange();
  }

  function accept(options) {
    heading.focus();
    onAccept(options);
  }

  function startAgain() {
    delete state.reading;
    for (const name of READING_SETTINGS) delete state.options[name];
    heading.focus();
    onChange();
  }

  return { node, read };
}

async function inspect({ files, options }, onProgress) {
  return refuseHalfPair({ options }) ?? request("inspect", { files, options, onProgress });
}

// Return the first judgements in words, and a list of what was used and left out.
function describeJudgements(job, { reading, examples, counts, questions }) {
  const facts = element("dl", { className: "facts" });
  const addFact = (name, value) => facts.append(element("dt", {}, name), element("dd", {}, value));
  const dropped = Object.entries(counts.dropped).map(([reason, count]) => `${count.toLocaleString("en")} (${reason})`);
  if (reading.format !== "table") addFact("Format", choiceText("format", reading.format));
  addFact("Used", describeCounts(counts));
  addFact("Left out", inAppWords(dropped.join(", "), job) || "nothing");
  for (const { question, kind, values } of questions.slice(0, MOST_QUESTIONS_SHOWN)) {
    addFact(question, inAppWords(values.startsWith(kind) ? values : `${kind}: ${values}`, job));
  }
  if (questions.length > MOST_QUESTIONS_SHOWN)
    addFact("And", counted(questions.length - MOST_QUESTIONS_SHOWN, "further question"));
  const sentences = examples.map((example) => element("li", {}, `${capitalise(example)}.`));
  return [
    element("p", {}, "Check that these are right:"),
    element("ul", { className: "examples" }, ...sentences),
    facts,
  ];
}
