// These helpers serve both pages: making elements, talking to the server, and saying how that went.

const SUCCESS_MILLISECONDS = 6000;

export const $ = (id) => document.getElementById(id);

// Make an element with these properties. Children that are false or null are left out, and a text is never markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export function section(heading, ...children) {
  return element("section", {}, element("h2", { tabIndex: -1 }, heading), ...children);
}

export function paragraph(...children) {
  return element("p", {}, ...children);
}

// Make a button whose `action` may be slow or fail. A second press meanwhile does nothing, and a failure is shown.
export function button(text, action, properties = {}) {
  return element("button", { type: "button", onclick: guarded(action), ...properties }, text);
}

// Make a form whose `action` is treated as that of a `button`.
export function form(action, ...children) {
  const submit = guarded(action);
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  // A complaint about the form goes once the reader starts to correct it.
  return element("form", { onsubmit, oninput: () => showFailure(""), noValidate: true }, ...children);
}

export function submitButton(text) {
  return element("button", { type: "submit", className: "primary" }, text);
}

// Put a control under its label and any hint, which a screen reader then gives as its name.
export function field(label, control, hint = "") {
  const caption = element("span", { className: "caption" }, label);
  return element("label", { className: "field" }, caption, hint && element("span", { className: "hint" }, hint), control);
}

// Wrap an action so that it runs once at a time, and so that every failure shows a message.
export function guarded(action) {
  let isRunning = false;
  return async (...values) => {
    if (isRunning) return;
    isRunning = true;
    showFailure("");
    try {
      await action(...values);
    } catch (error) {
      showFailure(error.message);
    } finally {
      isRunning = false;
    }
  };
}

export function showFailure(text) {
  $("failure").textContent = text;
  if (text) $("success").textContent = "";
}

export function showSuccess(text) {
  $("success").textContent = text;
  setTimeout(() => $("success").textContent === text && ($("success").textContent = ""), SUCCESS_MILLISECONDS);
}

// Show a new screen. Its first heading takes the focus, so that the keyboard and a screen reader start from there.
export function showScreen(...children) {
  const isFirst = !$("main").hasChildNodes();
  $("main").replaceChildren(...children.flat().filter(Boolean));
  if (isFirst) return;
  $("main").querySelector("h2")?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function showHeader(title, subtitle) {
  document.title = title;
  $("title").textContent = title;
  $("subtitle").textContent = subtitle;
}

// Send a request to an address below the page's own link, and return the reply. With a `body`, it is a POST.
export async function send(address, body, options = {}) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let reply;
  try {
    reply = await fetch(address, { ...post, ...options });
  } catch {
    throw new Error("The server cannot be reached. Keep this page open, and try again in a moment.");
  }
  if (reply.ok) return reply;
  // A proxy answers for a server that is down with a page of its own.
  const isOurs = reply.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(isOurs ? await reply.text() : `The server did not answer (${reply.status}). Try again in a moment.`);
}

export async function ask(address, body) {
  return (await send(address, body)).json();
}

// Return a time on the reader's own clock. It may be given in seconds since 1970, or in ISO 8601.
export function formatTime(time) {
  const date = new Date(typeof time === "number" ? time * 1000 : time);
  const day = { weekday: "short", day: "numeric", month: "short", year: "numeric" };
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit", timeZoneName: "short" });
}

export function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
