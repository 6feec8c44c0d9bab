"""A correct program that passes each kind of value. It must both pass mypy and run, beside a copy of examples/."""

import bz2
import io
from pathlib import Path
from typing import assert_type

import numpy as np
import pandas as pd
import polars as pl

import peerrank
from peerrank import GradeResult, Triangle, read

REVIEWS = "examples/class/reviews.csv"
LABELS = "examples/tickets/labels.csv"
frame = pd.read_csv(REVIEWS)
content = Path(REVIEWS).read_bytes()
assert_type(peerrank.__version__, str)

# Each kind of data.
read(data=Path(REVIEWS))
read([REVIEWS])
read(frame)
read(pl.read_csv(REVIEWS))
read(frame.to_dict("records"))
read(("reviews.csv", content))
read(io.StringIO(content.decode()))
read(bz2.BZ2File(io.BytesIO(bz2.compress(content))))
read(np.array([[1, 2], [3, 3], [5, 4]]), layout="rater-columns")
judgements = read(REVIEWS)

# One value or several, in any container.
read(REVIEWS, value="score", scale="0,10", missing="n/a,-", format="CSV")
read(REVIEWS, value=["score"], scale=[0, 10], missing=[-99, "n/a"], format=judgements.format)
read(REVIEWS, value=("score",), scale=np.array([0, 10]), missing={"n/a"}, item=[2], rater=1)
read(REVIEWS, value=None, scale=None, lower_is_better=None, unranked=None)


def count_steps(stage: str, done: int, total: int | None) -> int:
    return done


result = peerrank.grade(data=judgements, top=np.int64(3), cutoff=5, progress=count_steps)
assert_type(result, GradeResult)
peerrank.grade(REVIEWS, method="SCAVG", reliability=np.False_, curve=(70, 10), gold=False)
peerrank.grade(REVIEWS, cutoff={"A": 8, "B": 6}, gold={"essay-01": 8}, reliability_from=result)
peerrank.grade(REVIEWS, cutoff=["A=8", "F"], gold=pd.Series({"essay-01": 8}), roster=Path("examples/class/roster.csv"))
peerrank.grade("examples/pairs/arena.csv", covariate=("length_a", "length_b"), reliability=False)
peerrank.grade("examples/pairs/arena.csv", covariate=[("length_a", "length_b")], reliability=False)

names = ["krippendorff_alpha"]
agreed = peerrank.agree(LABELS, coefficients=names, consensus=None, pair="ana,ben", raters=False)
peerrank.agree(LABELS, coefficients="krippendorff_alpha", consensus="none", pair=("ana", "ben"), raters=False)
peerrank.agree("examples/free-text/symptoms.csv", soft="exact,indel", raters=False)
peerrank.agree("examples/free-text/symptoms.csv", soft=["exact", lambda a, b: a[0] == b[0]], raters=False)

peerrank.assign("examples/assign/roster.csv", 3)
peerrank.assign(roster=pd.read_csv("examples/assign/roster.csv"), reviews=3, group="none")
term = peerrank.course(file=Path("examples/course/course.toml"), pages=False)
peerrank.grade(REVIEWS, reliability_from=term)
peerrank.triples(["examples/triples/alpha.json", Path("examples/triples/gamma.csv")], symmetric="binds")
peerrank.triples({"alpha": [("Tavrine", "treats", "Harlow fever")]}, weights=[1, 1, 1], soft="indel")

with Triangle.init(work=None, data=read(LABELS), pool=[], reviewer="ana") as job:
    assert_type(job, Triangle)
    job.adjust(budget=0.05, audit=5)
    for warning in job.queue(Path("sheets"), ["ana", "ben"], limit=1).warnings:
        assert_type(warning.code, str)
    assert_type(job.run(lambda case: None).effort, float)

# What the results hold.
assert_type(result.items, pd.DataFrame)
assert_type(result.raters, pd.DataFrame)
print(agreed.cross_table.head(), result.gradebook is None)
assert_type([warning.code for warning in result.warnings], list[str])
assert_type(agreed.save(Path("out")), list[Path])
