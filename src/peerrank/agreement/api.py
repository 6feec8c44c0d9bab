"""One call to `agree`, from the input to the result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from peerrank.agreement.explaining import design_warnings
from peerrank.agreement.findings import Findings
from peerrank.agreement.known import plans_for
from peerrank.agreement.names import title_of
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.plan import Plan
from peerrank.agreement.result import AgreeResult, joined_tables
from peerrank.agreement.single import single_findings
from peerrank.data.build import without_repeats
from peerrank.data.convert import scores_of
from peerrank.data.judgements import Judgements
from peerrank.data.questions import NO_IDENTITY, Answers, Rankings, Scores
from peerrank.errors import InputError
from peerrank.io.api import Input, as_judgements
from peerrank.options import takes
from peerrank.report.result import paths_among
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
    from peerrank.agreement.soft.run import soft_agreement

    plan = Plan(**{name: value for name, value in options.settings().items() if name != "fail_under"})
    gold, reliability_from, fail_under, raters = options.gold, options.reliability_from, options.fail_under, plan.raters
    as_text = options.soft and not options.kind and not isinstance(data, Judgements)
    judgements = as_judgements(data, replace(options, kind="text") if as_text else options)
    warnings: list[str] = list(judgements.warnings)
    questions = _questions(judgements, warnings)
    found: dict[str, Findings] = {}
    settings, files = options.settings(), {}
    if options.soft:
        by_meaning = soft_agreement(_texts(questions), options, plan, options.seed)
        found = {one.question.name: one for one in by_meaning.questions}
        settings, files = settings | by_meaning.settings, by_meaning.files
        warnings += by_meaning.warnings
    for question, own in zip(questions, plans_for(questions, plan, gold, reliability_from, warnings), strict=True):
        if question.name not in found:
            found[question.name] = _findings(question, own)

    findings = [found[question.name] for question in questions]
    counts = replace(judgements, questions=tuple(questions)).counts
    for one in findings:
        warnings += [*design_warnings(one, counts["items"]), *one.warnings]
    if (
        raters
        and any(question.anonymous for question in questions)
        and not any(NO_IDENTITY in text for text in warnings)
    ):
        warnings.append(NO_IDENTITY)
    return AgreeResult(
        **joined_tables(findings),
        failures=[] if fail_under is None else [text for one in findings if (text := _failure(one, fail_under))],
        counts=counts,
        warnings=list(dict.fromkeys(warnings)),
        settings=settings
        | {"source": judgements.source, "format": judgements.format, "reading": dict(judgements.reading)},
        _inputs=paths_among(data, gold, reliability_from, options.calibration, options.audited),
        _found=findings,
        _judgements=judgements,
        _more_files=files,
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
        raise InputError(f"{judgements.source} holds only rankings or pairs ({listed(ranked)}). {advice}")
    if ranked:
        warnings.append(f"Left out {listed(ranked)}. {advice}")
    main = [question for question in usable if not question.aside]
    if main and len(main) < len(usable):
        asides = listed(question.name for question in usable if question.aside)
        warnings.append(f"Left out {asides}, which is not about the items. To report on it, name it with --value.")
    return main or usable


def _once_each(question: Scores, warnings: list[str]) -> Scores:
    """A PGF file may hold several scores by one rater on an item, and a rater must not agree with themselves."""
    if not ((np.diff(question.item) == 0) & (np.diff(question.rater) == 0)).any():
        return question
    warnings.append(f"{quoted(question.name)}: a rater's repeated scores on an item were averaged.")
    return without_repeats(question, "mean")[0]


def _texts(questions: Sequence[Scores | Answers]) -> list[Answers]:
    """The questions of free text or, if there are none, those whose labels can be read as such."""
    worded = [question for question in questions if isinstance(question, Answers) and question.kind != "spans"]
    if not worded:
        raise InputError(f"--soft compares texts, and {listed(question.name for question in questions)} holds none.")
    return [question for question in worded if question.kind == "text"] or worded


def _findings(question: Scores | Answers, plan: Plan) -> Findings:
    if isinstance(question, Answers) and question.kind in ("sets", "spans"):
        from peerrank.agreement.several import collection_findings

        return collection_findings(question, plan)
    return single_findings(question, plan)


def _failure(found: Findings, least: float) -> str:
    """An undefined coefficient fails too: nothing shows that the bar was met."""
    assert found.lead is not None
    lead = found.coefficients[found.lead]
    if lead.value >= least - 1e-12:
        return ""
    state = lead.note if np.isnan(lead.value) else f"{lead.value:.4g}, under {least:g}"
    return f"{quoted(found.question.name)}: {title_of(found.lead)} is {state}."
