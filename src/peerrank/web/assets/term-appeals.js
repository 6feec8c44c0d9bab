// The list of appeals, each of which is a row of the file of overrides.
//
// An appeal is { id, row, values, isEdited }. `row` is as it was stored, and goes back unchanged until it is edited.
import { button, element } from "./dom.js";
import { parseNumber } from "./numbers.js";
import { faultOf, labelled } from "./term-controls.js";

const DECISIONS = [
  ["", "Choose"],
  ["change", "Add or take off points"],
  ["grade", "Give a new grade"],
  ["work", "Mark the work again, and keep the mark for reviewing"],
  ["excused", "Excuse the student"],
];
// These decisions take a mark, which stands in the column of that name.
const MARK_LABELS = { grade: "New grade", change: "Points to add", work: "New mark for the work" };
const MARK_WITH_MAXIMUM = /^([+-]?[\d.]+)\s*(?:\/|of)\s*([\d.]+)$/;

export function appealOf(row, id) {
  const isExcused = /^(excused|ex)$/i.test(row.grade);
  const mark = isExcused ? "" : row.grade || row.change || row.work || "";
  const [, points = mark, outOf] = MARK_WITH_MAXIMUM.exec(mark) ?? [];
  const decision = isExcused ? "excused" : Object.keys(MARK_LABELS).find((column) => row[column]);
  const values = {
    student: row.student || undefined,
    assignment: row.assignment || undefined,
    decision,
    points: points || undefined,
    outOf: outOf && Number(outOf),
    reason: row.reason || undefined,
  };
  return { id, row, values, isEdited: false };
}

// Return an appeal as a row of the file. A mark is written "3 of 20", which no spreadsheet takes for a date.
export function rowOf({ row, values, isEdited }) {
  if (!isEdited) return row;
  const { student = "", assignment = "", decision, points = "", outOf, reason = "" } = values;
  const mark = points && outOf !== undefined ? `${points} of ${outOf}` : points;
  const grade = { grade: mark, excused: "excused" }[decision] ?? "";
  // A file gets the column `work` only once an appeal needs it.
  const work = decision === "work" ? { work: mark } : row.work && { work: "" };
  return { ...row, student, assignment, grade, change: decision === "change" ? mark : "", reason, ...work };
}

const isSameName = (first, second) => String(first).toLowerCase() === String(second).toLowerCase();

// Give an assignment's appeals its new name. While others use that name they wait, so that no two lists are mixed.
export function followName(assignment, term) {
  const { name } = assignment.keys;
  const appeals = term.appeals.filter(
    ({ values }) => values.assignment && isSameName(values.assignment, assignment.nameInAppeals),
  );
  const otherNames = [
    ...term.assignments.filter((other) => other !== assignment).map(({ keys }) => keys.name),
    ...term.appeals.filter((appeal) => !appeals.includes(appeal)).map(({ values }) => values.assignment),
  ];
  if (name === undefined || otherNames.some((other) => isSameName(other, name))) return;
  for (const { row, values } of appeals) row.assignment = values.assignment = name;
  assignment.nameInAppeals = name;
}

function fieldsOf({ values, isEdited }, term) {
  const names = term.assignments.map(({ keys }) => keys.name).filter(Boolean);
  const choices = [["", "Choose"], ...names.map((name) => [name, name])];
  const mark = [
    {
      key: "points",
      label: MARK_LABELS[values.decision],
      type: "text",
      required: true,
      hint: values.decision === "change" ? "Write -2 to take 2 off." : "",
    },
    // A new number always says what it is out of, so that it is never read on another scale than was meant.
    {
      key: "outOf",
      label: "Out of",
      type: "number",
      required: isEdited && !Number.isNaN(parseNumber(values.points ?? "0")),
      hint: "Such as 20 for the points of an essay out of 20, or 100 for percent.",
    },
  ];
  return [
    {
      key: "student",
      label: "Student",
      type: "text",
      required: true,
      offers: "students",
      hint: "An id, address or name on the roster.",
    },
    { key: "assignment", label: "Assignment", type: "choice", choices, required: true },
    { key: "decision", label: "Decision", type: "choice", choices: DECISIONS, required: true },
    ...(values.decision in MARK_LABELS ? mark : []),
    { key: "reason", label: "Reason", type: "text", required: true, hint: "The student sees this on their page." },
  ];
}

export const appealFieldId = (appeal, key) => `term-appeal-${appeal.id}-${key}`;

// Return the problems that the page itself can see in the appeals.
export function checkAppeals(term) {
  return term.appeals.flatMap((appeal, position) =>
    fieldsOf(appeal, term).flatMap((field) => {
      const value = appeal.values[field.key];
      const text = field.key === "outOf" && value <= 0 ? "Write a number above 0." : faultOf(field, value);
      return text
        ? { id: appealFieldId(appeal, field.key), place: `Appeal ${position + 1}, ${field.label}`, text }
        : [];
    }),
  );
}

function appealCard(appeal, position, editor) {
  const controls = fieldsOf(appeal, editor.term).map((field) => {
    const set = (value) => {
      appeal.values[field.key] = value;
      appeal.isEdited = true;
      editor.changed();
      if (field.key === "decision") editor.redraw();
    };
    const list = field.offers && editor.listId(field.offers);
    return labelled({
      id: appealFieldId(appeal, field.key),
      field,
      value: appeal.values[field.key],
      set,
      list,
      editor,
    });
  });
  const title = `Appeal ${position + 1}`;
  const remove = () =>
    editor.undoably(`Removed ${title.toLowerCase()}.`, () => editor.term.appeals.splice(position, 1));
  return element(
    "fieldset",
    { className: "term-card" },
    element("legend", {}, title),
    element("div", { className: "fields" }, ...controls),
    element("div", { className: "row" }, button(`Remove ${title.toLowerCase()}`, remove)),
  );
}

export function appealsView(editor) {
  const { term } = editor;
  const add = () => {
    const appeal = { id: term.nextId++, row: {}, values: {}, isEdited: true };
    term.appeals.push(appeal);
    editor.changed();
    editor.redraw(appealFieldId(appeal, "student"));
  };
  return [
    element("p", {}, "An appeal overrides one student's grade, frozen or not, and changes nobody else's."),
    ...term.appeals.map((appeal, position) => appealCard(appeal, position, editor)),
    element("div", { className: "row" }, button("Add an appeal", add, { id: "term-top-overrides" })),
  ];
}
