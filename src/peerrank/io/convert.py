"""`peerrank convert`, which writes judgements of every kind as one long table, or as PGF."""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.judgements import Judgements
from peerrank.data.numbers import number_text
from peerrank.data.questions import DEFAULT_TASK, Answers, Question, Rankings, Scores, Span
from peerrank.data.vocabulary import OWN_ID_COLUMNS, OWN_VALUE_COLUMNS
from peerrank.errors import InputError, OptionError
from peerrank.io.api import as_judgements
from peerrank.io.notices import files as notices
from peerrank.io.options import ReadOptions
from peerrank.io.pgf import pgf_text
from peerrank.notices import Notice
from peerrank.options import takes
from peerrank.report.files import csv_text, write_files
from peerrank.wording import listed, quoted

_COLUMN_OF_KIND = {"labels": "label", "sets": "labels", "text": "text", "spans": "spans", "regions": "regions"}


@takes(ReadOptions)
def convert(paths: Sequence[Path], target: Path, options: ReadOptions) -> tuple[Judgements, list[Notice]]:
    """Write the judgements in the format that the target's extension names. Return them, and all warnings."""
    suffix = target.suffix.lower()
    if suffix not in (".csv", ".tsv", ".pgf"):
        raise OptionError(f"The output's name must end in .csv, .tsv or .pgf, unlike {quoted(target.name)}.")
    if target.resolve() in {path.resolve() for path in paths}:
        raise OptionError(f"{target} is also the input. Give the output another name.")
    judgements = as_judgements(paths, options)
    if suffix == ".pgf":
        _check_fits_pgf(judgements)
        text = pgf_text(judgements.questions[0])
    else:
        text = csv_text(long_table(judgements), "\t" if suffix == ".tsv" else ",")
    write_files({target: text})
    warnings = list(judgements.warnings)
    lost = _find_losses(judgements, to_pgf=suffix == ".pgf")
    if lost:
        warnings.append(notices.not_recorded(lost=lost))
    return judgements, warnings


def _check_fits_pgf(judgements: Judgements) -> None:
    questions = judgements.questions
    if len(questions) > 1:
        names = listed((question.name for question in questions), 30)
        raise InputError(f"PGF holds one question, and {judgements.source} has {names}. Choose one with --value.")
    if isinstance(questions[0], Answers) and questions[0].kind != "labels":
        raise InputError(f"PGF holds rankings and scores, not {questions[0].kind}. Convert to CSV.")


def _find_losses(judgements: Judgements, *, to_pgf: bool) -> list[str]:
    """Name the facts about the judgements that affect results, but that the new file does not record."""
    questions = judgements.questions
    is_lost = {
        "lower_is_better": any(getattr(question, "lower_is_better", False) for question in questions),
        "scale": any(getattr(question, "scale", None) for question in questions),
        "words": any(isinstance(question, Scores) and question.words for question in questions),
        "gold": any(question.gold for question in questions),
        "anonymous": _loses_anonymity(judgements, to_pgf=to_pgf),
        "authors": to_pgf and bool(judgements.authors),
    }
    return [name for name, lost in is_lost.items() if lost]


def _loses_anonymity(judgements: Judgements, *, to_pgf: bool) -> bool:
    """Tell whether the new file gives ids to anonymous raters. Only a table with no column `rater` avoids that."""
    anonymous = [question.anonymous for question in judgements.questions]
    if not any(anonymous):
        return False
    return to_pgf or not all(anonymous) or "rater" in long_table(judgements)


