"""Adjudication: error against effort on the Rosenwald pages, what each part contributes, audits, and scale."""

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
from bench.score_documents import Table, fit_to_width, normalise, parse, score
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

# Each part of the method is switched off by putting something plainer in its place.
WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "repair of shifted cells": {
        "align.tables.repair_shifts": lambda rows, columns, _: [fit_to_width(row, len(columns)) for row in rows]
    },
    "second chance for unmatched rows": {"align.sequences._MIN_WORD_SET_SIMILARITY": 2.0},
    "discount for shared errors": {"protocol.weights._MIN_RATIO_TO_EXPECTED": np.inf},
    "learning from the answers": {
        "protocol.posterior._DISPUTE_PRIOR_ANSWERS": 1e12,
        "protocol.posterior._AGREEMENT_PRIOR_ANSWERS": 1e12,
    },
    "checks of neighbouring fields": {"protocol.pool.find_affected_neighbours": lambda *_: ()},
}


def make_job(data: Path, team: str, **options: Any) -> Triangle:
    """Make a job in memory. `team` is a pool such as ACBE, or two systems such as AC+BE.

    The scoring ignores case and punctuation, so unless `match` is given the job does too.
    """
    options = {"match": "normalised"} | options
    groups = [[data / "rosenwald" / FOLDERS[letter] for letter in group] for group in team.split("+")]
    if "+" in team:
        return Triangle.init(None, system=groups, **options)
    return Triangle.init(None, pool=groups[0], **options)


def read_gold(data: Path) -> dict[str, Table]:
    return {path.stem: parse(path.read_text(encoding="utf-8")) for path in (data / "rosenwald" / "gold").glob("*.tsv")}


def measure(job: Triangle, data: Path, jury_error: float, seeds: int) -> list[str]:
    """Replay the job with each seed, and return the means of the columns in HEADER.

    The final tables are scored by code that shares nothing with the library, marks of undecided fields and all.
    """
    gold = read_gold(data)
    runs = []
    fields = sum(len(row) for table in gold.values() for row in table)
    for seed in range(seeds):
        result = job.replay(data / "rosenwald" / "gold", jury_error=jury_error, seed=seed)
        final = {name: table.to_numpy().tolist() for name, table in result.final.items()}
        runs.append((len(result.decisions) / fields, *score(final, gold)))
    effort, error, wer, cer = np.mean(runs, axis=0)
    return [f"{100 * effort:.2f}", f"{100 * error:.2f}", f"{wer:.4f}", f"{cer:.4f}"]


def protocols(data: Path) -> None:
    """Compare the two layers with a pool at several budgets, with people who are perfect and people who slip."""

    def rows() -> Iterator[Sequence[Any]]:
        layers = make_job(data, "AC+BE")
        pool = make_job(data, "ACBE")
        yield "two layers", "perfect", *measure(layers, data, 0, 1)
        yield "two layers", "wrong 5%", *measure(layers, data, 0.05, SEEDS)
        for budget, error in (0, 0), (0.05, 0), (0.12, 0), (0.15, 0), (0.1, 0.05), (0.18, 0.05), (0.24, 0.05):
            pool.adjust(budget=budget)
            people = "wrong 5%" if error else "perfect"
            yield f"pool, --budget {budget}", people, *measure(pool, data, error, SEEDS if budget else 1)

    print_table(f"Annotators A, C, B, E; mean of {SEEDS} seeds", ["protocol", "people", *HEADER], rows())


def matching(data: Path) -> None:
    """Measure the effort that it costs to compare case and punctuation.

    The gain cannot be measured here, because this gold leaves out the full stops of abbreviations.
    """
    rows = (
        (team, match, *measure(make_job(data, team, match=match), data, 0, 1))
        for team in ("AC+BE", "ACBE")
        for match in ("written", "normalised")
    )
    print_table("Comparing case and punctuation; perfect people, no budget", ["annotators", "--match", *HEADER], rows)


