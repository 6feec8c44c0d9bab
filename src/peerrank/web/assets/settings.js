// Each option of the server's tasks, in the user's words. The option's type comes from the OpenAPI document.
//   title, help   the field's label, and the sentence below it
//   words         the text for each of its choices
//   choices       a function that gives its choices, where they depend on the files
//   ends          the labels of its two boxes, if it is a pair
//   when          a function that tells whether the files call for it. If they do not, it is not shown unasked.
//   upFront       a function that tells whether the files call for it so much that it is not folded away
// The functions take what is known of the files, which `factsOf` in job.js puts together.
import { LAYOUTS, ROLES } from "./roles.js";

const columns = (facts) => facts.columns;
const columnsOrFile = (facts) => [...facts.columns, "@file"];
const raters = (facts) => facts.raters;
const hasRoster = (facts) => facts.rosterColumns.length > 0;
const hasScores = (facts) => facts.scoreQuestions.length > 0;
const isPlatform = (facts) => facts.isPlatform;
const FILE_NAME = { "@file": "The file's name", "@sheet": "The sheet's name", "@row": "A new item in each row" };
const FORMATS = {
  table: "A plain table",
  pgf: "PGF",
  cmt: "CMT",
  "label-studio": "Label Studio",
  mturk: "Mechanical Turk",
  iob: "IOB",
  hotcrp: "HotCRP",
  easychair: "EasyChair",
  openreview: "OpenReview",
  "google-forms": "Google Forms",
  "microsoft-forms": "Microsoft Forms",
  preflib: "PrefLib",
};

const READING = {
  rater: { title: ROLES.rater, choices: columnsOrFile, words: FILE_NAME, when: isPlatform },
  item: { title: ROLES.item, choices: columns, words: FILE_NAME, when: isPlatform },
  task: { title: ROLES.task, choices: columnsOrFile, words: FILE_NAME, when: isPlatform },
  author: { title: ROLES.author, choices: columns },
  question: { title: ROLES.question, choices: columns },
  weight: { title: ROLES.weight, choices: columns },
  value: {
    title: ROLES.value,
    help: "Tick the questions to use. With none ticked, all the usual ones are used.",
    choices: (facts) => facts.questionNames,
    when: isPlatform,
  },
  ignore: { title: ROLES["not used"], choices: columns },
  sides: { title: "Left and right item of a pair", ends: ["Left field", "Right field"] },
  layout: { title: "Shape of the table", words: LAYOUTS },
  levels: {
    title: "Two parts of a column's name",
    help: "Each part is a rater, an item or a question.",
    ends: ["First", "Second"],
  },
  scale: {
    title: "Scale",
    help: "The lowest and the highest possible score.",
    ends: ["Lowest", "Highest"],
    when: hasScores,
  },
  lower_is_better: { title: "The lowest score is the best", when: hasScores },
  order: { title: "Order of the labels", help: "From lowest to highest, with commas: poor, fair, good." },
  missing: { title: "Marks for no answer", help: "With commas between them: n/a, 999." },
  duplicates: {
    title: "Repeated judgements",
    help: "What to do if a rater judged an item twice.",
    words: { last: "Keep the last", mean: "Take their mean", error: "Stop" },
  },
  gold_from: { title: "Raters who are staff", help: "Their scores count as known answers.", choices: raters },
  kind: { title: "Kind of judgement", words: { sets: "Several labels", text: "Free text" } },
  format: { title: "Format of the export", words: FORMATS },
  header: { title: "Rows of headings", help: "0, 1 or 2." },
  decimal: { title: "Decimal mark", words: { ".": "A point", ",": "A comma" } },
  exact_ids: { title: "Keep apart names that differ only in case or spacing" },
  split: { title: "Separator between labels", help: "What stands between several labels in one cell." },
  outcomes: {
    title: "Words for the winner",
    help: "What stands for the left winning, the right winning and a tie: 1, 2, 0.",
  },
  empty: { title: "Empty answers", words: { missing: "Mean no answer", none: "Mean that none apply" } },
  unranked: { title: "Items that a ranking leaves out", words: { ignore: "Are not compared", last: "Come last" } },
  slots: {
    title: "Pattern of the slots",
    help: "For Mechanical Turk: a regular expression that finds the slot in a column's name.",
  },
  rater_prefix: {
    title: "Prefix of the raters' names",
    help: "For Prodigy: text to remove from the start of each name.",
  },
  sheet: { title: "Sheet", help: "The name of the workbook's sheet to read." },
  encoding: { title: "Text encoding", help: "Such as cp1251 or shift_jis." },
};

