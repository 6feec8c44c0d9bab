// The pane that shows what a case was made from: a scan with the place marked and enlarged, or a text.

export const $ = (id) => document.getElementById(id);

// Every text from the job enters the page through textContent, never as markup.
export function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

const WORD_PIXELS = 34; // The height to which a marked word is enlarged.
const CLOSE = 2.2;
const MAX_ZOOM = 10;
const pane = $("source");
let shown = null; // The case.
let loaded = null; // What the pane holds. It is null again after a failure, so that the next case tries anew.
let page = 0;
let zoom = 1;
let isEnlarging = true; // Whether a marked place is enlarged. The reviewer's choice holds for the next cases.

export function showSource(next) {
  shown = next;
  const source = shown?.source;
  const isText = shown?.form === "spans" || !source || source.type === "text/plain";
  const isScan = !isText && (source.type !== "application/pdf" || source.pages);
  $("viewer").hidden = !source && !shown?.title;
  $("tools").hidden = !isScan;
  if ($("viewer").hidden) loaded = null;
  else if (isScan) showPage(shown.spot?.page ?? Math.floor(depth() * (source.pages ?? 1)));
  else if (shown.form === "spans") showSpans();
  else if (!source) hold(`title ${shown.title}`, element("pre", shown.title));
  else if (isText) showText();
  else showLink();
}

// For a PDF that the server cannot draw. In a frame, the browser's own viewer would keep every key to itself.
function showLink() {
  const note = element("p", "This PDF cannot be shown here. ");
  note.append(Object.assign(element("a", `Open ${shown.source.name} in a new tab`), { href: `source/${shown.id}`, target: "_blank" }));
  hold(shown.source.key, note);
}

// How far into its document the case lies, from 0 to 1.
const depth = () => (shown.item === null ? (shown.row - 0.5) / shown.rows : 0);

// Whether the content is new. What is already there stays, with its scroll.
function hold(key, content) {
  if (key === loaded) return false;
  loaded = key;
  pane.replaceChildren(content);
  pane.scrollTo(0, 0);
  return true;
}

function fail(key, retry) {
  if (key !== loaded) return;
  loaded = null;
  const note = element("p", "The source could not be loaded. ");
  note.append(Object.assign(element("button", "Try again"), { onclick: retry }));
  pane.replaceChildren(note);
}

async function showText() {
  const { key } = shown.source;
  const text = element("pre", "Loading…");
  if (hold(key, text)) {
    const reply = await fetch(`source/${shown.id}`).catch(() => null);
    const content = reply?.ok ? await reply.text().catch(() => null) : null;
    if (content === null) return fail(key, showText);
    text.textContent = content;
  }
  if (shown) pane.scrollTop = depth() * pane.scrollHeight - pane.clientHeight / 2;
}

// Offsets count code points, which a JavaScript string does not.
function showSpans() {
  const letters = [...shown.title];
  const [first, last] = shown.stretch;
  const ends = [0, letters.length, first, last, ...shown.spans.flatMap(([, start, end]) => [start, end])];
  const cuts = [...new Set(ends)].sort((a, b) => a - b);
  const text = element("pre");
  cuts.slice(1).forEach((end, n) => {
    const over = shown.spans.filter(([, from, to]) => from < end && end <= to);
    const piece = element(first < end && end <= last ? "mark" : "span", letters.slice(cuts[n], end).join(""), over.length ? "span" : "");
    const labels = over.filter(([, , to]) => to === end).map(([label]) => label);
    if (labels.length) piece.dataset.label = labels.join(" ");
    text.append(piece);
  });
  hold(Symbol(), text);
  pane.scrollTop = (text.querySelector("mark")?.offsetTop ?? 0) - pane.clientHeight / 2;
}

