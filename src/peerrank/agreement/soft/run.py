"""Soft agreement on all the free-text questions of an export, by each measure, with one audit sheet between them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from peerrank.agreement.kinds.free_text import FreeTextAnalysis
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult, SoftRun
from peerrank.agreement.soft.calibration import choose_calibration
from peerrank.agreement.soft.sheet import AuditSample, read_marks, write_sheet
from peerrank.data.questions import Answers, Scores
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.similarity.choose import make_measure
from peerrank.similarity.measure import Measure
from peerrank.wording import listed


class _MeasureRun(NamedTuple):
    """What one measure gave: a result for each question, and the audit's sheet if one was asked for."""

    results: list[QuestionResult]
    audit_sheet: str | None
    notices: list[Notice]


def run_soft_agreement(questions: Sequence[Scores | Answers], options: AgreeOptions) -> tuple[SoftRun, list[Notice]]:
    """Analyse the questions of free text in full by the first measure. The other measures give coefficients only."""
    text_questions = _choose_text_questions(questions)
    measures = [make_measure(measure_options) for measure_options in options.measures()]
    main = _run_measure(text_questions, measures[0], options)
    warnings = list(main.notices)

    coefficients_only = options.only(
        coefficients=options.coefficients, calibration=options.calibration, audited=options.audited
    )
    names = [measures[0].name]
    for measure in measures[1:]:
        name = f"{measure.name} {len(names) + 1}" if measure.name in names else measure.name
        names.append(name)
        further = _run_measure(text_questions, measure, coefficients_only)
        warnings += further.notices
        for result, further_result in zip(main.results, further.results, strict=True):
            result.other_measures[name] = further_result
    for measure in measures:
        warnings += measure.warnings()

    settings: dict[str, Any] = {}
    for measure in reversed(measures):  # Where settings clash, those of the first measure stand.
        settings |= measure.settings()
    settings |= {"matching": options.matching or "hungarian", "seed": options.seed}
    if len(names) > 1:
        settings["measures"] = names
    results = {result.question.name: result for result in main.results}
    return SoftRun(results, measures[0], main.audit_sheet, settings), warnings


def _choose_text_questions(questions: Sequence[Scores | Answers]) -> list[Answers]:
    """Return the questions of free text or, if there are none, those whose labels can be read as texts."""
    worded = [
        question
        for question in questions
        if isinstance(question, Answers) and question.kind not in ("spans", "regions")
    ]
    if not worded:
        raise InputError(f"--soft compares texts, and {listed(question.name for question in questions)} holds none.")
    return [question for question in worded if question.kind == "text"] or worded


def _run_measure(questions: Sequence[Answers], measure: Measure, options: AgreeOptions) -> _MeasureRun:
    warnings: list[Notice] = []
    marks = None
    if options.audited is not None:  # This comes first, so that a slip in the sheet shows before a model has run.
        marks, sheet_notices = read_marks(questions, options.audited)
        warnings += sheet_notices

    calibration = None
    wants_correction = options.coefficients is None or "soft_kappa_corrected" in options.coefficients
    if wants_correction or options.audit or marks is not None:
        calibration, calibration_notices = choose_calibration(measure, options.calibration)
        warnings += calibration_notices

    results = []
    samples = []
    for place, question in enumerate(questions):
        analysis = FreeTextAnalysis(question, options, measure, calibration, None if marks is None else marks[place])
        result = analysis.run()
        results.append(result)
        if options.audit and result.text_facts:
            draws = analysis.draw_audit(options.audit)
            samples.append(AuditSample(analysis.panel.comparer.texts, draws))
            result.text_facts.n_audit_pairs = len(draws)
    return _MeasureRun(results, write_sheet(questions, samples) if samples else None, warnings)
