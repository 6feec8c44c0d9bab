// Keep the user's choices for as long as the tab is open, so that they outlast a reload or a visit to another page.
// Of a file, only its name and its use are kept. A copy could be out of date, and would leave grades in the browser.
const KEY = "peerrank-choices";

// Return each job's state, with a stand-in for each file until the user chooses it again.
export function recall() {
  const revive = (_, value) =>
    value?.fileName ? { ...value, file: new File([], value.fileName), isMissing: true } : value;
  try {
    return JSON.parse(sessionStorage.getItem(KEY), revive) ?? {};
  } catch {
    return {}; // The browser allows no storage.
  }
}

export function remember(states) {
  const forgetContent = (_, value) => (value?.file instanceof File ? { ...value, fileName: value.file.name } : value);
  try {
    sessionStorage.setItem(KEY, JSON.stringify(states, forgetContent));
  } catch {
    // Without storage, the choices last as long as the page does.
  }
}
