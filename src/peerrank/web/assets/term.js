// The job "Run a term". The page holds the term, and sends all of it with each request, since the server keeps nothing.
import { button, byId, element, goTo } from "./dom.js";
import { counted } from "./messages.js";
import { downloadLink, revokeDownloads } from "./result.js";
import { runner } from "./running.js";
import { recogniseFiles, request } from "./server.js";
import { appealsView, checkAppeals } from "./term-appeals.js";
import { filePicker } from "./term-controls.js";
import { checkLooseFiles, looseFileId, looseFilesView } from "./term-loose.js";
import { assignmentsView, checkPolicy, classView } from "./term-policy.js";
import { markFields, problemList, problemsOf, unmarkFields } from "./term-problems.js";
import { resultView } from "./term-result.js";
import {
  addFile,
  asFile,
  formOf,
  newTerm,
  openedTerm,
  readFile,
  recallTerm,
  rememberTerm,
  requestOf,
} from "./term-state.js";

// Build the screen in an empty element. Like every job's, it takes files as they are dropped, or once recognised.
export function mountTerm(container) {
  const editor = new TermEditor(container);
  return { addFiles: (files) => editor.addFiles(files), placeFiles: (recognised) => editor.placeFiles(recognised) };
}

const section = (title, ...children) => element("section", {}, element("h3", {}, title), ...children);
const isPolicy = ({ file }) => /\.toml$/i.test(file.name);

