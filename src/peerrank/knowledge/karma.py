"""The files of KARMA (Lu and Wang 2025): its graph, its intermediate results, and its table of relationships.

KARMA loads a triple only if it has exactly seven keys. All else that a merged triple carries goes into the graph's
`metadata`, from where it is read back.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from peerrank.knowledge.extractions import MISSING_SCORE, PARTS

FILES = ("intermediate_results", "all_relationships", "knowledge_graph")
"""It may write all three for one paper. The fullest comes first."""
NO_SOURCE = ("relationship_extraction", "unknown", "")
BOOKKEEPING = ("integration_score", "passed_integration", "source_stage", "processing_notes")
"""Columns of its table that hold its own verdict, which is made anew here."""

_DEFAULTS = {"confidence": MISSING_SCORE, "source": "unknown", "relevance": MISSING_SCORE, "clarity": MISSING_SCORE}
_OURS = "peerrank"
_FILE_NAME = re.compile(rf"(?:{'|'.join(FILES)})[_-]?|[_-](?:{'|'.join(FILES)})")


def unpack(document: Any) -> tuple[str | None, Any]:
    """Which of `FILES` a JSON document is, if any, and the document with its triples under "triples"."""
    if not isinstance(document, dict):
        return None, document
    if {"relationships", "integrated_triples"} <= document.keys():
        # Those of the last stage before its own conflicts and evaluation.
        return FILES[0], {"triples": document.get("aligned_triples") or document["relationships"] or []}
    statistics, triples = document.get("statistics"), document.get("triples")
    if not (isinstance(statistics, dict) and "entity_count" in statistics and isinstance(triples, list)):
        return None, document
    metadata = dict(document["metadata"]) if isinstance(document.get("metadata"), dict) else {}
    noted = metadata.pop(_OURS, None)
    notes = {_name(note): note for note in noted} if isinstance(noted, list) else {}
    whole = [notes.get(_name(one), {}) | one if isinstance(one, dict) else one for one in triples]
    return FILES[2], document | {"metadata": metadata, "triples": whole}


def paper_of(path: Path) -> tuple[Path, str]:
    """The folder of the run that wrote a file, and its paper: what is left of its name, or else its folder's name."""
    folder, paper = path.absolute().parent, _FILE_NAME.sub("", path.stem)
    return (folder, paper) if paper else (folder.parent, folder.name)


def graph(records: Sequence[Mapping[str, Any]], lone_entities: Collection[str], metadata: Any) -> dict[str, Any]:
    """The records have a head, a relation and a tail, under those names."""
    triples = [
        {part: one[part] for part in PARTS} | {key: one.get(key, _DEFAULTS[key]) for key in _DEFAULTS}
        for one in records
    ]
    notes = [
        note for one in records if len(note := {key: one[key] for key in one if key not in _DEFAULTS}) > len(PARTS)
    ]
    entities = sorted({*lone_entities, *(one[end] for one in triples for end in ("head", "tail"))})
    relations = Counter(one["relation"] for one in triples)
    return {
        "entities": entities,
        "triples": triples,
        "metadata": (metadata if isinstance(metadata, dict) else {}) | ({_OURS: notes} if notes else {}),
        "statistics": {
            "entity_count": len(entities),
            "triple_count": len(triples),
            "unique_relations": len(relations),
            "relation_distribution": dict(relations),
            "avg_confidence": fmean(one["confidence"] for one in triples) if triples else 0.0,
        },
    }


def _name(record: Any) -> str:
    return repr([record.get(part) for part in PARTS] if isinstance(record, dict) else record)
