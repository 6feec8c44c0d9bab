"""One call to `agree`, from the input to the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from peerrank.agreement.explaining import design_warnings
from peerrank.agreement.findings import Findings
from peerrank.agreement.known import plans_for
from peerrank.agreement.plan import CONSENSUS, LEVELS, Plan
from peerrank.agreement.report.names import COEFFICIENTS, title_of
from peerrank.agreement.result import AgreeResult, joined_tables
from peerrank.agreement.single import single_findings
from peerrank.data.build import without_repeats
from peerrank.data.convert import scores_of
from peerrank.data.judgements import Judgements
from peerrank.data.questions import NO_IDENTITY, Answers, Rankings, Scores
from peerrank.errors import InputError, OptionError
from peerrank.io.api import Input, as_judgements
from peerrank.io.options import ReadOptions
from peerrank.options import check_choice, check_interval
from peerrank.progress import Progress, reporting_to
from peerrank.report.result import paths_among
from peerrank.wording import listed, quoted

if TYPE_CHECKING:
    from peerrank.io.table import TableInput


def agree(
    data: Input,
    *,
    level: str | None = None,
    coefficients: Sequence[str] | None = None,
    consensus: str | None = "auto",
    raters: bool = True,
    intervals: bool = True,
    interval: float = 0.95,
    gold: "TableInput | Mapping[Any, Any] | None" = None,
    reliability_from: "TableInput | Mapping[str, float] | None" = None,
    fail_under: float | None = None,
    soft: str | Callable[[str, str], float] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> AgreeResult:
    """Measure agreement in `data` (Judgements, one or more paths, or a DataFrame), decide each item, judge the raters.

    Each keyword is the option of `peerrank agree` with that name; `options` takes those of `peerrank.read`, and those
    that go with `soft`. `coefficients=[]`, `consensus=None`, `raters=False` and `intervals=False` each skip that work.
    """
    from peerrank.agreement.soft.options import split_soft_options
    from peerrank.agreement.soft.run import soft_agreement

    names = None if coefficients is None else [coefficients] if isinstance(coefficients, str) else list(coefficients)
    plan = Plan(
        level=level, coefficients=names, consensus=consensus, raters=raters, interval=interval, intervals=intervals
    )
    _check(plan, fail_under)
    soft_options, reading = split_soft_options(soft, options)
    if soft_options is not None:
        for option, value in {"--level": level, "--gold": gold, "--reliability-from": reliability_from}.items():
            if value is not None:
                raise OptionError(f"{option} does not go with --soft.")
        if not isinstance(data, Judgements):
            reading.setdefault("kind", "text")

    settings: dict[str, Any] = {**vars(plan), "fail_under": fail_under}
    del settings["gold"], settings["gold_raters"], settings["weights"]
    files = {}
    with reporting_to(progress):
        judgements = as_judgements(data, ReadOptions(**reading))
        warnings: list[str] = list(judgements.warnings)
        questions = _questions(judgements, warnings)
        found: dict[str, Findings] = {}
        if soft_options is not None:
            by_meaning = soft_agreement(_texts(questions), soft_options, plan, seed)
            found = {one.question.name: one for one in by_meaning.questions}
            settings, files = settings | by_meaning.settings, by_meaning.files
            warnings += by_meaning.warnings
        plans = plans_for(questions, plan, gold, reliability_from, warnings)
        for question, own in zip(questions, plans, strict=True):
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
        _inputs=paths_among(data, gold, reliability_from, options.get("calibration"), options.get("audited")),
        _found=findings,
        _judgements=judgements,
        _more_files=files,
    )


def _check(plan: Plan, fail_under: float | None) -> None:
    check_interval(plan.interval)
    if plan.level is not None:
        check_choice("--level", plan.level, LEVELS)
    if plan.consensus is not None:
        check_choice("--consensus", plan.consensus, CONSENSUS)
    for name in plan.coefficients or ():
        check_choice("--coefficients", name, COEFFICIENTS)
    if fail_under is not None and not -1 <= fail_under <= 1:
        raise OptionError(f"--fail-under must lie between -1 and 1, such as 0.8, not {fail_under}.")
    if fail_under is not None and plan.coefficients == []:
        raise OptionError("--fail-under needs a coefficient to test.")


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
