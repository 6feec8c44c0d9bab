"""Soft agreement on simulated raters: its error, the audit, and its speed and memory. Needs peerrank[semantic].

Errors are scored on concept trees that the correction was not fitted on. Model scores are cached, so only the first
run is slow.
"""

import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import peerrank
from bench import soft_speed
from bench.measure import print_table, run_parts
from bench.simulate_terms import KINDS
from bench.terms import concept_of, simulated_pairs, split_terms, wordnet_terms
from peerrank.agreement.coding import ratings_of
from peerrank.agreement.soft.audit import Mark, draw_audit, estimate_audited_shares
from peerrank.agreement.soft.calibration import shipped_calibration
from peerrank.agreement.soft.correction import Corrections, Corrector
from peerrank.agreement.soft.open_pairs import kappa_from_shares, split_agreement
from peerrank.coefficients.soft.comparer import Comparer
from peerrank.coefficients.soft.panel import Panel
from peerrank.similarity.choose import make_measure
from peerrank.similarity.options import MEASURES, MeasureOptions

AGREEMENTS = (0.1, 0.3, 0.5, 0.7, 0.9)
FEWER_AGREEMENTS = (0.1, 0.5, 0.9)
LOCAL_MEASURES = [name for name in MEASURES if name != "llm"]
AUDITS = 25
"""How many audits are drawn from each simulated file."""

_scratch = tempfile.TemporaryDirectory()


class Case(NamedTuple):
    """A simulated file of two raters, who agree at the rate `agreement` and otherwise err in the way `kind`."""

    kind: str
    agreement: float
    frame: pd.DataFrame
    kappa: float
    """The true kappa of these very items."""
    concept: dict[str, str]
    """The concept that each text names."""


def accuracy(data: Path) -> None:
    """Print each measure's error on medical terms."""
    cases = list(_cases(_held_out(data), AGREEMENTS, repeats=2))
    _print_errors(
        "Mean absolute error of kappa: 200 items, 400 concepts, agreement 0.1 to 0.9",
        cases,
        LOCAL_MEASURES,
        ["nli", "embedding", "jaccard"],
    )


def narrow(data: Path) -> None:
    """Print the errors where few concepts are in use, so that chance agreement matters more."""
    cases = list(_cases(_held_out(data), FEWER_AGREEMENTS, concepts=32))
    _print_errors("With 32 concepts in use", cases, LOCAL_MEASURES, ["nli"])


def sets(data: Path) -> None:
    """Print the errors where an answer is a set of terms."""
    cases = [_as_sets(case) for case in _cases(_held_out(data), FEWER_AGREEMENTS)]
    _print_errors("With the 200 terms dealt into sets of 1 to 3", cases, LOCAL_MEASURES, ["nli"])


def wordnet(data: Path) -> None:
    """Print the errors on everyday nouns, which are unlike the terms that the correction was fitted on."""
    nouns = data / "wordnet" / "data.noun"
    if not nouns.exists():
        print(f"\nSkipped everyday nouns: {nouns} (from WordNet 3.0) is missing.")
        return
    cases = list(_cases(wordnet_terms(nouns, Path(_scratch.name, "wordnet.tsv")), FEWER_AGREEMENTS))
    _print_errors("On everyday nouns from WordNet", cases, ["exact", "embedding", "nli"], ["nli"])


@cache
def _held_out(data: Path) -> Path:
    return split_terms(data / "hpo" / "terms.tsv", Path(_scratch.name)).for_scoring


def _cases(terms: Path, agreements: tuple[float, ...], repeats: int = 1, **size: int) -> Iterator[Case]:
    concept = concept_of(terms)
    for seed, (_, kind, agreement) in enumerate(product(range(repeats), KINDS, agreements)):
        pairs, kappa = simulated_pairs(terms, agreement, kind, seed, **size)
        rows = [(item, rater, text) for item, pair in enumerate(pairs) for rater, text in zip("AB", pair, strict=True)]
        yield Case(kind, agreement, pd.DataFrame(rows, columns=["item", "rater", "label"]), kappa, concept)


