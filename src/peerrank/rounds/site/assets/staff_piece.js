// The staff's screen for one piece: the work beside the form for a mark, and then its reviews.

import { ask, button, element, field, form, paragraph, section, showSuccess, submitButton } from "./page.js";
import { makeScoreFields } from "./scores.js";
import { showComment, table } from "./staff_parts.js";
import { showWork } from "./work.js";

export async function makePiece(overview, position) {
  const piece = await ask(`pieces/${position}`);
  const row = overview.items.find(({ item }) => item === piece.item);
  const isReleased = overview.stage === "released";
  const requests = overview.requests.filter(({ item }) => item === piece.item);

  async function adjust(changes, success) {
    await ask("adjust", { item: piece.item, ...changes });
    showSuccess(success);
  }

  const forms = element(
    "div",
    {},
    requests.map(({ student, text }) => element("blockquote", { dir: "auto" }, `${student} asks: ${text}`)),
    !(isReleased && overview.is_relative) && makeMarkForm(overview, piece, adjust),
    isReleased && overview.has_authors && makeReplyForm(piece, adjust),
    paragraph(element("a", { href: "#" }, "Back to the overview")),
  );
  const work = showWork(`pieces/${position}`, "The work", piece.files);
  const reviews = table("Reviews", piece.reviews, {
    Reviewer: (review) => review.rater,
    [overview.kind === "rubric" ? "Total (scores)" : "Order"]: (review) => review.verdict,
    Comment: showComment,
  });
  return [
    section(row?.author ? `${piece.item}, by ${row.author}` : piece.item, element("div", { className: "beside" }, work, forms)),
    section("Its reviews", piece.reviews.length ? reviews : paragraph("It has none yet.")),
  ];
}

function makeMarkForm(overview, piece, adjust) {
  const { fields, scores } = makeScoreFields(overview.criteria, piece.mark ?? []);
  const unmark = button("Take the mark back", async () => {
    await adjust({ unmark: true }, "The mark is taken back.");
    location.hash = "";
  });
  unmark.hidden = !piece.can_unmark;

  async function mark() {
    await adjust({ mark: scores() }, "Your mark is saved.");
    unmark.hidden = false;
  }

  const effect = overview.stage === "released" ? "Its author sees the new grade at once. No other grade changes." : "";
  return form(
    mark,
    element("h3", {}, "Your mark"),
    effect && element("p", { className: "hint" }, effect),
    fields,
    element("div", { className: "actions" }, submitButton("Save the mark"), unmark),
  );
}

function makeReplyForm(piece, adjust) {
  const box = element("textarea", { rows: 3, dir: "auto", value: piece.reply });
  const sendReply = () => adjust({ reply: box.value }, "Your reply is on the author's page.");
  return form(sendReply, field("A reply to the author", box), submitButton("Send the reply"));
}
