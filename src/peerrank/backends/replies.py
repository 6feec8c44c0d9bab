"""Read a chat server's reply, and refuse one that is not a whole answer to the whole prompt."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from peerrank.backends.server import RequestFailed
from peerrank.wording import counted, quoted

_FINISHED = ("stop", "", "eos", "eos_token", "end", "end_turn")
"""The finish reasons of a whole reply: the standard one, none, and what Together, Text Generation Inference and some
gateways send for the standard one. Any other reason counts as a failure, so that a new kind of failure is caught too.
"""
_AT_TOKEN_LIMIT = ("length", "max_tokens")

_THOUGHT_OPENING = re.compile(r"\s*<(think|thinking|thought)>")

_WORD = re.compile(r"[\u3040-\u9fff]{3}|[^\s\u3040-\u9fff]+")
"""A word takes at least one token. Chinese and Japanese have no spaces, so three of their characters count as one."""
_WORDS_THAT_ALWAYS_FIT = 1_000
"""These fit into 2,048 tokens, the smallest context that Ollama has had by default."""


class NoAnswer(RequestFailed):
    """The server works, but its answer to this request was filtered, cut short or unreadable."""

    code = "no_answer"


class EmptyReply(NoAnswer):
    """The model finished without writing any answer."""


class Reply(NamedTuple):
    """What a model answered."""

    text: str
    """The answer, without the model's thinking."""
    first_token: list[dict[str, Any]] | None
    """The likeliest first tokens, where they were asked for and the server gives them."""


class Completion(NamedTuple):
    """The parts of a server's reply that matter here."""

    text: str
    first_token: list[dict[str, Any]] | None
    finish_reason: str
    """In lower case. It is empty if the server gave none."""
    refused: bool
    usage: dict[str, int]
    """The counts of tokens that the server gave, such as `prompt_tokens`."""


def parse_completion(body: str) -> Completion | None:
    """Read the body of a chat completion, or return None if it is something else."""
    try:
        document = json.loads(body)
        choice = document["choices"][0]
        message = choice.get("message") or {}
        content = message.get("content") or ""
        text = "".join(part.get("text", "") for part in content) if isinstance(content, list) else content
        tokens = (choice.get("logprobs") or {}).get("content")
        return Completion(
            # JSON can hold half of a surrogate pair, which no file can.
            text=text.encode(errors="replace").decode(),
            first_token=tokens[0]["top_logprobs"] if tokens else None,
            finish_reason=(choice.get("finish_reason") or "").lower(),
            refused=bool(message.get("refusal")),
            usage={name: count for name, count in (document.get("usage") or {}).items() if isinstance(count, int)},
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def check_prompt_was_read(completion: Completion, prompt: str) -> None:
    """Raise `NoAnswer` if the server counted fewer tokens than a long prompt has words.

    Ollama drops what does not fit into its context, and that count is the only sign of it.
    """
    n_tokens = completion.usage.get("prompt_tokens", 0)
    n_words = len(_WORD.findall(prompt))
    if n_words > _WORDS_THAT_ALWAYS_FIT and 0 < n_tokens < n_words:
        raise NoAnswer(
            f"the server read only {counted(n_tokens, 'token')} of a longer prompt; raise its context length "
            "(OLLAMA_CONTEXT_LENGTH for Ollama), or send less text at once"
        )


def whole_reply(completion: Completion, max_tokens: int) -> Reply:
    """Return the model's answer, or raise `NoAnswer` unless the model wrote one and ended it itself."""
    _check_no_failure(completion)
    text = _strip_thoughts(completion.text)
    # The count gives away a server that stops at the limit without saying so.
    at_limit = completion.finish_reason in _AT_TOKEN_LIMIT or completion.usage.get("completion_tokens") == max_tokens
    if at_limit or text is None:
        raise NoAnswer(f"the reply was cut short at {counted(max_tokens, 'token')} (see --max-tokens)")
    if not text.strip():
        raise EmptyReply("the reply was empty")
    return Reply(text, None)


def first_token_reply(completion: Completion) -> Reply:
    """Return the reply to a request for one token and its probabilities, which is meant to end at the limit."""
    _check_no_failure(completion)
    text = _strip_thoughts(completion.text) or ""
    if not (text or completion.first_token):
        raise NoAnswer("the reply's one token was no answer, as when a model thinks first (see --verdict json)")
    return Reply(text, completion.first_token)


def _check_no_failure(completion: Completion) -> None:
    """Raise `NoAnswer` if anything but the model or the token limit ended the reply."""
    # Gemini adds the cause, as in "content_filter: RECITATION".
    if completion.refused or completion.finish_reason.startswith("content_filter"):
        raise NoAnswer("the model or the server's filter declined to answer")
    if completion.finish_reason not in (*_FINISHED, *_AT_TOKEN_LIMIT):
        raise NoAnswer(f"the server cut the reply short, with the reason {quoted(completion.finish_reason)}")


def _strip_thoughts(text: str) -> str | None:
    """Return what follows the model's thinking, or None if a thought never ends.

    Thinking comes first. The same tags further on are part of the answer, since a page may have them in its text. The
    exception is a `</think>` that ends a line and has no `<think>` before it, which is taken to end a thought.
    """
    # Some chat templates open the thought in the prompt, so that the reply has only the closing tag.
    before, closing_tag, after = text.partition("</think>\n")
    if closing_tag and "think>" not in before:
        text = after
    while opening := _THOUGHT_OPENING.match(text):
        _, closing_tag, text = text.partition(f"</{opening[1]}>")
        if not closing_tag:
            return None
    return text


def json_values(text: str) -> Iterator[Any]:
    """Yield the outermost JSON objects and lists in a reply, which may stand in a code fence or among prose."""
    decoder = json.JSONDecoder(strict=False)
    read_up_to = 0
    for opening in re.finditer(r"[{\[]", text):
        if opening.start() < read_up_to:
            continue
        try:
            value, read_up_to = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            # The pieces of a broken value must not pass for a whole answer.
            read_up_to = error.pos
        except (RecursionError, ValueError):
            return
        else:
            yield value
