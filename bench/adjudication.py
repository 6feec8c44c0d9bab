"""Adjudication: error for effort on the Rosenwald pages, what each part contributes, audits, and scale."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from rapidfuzz.distance import Levenshtein

from bench.measure import print_table, process_usage, run_parts, script
from bench.score_documents import Table, fitted, normalise, parse, score
from bench.simulate_documents import simulate, write_tables
from peerrank import Triangle

FOLDERS = {
    "A": "gemini3pro-image",
    "B": "gemini3flash-imageocr",
    "C": "gpt52-imageocr",
    "D": "gemini3pro-ocr",
    "E": "gpt5mini-image",
    "F": "gpt52-tesseract",
}
SEEDS = 20
FEWER_SEEDS = 5
HEADER = ["effort, %", "field error, %", "WER", "CER"]

# Each part of the method, switched off by putting something plainer in its place.
WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "repair of shifted cells": {
        "align.tables.repaired": lambda rows, columns, _: [fitted(row, len(columns)) for row in rows]
    },
    "second chance for unmatched rows": {"align.sequences._WORD_THRESHOLD": 2.0},
    "discount for shared errors": {"protocol.weights._EXCESS": np.inf},
    "learning from the answers": {
        "protocol.posterior._DISPUTE_PRIOR": 1e12,
        "protocol.posterior._AGREEMENT_PRIOR": 1e12,
    },
    "checks of neighbouring fields": {"protocol.pool.boundary_errors": lambda *_: ()},
}


def start(data: Path, team: str, **options: Any) -> Triangle:
    """`team` is a pool such as ACBE, or systems such as AC+BE."""
    groups = [[data / "rosenwald" / FOLDERS[letter] for letter in group] for group in team.split("+")]
    return Triangle.init(None, **({"system": groups} if "+" in team else {"pool": groups[0]}), **options)


def gold_of(data: Path) -> dict[str, Table]:
    return {path.stem: parse(path.read_text(encoding="utf-8")) for path in (data / "rosenwald" / "gold").glob("*.tsv")}


def measure(job: Triangle, data: Path, jury_error: float, seeds: int) -> list[str]:
    """The final tables are scored by code that shares nothing with the library, marks of undecided fields and all."""
    gold, runs = gold_of(data), []
    fields = sum(len(row) for table in gold.values() for row in table)
    for seed in range(seeds):
        result = job.replay(data / "rosenwald" / "gold", jury_error=jury_error, seed=seed)
        final = {name: table.to_numpy().tolist() for name, table in result.final.items()}
        runs.append((len(result.decisions) / fields, *score(final, gold)))
    effort, error, wer, cer = np.mean(runs, axis=0)
    return [f"{100 * effort:.2f}", f"{100 * error:.2f}", f"{wer:.4f}", f"{cer:.4f}"]


def protocols(data: Path) -> None:
    def rows() -> Iterator[Sequence[Any]]:
        layers, pool = start(data, "AC+BE"), start(data, "ACBE")
        yield "two layers", "perfect", *measure(layers, data, 0, 1)
        yield "two layers", "wrong 5%", *measure(layers, data, 0.05, SEEDS)
        for budget, error in (0, 0), (0.05, 0), (0.12, 0), (0.15, 0), (0.1, 0.05), (0.18, 0.05), (0.24, 0.05):
            pool.adjust(budget=budget)
            people = "wrong 5%" if error else "perfect"
            yield f"pool, --budget {budget}", people, *measure(pool, data, error, SEEDS if budget else 1)

    print_table(f"Annotators A, C, B, E; mean of {SEEDS} seeds", ["protocol", "people", *HEADER], rows())


def parts(data: Path) -> None:
    def rows() -> Iterator[Sequence[Any]]:
        for name, patches in WITHOUT.items():
            with ExitStack() as stack:
                for target, plainer in patches.items():
                    stack.enter_context(mock.patch(f"peerrank.adjudication.{target}", plainer))
                yield (
                    name,
                    *(
                        cell
                        for team in ("ACBE", "BCDE")
                        for cell in measure(start(data, team, budget=0.1), data, 0, FEWER_SEEDS)[1:3]
                    ),
                )

    header = ["without", *(f"{team}: {name}" for team in ("ACBE", "BCDE") for name in HEADER[1:3])]
    print_table(f"Pools at 10% effort, perfect people; mean of {FEWER_SEEDS} seeds", header, rows())


def words(data: Path) -> None:
    """Voting word by word, which the library does not do: how many fields would it mend, and how many spoil?"""
    changes: Counter[str] = Counter()
    teams = ["".join(team) for team in combinations(FOLDERS, 4)]
    for team in teams:
        result = start(data, team, budget=0).replay(data / "rosenwald" / "gold")
        job, truth = result._snapshot.job, result._snapshot.gold.truth
        for field, right in truth.items():
            candidates = job.ballots.candidates(field)
            if len(candidates) > 2 and right is not None:
                votes = {normalise(job.ballots.texts[c]): job.worth[job.ballots.backers[c]] for c in candidates}
                before, after = (
                    max(votes, key=votes.__getitem__) == normalise(right),
                    by_word(votes) == normalise(right),
                )
                changes.update({"all": 1, "mended": after > before, "spoilt": after < before})
    header = ["fields with three or more candidates", "mended", "spoilt"]
    row = [f"{changes[name] / len(teams):.1f}" for name in ("all", "mended", "spoilt")]
    print_table(f"Voting word by word; mean of the {len(teams)} pools of four", header, [row])


def by_word(votes: Mapping[str, float]) -> str:
    """Every candidate is lined up with the leader, and each word and each gap between words is voted on."""
    leader = max(votes, key=votes.__getitem__).split()
    places: list[Counter[str]] = [Counter() for _ in range(2 * len(leader) + 1)]
    for text, worth in sorted(votes.items(), key=lambda vote: -vote[1]):
        own, said = text.split(), [""] * len(places)
        for tag, first, last, begin, end in Levenshtein.opcodes(leader, own):
            if tag == "insert":
                said[2 * first] = " ".join(own[begin:end])
            elif tag != "delete":
                said[2 * first + 1 : 2 * last : 2] = own[begin:end]
        for place, word in zip(places, said, strict=True):
            place[word] += worth
    return " ".join(filter(None, (place.most_common(1)[0][0] for place in places)))


def audits(data: Path) -> None:
    def rows() -> Iterator[Sequence[Any]]:
        for team, options in ("AC+BE", {}), ("ACBE", {"budget": 0.15}):
            job = start(data, team, **options)
            for audit in 0, 300:
                job.adjust(audit=audit)
                results = [job.replay(data / "rosenwald" / "gold", seed=seed) for seed in range(SEEDS if audit else 1)]
                pairs = [(result.scores["field_error"], result.estimated_error) for result in results]
                covered = sum(found["low"] <= true <= found["high"] for true, found in pairs if audit)
                true, estimated = 100 * np.mean([(true, found["value"]) for true, found in pairs], axis=0)
                yield (
                    team,
                    audit,
                    f"{true:.2f}",
                    f"{estimated:.2f}",
                    f"{covered} of {SEEDS}" if audit else "no interval",
                )

    header = ["annotators", "--audit", "field error, %", "estimated, %", "95% interval covers"]
    print_table("Estimating the error left, perfect people; the pool has a budget of 0.15", header, rows())


def _scale(title: str, sizes: Sequence[tuple[int, int]]) -> None:
    usages = []
    for documents, length in sizes:
        with tempfile.TemporaryDirectory() as folder:
            versions = simulate({"a": 0.03, "b": 0.04, "c": 0.06, "d": 0.1}, documents, length, mishaps=0.01)[1]
            pool = [write_tables(tables, Path(folder, name)) for name, tables in versions.items()]
            usages.append(
                process_usage([script("peerrank"), "triangle", "init", Path(folder, "work"), "--pool", *pool])
            )
    tenth, whole = usages
    header = ["100,000 fields, s", "1,000,000 fields, s", "ratio", "peak MB"]
    row = [tenth.seconds, whole.seconds, whole.seconds / tenth.seconds, f"{whole.megabytes:,.0f}"]
    print_table(f"triangle init, four simulated annotators, {title}", header, [row])


def pages(_: Path) -> None:
    _scale("documents of 100 rows", [(200, 100), (2000, 100)])


def scroll(_: Path) -> None:
    _scale("one long document", [(1, 20_000), (1, 200_000)])


if __name__ == "__main__":
    run_parts(__doc__, {part.__name__: part for part in (protocols, parts, words, audits, pages, scroll)})
