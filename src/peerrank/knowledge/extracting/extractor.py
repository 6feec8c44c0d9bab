"""Take one model through the stages: reader, summariser, entities and relations for a passage, and then alignment."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from peerrank.backends.chat import Chat
from peerrank.backends.replies import NoAnswer, Reply
from peerrank.knowledge.extracting.alignment import GraphNames, apply_matches
from peerrank.knowledge.extracting.answers import find_answer
from peerrank.knowledge.extracting.options import ExtractOptions
from peerrank.knowledge.extracting.prompts import Stage
from peerrank.knowledge.extracting.support import Record
from peerrank.wording import quoted


@dataclass
class Harvest:
    """What one model got out of one passage, or out of a whole paper."""

    triples: list[Record] = field(default_factory=list)
    entities: list[Record] = field(default_factory=list)
    n_irrelevant: int = 0
    """The number of passages that the reader stage skipped."""
    unreadable_stages: list[str] = field(default_factory=list)
    """The optional stages that gave no usable answer, and that the work went on without."""
    errors: list[str] = field(default_factory=list)
    """For each passage whose triples could not be read, the cause."""

    def add(self, passage: "Harvest") -> None:
        self.triples += passage.triples
        self.entities += passage.entities
        self.n_irrelevant += passage.n_irrelevant
        self.unreadable_stages += passage.unreadable_stages
        self.errors += passage.errors


@dataclass(frozen=True)
class Extractor:
    """One model, and the instructions for each stage."""

    chat: Chat
    stages: Mapping[str, Stage]
    options: ExtractOptions

    def extract(self, passage: str) -> Harvest:
        """Return the triples and entities of a passage. Each stage is shown the answers of the stages before it."""
        harvest = Harvest()
        material: dict[str, Any] = {"text": passage}
        if not self.options.single_pass:
            if self._is_irrelevant(material, harvest):
                return Harvest(n_irrelevant=1)
            summary = self._ask_optional("summariser", material, harvest)
            if summary:
                material["summary"] = summary
            entities = self._ask_optional("entities", material, harvest) or []
            harvest.entities = [entity for entity in entities if entity.get("name")]
            material["entities"] = harvest.entities
        last_stage = "single-pass" if self.options.single_pass else "relations"
        try:
            harvest.triples = self._ask(last_stage, material, required=True)
        except NoAnswer as error:
            harvest.errors.append(str(error))
        return harvest

    def align(self, harvest: Harvest, graph: GraphNames) -> None:
        """Give a paper's entities and relations the graph's names, where the model says that they mean the same."""
        candidates = graph.candidates_for(harvest.triples)
        names = [{"name": name, "candidates": offered} for name, offered in candidates.items() if offered]
        if names:
            matches = self._ask_optional("alignment", {"names": names}, harvest) or []
            apply_matches(harvest.triples, matches, candidates)

    def _is_irrelevant(self, material: Mapping[str, Any], harvest: Harvest) -> bool:
        if not self.options.relevance:
            return False
        relevance = self._ask_optional("reader", material, harvest)
        return relevance is not None and relevance < self.options.relevance

    def _ask_optional(self, stage_name: str, material: Mapping[str, Any], harvest: Harvest) -> Any:
        """Return the answer of a stage that the work can do without. If there is none, note that and return None."""
        answer = None
        with suppress(NoAnswer):
            answer = self._ask(stage_name, material, required=False)
        if answer is None:
            harvest.unreadable_stages.append(stage_name)
        return answer

    def _ask(self, stage_name: str, material: Mapping[str, Any], *, required: bool) -> Any:
        """Return the model's answer at one stage.

        If a reply holds no answer, that is cached as None and not paid for again. If the answer is `required`,
        `NoAnswer` is raised instead, so that the next run asks again.
        """
        stage = self.stages[stage_name]

        def read_reply(reply: Reply) -> Any:
            answer = find_answer(reply.text, stage)
            if answer is None and required:
                raise NoAnswer(f"the reply holds no list of triples: {quoted(reply.text)}")
            return answer

        messages = [
            {"role": "system", "content": stage.system_message()},
            {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
        ]
        return self.chat.ask(messages, read_reply, self.options.max_tokens, response_format=stage.response_format())
