// The page behind a student's or a judge's link. It shows their next review, or one that the address names as `#3`.

import { watchDraft } from "./drafts.js";
import { ask, button, counted, element, form, formatTime, paragraph, section, submitButton } from "./page.js";
import { showFailure, showHeader, showScreen, showSuccess } from "./page.js";
import { makeResult } from "./result.js";
import { makeReviewForm } from "./review_form.js";

let draft = null; // This watches the form that is on the screen.
let shownAddress = location.href;

async function showWhatTheAddressNames({ extra = false } = {}) {
  const number = Number(location.hash.slice(1));
  try {
    await draft?.finish();
  } catch (error) {
    // The form stays, since it holds the only copy of what was typed.
    history.replaceState(null, "", shownAddress);
    showFailure(error.message);
    return;
  }
  draft = null;
  shownAddress = location.href;
  try {
    const { home, review } = await (number ? ask(`reviews/${number}`) : ask("next", { extra }));
    show(home, review);
  } catch (error) {
    showFailure(error.message);
    showScreen(section("This page could not be loaded", button("Try again", goToNext)));
  }
}

function goToNext(options) {
  if (location.hash) history.pushState(null, "", location.pathname);
  return showWhatTheAddressNames(options);
}

function show(home, review) {
  const deadline = home.is_open && home.deadline ? ` You can review and revise until ${formatTime(home.deadline)}.` : "";
  showHeader(home.title, `This page is for ${home.name} alone.${deadline}`);
  if (review) showScreen(makeReview(home, review), makeSentList(home, review));
  else if (home.is_released) showScreen(makeResult(home, (newHome) => show(newHome, null)), makeSentList(home));
  else showScreen(makeSummary(home), makeSentList(home));
}

function makeReview(home, review) {
  const status = element("p", { className: "hint", role: "status" });
  const isNew = !review.answer;
  const actions = element(
    "div",
    { className: "actions" },
    home.is_open && submitButton(isNew ? "Send" : "Send the changes"),
    !isNew && element("a", { href: "#" }, "Back"),
    status,
  );
  const parts = makeReviewForm(home, review, actions);

  async function sendAnswer() {
    await ask(`reviews/${review.number}/answer`, { ...parts.answer(), version: review.version });
    draft.discard();
    await goToNext();
    showSuccess(`Your ${home.noun} is saved.`);
  }

  const reviewForm = form(sendAnswer, parts.content);
  if (home.is_open) draft = watchDraft(reviewForm, review, parts.draft, status);
  else for (const control of reviewForm.querySelectorAll("input, select, textarea")) control.disabled = true;
  if (review.draft && !isNew) status.textContent = "These changes are a draft. They count only once you send them.";
  return section(
    nameReview(home, review),
    home.instructions && element("p", { className: "instructions", dir: "auto" }, home.instructions),
    reviewForm,
    isNew && home.is_open && home.skips_left > 0 && makeSkip(home, review),
  );
}

function nameReview(home, review) {
  const noun = home.noun[0].toUpperCase() + home.noun.slice(1);
  const done = home.answered.length;
  if (review.answer) return `${noun} ${home.answered.indexOf(review.number) + 1}, which you have sent`;
  return home.owed ? `${noun} ${done + 1} of ${done + home.owed}` : `An extra ${home.noun}`;
}

function makeSkip(home, review) {
  async function skip() {
    await ask(`reviews/${review.number}/skip`, {});
    draft.discard();
    await goToNext();
  }
  return element(
    "details",
    {},
    element("summary", {}, "I cannot review this"),
    paragraph(`If you know whose work this is, or cannot read it, hand it back. You can do so ${counted(home.skips_left, "more time")}.`),
    button("Hand it back", skip),
  );
}

function makeSummary(home) {
  const later = home.has_work && paragraph("Your own result will appear here when the staff release it. Keep this link.");
  if (!home.is_reviewer) return section("Your result is not out yet", later);
  const sent = paragraph(`You have sent ${counted(home.answered.length, home.noun)}.`);
  if (!home.is_open) return section("Reviewing has closed", sent, later);
  const offer = home.is_extra_wanted && [
    paragraph(`Some work is still short of ${home.noun}s. You may do another if you wish.`),
    button("Do one more", () => goToNext({ extra: true })),
  ];
  return section(home.answered.length ? "You have done your share" : "There is no work for you now", sent, later, offer);
}

function makeSentList(home, current) {
  const links = home.answered.map((number, index) => {
    const properties = { href: `#${number}`, ariaCurrent: number === current?.number ? "page" : null };
    return element("a", properties, `${home.is_open ? "Revise" : "See"} ${home.noun} ${index + 1}`);
  });
  return links.length > 0 && section("What you have sent", element("nav", { ariaLabel: "What you have sent" }, links));
}

addEventListener("hashchange", () => showWhatTheAddressNames());
showWhatTheAddressNames();
