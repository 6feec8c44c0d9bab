// Show what went wrong, at the field that it concerns. The server's messages name keys and flags, and so are reworded.
//
// A problem is { id, place, text, buttons }: the id of a control, the words for it, the message, and any ways on.
// With `isGeneral`, it is in a whole appeal, so the control is only where its link leads.
import { byId, element, warningBox } from "./dom.js";
import { appealFieldId } from "./term-appeals.js";
import { button } from "./term-controls.js";
import { fieldOf, fieldOfFlag, setKey } from "./term-fields.js";
import { fieldId, titleOf } from "./term-policy.js";

const VALUE = String.raw`\[[^\]]*\]|"[^"]*"(?: or "[^"]*")?|[\d.]*\d`;
const SETTING = new RegExp(
  String.raw`(?:[Tt]he )?[Kk]ey '(\w+)'|options = \{ (\w+) = (${VALUE}) \}|\b(\w+) = (${VALUE})`,
  "g",
);
const FLAG = /(?<!\S)--([a-z-]+)(?: [A-Z][A-Z,]+\b)?/g;
const BY_SAVED_READING =
  "That setting has no field here. Make it in the job that grades one assignment, " +
  "and give that run's reading.toml as “Saved reading”.";

// Return a value of the course file as it is typed into this field.
function typedValue(field, toml) {
  if (toml === '"NAME"') return "its heading";
  if (!toml.startsWith("[")) return toml;
  return toml.slice(1, -1).replace(", ", field.type === "range" ? " to " : ", ");
}

// Return a message with the labels of the fields in place of the course file's keys and the command's flags.
export function reword(message) {
  const named = new Set();
  let namesOtherFlag = false;
  let lastFlag;
  const forSetting = (whole, key, optionKey, optionValue, assignedKey, assignedValue) => {
    const field = fieldOf(key ?? optionKey ?? assignedKey);
    if (!field) return whole;
    const wasNamed = named.has(field);
    named.add(field);
    if (key) return `“${field.label}”`;
    const value = typedValue(field, optionValue ?? assignedValue);
    return wasNamed ? value : `${value} under “${field.label}”`;
  };
  const forFlag = (whole, flag) => {
    const field = fieldOfFlag(flag.replaceAll("-", "_"));
    namesOtherFlag ||= !field;
    const isRepeated = flag === lastFlag;
    lastFlag = flag;
    if (isRepeated && field?.type === "names") return "and";
    return field ? `“${field.label}”` : `the setting “${flag.replaceAll("-", " ")}”`;
  };
  const text = message
    .replace(/\s+In the course file, [^]*/, "")
    .replace(", above the first [[assignment]]", "")
    .replace(SETTING, forSetting)
    .replace(FLAG, forFlag);
  return namesOtherFlag ? text.replace(/$/m, ` ${BY_SAVED_READING}`) : text;
}

const asSentence = (text) => text.replace(/^[a-z]+\s/, (word) => word[0].toUpperCase() + word.slice(1));

// Return the problems in a reply that failed.
export function problemsOf({ error, mistakes }, editor) {
  if (!mistakes) return [{ text: error.message }];
  const { term } = editor;
  return mistakes.flatMap(({ assignment, key, cause }) => {
    const block =
      typeof assignment === "number"
        ? term.assignments[assignment]
        : term.assignments.find(({ keys }) => String(keys.name).trim() === assignment);
    if (key === "overrides") return cause.split("\n").map((line) => appealProblem(line, term));
    // A mistake in how several keys go together is shown at the first that it names.
    const mainKey = key || (block && /key '(\w+)'/.exec(cause)?.[1]);
    const place = [block && titleOf(block, term), fieldOf(mainKey)?.label ?? mainKey].filter(Boolean).join(", ");
    // An assignment's options are for its reviews, or else for its teammates' ratings.
    const takesOptions = block && key === (block.keys.reviews ? "reviews" : "contributions");
    const buttons = takesOptions ? suggestionButtons(error.suggestions, block, editor) : [];
    // The indented lines are the suggestions as flags, which the buttons replace.
    const lines = cause.split("\n").filter((line) => !(buttons.length && line.startsWith(" ")));
    const id = [mainKey, "title"].map((candidate) => fieldId(block ?? term, candidate)).find(byId);
    return { id, place, text: asSentence(reword(lines.join("\n"))), buttons };
  });
}

function appealProblem(line, term) {
  const [, number, text] = /^Appeal (\d+)[:,] (.*)/.exec(line) ?? [];
  const appeal = term.appeals[number - 1];
  if (!appeal) return { id: fieldId(term, "overrides"), place: "Appeals", text: reword(line) };
  return {
    id: appealFieldId(appeal, "student"),
    place: `Appeal ${number}`,
    text: asSentence(reword(text)),
    isGeneral: true,
  };
}

function suggestionButtons(suggestions, assignment, editor) {
  return suggestions.map(({ options, meaning, examples = [] }) => {
    const accept = () => {
      for (const [key, value] of Object.entries(options)) setKey(assignment.keys, `options.${key}`, value ?? undefined);
      editor.changed();
      editor.redraw("term-grade");
      editor.grade();
    };
    const choice = button("", accept);
    choice.append(
      element("b", {}, asSentence(meaning ?? "Read it so")),
      ...examples.map((example) => element("small", {}, example)),
    );
    return choice;
  });
}

// Open whatever hides a control, and give it the focus.
export function goTo(id) {
  const control = byId(id);
  const start = control?.tagName === "SUMMARY" ? control.parentElement : control;
  for (let node = start?.parentElement; node; node = node.parentElement) {
    if (node.tagName === "DETAILS") node.open = true;
  }
  control?.focus();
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
export function problemBox(problems) {
  const items = problems.map(({ id, place, text, buttons = [] }) => {
    const link = id ? button(place, () => goTo(id), { className: "term-link" }) : place;
    const ways = buttons.length > 0 && element("div", { className: "term-stack" }, ...buttons);
    return element("li", {}, link, place && ": ", text, ways);
  });
  return Object.assign(warningBox("This needs your attention", element("ul", {}, ...items)), { tabIndex: -1 });
}
