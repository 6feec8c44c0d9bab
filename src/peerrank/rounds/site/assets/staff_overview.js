// The staff's first screen. What needs a decision comes first, and then the results.

import { ask, button, counted, element, field, form, formatTime, paragraph, section, send } from "./page.js";
import { showSuccess, submitButton } from "./page.js";
import { confirmStep, linkToPiece, showDialog, table } from "./staff_parts.js";

export function makeOverview(overview, reload) {
  return [
    makeProgress(overview, reload),
    makeRequests(overview),
    makeRegrades(overview),
    makeFlagged(overview),
    makeResults(overview),
    makeSteps(overview, reload),
  ];
}

function makeProgress({ progress, noun, plan, warnings }, reload) {
  const figures = {
    [`${noun}s done`]: progress.done,
    "still owed": progress.owed,
    "reviewers yet to finish": progress.people_owing,
    "pieces short of the plan": progress.short,
  };
  const entries = Object.entries(figures).map(([caption, figure]) =>
    element("div", {}, element("dt", {}, caption), element("dd", {}, figure)),
  );
  const notes = warnings.map((warning) => element("li", {}, warning));
  return section(
    "Progress",
    element("dl", { className: "figures" }, entries),
    paragraph(plan),
    element("div", { className: "actions" }, button("Refresh", reload), element("a", { href: "#people" }, "See who owes what")),
    notes.length > 0 && element("div", { className: "warnings" }, element("ul", {}, notes)),
  );
}

function makeRequests(overview) {
  if (!overview.requests.length) return null;
  const open = overview.requests.filter((request) => request.is_open).length;
  return section(
    `Second looks: ${open} to answer`,
    table("Second looks", overview.requests, {
      Work: (row) => linkToPiece(overview, row.item),
      Request: (row) => element("span", { className: "comment", dir: "auto" }, row.text),
      State: (row) => (row.is_open ? element("strong", {}, "To answer") : "Answered"),
      Asked: (row) => `${formatTime(row.asked_at)}, by ${row.student}`,
    }),
  );
}

function makeRegrades(overview) {
  if (!overview.regrade.length) return null;
  const effect = overview.is_relative
    ? "Marks for several pieces, from weak to strong, turn the scores into grades out of 100."
    : "Your mark becomes that piece's grade, and moves the other grades towards your standard.";
  return section(
    "Mark these next",
    paragraph(`A mark of yours would remove the most doubt here. ${effect}`),
    table("Work to mark", overview.regrade, {
      Work: (row) => linkToPiece(overview, row.item, `Mark ${row.item}`),
      Why: (row) => element("span", { className: "comment" }, row.reason),
    }),
  );
}

function makeFlagged({ flagged, progress }) {
  if (!progress.done) return null;
  if (!flagged.length) return section("Flagged reviewers", paragraph("Nobody is flagged."));
  return section(
    "Flagged reviewers",
    paragraph("These people differ from the others. A flag is a reason to look, and is not proof."),
    table("Flagged reviewers", flagged, { Name: (row) => row.name, Flag: (row) => row.flag, Id: (row) => row.rater }),
  );
}

function makeResults(overview) {
  const { items, is_relative: isRelative } = overview;
  // The server has rounded each figure, so this only adds zeros.
  const figure = (value) => value?.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 8 });
  const columns = {
    Work: (row) => linkToPiece(overview, row.item),
    [isRelative ? "Score" : "Grade"]: (row) => figure(row.score),
    "95% interval": (row) => (row.high > row.low ? `${figure(row.low)} to ${figure(row.high)}` : null),
  };
  if (items.some((row) => row.p_cutoff !== null)) {
    columns["Chance of a pass"] = (row) => (row.p_cutoff === null ? null : `${Math.round(100 * row.p_cutoff)}%`);
  }
  columns.Reviews = (row) => row.reviews;
  columns["Staff grade"] = (row) => figure(row.staff_grade);
  if (overview.has_authors) columns.Author = (row) => row.author;
  return section(
    overview.stage === "released" ? "Released results" : "Results so far",
    paragraph(isRelative ? "These scores only compare the pieces: 0 is the average." : "Grades are out of 100."),
    overview.is_fit_stale && element("p", { className: "hint" }, "The latest answers are still being taken into account."),
    table("Results", items, columns),
  );
}

function makeSteps({ stage, progress, noun, items }, reload) {
  const when = element("input", { type: "datetime-local", required: true });

  async function adjust(changes, success) {
    await ask("adjust", changes);
    await reload();
    showSuccess(success);
  }

  async function close() {
    if (await confirmStep("Close now", "Nobody can answer or revise after this, until you set a new deadline.")) {
      await adjust({ close: true }, "Reviewing has closed.");
    }
  }

  async function reopen() {
    const consequence = "Authors stop seeing their results, and reviewers can answer again. Grades may then change.";
    if (await confirmStep("Reopen", consequence)) await adjust({ reopen: true }, "The round is open again.");
  }

  async function release() {
    const owed = progress.owed ? ` ${counted(progress.owed, noun)} will never be done.` : "";
    const unreviewed = items.filter((row) => !row.reviews && row.staff_grade === null).length;
    const ungraded = unreviewed ? ` ${counted(unreviewed, "piece")} will get no grade, for lack of a review or a mark.` : "";
    const consequence = `Reviewing closes, and authors see their results and the comments that you have not hidden.${owed}${ungraded}`;
    if (!(await confirmStep("Release", consequence))) return;
    showSuccess("Grading the round…");
    const { warnings } = await ask("release", {});
    await reload();
    showSuccess("The results are out.");
    if (warnings.length) await showDialog("The results are out", paragraph(warnings.join(" ")), "Close");
  }

  const setDeadline = () => adjust({ deadline: readTime(when) }, "The deadline is set.");
  return section(
    "Run the round",
    stage !== "released" && form(setDeadline, field("A new deadline for everyone", when), submitButton("Set the deadline")),
    element(
      "div",
      { className: "actions" },
      stage === "open" && button("Close now", close),
      stage === "released" ? button("Reopen", reopen) : button("Release the results", release),
      button("Download the reviews and grades", download),
    ),
  );
}

// Return the time in a box, which is on the reader's clock, in ISO 8601.
export function readTime(box) {
  if (box.value) return new Date(box.value).toISOString();
  box.focus();
  throw new Error("Give a date and a time.");
}

async function download() {
  showSuccess("Preparing the files…");
  const address = URL.createObjectURL(await (await send("download")).blob());
  element("a", { href: address, download: "round.zip" }).click();
}
