// A row with the button that starts a run, one that cancels it, and the progress of the run.
import { button, element } from "./dom.js";
import { request } from "./server.js";

export function runner(runButton, ...otherButtons) {
  const cancelButton = button("Cancel", cancel, { hidden: true });
  const bar = element("progress", { ariaLabel: "Progress", hidden: true });
  const stage = element("span", { role: "status", className: "stage" });
  const node = element("div", { className: "row" }, runButton, ...otherButtons, cancelButton, bar, stage);
  // This is the AbortController of the run that is under way, if there is one.
  let current;

  // Resolve to the reply, or to null if the run was cancelled.
  async function start(task, { files, options }) {
    cancel();
    const controller = new AbortController();
    current = controller;
    showRunning(true);
    showProgress({ stage: "Sending" });
    const reply = await request(task, { files, options, signal: controller.signal, onProgress: showProgress });
    if (controller.signal.aborted) return null;
    finish("");
    return reply;
  }

  function cancel() {
    if (!current) return;
    current.abort();
    finish("Cancelled.");
  }

  function finish(message) {
    current = undefined;
    showRunning(false);
    stage.textContent = message;
  }

  // Switch between the two buttons, and take the keyboard's focus along.
  function showRunning(isRunning) {
    const hadFocus = node.contains(document.activeElement);
    runButton.disabled = isRunning;
    cancelButton.hidden = !isRunning;
    bar.hidden = !isRunning;
    if (hadFocus) (isRunning ? cancelButton : runButton).focus();
  }

  function showProgress({ stage: name, done, total }) {
    // A screen reader announces every change of this text, so it is set only when it differs.
    if (stage.textContent !== `${name}…`) stage.textContent = `${name}…`;
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
  }

  return { node, start, cancel };
}