const GRADING = {
  cutoff: { title: "Pass mark or bands", help: "One mark, such as 5.5, or named bands, such as A=8 B=6 C=4." },
  regrade: { title: "Pieces of work for staff to check", help: "How many of the most doubtful ones to list." },
  criteria: {
    title: "Several criteria",
    help: "To weight them, add a rubric to your files.",
    words: { each: "Grade each by itself", sum: "Grade their sum" },
    when: (facts) => facts.scoreQuestions.length > 1 && !facts.hasRubric,
  },
  feedback: {
    title: "Write a page for each student",
    help:
      "The pages come with “Download everything”, and do not name the reviewers. " +
      `To be offered a table's comments for them, give that column the role “${ROLES.text}”.`,
  },
  comments: {
    title: "Put the reviewers' comments on those pages",
    help: "Read them first: a comment can give its writer away.",
    schema: { type: "boolean" },
    when: (facts) => facts.hasComments && facts.options.feedback,
  },
  curve: { title: "Curve", help: "Puts the results on your own scale of marks.", ends: ["Mean", "Standard deviation"] },
  top: { title: "Top places", help: "Gives each item's chance of being among this many best." },
  student: { title: "Class list's column of ids", choices: (facts) => facts.rosterColumns, when: hasRoster },
  group: {
    title: "Class list's column of groups",
    choices: (facts) => [...facts.rosterColumns, "none"],
    words: { none: "No groups" },
    when: hasRoster,
  },
  confidence: { title: "Column of the raters' confidence", choices: columns },
  self_reviews: { title: "Count reviews of one's own work", help: "This applies only if the export names no authors." },
  no_gold: { title: "Ignore the staff grades in the export", schema: { type: "boolean" } },
  reliability: { title: "Give reliable raters more weight" },
  method: {
    title: "Method",
    words: {
      auto: "The usual one",
      scavg: "Plain mean",
      ncs: "Bias and precision",
      bt: "Bradley-Terry",
      thur: "Thurstone",
      pl: "Plackett-Luce",
      mal: "Mallows",
      mals: "Score-weighted Mallows",
    },
  },
  use: { title: "What to grade", words: { scores: "The scores", order: "Their order" } },
  next_pairs: { title: "Pairs to judge next", help: "How many to choose. Each comes with its judge." },
  target_reliability: { title: "Reliability to aim for", help: "The report says how many more comparisons it needs." },
  elo: { title: "Give scores on the Elo scale" },
  covariate: { title: "Columns to control for", help: "The left's and then the right's: length_a, length_b." },
  cluster: { title: "Column that several votes share", help: "Such as their prompt.", choices: columns },
  iterations: { title: "Rounds of fitting" },
  borda: { title: "Order by weighted mean rank" },
  kemen: { title: "Swap neighbours while that helps" },
  exact: { title: "Search for the best Kemeny ranking" },
  time_limit: { title: "Seconds for that search" },
  model_ties: { title: "Count a tie as evidence of likeness" },
  adjacent_pairs: { title: "Use only neighbouring places of a list" },
};

const AGREEMENT = {
  model_raters: {
    title: "Raters that are models",
    help: "They are tested against the people, and do not vote.",
    choices: raters,
    upFront: (facts) => facts.models.length > 0,
  },
  epsilon: { title: "How far a model may trail a person", help: "0.1 for a crowd, and up to 0.2 for experts." },
  by: {
    title: "Compare agreement by",
    help: "A column such as the batch, or a period if the export has dates.",
    choices: (facts) => [...facts.columns, "day", "week", "month"],
  },
  relabel: { title: "Labels to get next", help: "How many to list. Each comes with whom to ask." },
  level: {
    title: "Level of measurement",
    words: { nominal: "Categories", ordinal: "Ordered categories", interval: "Numbers", ratio: "Amounts from zero" },
  },
  consensus: {
    title: "How each item is decided",
    words: { auto: "The usual way", calibrated: "Calibrated vote", dawid_skene: "Dawid-Skene", none: "Decide nothing" },
  },
  margin: { title: "Margin to aim for", help: "Says how many items would give plus or minus this much, such as 0.05." },
  coefficients: { title: "Coefficients" },
  fail_under: { title: "Least acceptable agreement" },
  overlap: { title: "Least overlap of matching regions", help: "As intersection over union." },
  raters: { title: "Assess each rater" },
  pair: { title: "Two raters to compare", choices: raters },
  facet: { title: "Further sources of variation", help: "Columns such as the station, with commas between them." },
  methods: { title: "Write a methods paragraph" },
  soft: { title: "Compare as free text", words: { masi: "MASI", lcs: "Longest common subsequence" } },
  matching: { title: "Pairing of texts", words: { hungarian: "The best overall", greedy: "The closest first" } },
  audit: { title: "Pairs of texts for a person to mark" },
};

const PLANNING = {
  reviews: { title: "Reviews of each piece of work", help: "With pairs, this is how often each is compared." },
  pairs: { title: "Deal pairs to compare", help: "For the first round of ranking by pairs." },
  individual: { title: "Members of a group each hand in their own work" },
  cap: { title: "Most reviews for one person" },
};

const SHARED = {
  intervals: { title: "Give intervals" },
  interval: { title: "Level of the intervals" },
  seed: { title: "Number of the random draw", help: "Another number gives another draw." },
};

export const SETTINGS = { ...READING, ...GRADING, ...AGREEMENT, ...PLANNING, ...SHARED };
export const READING_SETTINGS = Object.keys(READING);
export const MORE_ABOUT_READING = [
  "scale",
  "lower_is_better",
  "order",
  "missing",
  "duplicates",
  "rater",
  "item",
  "task",
  "value",
];

// Return the text for one of a setting's choices. The user's own names, such as those of columns, stay as they are.
export function choiceText(name, choice) {
  const { words = {}, choices } = SETTINGS[name];
  if (Object.hasOwn(words, choice)) return words[choice];
  return choices ? String(choice) : capitalise(String(choice).replaceAll("_", " "));
}

export const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);
