"""A simulated term: a Canvas gradebook, peer reviews by rubric, a team project, and the truth behind them.

`python -m bench.simulate_term examples/course` writes the example's data.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

KINDS = ("careful", "harsh", "full marks", "class mean", "random")
RUBRIC = {"Argument": (10, 2), "Evidence": (10, 2), "Structure": (5, 1), "Style": (5, 1)}


class Reviewers(NamedTuple):
    kind: np.ndarray
    bias: np.ndarray
    noise: np.ndarray
    floor: float
    """The least share of the scale that a random rater gives."""


class Round(NamedTuple):
    item: np.ndarray
    rater: np.ndarray
    scores: np.ndarray
    """Reviews x criteria, in whole points."""
    quality: np.ndarray
    """By item and criterion, from 0 to 1."""


def reviewers(
    rng: np.random.Generator,
    size: int,
    bias: float = 0.06,
    noise: float = 0.09,
    careless: float = 0.2,
    floor: float = 0.3,
) -> Reviewers:
    """A tenth are harsh by a fifth of the scale, and careful all the same."""
    kind = rng.choice(KINDS, size, p=[0.9 - careless, 0.1, careless / 4, careless / 4, careless / 2])
    return Reviewers(
        kind, rng.normal(0, bias, size) - 0.2 * (kind == "harsh"), noise * rng.lognormal(0, 0.3, size), floor
    )


def reviews(
    rng: np.random.Generator, people: Reviewers, each: int, maxima: list[int], ability: np.ndarray | float = 0
) -> Round:
    """Everyone reviews `each` others. Half of a reviewer's noise is common to the criteria."""
    size, criteria = len(people.kind), len(maxima)
    overall = 0.7 + ability + rng.normal(0, 0.13 if np.isscalar(ability) else 0.08, size)
    quality = np.clip(overall[:, None] + rng.normal(0, 0.07 * (criteria > 1), (size, criteria)), 0, 1)
    order, steps = rng.permutation(size), rng.choice(np.arange(1, size), each, replace=False)
    rater, item = np.repeat(order, each), order[(np.arange(size)[:, None] + steps).ravel() % size]
    error = (rng.normal(size=(len(item), 1)) + rng.normal(size=(len(item), criteria))) / np.sqrt(2)
    seen = quality[item] + people.bias[rater, None] + people.noise[rater, None] * error
    kind = people.kind[rater, None]
    seen = np.select([kind == name for name in KINDS[2:]], [1, 0.7, rng.uniform(people.floor, 1, seen.shape)], seen)
    return Round(item, rater, (np.clip(seen, 0, 1) * maxima).round(), quality)


def write_term(folder: Path, students: int, essays: int, seed: int = 0) -> list[Round]:
    """Every file of a term but its course file. A few reviews are late or not done, and one essay is not handed in."""
    rng = np.random.default_rng(seed)
    people, ability = reviewers(rng, students), rng.normal(0, 0.1, students)
    ids = np.array([f"s{number:0{len(str(students))}}" for number in range(1, students + 1)])
    maxima, weights = zip(*RUBRIC.values(), strict=True)

    def write(name: str, columns: dict | pd.DataFrame) -> None:
        pd.DataFrame(columns).to_csv(folder / name, index=False, lineterminator="\n")

    roster = {"Student": [f"Student {name[1:]}" for name in ids], "ID": 7001 + np.arange(students)}
    roster |= {"SIS User ID": 2030001 + np.arange(students), "SIS Login ID": ids, "Section": "Writing 101"}
    points = {f"Essay {number} ({4410 + number})": "50.00" for number in range(1, essays + 1)}
    points |= {"Project (4450)": "100.00", "Current Score": "(read only)"}
    above = dict.fromkeys(roster, "") | {"Student": "    Points Possible"} | points
    write("gradebook-export.csv", pd.concat([pd.DataFrame([above]), pd.DataFrame(roster)]))
    write("rubric.csv", {"criterion": list(RUBRIC), "max": maxima, "weight": weights})

    rounds = [reviews(rng, people, 4, list(maxima), ability) for _ in range(essays)]
    for number, one in enumerate(rounds, 1):
        write(f"plan{number}.csv", {"rater": ids[one.rater], "item": ids[one.item]})
        minutes = rng.normal(-1500, 900, students)[one.rater] + rng.uniform(0, 60, len(one.rater))
        time = pd.Timestamp(deadline(number)) + pd.to_timedelta(minutes.round(), unit="m")
        table = pd.DataFrame({"Submitted": time, "Reviewer": ids[one.rater], "Submission": ids[one.item]})
        table[list(RUBRIC)] = one.scores.astype(int)
        done = (rng.random(len(table)) > 0.03) & ((one.item != 6) | (number != 2))
        write(f"essay{number}.csv", table[done].sort_values("Submitted", kind="stable"))

    team, effort = rng.permutation(students) // 4, np.where(rng.random(students) < 0.1, 1.5, 4)
    rater, ratee = np.nonzero((team[:, None] == team) & (rng.random((students, 1)) > 0.06))
    rating = np.where(rater == ratee, 4.3, effort[ratee]) + rng.normal(0, 0.4, len(rater))
    ratings = {"team": [f"Team {one + 1}" for one in team[rater]], "rater": ids[rater], "reviewee": ids[ratee]}
    write("team-ratings.csv", pd.DataFrame(ratings | {"score": rating.round().clip(1, 5).astype(int)}))
    teams = [f"Team {one + 1}" for one in np.unique(team)]
    write("team-marks.csv", {"group": teams, "grade": rng.integers(58, 92, len(teams))})
    return rounds


def deadline(essay: int) -> str:
    return (pd.Timestamp("2030-02-01 17:00") + pd.Timedelta(weeks=2 * essay)).isoformat()


if __name__ == "__main__":
    write_term(Path(sys.argv[1]), students=28, essays=2)
