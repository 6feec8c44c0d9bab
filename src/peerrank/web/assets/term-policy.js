// The parts of the form that edit the policy: the class and the assignments.
import { button, element } from "./dom.js";
import { followName } from "./term-appeals.js";
import { faultOf, labelled } from "./term-controls.js";
import { APPEALS_FIELD, CLASS_FIELDS, fieldId, fieldsOf, getKey, keysWithoutField, setKey } from "./term-fields.js";
import { addAssignment, setKind } from "./term-state.js";

const KIND_FIELD = {
  key: "kind",
  label: "Graded by",
  type: "choice",
  choices: [
    ["peers", "The students' reviews"],
    ["staff", "Your own marks"],
  ],
};

export const titleOf = (assignment, term) =>
  String(assignment.keys.name ?? `Assignment ${term.assignments.indexOf(assignment) + 1}`);

// Return each block with its fields, and with what a message puts before a field's label.
export function blocksOf(term) {
  const assignments = term.assignments.map((block) => ({
    block,
    fields: fieldsOf(block),
    prefix: `${titleOf(block, term)}, `,
  }));
  return [{ block: term, fields: CLASS_FIELDS, prefix: "" }, ...assignments];
}

// Return the problems that the page itself can see in the policy.
export function checkPolicy(term) {
  const problems = blocksOf(term).flatMap(({ block, fields, prefix }) =>
    fields.flatMap((field) => {
      const text = faultOf(field, getKey(block.keys, field.key));
      return text ? { id: fieldId(block, field.key), place: prefix + field.label, text } : [];
    }),
  );
  if (!term.assignments.length) problems.push({ id: "term-top-assignment", place: "Assignments", text: "Add one." });
  return problems;
}

function fieldView(block, field, editor) {
  const id = fieldId(block, field.key);
  const set = (value) => {
    setKey(block.keys, field.key, value);
    editor.changed();
  };
  const setAndRedraw = (value) => {
    set(value);
    editor.redraw(id);
    editor.lookAtFiles();
  };
  const list = field.offers && editor.listId(field.offers, block);
  return labelled({ id, field, value: getKey(block.keys, field.key), set, setAndRedraw, list, editor });
}

// Return a <details> that is as open as it was before the form was drawn again.
function folded(block, flag, properties, summary, ...children) {
  const details = element("details", { open: Boolean(block[flag]), ...properties }, summary, ...children);
  details.ontoggle = () => {
    block[flag] = details.open;
  };
  return details;
}

function moreSettings(block, fields, editor) {
  const controls = fields.filter((field) => field.more).map((field) => fieldView(block, field, editor));
  const others = keysWithoutField(block.keys, [...fields, APPEALS_FIELD]).map((key) => {
    const name = key.replace("options.", "");
    const remove = () => editor.undoably(`Removed the setting ${name}.`, () => setKey(block.keys, key, undefined));
    const text = element("span", {}, `${name}: ${[getKey(block.keys, key)].flat().map(describeValue).join(", ")}`);
    const removal = button("Remove", remove, { id: fieldId(block, key), ariaLabel: `Remove the setting ${name}` });
    return element("div", { className: "term-line" }, text, removal);
  });
  return folded(
    block,
    "showsMore",
    {},
    element("summary", {}, "More settings"),
    element("div", { className: "fields" }, ...controls),
    others.length > 0 &&
      element("div", { className: "term-stack" }, element("p", {}, "These settings also apply:"), ...others),
  );
}

const describeValue = (value) => (value instanceof Object ? JSON.stringify(value) : value);

export function classView(editor) {
  const usual = CLASS_FIELDS.filter((field) => !field.more).map((field) => fieldView(editor.term, field, editor));
  return [...usual, moreSettings(editor.term, CLASS_FIELDS, editor)];
}

// Return the field for an assignment's name. Its appeals and its frozen grades are found by that name.
function nameView(assignment, field, title, editor) {
  const isFrozen = assignment.keys.frozen !== undefined && assignment.keys.name !== undefined;
  const hint = isFrozen ? "The name stays while the grades are frozen." : "";
  const view = fieldView(assignment, { ...field, hint }, editor);
  const input = view.querySelector("input");
  input.readOnly = isFrozen;
  input.addEventListener("input", () => {
    title.textContent = titleOf(assignment, editor.term);
    followName(assignment, editor.term);
    editor.redrawNames();
  });
  return view;
}

function assignmentCard(assignment, position, editor) {
  const { term } = editor;
  const [nameField, ...fields] = fieldsOf(assignment);
  const title = element("b", {}, titleOf(assignment, term));
  const changeKind = (kind) => {
    setKind(assignment, kind);
    editor.changed();
    editor.redraw();
  };
  const moveUp = () => {
    term.assignments.splice(position - 1, 0, ...term.assignments.splice(position, 1));
    editor.changed();
    editor.redraw(fieldId(assignment, "title"));
  };
  const remove = () =>
    editor.undoably(`Removed ${titleOf(assignment, term)}.`, () => term.assignments.splice(position, 1));
  return folded(
    assignment,
    "isOpen",
    { className: "term-card" },
    element(
      "summary",
      { id: fieldId(assignment, "title") },
      title,
      assignment.keys.frozen && element("small", {}, " (frozen)"),
    ),
    element(
      "div",
      { className: "fields" },
      nameView(assignment, nameField, title, editor),
      labelled({ id: fieldId(assignment, "kind"), field: KIND_FIELD, value: assignment.kind, set: changeKind }),
      ...fields.filter((field) => !field.more).map((field) => fieldView(assignment, field, editor)),
    ),
    moreSettings(assignment, [nameField, ...fields], editor),
    element(
      "div",
      { className: "row" },
      position > 0 && button("Move it earlier", moveUp),
      button("Remove this assignment", remove),
    ),
  );
}

export function assignmentsView(editor) {
  const add = () => {
    const assignment = addAssignment(editor.term);
    editor.changed();
    editor.redraw(fieldId(assignment, "name"));
  };
  return [
    element("p", {}, "List them in the order of the term, because each learns from the earlier ones who reviews well."),
    ...editor.term.assignments.map((assignment, position) => assignmentCard(assignment, position, editor)),
    element("div", { className: "row" }, button("Add an assignment", add, { id: "term-top-assignment" })),
  ];
}
