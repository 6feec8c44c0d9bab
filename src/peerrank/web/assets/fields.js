// A form field for each of a task's options, from the server's OpenAPI document.
import { make } from "./dom.js";

const description = await (await fetch("openapi.json")).json();
const TITLES = {
  by: "Compare by",
  gold: "Staff grades or known answers",
  model_raters: "Raters that are models",
  reviews: "Reviews of each piece of work",
  top: "Top places",
};
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const optionsOf = (task) => description.components.schemas[`${capitalised(task)}Options`];

// The fields, those of one group together under its heading.
export function grouped(task, names, fieldOf) {
  const groupOf = (name) => optionsOf(task).properties[name]["x-group"];
  const groups = [...new Set(["", ...names.map(groupOf)])];
  return groups.flatMap((group) =>
    [...(group ? [make("h3", {}, capitalised(group))] : []), ...names.filter((name) => groupOf(name) === group).map(fieldOf)]);
}

// `changed` gets the option's value, or undefined when it is back at its default.
export function field(task, name, value, changed) {
  const { properties, required = [] } = optionsOf(task);
  const schema = properties[name];
  const form = description.paths[`/v1/${task}`].post.requestBody.content["multipart/form-data"].schema;
  const [input, read] = name in form.properties ? upload(value) : control(schema, value);
  Object.assign(input, { name, required: required.includes(name), onchange: () => changed(read()) });
  const title = TITLES[name] ?? capitalised(name.replaceAll("_", " "));
  const help = schema.description.replace(/^False:/, "Unticked:").split(" False:")[0];
  return make("label", {}, make("b", {}, title), input, make("small", {}, help));
}

function upload(file) {
  const input = make("input", { type: "file" });
  const chosen = new DataTransfer();
  if (file) chosen.items.add(file);
  input.files = chosen.files;
  return [input, () => input.files[0]];
}

function control(schema, value) {
  const kinds = (schema.anyOf ?? [schema]).filter((kind) => kind.type !== "null");
  if (kinds.every((kind) => kind.type === "boolean")) {
    const box = make("input", { type: "checkbox", checked: value ?? schema.default });
    return [box, () => (box.checked === Boolean(schema.default) ? undefined : box.checked)];
  }
  const words = kinds.find((kind) => kind.enum)?.enum;
  if (words) {
    const usual = new Option(schema.default ?? "(not set)", "");
    const others = words.filter((word) => word !== schema.default).map((word) => new Option(word, word, false, word === value));
    const select = make("select", {}, usual, ...others);
    return [select, () => select.value || undefined];
  }
  const input = make("input", { value: value ?? "", placeholder: schema.default ?? schema["x-pattern"] });
  if (schema["x-pattern"].startsWith("COL")) input.setAttribute("list", "column-names");
  const list = kinds.find((kind) => kind.type === "array");
  const member = list?.items ?? list?.prefixItems?.[0];
  const parse = (text) => (list ? text.split(",").map((word) => typed(word.trim(), member.anyOf ?? [member])) : typed(text, kinds));
  return [input, () => (input.value.trim() ? parse(input.value) : undefined)];
}

// What is no number stays text, for the server to refuse by name.
function typed(text, kinds) {
  const numeric = kinds.some((kind) => ["number", "integer"].includes(kind.type)) && !kinds.some((kind) => kind.type === "string");
  return numeric && text && Number.isFinite(Number(text)) ? Number(text) : text;
}
