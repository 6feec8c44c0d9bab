// Turn what the user has chosen in a job into the `files` and `options` of a request.
import { entriesFor } from "./placing.js";
import { asOption } from "./roles.js";
import { READING_SETTINGS, SETTINGS } from "./settings.js";

const READING_OPTIONS = [...READING_SETTINGS, "reading", "identities"];

function wholeRequest(state) {
  const options = { ...state.options };
  for (const { file, use } of state.files) {
    if (use && use !== "file") options[use] = [...(options[use] ?? []), file];
  }
  if (state.reading) options.reading = asOption(state.reading);
  // A rubric says which questions count.
  if (options.rubric) delete options.value;
  return { files: entriesFor(state.files, "file").map(({ file }) => file), options };
}

export function readingRequest(state) {
  const { files, options } = wholeRequest(state);
  return {
    files,
    options: Object.fromEntries(Object.entries(options).filter(([name]) => READING_OPTIONS.includes(name))),
  };
}

// `questions` are those that were read. Two settings exist only in the page, and become options here.
export function runRequest(state, questions) {
  const {
    files,
    options: { comments, no_gold, ...options },
  } = wholeRequest(state);
  if (no_gold) options.gold ??= false;
  // Comments reach the students only if they are asked for by name.
  if (comments && options.feedback) {
    options.value = questions
      .filter((question) => !question.aside || holdsWords(question))
      .map(({ question }) => question);
  }
  return { files, options };
}

// Return a reply that fails if a setting with two boxes has only one filled in, and otherwise undefined.
export function refuseHalfPair({ options }) {
  const name = Object.keys(options).find((key) => SETTINGS[key]?.ends && options[key]?.includes?.(""));
  return name && { error: { message: `Fill in both boxes of --${name}, or neither.` } };
}

export const holdsWords = ({ kind }) => kind === "text" || kind === "labels";
