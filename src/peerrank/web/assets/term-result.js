// Show a graded term: what to download, what to freeze, and the report.
import { button, element, warningList } from "./dom.js";
import { JOBS } from "./jobs.js";
import { inAppWords } from "./messages.js";
import { downloadLink, reportFrame } from "./result.js";
import { titleOf } from "./term-policy.js";
import { addFile } from "./term-state.js";

const DOWNLOADS = {
  "upload.csv": "Upload file for the gradebook",
  "students.zip": "Students' pages",
  "report.html": "Report",
  "grades.csv": "Grades",
  "owed.csv": "Reviews still owed",
  "held_back.csv": "Reviews held back",
  "changes.csv": "What frozen grades would be",
};

export function resultView({ files, warnings, command }, editor) {
  const names = Object.keys(DOWNLOADS).filter((name) => name in files);
  const links = [...names, "results.zip"].map((name) => downloadLink(files, name, DOWNLOADS[name]));
  const withoutColumn = editor.term.assignments.filter(({ keys }) => !keys.column).map(({ keys }) => keys.name);
  const parts = [
    element("h3", { id: "term-result-title", tabIndex: -1 }, "The term is graded"),
    warningList(warnings.map((warning) => inAppWords(warning, JOBS.term))),
    element("h4", {}, "Download"),
    withoutColumn.length > 0 &&
      element("p", {}, `The upload file leaves out ${withoutColumn.join(", ")}, for lack of a “Gradebook column”.`),
    element("div", { className: "row" }, ...links),
    ...freezeView(files["grades.csv"], editor),
    element("h4", {}, "The report"),
    reportFrame(JOBS.term, files["report.html"]),
    element(
      "details",
      {},
      element("summary", {}, "Repeat this in a terminal"),
      element("p", {}, "Unpack the term's zip, and run this in its folder:"),
      element("pre", { className: "command", tabIndex: 0 }, command),
    ),
  ];
  return parts.filter(Boolean);
}

// Return a button for each assignment that is not frozen. It keeps the very grades that are on the screen.
function freezeView(grades, editor) {
  const { term } = editor;
  const buttons = term.assignments
    .filter(({ keys }) => !keys.frozen)
    .map((assignment) => {
      const title = titleOf(assignment, term);
      const freeze = () => {
        const words = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
        const file = { name: `released-${words.slice(0, 40)}.csv`, base64: grades };
        assignment.keys.frozen = { upload: addFile(term, file) };
        editor.gradeAgain();
      };
      return button(`Freeze ${title}`, freeze);
    });
  const frozen = term.assignments.filter(({ keys }) => keys.frozen).map(({ keys }) => keys.name);
  return [
    element("h4", {}, "Freeze what you release"),
    buttons.length > 0 &&
      element(
        "p",
        {},
        "A late review can move everyone's grade a little. " +
          "Freeze an assignment when you release its grades, and then save the term.",
      ),
    frozen.length > 0 && element("p", {}, `Frozen: ${frozen.join(", ")}.`),
    element("div", { className: "row" }, ...buttons),
  ];
}
