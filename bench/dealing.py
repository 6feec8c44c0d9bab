"""Dealing in a round: reviewers who never come, reviews sent where a pass is in doubt, and pairs chosen one by one.

Every part drives the round's own dealer and its own fit. Only the store and the server are left out.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import peerrank
from bench.measure import print_table, run_parts
from bench.pairs import covered, judged, random_rounds, tau, true_scores
from bench.real_scores import HELD_OUT, PRIOR_SCORES, Z_95
from peerrank.rounds.dealing import NO_ESTIMATES, can_help, choose_pieces
from peerrank.rounds.fitting import estimate_pieces, grade_round
from peerrank.rounds.records import Member, Review
from peerrank.rounds.shares import available_pieces, count_owed, may_do_extra, share_needed
from peerrank.rounds.state import Event, State

PANELS = ("uto_essays", "uto_drift", "nflx_video", "vqeg_frtv", "wordsim", "sirt_writing", "immer_a", "skating")
DRAWS = 12
"""The number of random splits of each panel."""
CUTOFF_QUANTILES = (0.25, 0.5, 0.75)
REVIEWING_SHARE = 0.6
"""The share of a panel's raters who review. The mean of the others is the truth."""
MOST_EVEN_REVIEWS = 5
FITS = 10
"""How often the fit is renewed while the third review of each piece, or all the pairs, are dealt."""
SECONDS_PER_REVIEW = 60


class Simulation:
    """A round in memory. Each piece has an author of the same name, who reviews only if they are a reviewer too."""

    def __init__(
        self, pieces: Iterable[str], barred: Mapping[str, Iterable[str]], rng: np.random.Generator, **settings: Any
    ) -> None:
        """`barred` has every reviewer, with the pieces that they cannot review."""
        self.state = State()
        self.estimates = NO_ESTIMATES
        self.rng = rng
        self.now = 0.0
        self.record("settings", criteria=[["Score", 100, 1]], **settings)
        pieces = list(pieces)
        for name in dict.fromkeys([*pieces, *barred]):
            role = "reviewer" if name in barred else "author"
            self.record("person", id=name, name=name, role=role, conflicts=list(barred.get(name, ())), other_ids=[])
        for name in pieces:
            self.record("piece", id=name, files=[], author=name, group=None)
        self.record("settings", share=share_needed(self.state))

    def record(self, kind: str, /, **details: Any) -> None:
        """Apply an event, as the store would."""
        self.state.apply(Event(self.state.last_event + 1, self.now, kind, details))

    def deal(self, reviewer: Member) -> Review:
        """Deal the reviewer their next review."""
        pieces = choose_pieces(self.state, reviewer, self.estimates, self.now, self.rng)
        self.record("deal", reviewer=reviewer.id, pieces=[piece.id for piece in pieces])
        return self.state.reviews[-1]

    def answer(self, review: Review, scores: Sequence[float] = (), places: Sequence[int] = ()) -> None:
        """Answer a review."""
        self.record("answer", review=review.id, scores=scores, places=places, comments=[""] * len(review.pieces))

    def refit(self) -> pd.DataFrame:
        """Renew what the dealer knows, and return the items."""
        result = grade_round(self.state)
        self.estimates = estimate_pieces(self.state, result)
        return result.items


