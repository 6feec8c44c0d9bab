// This script fills the pane that shows what a case was made from: an item's content, a text, or a scan with the
// field's place marked and enlarged. Points and boxes on a scan are fractions of the page, and a zoom of 1 fits the page
// to the pane's width.

import { $, element } from "./dom.js";

const WORD_HEIGHT_PIXELS = 34; // A marked word is enlarged to this height.
const MAX_SHARE_OF_PANE = 0.92; // A marked place is never enlarged beyond this share of the pane's width.
const MIN_READING_ZOOM = 1.5;
const CLOSE_ZOOM = 2.2; // This is the enlargement where nothing is marked.
const MAX_ZOOM = 10;
const ZOOM_STEP = 1.4;

const pane = $("source");
let currentCase = null;
let loadedKey = null; // This names what the pane holds. It is null after a failure, so that the next case tries anew.
let pageNumber = 0;
let zoom = 1;
let enlargesMarks = true; // The reviewer's choice of whether to enlarge a marked place holds for the next cases.

// Show the source of a case, or hide the pane if there is no case or no source.
export function showSource(nextCase) {
  currentCase = nextCase;
  const source = currentCase?.source;
  pane.hidden = !source && currentCase?.form !== "spans";
  $("viewer").hidden = pane.hidden && !currentCase?.content.length;
  $("tools").hidden = true;
  showContent();
  showFileButtons();
  if (pane.hidden) {
    loadedKey = null;
  } else if (currentCase.form === "spans") {
    showSpans();
  } else if (source.type === "text/plain") {
    showTextFile();
  } else if (source.type === "application/pdf" && !source.pages) {
    showPdfLink();
  } else {
    $("tools").hidden = false;
    showPage(currentCase.spot?.page ?? Math.floor(depthInDocument() * countPages()));
  }
}

// List all of the item's content by name. The text that spans point into comes last, in the pane, under its name.
function showContent() {
  const content = currentCase?.content ?? [];
  const inPane = content.find(([, text]) => currentCase.form === "spans" && text.trim() === currentCase.title.trim());
  const listed = content.filter((entry) => entry !== inPane);
  const entries = listed.flatMap(([name, text]) => [element("dt", name), element("dd", text)]);
  if (inPane) entries.push(element("dt", inPane[0]));
  $("content").hidden = !entries.length;
  // The reviewer keeps their place in a long text for as long as the cases are about the same item.
  if (entries.map((entry) => entry.textContent).join("") === $("content").textContent) return;
  $("content").replaceChildren(...entries);
  $("content").scrollTop = 0;
}

// If the item has several files, such as two images to compare, show a button for each.
function showFileButtons() {
  const files = currentCase?.files ?? [];
  const buttons = files.map((file) => {
    const button = element("button", file.name);
    button.ariaPressed = file.key === currentCase.source.key;
    button.onclick = () => showSource({ ...currentCase, source: file });
    return button;
  });
  $("files").replaceChildren(...buttons);
  $("files").hidden = files.length < 2 || currentCase.form === "spans";
}

// Return the address of the file that is shown, or of a part of it such as `/page/0`.
function sourceAddress(part = "") {
  const { number } = currentCase.source;
  return `source/${currentCase.id}${part}${number ? `?file=${number}` : ""}`;
}

// Return how far into its document the case lies, from 0 to 1.
function depthInDocument() {
  return currentCase.item === null ? (currentCase.row - 0.5) / currentCase.rows : 0;
}

// Put the content into the pane, and return true. If the pane already holds this key, it keeps its content and its
// scroll position, and the result is false.
function fillPane(key, content) {
  if (key === loadedKey) return false;
  loadedKey = key;
  pane.replaceChildren(content);
  pane.scrollTo(0, 0);
  return true;
}

// Say that the source could not be loaded, unless the pane has moved on to another.
function showFailure(key, retry) {
  if (key !== loadedKey) return;
  loadedKey = null;
  const button = element("button", "Try again");
  button.onclick = retry;
  const note = element("p", "The source could not be loaded. ");
  note.append(button);
  pane.replaceChildren(note);
}

// Link to a PDF that the server cannot draw. In a frame, the browser's own viewer would keep every key to itself.
function showPdfLink() {
  const link = element("a", `Open ${currentCase.source.name} in a new tab`);
  link.href = sourceAddress();
  link.target = "_blank";
  const note = element("p", "This PDF cannot be shown here. ");
  note.append(link);
  fillPane(currentCase.source.key, note);
}

