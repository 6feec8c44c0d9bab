// The screen of one job: its files, how they were read, its settings, and its result.
import { element } from "./dom.js";
import { settingsForm } from "./fields.js";
import { filesStep, whyNotReady } from "./files.js";
import { readsJudgements } from "./jobs.js";
import { causeOf, problemBox, settingsNamedIn } from "./messages.js";
import { entriesFor } from "./placing.js";
import { readingStep } from "./reading.js";
import { holdsWords, refuseHalfPair, runRequest } from "./requests.js";
import { resultStep } from "./result.js";
import { hasRole, ROLE_OPTIONS } from "./roles.js";
import { runner } from "./running.js";
import { MORE_ABOUT_READING, READING_SETTINGS, SETTINGS } from "./settings.js";

const TYPING_PAUSE_MILLISECONDS = 500;
// These options decide which cells are the columns, so an edited reading cannot outlast a change to them.
const OPTIONS_BEFORE_COLUMNS = ["sheet", "header", "format"];

// Build the screen. `state` holds all the user's choices: the `files`, the `options`, and any edited `reading`.
export function mountJob(container, job, state, { onChange, openJob }) {
  const readingNames = readsJudgements(job) ? READING_SETTINGS : [];
  const taskNames = Object.keys(SETTINGS).filter((name) => !readingNames.includes(name));
  const readingForm = settingsForm(
    job.task,
    { names: readingNames, usual: [], more: MORE_ABOUT_READING, moreTitle: "More about reading it" },
    setOption,
  );
  const taskForm = settingsForm(
    job.task,
    { names: taskNames, usual: job.usual, more: job.more, moreTitle: "More options" },
    setOption,
  );
  const files = filesStep(job, state.files, { onChange: filesChanged, openJob });
  const reading = readingStep(job, state, readingForm, { onChange: readAgain, onRead, onAccept });
  const run = runner(element("button", { className: "main" }, "Run"));
  const trouble = element("div", { role: "alert" });
  const settings = element(
    "form",
    { onsubmit: runJob },
    element("h3", {}, "What you want"),
    taskForm.node,
    run.node,
    trouble,
  );
  const result = resultStep(job);
  // This is the latest reply that says how the files were read.
  let inspection = {};
  let savedReading = entriesFor(state.files, "reading")[0];
  let typingTimer;

  function changed() {
    run.cancel();
    result.markOutdated();
    showForms();
    onChange();
  }

  function showForms() {
    const facts = factsOf(job, state, inspection);
    readingForm.show(facts);
    taskForm.show(facts);
  }

  function revealSettingsIn(messages) {
    const names = settingsNamedIn(messages);
    readingForm.reveal(names);
    taskForm.reveal(names);
  }

  function readAgain() {
    clearTimeout(typingTimer);
    changed();
    if (readsJudgements(job)) reading.read();
  }

  function filesChanged() {
    // A saved reading that has just been added takes over from the edits.
    const [entry] = entriesFor(state.files, "reading");
    if (entry && entry !== savedReading) delete state.reading;
    savedReading = entry;
    trouble.replaceChildren();
    readAgain();
  }

  function setOption(name, value) {
    if (value === undefined) delete state.options[name];
    else state.options[name] = value;
    if (OPTIONS_BEFORE_COLUMNS.includes(name)) delete state.reading;
    changed();
    if (readingNames.includes(name)) {
      clearTimeout(typingTimer);
      typingTimer = setTimeout(reading.read, TYPING_PAUSE_MILLISECONDS);
    }
  }

  function onRead(reply, messages) {
    // A question that is unticked is not read, but must stay on offer.
    const stillOnOffer = state.options.value ? (inspection.questionNames ?? []) : [];
    const questionNames = [...new Set([...stillOnOffer, ...(reply.questions ?? []).map(({ question }) => question)])];
    inspection = { ...(reply.error && inspection), ...reply, questionNames };
    showForms();
    revealSettingsIn(messages);
  }

  // Take up a suggestion. It repeats the reading that was sent, which the page already has.
  function onAccept({ reading: _, ...options }) {
    Object.assign(state.options, options);
    trouble.replaceChildren();
    readAgain();
  }

  async function runJob(event) {
    event.preventDefault();
    const obstacle = whyNotReady(job, state.files);
    if (obstacle) return showError({ message: obstacle });
    if (job.task === "assign" && !state.options.reviews) return showError({ message: "Fill in --reviews." });
    trouble.replaceChildren();
    // Asking for comments names every question, so the questions must be those of the reading as it stands now.
    const questions = state.options.comments ? ((await reading.read()).questions ?? []) : [];
    const request = runRequest(state, questions);
    const reply = refuseHalfPair(request) ?? (await run.start(job.task, request));
    if (reply?.error) showError(reply.error);
    else if (reply) {
      revealSettingsIn(reply.warnings);
      result.show(reply, state);
    }
  }

  function showError(error) {
    function acceptAndRun(options) {
      onAccept(options);
      settings.requestSubmit();
    }
    result.markOutdated();
    revealSettingsIn([causeOf(error)]);
    trouble.replaceChildren(problemBox(error, job, acceptAndRun));
    trouble.scrollIntoView({ block: "nearest" });
  }

  container.append(files.node, reading.node, element("section", {}, settings), result.node);
  readAgain();
  return { addFiles: files.addFiles, placeFiles: files.placeFiles };
}

// Return what is known of the job's files. It decides which settings are shown, and which choices they have.
function factsOf(job, state, { reading, questions = [], questionNames = [], raters = [], models = [], reasons = {} }) {
  const tables = reading?.table ?? [];
  const isPlain = reading?.format === "table";
  const hasRubric = entriesFor(state.files, "rubric").length > 0;
  const [roster] = entriesFor(state.files, readsJudgements(job) ? "roster" : "file");
  const listsQuestions = tables.some((table) => hasRole(table, "question"));
  const withheld = isPlain ? ROLE_OPTIONS.filter((name) => !(name === "value" && listsQuestions)) : [];
  // Some of a platform's fields are read only on request.
  const readOnRequest = Object.keys(reasons).filter((column) => settingsNamedIn([reasons[column]]).includes("value"));
  return {
    options: state.options,
    withheld: hasRubric ? [...withheld, "value"] : withheld,
    isPlatform: Boolean(reading) && !isPlain,
    columns: [...new Set(tables.flatMap((table) => table.columns.map(([name]) => name)))],
    rosterColumns: roster?.columns ?? [],
    questionNames: [...new Set([...questionNames, ...readOnRequest])],
    scoreQuestions: questions.filter(({ kind, aside }) => kind === "scores" && !aside),
    hasComments: questions.some(holdsWords),
    hasRubric,
    raters,
    models,
  };
}
