// Shows the files of one piece of work.

import { showDocument } from "/shared/viewer.js";
import { ask, button, element, paragraph } from "./page.js";

// Return an element that fills itself with the piece's files. File n is at `address/n`, and has the nth of `names`.
export function showWork(address, label, names) {
  const files = names.map((name, number) => {
    const container = element("div", {}, paragraph("Loading the work…"));
    loadFile(container, `${address}/${number}`, names.length > 1 ? `${label}, ${name}` : label);
    return element("div", {}, names.length > 1 && element("p", { className: "hint" }, name), container);
  });
  return element("div", { className: "work" }, files);
}

async function loadFile(container, address, label) {
  try {
    showDocument(container, await ask(address), (page) => `${address}/${page}`, label);
  } catch (error) {
    const retry = button("Try again", () => loadFile(container, address, label));
    container.replaceChildren(element("p", { role: "alert" }, `${label} did not load. ${error.message} `, retry));
  }
}
