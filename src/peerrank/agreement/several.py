"""Findings for a question whose answers are collections: sets of labels, or spans."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from peerrank.aggregation.consensus import judgement_weights
from peerrank.agreement import explaining
from peerrank.agreement import members as collections
from peerrank.agreement.answers import NONE, answer_name
from peerrank.agreement.coding import ratings_of
from peerrank.agreement.distances import Nominal
from peerrank.agreement.findings import Findings, item_table
from peerrank.agreement.intervals import Estimate
from peerrank.agreement.known import own_gold
from peerrank.agreement.members import Members, SetDistance
from peerrank.agreement.pairs import compare_pairs
from peerrank.agreement.plan import Plan
from peerrank.agreement.pool import Pool, alpha_without_each, krippendorff_alpha, percent_agreement, pool_standing
from peerrank.agreement.spans import Matches, match_spans
from peerrank.agreement.tables import add_pairs, gold_columns, judged_raters, label_table, lone_raters
from peerrank.data.questions import Answers
from peerrank.data.ratings import Ratings
from peerrank.progress import report
from peerrank.stats.arrays import Floats

_RULES = ("exact", "overlap")
Offered = dict[str, Callable[[], Estimate]]


def collection_findings(question: Answers, plan: Plan) -> Findings:
    report("Measuring agreement")
    members = collections.members_of(question.values)
    ratings = ratings_of(question, question.code, len(question.values))
    spans, overlap = question.kind == "spans", ratings.item_reviews.max() > 1
    pool = Pool(ratings, SetDistance(members, collections.DICE if spans else collections.MASI))
    matches = cache(partial(match_spans, ratings, members))
    offered = _span_coefficients(pool, matches, plan) if spans else _set_coefficients(pool, members, plan)
    coefficients = plan.chosen(question, question.kind, offered, list(offered))
    found = Findings(
        question=question,
        level=question.kind,
        coefficients=coefficients,
        lead=explaining.leading(coefficients, list(offered)[:1]),
    )
    if overlap and plan.everything and members.names:
        if spans:
            found.tables["labels"] = _span_labels(matches(), plan)
        else:
            votes, names = collections.member_votes(ratings, members), np.array(members.names, dtype=object)
            found.tables["labels"] = label_table(ratings, votes, names, plan.coverage)
    found.sentences += explaining.about_coefficients(coefficients, found.lead, found.tables)

    if plan.raters and not question.anonymous:
        report("Assessing the raters")
        more = _gold_columns(question, ratings, plan)
        if overlap:
            pairs = compare_pairs({"kappa": pool}, plan.coverage)
            add_pairs(found, pairs)
            more["alpha_without"] = alpha_without_each(pool)
            more |= {f"f1_{rule}": matches().rater_f1(rule) for rule in _RULES if spans}
            found.raters = judged_raters(question, plan, pool_standing(pool, plan.interval), pool, pairs, more)
        else:
            found.raters = lone_raters(question, more)
    if plan.consensus:
        found.items = _consensus(question, pool, members, plan)
        found.settings["consensus"] = "majority"
    return found


def _set_coefficients(masi: Pool, members: Members, plan: Plan) -> Offered:
    jaccard = Pool(masi.ratings, SetDistance(members, collections.JACCARD))
    return {
        "krippendorff_alpha": partial(_alpha, masi, plan, "MASI distance, with exact thirds"),
        "krippendorff_alpha_jaccard": partial(_alpha, jaccard, plan, "Jaccard distance"),
        "mean_masi": lambda: percent_agreement(masi, plan.coverage).only(),
        "mean_jaccard": lambda: percent_agreement(jaccard, plan.coverage).only(),
        "percent_agreement": lambda: percent_agreement(Pool(masi.ratings, Nominal()), plan.coverage).only(),
    }


def _span_coefficients(dice: Pool, matches: Callable[[], Matches], plan: Plan) -> Offered:
    def f1(rule: str) -> Estimate:
        estimate = matches().f1(rule, plan.coverage).only()
        return Estimate(note="undefined: no item rated twice has a span") if np.isnan(estimate.value) else estimate

    return {
        **{f"span_f1_{rule}": partial(f1, rule) for rule in _RULES},
        "krippendorff_alpha": partial(_alpha, dice, plan, "the distance is 1 minus an item's exact F1"),
        "percent_agreement": lambda: percent_agreement(Pool(dice.ratings, Nominal()), plan.coverage).only(),
    }


def _alpha(pool: Pool, plan: Plan, note: str) -> Estimate:
    alpha = krippendorff_alpha(pool, plan.coverage).only()
    sampled = "; chance is from a sample of the answers" if pool.ratings.values > collections.MOST_EXACT else ""
    return Estimate(alpha.value, alpha.low, alpha.high, note + sampled)


def _span_labels(matches: Matches, plan: Plan) -> pd.DataFrame:
    uses = np.bincount(matches.label, matches.ratings.votes.weight[matches.answer], len(matches.labels))
    columns: dict[str, Any] = {
        "label": matches.labels,
        "count": uses.astype(np.int64),
        "share": uses / max(uses.sum(), 1),
    }
    for rule in _RULES:
        f1 = matches.f1(rule, plan.coverage, by_label=True)
        columns |= {f"f1_{rule}": f1.value, f"f1_{rule}_low": f1.low, f"f1_{rule}_high": f1.high}
    columns["note"] = np.where(np.isnan(f1.low) & plan.intervals, "no interval: it rests on one item", "")
    return pd.DataFrame(columns)[uses > 0]


def _gold_columns(question: Answers, ratings: Ratings, plan: Plan) -> dict[str, Any]:
    if not plan.gold:
        return {}
    place = {value: code for code, value in enumerate(question.values)}
    known = np.full(ratings.items, -1)
    known[list(plan.gold)] = [place.get(tuple(sorted(value)), len(place)) for value in plan.gold.values()]
    return gold_columns(ratings.where(~own_gold(question, plan)), known)


def _consensus(question: Answers, pool: Pool, members: Members, plan: Plan) -> pd.DataFrame:
    """The members that more than half of the vote chose. Those with exactly half are the item's `alternative`."""
    ratings = pool.ratings
    votes, outcome, confidence = collections.member_consensus(
        ratings, members, judgement_weights(ratings, plan.weights)
    )
    names = [answer_name(member) for member in members.names]
    order = np.arange(len(outcome))
    if question.kind == "spans":
        starts: Floats = np.array([span.pieces[0][0] for span in members.names], dtype=np.float64)
        order = np.lexsort((starts[votes.code], votes.group))
    won: list[list[str]] = [[] for _ in range(ratings.items)]
    tied: list[list[str]] = [[] for _ in range(ratings.items)]
    order = order[outcome[order] >= 0]
    for item, member, result in zip(
        *(part[order].tolist() for part in (votes.group, votes.code, outcome)), strict=True
    ):
        (won if result else tied)[item].append(names[member])
    more: dict[str, Any] = {"agreement": 1 - pool.item_disagreement}
    if plan.gold:
        more["gold"] = np.isin(np.arange(ratings.items), list(plan.gold))
        for item, answer in plan.gold.items():
            won[item], tied[item], confidence[item] = [answer_name(member) for member in sorted(answer)], [], 1.0
    label, alternative = ["; ".join(chosen) or NONE for chosen in won], [" | ".join(open_) for open_ in tied]
    return item_table(question, label, confidence, tie=list(map(bool, tied)), alternative=alternative, **more)
