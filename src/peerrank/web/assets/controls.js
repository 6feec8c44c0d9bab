// Build the control for one setting. `onChange` gets its value, or undefined when it is back at its default.
import { element, menu } from "./dom.js";
import { numberOrText } from "./numbers.js";
import { allowedWords, memberOf, typesOf } from "./schema.js";
import { choiceText, SETTINGS } from "./settings.js";

// The server parses these texts itself, so that they mean the same as on the command line.
const SENT_AS_TYPED = ["cutoff"];

// Return the labelled control.
export function settingControl(name, schema, value, facts, onChange) {
  const { title, help, ends, choices } = SETTINGS[name];
  const words = choices?.(facts) ?? allowedWords(schema);
  const hint = help && element("small", {}, help);
  const group = (inputs) => element("fieldset", { name }, element("legend", {}, title), inputs, hint);
  if (ends) return group(twoBoxes(ends, schema, value, onChange));
  if (words && memberOf(schema)) return group(tickList(name, words, value, onChange));

  let input;
  if (schema.type === "boolean") input = tickBox(schema, value, onChange);
  else if (words) input = choiceMenu(name, words, schema, value, onChange);
  else input = textBox(name, schema, value, onChange);
  input.name = name;
  return element("label", {}, element("b", {}, title), input, hint);
}

function tickBox(schema, value, onChange) {
  const input = element("input", { type: "checkbox", checked: value ?? schema.default });
  input.onchange = () => onChange(input.checked === Boolean(schema.default) ? undefined : input.checked);
  return input;
}

// A value that came from a suggestion, or from an earlier file, may be none of the choices. It is shown all the same.
const withChosen = (words, chosen) => [...new Set([...words, ...chosen.map(String)])];

function choiceMenu(name, words, schema, value, onChange) {
  const usual = ["", schema.default ? choiceText(name, schema.default) : "Not set"];
  const others = withChosen(words, value === undefined ? [] : [value]).filter((word) => word !== schema.default);
  const input = menu([usual, ...others.map((word) => [word, choiceText(name, word)])], String(value));
  input.onchange = () => onChange(input.value || undefined);
  return input;
}

function tickList(name, words, value, onChange) {
  const chosen = [value ?? []].flat().map(String);
  const boxes = withChosen(words, chosen).map((word) =>
    element("input", { type: "checkbox", value: word, checked: chosen.includes(word) }),
  );
  const labels = boxes.map((box) => element("label", {}, box, choiceText(name, box.value)));
  function onchange() {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    onChange(ticked.length ? ticked : undefined);
  }
  return element("div", { className: "ticks", onchange }, ...labels);
}

function twoBoxes(ends, schema, value, onChange) {
  const boxes = ends.map((_, position) => element("input", { value: value?.[position] ?? "" }));
  function oninput() {
    const texts = boxes.map((box) => box.value.trim());
    onChange(texts.some(Boolean) ? texts.map((text) => parse(text, memberOf(schema))) : undefined);
  }
  return element(
    "div",
    { className: "ends", oninput },
    ...boxes.map((box, end) => element("label", {}, ends[end], box)),
  );
}

// A list is typed with commas.
function textBox(name, schema, value, onChange) {
  const isNumber = takesOnlyNumbers(schema);
  const input = element("input", { value: value ?? "", placeholder: isNumber ? (schema.default ?? "") : "" });
  if (isNumber) input.inputMode = "decimal";
  input.oninput = () => {
    if (!input.value.trim()) onChange(undefined);
    else if (SENT_AS_TYPED.includes(name)) onChange(input.value.trim());
    else if (memberOf(schema)) onChange(input.value.split(",").map((word) => word.trim()));
    else onChange(parse(input.value, schema));
  };
  return input;
}

const takesOnlyNumbers = (schema) => typesOf(schema).every(({ type }) => type === "number" || type === "integer");

const parse = (text, schema) => (takesOnlyNumbers(schema) ? numberOrText(text) : text);
