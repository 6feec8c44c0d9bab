// The step that takes a job's files, and lists each with a menu of what it is.
import { button, element, menu, redraw } from "./dom.js";
import { JOBS, jobFor, readsJudgements } from "./jobs.js";
import { inAppWords, problemBox } from "./messages.js";
import { changeUse, entriesFor, missingFiles, place } from "./placing.js";
import { recogniseFiles } from "./server.js";

// `entries` is changed in place, and `onChange` is then called.
export function filesStep(job, entries, { onChange, openJob }) {
  const input = element("input", { type: "file", multiple: true, hidden: true });
  // The input itself would say that no file is chosen, so a button stands for it.
  const choose = button("Choose files", () => input.click());
  const dropZone = element("div", { className: "drop" }, "Drop your files here, or", choose, input);
  const example = element(
    "div",
    { className: "row" },
    "Or try a simulated example:",
    button(job.example.title, addExample),
  );
  const list = element("ul", { className: "files" });
  const status = element("div", { role: "status" });
  const trouble = element("div", { role: "alert" });
  const advice = element("div", { className: "row" });
  const heading = element("h3", {}, "Your files");
  const node = element(
    "section",
    {},
    heading,
    element("p", {}, job.files),
    dropZone,
    example,
    list,
    status,
    trouble,
    advice,
  );

  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // The same file can then be chosen again.
    addFiles(files);
  };

  async function addFiles(files) {
    status.textContent = "Looking at the files…";
    placeFiles(await recogniseFiles([...files]));
  }

  async function addExample() {
    const response = await fetch(`assets/examples/${job.example.name}`).catch(() => null);
    if (!response?.ok) return update([], ["The server did not send the example. Check that it is still running."]);
    await addFiles([new File([await response.blob()], job.example.name)]);
    list.querySelector("select")?.focus(); // The button that had the focus has gone.
  }

  function placeFiles(recognised) {
    update(place(job, entries, recognised.entries), recognised.problems);
    if (recognised.problems.length) trouble.scrollIntoView({ block: "nearest" });
  }

  function update(notes = [], problems = []) {
    status.replaceChildren(...notes.map((note) => element("p", {}, note)));
    trouble.replaceChildren(problems.length ? problemBox({ message: problems.join("\n") }, job) : "");
    draw();
    onChange();
  }

  function draw() {
    example.hidden = entries.length > 0;
    redraw(list, ...entries.map(fileRow));
    advice.replaceChildren(...adviseOnJob());
  }

  function fileRow(entry) {
    const { name } = entry.file;
    const uses = menu([...Object.entries(job.uses), ["", "Not used"]], entry.use, { ariaLabel: `What ${name} is` });
    uses.onchange = () => update(changeUse(job, entries, entry, uses.value));
    function remove() {
      entries.splice(entries.indexOf(entry), 1);
      update([`'${name}' was removed.`]);
      choose.focus();
    }
    const label = element("div", {}, element("b", {}, name), element("small", {}, remarkOn(entry)));
    return element("li", {}, label, uses, button("Remove", remove, { ariaLabel: `Remove ${name}` }));
  }

  function remarkOn({ use, kind, message, renamedFrom, isMissing }) {
    if (isMissing) return "Choose this file again. The browser kept only its name.";
    if (!use && kind === "term") return `This is a saved term, which “${JOBS.term.title}” opens.`;
    if (!use) return message ? inAppWords(message, job) : "To use this file, say what it is.";
    return renamedFrom ? `Renamed from ${renamedFrom}, since another file has that name.` : "";
  }

  // Say what is still missing, and offer another job if the files suit that better.
  function adviseOnJob() {
    const [main] = entriesFor(entries, "file");
    const isSuited = main && (!readsJudgements(job) || !main.holds || job.suits.includes(main.holds));
    if (isSuited || !entries.length || missingFiles(entries).length) return [];
    const missing = main ? `'${main.file.name}' holds ${main.holds}.` : missingInput(job);
    const other = jobFor(main ? [main] : entries);
    const isKnown = entries.some(({ kind }) => ["export", "answers", "roster", "term"].includes(kind));
    if (JOBS[other] === job || !isKnown) return [missing];
    const wanted = entries.filter(({ use }) => use || !main).map((entry) => ({ ...entry, use: "" }));
    return [missing, button(`${JOBS[other].title} instead`, () => openJob(other, { entries: wanted, problems: [] }))];
  }

  draw();
  return { node, addFiles, placeFiles };
}

const missingInput = (job) => `This job still needs a file that is marked “${job.uses.file}”.`;

// Say why the job cannot run with these files, or return "" if it can.
export function whyNotReady(job, entries) {
  const names = missingFiles(entries).map(({ file }) => `'${file.name}'`);
  if (names.length) return `Choose ${names.join(", ")} again.`;
  return entriesFor(entries, "file").length ? "" : missingInput(job);
}
