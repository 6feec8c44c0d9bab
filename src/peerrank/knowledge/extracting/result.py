"""What `extract` returns."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from peerrank.knowledge.extracting.options import ExtractOptions
from peerrank.report.annotator_result import AnnotatorsResult
from peerrank.report.files import Content


@dataclass(eq=False, repr=False, kw_only=True)
class ExtractResult(AnnotatorsResult):
    """The triples that each model extracted, and those that were left out."""

    triples: dict[str, list[dict[str, Any]]]
    """Each annotator's records, as `peerrank.triples` takes them."""
    unsupported: pd.DataFrame
    """The triples that were left out, each with its `cause`. Mostly the quote is not in the paper."""
    _option_classes = (ExtractOptions,)

    @property
    def _sometimes_saved(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(f"{name}.jsonl" for name in self.annotators["annotator"])

    def _tables(self) -> dict[str, pd.DataFrame]:
        return super()._tables() | {"unsupported": self.unsupported}

    def _outputs(self, folder: Path) -> dict[Path, Content]:
        return {
            folder / f"{name}.jsonl": "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            for name, records in self.triples.items()
        }
