"""Friends who mark each other up, reviewers' confidence, and the chances of bands, all in simulated classes."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import peerrank
from bench.measure import print_table, run_parts
from bench.simulate import simulate_class
from peerrank.grading.friends import find_friends

CLASSES = 60


def class_with_friends(
    seed: int, pairs: int = 5, meetings: int = 3, reviews: int = 4, careless: float = 0.0
) -> tuple[pd.DataFrame, set[frozenset[str]]]:
    """100 students and three assignments marked 0 to 10, with a noise of 1. Friends add 2.5, in `meetings` of them."""
    rng = np.random.default_rng(seed)
    ability, bias, guesses = rng.normal(6, 1.2, 100), rng.normal(0, 0.6, 100), rng.random(100) < careless
    tables = []
    for task in range(3):
        seats = rng.permutation(100)
        rater = np.repeat(np.arange(100), reviews)
        author = seats[(np.argsort(seats)[rater] + np.tile(np.arange(1, reviews + 1), 100)) % 100]
        if task < meetings:
            author[: 2 * pairs * reviews : reviews] = np.arange(2 * pairs) ^ 1
        score = (ability + rng.normal(0, 0.9, 100))[author] + bias[rater] + rng.normal(size=len(rater))
        score += 2.5 * ((rater < 2 * pairs) & (author == rater ^ 1))
        score = np.where(guesses[rater] & (rater >= 2 * pairs), rng.uniform(2, 10, len(rater)), score)
        names = {role: [f"s{number}" for number in who] for role, who in (("rater", rater), ("author", author))}
        tables.append(pd.DataFrame({"task": f"a{task}", **names, "item": author, "score": score.clip(0, 10).round()}))
    table = pd.concat(tables).drop_duplicates(["task", "rater", "item"])
    return table, {frozenset((f"s{2 * pair}", f"s{2 * pair + 1}")) for pair in range(pairs)}


def named_pairs(table: pd.DataFrame) -> set[frozenset[str]]:
    judgements = peerrank.read(table)
    found = find_friends(judgements.questions[0], judgements.authors)
    return set(map(frozenset, zip(found["rater"], found["friend"], strict=True)))


def friends(_: Path) -> None:
    def row(name: str, **design: Any) -> list[Any]:
        classes = [class_with_friends(seed, **design) for seed in range(CLASSES)]
        found = [(named_pairs(table), true) for table, true in classes]
        named, true = (sum(map(len, sets)) for sets in zip(*((one & true, true) for one, true in found), strict=True))
        return [name, f"{named / true:.0%}" if true else "", float(np.mean([len(one - true) for one, true in found]))]

    designs: dict[str, dict[str, Any]] = {
        "Friends meet in all three assignments": {},
        "The same, 3 reviews each": {"reviews": 3},
        "The same, 10% of raters careless": {"careless": 0.1},
        "Friends meet in two": {"meetings": 2},
        "Friends meet in one": {"meetings": 1},
        "No friends": {"pairs": 0},
    }
    rows = (row(name, **design) for name, design in designs.items())
    print_table("Five pairs of friends in a class of 100", ["Class", "Named", "False pairs a class"], rows)


def papers_with_confidence(seed: int, informative: bool) -> tuple[pd.DataFrame, pd.Series]:
    """200 papers with three reviews. Where confidence is `informative`, each of its steps takes 25% off the noise."""
    rng = np.random.default_rng(seed)
    item, quality = np.repeat(np.arange(200), 3), rng.normal(5.5, 1.3, 200)
    rater, confidence = np.argsort(rng.random((200, 60)))[:, :3].ravel(), rng.integers(1, 6, 600)
    noise = 1.1 * 0.75 ** ((confidence - 3) * informative)
    score = (quality[item] + rng.normal(0, 0.5, 60)[rater] + noise * rng.normal(size=600)).round().clip(1, 10)
    table = pd.DataFrame({"rater": rater, "item": item, "score": score, "confidence": confidence})
    return table, pd.Series(quality, np.arange(200).astype(str))


def confidence(_: Path) -> None:
    def measured(table: pd.DataFrame, truth: pd.Series, **options: Any) -> tuple[float, float]:
        items = peerrank.grade(table, value="score", **options).items.set_index("item").loc[truth.index]
        return np.sqrt(np.mean((items["score"] - truth) ** 2)), truth.between(items["low"], items["high"]).mean()

    def row(informative: bool) -> list[Any]:
        classes = [papers_with_confidence(seed, informative) for seed in range(8)]
        without, given = (
            np.mean([measured(*one, confidence=name) for one in classes], 0) for name in (None, "confidence")
        )
        return ["informative" if informative else "meaningless", without[0], given[0], f"{given[1]:.0%}"]

    header = ["Confidence is", "RMSE without it", "RMSE with it", "95% intervals cover"]
    print_table("200 papers, three reviews each", header, map(row, (True, False)))


def bands(_: Path) -> None:
    course, lines = simulate_class(2000, 4), {"A": 7, "B": 5.5, "C": 4}
    items = peerrank.grade(course.scores, cutoff=lines).items
    true = pd.cut(items["item"].map(course.truth), [-99, 4, 5.5, 7, 99], right=False, labels=["below C", *"CBA"])
    by_chance = items.assign(right=items["band"] == true).groupby(pd.cut(items["p_band"], [0, 0.6, 0.75, 0.9, 1]))
    rows = ([len(own), own["p_band"].mean(), own["right"].mean()] for _, own in by_chance)
    print_table("The chance of a band, in a class of 2,000", ["Items", "Stated", "Right"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"friends": friends, "confidence": confidence, "bands": bands})
