"""The last stage of `agree`: finding what to warn of in the questions' results. `notices` has the wording."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from peerrank.agreement import notices
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import FEW_ITEMS, QuestionResult
from peerrank.data.questions import NO_IDENTITY, Question, named_raters
from peerrank.data.ratings import count_rated_twice
from peerrank.notices import Notice
from peerrank.options import flags
from peerrank.stats.arrays import Floats

_NOTABLE_SHARE = 0.05
"""A model draws a warning if it skips this share of the items, or gives this share of labels that no person gave."""
# Claude, Gemma and Bert are people's names too, so they count only with a version.
_MODEL_NAME = re.compile(
    r"(?<![a-z])(?:(?:chat)?gpt|gemini|llama|m[ia][sx]tral|qwen|deepseek|grok|llm|openai|anthropic|model(?![a-z])"
    r"|(?:claude|gemma|phi|bert|sonnet|opus|haiku)[-_ .]?(?:\d|sonnet|opus|haiku|base|large)"
    r"|o[134]-(?:mini|pro))",
    re.IGNORECASE,
)


def check_results(
    results: Sequence[QuestionResult], reading_warnings: Sequence[str], n_items: int, options: AgreeOptions
) -> list[Notice]:
    """Return the warnings about the results, with those of one code together. `n_items` is over all the questions."""
    by_code: dict[str, list[Notice]] = defaultdict(list)
    for result in results:
        for notice in chain(
            _check_design(result, n_items),
            _check_strays(result),
            _check_omissions(result),
            _check_models(result),
            _check_groups_and_pair(result, options),
        ):
            by_code[notice.code].append(notice)
    warnings = [*chain.from_iterable(by_code.values()), *_check_rater_names(results, options)]

    said_on_reading = any(NO_IDENTITY in warning for warning in reading_warnings)
    if options.raters and any(result.question.anonymous for result in results) and not said_on_reading:
        warnings.append(notices.no_identity())
    return warnings


def _check_design(result: QuestionResult, n_items: int) -> Iterator[Notice]:
    """Warn if too few items were rated twice, and name the likely cause."""
    question = result.question
    n_rated_twice = count_rated_twice(question.item)
    if n_rated_twice == 0 and "rates" in result.tables:  # One person an item is a sound design for corrected rates.
        return
    if len(question.raters) == 1:
        yield notices.one_rater(question=question.name)
    elif n_items == 1:
        yield notices.one_item(question=question.name, item=question.items[0])
    elif n_rated_twice == 0:
        yield notices.no_overlap(question=question.name, n_items=len(question.items))
    elif n_rated_twice < FEW_ITEMS:
        yield notices.few_items(question=question.name, n_rated_twice=n_rated_twice)


def _check_strays(result: QuestionResult) -> Iterator[Notice]:
    question = result.question
    outliers = result.outliers
    if outliers is None:
        return

    def examples(rows: list[int]) -> list[notices.StrayScore]:
        shown = rows[: notices.MAX_EXAMPLES]
        return [_describe_stray(question, outliers.score, row, outliers.unsettled[row]) for row in shown]

    stray_rows = np.flatnonzero(outliers.outlier).tolist()
    if stray_rows:
        yield notices.outlier(
            question_name=question.name,
            count=len(stray_rows),
            examples=examples(stray_rows),
            left_out_of_mean=result.settings.get("consensus") == "mean",
        )
    starts_item = np.diff(question.item, prepend=-1) > 0
    unsettled_rows = np.flatnonzero(outliers.unsettled & starts_item).tolist()
    if unsettled_rows:
        yield notices.unsettled_outlier(
            question_name=question.name, count=len(unsettled_rows), examples=examples(unsettled_rows)
        )


def _describe_stray(question: Question, score: Floats, row: int, unsettled: bool) -> notices.StrayScore:
    item = question.item[row]
    item_rows = np.flatnonzero(question.item == item)
    task = question.tasks[question.item_task[item]] if len(question.tasks) > 1 else None
    if unsettled:
        return notices.StrayScore(question.items[item], task, score[item_rows].tolist())
    other_scores = score[item_rows[item_rows != row]].tolist()
    rater = None if question.anonymous else question.raters[question.rater[row]]
    return notices.StrayScore(question.items[item], task, other_scores, float(score[row]), rater)


def _check_omissions(result: QuestionResult) -> Iterator[Notice]:
    """Warn of pairs of raters, or of texts, that the figures or the files leave out."""
    name = result.question.name
    if not result.all_pairs_compared:
        yield notices.too_many_pairs(question=name, n_compared=len(result.tables["pairs"]))
    facts = result.text_facts
    if facts and facts.n_unreadable:
        yield notices.unreadable_verdicts(
            question=name, n_unreadable=facts.n_unreadable, n_scored=facts.n_scored, total_score=facts.total_score
        )
    if facts and facts.matches is not None and len(facts.matches) > len(result.tables["matches"]):
        yield notices.too_many_matches(
            question=name, n_matches=len(facts.matches), n_listed=len(result.tables["matches"])
        )


def _check_models(result: QuestionResult) -> Iterator[Notice]:
    """Warn of whatever weakens the assessment of the models."""
    tables = result.tables
    if "models" not in tables:
        return
    from peerrank.agreement.models.alt_test import MIN_PEOPLE
    from peerrank.agreement.models.rates import MIN_SAMPLE

    name = result.question.name
    models = tables["models"]
    untested = models[models["people"] < MIN_PEOPLE]
    if len(untested):
        yield notices.models_untested(
            question=name, models=untested["model"].tolist(), shortfall=untested["note"].iloc[0]
        )

    n_items = len(result.question.items)
    skipping = models[models["items"].between(1, (1 - _NOTABLE_SHARE) * n_items)].head(notices.MAX_EXAMPLES)
    if len(skipping):
        skipped = {row.model: n_items - row.items for row in skipping.itertuples()}
        yield notices.model_skipped_items(question=name, n_items=n_items, skipped=skipped)

    if "labels" in tables and "model_labels" in tables:
        yield from _check_model_labels(name, tables["model_labels"], tables["labels"]["label"])
    # The people's scores are categories, but together with the models' they were too many to be.
    if "labels" in tables and "model_items" not in tables and result.question.kind == "scores":
        yield notices.model_scores_finer(question=name)
    if "model_items" in tables and "rates" not in tables:
        yield notices.no_rates(question=name, min_sample=MIN_SAMPLE)
    if result.sample_differences:
        yield notices.sample_not_random(question=name, differences=result.sample_differences)


def _check_model_labels(question_name: str, model_labels: pd.DataFrame, people_labels: pd.Series) -> Iterator[Notice]:
    for model, rows in model_labels.groupby("model"):
        unknown = rows[~rows["label"].isin(people_labels)].nlargest(len(rows), "given")
        share = float(unknown["given"].sum() / max(rows["given"].sum(), 1))
        if share >= _NOTABLE_SHARE:
            yield notices.model_labels_differ(
                question=question_name, model=str(model), share=share, labels=unknown["label"].tolist()
            )


def _check_groups_and_pair(result: QuestionResult, options: AgreeOptions) -> Iterator[Notice]:
    """Warn of what stands in the way of --by and --pair."""
    name = result.question.name
    if result.groups and not any(count_rated_twice(group.question.item) for group in result.groups.values()):
        yield notices.no_group_overlap(question=name)
    if result.n_ungrouped:
        yield notices.no_group(question=name, count=result.n_ungrouped)
    if result.n_rejudged:
        yield notices.groups_share_items(question=name, count=result.n_rejudged)
    if options.pair and "cross_table" not in result.tables and "bland_altman" not in result.tables:
        yield notices.no_pair(question=name, pair=options.pair)


def likely_model_names(raters: Sequence[str]) -> list[str]:
    """Return the raters who have the names of models. An e-mail address's domain does not count."""
    return [rater for rater in raters if _MODEL_NAME.search(rater.partition("@")[0])]


def _check_rater_names(results: Sequence[QuestionResult], options: AgreeOptions) -> Iterator[Notice]:
    """Warn if some of the people, but not all, have the names of models."""
    raters = sorted(named_raters(result.question for result in results))
    likely = likely_model_names(raters)
    if 0 < len(likely) < len(raters):
        all_models = [*(options.model_raters or ()), *likely]
        yield notices.likely_models(raters=likely, flags=shlex.join(flags(AgreeOptions, {"model_raters": all_models})))
