// Decide what each file is used for in a job. An entry has a `file`, the `kind` that the server took it for, and its
// `use`, which is a key of the job's `uses`, or "" while it is not used. After a reload it `isMissing` its content.
import { readsJudgements } from "./jobs.js";

const USE_OF_KIND = {
  export: "file",
  answers: "gold",
  roster: "roster",
  rubric: "rubric",
  reading: "reading",
  reliabilities: "reliability_from",
};

export const entriesFor = (entries, use) => entries.filter((entry) => entry.use === use);
export const missingFiles = (entries) => entries.filter(({ use, isMissing }) => use && isMissing);
const takesSeveral = (job, use) => !use || use === "conflicts" || (use === "file" && readsJudgements(job));

// Add files that came together to the job's `entries`. Return a sentence for each thing that the user may not expect.
export function place(job, entries, arrivals) {
  const notes = [];
  const earlier = [...entries];
  const renewed = [];
  for (const arrival of arrivals) {
    // A file that is chosen again has probably been corrected, and keeps the use that it had.
    const older = earlier.find((entry) => isSameFile(entry, arrival) && !renewed.includes(entry));
    if (older) {
      const isRestored = older.isMissing;
      if (!isRestored) notes.push(`'${older.file.name}' replaces the file of that name that you chose before.`);
      Object.assign(older, arrival, {
        file: renamed(arrival.file, older.file.name),
        renamedFrom: older.renamedFrom,
        isMissing: false,
      });
      renewed.push(older);
      if (older.use || isRestored) continue;
    }
    const entry = older ?? withDistinctName(arrival, entries);
    if (!older) entries.push(entry);
    const use = likelyUse(job, entry, [...entriesFor(earlier, "file"), ...arrivals]);
    const rivals = use ? entriesFor(entries, use) : [];
    const isStale = (rival) => earlier.includes(rival) && !renewed.includes(rival);
    entry.use = takesSeveral(job, use) || rivals.every(isStale) ? use : "";
    // Next week's export must not be pooled with this week's unasked, but each annotator's file adds to the others.
    if (entry.use && !(use === "file" && entry.kind === "answers")) notes.push(...setAside(rivals.filter(isStale)));
  }
  return notes;
}

// Give an entry the use that the user chose. Return a sentence for any file that has to make way.
export function changeUse(job, entries, entry, use) {
  const notes = takesSeveral(job, use) ? [] : setAside(entriesFor(entries, use));
  entry.use = use;
  return notes;
}

// Return the entry, with its file renamed if one of the `others` has its name. A folder could not hold both.
export function withDistinctName(entry, others) {
  const taken = new Set(others.map(({ file }) => file.name.toLowerCase()));
  if (!taken.has(entry.file.name.toLowerCase())) return entry;
  const renamedFrom = nameOnDisk(entry);
  for (let number = 2; ; number++) {
    const name = renamedFrom.replace(/(\.[^.]*)?$/, `-${number}$1`);
    if (!taken.has(name.toLowerCase())) return { ...entry, file: renamed(entry.file, name), renamedFrom };
  }
}

const renamed = (file, name) => (name === file.name ? file : new File([file], name));
const nameOnDisk = (entry) => entry.renamedFrom ?? entry.file.name;

function isSameFile(entry, arrival) {
  const wasNotUnderstood = entry.kind === "table" || entry.kind === "unreadable";
  return nameOnDisk(entry) === nameOnDisk(arrival) && (entry.kind === arrival.kind || wasNotUnderstood);
}

// Return what a file is most likely for, given the files that are `beside` it.
function likelyUse(job, { kind }, beside) {
  const mainKind = readsJudgements(job) ? "export" : "roster";
  const hasMainInput = beside.some((entry) => entry.kind === mainKind);
  if (kind === mainKind) return "file";
  if (kind === "table") return hasMainInput ? "" : "file";
  // One person's answers are the staff's if they come with an export, and otherwise those of one rater.
  if (kind === "answers" && !hasMainInput && !beside.some((entry) => entry.kind === "table")) return "file";
  const use = USE_OF_KIND[kind];
  return use !== "file" && Object.hasOwn(job.uses, use) ? use : "";
}

function setAside(entries) {
  for (const entry of entries) entry.use = "";
  return entries.map(({ file }) => `'${file.name}' is no longer used. Its menu can bring it back.`);
}
