"""The ways on that a stop offers. Each is tried before it is offered, so that none fails when it is pasted."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from typing import Any

from peerrank.data.judgements import Judgements
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.options import flags
from peerrank.wording import counted

MOST_SUGGESTIONS = 3
_MOST_TRIED = 12

Suggestion = dict[str, Any]
Read = Callable[[ReadOptions], Judgements]


def suggestion(meaning: str, **options: Any) -> Suggestion:
    """For `InputError.suggestions`: options to add, and in a few words what the file then means."""
    return {"options": options, "meaning": meaning}


def as_flags(keywords: Mapping[str, Any]) -> str:
    return shlex.join(flags(ReadOptions, keywords))


def with_advice(error: InputError, options: ReadOptions, read: Read) -> InputError:
    """The error with those of its suggestions that work, each with its counts, in the message too."""
    given = {name: value for name, value in options.given(ReadOptions).items() if name != "context"}
    offered: list[Suggestion] = []
    lines = []
    for one, counts in _working(error.suggestions, options, read):
        added = one["options"]
        keywords = {name: _plain(value) for name, value in (given | added).items()}
        if any(keywords == known["options"] for known in offered):
            continue
        offered.append({**one, "options": keywords, "counts": counts})
        sizes = ", ".join(counted(counts[f"{noun}s"], noun) for noun in ("judgement", "item", "rater"))
        new = {name: value for name, value in added.items() if given.get(name) != value}
        lines.append(f"\n  {as_flags(new)}\n      {': '.join(filter(None, [one.get('meaning'), sizes]))}")
        if len(offered) == MOST_SUGGESTIONS:
            break
    lead = "" if not lines else "\nIf this is what you mean:" if len(lines) == 1 else "\nChoose what you mean:"
    return type(error)(f"{error}{lead}{''.join(lines)}", code=error.code, suggestions=offered)


def _working(ways: list[Suggestion], options: ReadOptions, read: Read) -> Iterator[tuple[Suggestion, dict[str, Any]]]:
    """Each with the counts that it gives. One that leads to a further stop gives way to the ways on from there."""
    waiting = [(way, 0) for way in reversed(ways)]
    for _ in range(_MOST_TRIED):
        if not waiting:
            return
        way, depth = waiting.pop()
        try:
            yield way, read(options.changed(way["options"])).counts
        except InputError as error:
            for further in reversed(error.suggestions[:2] if depth < 2 else []):
                meaning = "; ".join(filter(None, [way.get("meaning"), further.get("meaning")]))
                waiting.append((suggestion(meaning, **way["options"] | further["options"]), depth + 1))


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, PathLike) else list(value) if isinstance(value, tuple) else value
