// How a file was read: its counts, its columns with their roles, and the other readings that a stop offers.
import { make, notice } from "./dom.js";

const ROLES = {
  item: "What was judged",
  rater: "Who judged",
  value: "Score, label or winner",
  task: "Assignment or track",
  author: "Who made the item",
  weight: "Times the row counts",
  left: "Left item of a pair",
  right: "Right item of a pair",
  ignore: "Leave it out",
};
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const sizes = (counts) => ["judgement", "item", "rater"].map((noun) => counted(counts[`${noun}s`], noun)).join(", ");
const inWords = (entries) => Object.entries(entries).map(([name, value]) => `${name.replaceAll("_", " ")}: ${value}`).join("; ");

export function readingFacts({ counts, settings, questions }) {
  const facts = [
    ["File", `${settings.source}, read as ${settings.format}`],
    ["Used", sizes(counts)],
    ["Left out", inWords(counts.dropped) || "nothing"],
    ...questions.slice(0, 10).map(({ question, kind, values }) => [question, values.startsWith(kind) ? values : `${kind}: ${values}`]),
    ...(questions.length > 10 ? [["And", counted(questions.length - 10, "further question")]] : []),
  ];
  return make("dl", { className: "facts" }, ...facts.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
}

export function failure({ message, suggestions = [] }, accept) {
  const buttons = suggestions.map(({ options, counts }) =>
    make("button", { type: "button", onclick: () => accept(options) }, make("b", {}, inWords(options)), make("br"), counts && sizes(counts)));
  // The buttons stand for the message's commands.
  const text = message.split("\n").filter((line) => !buttons.length || !line.startsWith(" ")).join("\n");
  return notice("This needs your attention", make("p", {}, text), make("div", { className: "row" }, ...buttons));
}

export function columnTable(columns, reading, readAs) {
  if (!columns.length) return "";
  const roles = new Map(columns.map(({ column }) => [column, givenRole(column, reading)]));
  const rows = columns.map(({ column, role, reason, sample }, place) => {
    const found = new Option(roles.get(column) ? "Let peerrank decide" : (ROLES[role] ?? role) || "Not used", "");
    const others = Object.entries(ROLES).map(([name, text]) => new Option(text, name, false, name === roles.get(column)));
    const select = make("select", { name: `role-${place}`, ariaLabel: `Role of ${column}` }, found, make("optgroup", { label: "Change to" }, ...others));
    select.onchange = () => {
      if (!["value", "ignore"].includes(select.value)) for (const [other, held] of roles) if (held === select.value) roles.set(other, "");
      readAs(withRoles(reading, roles.set(column, select.value)));
    };
    const about = make("td", {}, make("b", {}, column), make("small", {}, sample.join(", ")));
    return make("tr", {}, about, make("td", {}, select, reason && make("small", {}, reason)));
  });
  const head = make("tr", {}, make("th", {}, "Column"), make("th", {}, "Its role"));
  return make("table", {}, make("thead", {}, head), make("tbody", {}, ...rows));
}

function givenRole(column, { sides = [], ...reading }) {
  const named = { ...reading, left: sides[0], right: sides[1] };
  return Object.keys(ROLES).find((role) => [named[role]].flat().includes(column)) ?? "";
}

function withRoles(reading, roles) {
  const having = (role) => [...roles.keys()].filter((column) => roles.get(column) === role);
  const [left, right] = [having("left")[0] ?? "", having("right")[0] ?? ""];
  const options = { ...reading, value: having("value"), ignore: having("ignore"), sides: [left, right] };
  for (const role of ["item", "rater", "task", "author", "weight"])
    options[role] = having(role)[0] ?? ([reading[role]].flat().some((column) => roles.has(column)) ? undefined : reading[role]);
  if (!left && !right) options.sides = undefined;
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined && value.length !== 0));
}