def fewest_reviews(n_pieces: int, n_judges: int, kind: str, reviews: int, seed: int, *, extras: bool) -> int:
    """Return the fewest reviews that any piece ends with, when a fifth of the reviewers answer nothing.

    With no judges, the authors review. Half of the absent open their link and leave. The others come five at a time.
    """
    rng = np.random.default_rng(seed)
    pieces = [f"s{number}" for number in range(n_pieces)]
    reviewers = [f"j{number}" for number in range(n_judges)] or pieces
    size = {"rubric": 1, "pairs": 2, "rank": min(reviews, 6)}[kind]
    plan = {"kind": kind, "reviews": reviews, "pieces_per_review": size}
    simulation = Simulation(pieces, dict.fromkeys(reviewers, ()), rng, **plan)
    state = simulation.state
    absent = rng.permutation(reviewers)[: len(reviewers) // 5].tolist()
    never_open = absent[::2]
    waiting = [state.members[name] for name in rng.permutation(reviewers) if name not in never_open]
    while waiting:
        simulation.now += SECONDS_PER_REVIEW
        reviewer = waiting[rng.integers(min(5, len(waiting)))]
        if reviewer.unfinished:
            n_shown = len(reviewer.unfinished.pieces)
            simulation.answer(reviewer.unfinished, places=list(range(1, n_shown + 1)))
        is_invited = extras and may_do_extra(state, reviewer) and can_help(state, reviewer, simulation.now)
        if count_owed(state, reviewer) or is_invited:
            simulation.deal(reviewer)
        if reviewer.id in absent or not reviewer.unfinished:
            waiting = [member for member in waiting if member is not reviewer]
    return int(state.n_answers.min())


def absent(_: Path) -> None:
    """Print how far the worst piece falls short of the plan when a fifth of the reviewers never answer."""
    designs = [
        *((n_pieces, 0, "rubric", reviews) for n_pieces in (30, 200) for reviews in (2, 3, 4, 5, 8)),
        (30, 0, "rank", 4),
        (200, 0, "rank", 5),
        (30, 10, "rubric", 3),
        (30, 0, "pairs", 10),
        (30, 5, "pairs", 20),
    ]
    rows = []
    for design in designs:
        reviews = design[-1]
        shortfalls = [
            max(reviews - fewest_reviews(*design, seed, extras=extras) for seed in range(20))
            for extras in (True, False)
        ]
        rows.append([*design, *shortfalls])
    header = ["Pieces", "Judges", "Kind", "Plan", "Worst shortfall", "If nobody takes the extra that is offered"]
    print_table("A fifth of the reviewers never answer: the worst of 20 simulated rounds", header, rows)
    if max(row[-2] for row in rows) > 1:
        raise SystemExit("A piece ended more than one review short of the plan.")


def split_panel(scores: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.Series, pd.DataFrame]:
    """Return the reviewers' scores out of 100 by rater and item, and by item the others' mean and its variance."""
    lowest, highest = scores["score"].agg(["min", "max"])
    scores = scores.assign(score=100 * (scores["score"] - lowest) / (highest - lowest))
    raters = rng.permutation(np.sort(scores["rater"].unique()))
    is_reviewer = scores["rater"].isin(raters[: round(REVIEWING_SHARE * len(raters))])
    n_reviews = is_reviewer.groupby(scores["item"]).transform("sum")
    n_others = (~is_reviewer).groupby(scores["item"]).transform("sum")
    is_usable = (n_reviews >= MOST_EVEN_REVIEWS) & (n_others >= 3)

    by_item = scores[is_usable & ~is_reviewer].groupby("item")["score"]
    count = by_item.size()
    squares = by_item.var(ddof=0) * count
    variance = (squares + PRIOR_SCORES * squares.sum() / (count - 1).sum()) / (count - 1 + PRIOR_SCORES) / count
    truth = pd.DataFrame({"truth": by_item.mean(), "variance": variance})
    return scores[is_usable & is_reviewer].set_index(["rater", "item"])["score"], truth


def replay(scores: pd.Series, reviews: int, cutoff: float | None, rng: np.random.Generator) -> pd.DataFrame:
    """Let a panel's raters ask for work in random order, until there are `reviews` a piece. Return the items."""
    pieces = set(scores.index.get_level_values("item"))
    barred = {rater: pieces - set(own.index.get_level_values("item")) for rater, own in scores.groupby("rater")}
    simulation = Simulation(sorted(pieces), barred, rng, kind="rubric", reviews=reviews, cutoff=cutoff)
    state = simulation.state
    score_of = scores.to_dict()
    reviewers = state.present("reviewer")
    for n_dealt in range(reviews * len(pieces)):
        if cutoff is not None and n_dealt >= 2 * len(pieces) and n_dealt % (len(pieces) // FITS) == 0:
            simulation.refit()
        # A rater asks more often the more of the work they rated, as in the panel itself.
        n_available = np.array([available_pieces(state, reviewer).sum() for reviewer in reviewers])
        reviewer = reviewers[rng.choice(len(reviewers), p=n_available / n_available.sum())]
        review = simulation.deal(reviewer)
        simulation.answer(review, scores=[score_of[reviewer.id, review.pieces[0].id]])
    return simulation.refit().set_index("item")


def measure_panel(folder: Path, draws: int = DRAWS) -> list[float]:
    """Return the share of the work on the wrong side with three reviews by doubt, and with three to five evenly.

    The last figure is how often the intervals of the first design hold the truth, allowing for the truth's own error.
    """
    figures = []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        scores, truth = split_panel(pd.read_csv(folder / "scores.csv"), rng)
        even = [replay(scores, reviews, None, rng) for reviews in (3, 4, 5)]
        # The cutoffs come from the reviewers' scores, and are nudged so that no mean lies exactly on one.
        for cutoff in scores.groupby("item").mean().quantile(CUTOFF_QUANTILES) + 0.01:
            by_doubt = replay(scores, 3, cutoff, rng).loc[truth.index]
            passes = truth["truth"] >= cutoff
            wrong = [((items["score"][truth.index] >= cutoff) != passes).mean() for items in (by_doubt, *even)]
            miss = truth["truth"] - by_doubt["score"]
            half_width = np.where(miss > 0, by_doubt["high"] - by_doubt["score"], by_doubt["score"] - by_doubt["low"])
            holds = miss**2 <= half_width**2 + Z_95**2 * truth["variance"]
            figures.append([*wrong, holds.mean()])
    return np.mean(figures, axis=0).tolist()


def cutoff(data: Path) -> None:
    """Print how much work ends on the wrong side of a pass mark, on real panels."""
    by_panel = {name: measure_panel(data / "score-sets" / name) for name in PANELS}
    held_out = [figures for name, figures in by_panel.items() if name in HELD_OUT]
    pooled = np.mean(list(by_panel.values()), axis=0).tolist()
    rows = [[name + "*" * (name in HELD_OUT), *figures] for name, figures in by_panel.items()]
    rows += [["Mean", *pooled], ["Mean of the held-out*", *np.mean(held_out, axis=0).tolist()]]
    header = ["Panel", "Three by doubt", "Three evenly", "Four", "Five", "Intervals cover"]
    print_table("The share of the work on the wrong side of a cutoff", header, rows)
    if pooled[0] > pooled[2] or pooled[4] < 0.9:
        raise SystemExit("Three reviews by doubt must be as good as four spread evenly, and intervals must cover 90%.")


def deal_pairs(truth: pd.Series, comparisons: int, rng: np.random.Generator) -> pd.DataFrame:
    """Let ten judges ask for pairs in random order until their shares are done, and return the items."""
    judges = dict.fromkeys((f"j{number}" for number in range(10)), ())
    simulation = Simulation(truth.index, judges, rng, kind="pairs", reviews=comparisons, pieces_per_review=2)
    state = simulation.state
    fit_every = len(truth) * comparisons // 2 // (2 * FITS)
    while owing := [judge for judge in state.present("reviewer") if count_owed(state, judge)]:
        review = simulation.deal(owing[rng.integers(len(owing))])
        left, right = (truth[piece.id] for piece in review.pieces)
        simulation.answer(review, places=[1, 2] if rng.random() < expit(left - right) else [2, 1])
        if review.id % fit_every == 0:
            simulation.refit()
    return simulation.refit()


def compare_pair_designs(sd: float, seed: int) -> list[float]:
    """Return Kendall's tau with 15 comparisons a piece as dealt, by `--next-pairs` and at random, and the coverage."""
    rng = np.random.default_rng(seed)
    truth = true_scores(60, sd, rng)
    random_votes = random_rounds(truth, 15, rng)
    votes = random_votes[:120]
    for count in (90, 90, 90, 60):
        votes = pd.concat([votes, judged(peerrank.grade(votes, next_pairs=count, seed=seed).next_pairs, truth, rng)])
    dealt = deal_pairs(truth, 15, rng)
    rivals = [peerrank.grade(table, intervals=False).items for table in (votes, random_votes)]
    return [
        *(tau(items, truth) for items in (dealt, *rivals)),
        covered(dealt, (truth - truth.mean()) / truth.std(ddof=0)),
    ]


def pairs(_: Path, seeds: int = 40) -> None:
    """Print the accuracy of the pairs that a round deals, beside that of `--next-pairs` and of random pairs."""
    rows = []
    for sd in (2, 1):
        studies = np.array([compare_pair_designs(sd, seed) for seed in range(seeds)])
        gap = studies[:, 0] - studies[:, 1]
        rows.append([sd, *studies.mean(axis=0).tolist(), float(gap.std(ddof=1) / np.sqrt(seeds))])
    header = ["SD", "Tau, dealt", "`--next-pairs`", "Random", "Intervals cover", "Standard error of the first gap"]
    print_table("60 simulated pieces, 15 comparisons each", header, rows)
    if any(dealt < by_next_pairs - 2 * se for _, dealt, by_next_pairs, _, _, se in rows):
        raise SystemExit("The dealt pairs lose some of the gain of --next-pairs.")


PARTS: dict[str, Callable[[Path], None]] = {"absent": absent, "cutoff": cutoff, "pairs": pairs}

if __name__ == "__main__":
    run_parts(__doc__, PARTS)
