"""The merged graph as JSON, in the shape that the input had."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from peerrank.knowledge import karma
from peerrank.knowledge.entities import entity_key
from peerrank.knowledge.extractions import LISTS, PARTS, SCORES, Extractions, wrapper_of

_TEXTS = ("source", "context", "domain")
_dumps = json.JSONEncoder(ensure_ascii=False, default=str).encode


def graph_text(triples: pd.DataFrame, shape: Extractions) -> str:
    records = list(_records(triples, PARTS if shape.karma else shape.part_names))
    beside, names = dict(shape.beside), {*triples["head"], *triples["tail"]}
    # A list of objects says more of each entity than its name, and passes through as it is.
    if (lone := _entity_names(beside)) is not None:
        keys = set(map(entity_key, names))
        beside["entities"] = sorted(names := names | {name for name in lone if entity_key(name) not in keys})
    if shape.karma:
        return _text(karma.graph(records, names, beside.get("metadata")), "triples")
    if "statistics" in beside:
        beside["statistics"] = {"entities": len(names), "triples": len(triples)}
    return _text(beside | {shape.wrapper: records}, shape.wrapper) if shape.wrapper else _lines(records) + "\n"


def karma_text(graph: Any) -> str:
    """The values of a `graph_text`, whatever their shape, as a graph that KARMA loads."""
    whole = karma.unpack(graph)[1] if isinstance(graph, dict) else {"triples": graph}
    # Whatever they are called, a record's first keys are its three parts.
    records = [dict(zip([*PARTS, *list(one)[3:]], one.values(), strict=True)) for one in whole[str(wrapper_of(whole))]]
    return _text(karma.graph(records, _entity_names(whole) or (), whole.get("metadata")), "triples")


def _entity_names(document: dict[str, Any]) -> list[str] | None:
    listed = document.get("entities")
    return listed if isinstance(listed, list) and all(isinstance(name, str) for name in listed) else None


def _text(document: dict[str, Any], wrapper: str) -> str:
    entries = (f"{_dumps(key)}: {(_lines if key == wrapper else _dumps)(document[key])}" for key in sorted(document))
    return "{\n" + ",\n".join(entries) + "\n}\n"


def _lines(records: Any) -> str:
    """One triple a line, so that two graphs can be compared with diff."""
    return "[\n" + ",\n".join(map(_dumps, records)) + "\n]"


def _records(triples: pd.DataFrame, part_names: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """A score that no extractor gave stays out, and a triple that the batch did not touch gains nothing."""
    columns = [*PARTS, *SCORES, *_TEXTS, *LISTS, "extra", "score", "support", "evidence", "stated"]
    for values in zip(*(triples[name].tolist() for name in columns), strict=True):
        row = dict(zip(columns, values, strict=True))
        record = {name: row[part] for name, part in zip(part_names, PARTS, strict=True)}
        record |= {name: row[name] for name in SCORES if row[name] == row[name]}
        record |= {name: row[name] for name in _TEXTS if row[name]}
        record |= json.loads(row["extra"]) if row["extra"] else {}
        record |= {name: row[name] for name in LISTS if row[name] and (row["raters"] or len(row[name]) > 1)}
        if row["raters"]:
            record |= {"score": row["score"], "support": row["support"]}
        if row["raters"] or row["evidence"] != row["stated"]:
            record["evidence_weight"] = row["evidence"]
        yield record
