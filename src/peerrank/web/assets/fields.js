// Build a form field for each of a task's options, from the server's OpenAPI document.
import { element, setFiles } from "./dom.js";

const openapi = await (await fetch("openapi.json")).json();

// Any other option's title is made from its name.
const TITLES = {
  by: "Compare by",
  gold: "Staff grades or known answers",
  keep: "Earlier plan to keep",
  model_raters: "Raters that are models",
  reviews: "Reviews of each piece of work",
  top: "Top places",
};

const capitalise = (text) => text[0].toUpperCase() + text.slice(1);
const optionsSchema = (task) => openapi.components.schemas[`${capitalise(task)}Options`];

export const optionNames = (task) => Object.keys(optionsSchema(task).properties);

// Return a field for each name, with those of one group together under its heading. Ungrouped fields come first.
export function groupedFields(task, names, makeField) {
  const groupOf = (name) => optionsSchema(task).properties[name]["x-group"];
  const nodes = [];
  for (const group of new Set(["", ...names.map(groupOf)])) {
    if (group) nodes.push(element("h3", {}, capitalise(group)));
    nodes.push(...names.filter((name) => groupOf(name) === group).map(makeField));
  }
  return nodes;
}

// Return a labelled field. `onChange` gets the option's value, or undefined when it is back at its default.
export function optionField(task, name, value, onChange) {
  const { properties, required = [] } = optionsSchema(task);
  const schema = properties[name];
  const upload = uploadSchema(task, name);
  const { input, readValue } = upload ? fileControl(upload, value) : valueControl(schema, value);
  input.name = name;
  input.required = required.includes(name);
  input.onchange = () => onChange(readValue());
  const title = TITLES[name] ?? capitalise(name.replaceAll("_", " "));
  // A description speaks of the value False. At its start that is an unticked box, and later it has no control.
  const help = schema.description.replace(/^False:/, "Unticked:").split(" False:")[0];
  return element("label", {}, element("b", {}, title), input, element("small", {}, help));
}

// Return the schema of an option's part in a form, or undefined if the option takes no file.
function uploadSchema(task, name) {
  const form = openapi.paths[`/v1/${task}`].post.requestBody.content["multipart/form-data"].schema;
  return form.properties[name];
}

// Each control below is an `input` element, and a function `readValue` that returns the option's value.

function valueControl(schema, value) {
  const types = (schema.anyOf ?? [schema]).filter(({ type }) => type !== "null");
  if (types.every(({ type }) => type === "boolean")) return checkboxControl(schema, value);
  const choices = types.find((type) => type.enum)?.enum;
  return choices ? selectControl(schema, choices, value) : textControl(schema, types, value);
}

function fileControl(upload, files) {
  const input = element("input", { type: "file", multiple: upload.type === "array" });
  setFiles(input, files ?? []);
  return { input, readValue: () => (input.files.length ? [...input.files] : undefined) };
}

function checkboxControl(schema, value) {
  const input = element("input", { type: "checkbox", checked: value ?? schema.default });
  return { input, readValue: () => (input.checked === Boolean(schema.default) ? undefined : input.checked) };
}

function selectControl(schema, choices, value) {
  const input = element("select", {}, new Option(schema.default ?? "(not set)", ""));
  for (const choice of choices) {
    if (choice !== schema.default) input.append(new Option(choice, choice, false, choice === value));
  }
  return { input, readValue: () => input.value || undefined };
}

// An option that takes a list is typed with commas.
function textControl(schema, types, value) {
  const input = element("input", { value: value ?? "", placeholder: schema.default ?? schema["x-pattern"] });
  if (schema["x-pattern"].startsWith("COL")) input.setAttribute("list", "column-names");
  const list = types.find(({ type }) => type === "array");

  function readValue() {
    if (!input.value.trim()) return undefined;
    if (!list) return parseValue(input.value, types);
    const member = list.items ?? list.prefixItems?.[0];
    return input.value.split(",").map((word) => parseValue(word.trim(), member.anyOf ?? [member]));
  }
  return { input, readValue };
}

// Return a number if the option takes numbers and no text. Anything else stays text, for the server to refuse by name.
function parseValue(text, types) {
  const allows = (name) => types.some(({ type }) => type === name);
  const needsNumber = (allows("number") || allows("integer")) && !allows("string");
  return needsNumber && text && Number.isFinite(Number(text)) ? Number(text) : text;
}