def long_table(judgements: Judgements) -> pd.DataFrame:
    """Return a table with a row for each score, answer or place in a ranking. If there are only pairs, a row is a pair.

    Columns that would say nothing are left out, so that reading the table again gives the same judgements.
    """
    questions = judgements.questions
    only_pairs = all(map(_holds_bare_pairs, questions))
    all_anonymous = all(question.anonymous for question in questions)
    frames = []
    for question in questions:
        if only_pairs and isinstance(question, Rankings):
            columns = _pair_columns(question)
        else:
            columns = _judgement_columns(question, judgements)
        name_is_implied = only_pairs or question.name.casefold() in (*columns, "ranking")
        if len(questions) > 1 or not name_is_implied:
            columns["question"] = question.name
        # The rows of a list are held together by their rater, so lists keep even an anonymous one.
        if all_anonymous and (only_pairs or not isinstance(question, Rankings)):
            del columns["rater"]
        frames.append(pd.DataFrame(columns, dtype=object))
    table = pd.concat(frames, ignore_index=True)
    if all(question.tasks.tolist() == [DEFAULT_TASK] for question in questions):
        del table["task"]
    return table[[name for name in (*OWN_ID_COLUMNS, *OWN_VALUE_COLUMNS) if name in table]]


def _holds_bare_pairs(question: Question) -> bool:
    return isinstance(question, Rankings) and question.score is None and bool((question.lengths == 2).all())


def _pair_columns(pairs: Rankings) -> dict[str, Any]:
    """Return the columns of a table with a row for each pair. The winner is on the left unless the sides are known."""
    winner = pairs.item[::2]
    loser = pairs.item[1::2]
    is_tie = pairs.tier[1::2] == 0
    loser_is_left = np.zeros(len(pairs), dtype=bool) if pairs.left is None else loser == pairs.left
    left = np.where(loser_is_left, loser, winner)
    right = np.where(loser_is_left, winner, loser)
    winning_side = np.where(loser_is_left, "right", "left")
    return {
        "task": pairs.tasks[pairs.item_task[left]],
        "rater": pairs.raters[pairs.rater],
        "left": pairs.items[left],
        "right": pairs.items[right],
        "winner": np.where(is_tie, "tie", winning_side),
    }


def _judgement_columns(question: Question, judgements: Judgements) -> dict[str, Any]:
    """Return the columns of a table with a row for each score, answer or place in a ranking."""
    columns = {"task": question.tasks[question.item_task[question.item]], "item": question.items[question.item]}
    if judgements.authors:
        authors = ["; ".join(sorted(judgements.authors.get(key, ()))) for key in question.item_keys()]
        columns["author"] = np.array(authors, dtype=object)[question.item]
    if isinstance(question, Rankings):
        return columns | _ranking_columns(question)
    columns["rater"] = question.raters[question.rater]
    if isinstance(question, Scores):
        return columns | {"score": _score_texts(question.score)}
    assert isinstance(question, Answers)
    texts = np.array([_answer_text(value) for value in question.values], dtype=object)
    return columns | {_COLUMN_OF_KIND[question.kind]: texts[question.code]}


def _ranking_columns(rankings: Rankings) -> dict[str, Any]:
    """Return the columns that only rankings have. Lists are numbered if a rater gave several in one task."""
    columns = {"rater": rankings.raters[rankings.place_rater], "rank": rankings.tier + 1}
    list_task = rankings.item_task[rankings.item[rankings.start[:-1]]]
    if len(np.unique(list_task * len(rankings.raters) + rankings.rater)) < len(rankings):
        columns["list"] = rankings.place_list + 1
    if rankings.score is not None:
        columns["score"] = _score_texts(rankings.score)
    return columns


def _score_texts(scores: np.ndarray) -> np.ndarray:
    """Write each score as text, and NaN as a blank. Each distinct score is formatted once."""
    distinct, codes = np.unique(scores, return_inverse=True)
    return np.array(["" if np.isnan(score) else number_text(score) for score in distinct], dtype=object)[codes]


def _answer_text(value: Any) -> str:
    """Write a label as it is, and any other answer as a JSON list."""
    if isinstance(value, str):
        return value
    return json.dumps(list(map(_as_json_member, value)), ensure_ascii=False)


def _as_json_member(member: Any) -> Any:
    """Return a text as it is, and a span or a region as a list of its coordinates and then its label."""
    if isinstance(member, str):
        return member
    label, *coordinates = member
    return [*(chain(*member.pieces) if isinstance(member, Span) else coordinates), label]
