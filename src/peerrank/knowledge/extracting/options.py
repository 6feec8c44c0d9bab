"""What a user can say about an extraction."""

from dataclasses import dataclass
from pathlib import Path

from peerrank.backends.options import AnnotatorOptions, annotator_option
from peerrank.errors import OptionError
from peerrank.knowledge.options import Records
from peerrank.options import Location, ProgressOption, option
from peerrank.wording import quoted


@dataclass(frozen=True, kw_only=True, eq=False)
class ExtractOptions(AnnotatorOptions, ProgressOption):
    annotator: tuple[str, ...] = annotator_option(
        "a language model, as [NAME=]MODEL@URL. Its key is $PEERRANK_API_KEY_NAME, else $PEERRANK_API_KEY"
    )
    domain: str | None = option(None, "what the graph is about, such as oncology; relevance is judged by it", "TEXT")
    graph: Records | None = option(None, "an existing graph, whose names to use", "FILE", cli={"type": Path})
    single_pass: bool = option(False, "the baseline: one request with the whole paper, in place of the stages")
    segment: int = option(3000, "the longest passage in one request", "CHARACTERS", least=100)
    relevance: float = option(0.2, "passages that score less are not read further", "SCORE")
    prompts: Location | None = option(None, "a folder of STAGE.txt files that replace our instructions", "DIR")

    def __post_init__(self) -> None:
        super().__post_init__()
        if engine := next((one.engine for one in self.annotators if one.engine), None):
            raise OptionError(f"{quoted(engine)} reads scans, with `peerrank transcribe`. Give [NAME=]MODEL@URL.")
        if not 0 <= self.relevance <= 1:
            raise OptionError(f"--relevance must be a number from 0 to 1, not {self.relevance}.")
        if self.single_pass and (staged := sorted(self.given().keys() & {"graph", "segment", "relevance"})):
            raise OptionError(f"--{staged[0]} belongs to a stage, so it does not go with --single-pass.")