def parts(data: Path) -> None:
    """Measure the error with each part of the method switched off in turn."""

    def rows() -> Iterator[Sequence[Any]]:
        for name, patches in WITHOUT.items():
            with ExitStack() as stack:
                for target, plainer in patches.items():
                    stack.enter_context(mock.patch(f"peerrank.adjudication.{target}", plainer))
                cells = []
                for team in "ACBE", "BCDE":
                    _, field_error, wer, _ = measure(make_job(data, team, budget=0.1), data, 0, FEWER_SEEDS)
                    cells += [field_error, wer]
                yield name, *cells

    header = ["without", *(f"{team}: {name}" for team in ("ACBE", "BCDE") for name in HEADER[1:3])]
    print_table(f"Pools at 10% effort, perfect people; mean of {FEWER_SEEDS} seeds", header, rows())


def words(data: Path) -> None:
    """Count the fields that voting word by word, which the library does not do, would mend and would spoil."""
    changes: Counter[str] = Counter()
    teams = ["".join(team) for team in combinations(FOLDERS, 4)]
    for team in teams:
        result = make_job(data, team, budget=0).replay(data / "rosenwald" / "gold")
        job = result._snapshot.job
        ballots = job.ballots
        for field, right in result._snapshot.gold.truth.items():
            candidates = ballots.candidates_of(field)
            if len(candidates) < 3 or right is None:
                continue
            votes = {
                normalise(ballots.texts[candidate]): job.group_weight[ballots.voters[candidate]]
                for candidate in candidates
            }
            right_as_whole = max(votes, key=votes.__getitem__) == normalise(right)
            right_by_word = vote_by_word(votes) == normalise(right)
            changes["all"] += 1
            if right_by_word != right_as_whole:
                changes["mended" if right_by_word else "spoilt"] += 1
    header = ["fields with three or more candidates", "mended", "spoilt"]
    row = [f"{changes[name] / len(teams):.1f}" for name in ("all", "mended", "spoilt")]
    print_table(f"Voting word by word; mean of the {len(teams)} pools of four", header, [row])


def vote_by_word(votes: Mapping[str, float]) -> str:
    """Line every candidate up with the leader, and vote on each word and on each gap between words."""
    leader = max(votes, key=votes.__getitem__).split()
    # The even places are the gaps, and the odd ones are the leader's words.
    places: list[Counter[str]] = [Counter() for _ in range(2 * len(leader) + 1)]
    for text in sorted(votes, key=lambda text: -votes[text]):
        text_words = text.split()
        placed = [""] * len(places)
        for tag, leader_start, leader_end, start, end in Levenshtein.opcodes(leader, text_words):
            if tag == "insert":
                placed[2 * leader_start] = " ".join(text_words[start:end])
            elif tag != "delete":
                placed[2 * leader_start + 1 : 2 * leader_end : 2] = text_words[start:end]
        for place, word in zip(places, placed, strict=True):
            place[word] += votes[text]
    winners = [max(place, key=place.__getitem__) for place in places]
    return " ".join(word for word in winners if word)


def audits(data: Path) -> None:
    """Compare the estimated error with the true one, for a small audit and a larger one."""

    def rows() -> Iterator[Sequence[Any]]:
        for team, options in ("AC+BE", {}), ("ACBE", {"budget": 0.15}):
            job = make_job(data, team, **options)
            for audit in 100, 300:
                job.adjust(audit=audit)
                results = [job.replay(data / "rosenwald" / "gold", seed=seed) for seed in range(SEEDS)]
                pairs = [(result.scores["field_error"], result.estimated_error) for result in results]
                true_error, estimated = 100 * np.mean([(error, estimate["value"]) for error, estimate in pairs], axis=0)
                n_covered = sum(estimate["low"] <= error <= estimate["high"] for error, estimate in pairs)
                yield team, audit, f"{true_error:.2f}", f"{estimated:.2f}", f"{n_covered} of {SEEDS}"

    header = ["annotators", "--audit", "field error, %", "estimated, %", "95% interval covers"]
    print_table("Estimating the error left, perfect people; the pool has a budget of 0.15", header, rows())


def _time_init(title: str, sizes: Sequence[tuple[int, int]]) -> None:
    """Time `triangle init` at two sizes, each a number of documents and of rows, of which the second is tenfold."""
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
    _time_init("documents of 100 rows", [(200, 100), (2000, 100)])


def scroll(_: Path) -> None:
    _time_init("one long document", [(1, 20_000), (1, 200_000)])


if __name__ == "__main__":
    run_parts(__doc__, {part.__name__: part for part in (protocols, matching, parts, words, audits, pages, scroll)})