// The term, and what the parts of the form may do with it.
class TermEditor {
  term = recallTerm();
  // This numbers the requests of `lookAtFiles`, so that an outdated reply can be told from the latest.
  #latestLook = 0;
  #parts = {
    notice: element("div", { className: "term-notice", role: "status" }),
    loose: element("div"),
    class: element("div"),
    assignments: element("div"),
    appeals: element("div"),
    lists: element("div"),
    looking: element("p", { role: "status" }),
    saved: element("p", { role: "status" }),
    result: element("div", { className: "term-result" }),
  };
  // Problems are listed near what the user just did: gave files, or pressed a button under "Grades".
  #problemAreas = { files: element("div", { role: "alert" }), grades: element("div", { role: "alert" }) };
  #run = runner(
    button("Grade the term", () => this.#grade(), { id: "term-grade", className: "main" }),
    button("Save the term as a zip", () => this.#save()),
  );

  constructor(container) {
    this.container = container;
    container.classList.add("term");
    container.append(...this.#layOut());
    this.redraw();
    container.addEventListener("input", ({ target }) => unmarkFields(target.closest(".term-field") ?? target));
    addEventListener("pagehide", () => rememberTerm(this.term));
    addEventListener("beforeunload", (event) => {
      if (!rememberTerm(this.term) && !this.term.isSaved) event.preventDefault();
    });
  }

  #layOut() {
    const parts = this.#parts;
    const startAgain = () => this.undoably("Started a new term.", () => (this.term = newTerm()));
    // One file can only be meant as the term. Several may be a term and the next files for it.
    const openChosen = (files) => (files.length === 1 ? this.#open(files) : this.addFiles(files));
    return [
      section(
        "Your term",
        element(
          "p",
          {},
          "To begin a term, give its roster below. To go on with one, drop the zip that you saved last time.",
        ),
        element(
          "div",
          { className: "row" },
          filePicker("term-open", "Open a saved term", true, openChosen),
          button("Start a new term", startAgain),
        ),
        element("label", { htmlFor: "term-open", hidden: true }, "Open a saved term"),
        parts.looking,
        this.#problemAreas.files,
        parts.loose,
      ),
      section("The class", parts.class),
      section("Assignments", parts.assignments),
      section("Appeals", parts.appeals),
      section("Grades", this.#run.node, parts.saved, this.#problemAreas.grades, parts.result),
      parts.notice,
      parts.lists,
    ];
  }

  // Drawing

  // Draw the form from the term. The focus goes to the control with this id, or else stays where it was.
  redraw(focusId) {
    const focused = this.container.contains(document.activeElement) && document.activeElement.id;
    this.#parts.class.replaceChildren(...classView(this));
    this.#parts.assignments.replaceChildren(...assignmentsView(this));
    this.redrawNames();
    this.#drawLists();
    this.#showWhetherSaved();
    if (focusId || focused) goTo(focusId ?? focused);
  }

  // Draw the parts whose menus have the assignments' names.
  redrawNames() {
    this.#parts.appeals.replaceChildren(...appealsView(this));
    this.#parts.loose.replaceChildren(...looseFilesView(this));
  }

  // Return the id of a list of suggestions. Each assignment has its own "headings".
  listId(name, assignment) {
    return name === "headings" ? `term-list-${name}-${assignment.id}` : `term-list-${name}`;
  }

  #drawLists() {
    // An entry is a text, or a pair of a value and the words for it, such as a student's id and name.
    const option = (entry) => (Array.isArray(entry) ? new Option(entry[1], entry[0]) : new Option(entry));
    const list = (id, entries = []) => element("datalist", { id }, ...entries.map(option));
    this.#parts.lists.replaceChildren(
      ...Object.entries(this.term.offers).map(([name, entries]) => list(this.listId(name), entries)),
      ...this.term.assignments.map((assignment) => list(this.listId("headings", assignment), assignment.headings)),
    );
  }

  #showWhetherSaved() {
    this.#parts.saved.textContent = this.term.isSaved
      ? "The server keeps nothing. The zip is your record of the term."
      : "You have unsaved changes. The server keeps nothing, so save the term before you close this tab.";
    this.#parts.saved.className = this.term.isSaved ? "" : "term-unsaved";
  }

  showProblems(problems, area, { takesFocus = true } = {}) {
    this.#clearProblems();
    markFields(problems);
    const box = problemList(problems);
    this.#problemAreas[area].append(box);
    if (takesFocus) box.focus();
  }

  #clearProblems() {
    unmarkFields(this.container);
    for (const area of Object.values(this.#problemAreas)) area.replaceChildren();
  }

  // Changing the term

  // Note an edit. A result is shown only beside the choices that made it, and Undo would now take back this edit too.
  changed() {
    this.term.isSaved = false;
    this.#showWhetherSaved();
    this.#parts.notice.replaceChildren();
    this.#clearResult();
  }

  #clearResult() {
    this.#run.cancel();
    revokeDownloads(this.#parts.result);
    this.#parts.result.replaceChildren();
  }

  // Make a change that takes something away, say so, and offer to take it back.
  undoably(message, change) {
    const before = structuredClone(this.term);
    const focusedId = document.activeElement.id;
    this.changed();
    change();
    this.#clearProblems();
    this.redraw();
    const undo = () => {
      this.changed();
      this.term = before;
      this.#clearProblems();
      this.redraw(focusedId || "term-open");
      this.lookAtFiles();
    };
    const undoButton = button("Undo", undo);
    this.#parts.notice.replaceChildren(element("span", {}, message), undoButton);
    // The button that was pressed may be gone, and then the keyboard would have to start from the top.
    if (document.activeElement === document.body) undoButton.focus({ preventScroll: true });
  }

  async #readFiles(files, id) {
    try {
      return await Promise.all(files.map(readFile));
    } catch (error) {
      this.showProblems([{ id, place: byId(id).labels[0].textContent, text: error.message }], "files");
      return null;
    }
  }

  // Add the files that were chosen in the field with this id. Resolve to their values in the policy, or to null.
  async takeFiles(files, id) {
    const copies = await this.#readFiles(files, id);
    return copies?.map((file) => ({ upload: addFile(this.term, file) })) ?? null;
  }

  async addFiles(files) {
    this.#parts.looking.textContent = "Looking at the files…";
    const recognised = await recogniseFiles(files);
    this.#parts.looking.textContent = "";
    await this.placeFiles(recognised);
  }

  // Open the term among these recognised files, if there is one. The others wait for the user to say what they are.
  async placeFiles({ entries, problems }) {
    const terms = entries.filter(({ kind }) => kind === "term");
    // A policy needs the files that came with it, whereas a zip holds its own.
    const toOpen = terms.some(isPolicy) ? entries : terms;
    if (terms.length > 1 && !terms.every(isPolicy)) {
      const names = terms.map(({ file }) => `'${file.name}'`).join(" and ");
      this.showProblems([{ text: `${names} each hold a term. Open one at a time.` }], "files");
      return;
    }
    this.#clearProblems();
    if (toOpen.length) await this.#open(toOpen.map(({ file }) => file));
    await this.#addLooseFiles(entries.filter((entry) => !toOpen.includes(entry)));
    const unrecognised = problems.map((text) => ({ text }));
    if (unrecognised.length) this.showProblems(unrecognised, "files");
  }

  async #addLooseFiles(entries) {
    const files = entries.map(({ file }) => file);
    const uploads = await this.takeFiles(files, "term-open");
    if (!uploads?.length) return;
    const added = entries.map(({ kind, message }, position) => ({ ...uploads[position], kind, message }));
    this.term.loose.push(...added);
    this.redraw(looseFileId(added[0]));
  }

  // Asking the server

  // Open a term's zip, or a policy and its files, in place of the present term.
  async #open(files) {
    const copies = await this.#readFiles(files, "term-open");
    if (!copies) return;
    const reply = await request("course", { files: copies.map(asFile), options: { action: "open" } });
    if (!reply.form) {
      const [problem] = problemsOf(reply, this);
      this.showProblems([{ ...problem, id: "term-open", place: "Open a saved term" }], "files");
      return;
    }
    const opened = openedTerm(copies, reply.form);
    // Files that were dropped before the zip still wait for their places.
    opened.loose = this.term.loose.map(({ upload, kind, message }) => ({
      upload: addFile(opened, this.term.files[upload]),
      kind,
      message,
    }));
    const message = `Opened a term with ${counted(opened.assignments.length, "assignment")}.`;
    this.undoably(message, () => (this.term = opened));
    this.#takeOffers(reply, opened.assignments);
    if (reply.error) this.showProblems(problemsOf(reply, this), "files");
  }

  #takeOffers({ students = this.term.offers.students, rosterHeadings, gradeHeadings, headings = [] }, assignments) {
    this.term.offers = { students, rosterHeadings, gradeHeadings };
    for (const [position, assignment] of assignments.entries()) assignment.headings = headings[position];
    this.#drawLists();
  }

  // Have the server look at the files, so that the fields can offer their columns, and a wrong roster shows at once.
  async lookAtFiles() {
    const { term } = this;
    const assignments = [...term.assignments];
    const look = ++this.#latestLook;
    // An outdated request is left to finish, since cancelling it would make the server start a new worker.
    const reply = await request("course", requestOf(term, "open"));
    if (look !== this.#latestLook || term !== this.term) return;
    this.#takeOffers(reply, assignments);
    if (reply.error) this.showProblems(problemsOf(reply, this), "files", { takesFocus: false });
    else this.#problemAreas.files.replaceChildren();
  }

  // Grade the term after a change that a button in the result or in a message has made.
  gradeAgain() {
    this.changed();
    this.redraw("term-grade");
    this.#grade();
  }

  async #grade() {
    this.#latestLook++;
    this.#clearResult();
    this.#clearProblems();
    const problems = [...checkLooseFiles(this.term), ...checkPolicy(this.term), ...checkAppeals(this.term)];
    if (problems.length) return this.showProblems(problems, "grades");

    const reply = await this.#run.start("course", requestOf(this.term, "grade"));
    if (!reply) return undefined;
    if (reply.error) return this.showProblems(problemsOf(reply, this), "grades");
    this.#takeOffers(reply, this.term.assignments);
    this.#parts.result.replaceChildren(...resultView(reply, this));
    return goTo("term-result-title");
  }

  // Download the policy and its files. A term that cannot be graded yet can be saved too.
  async #save() {
    if (this.term.loose.length) return this.showProblems(checkLooseFiles(this.term), "grades");
    const sent = JSON.stringify(formOf(this.term));
    const reply = await request("course", requestOf(this.term, "save"));
    if (reply.error) return this.showProblems(problemsOf(reply, this), "grades");
    const link = downloadLink(reply.files, "term.zip");
    // The date keeps one week's zip from being taken for another's. Swedish writes it as 2030-02-15.
    link.download = `term-${new Date().toLocaleDateString("sv")}.zip`;
    link.click();
    // The user may have edited the term while the zip was being made.
    this.term.isSaved = sent === JSON.stringify(formOf(this.term));
    return this.#showWhetherSaved();
  }
}
