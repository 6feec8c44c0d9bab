// What an author sees after the release: their grade, how it was reached, the comments, and a way to ask again.

import { ask, element, field, form, paragraph, section, showSuccess, submitButton } from "./page.js";

// Return the sections of the result. `redraw(home)` is called once a request for a second look has been sent.
export function makeResult(home, redraw) {
  const { result } = home;
  if (!result) {
    const note = home.has_authors && !home.has_work ? "This round has no work of yours, so you have no grade." : "";
    return [section("The round has ended", paragraph(note || "Thank you for taking part."))];
  }
  const hasStaffGrade = result.staff_grade !== null;
  const staffView = [
    hasStaffGrade && paragraph(element("strong", {}, `Your grade is ${result.staff_grade} out of 100, from the staff.`)),
    result.reply && element("blockquote", { dir: "auto" }, result.reply),
  ];
  const comments = result.comments.map((text) => element("blockquote", { dir: "auto" }, text));
  return [
    (hasStaffGrade || result.reply) && section("From the staff", staffView),
    ...makeExplanation(result, hasStaffGrade),
    result.criteria.length > 0 && makeCriteria(home.criteria, result.criteria),
    comments.length > 0 && section("Comments from your reviewers", comments),
    makeSecondLook(result, redraw),
  ];
}

function makeExplanation(result, isReplaced) {
  if (!result.html) return isReplaced ? [] : [section("Your result", paragraph("Your work got no review, and has no grade yet."))];
  // This is the page that `grade --feedback` writes. The server made it, and escaped every text in it.
  const main = result.html.slice(result.html.indexOf("<main>"), result.html.indexOf("</main>"));
  const [first, ...others] = new DOMParser().parseFromString(main, "text/html").querySelectorAll("section");
  first.querySelector("h2")?.remove();
  first.prepend(element("h2", { tabIndex: -1 }, isReplaced ? "Your result before the second look" : "Your result"));
  return [first, ...others];
}

// Each of the `reviews` lists its total, and then its score for each criterion.
function makeCriteria(criteria, reviews) {
  const allWeight = criteria.reduce((sum, { weight }) => sum + weight, 0);
  const makeRow = (name, column) =>
    element("tr", {}, element("th", { scope: "row" }, name), reviews.map((review) => element("td", {}, review[column])));
  const rows = criteria.map(({ name, maximum, weight }, index) =>
    makeRow(`${name}, out of ${maximum} (${Number(((100 * weight) / allWeight).toFixed(1))}% of the total)`, index + 1),
  );
  const headings = ["Criterion", ...reviews.map((_, index) => `Review ${index + 1}`)];
  const head = element("thead", {}, element("tr", {}, headings.map((text) => element("th", { scope: "col" }, text))));
  const table = element("table", {}, head, element("tbody", {}, rows, makeRow("Total, out of 100", 0)));
  const title = "What each review gave";
  return section(title, element("div", { className: "frame", tabIndex: 0, role: "region", ariaLabel: title }, table));
}

function makeSecondLook(result, redraw) {
  const box = element("textarea", { rows: 3, dir: "auto", required: true });
  async function sendRequest() {
    redraw(await ask("second-look", { text: box.value }));
    showSuccess("Your request has been sent to the staff.");
  }
  return section(
    "Ask for a second look",
    result.requests.map((text) => element("blockquote", { dir: "auto" }, `You asked: ${text}`)),
    result.is_waiting && paragraph("The staff have not answered yet. Their answer will appear on this page."),
    form(sendRequest, field("What should the staff look at?", box), submitButton("Ask the staff")),
  );
}
