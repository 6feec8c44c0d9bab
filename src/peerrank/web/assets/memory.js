// Keep the user's choices for as long as the tab is open, so that they outlast a reload or a visit to another page.
const JOBS_KEY = "peerrank-choices";

// Store a value as JSON. Return false if the browser allows no storage, or has no room for it.
export function remember(key, value, replacer) {
  try {
    // An earlier value must not come back in place of one that is too large.
    sessionStorage.removeItem(key);
    sessionStorage.setItem(key, JSON.stringify(value, replacer));
    return true;
  } catch {
    return false;
  }
}

// Return the stored value, or null if there is none.
export function recall(key, reviver) {
  try {
    return JSON.parse(sessionStorage.getItem(key), reviver);
  } catch {
    return null;
  }
}

// Keep each job's state. Of a file, only its name and its use are kept, since a copy could be out of date.
export function rememberJobs(states) {
  const forgetContent = (_, value) => (value?.file instanceof File ? { ...value, fileName: value.file.name } : value);
  remember(JOBS_KEY, states, forgetContent);
}

// Return each job's state, with a stand-in for each file until the user chooses it again.
export function recallJobs() {
  const addStandIn = (_, value) =>
    value?.fileName ? { ...value, file: new File([], value.fileName), isMissing: true } : value;
  return recall(JOBS_KEY, addStandIn) ?? {};
}
