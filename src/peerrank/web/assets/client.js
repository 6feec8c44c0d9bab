// Send a task to the server. The server keeps nothing, so every request carries the files.
const UNREACHABLE = {
  code: "unreachable",
  message:
    "The server did not answer. Check that it is still running and that the files are not too large, and try again.",
};

// Resolve to the reply, which has `error` if the task failed, or to null once `signal` has cancelled the request.
export async function postTask(task, { files, options, token, signal, onProgress }) {
  const body = formOf(files, options);
  const headers = { Accept: "application/x-ndjson" };
  if (token) headers.Authorization = `Bearer ${token}`;
  try {
    const response = await fetch(`v1/${task}`, { method: "POST", body, headers, signal });
    if (!response.ok) return await refusalOf(response);
    for await (const line of readLines(response)) {
      const event = JSON.parse(line);
      if (!event.progress) return event;
      onProgress(event.progress);
    }
  } catch {
    // A cancelled request and a broken connection both end here.
  }
  if (signal.aborted) return null;
  // The browser reports a file that it cannot read as it reports a server that is down.
  for (const [, part] of body) {
    if (part instanceof File && !(await isReadable(part))) return { error: fileChanged(part) };
  }
  return { error: UNREACHABLE };
}

// Tell whether the browser can read this file. It cannot read a folder, or a file that changed after it was chosen.
export async function isReadable(file) {
  const reader = file.stream().getReader();
  try {
    await reader.read();
    await reader.cancel();
    return true;
  } catch {
    return false;
  }
}

// A reply carries its files as base64.
export const decodeBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

function fileChanged({ name }) {
  return { code: "file_changed", message: `'${name}' has changed or moved since you chose it. Choose it again.` };
}

// A proxy refuses in plain text or HTML.
async function refusalOf(response) {
  const reply = await response.json().catch(() => null);
  if (reply?.error) return reply;
  const cause = response.status === 413 ? "the files are too large" : `its status was ${response.status}`;
  return { error: { code: "refused", message: `The server refused the request: ${cause}.` } };
}

// An option that is a file becomes a part of its own. The other options go together, as JSON.
function formOf(files, options) {
  const form = new FormData();
  for (const file of files) form.append("file", file);
  const jsonOptions = {};
  for (const [name, value] of Object.entries(options)) {
    if (value?.[0] instanceof File) for (const file of value) form.append(name, file);
    else jsonOptions[name] = value;
  }
  form.append("options", JSON.stringify(jsonOptions));
  return form;
}

// Yield each line of a streamed response as soon as it is complete.
async function* readLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield* lines;
  }
}
