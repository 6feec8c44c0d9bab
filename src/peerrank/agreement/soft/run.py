"""Soft agreement on every question of an export, with one audit sheet between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from peerrank.agreement.coding import ratings_of
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult, TextFacts, leading
from peerrank.agreement.soft import tables
from peerrank.agreement.soft.calibration import calibration_for
from peerrank.agreement.soft.comparer import Comparer
from peerrank.agreement.soft.panel import Panel
from peerrank.agreement.soft.sheet import audit_sheet, read_marks
from peerrank.agreement.soft.study import TextStudy
from peerrank.data.questions import Answers
from peerrank.errors import FitError
from peerrank.similarity.choose import make_measure
from peerrank.similarity.measure import Measure
from peerrank.wording import quoted

MAX_MATCHES = 50_000
_GOES_BY = dict.fromkeys(["levenshtein", "indel", "lcs"], ", which goes by spelling, not meaning")
_GOES_BY |= dict.fromkeys(["jaccard", "masi"], ", which goes by shared words, not meaning")


def by_each_measure(
    questions: Sequence[Answers], options: AgreeOptions, warnings: list[str]
) -> tuple[dict[str, QuestionResult], str | None, Measure, dict[str, Any]]:
    """The results by question, the audit's sheet, the first measure and the settings."""
    first, *others = measures = [make_measure(one) for one in options.measures()]
    results, sheet = soft_agreement(questions, first, options, warnings)
    # The others give coefficients only.
    bare = options.only(coefficients=options.coefficients, calibration=options.calibration, audited=options.audited)
    names = [first.name]
    for measure in others:
        names.append(f"{measure.name} {len(names) + 1}" if measure.name in names else measure.name)
        for found, other in zip(results, soft_agreement(questions, measure, bare, warnings)[0], strict=True):
            found.measures[names[-1]] = other
    warnings += [warning for measure in measures for warning in measure.warnings()]
    settings = {name: value for measure in reversed(measures) for name, value in measure.settings().items()}
    settings |= {"matching": options.matching or "hungarian", "seed": options.seed} | (
        {"measures": names} if others else {}
    )
    return {found.question.name: found for found in results}, sheet, first, settings


def soft_agreement(
    questions: Sequence[Answers], measure: Measure, options: AgreeOptions, warnings: list[str]
) -> tuple[list[QuestionResult], str | None]:
    """Each question's result, and the audit's sheet if one was asked for."""
    marks = calibration = None
    if options.audited is not None:  # First, so that a slip in the sheet shows before a model has run.
        marks, notes = read_marks(questions, options.audited)
        warnings += notes
    if "soft_kappa_corrected" in options.named(["soft_kappa_corrected"]) or options.audit or marks is not None:
        calibration, notes = calibration_for(measure, options.calibration)
        warnings += notes

    found, drawn = [], []
    for place, question in enumerate(questions):
        panel = _panel(question, measure, options)
        study = TextStudy(question, panel, options, calibration, None if marks is None else marks[place])
        facts = TextFacts(
            measure=measure.name,
            threshold=measure.threshold,
            scores=len(panel.score),
            total=float(panel.score.sum()),
            unread=panel.unread,
        )
        found.append(_result(study, facts))
        if options.audit:
            drawn.append((panel.comparer.texts, study.draw(options.audit)))
            facts.drawn = len(drawn[-1][1])
    return found, audit_sheet(questions, drawn) if drawn else None


def comparer_of(question: Answers, measure: Measure, options: AgreeOptions) -> Comparer:
    answers = [(value,) if isinstance(value, str) else value for value in question.values]
    return Comparer(answers, measure, options.matching or "hungarian")


def _panel(question: Answers, measure: Measure, options: AgreeOptions) -> Panel:
    ratings = ratings_of(question, question.code, len(question.values))
    panel = Panel(ratings, comparer_of(question, measure, options), options.seed)
    one, other = (question.code[side] for side in panel.meetings)
    if 2 * panel.unread > np.count_nonzero(one != other):
        raise FitError(
            f"Most verdicts on {quoted(question.name)} could not be read. {' '.join(measure.warnings())}",
            code="unreadable_verdicts",
        )
    return panel


def _result(study: TextStudy, facts: TextFacts) -> QuestionResult:
    question, panel, options = study.question, study.panel, study.options
    coefficients = study.coefficients()
    found = QuestionResult(
        question=question,
        level="text",
        coefficients=coefficients,
        lead=leading(coefficients, study.leads()),
        settings={"level_reason": f"texts are compared by {facts.measure}{_GOES_BY.get(facts.measure, '')}"},
        texts=facts,
    )
    weighted = options.consensus == "auto"
    assessed = (options.raters or weighted) and not question.anonymous
    raters = tables.rater_table(question, panel, options) if assessed else None
    found.raters = raters if options.raters else None
    if options.consensus:
        weights = raters["weight"].to_numpy() if weighted and raters is not None else None
        found.items = tables.consensus_table(question, panel, weights)
        found.settings["consensus"] = "medoid"
    if (options.raters or "soft_kappa" in coefficients) and study.pairs is not None:
        found.tables["pairs"] = tables.pair_table(question, study.pairs)
    if options.everything and study.comparable:
        facts.matches = tables.match_table(question, panel)
        facts.identical = float(np.mean(question.code[panel.one] == question.code[panel.other]))
        found.tables["matches"] = tables.closest_calls(facts.matches, facts.threshold, MAX_MATCHES)
    return found
