// The page's state, and its four steps: a file, its reading, the job, the result.
import { ask } from "./client.js";
import { byId, make, warningList } from "./dom.js";
import { field, grouped, optionsOf } from "./fields.js";
import { columnTable, failure, readingFacts } from "./reading.js";

const USUAL = { grade: ["roster", "rubric", "gold", "cutoff"], agree: ["gold", "model_raters", "by"], assign: ["reviews", "conflicts"] };
const READING = Object.keys(optionsOf("inspect").properties);

let files = [], reading = {}, chosen = {}, links = [];
let inspecting, running;
const job = () => byId("start").elements.job.value;
const focusOn = (section) => byId(section).querySelector("h2").focus();

function request(task, options, { signal }, onProgress) {
  return ask(task, { files, options, signal, onProgress, token: byId("token").value.trim() }).then((reply) => {
    const refused = reply?.error?.code === "unauthorized";
    if (reply) byId("sign-in").hidden = !refused;
    if (refused) byId("token").focus();
    return refused ? { error: { message: "Enter the token in step 1. Whoever runs this server has it." } } : reply;
  });
}

function set(options, name, value) {
  value === undefined ? delete options[name] : (options[name] = value);
  forgetResult();
}

// A result is shown only beside the choices that made it.
function forgetResult() {
  running?.abort();
  byId("result").hidden = true;
  for (const id of ["trouble", "report", "stage"]) byId(id).replaceChildren();
  for (const link of links.splice(0)) URL.revokeObjectURL(link);
}

async function take(given, task) {
  if (!given.length) return;
  files = [...given];
  chosen = { grade: {}, agree: {}, assign: {} };
  const shown = new DataTransfer();
  for (const file of files) shown.items.add(file);
  byId("files").files = shown.files;
  byId("start").elements.job.value = task ?? "grade";
  byId("job").hidden = false;
  byId("columns").replaceChildren();
  showJob();
  focusOn(task === "assign" ? "job" : "reading");
  const questions = (await readAs({}))?.questions;
  const gradable = questions?.some((question) => ["scores", "rankings"].includes(question.kind));
  if (questions && !gradable && job() === "grade") {
    byId("start").elements.job.value = "agree";
    showJob();
  }
}

async function readAs(options) {
  reading = options;
  forgetResult();
  inspecting?.abort();
  const focused = document.activeElement.name;
  const changed = (name) => (value) => { set(reading, name, value); readAs(reading); };
  if (!byId("read-options").contains(document.activeElement))
    byId("read-options").replaceChildren(...READING.map((name) => field("inspect", name, reading[name], changed(name))));
  const tell = ({ stage }) => byId("read-as").replaceChildren(make("p", {}, `${stage}…`));
  tell({ stage: "Reading" });
  const reply = await request("inspect", reading, (inspecting = new AbortController()), tell);
  if (!reply) return;
  byId("read-as").replaceChildren(...(reply.error ? [failure(reply.error, accept)] : [readingFacts(reply), warningList(reply.warnings)]));
  const inTable = byId("columns").contains(document.activeElement);
  if (reply.columns) byId("columns").replaceChildren(columnTable(reply.columns, reading, readAs));
  byId("column-names").replaceChildren(...(reply.columns ?? []).map(({ column }) => new Option(column)));
  if (inTable) document.getElementsByName(focused)[0]?.focus();
  return reply;
}

function accept(suggested) {
  for (const [name, value] of Object.entries(suggested)) if (!READING.includes(name)) chosen[job()][name] = value;
  showJob();
  focusOn("reading");
  readAs({ ...reading, ...Object.fromEntries(Object.entries(suggested).filter(([name]) => READING.includes(name))) });
}

function showJob() {
  const task = job(), options = chosen[task];
  const isRoster = task === "assign";
  const own = Object.keys(optionsOf(task).properties).filter((name) => isRoster || !READING.includes(name));
  const fieldOf = (name) => field(task, name, options[name], (value) => set(options, name, value));
  byId("usual").replaceChildren(...USUAL[task].map(fieldOf));
  byId("further").replaceChildren(...grouped(task, own.filter((name) => !USUAL[task].includes(name)), fieldOf));
  byId("reading").hidden = isRoster;
  forgetResult();
}

async function run() {
  forgetResult();
  const mine = (running = new AbortController());
  showWork(true);
  showProgress({ stage: "Sending" });
  const reply = await request(job(), { ...(job() === "assign" ? {} : reading), ...chosen[job()] }, mine, showProgress);
  if (running !== mine) return;
  showWork(false);
  byId("stage").textContent = reply ? "" : "Cancelled.";
  if (reply?.error) byId("trouble").replaceChildren(failure(reply.error, accept));
  else if (reply) showResult(reply);
}

function showWork(working) {
  const hadFocus = [byId("run"), byId("cancel")].includes(document.activeElement);
  byId("run").disabled = working;
  byId("cancel").hidden = byId("bar").hidden = !working;
  if (hadFocus) byId(working ? "cancel" : "run").focus();
}

function showProgress({ stage, done, total }) {
  if (byId("stage").textContent !== `${stage}…`) byId("stage").textContent = `${stage}…`;
  total ? (byId("bar").value = done / total) : byId("bar").removeAttribute("value");
}

function showResult(reply) {
  const urls = Object.fromEntries(Object.entries(reply.files).map(([name, content]) => {
    const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
    return [name, URL.createObjectURL(new Blob([bytes], { type: name.endsWith(".html") ? "text/html" : "application/octet-stream" }))];
  }));
  links = Object.values(urls);
  byId("downloads").replaceChildren(...Object.entries(urls).map(([name, href], place) =>
    make("a", { href, download: name, className: place ? "download" : "download main" }, place ? name : "Download everything")));
  byId("command").textContent = reply.command;
  const src = urls["report.html"];
  byId("report").replaceChildren(...(src
    ? [make("iframe", { title: "The report", sandbox: "allow-scripts", src })]
    : [warningList(reply.warnings), make("pre", { tabIndex: 0 }, reply.text)]));
  byId("result").hidden = false;
  focusOn("result");
  byId("result").scrollIntoView();
}

byId("files").onchange = (event) => take(event.target.files);
for (const button of document.querySelectorAll("[data-example]")) {
  const name = button.dataset.example;
  button.onclick = async () => take([new File([await (await fetch(`assets/examples/${name}`)).blob()], name)], button.dataset.job);
}
document.ondragover = (event) => { event.preventDefault(); document.body.className = "dragging"; };
document.ondragleave = () => { document.body.className = ""; };
document.ondrop = (event) => {
  document.body.className = "";
  if (event.target.type === "file") return; // A roster dropped on its own field is not the export.
  event.preventDefault();
  take(event.dataTransfer.files);
};
for (const radio of byId("start").elements.job) radio.onchange = showJob;
byId("start").onsubmit = (event) => { event.preventDefault(); run(); };
byId("sign-in").onsubmit = (event) => { event.preventDefault(); readAs(reading); };
byId("read-options").onsubmit = (event) => event.preventDefault();
byId("cancel").onclick = () => running.abort();
document.body.dataset.ready = "";
