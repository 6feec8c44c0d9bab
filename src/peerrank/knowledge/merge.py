"""Merging the instances of each triple, once their names are normalised.

Instances are the rows of `Extractions`, with `old` marking those of the existing graph.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.names import folded
from peerrank.knowledge.extractions import MISSING_SCORE, PARTS, SCORES
from peerrank.knowledge.relations import split_humps
from peerrank.stats.arrays import Floats


class Merged(NamedTuple):
    triples: pd.DataFrame
    """The most confident instance of each, sorted by name, with what all its instances add up to."""
    instances: pd.DataFrame
    """By `triple`, the most confident first, in an order that owes nothing to that of the input."""


def merge(instances: pd.DataFrame, weights: Sequence[float]) -> Merged:
    filled = instances[list(SCORES)].fillna(MISSING_SCORE)
    rows = instances.assign(stated=filled["confidence"], score=tidy(filled.to_numpy() @ np.asarray(weights)))
    order = dict.fromkeys(PARTS, True) | dict.fromkeys(["stated", "score", "old", *SCORES], False)
    order |= dict.fromkeys(["source", "context", "domain", "extra", "rater"], True)
    rows = rows.sort_values(list(order), ascending=list(order.values()), ignore_index=True)
    rows["triple"] = (~rows.duplicated(list(PARTS))).cumsum() - 1

    triples = rows.drop_duplicates("triple").drop(columns=["triple", "rater"]).reset_index(drop=True)
    old = rows[rows["old"]]
    triples["old"] = triples.index.isin(old["triple"])
    triples["new"] = triples.index.isin(rows.loc[~rows["old"], "triple"])
    triples["evidence_weight"] = old["evidence_weight"].fillna(old["stated"]).groupby(old["triple"]).max()
    _keep_graph_fields(triples, old)
    triples["sources"] = _gather(rows, "source", "sources")
    triples["contexts"] = _gather(rows, "context", "contexts", folded)
    triples["raters"] = _gather(rows, "rater", "raters")
    triples["support"] = np.array([len(raters) for raters in triples["raters"]], dtype=np.int64)
    domains = rows[rows["domain"] != ""].drop_duplicates("triple").set_index("triple")["domain"]
    triples["domain"] = domains.reindex(triples.index, fill_value="")
    return Merged(triples, rows)


def batch_alone(merged: Merged) -> pd.DataFrame:
    """The triples of the batch, under their own numbers, with only the contexts that the batch gives."""
    rows = merged.instances[~merged.instances["old"]]
    return merged.triples[merged.triples["new"]].assign(contexts=_gather(rows, "context", "contexts", folded))


def evidence(merged: Merged, weight: pd.Series) -> Floats:
    """For each triple, the sum over its extractors of weight times confidence.

    One typical extractor thus gives its own confidence. Its second source counts half, its third a quarter, and so on.
    A triple of the graph has what was stored with it, unless the batch gives more: the two may be the same extractions.
    """
    rows = merged.instances[~merged.instances["old"]].drop_duplicates(["triple", "rater", "source"])
    repeat = rows.groupby(["triple", "rater"], sort=False).cumcount()
    share = rows["stated"] * 0.5**repeat * rows["rater"].map(weight)
    total = np.bincount(rows["triple"], share.to_numpy(dtype=float), minlength=len(merged.triples))
    return np.asarray(np.fmax(total, merged.triples["evidence_weight"].to_numpy(dtype=float)).round(4))


def lasting_names(triples: pd.DataFrame) -> list[tuple[str, str, str]]:
    """What tells each triple from the others, and stays put when the commonest spelling changes between runs."""
    parts = triples[list(PARTS)].to_numpy().tolist()
    return [(folded(head), folded(split_humps(relation)), folded(tail)) for head, relation, tail in parts]


def tidy(values: Any) -> Floats:
    """Without rounding noise, so that a score of exactly the threshold is not a hair under it."""
    return np.asarray(np.round(values, 9), dtype=float)


def _keep_graph_fields(triples: pd.DataFrame, old: pd.DataFrame) -> None:
    """The graph's own fields, such as an edge's id, outlast a more confident instance, and go before its fields."""
    old = old[old["extra"] != ""]
    touched = old["triple"][old["extra"].to_numpy() != triples["extra"].to_numpy()[old["triple"]]]
    old, extra = old[old["triple"].isin(touched)][::-1], triples["extra"].tolist()
    for triple, own in zip(old["triple"].tolist(), old["extra"].tolist(), strict=True):
        extra[triple] = json.dumps(json.loads(extra[triple] or "{}") | json.loads(own), sort_keys=True)
    triples["extra"] = pd.Series(extra, dtype=object)


def _gather(rows: pd.DataFrame, one: str, many: str, key: Callable[[str], str] = str) -> list[tuple[str, ...]]:
    """For each triple, the distinct values in a column of texts and in a column of tuples of them."""
    found: list[tuple[str, ...]] = []
    values: set[str] = set()
    last = (rows["triple"] != rows["triple"].shift(-1)).tolist()
    for value, others, ends in zip(rows[one].tolist(), rows[many].tolist(), last, strict=True):
        values.update((value, *others))
        if ends:
            found.append(tuple({key(text): text for text in sorted(values) if text}.values()))
            values.clear()
    return found
