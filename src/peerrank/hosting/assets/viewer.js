// Shows a document that `describe_document` has described. The page must also load viewer.css.

// These are percentages, and viewer.css has a rule for each.
const ZOOMS = [100, 150, 200, 300, 400];

// Fill `container` with the document. `pageAddress(n)` gives the address of the image of page n, counted from 0.
// `label` is what a screen reader calls the document, and tells apart two that stand side by side.
export function showDocument(container, description, pageAddress, label = "Document") {
  const view = element("div", "doc-view");
  makeScrollable(view, "region", label);
  view.append(makeContent(description, pageAddress));

  const tools = element("div", "doc-tools");
  tools.setAttribute("role", "group");
  tools.setAttribute("aria-label", `${label}: view`);
  tools.append(...makeZoomControls(view));
  if (description.kind === "pages") {
    const count = description.pages.length;
    if (description.pages.some((page) => page.text.trim())) tools.append(makeTextSwitch(view));
    tools.append(element("span", "doc-count", count === 1 ? "1 page" : `${count} pages`));
  }

  const viewer = element("div", "doc-viewer");
  viewer.append(tools);
  if (description.omitted?.length) {
    viewer.append(element("p", "doc-omitted", `Not shown here: ${description.omitted.join(", ")}.`));
  }
  viewer.append(view);
  container.replaceChildren(viewer);
}

function makeContent(description, pageAddress) {
  if (description.kind === "pages") return makePages(description.pages, pageAddress);
  if (!(description.html ?? description.text).trim()) return element("p", "doc-text", "This document is empty.");
  if (description.kind === "html") return makeFormattedText(description.html);
  if (description.kind === "code") return makeCode(description.text);
  const text = element("div", "doc-text", description.text);
  text.dir = "auto";
  return text;
}

function makePages(pages, pageAddress) {
  const list = element("div", "doc-pages");
  pages.forEach((page, number) => {
    const name = `Page ${number + 1} of ${pages.length}`;
    const hasText = Boolean(page.text.trim());
    const image = element("img", "doc-image");
    // The size keeps the page's place free, so that only the pages near the view are fetched.
    Object.assign(image, { loading: "lazy", width: page.width, height: page.height });
    image.alt = hasText ? name : `${name}, an image with no text to read out`;
    image.addEventListener("error", () => offerRetry(image, name));
    image.src = pageAddress(number);

    const sheet = element("div", "doc-page");
    sheet.append(image);
    if (hasText) {
      const text = element("div", "doc-page-text", page.text);
      text.dir = "auto";
      sheet.append(text);
    }
    list.append(sheet);
  });
  return list;
}

// A page that fails to load must not pass for a blank one.
function offerRetry(image, name) {
  const retry = makeButton(`${name} did not load. Try again`, () => {
    image.closest(".doc-view").focus({ preventScroll: true });
    retry.remove();
    image.src = image.getAttribute("src");
  });
  image.before(retry);
}

function makeCode(text) {
  const lines = text.replace(/\n$/, "").split("\n");
  const numbers = element("pre", "doc-line-numbers", lines.map((_, index) => index + 1).join("\n"));
  numbers.setAttribute("aria-hidden", "true");
  const code = element("div", "doc-code");
  code.append(numbers, element("pre", "doc-lines", text));
  return code;
}

function makeFormattedText(html) {
  const content = element("div", "doc-html");
  // The server has sanitised this. Every other text enters the page as text.
  content.innerHTML = html;
  for (const block of content.querySelectorAll("p, li, h1, h2, h3, h4, h5, h6, td, th")) block.dir = "auto";
  for (const table of content.querySelectorAll("table")) {
    const frame = element("div", "doc-table");
    makeScrollable(frame, "group", "Table");
    table.replaceWith(frame);
    frame.append(table);
  }
  return content;
}

function makeZoomControls(view) {
  const status = element("span", "doc-zoom");
  status.setAttribute("role", "status");
  const smaller = makeButton("Smaller", () => zoomTo(step - 1));
  const larger = makeButton("Larger", () => zoomTo(step + 1));
  let step = 0;

  function zoomTo(wanted) {
    if (!(wanted in ZOOMS)) return;
    step = wanted;
    keepingPlace(view, () => (view.dataset.zoom = ZOOMS[step]));
    status.textContent = `${ZOOMS[step]}%`;
    // A disabled button would lose the keyboard's focus.
    smaller.setAttribute("aria-disabled", step === 0);
    larger.setAttribute("aria-disabled", step === ZOOMS.length - 1);
  }

  zoomTo(0);
  return [smaller, status, larger];
}

// The text of a page wraps to a narrow screen, which its image cannot do.
function makeTextSwitch(view) {
  const button = makeButton("Text only", () => {
    keepingPlace(view, () => button.setAttribute("aria-pressed", view.classList.toggle("doc-text-only")));
  });
  button.setAttribute("aria-pressed", "false");
  return button;
}

// Make a change to the document's size, and stay as far through it as before.
function keepingPlace(view, change) {
  const share = view.scrollTop / (view.scrollHeight || 1);
  change();
  view.scrollTop = share * view.scrollHeight;
}

// Let the keyboard reach and scroll an area.
function makeScrollable(area, role, label) {
  area.tabIndex = 0;
  area.setAttribute("role", role);
  area.setAttribute("aria-label", label);
}

function makeButton(text, onClick) {
  const button = element("button", "doc-button", text);
  button.type = "button";
  button.addEventListener("click", onClick);
  return button;
}

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}
