// Show a reading's columns. Those of a plain table each have a menu of roles.
import { element, menu, redraw } from "./dom.js";
import { inAppWords } from "./messages.js";
import { hasRole, LAYOUTS, ORIGINS, ROLE_GROUPS, ROLES, setLayout, setOrigin, setRole } from "./roles.js";

// The menus change `reading` in place, and then call `onEdit`. `details` has each column's `samples`, the `reasons` for
// unused ones, and `hasSeveralFiles`.
export function readingEditor(job, reading, details, onEdit) {
  if (reading.format !== "table") return [platformFields(job, reading, details)];
  return reading.table.flatMap((table) => tableEditor(job, reading, table, details, onEdit));
}

function tableEditor(job, reading, table, details, onEdit) {
  // Labels must differ between tables, so that the focus and a screen reader can tell their menus apart.
  const position = reading.table.indexOf(table);
  const suffix = position ? ` in table ${position + 1}` : "";
  const shape = element("div", { className: "fields" });
  const drawShape = () =>
    redraw(shape, layoutField(table, suffix, edit), ...originFields(table, suffix, details, edit));

  function edit(change) {
    change();
    drawShape();
    onEdit();
  }

  function columnRow([column, role]) {
    const reason = role === "not used" && ownValue(details.reasons, column);
    const why = element("small", {}, reason && `Left out: ${inAppWords(reason, job)}`);
    const roles = roleMenu(role, `Role of ${column}${suffix}`);
    roles.onchange = () => {
      why.remove();
      edit(() => setRole(reading, table, column, roles.value));
    };
    const sample = element("small", {}, ownValue(details.samples, column)?.join(", "));
    return element("li", {}, element("div", {}, element("b", {}, column), sample, why), roles);
  }

  drawShape();
  return [element("ul", { className: "columns" }, ...table.columns.map(columnRow)), shape];
}

// A column may have a name such as "constructor", which every object seems to have.
const ownValue = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

function roleMenu(role, ariaLabel) {
  const groups = Object.entries(ROLE_GROUPS).map(([label, roles]) => {
    const options = Object.entries(roles).map(([value, text]) => new Option(text, value, false, value === role));
    return element("optgroup", { label }, ...options);
  });
  return element("select", { ariaLabel }, ...groups);
}

function layoutField(table, suffix, edit) {
  const title = "Shape of the table";
  const layouts = menu(Object.entries(LAYOUTS), table.layout, { ariaLabel: title + suffix });
  layouts.onchange = () => edit(() => setLayout(table, layouts.value));
  return element("label", {}, element("b", {}, title), layouts);
}

// Return a menu for each role that no column has, and that something else could stand for.
function originFields(table, suffix, { hasSeveralFiles }, edit) {
  const mayHaveTasks = hasSeveralFiles || table.sheet || table.task;
  return Object.entries(ORIGINS)
    .filter(
      ([role, { layouts }]) =>
        layouts.includes(table.layout) && !hasRole(table, role) && (role !== "task" || mayHaveTasks),
    )
    .map(([role, { choices }]) => {
      const none = ["", role === "task" ? "There is only one" : "A column (choose above)"];
      const origins = menu([none, ...Object.entries(choices)], table[role], { ariaLabel: ROLES[role] + suffix });
      origins.onchange = () => edit(() => setOrigin(table, role, origins.value));
      return element("label", {}, element("b", {}, ROLES[role]), origins);
    });
}

// A platform's format fixes what its fields mean, so they are only listed.
function platformFields(job, reading, { reasons }) {
  const facts = reading.table[0].columns.flatMap(([column, role]) => {
    const reason = ownValue(reasons, column);
    const use = role === "not used" ? `Not used${reason ? `: ${inAppWords(reason, job)}` : ""}` : (ROLES[role] ?? role);
    return [element("dt", {}, column), element("dd", {}, use)];
  });
  const summary = element("summary", {}, "What each field of the export is used for");
  return facts.length ? element("details", {}, summary, element("dl", { className: "facts" }, ...facts)) : "";
}
