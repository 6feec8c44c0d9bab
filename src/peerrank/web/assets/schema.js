// The type of each option, from the server's OpenAPI document.
import { capitalise, SETTINGS } from "./settings.js";

const openapi = await (await fetch("openapi.json")).json();

// Return an option's schema, or undefined if the task has no such option.
export function schemaOf(task, name) {
  const { schema } = SETTINGS[name] ?? {};
  // The settings that only the page has are all about grading.
  if (schema) return task === "grade" ? schema : undefined;
  return openapi.components.schemas[`${capitalise(task)}Options`].properties[name];
}

// Return the schemas of the values that a schema allows, apart from null.
export const typesOf = (schema) => (schema.anyOf ?? [schema]).filter(({ type }) => type !== "null");

// Return the schema of the members if the option takes a list, and otherwise undefined.
export function memberOf(schema) {
  const list = typesOf(schema).find(({ type }) => type === "array");
  return list && (list.items ?? list.prefixItems[0]);
}

// Return the words that an option, or each member of its list, must be one of. Any other option gives undefined.
export const allowedWords = (schema) => typesOf(memberOf(schema) ?? schema).find((type) => type.enum)?.enum;
