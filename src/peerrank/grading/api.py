"""One call to `grade`, from the input to the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from peerrank.data.judgements import Judgements
from peerrank.grading.comments import comment_questions, comments_of
from peerrank.grading.fitting import fit_question
from peerrank.grading.graded import Graded
from peerrank.grading.options import Request
from peerrank.grading.questions import Gradable, as_evidence, gradable_questions, without_self_reviews
from peerrank.grading.report.camps import camp_warnings
from peerrank.grading.result import GradeResult
from peerrank.grading.tables import tabulated
from peerrank.io.api import Input, as_judgements
from peerrank.io.options import Column
from peerrank.progress import Progress, reporting_to
from peerrank.report.result import paths_among, stacked
from peerrank.stats.arrays import Floats

if TYPE_CHECKING:
    from peerrank.io.table import TableInput


def grade(
    data: Input,
    *,
    method: str = "auto",
    use: str | None = None,
    criteria: str = "each",
    reliability: bool = True,
    intervals: bool = True,
    interval: float = 0.95,
    seed: int = 0,
    top: int | None = None,
    cutoff: float | None = None,
    gold: "TableInput | Mapping[Any, float] | Literal[False] | None" = None,
    curve: Sequence[float] | None = None,
    regrade: int | None = None,
    reliability_from: "TableInput | Mapping[str, float] | None" = None,
    roster: "TableInput | None" = None,
    student: Column | None = None,
    group: Column | None = None,
    feedback: bool = False,
    iterations: int | None = None,
    model_ties: bool = False,
    adjacent_pairs: bool = False,
    borda: bool = False,
    kemen: bool = False,
    exact: bool = False,
    time_limit: float = 60.0,
    progress: Progress | None = None,
    **reading: Any,
) -> GradeResult:
    """Score the items of `data` (Judgements, one or more paths, or a DataFrame) and judge their raters.

    Each keyword is the option of `peerrank grade` with that name; `reading` takes those of `peerrank.read`.
    `reliability=False` treats all raters alike, and `intervals=False` leaves the intervals undefined.
    `gold=False` ignores the staff grades that an export holds.
    """
    switches = {
        "model_ties": model_ties,
        "adjacent_pairs": adjacent_pairs,
        "borda": borda,
        "kemen": kemen,
        "exact": exact,
    }
    request = Request(
        method=str(method).lower(),
        use=use,
        criteria=criteria,
        reliability=reliability,
        intervals=intervals,
        interval=interval,
        seed=seed,
        iterations=iterations,
        switches=switches,
        time_limit=time_limit,
        top=top,
        cutoff=cutoff,
        curve=curve,
        regrade=regrade,
    )
    with reporting_to(progress):
        judgements = as_judgements(data, **reading)
        warnings = [*judgements.warnings, *request.ignored()]
        # A comment can give its writer away, so only those that were asked for by name are handed out.
        remarks = comment_questions(judgements) if feedback and reading.get("value") else []
        comments, scale_given = {one.name for one in remarks}, reading.get("scale") is not None
        questions = gradable_questions(judgements, request, comments, warnings, scale_given=scale_given)
        enrolment = None
        if roster is not None:
            from peerrank.grading.enrolment import read_enrolment

            enrolment = read_enrolment(roster, student, group, questions, judgements.authors, warnings)
        authors = judgements.authors if enrolment is None else enrolment.authors
        questions = [as_evidence(without_self_reviews(one, authors, warnings), request, warnings) for one in questions]

        graded = []
        for question, anchors in zip(questions, _anchors(questions, judgements, gold, warnings), strict=True):
            weights = _weights(question, reliability_from, request, warnings)
            fitted = fit_question(question, request, anchors, weights, warnings)
            graded.append(tabulated(fitted, request, judgements.titles))
            warnings += camp_warnings(graded[-1], named=len(questions) > 1)

    gradebook = None
    if enrolment is not None:
        from peerrank.grading.gradebook import gradebook_of

        gradebook = gradebook_of(graded, enrolment.owners, enrolment.roster, warnings)
    return GradeResult(
        items=stacked([one.items for one in graded]),
        regrade=_regrade_list(graded, request),
        gradebook=gradebook,
        counts=replace(judgements, questions=tuple(questions)).counts,
        warnings=list(dict.fromkeys(warnings)),
        settings=_settings(request, judgements),
        _inputs=paths_among(data, gold, roster, reliability_from),
        _graded=graded,
        _comments=comments_of(remarks) if feedback else None,
    )


def _anchors(
    questions: Sequence[Gradable], judgements: Judgements, gold: Any, warnings: list[str]
) -> list[Floats | None]:
    """For each question, its staff grades by item: those in the export, and over them those of `gold`."""
    anchors: list[Floats | None] = []
    for question in questions:
        known = {} if gold is False else dict(question.gold)
        if gold is not None and gold is not False:
            from peerrank.io.companions import read_gold

            rivals = [one.name for one in judgements.questions]
            given, notes = read_gold(gold, question, rivals=rivals, by_name=len(questions) > 1)
            known |= given
            warnings += notes
        grades = np.array([known.get(key, np.nan) for key in question.item_keys()] if known else [], dtype=np.float64)
        anchors.append(None if np.isnan(grades).all() else grades)
    return anchors


def _weights(question: Gradable, earlier: Any, request: Request, warnings: list[str]) -> Floats | None:
    if earlier is None:
        return None
    if question.anonymous or request.method == "scavg":
        warnings.append("--reliability-from does not apply to the plain mean or to unnamed raters; ignored.")
        return None
    from peerrank.io.companions import read_weights

    weights, notes = read_weights(earlier, question.raters, unknown=np.nan, question=question.name)
    warnings += notes
    return weights


def _regrade_list(graded: Sequence[Graded], request: Request) -> pd.DataFrame | None:
    if request.regrade is None:
        return None
    from peerrank.grading.regrade import regrade_list

    return stacked([regrade_list(one.items, one.reviews, request.regrade, request.top) for one in graded])


def _settings(request: Request, judgements: Judgements) -> dict[str, Any]:
    choices = {name: value for name, value in vars(request).items() if name != "switches"}
    read = {"source": judgements.source, "format": judgements.format, "reading": dict(judgements.reading)}
    return choices | request.heeded_switches() | {"method_title": request.chosen.title} | read