// The start and end of the words that the reviewer has selected in the text, or null.
export function selectedSpan() {
  const [selection, text] = [getSelection(), pane.querySelector("pre")];
  if (selection.isCollapsed || !text?.contains(selection.anchorNode) || !text.contains(selection.focusNode)) return null;
  const range = selection.getRangeAt(0);
  const before = document.createRange();
  before.setStart(text, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const [head, words] = [before.toString(), range.toString()];
  const end = [...(head + words.trimEnd())].length;
  return words.trim() ? [end - [...words.trim()].length, end] : null;
}

function showPage(number) {
  const { key, name, pages } = shown.source;
  page = Math.min(number, (pages ?? 1) - 1);
  $("page").textContent = pages > 1 ? `page ${page + 1} of ${pages}` : "";
  $("page-back").hidden = $("page-on").hidden = !(pages > 1);
  $("page-back").disabled = page === 0;
  $("page-on").disabled = page === pages - 1;
  const [sheet, own] = [Object.assign(element("div"), { id: "sheet" }), `${key} ${page}`];
  if (!hold(own, sheet)) return aim();
  const image = Object.assign(element("img"), { alt: `Loading the source, ${name}` });
  image.onload = () => {
    image.alt = `The source, ${name}`;
    if (own === loaded) aim();
  };
  image.onerror = () => fail(own, () => showPage(number));
  image.src = `source/${shown.id}${pages ? `/page/${page}` : ""}`;
  sheet.append(image);
  sheet.onclick = (event) => {
    const { left, top, width, height } = sheet.getBoundingClientRect();
    const point = [(event.clientX - left) / width, (event.clientY - top) / height];
    zoomTo(zoom > 1 ? 1 : Math.max(CLOSE, fitting()), point);
  };
}

const boxes = () => (shown.spot?.page === page ? shown.spot.boxes : []);

// The place's first line, and the left and right ends of all its lines.
function frame() {
  const [[, top, , bottom]] = boxes();
  return [Math.min(...boxes().map((box) => box[0])), top, Math.max(...boxes().map((box) => box[2])), bottom];
}

// The zoom at which the marked place is easy to read, and all of it in view.
function fitting() {
  const image = pane.querySelector("img");
  if (!boxes().length || !image?.naturalWidth) return 1;
  const [left, top, right, bottom] = frame();
  const height = ((bottom - top) * pane.clientWidth * image.naturalHeight) / image.naturalWidth;
  return Math.min(Math.max(WORD_PIXELS / height, 1.5), 0.92 / (right - left), MAX_ZOOM);
}

// Without positions, the rows are taken to be spread evenly over the pages, and the columns over the width.
function target() {
  if (boxes().length) {
    const [left, top, right, bottom] = frame();
    return [(left + right) / 2, (top + bottom) / 2];
  }
  const down = depth() * (shown.source.pages ?? 1) - page;
  return [shown.form === "table" ? (shown.column + 0.5) / shown.columns.length : 0.5, 0.05 + 0.9 * down];
}

function aim() {
  const sheet = $("sheet");
  if (!sheet || $("tools").hidden) return;
  const marks = boxes().map(([left, top, right, bottom]) => {
    const mark = element("div", "", shown.spot.exact ? "spot" : "spot near");
    mark.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    return mark;
  });
  sheet.replaceChildren(sheet.firstChild, ...marks);
  zoomTo(marks.length && isEnlarging ? fitting() : zoom, target());
}

// The point, in fractions of the page, comes to the middle of the pane.
function zoomTo(next, [x, y]) {
  const sheet = $("sheet");
  if (!sheet) return;
  zoom = Math.min(Math.max(next, 1), MAX_ZOOM);
  sheet.style.width = `${100 * zoom}%`;
  sheet.classList.toggle("zoomed", zoom > 1);
  $("zoom").lastChild.textContent = zoom > 1 ? "Fit" : "Enlarge";
  pane.scrollTo(x * sheet.offsetWidth - pane.clientWidth / 2, y * sheet.offsetHeight - pane.clientHeight / 2);
}

function zoomBy(factor) {
  const middle = (scroll, seen, whole) => (scroll + seen / 2) / whole;
  zoomTo(zoom * factor, [
    middle(pane.scrollLeft, pane.clientWidth, pane.scrollWidth),
    middle(pane.scrollTop, pane.clientHeight, pane.scrollHeight),
  ]);
}

$("larger").onclick = () => zoomBy(1.4);
$("smaller").onclick = () => zoomBy(1 / 1.4);
$("zoom").onclick = () => {
  isEnlarging = zoom === 1;
  zoomTo(isEnlarging ? (fitting() > 1 ? fitting() : CLOSE) : 1, target());
};
$("page-back").onclick = () => showPage(page - 1);
$("page-on").onclick = () => showPage(page + 1);
addEventListener("resize", () => shown?.source && aim());
