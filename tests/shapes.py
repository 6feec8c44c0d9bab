"""Simulated judgements of many shapes, and the `grade` and `agree` commands that read them."""

import json
import random
from dataclasses import dataclass

import pandas as pd

KINDS = {
    "grade": ("scores", "rubric", "rankings", "pairs"),
    "agree": ("scores", "labels", "sets", "spans", "text"),
}
PATTERNS = ("honest", "random", "constant", "unanimous", "each rater constant", "opposed")
# Each is the lowest score, the step, and the number of steps.
SCALES = ((0, 1, 1), (1, 1, 4), (0, 1, 10), (0, 0.25, 400), (-3, 1, 6), (0, 1e-6, 10), (1e6, 1e6, 10))

# The files that these options name are written beside the judgements.
GRADE_OPTIONS = [
    "--top 3",
    "--regrade 5",
    "--no-reliability",
    "--no-intervals",
    "--curve 70,10",
    "--cutoff 3",
    "--feedback",
    "--gold gold.csv",
    "--roster roster.csv",
    "--json",
    *(f"--method {method}" for method in ("mal", "mals", "bt", "thur", "pl")),
]
AGREE_OPTIONS = [
    "--gold gold.csv",
    "--no-raters",
    "--no-intervals",
    "--pair s0,s1",
    "--model-raters s0",
    "--relabel 5",
    "--margin 0.1",
    "--methods",
    "--by batch",
    "--json",
    *(f"--consensus {consensus}" for consensus in ("dawid_skene", "majority", "none")),
]
OPTIONS_OF_KIND = {
    ("grade", "scores"): ["--criteria sum", "--use order", "--lower-is-better", "--method scavg", "--method ncs"],
    ("grade", "pairs"): ["--elo", "--next-pairs 5"],
    ("agree", "scores"): [f"--level {level}" for level in ("nominal", "ordinal", "interval", "ratio")],
    ("agree", "text"): ["--soft jaccard", "--soft exact,levenshtein"],
}


@dataclass(frozen=True)
class Shape:
    """A command and the form of its input. The defaults are a small, ordinary class."""

    command: str
    kind: str
    questions: int = 1
    tasks: int = 1
    items: int = 8
    raters: int = 8
    reviews: int = 3
    """Of each item, as far as there are raters."""
    pattern: str = "honest"
    scale: tuple[float, float, int] = (0, 1, 10)
    missing: float = 0
    """The chance that a judgement is left out."""
    uneven: bool = False
    """Whether tasks differ in their number of items, and items in their number of reviews."""
    options: tuple[str, ...] = ()
    seed: int = 0


