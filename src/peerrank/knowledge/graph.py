"""The merged graph as JSON, in the shape that the input had."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from peerrank.knowledge.extractions import LISTS, PARTS, SCORES, Extractions

_TEXTS = ("source", "context", "domain")
_dumps = json.JSONEncoder(ensure_ascii=False, default=str).encode


def graph_text(triples: pd.DataFrame, shape: Extractions) -> str:
    """One triple a line, so that two graphs can be compared with diff."""
    records = "[\n" + ",\n".join(map(_dumps, _records(triples, shape))) + "\n]"
    if shape.wrapper is None:
        return records + "\n"
    beside = dict(shape.beside)
    names = {*triples["head"], *triples["tail"]}
    # A list of objects says more of each entity than its name, and passes through as it is.
    if isinstance(listed := beside.get("entities"), list) and all(isinstance(name, str) for name in listed):
        beside["entities"] = sorted(names.union(listed))
    if "statistics" in beside:
        beside["statistics"] = {"entities": len(names), "triples": len(triples)}
    entries = {key: _dumps(value) for key, value in beside.items()} | {shape.wrapper: records}
    return "{\n" + ",\n".join(f"{_dumps(key)}: {entries[key]}" for key in sorted(entries)) + "\n}\n"


def _records(triples: pd.DataFrame, shape: Extractions) -> Iterator[dict[str, Any]]:
    """A score that no extractor gave stays out, and a triple that the batch did not touch gains nothing."""
    columns = [*PARTS, *SCORES, *_TEXTS, *LISTS, "extra", "score", "support", "evidence", "stated"]
    for values in zip(*(triples[name].tolist() for name in columns), strict=True):
        row = dict(zip(columns, values, strict=True))
        record = {name: row[part] for name, part in zip(shape.part_names, PARTS, strict=True)}
        record |= {name: row[name] for name in SCORES if row[name] == row[name]}
        record |= {name: row[name] for name in _TEXTS if row[name]}
        record |= json.loads(row["extra"]) if row["extra"] else {}
        record |= {name: row[name] for name in LISTS if row[name] and (row["raters"] or len(row[name]) > 1)}
        if row["raters"]:
            record |= {"score": row["score"], "support": row["support"]}
        if row["raters"] or row["evidence"] != row["stated"]:
            record["evidence_weight"] = row["evidence"]
        yield record
