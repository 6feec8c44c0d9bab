// Send a task to the server. The server keeps nothing, so every request carries the files.
const UNREACHABLE = {
  code: "unreachable",
  message: "The server did not answer. Check that it is still running, and try again.",
};

// Resolve to the reply, which has `error` if the task failed, or to null once `signal` has cancelled the request.
export async function postTask(task, { files, options, token, signal, onProgress }) {
  const body = formOf(files, options);
  const headers = { Accept: "application/x-ndjson" };
  if (token) headers.Authorization = `Bearer ${token}`;
  try {
    const response = await fetch(`v1/${task}`, { method: "POST", body, headers, signal });
    if (!response.ok) return await response.json();
    for await (const line of readLines(response)) {
      const event = JSON.parse(line);
      if (!event.progress) return event;
      onProgress(event.progress);
    }
  } catch {
    // A cancelled request and a broken connection both end here.
  }
  return signal.aborted ? null : { error: UNREACHABLE };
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
