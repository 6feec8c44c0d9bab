// The job "Run a term". The page holds the term, and sends all of it with each request, since the server keeps nothing.
import { postTask } from "./client.js";
import { byId, element } from "./dom.js";
import { appealsView, checkAppeals } from "./term-appeals.js";
import { button, filePicker } from "./term-controls.js";
import { goTo, markFields, problemBox, problemsOf, unmarkFields } from "./term-messages.js";
import { assignmentsView, checkLooseFiles, checkPolicy, classView, looseFilesView } from "./term-policy.js";
import { resultView } from "./term-result.js";
import { addFile, asFile, newTerm, openedTerm, readFile, recall, remember, requestOf } from "./term-state.js";

// Build the job in an empty element. Files that are dropped anywhere on the page go to `addFiles`.
export function mountTerm(container) {
  document.head.append(element("link", { rel: "stylesheet", href: new URL("term.css", import.meta.url) }));
  const editor = new TermEditor(container);
  return { addFiles: (files) => editor.addFiles([...files]) };
}

const section = (title, ...children) => element("section", {}, element("h2", {}, title), ...children);
const isPolicy = ({ name }) => /\.toml$/i.test(name);
const isZip = ({ name }) => /\.zip$/i.test(name);

// The term, and what the parts of the form may do with it.
class TermEditor {
  term = recall() ?? newTerm();
  // The AbortController of the latest request, by its purpose.
  #requests = {};
  #resultUrls = [];
  #parts = {
    notice: element("div", { className: "term-notice", role: "status" }),
    loose: element("div"),
    class: element("div"),
    assignments: element("div"),
    appeals: element("div"),
    lists: element("div"),
    stage: element("span", { role: "status" }),
    saved: element("p", { role: "status" }),
    result: element("div", { className: "term-result" }),
  };
  // Problems are listed near what the user just did: gave files, or pressed a button under "Grades".
  #problemAreas = { files: element("div", { role: "alert" }), grades: element("div", { role: "alert" }) };
  #token = element("input", { id: "term-token", type: "password", autocomplete: "off" });
  #signIn = element("p", { hidden: true }, element("label", {}, "This server's token ", this.#token));
  #cancel = button("Cancel", () => this.#requests.grade.abort(), { hidden: true });

  constructor(container) {
    this.container = container;
    container.classList.add("term");
    container.append(...this.#layOut());
    this.redraw();
    container.addEventListener("input", ({ target }) => unmarkFields(target.closest(".term-field") ?? target));
    addEventListener("pagehide", () => remember(this.term));
    addEventListener("beforeunload", (event) => {
      if (!remember(this.term) && !this.term.isSaved) event.preventDefault();
    });
  }

  #layOut() {
    const parts = this.#parts;
    const startAgain = () => this.undoably("Started a new term.", () => (this.term = newTerm()));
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
          filePicker("term-open", "Open a saved term", true, (files) => this.addFiles(files)),
          button("Start a new term", startAgain),
        ),
        element("label", { htmlFor: "term-open", hidden: true }, "Open a saved term"),
        this.#signIn,
        this.#problemAreas.files,
        parts.loose,
      ),
      section("The class", parts.class),
      section("Assignments", parts.assignments),
      section("Appeals", parts.appeals),
      section(
        "Grades",
        element(
          "div",
          { className: "row" },
          button("Grade the term", () => this.grade(), { id: "term-grade", className: "main" }),
          button("Save the term as a zip", () => this.#save()),
          this.#cancel,
          parts.stage,
        ),
        parts.saved,
        this.#problemAreas.grades,
        parts.result,
      ),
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
    const list = (id, entries = []) =>
      element("datalist", { id }, ...entries.map((entry) => new Option(...[entry].flat().reverse())));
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
    const box = problemBox(problems);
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
    this.#requests.grade?.abort();
    this.#parts.result.replaceChildren();
    for (const url of this.#resultUrls.splice(0)) URL.revokeObjectURL(url);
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

  // Open the term among these files, if there is one. Any other files wait for the user to say what they are.
  async addFiles(files) {
    const copies = await this.#readFiles(files, "term-open");
    if (!copies?.length) return;
    this.#clearProblems();
    const candidates = [...copies.filter(isZip).map((zip) => [zip]), ...(copies.some(isPolicy) ? [copies] : [])];
    let loose = copies;
    for (const candidate of candidates) {
      const reply = await this.#post("open", { files: candidate.map(asFile), options: { action: "open" } });
      if (!reply) return;
      if (reply.error?.code === "no_policy") continue;
      if (!reply.form) {
        this.showProblems([{ id: "term-open", place: "Open a saved term", text: reply.error.message }], "files");
        return;
      }
      this.#open(candidate, reply);
      loose = copies.filter((file) => !candidate.includes(file));
      break;
    }
    if (!loose.length) return;
    const ids = loose.map((file) => addFile(this.term, file));
    this.term.loose.push(...ids);
    this.redraw(`term-loose-${ids[0]}`);
  }

  #open(files, reply) {
    const count = reply.form.assignments.length;
    const message = `Opened a term with ${count} ${count === 1 ? "assignment" : "assignments"}.`;
    this.undoably(message, () => (this.term = openedTerm(files, reply.form)));
    this.#takeOffers(reply, this.term.assignments);
    this.redraw();
    if (reply.error) this.showProblems(problemsOf(reply, this), "files");
  }

  // Asking the server

  // Post a request, in place of any earlier one with this purpose. Resolve to the reply, or to null if cancelled.
  async #post(purpose, request, onProgress = () => {}) {
    this.#requests[purpose]?.abort();
    this.#requests[purpose] = new AbortController();
    const { signal } = this.#requests[purpose];
    const reply = await postTask("course", { ...request, signal, onProgress, token: this.#token.value.trim() });
    if (signal.aborted) return null;
    if (reply.error?.code !== "unauthorized") return reply;
    this.#signIn.hidden = false;
    return {
      error: { message: "Enter “This server's token” at the top, and try again. Whoever runs the server has it." },
    };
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
    const reply = await this.#post("look", requestOf(term, "open"));
    if (!reply || term !== this.term) return;
    this.#takeOffers(reply, assignments);
    if (reply.error) this.showProblems(problemsOf(reply, this), "files", { takesFocus: false });
    else this.#problemAreas.files.replaceChildren();
  }

  async grade() {
    this.#requests.look?.abort();
    this.#clearResult();
    this.#clearProblems();
    const problems = [...checkLooseFiles(this.term), ...checkPolicy(this.term), ...checkAppeals(this.term)];
    if (problems.length) return this.showProblems(problems, "grades");

    this.#showStage("Sending…");
    const posted = this.#post("grade", requestOf(this.term, "grade"), ({ stage }) => this.#showStage(`${stage}…`));
    const thisRun = this.#requests.grade;
    const reply = await posted;
    if (thisRun === this.#requests.grade) this.#showStage("");
    if (!reply) return undefined;
    if (reply.error) return this.showProblems(problemsOf(reply, this), "grades");
    this.#takeOffers(reply, this.term.assignments);
    const { parts, urls } = resultView(reply, this);
    this.#resultUrls = urls;
    this.#parts.result.replaceChildren(...parts);
    return goTo("term-result-title");
  }

  #showStage(text) {
    // A screen reader announces every change of this text, so it is set only when it differs.
    if (this.#parts.stage.textContent !== text) this.#parts.stage.textContent = text;
    if (!text && document.activeElement === this.#cancel) goTo("term-grade");
    this.#cancel.hidden = !text;
  }

  // Download the policy and its files. A term that cannot be graded yet can be saved too.
  async #save() {
    if (this.term.loose.length) return this.showProblems(checkLooseFiles(this.term), "grades");
    const sent = JSON.stringify(requestOf(this.term, "save").options.form);
    const reply = await this.#post("save", requestOf(this.term, "save"));
    if (!reply) return undefined;
    if (reply.error) return this.showProblems(problemsOf(reply, this), "grades");
    const href = URL.createObjectURL(asFile({ name: "term.zip", base64: reply.files["term.zip"] }));
    // The date keeps one week's zip from being taken for another's.
    element("a", { href, download: `term-${new Date().toLocaleDateString("sv")}.zip` }).click();
    this.term.isSaved = sent === JSON.stringify(requestOf(this.term, "save").options.form);
    return this.#showWhetherSaved();
  }
}