// The functions below show texts.

async function showTextFile() {
  const { key } = currentCase.source;
  const text = element("pre", "Loading…");
  if (fillPane(key, text)) {
    const content = await fetchText(sourceAddress());
    if (content === null) {
      showFailure(key, showTextFile);
      return;
    }
    text.textContent = content;
  }
  if (currentCase) pane.scrollTop = depthInDocument() * pane.scrollHeight - pane.clientHeight / 2;
}

// Return the text at this address, or null if it cannot be fetched.
async function fetchText(address) {
  try {
    const reply = await fetch(address);
    return reply.ok ? await reply.text() : null;
  } catch {
    return null;
  }
}

// Show the item's text, with the disputed stretch highlighted and its other spans labelled.
function showSpans() {
  // Offsets count code points, which the indices of a JavaScript string do not.
  const characters = [...currentCase.title];
  const [stretchStart, stretchEnd] = currentCase.stretch;
  const spans = currentCase.spans.map(([label, start, end]) => ({ label, start, end }));
  // The text is cut wherever anything starts or ends, so that each piece lies wholly inside or outside each span.
  const offsets = [0, characters.length, stretchStart, stretchEnd, ...spans.flatMap(({ start, end }) => [start, end])];
  const cuts = [...new Set(offsets)].sort((a, b) => a - b);
  const text = element("pre");
  for (let index = 1; index < cuts.length; index++) {
    const end = cuts[index];
    const words = characters.slice(cuts[index - 1], end).join("");
    const isDisputed = stretchStart < end && end <= stretchEnd;
    const covering = spans.filter((span) => span.start < end && end <= span.end);
    const piece = element(isDisputed ? "mark" : "span", words, covering.length ? "span" : "");
    const labels = covering.filter((span) => span.end === end).map((span) => span.label);
    if (labels.length) piece.dataset.label = labels.join(" ");
    text.append(piece);
  }
  fillPane(Symbol(), text); // The highlights differ from case to case, so this key equals no other.
  pane.scrollTop = (text.querySelector("mark")?.offsetTop ?? 0) - pane.clientHeight / 2;
}

// Return the start and end of the words that the reviewer has selected in the text, or null.
export function selectedSpan() {
  const selection = getSelection();
  const text = pane.querySelector("pre");
  const isInText = text?.contains(selection.anchorNode) && text.contains(selection.focusNode);
  if (selection.isCollapsed || !isInText) return null;
  const selected = selection.getRangeAt(0);
  const words = selected.toString();
  if (!words.trim()) return null;
  const before = document.createRange();
  before.setStart(text, 0);
  before.setEnd(selected.startContainer, selected.startOffset);
  const end = countCodePoints(before.toString() + words.trimEnd());
  return [end - countCodePoints(words.trim()), end];
}

function countCodePoints(text) {
  return [...text].length;
}

// The functions below show scans.

function countPages() {
  return currentCase.source.pages ?? 1;
}

function showPage(wantedPage) {
  const { key, name, pages } = currentCase.source;
  pageNumber = Math.min(wantedPage, countPages() - 1);
  showPageControls();
  const pageKey = `${key} ${pageNumber}`;
  const sheet = element("div");
  sheet.id = "sheet";
  if (!fillPane(pageKey, sheet)) {
    markAndCentre();
    return;
  }
  const image = element("img");
  image.alt = `Loading the source, ${name}`;
  image.onload = () => {
    image.alt = `The source, ${name}`;
    if (pageKey === loadedKey) markAndCentre();
  };
  image.onerror = () => showFailure(pageKey, () => showPage(wantedPage));
  image.src = sourceAddress(pages ? `/page/${pageNumber}` : "");
  sheet.append(image);
  sheet.onclick = toggleZoomAtClick;
}

function showPageControls() {
  const hasSeveralPages = countPages() > 1;
  $("page").textContent = hasSeveralPages ? `page ${pageNumber + 1} of ${countPages()}` : "";
  $("page-back").hidden = !hasSeveralPages;
  $("page-on").hidden = !hasSeveralPages;
  $("page-back").disabled = pageNumber === 0;
  $("page-on").disabled = pageNumber === countPages() - 1;
}

