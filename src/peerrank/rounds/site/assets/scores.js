// The boxes in which a reviewer or a member of staff scores the criteria.

import { element, field } from "./page.js";

// Return the `fields`, with a function that gives what is `typed` in them and one that gives the checked `scores`.
export function makeScoreFields(criteria, initial = []) {
  // A box of the type "number" would silently drop the comma of 7,5 in some browsers.
  const boxes = criteria.map((_, index) =>
    element("input", { inputMode: "decimal", autocomplete: "off", required: true, value: initial[index] ?? "" }),
  );
  const fields = criteria.map(({ name, maximum, description }, index) =>
    field(`${name}, from 0 to ${maximum}`, boxes[index], description),
  );

  function scores() {
    return boxes.map((box, index) => {
      const { name, maximum } = criteria[index];
      const text = box.value.trim().replace(",", ".");
      const isValid = /^(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= maximum;
      box.ariaInvalid = String(!isValid);
      box.oninput = () => (box.ariaInvalid = null);
      if (isValid) return Number(text);
      box.focus();
      throw new Error(`${name} needs a score from 0 to ${maximum}.`);
    });
  }

  return { fields: element("div", { className: "scores" }, fields), typed: () => boxes.map((box) => box.value), scores };
}
