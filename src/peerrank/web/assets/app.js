// The page: it shows the job that the address names, and hands dropped files to that job.
import { byId, element } from "./dom.js";
import { mountJob } from "./job.js";
import { JOBS, jobFor } from "./jobs.js";
import { recallJobs, rememberJobs } from "./memory.js";
import { problemBox } from "./messages.js";
import { recogniseFiles } from "./server.js";
import { mountTerm } from "./term.js";

// What the user has chosen in each job, by the job's name.
const states = recallJobs();
// The screen of each job that has been opened: its `container`, and `addFiles` and `placeFiles` to give it files.
const screens = new Map();

function currentJob() {
  const name = location.hash.slice(1);
  return Object.hasOwn(JOBS, name) ? name : null;
}

// A screen is built once and then only hidden and shown, so it keeps its choices.
function screenOf(name) {
  if (!screens.has(name)) {
    const container = element("div", { id: `job-${name}` });
    byId("screens").append(container);
    screens.set(name, { container, ...mount(name, container) });
  }
  return screens.get(name);
}

function mount(name, container) {
  if (name === "term") return mountTerm(container);
  states[name] ??= { files: [], options: {} };
  return mountJob(container, JOBS[name], states[name], { onChange: () => rememberJobs(states), openJob });
}

function showCurrentJob() {
  const name = currentJob();
  byId("failure").replaceChildren();
  if (name) screenOf(name);
  for (const [screenName, { container }] of screens) container.hidden = screenName !== name;
  byId("start").hidden = Boolean(name);
  byId("job-heading").hidden = !name;
  byId("job-heading").querySelector("h2").textContent = JOBS[name]?.title;
  document.title = name ? `${JOBS[name].title} – peerrank` : "peerrank";
}

// Go to a job, and give it files that have been recognised already.
function openJob(name, recognised) {
  location.hash = name;
  screenOf(name).placeFiles(recognised);
}

async function takeDroppedFiles(files) {
  if (currentJob()) return screenOf(currentJob()).addFiles(files);
  byId("start-status").textContent = "Looking at the files…";
  const recognised = await recogniseFiles(files);
  byId("start-status").textContent = "";
  openJob(jobFor(recognised.entries), recognised);
}

// This is the last resort, for a fault of the page itself.
function showFailure(error) {
  const message = `Something went wrong in this page: '${error?.message ?? error}'. Reload it, and try again.`;
  byId("failure").replaceChildren(problemBox({ message }));
  byId("failure").scrollIntoView();
}

function jobLink([name, { title, summary }]) {
  return element("a", { href: `#${name}` }, element("b", {}, title), " ", element("span", {}, summary));
}

addEventListener("error", (event) => showFailure(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => showFailure(event.reason));
addEventListener("hashchange", () => {
  showCurrentJob();
  byId(currentJob() ? "job-heading" : "start")
    .querySelector("h2")
    .focus();
});
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  document.body.classList.remove("dragging");
  // A field that takes the files for itself has prevented the default already.
  if (event.defaultPrevented || !event.dataTransfer.files.length) return;
  event.preventDefault();
  takeDroppedFiles([...event.dataTransfer.files]);
};

byId("job-links").append(...Object.entries(JOBS).map(jobLink));
byId("loading").remove();
showCurrentJob();
document.body.dataset.ready = "";
