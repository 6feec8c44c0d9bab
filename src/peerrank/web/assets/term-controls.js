// The controls of a term's form. Each shows one value, and hands every edit to `slot.set`.
//
// A slot is { id, field, value, set, setAndRedraw, list, editor }: the control's id, its entry in term-fields.js, its
// value, two ways to change that, the id of its list of suggestions, and the editor of term.js.
import { button, element, menu } from "./dom.js";
import { numberOrText, parseNumber } from "./numbers.js";

const TIME = /^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d(?::\d\d)?)[.\d]*)?(.*)$/;
const WHOLE_TIME = /^\d{4}-\d\d-\d\d(T[\d:.]+([+-]\d\d:\d\d)?)?$/;
const UNFINISHED = "unfinished";

const withoutNoise = (number) => Number(number.toPrecision(12));
const isPair = (value) => Array.isArray(value) && value.length === 2;

function parsePercent(text) {
  const percent = parseNumber(text.replace(/%$/, ""));
  return Number.isNaN(percent) ? text : withoutNoise(percent / 100);
}

function parsePair(text, separator) {
  const numbers = text.split(separator).map(parseNumber);
  return numbers.length === 2 && !numbers.some(Number.isNaN) ? numbers : text;
}

// Make a type of control that is one line of text.
function typed({ show = String, parse = (text) => text, check, inputMode = "text" }) {
  const control = ({ id, field, value, set, list }) => {
    const input = element("input", { id, inputMode, autocomplete: "off", placeholder: field.usual ?? "" });
    input.value = value === undefined ? "" : show(value);
    input.oninput = () => set(input.value.trim() ? parse(input.value.trim()) : undefined);
    if (list) input.setAttribute("list", list);
    return input;
  };
  return { control, check };
}

function namesControl({ id, value, set }) {
  const area = element("textarea", { id, rows: 2, value: [value ?? []].flat().join("\n") });
  area.oninput = () => {
    const names = area.value
      .split("\n")
      .map((name) => name.trim())
      .filter(Boolean);
    set(names.length ? names : undefined);
  };
  return area;
}

function choiceControl({ id, field, value = "", set }) {
  // A policy written by hand may hold a value that is no choice, and that must be seen to be corrected.
  const isChoice = field.choices.some(([choice]) => choice === value);
  const choices = isChoice ? field.choices : [...field.choices, [value, value]];
  return menu(choices, value, { id, onchange: (event) => set(event.target.value || undefined) });
}

function tickControl({ id, value, set }) {
  return element("input", {
    id,
    type: "checkbox",
    checked: value === true,
    onchange: (event) => set(event.target.checked || undefined),
  });
}

// Return a file input that looks like a button. Its own text would say "No file chosen" beside a file from a zip.
export function filePicker(id, text, multiple, onFiles) {
  const input = element("input", { id, type: "file", multiple, title: "" });
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) onFiles(files);
  };
  input.ondrop = (event) => {
    const files = [...event.dataTransfer.files];
    // Files that this field cannot take go on to the page, which asks what each one is.
    if (!files.length || (files.length > 1 && !multiple)) return;
    event.preventDefault();
    onFiles(files);
  };
  return element("span", { className: "term-picker" }, element("span", { ariaHidden: "true" }, text), input);
}

function fileControl({ id, field, value, setAndRedraw, editor }) {
  const names = [value ?? []].flat().map((file) => editor.term.files[file.upload]?.name ?? file);
  const takeFiles = async (files) => {
    const uploads = await editor.takeFiles(files, id);
    if (!uploads) return;
    const take = () => setAndRedraw(uploads.length > 1 ? uploads : uploads[0]);
    if (names.length) editor.undoably(`Replaced ${names.join(", ")}.`, take);
    else take();
  };
  const remove = () => editor.undoably(`Removed ${names.join(", ")}.`, () => setAndRedraw(undefined));
  return element(
    "div",
    { className: "term-line" },
    names.length > 0 && element("span", { id: `${id}-value`, className: "term-file" }, names.join(", ")),
    filePicker(id, names.length ? "Replace" : "Choose a file", field.type === "files", takeFiles),
    names.length > 0 && button("Remove", remove, { ariaLabel: `Remove ${names.join(", ")}` }),
  );
}

// Split a time of the policy into what a time input shows, and its zone. A day alone lasts until its end.
function splitTime(value) {
  const [, day, time = "23:59:59", zone = ""] = TIME.exec(value ?? "") ?? [];
  return { local: day ? `${day}T${time.replace(/^(.{5}):00$/, "$1")}` : "", zone };
}