def random_shape(seed):
    """Draw a shape. Small counts are the likeliest, and many questions come with few tasks, to keep it quick."""
    rng = random.Random(seed)
    command = rng.choice(list(KINDS))
    kind = rng.choice(KINDS[command])
    questions = rng.choice([1, 1, 1, 2, 3, rng.randint(4, 12), rng.randint(1, 60)])
    tasks = rng.choice([1, 1, 2, 3, rng.randint(1, 1 + 49 // questions)])
    options = (GRADE_OPTIONS if command == "grade" else AGREE_OPTIONS) + OPTIONS_OF_KIND.get((command, kind), [])
    return Shape(
        command,
        kind,
        questions=questions,
        tasks=tasks,
        items=rng.choice([1, 2, 3, 5, 12, 40]),
        raters=rng.choice([1, 2, 3, 5, 12, 40]),
        reviews=rng.choice([1, 2, 3, 3, 12]),
        pattern=rng.choice(PATTERNS),
        scale=rng.choice(SCALES),
        missing=rng.choice([0, 0, 0.1, 0.6]),
        uneven=rng.random() < 0.3,
        options=tuple(rng.sample(options, rng.choice([0, 0, 1, 1, 2, 3]))),
        seed=seed,
    )


def write_input(shape, folder):
    """Write the files of a shape into `folder`, and return the arguments that run its command there."""
    judgements = simulate_levels(shape)
    if shape.kind == "pairs":
        table = as_pairs(judgements)
        reading = ["--sides", "left,right"]
    else:
        table = judgements.drop(columns="level").assign(value=as_values(judgements, shape))
        kind = "scores" if shape.kind == "rubric" else shape.kind
        reading = ["--item", "item", "--kind", kind]
    table.to_csv(folder / "judgements.csv", index=False)

    # Staff give ranked items a score, not a rank.
    answers = judgements["level"] if shape.kind in ("rankings", "pairs") else table["value"]
    item_columns = ["task", "item", "question"]
    gold = judgements[item_columns].assign(value=answers).drop_duplicates(item_columns)
    gold[::3].to_csv(folder / "gold.csv", index=False)

    students = [f"s{number}" for number in range(max(shape.raters, shape.items))]
    pd.DataFrame({"student": students}).to_csv(folder / "roster.csv", index=False)

    if shape.kind == "rubric":
        lowest, step, steps = shape.scale
        rubric = pd.DataFrame({"criterion": judgements["question"].unique(), "max": lowest + step * steps})
        rubric.to_csv(folder / "rubric.csv", index=False)
        reading += ["--rubric", "rubric.csv"]
    columns = ["--task", "task", "--rater", "rater", "--question", "question"]
    return [shape.command, "judgements.csv", *columns, *reading, *" ".join(shape.options).split()]


def simulate_levels(shape):
    """Simulate a row a judgement. Its `level` is a whole number of steps up the scale."""
    rng = random.Random(shape.seed)
    steps = shape.scale[2]
    rows = []
    for task in range(shape.tasks):
        for item in range(rng.randint(1, shape.items) if shape.uneven else shape.items):
            quality = rng.randint(0, steps)
            reviews = rng.randint(1, shape.reviews) if shape.uneven else shape.reviews
            for turn in range(min(reviews, shape.raters)):
                rater = (item + turn + 1) % shape.raters
                for question in range(shape.questions):
                    level = {
                        "honest": min(max(round(rng.gauss(quality, steps / 8)), 0), steps),
                        "random": rng.randint(0, steps),
                        "constant": steps,
                        "unanimous": quality,
                        "each rater constant": rater % (steps + 1),
                        "opposed": steps - quality if rater % 2 else quality,
                    }[shape.pattern]
                    if rng.random() >= shape.missing:
                        rows.append((f"week {task}", f"s{rater}", f"s{item}", f"q{question}", f"b{item % 3}", level))
    return pd.DataFrame(rows, columns=["task", "rater", "item", "question", "batch", "level"])


def as_values(judgements, shape):
    """Express each level as a cell of the shape's kind."""
    levels = judgements["level"]
    if shape.kind == "rankings":
        return levels.groupby([judgements[key] for key in ("task", "rater", "question")]).rank("min", ascending=False)
    lowest, step, _ = shape.scale
    cell = {
        "scores": lambda level: lowest + step * level,
        "rubric": lambda level: lowest + step * level,
        "labels": lambda level: f"class {level}",
        "sets": lambda level: json.dumps([f"tag {bit}" for bit in range(4) if level >> bit & 1]),
        "spans": lambda level: json.dumps([[level, level + 3, f"tag {level % 2}"]] if level else []),
        "text": lambda level: f"about {level} of them",
    }[shape.kind]
    return levels.map(cell)


def as_pairs(judgements):
    """Compare each item that a rater judged with the next one that they judged."""
    following = judgements.groupby(["task", "rater", "question"])[["item", "level"]].shift(-1)
    pairs = judgements[["task", "rater", "question"]].assign(left=judgements["item"], right=following["item"])
    pairs["winner"] = "tie"
    pairs.loc[judgements["level"] > following["level"], "winner"] = "left"
    pairs.loc[judgements["level"] < following["level"], "winner"] = "right"
    return pairs.dropna()
