"""What `peerrank convert` does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from peerrank.data.judgements import Judgements
from peerrank.data.questions import Answers, Scores
from peerrank.errors import InputError, OptionError
from peerrank.io.api import read
from peerrank.io.writers.long_table import long_table
from peerrank.io.writers.pgf import pgf_text
from peerrank.report.files import csv_text, write_files
from peerrank.wording import listed, quoted


def convert(paths: Sequence[Path], target: Path, **reading: Any) -> tuple[Judgements, list[str]]:
    """Write the judgements in the format that the target's extension names. Returns them, and all warnings."""
    suffix = target.suffix.lower()
    if suffix not in (".csv", ".tsv", ".pgf"):
        raise OptionError(f"The output's name must end in .csv, .tsv or .pgf, unlike {quoted(target.name)}.")
    if target.resolve() in {path.resolve() for path in paths}:
        raise OptionError(f"{target} is also the input. Give the output another name.")
    judgements = read(paths, **reading)
    if suffix == ".pgf":
        _check_fits_pgf(judgements)
        text = pgf_text(judgements.questions[0])
    else:
        text = csv_text(long_table(judgements), "\t" if suffix == ".tsv" else ",")
    write_files({target: text})
    return judgements, [*judgements.warnings, *_losses(judgements, suffix == ".pgf")]


def _check_fits_pgf(judgements: Judgements) -> None:
    questions = judgements.questions
    if len(questions) > 1:
        names = listed((question.name for question in questions), 30)
        raise InputError(f"PGF holds one question, and {judgements.source} has {names}. Choose one with --value.")
    if isinstance(questions[0], Answers) and questions[0].kind != "labels":
        raise InputError(f"PGF holds rankings and scores, not {questions[0].kind}. Convert to CSV.")


def _losses(judgements: Judgements, pgf: bool) -> list[str]:
    """What the written file does not say, and that changes a result."""
    questions = judgements.questions
    anonymous = [question.anonymous for question in questions]
    kept_anonymous = not pgf and all(anonymous) and "rater" not in long_table(judgements) if any(anonymous) else True
    lost = {
        "that low scores are good (give --lower-is-better)": any(getattr(q, "lower_is_better", 0) for q in questions),
        "the scale (give --scale)": any(getattr(question, "scale", None) for question in questions),
        "the words that the scores stand for": any(isinstance(q, Scores) and q.words for q in questions),
        "the known answers (give --gold)": any(question.gold for question in questions),
        "that the raters are anonymous (ignore their reliabilities)": not kept_anonymous,
        "the authors": pgf and bool(judgements.authors),
    }
    names = [name for name, is_lost in lost.items() if is_lost]
    return [f"The new file does not record {'; '.join(names)}."] if names else []
