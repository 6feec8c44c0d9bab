// The step that shows a result: its downloads, its report, and the command that repeats the run.
import { decodeBase64 } from "./client.js";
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

  function show(reply, state) {
    revokeDownloads(body);
    const { files } = reply;
    const links = Object.keys(files).map((name) => downloadLink(files, name));
    const report = "report.html" in files ? [reportFrame(job, files["report.html"])] : printedResult(job, reply);
    body.replaceChildren(
      unusedFilesNote(state),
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

// Return a link that downloads one of a reply's files.
export function downloadLink(files, name, text = name) {
  const href = URL.createObjectURL(new Blob([decodeBase64(files[name])], { type: "application/octet-stream" }));
  if (name === "results.zip")
    return element("a", { href, download: name, className: "download main" }, "Download everything");
  return element("a", { href, download: name, className: "download" }, text);
}

// Free the memory of the downloads in a node that is about to be emptied.
export function revokeDownloads(node) {
  for (const link of node.querySelectorAll("a[download]")) URL.revokeObjectURL(link.href);
}

// The user may think that every file in the list counts, such as one of conflicts that was not recognised.
function unusedFilesNote({ files }) {
  const names = files.filter(({ use }) => !use).map(({ file }) => `'${file.name}'`);
  return names.length ? element("p", {}, `This result does not use ${names.join(", ")}.`) : "";
}

// Return a frame with a copy of the report, whose advice names the page's fields. The download is left as it is.
export function reportFrame(job, base64) {
  const report = new DOMParser().parseFromString(new TextDecoder().decode(decodeBase64(base64)), "text/html");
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
