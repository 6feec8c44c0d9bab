"""Soft agreement on every question of an export, with one measure and one audit sheet between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from peerrank.agreement.coding import ratings_of
from peerrank.agreement.explaining import leading
from peerrank.agreement.findings import Findings
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.plan import Plan
from peerrank.agreement.report.soft import match_sections, soft_sentences
from peerrank.agreement.soft import tables
from peerrank.agreement.soft.calibrating import calibration_for
from peerrank.agreement.soft.comparer import Comparer
from peerrank.agreement.soft.panel import Panel
from peerrank.agreement.soft.sheet import AUDIT_FILE, audit_sheet, read_marks
from peerrank.agreement.soft.study import Study
from peerrank.data.questions import Answers
from peerrank.errors import FitError
from peerrank.report.files import Content
from peerrank.similarity.choose import make_measure
from peerrank.similarity.measure import Measure
from peerrank.wording import counted, quoted

MOST_MATCHES = 50_000


@dataclass(eq=False, kw_only=True)
class SoftFindings:
    questions: list[Findings] = field(default_factory=list)
    files: dict[str, Content] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def soft_agreement(questions: Sequence[Answers], options: AgreeOptions, plan: Plan, seed: int) -> SoftFindings:
    # The sheet is read first, so that a slip in it shows before a model has run.
    marks, warnings = (None, []) if options.audited is None else read_marks(questions, options.audited)
    measure = make_measure(options)
    calibration = None
    if plan.wants("soft_kappa_corrected") or options.audit or marks is not None:
        calibration, more = calibration_for(measure, options.calibration)
        warnings += more

    soft, drawn = SoftFindings(), []
    for place, question in enumerate(questions):
        panel = _panel(question, measure, options.matching or "hungarian", seed)
        study = Study(question, panel, plan, calibration, None if marks is None else marks[place])
        soft.questions.append(_findings(study))
        if options.audit:
            draws = study.draw(options.audit)
            drawn.append((panel.comparer.texts, draws))
            soft.questions[-1].sentences.append(_about_audit(len(draws), options.audit))
    if drawn:
        soft.files[AUDIT_FILE] = audit_sheet(questions, drawn)
    soft.settings = measure.settings() | {"matching": options.matching or "hungarian", "seed": seed}
    soft.warnings = warnings + measure.warnings()
    return soft


def _panel(question: Answers, measure: Measure, matching: str, seed: int) -> Panel:
    answers = [(value,) if isinstance(value, str) else value for value in question.values]
    panel = Panel(ratings_of(question, question.code, len(answers)), Comparer(answers, measure, matching), seed)
    one, other = (question.code[side] for side in panel.meetings)
    if 2 * panel.unread > np.count_nonzero(one != other):
        raise FitError(f"Most verdicts on {quoted(question.name)} could not be read. {' '.join(measure.warnings())}")
    return panel


def _findings(study: Study) -> Findings:
    question, panel, plan = study.question, study.panel, study.plan
    measure = panel.comparer.measure
    coefficients = study.coefficients()
    found = Findings(
        question=question,
        level="text",
        coefficients=coefficients,
        lead=leading(coefficients, study.leads()),
        settings={"level_reason": f"texts are compared by {measure.name}"},
    )
    if panel.unread:
        found.warnings.append(_about_unread(question, panel))

    weighted = plan.consensus == "auto"
    raters = None if question.anonymous or not (plan.raters or weighted) else tables.rater_table(question, panel, plan)
    found.raters = raters if plan.raters else None
    if plan.consensus:
        weights = raters["weight"].to_numpy() if weighted and raters is not None else None
        found.items = tables.consensus_table(question, panel, weights)
        found.settings["consensus"] = "medoid"
    if (plan.raters or "soft_kappa" in coefficients) and study.pairs is not None:
        found.tables["pairs"] = tables.pair_table(question, study.pairs)
    if plan.everything and study.comparable:
        matches = tables.match_table(question, panel)
        found.tables["matches"] = tables.closest_calls(matches, measure.threshold, MOST_MATCHES)
        if len(matches) > MOST_MATCHES:
            found.warnings.append(
                f"{quoted(question.name)} has {len(matches):,} matched pairs. All of them count, but matches.csv "
                f"lists only the {MOST_MATCHES:,} closest calls."
            )
        identical = float(np.mean(question.code[panel.one] == question.code[panel.other]))
        values = {name: (row.value, row.low, row.high) for name, row in coefficients.items()}
        found.sentences += soft_sentences(values, matches, identical, measure.name)
        found.sections += match_sections(matches, measure.threshold)
    return found


def _about_unread(question: Answers, panel: Panel) -> str:
    total, count = panel.score.sum(), len(panel.score) + panel.unread
    return (
        f"{quoted(question.name)}: {panel.unread:,} of {counted(count, 'comparison')} had an unreadable verdict and "
        "were left out. Identical answers never are, so the figures lean high; with them all, the mean score would lie "
        f"between {total / count:.2f} and {(total + panel.unread) / count:.2f}."
    )


def _about_audit(drawn: int, wanted: int) -> str:
    if drawn == 0:
        return f"There are no pairs of different texts to audit, so {AUDIT_FILE} has none for this question."
    return (
        f"{AUDIT_FILE} has {counted(drawn, 'pair')} to check{', which is all there are' if drawn < wanted else ''}. "
        "Write yes or no under 'same', then pass the file to --audited."
    )
