"""The stage of `agree` that adds a generalizability study to each question of scores."""

import shlex
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from peerrank.agreement.coding import code_question
from peerrank.agreement.coefficients.names import ORDERED_LEVELS
from peerrank.agreement.generalizability import notices
from peerrank.agreement.generalizability.components import errors_as_scored, estimate_components
from peerrank.agreement.generalizability.design import FIRST_FACET, ITEM, RATER, Design, Effect
from peerrank.agreement.generalizability.study import Study
from peerrank.agreement.options import MAX_FACETS, AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.data.judgements import Facets, Judgements
from peerrank.data.questions import Question, Scores
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.options import flags
from peerrank.stats.arrays import Floats, Ints


def add_studies(
    results: list[QuestionResult], judgements: Judgements, options: AgreeOptions
) -> tuple[list[QuestionResult], list[Notice]]:
    """Add to each result of scores, in place, its study and the tables `variance` and `design`."""
    facets = judgements._facets
    if facets is not None:
        warnings = _study_with_facets(results, facets, judgements.source, options)
    elif warnings := list(_suggest_facets(results, judgements, options)):
        # A study would count the raters needed at one station, and a reader would take that for the whole exam.
        return results, warnings
    else:
        for result in results:
            result.study = _study_from_iccs(result)
    for result in results:
        if result.study is not None:
            result.tables["variance"] = result.study.variance_table()
            result.tables["design"] = result.study.design_table()
    return results, warnings


def _study_from_iccs(result: QuestionResult) -> Study | None:
    """Return the study of items and raters alone. It is worked back from the ICCs, so the two cannot disagree."""
    are_ranks = isinstance(result.question, Scores) and result.question.are_ranks
    if "measurement" not in result.tables or are_ranks:
        return None
    # The square of a standard error of measurement is an error variance.
    errors = result.tables["measurement"].set_index("statistic")["value"] ** 2
    is_two_way = "sem_consistency" in errors
    residual = errors["sem_consistency" if is_two_way else "sem_agreement"]
    consistency = result.coefficients["icc_3_1" if is_two_way else "icc_1_1"].value
    # Scores without any noise give no scale to work back from.
    if not consistency < 1:
        return None

    estimates: dict[Effect, float] = {(ITEM,): residual * consistency / (1 - consistency)}
    if is_two_way:
        agreement = result.coefficients["icc_2_1"].value
        # The raters' variance is solved from ICC(2,1) where that is possible, so that Phi gives it back exactly.
        if agreement > 0:
            estimates[RATER,] = estimates[ITEM,] * (1 / agreement - 1) - residual
        else:
            estimates[RATER,] = errors["sem_agreement"] - residual
    estimates[ITEM, RATER] = residual
    raters_per_item = np.bincount(result.question.item)
    return Study(
        facets=(),
        estimates=estimates,
        size=(int(np.ceil(np.median(raters_per_item))),),
        n_items=len(raters_per_item),
        has_nested_raters=not is_two_way,
        is_complete=bool((raters_per_item == len(result.question.raters)).all()),
    )


def _study_with_facets(
    results: Sequence[QuestionResult], facets: Facets, source: str, options: AgreeOptions
) -> list[Notice]:
    """Study each question of scores, and stop if there is none or if one has a design that is not supported."""
    warnings = []
    for result in results:
        question = result.question
        score = _scores_of(result, options)
        if score is None:
            warnings.append(notices.no_study(question=question.name, facets=facets.names))
            continue
        design = _design_of(question, facets)
        fault = _find_fault(design, facets.names)
        estimates = None if fault else estimate_components(design, score)
        if estimates is None:
            cause = fault or notices.too_sparse()
            raise InputError(notices.refusal(source, question.name, cause), code="unsupported_design")
        result.study = _make_study(design, estimates, facets.names)
        warnings += _check_levels(question, design, facets)
    if all(result.study is None for result in results):
        cause = notices.needs_scores()
        raise InputError(notices.refusal(source, results[0].question.name, cause), code="unsupported_design")
    return warnings