def _as_sets(case: Case) -> Case:
    """Join a case's items into sets of one to three. The true kappa is the set formula on the hidden concepts."""
    sizes = np.random.default_rng(0).integers(1, 4, len(case.frame))
    frame = case.frame.assign(item=np.repeat(np.arange(len(sizes)), sizes)[case.frame["item"]])
    truth = _coefficients(frame.assign(label=frame["label"].map(case.concept)), "exact")
    return case._replace(frame=frame, kappa=truth.loc["soft_kappa", "value"])


def _coefficients(frame: pd.DataFrame, measure: str) -> pd.DataFrame:
    names = ["soft_kappa", "soft_kappa_corrected"] if measure == "nli" else ["soft_kappa"]
    result = peerrank.agree(frame, soft=measure, coefficients=names, raters=False, consensus=None)
    return result.agreement.set_index("coefficient")


def _print_errors(title: str, cases: list[Case], measures: list[str], audited: list[str]) -> None:
    """Print the error and the coverage of each measure, and of audits drawn by the `audited` measures."""
    rows = []
    for case in cases:
        for measure in measures:
            for name, row in _coefficients(case.frame, measure).iterrows():
                label = measure + (", corrected" if name.endswith("corrected") else "")
                rows.append((label, case.kind, case.agreement, case.kappa, row["value"], row["low"], row["high"]))
        for measure in audited:
            label = f"{measure}, 50-pair audit"
            rows += [(label, case.kind, case.agreement, case.kappa, *limits) for limits in _audits(case, measure)]
    table = pd.DataFrame(rows, columns=["estimate", "kind", "agreement", "kappa", "value", "low", "high"])
    table["error"] = (table["value"] - table["kappa"]).abs()

    def summary(label: str, runs: pd.DataFrame) -> list[str]:
        errors = [*runs.groupby("kind")["error"].mean()[list(KINDS)], runs["error"].mean()]
        covers = ((runs["low"] <= runs["kappa"]) & (runs["kappa"] <= runs["high"])).mean()
        # Chance agreement on concepts is near 0, so the raters' long-run kappa is about their rate of agreement.
        long_run = ((runs["low"] <= runs["agreement"]) & (runs["agreement"] <= runs["high"])).mean()
        width = (runs["high"] - runs["low"]).mean()
        return [label, *(f"{error:.3f}" for error in errors), f"{covers:.1%}", f"{long_run:.1%}", f"{width:.2f}"]

    header = ["estimate", *KINDS, "mean", "covers these items' kappa", "covers the long run", "interval width"]
    print_table(title, header, (summary(*group) for group in table.groupby("estimate", sort=False)))


def _audits(case: Case, name: str) -> Iterator[tuple[float, float, float]]:
    """Yield the kappa and its interval's ends from each of many audits, whose answers come from the hidden concepts.

    This does what `--audit 50` and `--audited` do, without scoring the file each time.
    """
    question = peerrank.read(case.frame, kind="text").questions[0]
    comparer = Comparer(question.values, make_measure(MeasureOptions(soft=name)))
    agreement_parts = split_agreement(
        Panel(ratings_of(question, question.code, len(question.values)), comparer, 0), False
    )
    corrections = None
    if name == "nli":
        corrector = Corrector(comparer.measure, shipped_calibration(), comparer.texts)
        corrections = Corrections(corrector.fit(agreement_parts.observed), corrector.fit(agreement_parts.chance))
    concept = [case.concept[text] for text in comparer.texts]
    for seed in range(AUDITS):
        draws = draw_audit(agreement_parts, corrections, 50, seed)
        marks = [Mark(draw, concept[draw.first] == concept[draw.second]) for draw in draws]
        estimate = kappa_from_shares(
            agreement_parts, *estimate_audited_shares(agreement_parts, corrections, marks), 0.95, ""
        )
        yield estimate.value, estimate.low, estimate.high


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "narrow": narrow, "sets": sets, "wordnet": wordnet}
    run_parts(__doc__, parts | {"speed": soft_speed.speed, "calls": soft_speed.calls, "memory": soft_speed.memory})
