// The step that shows a result: its downloads, its report, and the command that repeats the run.
import { element, warningList } from "./dom.js";
import { inAppWords } from "./messages.js";

export function resultStep(job) {
  const heading = element("h3", { tabIndex: -1 }, "The result");
  const status = element("span", { role: "status", className: "hint" });
  const body = element("div", { className: "result" });
  const node = element(
    "section",
    { hidden: true },
    element("div", { className: "step-heading" }, heading, status),
    body,
  );
  let urls = [];

  function show(reply, state) {
    for (const url of urls) URL.revokeObjectURL(url);
    const files = new Map(Object.entries(reply.files).map(([name, base64]) => [name, decodeBase64(base64)]));
    const links = [...files].map(([name, bytes]) => downloadLink(name, bytes));
    urls = links.map(({ href }) => href);
    const report = files.has("report.html") ? [reportFrame(job, files.get("report.html"))] : printedResult(job, reply);
    body.replaceChildren(
      element("div", { className: "row" }, ...links),
      ...report,
      ...commandNotes(reply.command, state),
    );
    body.inert = false;
    status.textContent = "";
    node.hidden = false;
    heading.focus();
    node.scrollIntoView();
  }

  // An outdated result cannot be used, but keeps its place. Removing it would move the page under the user's pointer.
  function markOutdated() {
    if (node.hidden) return;
    body.inert = true;
    status.textContent = "Out of date. Run again.";
  }

  return { node, show, markOutdated };
}

const decodeBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

function downloadLink(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  if (name === "results.zip")
    return element("a", { href, download: name, className: "download main" }, "Download everything");
  return element("a", { href, download: name, className: "download" }, name);
}

// Return a frame with a copy of the report, whose advice names the page's fields. The download is left as it is.
function reportFrame(job, bytes) {
  const report = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "text/html");
  for (const prose of report.querySelectorAll("p, li, dd, figcaption")) {
    for (const node of prose.childNodes) {
      if (node.nodeType === Node.TEXT_NODE) node.data = inAppWords(node.data, job);
    }
  }
  // In such a frame, a link within the report would otherwise lead to the address of the app.
  for (const link of report.querySelectorAll('a[href^="#"]'))
    link.setAttribute("href", `about:srcdoc${link.getAttribute("href")}`);
  const srcdoc = `<!doctype html>${report.documentElement.outerHTML}`;
  return element("iframe", { title: "The report", sandbox: "allow-scripts", srcdoc });
}

function printedResult(job, { warnings, text }) {
  return [
    warningList(warnings.map((warning) => inAppWords(warning, job))),
    element("pre", { tabIndex: 0 }, inAppWords(text, job)),
  ];
}

// Return the command, with what has to be done before it can run.
function commandNotes(command, state) {
  const renamed = state.files.filter(({ use, renamedFrom }) => use && renamedFrom);
  const steps = renamed.map(({ file, renamedFrom }) => `Save the second ${renamedFrom} there as ${file.name}.`);
  if (state.reading) steps.push("Download reading.toml into that folder, since it holds your changes to the reading.");
  const introduction = ["This command repeats the run, in a folder that holds your files.", ...steps].join(" ");
  return [element("p", {}, introduction), element("pre", { className: "command", tabIndex: 0 }, command)];
}
