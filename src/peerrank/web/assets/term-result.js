// Show a graded term: what to download, what to freeze, and the report.
import { element, warningList } from "./dom.js";
import { button } from "./term-controls.js";
import { reword } from "./term-messages.js";
import { titleOf } from "./term-policy.js";
import { addFile, asFile } from "./term-state.js";

const DOWNLOADS = {
  "upload.csv": "Upload file for the gradebook",
  "students.zip": "Students' pages",
  "report.html": "Report",
  "grades.csv": "Grades",
  "owed.csv": "Reviews still owed",
  "held_back.csv": "Reviews held back",
  "changes.csv": "What frozen grades would be",
  "results.zip": "All results",
};

// Return the parts of the result, and the addresses of its files, which the caller revokes once it is gone.
export function resultView({ files, warnings, command }, editor) {
  const names = Object.keys(DOWNLOADS).filter((name) => name in files);
  const urls = new Map(names.map((name) => [name, URL.createObjectURL(asFile({ name, base64: files[name] }))]));
  const links = names.map((name) =>
    element("a", { href: urls.get(name), download: name, className: "download" }, DOWNLOADS[name]),
  );
  const withoutColumn = editor.term.assignments.filter(({ keys }) => !keys.column).map(({ keys }) => keys.name);
  const parts = [
    element("h3", { id: "term-result-title", tabIndex: -1 }, "The term is graded"),
    warningList(warnings.map(reword)),
    element("h3", {}, "Download"),
    withoutColumn.length > 0 &&
      element("p", {}, `The upload file leaves out ${withoutColumn.join(", ")}, for lack of a “Gradebook column”.`),
    element("div", { className: "row" }, ...links),
    ...freezeView(files["grades.csv"], editor),
    element("h3", {}, "The report"),
    element("iframe", { title: "The term's report", sandbox: "allow-scripts", src: urls.get("report.html") }),
    element(
      "details",
      {},
      element("summary", {}, "Repeat this in a terminal"),
      element("p", {}, "Unpack the term's zip, and run this in its folder:"),
      element("pre", { tabIndex: 0 }, command),
    ),
  ];
  return { parts: parts.filter(Boolean), urls: [...urls.values()] };
}

// Return a button for each assignment that is not frozen. It keeps the very grades that are on the screen.
function freezeView(grades, editor) {
  const { term } = editor;
  const buttons = term.assignments
    .filter(({ keys }) => !keys.frozen)
    .map((assignment) => {
      const title = titleOf(assignment, term);
      const freeze = () => {
        const name = `released-${title
          .toLowerCase()
          .replace(/[^\p{L}\p{N}]+/gu, "-")
          .slice(0, 40)}.csv`;
        assignment.keys.frozen = { upload: addFile(term, { name, base64: grades }) };
        editor.changed();
        editor.redraw("term-grade");
        editor.grade();
      };
      return button(`Freeze ${title}`, freeze);
    });
  const frozen = term.assignments.filter(({ keys }) => keys.frozen).map(({ keys }) => keys.name);
  return [
    element("h3", {}, "Freeze what you release"),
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
