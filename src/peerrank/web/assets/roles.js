// Edit a reading. It has the keys of `reading.toml`, except that a table's `columns` are pairs of a name and a role.

// The roles that the menus offer, under their headings.
export const ROLE_GROUPS = {
  Usual: {
    rater: "Who judged",
    item: "What was judged",
    value: "Judgements",
    scores: "Judgements: scores",
    labels: "Judgements: labels",
    text: "Comments or text",
    "not used": "Leave it out",
  },
  Pairs: {
    left: "Left item of a pair",
    right: "Right item of a pair",
    winner: "Item that won",
    loser: "Item that lost",
    tie: "Marks a tie",
    cluster: "Shared prompt",
  },
  "About the row": {
    task: "Assignment or track",
    author: "Who made the item",
    title: "Title of the item",
    question: "Name of the question",
    gold: "Known answer",
    time: "When it was judged",
    weight: "Times the row counts",
    context: "Describes the row",
    list: "Which ranking it is in",
  },
  "Other judgements": {
    ranks: "Judgements: ranks",
    sets: "Judgements: label sets",
    spans: "Judgements: spans",
    regions: "Judgements: regions",
    "loser of the pair": "The side that lost",
    score: "Score beside a rank",
    "row name": "Name of the row",
  },
  "Spans and regions": {
    start: "Start of a span",
    end: "End of a span",
    x: "Left edge",
    y: "Top edge",
    xmax: "Right edge",
    ymax: "Bottom edge",
    "x centre": "Centre, across",
    "y centre": "Centre, down",
    width: "Width",
    height: "Height",
    rotation: "Rotation",
    "start time": "Start time",
    "end time": "End time",
    duration: "Duration",
  },
};
export const ROLES = Object.assign({}, ...Object.values(ROLE_GROUPS));

export const LAYOUTS = {
  long: "A row for each review",
  "rater-columns": "A column for each rater",
  "item-columns": "A column for each item",
  "review-columns": "A column for each review",
  "rank-columns": "A column for each rank",
  "ranking-cells": "A ranking in each cell",
  pairs: "A pair and its winner",
  "winner-loser": "A winner and a loser",
  wins: "Each side's wins",
  "side-scores": "Each side's score",
  "win-matrix": "Wins of rows over columns",
  "best-worst": "The best and the worst",
  counts: "Counts of each label",
  "cross-table": "One rater against another",
};
const LAYOUTS_WITH_SIDES = ["pairs", "wins", "side-scores", "best-worst"];
const LAYOUTS_OF_PAIRS = [...LAYOUTS_WITH_SIDES, "winner-loser"];

// What may stand for a role that no column has, and the layouts that have a use for that role.
export const ORIGINS = {
  rater: {
    choices: {
      "@file": "The file's name",
      "@sheet": "The sheet's name",
      "@row": "Someone new in each row",
      "@nobody": "Not recorded",
    },
    layouts: ["long", "item-columns", "rank-columns", "ranking-cells", ...LAYOUTS_OF_PAIRS],
  },
  item: {
    choices: { "@row": "A new item in each row" },
    layouts: ["long", "rater-columns", "review-columns", "counts"],
  },
  task: { choices: { "@file": "The file's name", "@sheet": "The sheet's name" }, layouts: Object.keys(LAYOUTS) },
};

// In a plain table, the menus of roles take the place of these options.
export const ROLE_OPTIONS = [
  "task",
  "rater",
  "item",
  "author",
  "value",
  "question",
  "weight",
  "ignore",
  "sides",
  "layout",
  "levels",
];

export const hasRole = (table, ...roles) => table.columns.some(([, role]) => roles.includes(role));

// Each table as it was before its roles changed its shape. A role that is set and then set back thus leaves no trace.
const tablesAsChosen = new WeakMap();

// Give one column a role. Every other column keeps its own, even if the reading then has a role twice.
export function setRole(reading, table, column, role) {
  if (!tablesAsChosen.has(table)) tablesAsChosen.set(table, { ...table });
  Object.assign(table, tablesAsChosen.get(table));
  table.columns.find(([name]) => name === column)[1] = role;
  for (const origin of [...Object.keys(ORIGINS), "author"]) {
    if (hasRole(table, origin)) delete table[origin];
  }
  changeLayout(table, layoutForRoles(table));
  // The user's word on a column replaces the guess that it holds ranks, or is only about the review.
  table.asides = (table.asides ?? []).filter((name) => name !== column);
  tablesAsChosen.get(table).asides = table.asides;
  reading.ranks = reading.ranks?.filter((name) => name !== column);
}

export function setLayout(table, layout) {
  tablesAsChosen.delete(table);
  changeLayout(table, layout);
}

export function setOrigin(table, role, origin) {
  tablesAsChosen.delete(table);
  table[role] = origin || undefined;
}

// Change the layout, and forget what only the layout before it had a use for.
function changeLayout(table, layout) {
  if (layout === table.layout) return;
  table.layout = layout;
  if (!LAYOUTS_OF_PAIRS.includes(layout)) delete table.outcomes;
  for (const [role, { layouts }] of Object.entries(ORIGINS)) {
    if (!layouts.includes(layout)) delete table[role];
  }
}

// Return the table's layout, unless its roles now clearly call for another.
function layoutForRoles(table) {
  if (hasRole(table, "left", "right")) return LAYOUTS_WITH_SIDES.includes(table.layout) ? table.layout : "pairs";
  if (hasRole(table, "winner", "loser")) return "winner-loser";
  const hasSides = LAYOUTS_OF_PAIRS.includes(table.layout);
  return hasRole(table, "item") && (hasSides || hasRole(table, "rater")) ? "long" : table.layout;
}

// Return the reading as the option `reading` takes it.
export function asOption(reading) {
  return { ...reading, table: reading.table.map((table) => ({ ...table, columns: inOrder(table.columns) })) };
}

// Return an object whose JSON has its keys in this order, which is that of ranks. A plain one sorts keys such as "2".
function inOrder(pairs) {
  return new Proxy(Object.fromEntries(pairs), { ownKeys: () => pairs.map(([name]) => name) });
}
