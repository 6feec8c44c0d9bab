"""One name for each entity: by case and spacing, then by the alias table, then optionally by similarity."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.names import folded
from peerrank.stats.arrays import Floats, Ints

_NEIGHBOURS = 4
_MAX_ROTATIONS = 8
_INNER_BREAK = re.compile(r"(?<=[^\W\d])[-‐–\s](?=\w)")
# What tells siblings apart, however alike the rest is: IL-6 and IL-8, hepatitis A and B, hyper- and hypotension.
_MARKS = re.compile(
    r"\d+|[+α-ω]|(?<!['’])\b[a-z]\b|\b(?:[ivx]+|alpha|beta|gamma|delta|kappa|not?)\b|\b(?:hyper|hypo|anti|non)"
)


class Likeness(NamedTuple):
    similarity: Callable[[Sequence[str], Sequence[str]], Floats]
    """Of each pair of texts."""
    threshold: float


def entity_key(name: str) -> str:
    return folded(name.replace("_", " ")) or name


def entity_names(
    uses: Mapping[str, int], established: Mapping[str, int], aliases: Mapping[str, str], likeness: Likeness | None
) -> pd.DataFrame:
    """A row for each spelling: `name`, what it is `written_as`, and `how` it came to be that.

    `uses` and `established` count the spellings in the batch and in the existing graph; `aliases` leads from a key to
    the name to use. That name goes first, then the graph's spelling, then the commonest.
    """
    canonical = {entity_key(name): name for name in sorted(aliases.values(), reverse=True)}
    spellings = sorted({*uses, *established}, key=lambda name: (-established.get(name, 0), -uses.get(name, 0), name))
    own_keys = [entity_key(name) for name in spellings]
    keys = [entity_key(aliases[key]) if key in aliases else key for key in own_keys]
    shown = dict(canonical)
    weight = Counter[str]()
    for name, key in zip(spellings, keys, strict=True):
        shown.setdefault(key, " ".join(name.split()))
        weight[key] += uses.get(name, 0)

    joins: dict[str, str] = {}
    if likeness is not None:
        fixed = {key for name, key in zip(spellings, keys, strict=True) if name in established or key in canonical}
        joins = _join_similar(weight, fixed, likeness)
    how = [
        "similar" if key in joins else "alias" if key != own else "spelling"
        for key, own in zip(keys, own_keys, strict=True)
    ]
    entity = [shown[joins.get(key, key)] for key in keys]
    return pd.DataFrame({"name": spellings, "written_as": entity, "how": how}, dtype=object)


def marks(key: str) -> str:
    """Names that differ in these are never taken for one entity."""
    return " ".join(_MARKS.findall(key))


def hyphen_variants(names: Iterable[str]) -> list[list[str]]:
    """Groups such as COX-2 and COX2. They are often one entity, but `re-cover` is not `recover`."""
    groups = defaultdict(list)
    for name in sorted(names):
        groups[_INNER_BREAK.sub("", entity_key(name))].append(name)
    return [group for group in groups.values() if len(group) > 1]


def candidate_pairs(keys: Sequence[str]) -> Ints:
    """The pairs worth comparing, a bounded number for each name: its neighbours in a sorted index.

    A name is filed under each of its words and under its reverse, so one difference anywhere leaves it beside its twin.
    """
    entries = []
    for place, key in enumerate(keys):
        own, words = marks(key), key.replace("-", " ").split()
        forms = [" ".join(words[start:] + words[:start]) for start in range(min(len(words), _MAX_ROTATIONS))]
        entries += [(own, form, place) for form in [*forms, " " + key[::-1]]]
    entries.sort()
    block = pd.factorize(np.array([own for own, _, _ in entries], dtype=object))[0]
    owner = np.array([place for _, _, place in entries], dtype=np.int64)
    pairs = []
    for step in range(1, _NEIGHBOURS + 1):
        first, second = owner[:-step], owner[step:]
        wanted = (block[:-step] == block[step:]) & (first != second)
        pairs.append((np.minimum(first, second) * len(keys) + np.maximum(first, second))[wanted])
    return np.column_stack(np.divmod(np.unique(np.concatenate(pairs)), max(len(keys), 1)))


def _join_similar(weight: Mapping[str, int], fixed: set[str], likeness: Likeness) -> dict[str, str]:
    """The entity that each key joins, if any. It is always directly similar to it, so that no chain can form.

    All the entities are chosen before any key joins one. The result then stays the same when they come back as `fixed`.
    """
    keys = sorted(weight)
    pairs = [(keys[a], keys[b]) for a, b in candidate_pairs(keys).tolist() if not {keys[a], keys[b]} <= fixed]
    similarity = likeness.similarity(*map(list, zip(*pairs, strict=True))) if pairs else np.empty(0)
    alike: dict[str, dict[str, float]] = defaultdict(dict)
    for place in np.flatnonzero(similarity >= likeness.threshold).tolist():
        first, second = pairs[place]
        alike[first][second] = alike[second][first] = similarity[place]
    entities = set(fixed)
    for key in sorted(alike, key=lambda key: (-weight[key], key)):
        if entities.isdisjoint(alike[key]):
            entities.add(key)
    return {
        key: min((-value, other) for other, value in others.items() if other in entities)[1]
        for key, others in alike.items()
        if key not in entities
    }
