// Keeps what a reviewer has typed on the server, so that they can go on later, or on another device.

import { send } from "./page.js";

const PAUSE_MILLISECONDS = 2000;
const RETRY_MILLISECONDS = 10000;
const MAX_KEEPALIVE_CHARACTERS = 15000; // A request can outlive its page only if it has under 64 kB.

// Save `readDraft()` soon after each change to the form, and say in `status` how that went. The result's `finish`
// saves any last change or fails, and its `discard` does neither. Both end the watching.
export function watchDraft(form, review, readDraft, status) {
  const tab = Math.random().toString(36); // The server keeps two tabs from overwriting each other.
  let timer = null;
  let isChanged = false;
  let saving = Promise.resolve();
  const listeners = new AbortController();

  async function saveNow() {
    if (!isChanged) return;
    isChanged = false;
    const body = { draft: readDraft(), version: review.version, tab, loaded: review.draft_number };
    const keepalive = JSON.stringify(body).length < MAX_KEEPALIVE_CHARACTERS;
    try {
      await send(`reviews/${review.number}/draft`, body, { keepalive });
      if (!isChanged) status.textContent = "Draft saved.";
    } catch (error) {
      status.textContent = `Your draft is not saved. ${error.message}`;
      noteChange(RETRY_MILLISECONDS);
    }
  }

  // One save waits for the one before, so that an older draft never arrives last.
  function save() {
    clearTimeout(timer);
    timer = null;
    saving = saving.then(saveNow);
    return saving;
  }

  function noteChange(delay) {
    isChanged = true;
    if (!listeners.signal.aborted) timer ??= setTimeout(save, delay);
  }

  function discard() {
    clearTimeout(timer);
    isChanged = false;
    listeners.abort();
  }

  const { signal } = listeners;
  const onInput = () => {
    status.textContent = "";
    noteChange(PAUSE_MILLISECONDS);
  };
  form.addEventListener("input", onInput, { signal });
  document.addEventListener("visibilitychange", save, { signal });
  addEventListener("pagehide", save, { signal });

  async function finish() {
    await save();
    if (isChanged) throw new Error("What you typed could not be saved. Copy it, and then reload the page.");
    discard();
  }

  return { discard, finish };
}
