// A form of settings. It shows the usual ones, folds some more away, and adds any other that is wanted or named.
import { settingControl } from "./controls.js";
import { button, element, menu } from "./dom.js";
import { schemaOf } from "./schema.js";
import { SETTINGS } from "./settings.js";

// `names` are all the settings that the form may show. `onChange` gets a setting's name and its new value.
export function settingsForm(task, { names, usual, more, moreTitle }, onChange) {
  const front = element("div", { className: "fields" });
  const folded = element("div", { className: "fields" });
  const adding = element("div", { className: "row adding" });
  const node = element("div", {}, front, element("details", {}, element("summary", {}, moreTitle), folded, adding));
  const known = [...new Set([...usual, ...more, ...names])].filter((name) => schemaOf(task, name));
  const slots = new Map(known.map((name) => [name, element("div")]));
  const named = new Set();
  const added = new Set();
  let facts;

  // Return the part of the form in which a setting belongs now, or undefined if it is not shown.
  function placeOf(name) {
    const { when, upFront } = SETTINGS[name];
    if (facts.withheld.includes(name)) return undefined;
    const isCalledFor = when?.(facts) ?? true;
    if (named.has(name) || upFront?.(facts) || (usual.includes(name) && isCalledFor)) return front;
    if (added.has(name) || (more.includes(name) && isCalledFor)) return folded;
    // A setting that has a value affects the result, so it is never out of sight.
    return facts.options[name] === undefined ? undefined : front;
  }

  // Show the settings that these facts call for. The control that the user is working in is left alone.
  function show(newFacts) {
    facts = newFacts;
    for (const [name, slot] of slots) {
      if (slot.contains(document.activeElement)) continue;
      const place = placeOf(name);
      if (!place) {
        slot.remove();
        continue;
      }
      const drawnFrom = JSON.stringify([facts.options[name], SETTINGS[name].choices?.(facts)]);
      if (slot.drawnFrom !== drawnFrom) drawControl(name, slot);
      slot.drawnFrom = drawnFrom;
      if (slot.parentNode !== place) insertInOrder(place, name);
    }
    if (!adding.contains(document.activeElement)) showOthers();
  }

  function drawControl(name, slot) {
    function onInput(value) {
      slot.drawnFrom = JSON.stringify([value, SETTINGS[name].choices?.(facts)]);
      onChange(name, value);
    }
    slot.replaceChildren(settingControl(name, schemaOf(task, name), facts.options[name], facts, onInput));
  }

  function insertInOrder(place, name) {
    const later = known.slice(known.indexOf(name) + 1).map((other) => slots.get(other));
    place.insertBefore(slots.get(name), later.find((slot) => slot.parentNode === place) ?? null);
  }

  function showOthers() {
    const others = known.filter((name) => !slots.get(name).parentNode && !facts.withheld.includes(name));
    const choice = menu(others.map((name) => [name, SETTINGS[name].title]));
    function add() {
      added.add(choice.value);
      show(facts);
      slots.get(choice.value).querySelector("input, select")?.focus();
      showOthers();
    }
    const label = element("label", {}, "Another setting ", choice);
    adding.replaceChildren(...(others.length ? [label, button("Add", add)] : []));
  }

  // Bring forward these settings, which a message has named.
  function reveal(namesInMessage) {
    for (const name of namesInMessage) named.add(name);
    show(facts);
  }

  return { node, show, reveal };
}
