"""One model's way through a paper: reader, summariser, entities and relations for each passage, then alignment."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rapidfuzz import fuzz, process

from peerrank.backends.chat import Chat, NoAnswer, Reply, json_values
from peerrank.knowledge.entities import entity_key, marks
from peerrank.knowledge.extracting.options import ExtractOptions
from peerrank.knowledge.extracting.papers import Paper
from peerrank.knowledge.extracting.prompts import Stage
from peerrank.knowledge.extractions import PARTS, SCORES
from peerrank.knowledge.relations import OPPOSED, contradictions, parse_relation
from peerrank.wording import quoted

Record = dict[str, Any]

_MAX_ENTITY_CANDIDATES, _MAX_RELATION_CANDIDATES = 3, 30
# Models that are not held to a schema also use these.
_SYNONYMS = {"subject": "head", "predicate": "relation", "object": "tail", "triplets": "triples"}
_SYNONYMS |= {"evidence": "quote", "supporting_quote": "quote", "relationships": "triples", "relations": "triples"}


@dataclass
class Notes:
    """What one model made of one passage, or of a whole paper."""

    triples: list[Record] = field(default_factory=list)
    entities: list[Record] = field(default_factory=list)
    irrelevant: int = 0
    passed_over: list[str] = field(default_factory=list)
    """The stages that gave no usable answer, and that the work went on without."""
    lost: list[str] = field(default_factory=list)
    """Why the triples of a passage could not be read."""

    def __add__(self, other: "Notes") -> "Notes":
        return Notes(**{name: value + getattr(other, name) for name, value in vars(self).items()})


@dataclass(frozen=True)
class Extractor:
    chat: Chat
    stages: Mapping[str, Stage]
    options: ExtractOptions

    def read(self, text: str) -> Notes:
        notes, material = Notes(), dict[str, Any](text=text)
        if not self.options.single_pass:
            relevance = self._aid("reader", material, notes) if self.options.relevance else None
            if relevance is not None and relevance < self.options.relevance:
                return Notes(irrelevant=1)
            if summary := self._aid("summariser", material, notes):
                material["summary"] = summary
            notes.entities = [one for one in self._aid("entities", material, notes) or () if one.get("name")]
            material["entities"] = notes.entities
        try:
            notes.triples = self._ask("single-pass" if self.options.single_pass else "relations", material, needed=True)
        except NoAnswer as error:
            notes.lost.append(str(error))
        return notes

    def align(self, notes: Notes, entities: Mapping[str, str], relations: Collection[str]) -> None:
        """Take over the graph's name where the model says that it means the same. `entities` are by key.

        The model can only choose among candidates, and none of those differs in a number, in voice or in polarity.
        """
        ends = sorted({one[end] for one in notes.triples for end in ("head", "tail")})
        offers = {name: _entity_candidates(name, entities) for name in ends}
        offers |= {
            name: _relation_candidates(name, relations) for name in sorted({one["relation"] for one in notes.triples})
        }
        listing = [{"name": name, "candidates": candidates} for name, candidates in offers.items() if candidates]
        matches = self._aid("alignment", {"names": listing}, notes) if listing else None
        chosen = {
            one["name"]: one["candidate"]
            for one in matches or ()
            if one.get("candidate") in offers.get(one.get("name"), ())
        }
        for triple in notes.triples:
            if any(triple[part] in chosen for part in PARTS):
                triple.setdefault("as_extracted", [triple[part] for part in PARTS])
                triple |= {part: chosen.get(triple[part], triple[part]) for part in PARTS}

    def _aid(self, name: str, material: Mapping[str, Any], notes: Notes) -> Any:
        with suppress(NoAnswer):
            if (answer := self._ask(name, material)) is not None:
                return answer
        notes.passed_over.append(name)
        return None

    def _ask(self, name: str, material: Mapping[str, Any], *, needed: bool = False) -> Any:
        stage = self.stages[name]

        def read(reply: Reply) -> Any:
            found = [
                _shaped(value, {stage.key: stage.shape}) or {stage.key: _shaped(value, stage.shape)}
                for value in json_values(reply.text)
            ]
            answer = next((one[stage.key] for one in reversed(found) if one[stage.key] is not None), None)
            if answer is None and needed:
                raise NoAnswer(f"the reply holds no list of triples: {quoted(reply.text)}")
            return answer

        messages = [
            {"role": "system", "content": stage.system_message()},
            {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
        ]
        return self.chat.ask(messages, read, self.options.max_tokens, response_format=stage.response_format())


def checked(notes: Notes, paper: Paper) -> tuple[list[Record], list[Record]]:
    """The triples whose quote is in the paper, each once and under its entities' main names; and the rest, with why."""
    main, types = _main_names(notes.entities), {entity_key(one["name"]): one.get("type") for one in notes.entities}
    kept: dict[Any, Record] = {}
    unsupported = []
    for triple in sorted(notes.triples, key=lambda one: -one.get("confidence", 0)):
        quote = paper.find(triple.get("quote", ""))
        if not all(map(triple.get, PARTS)):
            unsupported.append(triple | {"cause": "no head, relation or tail"})
        elif quote is None:
            unsupported.append(triple | {"cause": "quote not in the paper" if triple.get("quote") else "no quote"})
        else:
            head, tail = (main.get(entity_key(triple[end])) or triple[end] for end in ("head", "tail"))
            record = {"head": head, "relation": triple["relation"], "tail": tail}
            if (head, tail) != (triple["head"], triple["tail"]):
                record["as_extracted"] = [triple[part] for part in PARTS]
            record |= {name: triple.get(name) for name in (*SCORES, "context")} | {"quote": quote}
            record |= {"head_type": types.get(entity_key(head)), "tail_type": types.get(entity_key(tail))}
            key = entity_key(head), parse_relation(triple["relation"]), entity_key(tail), triple.get("context", "")
            kept.setdefault(key, {name: value for name, value in record.items() if value not in (None, "")})
    return list(kept.values()), unsupported


