"""The summary of one question: a few plain sentences that go with its numbers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from peerrank.aggregation.recalibration import MIN_GOLD
from peerrank.agreement.question import FEW_ITEMS, QuestionResult
from peerrank.agreement.report import regions
from peerrank.agreement.report.both_orders import about_both_orders
from peerrank.agreement.report.coefficients import about_differences, about_lead, about_order_in_doubt
from peerrank.agreement.report.confusions import about_commonest_confusion, about_habitual_confusions
from peerrank.agreement.report.groups import about_groups, about_retest
from peerrank.agreement.report.models import about_low_bar, about_models
from peerrank.agreement.report.precision import about_items_needed
from peerrank.agreement.report.soft import about_texts
from peerrank.agreement.report.study_sentences import summarise_study
from peerrank.data.questions import Scores
from peerrank.data.ratings import count_rated_twice
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import counted, quoted

_MAX_NAMED = 5
"""The most flagged raters that the summary names."""
_FLAGS = {"at chance": "no better than guessing", "below chance": "worse than guessing"}


def summarise(result: QuestionResult, settings: Mapping[str, Any], shown: Sequence[str]) -> list[str]:
    """Return the summary of a question. `shown` are the coefficients in the table that goes with it."""
    opening = list(about_lead(result, settings["interval"]))
    if "models" in result.tables:  # The user asked about the models, so they come first.
        among_people = [f"Among the people, {sentence}" for sentence in opening]
        opening = [
            *about_both_orders(result),
            *about_models(result),
            *among_people,
            *about_order_in_doubt(result),
            *about_low_bar(result),
        ]
    else:
        opening += [*about_order_in_doubt(result), *about_both_orders(result)]
    about_study = [] if result.study is None else list(summarise_study(result.study))
    # A user who names facets asks about the whole design, of which the coefficients describe only a part.
    opening = [*about_study, *opening] if result.has_facets else [*opening, *about_study]
    return [
        *opening,
        *regions.about_matches(result),
        *about_groups(result, settings["interval"]),
        *about_items_needed(result, settings.get("margin")),
        *about_differences(result, shown),
        *_about_consensus(result, chosen_for_user=settings["consensus"] == "auto"),
        *_about_known_answers(result),
        *about_texts(result, settings.get("audit")),
        *_about_raters(result),
        *regions.about_raters(result),
        *about_retest(result),
        *about_commonest_confusion(result),
        *regions.about_consensus(result),
        *_about_ties(result),
    ]


def _about_consensus(result: QuestionResult, *, chosen_for_user: bool) -> Iterator[str]:
    """Say which method decided the labels, and what its confidence means."""
    question = result.question
    if result.settings.get("consensus") == "majority" and chosen_for_user and result.level == "nominal":
        yield f"The consensus is a vote{', with the earlier weights' if result.uses_earlier_weights else ''}."
        return
    answers_vary = np.ptp(question.score if isinstance(question, Scores) else question.code) > 0
    used_default_model = "error_correlation" in result.settings
    if not (used_default_model and answers_vary):
        return
    if count_rated_twice(question.item) < FEW_ITEMS:
        yield "Few items have two raters, so the consensus assumes that the raters are fairly reliable."
    else:
        habits = "the pool's habits" if question.anonymous else "each rater's habits"
        yield f"The consensus learns {habits}, and allows for raters erring on the same items."
    if not result.settings["held_out"]:
        yield (
            "Confidence measures agreement, so it cannot see a mistake that the raters share. "
            f"With {MIN_GOLD} known answers or more, it becomes the chance of being right."
        )


def _about_known_answers(result: QuestionResult) -> Iterator[str]:
    """Say what the known answers show of the consensus, or what cannot be told without any."""
    if result.items is not None and result.n_gold_matched is not None:
        gold = counted(int(result.items["gold"].sum()), "known answer")
        yield f"The consensus follows {gold}. The raters alone got {result.n_gold_matched:,} of those items right."
    held_out = result.settings.get("held_out")
    if held_out:
        yield (
            f"Confidence was recalibrated on the known answers. When they were held out in turn, "
            f"{format_percent(held_out['accuracy'])} of them were matched, at a mean confidence of "
            f"{format_percent(held_out['confidence'])}. The calibration error is {format_fixed(held_out['ece'])}, and "
            f"was {format_fixed(held_out['ece_before'])} before."
        )
    raters = result.raters
    if raters is None or result.level != "nominal" or result.question.kind == "text":
        return
    if len(raters) == 2 and raters["reliability"].count() and "gold_items" not in raters:
        yield "With two raters and no known answers, the data cannot say which is right when they differ."


def _about_raters(result: QuestionResult) -> Iterator[str]:
    raters = result.raters
    if raters is None:
        return
    flagged = raters[raters["flag"] != ""]
    if len(flagged):
        named = flagged.head(_MAX_NAMED)
        names = ", ".join(f"{quoted(row.rater)} ({_FLAGS.get(row.flag, row.flag)})" for row in named.itertuples())
        if len(flagged) > len(named):
            names += f" and {len(flagged) - len(named):,} more"
        yield f"{counted(len(flagged), 'rater is', 'raters are')} flagged: {names}."
    elif len(raters) > 2 and raters["kappa"].max() < 0.1 and raters["reviews"].median() >= 20:
        yield "No rater agrees with the others much beyond chance, so none can be singled out."
    if raters["agreement"].count() and not raters["reliability"].count():
        yield "The raters' shared items are too few, or too alike, to say how reliable each rater is."
    if "rater_confusions" in result.tables and result.question.kind != "text" and len(raters) > 2:
        yield from about_habitual_confusions(result.tables["rater_confusions"], raters["rater"][raters["weight"] == 0])


def _about_ties(result: QuestionResult) -> Iterator[str]:
    if result.items is not None and "tie" in result.items and result.items["tie"].any():
        n_tied = int(result.items["tie"].sum())
        yield f"{counted(n_tied, 'item is', 'items are')} tied, and left for a person to decide."
