// This script keeps the spans that the reviewer draws for one case, and shows them by their words until they are saved.

import { $, element } from "./dom.js";
import { selectedSpan } from "./source.js";

let currentCase = null;
let spans = []; // Each has a label, a start and an end. The one that was drawn last comes last.

// Forget the spans of the previous case.
export function startDrawing(nextCase) {
  currentCase = nextCase;
  spans = [];
  showDrawn();
}

// Give the label to the selected words, or else to those labelled last, or else to the disputed stretch. The new span
// replaces any drawn one that it overlaps. Return false if there are no words to label.
export function drawSpan(label) {
  const latest = spans.at(-1);
  const [start, end] = selectedSpan() ?? (latest ? [latest.start, latest.end] : currentCase.stretch);
  if (start === end) return false;
  spans = [...spans.filter((span) => span.end <= start || end <= span.start), { label, start, end }];
  showDrawn();
  return true;
}

// Return the drawn spans, each as the server reads it and as a person does.
export function listDrawn() {
  return spans.map((span) => ({ text: `${span.label} ${span.start}-${span.end}`, description: describeSpan(span) }));
}

function describeSpan({ label, start, end }) {
  // Offsets count code points, which the indices of a JavaScript string do not.
  return `“${[...currentCase.title].slice(start, end).join("")}” as ${label}`;
}

function showDrawn() {
  const buttons = spans.map((span) => {
    const button = element("button", `${describeSpan(span)} ×`);
    button.ariaLabel = `Remove ${describeSpan(span)}`;
    button.onclick = () => {
      spans = spans.filter((other) => other !== span);
      showDrawn();
      $("correction").focus();
    };
    return button;
  });
  $("drawn").replaceChildren(...buttons);
  $("drawn").hidden = !spans.length;
}
