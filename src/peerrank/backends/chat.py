"""Ask a language model. The judge, the transcribers and the extractors all call their models through `Chat`."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

from peerrank.backends.cache import Cache
from peerrank.backends.options import Annotator, CallOptions
from peerrank.backends.replies import (
    NoAnswer,
    Reply,
    check_prompt_was_read,
    first_token_reply,
    parse_completion,
    whole_reply,
)
from peerrank.backends.server import Refused, RequestFailed, Server, ServerFailed
from peerrank.errors import PeerrankError
from peerrank.progress import report_progress
from peerrank.wording import counted, quoted

Job = TypeVar("Job")
Messages = list[dict[str, Any]]

_TOKEN_COUNTS = ("prompt_tokens", "completion_tokens")
USAGE = ("requests", "cached", *_TOKEN_COUNTS)
MAX_FAILURES_IN_A_ROW = 20
_DEFAULT_CONCURRENCY = 4
_CHARACTERS_PER_TOKEN = 4
"""A rough figure for English, which only a dry run's estimate uses."""
_CACHE_VERSION = 2
"""A cached answer does not show how its reply ended. So raise this whenever a reply that was accepted no longer is."""

_FALLBACKS: dict[str, list[Any]] = {
    "temperature": [None],
    "top_logprobs": [5, 2],
    "response_format": [{"type": "json_object"}, None],
}
"""Servers differ in what they accept. When a refusal names a parameter, its next value here is tried. None omits it."""
_SAYS_UNSUPPORTED = re.compile(r"max_completion_tokens|unsupported|not supported", re.I)
_BLAMES_THE_CONTENT = re.compile(r"content.(filter|policy|management)|context.(length|size|window)|moderation", re.I)


class NotSent(PeerrankError):
    """A dry run raises this for a request whose answer is not in the cache."""

    code = "dry_run"


class Chat:
    """One model at one server, with its cache. Threads may share it.

    Annotators that use the same model at the same server differ in `copy_number`, and so in their caches.
    """

    def __init__(self, server: Server, model: str, options: CallOptions, copy_number: int = 0) -> None:
        self.server = server
        self.model = model
        self.cache = Cache(options.cache, "chat", _CACHE_VERSION, server.address, model, copy_number)
        self.usage = Counter[str]()
        """The counts in `USAGE`. A dry run counts the `requests` it would send, and their `characters` and `images`."""
        self.example_request = ""
        """In a dry run, the text of one of those requests."""
        self.failure: ServerFailed | None = None
        """Once this is set, nothing more is sent."""
        self._dry_run = options.dry_run
        self._fallbacks_in_use: dict[str, Any] = {}
        self._token_limit_name = "max_tokens"
        self._failures_in_a_row = 0
        self._lock = threading.Lock()

    def ask(self, messages: Messages, read: Callable[[Reply], Any], max_tokens: int, **parameters: Any) -> Any:
        """Return the JSON value that `read` makes of the reply. That value is cached, unless `read` raises an error.

        `max_tokens` is not part of the cache's key, because a reply that was cut short is not kept, and a complete one
        does not depend on the limit.
        """
        value, was_cached = self.cache.answer(
            [messages, parameters], lambda: read(self._request(messages, max_tokens, parameters))
        )
        self._count(cached=int(was_cached))
        return value

    def _request(self, messages: Messages, max_tokens: int, parameters: dict[str, Any]) -> Reply:
        """Send one request, and return the reply if it is complete. With `logprobs`, its first token is enough."""
        if self._dry_run:
            self._count_unsent(messages)
            raise NotSent
        body = self._post(messages, max_tokens, {"temperature": 0, **parameters})
        completion = parse_completion(body)
        if completion is None:
            raise NoAnswer(f"the reply is not a chat completion: {quoted(self.server.redact(body))}")
        self._count(**{name: completion.usage.get(name, 0) for name in _TOKEN_COUNTS})
        check_prompt_was_read(completion, " ".join(part.get("text", "") for part in _parts_of(messages)))
        reply = first_token_reply(completion) if parameters.get("logprobs") else whole_reply(completion, max_tokens)
        return reply._replace(text=self.server.redact(reply.text, in_reply=True))

    def _post(self, messages: Messages, max_tokens: int, parameters: dict[str, Any]) -> str:
        """Return the body of the server's reply, trying again for as long as a refusal has a fallback."""
        while self.failure is None:
            values = {name: self._fallbacks_in_use.get(name, value) for name, value in parameters.items()}
            sent = {name: value for name, value in values.items() if value is not None}
            sent[self._token_limit_name] = max_tokens
            try:
                body = self.server.post({"model": self.model, "messages": messages, **sent})
            except RequestFailed as error:
                if isinstance(error, Refused) and self._fall_back(error, sent):
                    continue
                raise self._classify_failure(error, sent) from None
            self._failures_in_a_row = 0
            self._count(requests=1)
            return body
        raise ServerFailed(*self.failure.args)

    def _fall_back(self, refusal: Refused, sent: Mapping[str, Any]) -> bool:
        """Change the parameters that a refusal names, for all later requests too. Tell whether any was changed."""
        if refusal.status not in (400, 422) or _BLAMES_THE_CONTENT.search(refusal.body):
            return False
        # Some servers name the type of format that they refuse, and not the parameter that asked for it.
        complaint = refusal.body.lower().replace("json_schema", "response_format")
        changed = False
        if "max_tokens" in sent and "max_tokens" in complaint and _SAYS_UNSUPPORTED.search(complaint):
            self._token_limit_name = "max_completion_tokens"
            changed = True
        for name, fallbacks in _FALLBACKS.items():
            if name in sent and name in complaint:
                next_step = fallbacks.index(sent[name]) + 1 if sent[name] in fallbacks else 0
                if next_step < len(fallbacks):
                    self._fallbacks_in_use[name] = fallbacks[next_step]
                    changed = True
        return changed

    def _classify_failure(self, error: RequestFailed, sent: Mapping[str, Any]) -> RequestFailed:
        """Return the error to raise: `NoAnswer` if this request is at fault, and `ServerFailed` if none can succeed.

        Any other error is returned as it is, until too many come in a row. A `ServerFailed` stops all later requests.
        """
        if isinstance(error, Refused):
            if _BLAMES_THE_CONTENT.search(error.body) or error.status == 413:
                return NoAnswer(str(error).rstrip("."))
            never_answered = not self.usage["requests"]
            # What the server says goes before its status, since OpenAI refuses probabilities with a 403.
            if never_answered and "logprobs" in sent and "logprobs" in error.body.lower():
                error = ServerFailed(f"{error} Use --verdict json.")
            elif error.status == 401 or (error.status == 403 and never_answered):
                error = ServerFailed(f"{error} Put its key in {self.server.key_variable}.")
            elif error.status not in (400, 403, 422):
                error = ServerFailed(f"{error} Check the address and the name of the model.")
        with self._lock:
            self._failures_in_a_row += 1
        if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW and not isinstance(error, ServerFailed):
            error = ServerFailed(f"{error} That made {MAX_FAILURES_IN_A_ROW} failures in a row.")
        if isinstance(error, ServerFailed):
            self.failure = error
        return error

    def _count_unsent(self, messages: Messages) -> None:
        """Count a request that a dry run would send, and keep the first one as an example."""
        parts = _parts_of(messages)
        texts = [part["text"] for part in parts if "text" in part]
        self._count(requests=1, characters=sum(map(len, texts)), images=len(parts) - len(texts))
        if not self.example_request:
            self.example_request = "\n\n".join(part.get("text", "[the image]") for part in parts)

    def _count(self, **amounts: int) -> None:
        with self._lock:
            self.usage.update(amounts)