def _scores_of(result: QuestionResult, options: AgreeOptions) -> Floats | None:
    """Return each judgement's score, or None if the answers are labels. Marks of 0 and 1 are scores."""
    question = result.question
    if isinstance(question, Scores) and options.level != "nominal":
        return question.score
    if result.level not in ORDERED_LEVELS:
        return None
    coding = code_question(question, result.level)
    assert coding.position is not None
    return coding.position[coding.ratings.code]


def _design_of(question: Question, facets: Facets) -> Design:
    """Take the ids such as `Ana / S1` apart again. The same id in two tasks is two items, as it is everywhere."""
    parts = np.array([facets.parts[joined_id] for joined_id in question.items.tolist()], dtype=object)
    own_id, *levels = (pd.factorize(column)[0] for column in parts.T)
    item = pd.factorize(question.item_task * len(parts) + own_id)[0]
    return Design([item[question.item], question.rater, *(level[question.item] for level in levels)])


def _find_fault(design: Design, facets: Sequence[str]) -> str:
    """Say why a design is not supported. Return "" if it is."""
    if len(facets) > MAX_FACETS:
        return notices.too_many_facets(facets)
    for factor in design.factors:
        if design.count_levels(factor) < 2:
            return notices.one_level(factor, facets)
    nesting = design.find_other_nesting()
    return "" if nesting is None else notices.nested(nesting, facets)


def _check_levels(question: Question, design: Design, facets: Facets) -> Iterator[Notice]:
    """Warn of the levels that have a single score."""
    for place, facet in enumerate(facets.names):
        cells = design.cells((FIRST_FACET + place,))
        joined_ids = question.items[question.item[cells.example[cells.size == 1]]]
        if levels := [facets.parts[joined_id][1 + place] for joined_id in joined_ids]:
            yield notices.lone_levels(question=question.name, facet=facet, levels=levels)


def _make_study(design: Design, estimates: dict[Effect, float], facets: tuple[str, ...]) -> Study:
    """Return the study of a design with facets, with G and Phi of the scores that each item has."""
    variances = {effect: max(variance, 0.0) for effect, variance in estimates.items()}
    totals = variances[ITEM,] + np.array(errors_as_scored(design, variances))
    g, phi = np.divide(variances[ITEM,], totals, out=np.full(2, np.nan), where=totals > 0).tolist()

    size = tuple(design.levels_per_item(factor) for factor in design.factors[RATER:])
    n_raters = size[0] if design.has_nested_raters else design.count_levels(RATER)
    n_cells = n_raters * np.prod([design.count_levels(factor) for factor in design.factors[FIRST_FACET:]])
    scores_per_item = design.cells((ITEM,)).size
    return Study(
        facets=facets,
        estimates=estimates,
        size=size,
        n_items=len(scores_per_item),
        has_nested_raters=design.has_nested_raters,
        is_complete=bool((scores_per_item == n_cells).all()),
        as_scored=(g, phi),
    )


def _suggest_facets(
    results: Sequence[QuestionResult], judgements: Judgements, options: AgreeOptions
) -> Iterator[Notice]:
    """Point to --facet if the reader joined several columns into the item, and they make a design that is supported.

    The column with the most values is taken for the item.
    """
    scored = [result.question for result in results if result.level in ORDERED_LEVELS]
    if not scored or options.item or judgements.format != "table" or judgements._reading is None:
        return
    columns = judgements._reading.tables[0].columns_for("item")
    if not 1 < len(columns) <= 1 + MAX_FACETS:
        return
    if not all(column in question.context for question in scored for column in columns):
        return
    item, *facets = sorted(columns, key=lambda column: -len(scored[0].context.coded(column).ids))
    for question in scored:
        levels: list[Ints] = [question.context.coded(column).codes for column in (item, *facets)]
        own_id = question.item_task[question.item] * (int(levels[0].max()) + 1) + levels[0]
        if _find_fault(Design([own_id, question.rater, *levels[1:]]), facets):
            return
    advice = shlex.join(flags(AgreeOptions, {"item": item, "facet": facets}))
    yield notices.possible_facets(item=item, facets=facets, flags=advice)
