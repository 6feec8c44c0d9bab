"""The ways on that a stop offers. Each is tried before it is offered, so that none fails when it is pasted."""

import shlex
from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from peerrank.data.judgements import Judgements
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.options import flags
from peerrank.wording import counted

MOST_SUGGESTIONS = 3
_MOST_TRIED = 10

Read = Callable[[ReadOptions], Judgements]


def suggestion(meaning: str, **options: Any) -> dict[str, Any]:
    """For `InputError.suggestions`: options to add, and in a few words what the file then means."""
    return {"options": options, "meaning": meaning}


def as_flags(keywords: Mapping[str, Any]) -> str:
    return shlex.join(flags(ReadOptions, keywords))


def with_advice(error: InputError, options: ReadOptions, read: Read) -> InputError:
    """The error with those of its suggestions that work, each with its counts, in the message too."""
    given = {name: value for name, value in options.given(ReadOptions).items() if name != "context"}
    offered, lines = [], []
    for one in error.suggestions[:_MOST_TRIED]:
        added, counts = _tried(dict(one["options"]), options, read)
        keywords = {name: _plain(value) for name, value in (given | added).items()}
        if counts is None or any(keywords == known["options"] for known in offered):
            continue
        offered.append({**one, "options": keywords, "counts": counts})
        sizes = ", ".join(counted(counts[f"{noun}s"], noun) for noun in ("judgement", "item", "rater"))
        new = {name: value for name, value in added.items() if given.get(name) != value}
        lines.append(f"\n  {as_flags(new)}\n      {': '.join(filter(None, [one.get('meaning'), sizes]))}")
        if len(offered) == MOST_SUGGESTIONS:
            break
    lead = "" if not lines else "\nIf this is what you mean:" if len(lines) == 1 else "\nChoose what you mean:"
    return type(error)(f"{error}{lead}{''.join(lines)}", code=error.code, suggestions=offered)


def _tried(added: dict[str, Any], options: ReadOptions, read: Read) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The counts that the options give. Where they lead to a further stop with one way on, that is added to them."""
    for _ in range(3):
        try:
            return added, read(options.changed(added)).counts
        except InputError as error:
            if len(error.suggestions) != 1:
                break
            added = added | error.suggestions[0]["options"]
    return added, None


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, PathLike) else list(value) if isinstance(value, tuple) else value