// Return an input for a day and a time. `onEdit` gets its value, which is UNFINISHED while only a part is filled in.
function timeInput(properties, onEdit) {
  const input = element("input", { type: "datetime-local", ...properties });
  const read = () => (input.validity.badInput ? UNFINISHED : input.value);
  let last = read();
  // A browser sends no input event for a part of a time.
  input.oninput = input.onblur = () => {
    if (read() === last) return;
    last = read();
    onEdit(last);
  };
  return input;
}

function deadlineControl({ id, value, set }) {
  const parts = splitTime(value);
  const change = (changed) => {
    Object.assign(parts, changed);
    set(parts.local + parts.zone || undefined);
  };
  const zone = element("input", { value: parts.zone, ariaLabel: "Time zone", placeholder: "Time zone", size: 8 });
  zone.oninput = () => change({ zone: zone.value.trim() });
  return element(
    "div",
    { className: "term-line" },
    timeInput({ id, value: parts.local }, (local) => change({ local })),
    zone,
  );
}

function extensionsControl({ id, value, set, editor }) {
  const rows = Object.entries(value instanceof Object ? value : {});
  const store = () => set(rows.length ? Object.fromEntries(rows) : undefined);
  const add = button("Add an extension", null, { id, ariaLabel: "Add an extension" });
  const rowLine = (row) => {
    const { local, zone } = splitTime(row[1]);
    const student = element("input", { value: row[0], ariaLabel: "Student or group", placeholder: "Student or group" });
    student.setAttribute("list", editor.listId("students"));
    student.oninput = () => {
      row[0] = student.value.trim();
      store();
    };
    const time = timeInput({ value: local, ariaLabel: "Their deadline" }, (edited) => {
      row[1] = edited + zone;
      store();
    });
    const line = element("div", { className: "term-line" }, student, time);
    const remove = () => {
      rows.splice(rows.indexOf(row), 1);
      store();
      line.remove();
      add.focus();
    };
    line.append(button("Remove", remove, { ariaLabel: "Remove this extension" }));
    return line;
  };
  add.onclick = () => {
    rows.push(["", ""]);
    const line = rowLine(rows.at(-1));
    add.before(line);
    line.firstChild.focus();
    store();
  };
  return element("div", { className: "term-stack" }, ...rows.map(rowLine), add);
}

// Each type has its `control`, and may have a `check`, which says what is wrong with a value.
const TYPES = {
  text: typed({}),
  number: typed({
    inputMode: "decimal",
    parse: numberOrText,
    check: (value) => typeof value !== "number" && "Write a number, without a unit.",
  }),
  percent: typed({
    inputMode: "decimal",
    show: (value) => (typeof value === "number" ? withoutNoise(100 * value) : value),
    parse: parsePercent,
    check: (value) => !(typeof value === "number" && value >= 0 && value <= 1) && "Write a number from 0 to 100.",
  }),
  range: typed({
    show: (value) => [value].flat().join(" to "),
    parse: (text) => parsePair(text, /\s*to\s*|(?<=\d)\s*[-–]\s*/),
    check: (value) => !isPair(value) && "Write the lowest and the highest score, such as 0 to 10.",
  }),
  curve: typed({ show: (value) => [value].flat().join(", "), parse: (text) => parsePair(text, /[,;]\s*/) }),
  names: { control: namesControl },
  choice: { control: choiceControl },
  tick: { control: tickControl },
  file: { control: fileControl },
  files: { control: fileControl },
  deadline: {
    control: deadlineControl,
    check: (value) => !WHOLE_TIME.test(value) && "Fill in the day and the time. A time zone is written as -05:00.",
  },
  extensions: {
    control: extensionsControl,
    check: (value) =>
      Object.entries(value).some(([name, time]) => !name || !WHOLE_TIME.test(time)) &&
      "Give each extension a student, a day and a time.",
  },
};

// Return what is wrong with a field's value, or a false value if the page can see nothing wrong.
export function faultOf(field, value) {
  if (value !== undefined) return TYPES[field.type].check?.(value);
  if (!field.required) return false;
  return { file: "Choose a file.", files: "Choose a file.", choice: "Choose one." }[field.type] ?? "Fill it in.";
}

// Return a control with its label, its hint, and a place for a message.
export function labelled(slot) {
  const { id, field } = slot;
  const box = element(
    "div",
    { className: `term-field term-${field.type}-field` },
    element("label", { htmlFor: id }, field.label),
    TYPES[field.type].control(slot),
    field.hint && element("small", { id: `${id}-hint` }, field.hint),
    element("p", { id: `${id}-fault`, className: "term-fault" }),
  );
  const control = box.querySelector(`[id="${id}"]`);
  control.setAttribute("aria-describedby", `${id}-value ${id}-hint ${id}-fault`);
  if (field.required) control.ariaRequired = "true";
  return box;
}
