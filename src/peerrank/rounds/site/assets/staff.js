// The page behind a staff link. Its address names the screen: `#people`, `#comments`, `#piece-3`, or the overview.

import { ask, button, element, formatTime, paragraph, section, showFailure, showHeader, showScreen } from "./page.js";
import { makeOverview } from "./staff_overview.js";
import { linkToPiece, showComment, table } from "./staff_parts.js";
import { makePeople } from "./staff_people.js";
import { makePiece } from "./staff_piece.js";

const SCREENS = { "": "Overview", people: "People", comments: "Comments" };
const FIT_WAIT_MILLISECONDS = 2000;
const TOUCHES = ["pointerdown", "keydown", "wheel"];

let isUntouched = true;
let fitTimer = null;

async function showWhatTheAddressNames() {
  clearTimeout(fitTimer);
  const screen = location.hash.slice(1);
  try {
    const overview = await ask("overview");
    overview.positions = new Map(overview.positions);
    showHeader(overview.title, `This page is for staff. ${describeStage(overview)}`);
    showScreen(makeMenu(screen), await makeScreen(screen, overview));
    isUntouched = true;
    if (!screen && overview.is_fit_stale) fitTimer = setTimeout(showNewFit, FIT_WAIT_MILLISECONDS);
  } catch (error) {
    showFailure(error.message);
    showScreen(makeMenu(screen), section("This page could not be loaded", button("Try again", showWhatTheAddressNames)));
  }
}

// Draw the overview again once the fit has caught up, but never under the hands of somebody who is using it.
async function showNewFit() {
  const overview = isUntouched && (await ask("overview").catch(() => null));
  if (!overview || !isUntouched || location.hash.slice(1)) return;
  if (overview.is_fit_stale) fitTimer = setTimeout(showNewFit, FIT_WAIT_MILLISECONDS);
  else showWhatTheAddressNames();
}

function describeStage({ stage, deadline }) {
  if (stage === "released") return "The results are out.";
  if (stage === "closed") return "Reviewing has closed, and no result is out yet.";
  if (!deadline) return "Reviewing is open, with no deadline.";
  const hasPassed = deadline * 1000 < Date.now();
  return hasPassed ? "Reviewing has closed, except for those with more time." : `Reviewing is open until ${formatTime(deadline)}.`;
}

function makeMenu(current) {
  const links = Object.entries(SCREENS).map(([screen, name]) =>
    element("a", { href: `#${screen}`, ariaCurrent: screen === current ? "page" : null }, name),
  );
  return element("nav", { className: "menu", ariaLabel: "Screens" }, links);
}

function makeScreen(screen, overview) {
  if (screen === "people") return makePeople(overview, showWhatTheAddressNames);
  if (screen === "comments") return makeComments(overview);
  if (screen.startsWith("piece-")) return makePiece(overview, Number(screen.slice("piece-".length)));
  return makeOverview(overview, showWhatTheAddressNames);
}

async function makeComments(overview) {
  const { comments } = await ask("comments");
  if (!comments.length) return section("Comments", paragraph("There are none yet."));
  return section(
    "Comments",
    paragraph("After the release, authors read these without the names in them. Hide any that they should not read."),
    table("Comments", comments, { Work: (row) => linkToPiece(overview, row.item), Comment: showComment, Writer: (row) => row.rater }),
  );
}

for (const touch of TOUCHES) addEventListener(touch, () => (isUntouched = false));
addEventListener("hashchange", showWhatTheAddressNames);
showWhatTheAddressNames();
