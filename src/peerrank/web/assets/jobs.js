// The jobs that the page offers. The term has a screen of its own. Besides its words, each other job has:
//   task      the server's route that does it
//   uses      what a file can be in it, by the name of the request's part. "file" is the main input.
//   usual     the settings that are shown at once
//   more      the settings under "More options". Any other appears when a message names it, or the user adds it.
//   suits     what the judgements should hold, as the server describes them
const EARLIER = {
  reading: "Saved reading",
  reliability_from: "Earlier table of raters",
  identities: "Raters' aliases",
};

export const JOBS = {
  grade: {
    title: "Grade an assignment",
    summary: "Turn peer reviews into grades, with a report and a gradebook.",
    task: "grade",
    files: "Add the export with the reviews. A class list, a rubric and staff grades can come with it.",
    uses: { file: "Reviews", roster: "Class list", rubric: "Rubric", gold: "Staff grades", ...EARLIER },
    example: { name: "class-reviews.csv", title: "Peer reviews of essays" },
    usual: ["cutoff", "regrade", "criteria", "feedback", "comments"],
    more: ["curve", "top", "student", "group", "confidence", "self_reviews", "reliability", "method"],
    suits: ["scores"],
  },
  term: {
    title: "Run a term",
    summary: "Combine assignments, enter appeals, and get the file to upload.",
  },
  pairs: {
    title: "Rank by pairs",
    summary: "Rank items from comparisons, and find the pairs to judge next.",
    task: "grade",
    files:
      "Add the comparisons, from one round or several. For grades, a class list and staff grades can come with them.",
    uses: { file: "Comparisons", roster: "Class list", gold: "Staff grades", ...EARLIER },
    example: { name: "essay-pairs.csv", title: "Essays judged in pairs" },
    usual: ["next_pairs", "top", "curve"],
    more: ["cutoff", "elo", "target_reliability", "covariate", "cluster", "student", "group", "method"],
    suits: ["pairs"],
  },
  agree: {
    title: "Check annotators",
    summary: "See how far raters agree, who to trust, and the consensus on each item.",
    task: "agree",
    files: "Add the export with the annotations, or a file for each annotator. Known answers can come with it.",
    uses: { file: "Annotations", gold: "Known answers", ...EARLIER, audited: "Marked pairs of texts" },
    example: { name: "ticket-labels.csv", title: "Labelled tickets" },
    usual: ["by", "relabel"],
    more: ["level", "consensus", "margin", "model_raters"],
    suits: ["labels", "scores", "pairs"],
  },
  plan: {
    title: "Plan reviews",
    summary: "Decide who reviews what, with even loads and no conflicts.",
    task: "assign",
    files: "Add the list of students or reviewers. Conflicts, papers, bids or an earlier plan can come with it.",
    uses: {
      file: "Class list",
      conflicts: "Conflicts",
      items: "Papers or other items",
      bids: "Bids",
      keep: "Earlier plan to keep",
      reliability_from: EARLIER.reliability_from,
    },
    example: { name: "roster.csv", title: "A class list" },
    usual: ["reviews", "pairs", "individual"],
    more: ["cap", "student", "group", "seed"],
  },
};

export const readsJudgements = (job) => job.task !== "assign";

// Return the name of the job that suits these recognised files.
export function jobFor(entries) {
  if (entries.some(({ kind }) => kind === "term")) return "term";
  const judgements = entries.find(({ kind }) => kind === "export") ?? entries.find(({ kind }) => kind === "answers");
  if (judgements) return { pairs: "pairs", labels: "agree" }[judgements.holds] ?? "grade";
  return entries.some(({ kind }) => kind === "roster") ? "plan" : "grade";
}