def _shaped(value: Any, shape: Any) -> Any:
    """What fits the shape, or None. A score outside 0 to 1 is left out, since its scale is unknown."""
    if isinstance(shape, dict):
        given = value.items() if isinstance(value, dict) else ()
        named = {_SYNONYMS.get(key.lower(), key.lower()): inner for key, inner in given}
        return {key: fit for key in shape if (fit := _shaped(named.get(key), shape[key])) is not None} or None
    if isinstance(shape, list):
        fits = [fit for one in value if (fit := _shaped(one, shape[0])) is not None] if isinstance(value, list) else []
        return fits if fits or value == [] else None
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if isinstance(shape, str):
        return "" if value == shape else " ".join(str(value).split())
    with suppress(ValueError, OverflowError):
        return float(value) if 0 <= float(value) <= 1 else None
    return None


def _main_names(entities: Sequence[Record]) -> dict[str, str]:
    """By the key of an alias that only one entity claims. Of two that claim each other, the first is the main one."""
    claims: dict[str, dict[str, str]] = defaultdict(dict)
    for entity in entities:
        own = entity_key(entity["name"])
        for alias in {entity_key(alias) for alias in entity.get("aliases", ())} - {own, *claims.get(own, ())}:
            claims[alias].setdefault(own, entity["name"])
    return {alias: next(iter(names.values())) for alias, names in claims.items() if len(names) == 1}


def _entity_candidates(name: str, entities: Mapping[str, str]) -> list[str]:
    if (key := entity_key(name)) in entities:
        return []
    alike = process.extract(
        key, entities.keys(), scorer=fuzz.WRatio, score_cutoff=70, limit=10 * _MAX_ENTITY_CANDIDATES
    )
    return [entities[other] for other, *_ in alike if marks(other) == marks(key)][:_MAX_ENTITY_CANDIDATES]


def _relation_candidates(name: str, relations: Collection[str]) -> list[str]:
    own, known = parse_relation(name), {other: parse_relation(other) for other in relations}
    if own in known.values():
        return []
    opposed = {other for one, other, _ in contradictions([name, *relations], OPPOSED) if one == name}
    fitting = [
        other
        for other, parsed in known.items()
        if other not in opposed
        and (parsed.negated, parsed.before, "by" in parsed.after) == (own.negated, own.before, "by" in own.after)
    ]
    return sorted(fitting, key=lambda other: (-fuzz.WRatio(name, other), other))[:_MAX_RELATION_CANDIDATES]
