// The fields of a term's form. Each edits one `key` of the policy, and "options.rater" is a key within `options`.
// A `type` is one of the controls in term-controls.js. A field with `more` is folded away, and one with `kind` belongs
// only to assignments that are graded by "peers", or by "staff". `offers` names a list of suggestions.

export const CLASS_FIELDS = [
  { key: "roster", label: "Roster", type: "file", required: true,
    hint: "Your platform's gradebook, exported afresh before each upload, or any class list." },
  { key: "student", label: "Column of students' ids", type: "text", offers: "rosterHeadings", more: true,
    hint: "Leave it empty to have it found." },
  { key: "group", label: "Column of groups", type: "text", offers: "rosterHeadings", more: true,
    hint: "Leave it empty to have it found, or write none." },
  { key: "outsiders", label: "People who are not students", type: "names", more: true,
    hint: "Staff, guests and those who have left, one on each line." },
];

export const ASSIGNMENT_FIELDS = [
  { key: "name", label: "Name", type: "text", required: true },
  { key: "reviews", label: "Reviews", type: "files", kind: "peers", required: true,
    hint: "The export of the students' reviews." },
  { key: "marks", label: "Your marks", type: "file", kind: "staff", required: true,
    hint: "A table with a grade for each student, or for each group." },
  { key: "rubric", label: "Rubric", type: "file", kind: "peers",
    hint: "A table with the columns criterion, max and weight." },
  { key: "scale", label: "Range of scores", type: "range",
    hint: "Such as 0 to 10. Leave it empty if there is a rubric." },
  { key: "plan", label: "Plan of reviews", type: "file", kind: "peers", hint: "Who was to review what." },
  { key: "gold", label: "Staff grades", type: "file", kind: "peers",
    hint: "Your own grades for some of the work, on the scale of the reviews. With a rubric, out of 100." },
  { key: "review_share", label: "Percent for reviewing", type: "percent", kind: "peers", usual: "0",
    hint: "The part of the grade that a student earns by reviewing." },
  { key: "contributions", label: "Teammates' ratings", type: "files",
    hint: "For team work: how the members rated each other." },
  { key: "weight", label: "Weight in the total", type: "number", usual: "1",
    hint: "An assignment with 2 counts twice as much as one with 1." },
  { key: "column", label: "Gradebook column", type: "text", offers: "gradeHeadings",
    hint: "The roster's column that the upload file fills in." },
  { key: "out_of", label: "Points", type: "number", hint: "What that column is out of, if the roster does not say." },
  { key: "missing", label: "Missing work", type: "choice",
    choices: [["", "No grade yet"], ["zero", "Zero"], ["excused", "Excused"]] },

  { key: "frozen", label: "Frozen grades", type: "file", more: true,
    hint: "The grades that you released, which stay as they are. Remove the file to let them move again." },
  { key: "not_submitted", label: "Never handed in", type: "names", kind: "peers", more: true,
    hint: "Students or groups, one on each line. Nobody owes a review of their work." },
  { key: "deadline", label: "Deadline for reviews", type: "deadline", kind: "peers", more: true,
    hint: "By the export's own clock. If that is UTC, add your time zone, such as -05:00." },
  { key: "late_credit", label: "Percent for a late review", type: "percent", kind: "peers", usual: "50", more: true,
    hint: "The part of its credit that a late review still earns." },
  { key: "extensions", label: "Extensions", type: "extensions", kind: "peers", more: true,
    hint: "A later deadline for some students." },
  { key: "earlier_plans", label: "Earlier plans", type: "files", kind: "peers", more: true,
    hint: "Plans that you have replaced, whose reviews still count." },
  { key: "comments", label: "Column of comments", type: "text", kind: "peers", offers: "headings", more: true,
    hint: "The authors see these on their pages, without names." },
  { key: "groups", label: "Teams", type: "file", more: true,
    hint: "A table of student and group, if the teams are not the roster's groups." },
  { key: "contribution_share", label: "Percent that follows the ratings", type: "percent", usual: "50", more: true,
    hint: "The part of a team's mark that is shared out by the teammates' ratings." },
  { key: "cap", label: "Highest factor", type: "number", more: true,
    hint: "With 1.2, the ratings credit nobody with more than 1.2 times an equal part of the work." },
  { key: "self_ratings", label: "Count what members give themselves", type: "tick", more: true },
  { key: "options.curve", label: "Curve", type: "curve", kind: "peers", more: true,
    hint: "The mean and the spread, such as 70, 10. Rankings need this, or staff grades." },
  { key: "options.rater", label: "Column of reviewers", type: "text", offers: "headings", more: true,
    hint: "Fill in this and the next three only if the export is misread." },
  { key: "options.item", label: "Column of the work", type: "text", offers: "headings", more: true },
  { key: "options.author", label: "Column of authors", type: "text", offers: "headings", more: true },
  { key: "options.value", label: "Columns of scores", type: "names", more: true, hint: "One on each line." },
  { key: "reading", label: "Saved reading", type: "file", more: true,
    hint: "The file reading.toml, from grading one export with the same columns." },
];

export const APPEALS_FIELD = { key: "overrides", label: "Appeals" };

const ALL_FIELDS = [...CLASS_FIELDS, ...ASSIGNMENT_FIELDS, APPEALS_FIELD];
const FIELD_OF_KEY = new Map(ALL_FIELDS.map((field) => [field.key, field]));

// Return the field for a key of the policy, or for a key within `options`, or undefined if the form has none.
export const fieldOf = (key) => FIELD_OF_KEY.get(key) ?? FIELD_OF_KEY.get(`options.${key}`);

// The flags --weight and --missing say how to read a table, and have nothing to do with the keys of those names.
export const fieldOfFlag = (name) => (["weight", "missing"].includes(name) ? undefined : fieldOf(name));

// Return the id of a field's control. A block is an assignment, or else the term itself. Both have `keys`.
export const fieldId = (block, key) => `term-${block.id ?? "top"}-${key}`;

export const takesFiles = (field) => field.type === "file" || field.type === "files";

// A field is shown for its kind of assignment, and wherever it has a value, so that no setting acts unseen.
export function fieldsOf({ kind, keys }) {
  return ASSIGNMENT_FIELDS.filter((field) => (field.kind ?? kind) === kind || getKey(keys, field.key) !== undefined);
}

export function getKey(keys, key) {
  return key.startsWith("options.") ? keys.options?.[key.slice("options.".length)] : keys[key];
}

// Give a key this value, or remove the key if the value is undefined.
export function setKey(keys, key, value) {
  if (key.startsWith("options.")) {
    const options = { ...keys.options };
    setKey(options, key.slice("options.".length), value);
    setKey(keys, "options", Object.keys(options).length ? options : undefined);
  } else if (value === undefined) {
    delete keys[key];
  } else {
    keys[key] = value;
  }
}

// Return the keys that none of these fields shows. They come from a policy written by hand, or from a suggestion.
export function keysWithoutField(keys, fields) {
  const hasOptions = keys.options instanceof Object;
  const options = Object.keys(hasOptions ? keys.options : {}).map((key) => `options.${key}`);
  const all = [...Object.keys(keys).filter((key) => key !== "options" || !hasOptions), ...options];
  return all.filter((key) => !fields.some((field) => field.key === key));
}
