// Ask the server on the user's behalf. If it wants its token, the request waits until the user has given that.
import { isReadable, postTask } from "./client.js";
import { byId } from "./dom.js";
import { withDistinctName } from "./placing.js";

const NEVER_CANCELLED = new AbortController().signal;
const ASK_FOR_TOKEN = "This server needs its token. Whoever runs the server has it.";
const WRONG_TOKEN = "That token is wrong. Check it with whoever runs this server.";

byId("sign-in").addEventListener("submit", (event) => event.preventDefault());

// Resolve as `postTask` does.
export async function request(task, { files, options = {}, signal = NEVER_CANCELLED, onProgress = () => {} }) {
  for (;;) {
    const token = byId("token").value.trim();
    // A header cannot carry other characters, so a token that has any is wrong without asking.
    if (/^[ -\xff]*$/.test(token)) {
      const reply = await postTask(task, { files, options, token, signal, onProgress });
      if (reply?.error?.code !== "unauthorized") return reply;
    }
    await askForToken(token ? WRONG_TOKEN : ASK_FOR_TOKEN);
  }
}

async function askForToken(message) {
  byId("token-request").textContent = message;
  byId("sign-in").hidden = false;
  byId("token").focus();
  await new Promise((resolve) => byId("sign-in").addEventListener("submit", resolve, { once: true }));
  byId("sign-in").hidden = true;
}

// Resolve to `entries`, each with a `file` and what the server takes it for, and to `problems` for the other files.
export async function recogniseFiles(files) {
  const problems = [];
  const entries = [];
  for (const file of files) {
    if (await isReadable(file)) entries.push(withDistinctName({ file }, entries));
    else problems.push(`'${file.name}' is a folder, or cannot be opened. Choose the files in it, or a zip of it.`);
  }
  if (!entries.length) return { entries, problems };
  const reply = await request("app/recognise", { files: entries.map(({ file }) => file) });
  if (reply.error) return { entries: [], problems: [...problems, reply.error.message] };
  return { entries: entries.map((entry, position) => ({ ...entry, ...reply.files[position] })), problems };
}