// Return a box for each line of the field, if it stands on the page that is shown.
function boxesOnPage() {
  if (currentCase.spot?.page !== pageNumber) return [];
  return currentCase.spot.boxes.map(([left, top, right, bottom]) => ({ left, top, right, bottom }));
}

// Return the box to bring into view: as high as the field's first line, and as wide as all its lines together.
function focusBox() {
  const boxes = boxesOnPage();
  const left = Math.min(...boxes.map((box) => box.left));
  const right = Math.max(...boxes.map((box) => box.right));
  return { ...boxes[0], left, right };
}

// Return the zoom at which the marked place is easy to read and all of it is in view, or 1 if nothing is marked.
function readingZoom() {
  const image = pane.querySelector("img");
  if (!boxesOnPage().length || !image?.naturalWidth) return 1;
  const { left, top, right, bottom } = focusBox();
  const linePixels = ((bottom - top) * pane.clientWidth * image.naturalHeight) / image.naturalWidth;
  const legibleZoom = Math.max(WORD_HEIGHT_PIXELS / linePixels, MIN_READING_ZOOM);
  return Math.min(legibleZoom, MAX_SHARE_OF_PANE / (right - left), MAX_ZOOM);
}

// Return the point at which the field stands. Without boxes, the rows are taken to be spread evenly over the pages
// between margins of 5%, and the columns over the width.
function fieldPoint() {
  if (boxesOnPage().length) {
    const { left, top, right, bottom } = focusBox();
    return { x: (left + right) / 2, y: (top + bottom) / 2 };
  }
  const depthInPage = depthInDocument() * countPages() - pageNumber;
  const x = currentCase.form === "table" ? (currentCase.column + 0.5) / currentCase.columns.length : 0.5;
  return { x, y: 0.05 + 0.9 * depthInPage };
}

// Mark the field's place on the page, and bring it to the middle of the pane.
function markAndCentre() {
  const sheet = $("sheet");
  if (!sheet || $("tools").hidden) return;
  const marks = boxesOnPage().map(({ left, top, right, bottom }) => {
    const mark = element("div", "", currentCase.spot.exact ? "spot" : "spot near");
    mark.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    return mark;
  });
  const image = sheet.firstChild;
  sheet.replaceChildren(image, ...marks);
  zoomTo(marks.length && enlargesMarks ? readingZoom() : zoom, fieldPoint());
}

// Set the zoom, and bring the point to the middle of the pane.
function zoomTo(wantedZoom, { x, y }) {
  const sheet = $("sheet");
  if (!sheet) return;
  zoom = Math.min(Math.max(wantedZoom, 1), MAX_ZOOM);
  sheet.style.width = `${100 * zoom}%`;
  sheet.classList.toggle("zoomed", zoom > 1);
  $("zoom").lastChild.textContent = zoom > 1 ? "Fit" : "Enlarge";
  pane.scrollTo(x * sheet.offsetWidth - pane.clientWidth / 2, y * sheet.offsetHeight - pane.clientHeight / 2);
}

// Change the zoom, and keep the same point in the middle of the pane.
function zoomBy(factor) {
  const x = (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth;
  const y = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight;
  zoomTo(zoom * factor, { x, y });
}

function toggleZoomAtClick(event) {
  const { left, top, width, height } = event.currentTarget.getBoundingClientRect();
  const point = { x: (event.clientX - left) / width, y: (event.clientY - top) / height };
  zoomTo(zoom > 1 ? 1 : Math.max(CLOSE_ZOOM, readingZoom()), point);
}

function toggleZoomAtField() {
  enlargesMarks = zoom === 1;
  const enlarged = readingZoom() > 1 ? readingZoom() : CLOSE_ZOOM;
  zoomTo(enlargesMarks ? enlarged : 1, fieldPoint());
}

$("larger").onclick = () => zoomBy(ZOOM_STEP);
$("smaller").onclick = () => zoomBy(1 / ZOOM_STEP);
$("zoom").onclick = toggleZoomAtField;
$("page-back").onclick = () => showPage(pageNumber - 1);
$("page-on").onclick = () => showPage(pageNumber + 1);
addEventListener("resize", () => {
  if (currentCase?.source) markAndCentre();
});
