"""One call to `agree`, from the input to the result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.gold import with_gold
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.notices import notices
from peerrank.agreement.result import AgreeResult, joined_tables
from peerrank.agreement.single import single_answers
from peerrank.data.build import without_repeats
from peerrank.data.convert import scores_of
from peerrank.data.judgements import Judgements
from peerrank.data.questions import NO_IDENTITY, Answers, Question, Rankings, Scores
from peerrank.errors import InputError, Notice
from peerrank.io.api import Input, as_judgements
from peerrank.options import takes
from peerrank.report.result import paths_among
from peerrank.stats.arrays import Floats
from peerrank.wording import listed, quoted


@takes(AgreeOptions)
def agree(data: Input, options: AgreeOptions) -> AgreeResult:
    """Measure agreement, decide each item, and judge the raters.

    `coefficients=[]`, `consensus=None`, `raters=False` and `intervals=False` each skip that work.

    Parameters
    ----------
    data : Judgements, or anything that `read` takes
    {options}

    Examples
    --------
    >>> result = peerrank.agree("examples/tickets/labels.csv")
    >>> result.raters.query("flag == 'at chance'")["rater"].tolist()
    ['gus']
    """
    as_text = options.soft and not options.kind and not isinstance(data, Judgements)
    judgements = as_judgements(data, replace(options, kind="text") if as_text else options)
    warnings: list[str] = list(judgements.warnings)
    questions = _questions(judgements, warnings)
    names = [question.name for question in questions]
    questions = [with_gold(question, options.gold, names, warnings) for question in questions]
    settings, sheet, done = options.settings(), None, {}
    if options.soft:
        from peerrank.agreement.soft.run import soft_agreement
        from peerrank.similarity.choose import make_measure

        measure = make_measure(options)
        by_meaning, sheet = soft_agreement(_texts(questions), measure, options, warnings)
        done = {one.question.name: one for one in by_meaning}
        settings |= measure.settings() | {"matching": options.matching or "hungarian", "seed": options.seed}
        settings |= {"audit": options.audit} if options.audit else {}
        warnings += measure.warnings()
    results = [done.get(one.name) or _analysed(one, options, _weights(one, options, warnings)) for one in questions]

    counts = replace(judgements, questions=tuple(questions)).counts
    warnings += notices(results, counts["items"])
    if options.raters and any(one.anonymous for one in questions) and not any(NO_IDENTITY in one for one in warnings):
        warnings.append(Notice("no_identity", NO_IDENTITY))
    return AgreeResult(
        **joined_tables(results),
        failures=[text for one in results if (text := _failure(one, options.fail_under))],
        counts=counts,
        warnings=list(dict.fromkeys(warnings)),
        settings=settings
        | {"source": judgements.source, "format": judgements.format, "reading": dict(judgements.reading)},
        _inputs=paths_among(data, options.gold, options.reliability_from, options.calibration, options.audited),
        _found=results,
        _judgements=judgements,
        _audit_sheet=sheet,
    )


def _questions(judgements: Judgements, warnings: list[str]) -> list[Scores | Answers]:
    """All but rankings, and but those that describe the review, unless there are no others."""
    usable: list[Scores | Answers] = []
    ranked = []
    for question in judgements.questions:
        scored = scores_of(question) if isinstance(question, Rankings) else question
        if isinstance(scored, Scores | Answers):
            usable.append(_once_each(scored, warnings) if isinstance(scored, Scores) else scored)
        else:
            ranked.append(question.name)
    advice = (
        "Rankings and pairs are for `peerrank grade`; to measure agreement on the winner of pairs, use --kind labels."
    )
    if not usable:
        raise InputError(
            f"{judgements.source} holds only rankings or pairs ({listed(ranked)}). {advice}", code="only_rankings"
        )
    if ranked:
        warnings.append(Notice("question_left_out", f"Left out {listed(ranked)}. {advice}"))
    main = [question for question in usable if not question.aside]
    if main and len(main) < len(usable):
        asides = listed(question.name for question in usable if question.aside)
        text = f"Left out {asides}, which is not about the items. To report on it, name it with --value."
        warnings.append(Notice("question_left_out", text))
    return main or usable


def _once_each(question: Scores, warnings: list[str]) -> Scores:
    """A PGF file may hold several scores by one rater on an item, and a rater must not agree with themselves."""
    if not ((np.diff(question.item) == 0) & (np.diff(question.rater) == 0)).any():
        return question
    text = f"{quoted(question.name)}: a rater's repeated scores on an item were averaged."
    warnings.append(Notice("repeated_judgements", text))
    return without_repeats(question, "mean")[0]


def _texts(questions: Sequence[Scores | Answers]) -> list[Answers]:
    """The questions of free text or, if there are none, those whose labels can be read as such."""
    worded = [question for question in questions if isinstance(question, Answers) and question.kind != "spans"]
    if not worded:
        raise InputError(f"--soft compares texts, and {listed(question.name for question in questions)} holds none.")
    return [question for question in worded if question.kind == "text"] or worded


def _weights(question: Question, options: AgreeOptions, warnings: list[str]) -> Floats | None:
    if options.reliability_from is None:
        return None
    if question.anonymous:
        warnings.append(Notice("option_ignored", "--reliability-from does not apply to unnamed raters; ignored."))
        return None
    from peerrank.io.gold_and_weights import read_weights

    weights, notes = read_weights(options.reliability_from, question.raters, question=question.name)
    warnings += notes
    return weights


def _analysed(question: Scores | Answers, options: AgreeOptions, weights: Floats | None) -> QuestionResult:
    if isinstance(question, Answers) and question.kind in ("sets", "spans"):
        from peerrank.agreement.several import several_answers

        return several_answers(question, options, weights)
    return single_answers(question, options, weights)


def _failure(found: QuestionResult, least: float | None) -> str:
    """An undefined coefficient fails too: nothing shows that the bar was met."""
    if least is None or found.lead is None:
        return ""
    lead = found.coefficients[found.lead]
    if lead.value >= least - 1e-12:
        return ""
    state = lead.note if np.isnan(lead.value) else f"{lead.value:.4g}, under {least:g}"
    return f"{quoted(found.question.name)}: {title_of(found.lead)} is {state}."
