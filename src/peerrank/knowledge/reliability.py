"""How often each extractor takes the right side, estimated without any truth.

A question has two sides: the two triples of a conflict, or a triple that several extractors state and its unstated
opposite. Each extractor picks the right side with its own probability (the one-coin form of Dawid and Skene 1979),
fitted by EM. Stated confidence plays no part, so that it can be held against the result.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from peerrank.aggregation.votes import MIN_TO_FLAG, vote_weights
from peerrank.data.ratings import divided, median, sums
from peerrank.knowledge.merge import Merged
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by
from peerrank.stats.proportion import proportion

_PRIOR_ACCURACY, _PRIOR_ANSWERS = 0.8, 4.0
_OVERCONFIDENT_BY = 0.1
# Among more extractors than this, the errors in the others' accuracies average out.
_MAX_JOINTLY = 200


def extractor_table(
    merged: Merged, conflicts: pd.DataFrame, opposable: Collection[str], raters: list[str], interval: float
) -> pd.DataFrame:
    """The columns of `raters.csv`. `opposable` are the relations that have an opposite."""
    stated = merged.instances[~merged.instances["old"]].drop_duplicates(["triple", "rater"])
    stated = stated[["triple", "stated"]].assign(rater=pd.Index(raters).get_indexer(stated["rater"]))
    answers = _answers(stated, conflicts, np.flatnonzero(merged.triples["relation"].isin(opposable)))
    rater, size = answers["rater"].to_numpy(), len(raters)
    checked = np.bincount(rater, minlength=size)
    question, side = pd.factorize(answers["question"])[0], answers["side"].to_numpy()
    right, log_odds = one_coin_em(question, rater, side, size)
    accuracy = divided(right, checked)
    effective = _effective_answers(question, rater, side, log_odds, _with_prior(right, checked))
    bounds = np.array([proportion(share * n, n, interval)[1:] for share, n in zip(accuracy, effective, strict=True)])
    table = pd.DataFrame({"rater": raters, "reliability": accuracy})
    table[["low", "high"]] = np.where(checked[:, None] > 0, bounds, np.nan)
    table["measure"] = "accuracy"
    table["weight"] = vote_weights(2 * accuracy - 1, checked)
    table["reviews"] = np.bincount(stated["rater"], minlength=size)
    confidence = mean_by(stated["rater"].to_numpy(), stated["stated"].to_numpy(), size)
    table["flag"] = _flags(table["high"].to_numpy(), confidence, checked, median(accuracy, checked))
    return table.assign(checked=checked, confidence=confidence)


def _answers(stated: pd.DataFrame, conflicts: pd.DataFrame, opposable: Ints) -> pd.DataFrame:
    """The `side`, 1 or -1, that each rater took on each question that at least two of them answered."""
    real = conflicts[~conflicts["apart"]]
    unopposed = np.setdiff1d(opposable, real[["first", "second"]])
    sides = pd.DataFrame(
        {
            "triple": np.concatenate([real["first"], real["second"], unopposed]),
            "question": np.concatenate([real.index, real.index, len(conflicts) + unopposed]),
            "side": np.repeat([1.0, -1.0, 1.0], [len(real), len(real), len(unopposed)]),
        }
    )
    # An extractor that states both sides has taken neither.
    answers = stated.merge(sides, on="triple").drop_duplicates(["question", "rater"], keep=False)
    return answers[answers.duplicated("question", keep=False)]


def one_coin_em(
    question: Ints, rater: Ints, side: Floats, raters: int, *, max_iter: int = 500, tol: float = 1e-7
) -> tuple[Floats, Floats]:
    """Each rater's expected number of right answers, and each question's log-odds for side 1."""
    answered = np.bincount(rater, minlength=raters)
    accuracy = np.full(raters, _PRIOR_ACCURACY)
    for _ in range(max_iter):
        log_odds = sums(question, side * np.log(accuracy / (1 - accuracy))[rater])
        right = sums(rater, (1 + np.tanh(side * log_odds[question] / 2)) / 2, raters)
        before, accuracy = accuracy, _with_prior(right, answered)
        if np.abs(accuracy - before).max() < tol:
            break
    return right, log_odds


def _with_prior(right: Floats, answered: Ints) -> Floats:
    return (right + _PRIOR_ACCURACY * _PRIOR_ANSWERS) / (answered + _PRIOR_ANSWERS)


def _effective_answers(question: Ints, rater: Ints, side: Floats, log_odds: Floats, accuracy: Floats) -> Floats:
    """How many answers checked against the truth would tell as much of each rater, by Louis's (1982) information."""
    from scipy.sparse import csr_array

    answered, variance = np.bincount(rater, minlength=len(accuracy)), accuracy * (1 - accuracy)
    posterior_sd = side * np.sqrt(1 - np.tanh(log_odds / 2) ** 2)[question] / 2
    complete = (answered + _PRIOR_ANSWERS) * variance
    if len(accuracy) > _MAX_JOINTLY:
        information = complete - sums(rater, posterior_sd**2, len(accuracy))
    else:
        missing = csr_array((posterior_sd, (question, rater)), shape=(len(log_odds), len(accuracy)))
        information = 1 / np.linalg.pinv(np.diag(complete) - (missing.T @ missing).toarray()).diagonal()
    return np.clip(information / variance - _PRIOR_ANSWERS, np.minimum(answered, 1), answered)


def _flags(high: Floats, confidence: Floats, checked: Ints, typical: float) -> list[str]:
    """Each rests on the top of the interval, so that a run of bad luck does not earn one."""
    unreliable = high - 0.5 < (typical - 0.5) / 2
    overconfident = confidence > high + _OVERCONFIDENT_BY
    cases = {
        "too few shared triples to tell": checked < MIN_TO_FLAG,
        "unreliable, overconfident": unreliable & overconfident,
        "unreliable": unreliable,
        "overconfident": overconfident,
    }
    return list(np.select(list(cases.values()), list(cases), "").tolist())
