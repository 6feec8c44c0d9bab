// Show what is wrong with a term, at the field that it concerns.
//
// A problem is { id, place, text, offers }: the id of a control, the words for it, the message, and any ways on.
// With `isGeneral`, it is in a whole appeal, so the control is only where its link leads.
import { button, byId, element, goTo } from "./dom.js";
import { JOBS } from "./jobs.js";
import { attentionBox, causeOf, inAppWords, offerButtons, settingsNamedIn } from "./messages.js";
import { appealFieldId } from "./term-appeals.js";
import { fieldId, fieldOf, fieldOfFlag, setKey } from "./term-fields.js";
import { titleOf } from "./term-policy.js";

const BY_SAVED_READING =
  "For a setting that has no field here, run “Grade an assignment”, " +
  "and give its reading.toml as “Saved reading”.";
const BY_CORRECTING = "That setting has no field here, so correct the file itself.";

// Reword a message, and start it with a capital letter unless it starts with a name, such as a file's.
function asSentence(message) {
  return inAppWords(message, JOBS.term).replace(/^[a-z](?=[a-z]*\s)/, (letter) => letter.toUpperCase());
}

// Return the problems in a reply that failed.
export function problemsOf({ error, mistakes }, editor) {
  if (!mistakes) return [{ text: asSentence(error.message) }];
  return mistakes.flatMap((mistake) =>
    mistake.key === "overrides"
      ? mistake.cause.split("\n").map((line) => appealProblem(line, editor.term))
      : policyProblem(mistake, error.suggestions, editor),
  );
}

// A mistake names its assignment by position or by name, or has none if it is in the keys above the assignments.
function assignmentOf({ assignment }, { assignments }) {
  if (typeof assignment === "number") return assignments[assignment];
  return assignments.find(({ keys }) => String(keys.name).trim() === assignment);
}

function policyProblem(mistake, allSuggestions, editor) {
  const { term } = editor;
  const assignment = assignmentOf(mistake, term);
  // A mistake in how several keys go together is shown at the first that it names.
  const key = mistake.key || (assignment && /key '(\w+)'/.exec(mistake.cause)?.[1]);
  const id = [key, "title"].map((candidate) => fieldId(assignment ?? term, candidate)).find(byId);
  const place = [assignment && titleOf(assignment, term), fieldOf(key)?.label ?? key].filter(Boolean).join(", ");

  // An assignment's options are for its reviews, or else for its teammates' ratings.
  const takesOptions = assignment && mistake.key === (assignment.keys.reviews ? "reviews" : "contributions");
  const suggestions = takesOptions ? allSuggestions : [];
  function accept(options) {
    for (const [name, value] of Object.entries(options)) setKey(assignment.keys, `options.${name}`, value ?? undefined);
    editor.gradeAgain();
  }

  // The server ends with how to write its flags in a course file, which the form does for the user.
  const cause = causeOf({ message: mistake.cause, suggestions }).replace(/\s+In the course file, .*/s, "");
  const lines = asSentence(cause).split("\n");
  // The advice goes on the first line, since a later one may lead to the buttons.
  if (!settingsNamedIn([cause]).every(fieldOfFlag)) lines[0] += ` ${takesOptions ? BY_SAVED_READING : BY_CORRECTING}`;
  return { id, place, text: lines.join("\n"), offers: offerButtons(suggestions, JOBS.term, accept) };
}

function appealProblem(line, term) {
  const [, number, text] = /^Appeal (\d+)[:,] (.*)/.exec(line) ?? [];
  const appeal = term.appeals[number - 1];
  if (!appeal) return { id: fieldId(term, "overrides"), place: "Appeals", text: asSentence(line) };
  return { id: appealFieldId(appeal, "student"), place: `Appeal ${number}`, text: asSentence(text), isGeneral: true };
}

export function unmarkFields(container) {
  for (const note of container.querySelectorAll(".term-fault")) note.textContent = "";
  for (const control of container.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

export function markFields(problems) {
  for (const { id, text, isGeneral } of problems) {
    const note = byId(`${id}-fault`);
    if (!note || isGeneral) continue;
    note.textContent = text;
    byId(id).ariaInvalid = "true";
  }
}

// Return a box that lists the problems, each with a link to its field.
export function problemList(problems) {
  const items = problems.map(({ id, place, text, offers }) => {
    const link = id ? button(place, () => goTo(id), { className: "term-link" }) : place;
    return element("li", {}, link, place && ": ", text, offers);
  });
  return Object.assign(attentionBox(element("ul", {}, ...items)), { tabIndex: -1 });
}
