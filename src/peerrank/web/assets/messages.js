// Put the server's messages into the page's words. They are written for the command line, so their advice names
// flags, and the keys of a course file.
import { button, element, warningBox } from "./dom.js";
import { JOBS } from "./jobs.js";
import { LAYOUTS, ROLES } from "./roles.js";
import { allowedWords, schemaOf } from "./schema.js";
import { capitalise, choiceText, SETTINGS } from "./settings.js";
import { fieldOf, fieldOfFlag } from "./term-fields.js";

// A message has the user's own text in quotes, and that must stay as it is.
const QUOTED = /(?<!\w)'(?:[^'\\\n]|\\.)*'(?!\w)/;
// A flag may follow its keyword in brackets, and may be followed by a value or by a placeholder such as MEAN,SD.
const FLAG = /(?:\w+ \((?=--[a-z-]+\)))?(?<![\w-])--(?<flag>[a-z][a-z_-]*[a-z])(?:(?<=\w \(--[a-z-]+)\))?/;
const VALUE = /(?:[ =](?<value>[@\w-]+(?:[.,:@][\w-]+)*|[.,](?= |$)))?/;
const QUOTED_OR_FLAG = new RegExp(`${QUOTED.source}|${FLAG.source}${VALUE.source}`, "g");
const PLACEHOLDER = /^[A-Z]{4,}(,[A-Z]+)*$/;
// A key is named, as in "the key 'scale'", or is given a value, as in "scale = [0, 10]" or "options = { curve = … }".
const NAMED_KEY = /(?:[Tt]he )?[Kk]ey '(?<namedKey>\w+)'/;
const TOML_VALUE = /\[[^\]]*\]|"[^"]*"(?: or "[^"]*")?|[\d.]*\d/;
const KEY_WITH_VALUE = new RegExp(String.raw`(?:options = \{ )?\b(?<key>\w+) = (?<toml>${TOML_VALUE.source})(?: \})?`);
const QUOTED_OR_KEY = new RegExp([QUOTED, NAMED_KEY, KEY_WITH_VALUE].map(({ source }) => source).join("|"), "g");

const WITHOUT_A_FIELD = {
  out: "“Download everything”",
  max_megabytes: "the server's limit on size",
  max_seconds: "the server's time limit",
};
const JOB_OF_COMMAND = { grade: "grade", agree: "agree", course: "term", assign: "plan" };

// Return the text with each flag replaced by the name of its field in this job, and each command by its job.
export function inAppWords(text, job = JOBS.grade) {
  const jobTitle = (command) => JOBS[JOB_OF_COMMAND[command]].title;
  return (job === JOBS.term ? withoutKeys(text) : text)
    .replace(QUOTED_OR_FLAG, (match, flag, value) => (flag ? describeFlag(job, flag, value) : match))
    .replace(/`(?:peerrank )?(grade|agree|course|assign)`/g, (_, command) => `“${jobTitle(command)}”`)
    .replace(/(?<=the role )'([a-z ]+)'/g, (match, role) => (ROLES[role] ? `“${ROLES[role]}”` : match))
    .replace(/the layout '([a-z-]+)'/g, (match, name) => (LAYOUTS[name] ? `the shape “${LAYOUTS[name]}”` : match))
    .replace(/^reading: (.)/, (_, letter) => letter.toUpperCase());
}

// Return the text with the labels of the term's fields in place of the course file's keys.
function withoutKeys(text) {
  const mentioned = new Set();
  function describeKey(match, namedKey, key, toml) {
    const field = fieldOf(namedKey ?? key);
    if (!field) return match;
    const isMentioned = mentioned.has(field);
    mentioned.add(field);
    if (namedKey) return `“${field.label}”`;
    return isMentioned ? asTyped(field, toml) : `${asTyped(field, toml)} under “${field.label}”`;
  }
  return text
    .replace(", above the first [[assignment]]", "")
    .replace("the file of overrides", "“Appeals”")
    .replace(QUOTED_OR_KEY, describeKey);
}

