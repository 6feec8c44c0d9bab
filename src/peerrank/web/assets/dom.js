// Users' text only ever reaches the page as text nodes.
export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function notice(title, ...children) {
  return make("aside", { className: "warnings" }, make("h2", {}, title), ...children);
}

export function warningList(warnings) {
  const items = warnings.map((warning) => make("li", {}, warning));
  return items.length ? notice("Check before you rely on this", make("ul", {}, ...items)) : "";
}