def _parts_of(messages: Messages) -> list[dict[str, Any]]:
    """Return the texts and images of all the messages. A text is a part with the key "text"."""
    parts: list[dict[str, Any]] = []
    for message in messages:
        content = message["content"]
        parts += [{"text": content}] if isinstance(content, str) else content
    return parts


def make_chats(annotators: Sequence[Annotator], options: CallOptions) -> dict[str, Chat]:
    """Make a chat for each annotator that uses a language model, by the annotator's name.

    Identical annotators are each asked, because answers copied from one cache would agree without meaning anything.
    """
    chats = {}
    n_copies = Counter[Any]()
    for name, engine, model, url in annotators:
        if model and url:
            server = Server(url, options.timeout, name)
            identity = (engine, model, server.address)
            chats[name] = Chat(server, model, options, n_copies[identity])
            n_copies[identity] += 1
    return chats


def run_concurrently(
    work: Callable[[Job], Any], jobs: Sequence[Job], options: CallOptions, stage: str, chats: Sequence[Chat]
) -> list[Any]:
    """Run `work` on each job in threads, and return the results in order. The first exception stops them all.

    Progress is reported under `stage`, with the tokens that the `chats` have used so far.
    """

    def run_job(position: int) -> tuple[int, Any]:
        return position, work(jobs[position])

    results: dict[int, Any] = {}
    report_progress(stage, 0, len(jobs))
    try:
        # This pool's threads are daemons, so Ctrl-C need not wait for a slow server.
        with ThreadPool(options.concurrency or _DEFAULT_CONCURRENCY) as pool:
            for position, result in pool.imap_unordered(run_job, range(len(jobs))):
                results[position] = result
                n_tokens = sum(chat.usage[name] for chat in chats for name in _TOKEN_COUNTS)
                report_progress(f"{stage} ({n_tokens:,} tokens)" if n_tokens else stage, len(results), len(jobs))
    except BaseException:
        # The threads that are left behind must send nothing more.
        for chat in chats:
            chat.failure = chat.failure or ServerFailed("The run was stopped.")
        raise
    finally:
        for chat in chats:
            chat.server.close()
    return [results[position] for position in range(len(jobs))]


def usage_sentence(usage: Mapping[str, int]) -> str:
    """Describe the requests and tokens of one chat, or the sum of several."""
    sentence = f"Models answered {counted(usage['requests'], 'request')}"
    if usage["prompt_tokens"]:
        sentence += f", with {usage['prompt_tokens']:,} tokens in and {usage['completion_tokens']:,} out"
    if usage["cached"]:
        return f"{sentence}. {counted(usage['cached'], 'answer')} came from the cache."
    return f"{sentence}."


def dry_run_sentence(chat: Chat) -> str:
    """Describe what a chat would have sent."""
    usage = chat.usage
    n_tokens = usage["characters"] // _CHARACTERS_PER_TOKEN
    images = f" and {counted(usage['images'], 'image')}" if usage["images"] else ""
    return (
        f"{counted(usage['requests'], 'request')} would go to {chat.model} at {chat.server.address}, with "
        f"{usage['characters']:,} characters (roughly {n_tokens:,} tokens){images}. "
        f"The cache answers {usage['cached']:,} more."
    )
