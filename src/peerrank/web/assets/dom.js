// Helpers that build parts of the page. Users' text only ever reaches the page as text nodes, never as HTML.
export const byId = (id) => document.getElementById(id);

// Create an element with these properties and children. An empty child, such as "" or undefined, is left out.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function warningBox(title, ...children) {
  return element("aside", { className: "warnings" }, element("h2", {}, title), ...children);
}

// Return a box that lists the warnings, or "" if there are none.
export function warningList(warnings) {
  if (!warnings.length) return "";
  const items = warnings.map((warning) => element("li", {}, warning));
  return warningBox("Check before you rely on this", element("ul", {}, ...items));
}

// Open whatever hides the control with this id, and give it the focus.
export function goTo(id) {
  const control = byId(id);
  // A summary is in view even while its own <details> is closed.
  const start = control?.tagName === "SUMMARY" ? control.parentElement : control;
  for (let node = start?.parentElement; node; node = node.parentElement) {
    if (node.tagName === "DETAILS") node.open = true;
  }
  control?.focus();
}

export function button(text, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, text);
}

// Return a menu of `choices`, which are pairs of a value and its text, with `chosen` selected.
export function menu(choices, chosen, properties = {}) {
  return element(
    "select",
    properties,
    ...choices.map(([value, text]) => new Option(text, value, false, value === chosen)),
  );
}

// Replace a node's children. If one of them had the keyboard's focus, the new one with the same label gets it.
export function redraw(node, ...children) {
  const label = node.contains(document.activeElement) && document.activeElement.ariaLabel;
  node.replaceChildren(...children.filter(Boolean));
  if (label) node.querySelector(`[aria-label="${CSS.escape(label)}"]`)?.focus({ preventScroll: true });
}
