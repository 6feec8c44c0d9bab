// The term as the page holds it. It is plain JSON, so that it can be copied for Undo and kept for the Back button.
//
//   files        each file that the user gave, by an id: { name, base64 }
//   base         the ids of the zip, or of the policy and its files, that the term was opened from
//   loose        see term-loose.js
//   keys         the policy's keys above the assignments. A new file is { upload: id } in place of a path.
//   assignments  each with its `keys`, its `kind`, and its `origin`, which is its position in the opened policy
//   appeals      see term-appeals.js
//   offers       what the server found in the files, for the fields to suggest
//   isSaved      whether the last zip that was opened or downloaded has every change
import { decodeBase64 } from "./client.js";
import { recall, remember } from "./memory.js";
import { appealOf, rowOf } from "./term-appeals.js";
import { ASSIGNMENT_FIELDS, getKey, setKey } from "./term-fields.js";

const STORAGE_KEY = "peerrank-term";
const BLANK_POLICY = "# A term's grading policy. Run it with:  peerrank course course.toml --out results\n";

function emptyTerm() {
  return {
    nextId: 1,
    files: {},
    base: [],
    loose: [],
    keys: {},
    assignments: [],
    appeals: [],
    offers: {},
    isSaved: true,
  };
}

export function newTerm() {
  const term = emptyTerm();
  term.base = [addFile(term, { name: "course.toml", base64: btoa(BLANK_POLICY) })];
  return term;
}

// Return the term that the server has read from these files.
export function openedTerm(files, form) {
  const term = emptyTerm();
  term.base = files.map((file) => addFile(term, file));
  term.keys = form.keys;
  for (const { origin, keys } of form.assignments) addAssignment(term, keys, origin);
  term.appeals = form.appeals.map((row) => appealOf(row, term.nextId++));
  return term;
}

export function addFile(term, file) {
  const id = `upload-${term.nextId++}`;
  term.files[id] = file;
  return id;
}

export function addAssignment(term, keys = {}, origin = null) {
  const kind = keys.marks && !keys.reviews ? "staff" : "peers";
  const assignment = {
    id: term.nextId++,
    origin,
    keys,
    kind,
    nameInAppeals: keys.name,
    setAside: {},
    isOpen: origin === null,
  };
  term.assignments.push(assignment);
  return assignment;
}

// Change who grades an assignment. The other kind's settings are set aside, and come back if the user changes back.
export function setKind(assignment, kind) {
  const { keys, setAside } = assignment;
  for (const field of ASSIGNMENT_FIELDS.filter((candidate) => candidate.kind)) {
    const [from, to] = field.kind === kind ? [setAside, keys] : [keys, setAside];
    setKey(to, field.key, getKey(from, field.key) ?? getKey(to, field.key));
    setKey(from, field.key, undefined);
  }
  assignment.kind = kind;
}

// Return the term as the server's `TermForm`.
export function formOf(term) {
  return {
    keys: term.keys,
    assignments: term.assignments.map(({ origin, keys }) => ({ origin, keys })),
    appeals: term.appeals.map(rowOf),
  };
}

// Return the `files` and `options` with which to post the term.
export function requestOf(term, action) {
  const form = formOf(term);
  const options = { action, form };
  for (const id of uploadsIn(form)) options[id] = [asFile(term.files[id])];
  return { files: term.base.map((id) => asFile(term.files[id])), options };
}

function uploadsIn(value) {
  if (!(value instanceof Object)) return [];
  return value.upload ? [value.upload] : Object.values(value).flatMap(uploadsIn);
}

// Copy a chosen file, so that it can still be sent after it has been moved or changed on the disk.
export function readFile(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    // The result is a data URL, whose content follows its last comma. That of an empty file may have no comma.
    reader.onload = () => resolve({ name: file.name, base64: /,([^,]*)$/.exec(reader.result)?.[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. If it is a folder, make a zip of it.`));
    reader.readAsDataURL(file);
  });
}

export const asFile = ({ name, base64 }) => new File([decodeBase64(base64)], name);

// Keep the term and the files that it still uses. Return false if the browser has no room for them.
export function rememberTerm(term) {
  const inUse = [...term.base, ...uploadsIn([term.loose, term.keys, term.assignments])];
  const files = Object.fromEntries(inUse.map((id) => [id, term.files[id]]));
  return remember(STORAGE_KEY, { ...term, files });
}

export const recallTerm = () => recall(STORAGE_KEY) ?? newTerm();
