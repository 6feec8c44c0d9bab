"""Turning the options of `triples` into what its steps take."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from peerrank.errors import InputError, OptionError
from peerrank.io.options import ReadOptions
from peerrank.knowledge.entities import entity_key
from peerrank.knowledge.reading.pairs import Pair, PairsInput, read_aliases, read_opposed
from peerrank.knowledge.relations import OPPOSED, parse_relation
from peerrank.options import check_choice
from peerrank.similarity.options import MEASURE_KEYWORDS, MeasureOptions, split_measure_options
from peerrank.wording import quoted

_JUDGE_ONLY = ("endpoint", "verdict", "concurrency", "timeout", "model")


def as_list(given: Any) -> list[Any]:
    """An option that takes one value or several."""
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def check_share(option: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise OptionError(f"{option} must be a number from 0 to 1, not {value}.")


def score_weights(weights: Sequence[float]) -> list[float]:
    """Scaled to add up to 1, so that a score stays on the scale of the threshold."""
    numbers = [float(weight) for weight in weights if isinstance(weight, Real)] if hasattr(weights, "__len__") else []
    if not (len(numbers) == 3 == len(weights) and min(numbers) >= 0 and 0 < sum(numbers) < math.inf):
        raise OptionError(
            f"--weights takes three numbers, for confidence, clarity and relevance, none negative and not all zero, "
            f"such as 0.5,0.25,0.25; not {weights}."
        )
    return [number / math.fsum(numbers) for number in numbers]


def model_options(
    soft: Any, similarity: float | None, judge: str | None, keywords: Mapping[str, Any]
) -> tuple[MeasureOptions | None, MeasureOptions | None]:
    """Those of the measure for entities, and of the judge of close calls, which takes `--model` if there is one."""
    if unknown := sorted(keywords.keys() - set(MEASURE_KEYWORDS)):
        raise TypeError(f"triples() got an unexpected keyword argument {unknown[0]!r}")
    if similarity is not None:
        check_share("--similarity", similarity)
        if soft is None:
            raise OptionError("--similarity needs --soft.")
    given = {**dict.fromkeys(MEASURE_KEYWORDS), **keywords, "soft": soft}
    if judge is None:
        if given["soft"] is None and given["endpoint"] is not None:
            raise OptionError("--endpoint needs --judge llm or --soft llm.")
        return split_measure_options(given)[0], None
    check_choice("--judge", judge, ["llm"])
    for_judge = MeasureOptions(soft="llm", **{name: given[name] for name in (*_JUDGE_ONLY, "cache")})
    if given["soft"] != "llm":
        taken = _JUDGE_ONLY if given["soft"] in ("embedding", "nli") else (*_JUDGE_ONLY, "cache")
        given = {name: value for name, value in given.items() if name not in taken}
    return split_measure_options(given)[0], for_judge


def alias_table(aliases: PairsInput | None, options: ReadOptions) -> dict[str, str]:
    """From each alias's key to the name at the end of its chain."""
    step: dict[str, Pair] = {}
    names = {}
    for pair in sorted(read_aliases(aliases, options) if aliases is not None else []):
        alias, entity = entity_key(pair.first), entity_key(pair.second)
        if alias == entity:
            names[alias] = pair.second
        elif entity_key((earlier := step.setdefault(alias, pair)).second) != entity:
            raise InputError(
                f"{pair.place}: {quoted(pair.first)} cannot be an alias of both {quoted(pair.second)} and "
                f"{quoted(earlier.second)} ({earlier.place}). The alias comes first, and its entity second."
            )
    for alias, pair in step.items():
        seen, name = {alias}, pair.second
        while (key := entity_key(name)) in step:
            if key in seen:
                raise InputError(f"{pair.place}: the aliases of {quoted(pair.first)} run in a circle. Remove one.")
            seen.add(key)
            name = step[key].second
        names[alias] = name
    return names


def opposed_table(opposed: PairsInput | None, options: ReadOptions) -> list[tuple[str, str]]:
    added = read_opposed(opposed, options) if opposed is not None else []
    for first, second, place in added:
        if parse_relation(first) == parse_relation(second):
            raise InputError(f"{place}: {quoted(first)} and {quoted(second)} are one relation, so cannot be opposed.")
    return [*OPPOSED, *sorted({(first, second) for first, second, _ in added} - set(OPPOSED))]
