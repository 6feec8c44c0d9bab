// The staff's screen of people: who owes what, and adding, dropping, extensions and links.

import { ask, button, element, field, form, formatTime, paragraph, section, showSuccess, submitButton } from "./page.js";
import { readTime } from "./staff_overview.js";
import { confirmStep, linkToPiece, showDialog, table } from "./staff_parts.js";

export function makePeople(overview, reload) {
  const columns = {
    Name: (row) => button(row.name, () => managePerson(overview, row, reload), { className: "as-link" }),
    Owed: (row) => row.owed,
    Done: (row) => row.done,
    Id: (row) => row.student,
  };
  if (overview.has_authors) columns.Work = (row) => (row.item ? linkToPiece(overview, row.item) : "None");
  if (overview.people.some((row) => row.extension)) columns.Extension = (row) => row.extension && formatTime(row.extension);
  return [
    section(
      "Who owes what",
      paragraph("Choose a name to see or replace their link, to give them more time, or to drop them."),
      table("People", overview.people, columns),
    ),
    makeAddForm(overview, reload),
  ];
}

async function managePerson(overview, person, reload) {
  const { link } = await ask("link", { person: person.student });
  const canExtend = overview.deadline && overview.stage !== "released" && person.role === "reviewer";
  const when = element("input", { type: "datetime-local" });
  const content = element("div", {}, showLink(link), canExtend && field("A later deadline for them alone", when));
  const steps = [...(canExtend ? ["Extend"] : []), "Replace the link", "Drop"];
  const chosen = await showDialog(person.name, content, "Close", ...steps);

  if (chosen === "Extend") {
    await ask("adjust", { deadline: readTime(when), only: [person.student] });
    await reload();
    showSuccess(`${person.name} has more time.`);
  } else if (chosen === "Replace the link") {
    if (!(await confirmStep(chosen, "The old link stops working. What they have sent stays."))) return;
    await showNewLink(person.student, { replace: true });
  } else if (chosen === "Drop") {
    const consequence = `${person.name} loses their link, and work that is theirs alone leaves the round. The reviews that they have sent still count.`;
    if (!(await confirmStep(chosen, consequence))) return;
    await ask("adjust", { drop: [person.student] });
    await reload();
    showSuccess(`${person.name} has been dropped. Adding ${person.student} brings them back.`);
  }
}

function showLink(link) {
  return field("Their private link", element("input", { readOnly: true, value: link, onfocus: ({ target }) => target.select() }));
}

async function showNewLink(person, options = {}) {
  const { link } = await ask("link", { person, ...options });
  await showDialog(`Send this link to ${person}`, showLink(link), "Close");
}

function makeAddForm(overview, reload) {
  const labels = { add: "Id", name: "Name", email: "Email (optional)", group: "Group (optional)" };
  const boxes = Object.fromEntries(Object.keys(labels).map((key) => [key, element("input", { autocomplete: "off" })]));

  const roles = [new Option("An author, who hands in work", "author"), new Option("A judge, who reviews it", "reviewer")];
  const role = overview.has_separate_judges && element("select", {}, roles);

  async function add() {
    const person = Object.fromEntries(Object.entries(boxes).map(([key, box]) => [key, box.value.trim()]));
    if (!person.add) {
      boxes.add.focus();
      throw new Error("Give the person an id.");
    }
    await ask("adjust", role ? { ...person, role: role.value } : person);
    await reload();
    await showNewLink(person.add);
  }

  return section(
    "Add a person",
    overview.has_authors && paragraph("They get a link at once. Work of their own is added on the computer that runs the round."),
    form(add, Object.entries(labels).map(([key, label]) => field(label, boxes[key])), role && field("Role", role), submitButton("Add")),
  );
}