// Return a value of the course file as it is typed into this field.
function asTyped(field, toml) {
  if (toml === '"NAME"') return "its heading";
  if (!toml.startsWith("[")) return toml;
  return toml.slice(1, -1).replace(", ", field.type === "range" ? " to " : ", ");
}

// Return the names of the settings that these texts mention.
export function settingsNamedIn(texts) {
  const flags = texts.flatMap((text) => [...text.matchAll(QUOTED_OR_FLAG)].map(({ groups }) => groups.flag));
  return flags.filter(Boolean).map(settingOfFlag);
}

// A flag such as --no-intervals belongs to the setting that it turns off.
function settingOfFlag(flag) {
  const name = flag.replaceAll("-", "_");
  return SETTINGS[name] ? name : name.replace(/^no_/, "");
}

function describeFlag(job, flag, nextWord) {
  const name = settingOfFlag(flag);
  const rest = nextWord && !PLACEHOLDER.test(nextWord) ? ` ${nextWord}` : "";
  const termField = job === JOBS.term && fieldOfFlag(name);
  if (termField?.type === "range") return `“${termField.label}”${rest.replace(",", " to ")}`;
  if (termField) return `“${termField.label}”${rest}`;
  if (WITHOUT_A_FIELD[name]) return WITHOUT_A_FIELD[name] + rest;
  if (name === "reading") return `the saved or edited reading${rest}`;
  if (!SETTINGS[name]) {
    // The option takes a file, which the list of files calls by its use.
    const use = job.uses?.[name] ?? JOBS.grade.uses[name] ?? capitalise(name.replaceAll("_", " "));
    return `“${use}”${rest}`;
  }
  const { title, words = {} } = SETTINGS[name];
  if (flag.startsWith("no-") && !name.startsWith("no_")) return `“${title}” unticked${rest}`;
  const schema = schemaOf(job.task ?? "grade", name);
  const choices = [...Object.keys(words), ...((schema && allowedWords(schema)) ?? [])];
  if (choices.includes(nextWord)) return `“${title}: ${choiceText(name, nextWord)}”`;
  // Any other word is taken for the rest of the sentence, unless it is a number or a list.
  return rest && /^-?\d|,/.test(nextWord) ? `“${title}: ${nextWord.replaceAll(",", ", ")}”` : `“${title}”${rest}`;
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : `${noun}s`}`;
}

// Return a text such as "120 judgements, 20 items, 20 raters", from those of the counts that there are.
export function describeCounts(counts = {}) {
  const nouns = ["judgement", "item", "rater"].filter((noun) => `${noun}s` in counts);
  return nouns.map((noun) => counted(counts[`${noun}s`], noun)).join(", ");
}

// Return an error's message without its indented lines. Those are the suggestions as commands, which buttons replace.
export function causeOf({ message, suggestions = [] }) {
  return suggestions.length ? message.replace(/\n .*/g, "") : message;
}

export const attentionBox = (...children) => warningBox("This needs your attention", ...children);

// Return a box with an error's message, and a button for each suggestion.
export function problemBox(error, job, onAccept) {
  const cause = element("p", {}, inAppWords(causeOf(error), job));
  return attentionBox(cause, offerButtons(error.suggestions ?? [], job, onAccept));
}

// Return a button for each suggestion, or "" if there are none. `onAccept` gets the chosen one's options.
export function offerButtons(suggestions, job, onAccept) {
  const buttons = suggestions.map(({ options, meaning, counts, examples = [] }) => {
    const title = meaning ? capitalise(inAppWords(meaning, job)) : describeOptions(options);
    const offer = button(element("b", {}, title), () => onAccept(options));
    offer.append(...[describeCounts(counts), ...examples].map((line) => element("small", {}, line)));
    return offer;
  });
  return buttons.length ? element("div", { className: "offers" }, ...buttons) : "";
}

function describeOptions(options) {
  const settings = Object.entries(options).filter(([name]) => SETTINGS[name]);
  const describe = (name, value) => (SETTINGS[name].words ? choiceText(name, value) : [value].flat().join(", "));
  return settings
    .map(([name, value]) => SETTINGS[name].title + (value === true ? "" : `: ${describe(name, value)}`))
    .join("; ");
}
