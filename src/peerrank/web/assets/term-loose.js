// The files that were dropped on a term, and have no place in it yet.
//
// Each is { upload, kind, message, placeId }: its id among the term's files, what the server took it for, why it could
// not read it, and the place that the user has chosen in its menu.
import { button, element } from "./dom.js";
import { JOBS } from "./jobs.js";
import { inAppWords } from "./messages.js";
import { labelled } from "./term-controls.js";
import { fieldId, takesFiles } from "./term-fields.js";
import { blocksOf } from "./term-policy.js";
import { addAssignment } from "./term-state.js";

// A place is { id, text, key, block }. These two have no block, since they make one.
const NEW_ASSIGNMENTS = [
  { id: "new-reviews", text: "A new assignment, Reviews", key: "reviews" },
  { id: "new-marks", text: "A new assignment, Your marks", key: "marks" },
];
const KEY_OF_KIND = { export: "reviews", rubric: "rubric", reading: "reading" };

export const looseFileId = ({ upload }) => `term-loose-${upload}`;

function placesIn(term) {
  const [roster, ...inAssignments] = blocksOf(term).flatMap(({ block, fields, prefix }) =>
    fields.filter(takesFiles).map(({ key, label }) => {
      const text = prefix + label + (block.keys[key] === undefined ? "" : " (replace)");
      return { id: fieldId(block, key), text, key, block };
    }),
  );
  return [roster, ...NEW_ASSIGNMENTS, ...inAssignments];
}

// Return the id of the place that a file of this kind most likely has, or "". No file of an assignment is replaced.
function likelyPlaceId(kind, places, term) {
  if (kind === "roster") return fieldId(term, "roster");
  const latest = term.assignments.at(-1);
  const place = places.find(({ block, key }) => block && block === latest && key === KEY_OF_KIND[kind]);
  if (place && latest.keys[place.key] === undefined && !latest.keys.frozen) return place.id;
  return kind === "export" ? "new-reviews" : "";
}

function looseFileCard(loose, places, editor) {
  const { term } = editor;
  const id = looseFileId(loose);
  const { name } = term.files[loose.upload];
  const findPlace = (placeId) => places.find((place) => place.id === placeId);
  const chosenPlace = () => findPlace(loose.placeId ?? likelyPlaceId(loose.kind, places, term));
  const takeOffList = () => term.loose.splice(term.loose.indexOf(loose), 1);

  // A button confirms the choice, since the arrow keys change a menu at each step.
  function put() {
    const place = chosenPlace();
    if (!place) return editor.showProblems([{ id, place: name, text: "Choose its place first." }], "files");
    const keys = { [place.key]: { upload: loose.upload } };
    const block = place.block ?? addAssignment(term, keys);
    const change = () => {
      Object.assign(block.keys, keys);
      block.isOpen = true;
      takeOffList();
    };
    if (place.block?.keys[place.key] === undefined) {
      change();
      editor.changed();
    } else {
      editor.undoably(`${name} replaces the earlier file.`, change);
    }
    editor.redraw(term.loose.length ? looseFileId(term.loose[0]) : fieldId(block, place.key));
    return editor.lookAtFiles();
  }

  const field = {
    label: `What is ${name}?`,
    type: "choice",
    choices: [["", "Choose its place"], ...places.map((place) => [place.id, place.text])],
    hint: inAppWords(loose.message, JOBS.term),
  };
  const leaveOut = () => editor.undoably(`Left out ${name}.`, takeOffList);
  return element(
    "div",
    { className: "term-card" },
    labelled({ id, field, value: chosenPlace()?.id, set: (placeId = "") => (loose.placeId = placeId) }),
    element(
      "div",
      { className: "row" },
      button("Put it there", put, { ariaLabel: `Put it there: ${name}` }),
      button("Leave it out", leaveOut, { ariaLabel: `Leave it out: ${name}` }),
    ),
  );
}

export function looseFilesView(editor) {
  const places = placesIn(editor.term);
  return editor.term.loose.map((loose) => looseFileCard(loose, places, editor));
}

// Return a problem for each dropped file without a place, since the user may think that it counts.
export function checkLooseFiles(term) {
  return term.loose.map((loose) => ({
    id: looseFileId(loose),
    place: term.files[loose.upload].name,
    text: "Put this file in its place, or leave it out.",
  }));
}
