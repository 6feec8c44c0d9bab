// Keep the user's choices in the tab's history, so that they outlast a reload and a visit to another page.
// The history holds only a reference to each file, so the browser stores no copy of anybody's grades.
const PAUSE_MILLISECONDS = 200; // Browsers refuse to change the history many times a second.

let timer;

export const recall = () => history.state?.jobs ?? {};

export function remember(jobs) {
  history.replaceState({ ...history.state, jobs }, "");
}

export function rememberSoon(jobs) {
  clearTimeout(timer);
  timer = setTimeout(remember, PAUSE_MILLISECONDS, jobs);
}
