// Asking the server. It keeps nothing, so every request carries the files.
const UNREACHED = { code: "unreachable", message: "The server did not answer. Check that it still runs, and try again." };

// Resolves to the reply, which has `error` if the task failed, or to null once `signal` has cancelled it.
export async function ask(task, { files, options, token, signal, onProgress }) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  const plain = {};
  for (const [name, value] of Object.entries(options)) value instanceof File ? body.append(name, value) : (plain[name] = value);
  body.append("options", JSON.stringify(plain));
  const headers = { Accept: "application/x-ndjson", ...(token && { Authorization: `Bearer ${token}` }) };
  try {
    const response = await fetch(`v1/${task}`, { method: "POST", body, headers, signal });
    if (!response.ok) return await response.json();
    for await (const line of lines(response)) {
      const event = JSON.parse(line);
      if (!event.progress) return event;
      onProgress(event.progress);
    }
  } catch {
    // A cancelled request and a broken connection both end here.
  }
  return signal.aborted ? null : { error: UNREACHED };
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const [first, ...others] = chunk.value.split("\n");
    const whole = [unfinished + first, ...others];
    unfinished = whole.pop();
    yield* whole;
  }
}
