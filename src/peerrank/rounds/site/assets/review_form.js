// The work of one review with its form: a piece beside the rubric, or several pieces to put in order.

import { element, field } from "./page.js";
import { makeScoreFields } from "./scores.js";
import { showWork } from "./work.js";

const PLACES = ["1st, the best", "2nd", "3rd", "4th", "5th", "6th"];

// Return the `content` of the form, with functions that give its `draft` as it stands and its checked `answer`.
// `actions` are the buttons that end it.
export function makeReviewForm(home, review, actions) {
  const initial = review.draft ?? review.answer ?? {};
  const labels = review.files.map((_, shown) => (review.files.length > 1 ? `Piece ${"ABCDEF"[shown]}` : "The work"));
  const works = review.files.map((count, shown) => {
    const names = Array.from({ length: count }, (_, number) => `File ${number + 1} of ${count}`);
    return showWork(`reviews/${review.number}/work/${shown}`, labels[shown], names);
  });
  const commentBoxes = labels.map((_, shown) =>
    element("textarea", { rows: labels.length > 1 ? 2 : 6, dir: "auto", value: initial.comments?.[shown] ?? "" }),
  );
  const hint = home.has_authors ? "The author will read this. Do not sign it." : "";
  const commentFields = commentBoxes.map((box, shown) =>
    field(labels.length > 1 ? `Comment on ${labels[shown]} (optional)` : "Comment (optional)", box, hint),
  );
  const comments = () => commentBoxes.map((box) => box.value);

  if (home.kind === "rubric") {
    const { fields, typed, scores } = makeScoreFields(home.criteria, initial.scores);
    return {
      content: element("div", { className: "beside" }, works, element("div", {}, fields, commentFields, actions)),
      draft: () => ({ scores: typed(), comments: comments() }),
      answer: () => ({ scores: scores(), comments: comments() }),
    };
  }
  const order = home.kind === "pairs" ? makeChoiceOfTwo(labels, initial.places) : makeRanking(labels, initial.places);
  const panels = labels.map((label, shown) =>
    element("div", {}, element("h3", {}, label), works[shown], order.controls[shown], commentFields[shown]),
  );
  const group = { className: "pieces", role: "group", ariaLabel: order.request };
  return {
    content: element("div", {}, element("p", {}, order.request), element("div", group, panels), actions),
    draft: () => ({ places: order.chosen(), comments: comments() }),
    answer: () => ({ places: order.places(), comments: comments() }),
  };
}

// Each of the next two functions returns a `request`, a control for each piece, and two functions: `chosen` gives
// the places as they stand, with null for none, and `places` stops unless they are complete.

function makeChoiceOfTwo(labels, initial = []) {
  const radios = labels.map((_, shown) => element("input", { type: "radio", name: "better", checked: initial[shown] === 1 }));
  const chosen = () => radios.map((radio, shown) => (radio.checked ? 1 : radios[1 - shown].checked ? 2 : null));
  return {
    request: "Read both pieces, and choose the better.",
    controls: radios.map((radio, shown) => element("label", { className: "choice" }, radio, `${labels[shown]} is better`)),
    chosen,
    places() {
      if (!chosen().includes(null)) return chosen();
      radios[0].focus();
      throw new Error("Choose the better piece.");
    },
  };
}

function makeRanking(labels, initial = []) {
  const menus = labels.map((_, shown) => {
    const options = labels.map((_, index) => new Option(PLACES[index], index + 1, false, initial[shown] === index + 1));
    return element("select", { required: true }, new Option("Choose", ""), options);
  });
  const chosen = () => menus.map((menu) => Number(menu.value) || null);
  return {
    request: `Read the ${labels.length} pieces, and give each a different place.`,
    controls: menus.map((menu, shown) => field(`Place of ${labels[shown]}`, menu)),
    chosen,
    places() {
      const places = chosen();
      const faulty = places.findIndex((place, shown) => place === null || places.indexOf(place) < shown);
      if (faulty < 0) return places;
      menus[faulty].focus();
      const twin = labels[places.indexOf(places[faulty])];
      throw new Error(places[faulty] ? `${twin} and ${labels[faulty]} have the same place.` : `Give ${labels[faulty]} a place.`);
    },
  };
}
