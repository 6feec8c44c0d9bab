"""Dawid-Skene with hidden subtypes of each class, after EBCC (Li, Rubinstein and Cohn, ICML 2019).

An item has a true label and a subtype, and each rater has a confusion row for each subtype. So the items of a class
that mislead the same raters can form a subtype, where Dawid-Skene would move them to another class. The paper fits
about ten subtypes by variational Bayes from random starts. Here three are fitted by EM with Dirichlet pseudo-counts,
and start as the clear, middling and disputed items, which makes the fit deterministic.
"""

import numpy as np

from peerrank.aggregation.dawid_skene import PRIOR_SKILL
from peerrank.aggregation.posterior import Confusion, Logits, PosteriorFit
from peerrank.aggregation.votes import vote_shares
from peerrank.data.ids import compact
from peerrank.data.ratings import Ratings
from peerrank.progress import report
from peerrank.stats.arrays import Bools, Floats, Ints

_START_SHARES, _START_WIDTH = np.array([1.0, 0.7, 0.4]), 0.3
"""The share of the vote that an item of each subtype starts near."""
_SUBTYPE_PRIOR = 0.03
_PREVALENCE_PRIOR = 100.0
"""Items' worth of the vote's class shares. Without it a small set can drift until one class takes the rest's items."""


def informative_items(ratings: Ratings, gold: Ints | None) -> Bools:
    """The items that can show a rater to be wrong: those with a second judgement, or a known answer."""
    return (ratings.item_reviews > 1) | (False if gold is None else gold >= 0)


def subtypes(
    ratings: Ratings,
    *,
    gold: Ints | None = None,
    rater_weight: Floats | None = None,
    max_iter: int = 100,
    tol: float = 0.01,
) -> PosteriorFit:
    """Stops when under 1 item in 1,000 has a probability that moves by `tol`. Memory is judgements times labels."""
    from scipy.sparse import csr_array
    from scipy.special import logsumexp, softmax

    labels, items = ratings.values, ratings.items
    use, uses = compact(ratings.rater * labels + ratings.code, ratings.raters * labels)
    rater, given = np.divmod(uses, labels)
    informative = informative_items(ratings, gold)
    weight = np.ones(len(ratings)) if rater_weight is None else rater_weight[ratings.rater]
    evidence = csr_array((weight, (ratings.item, use)), shape=(items, len(uses)))
    tally = csr_array((informative[ratings.item] * 1.0, (use, ratings.item)), shape=(len(uses), items))
    by_rater = csr_array((np.ones(len(uses)), (rater, np.arange(len(uses)))), shape=(ratings.raters, len(uses)))

    # The axes are (label, subtype, item) and (use, label, subtype), where a use is a rater and a label that they gave.
    votes, proba = vote_shares(ratings, rater_weight, gold), np.zeros((labels, items))
    proba[votes.code, votes.item] = votes.share
    posterior = proba[:, None] * softmax(-(((proba[:, None] - _START_SHARES[:, None]) / _START_WIDTH) ** 2), axis=1)
    prevalence_prior = _PREVALENCE_PRIOR * proba.mean(axis=1) + 1
    # As firm as the paper's prior of 4 on the diagonal and 1 off it, but as accurate for any number of labels.
    strength = labels + 3
    row_prior = strength * (PRIOR_SKILL * (given[:, None] == np.arange(labels)) + (1 - PRIOR_SKILL) / labels)
    barred = np.zeros((labels, items), dtype=bool) if gold is None else (gold >= 0) & (gold != np.c_[:labels])
    barred_label, barred_item = np.nonzero(barred)

    n_iter, change = 0, np.inf
    while n_iter < max_iter and change >= tol:
        report("Fitting the consensus", n_iter)
        counts = tally @ posterior.reshape(-1, items).T
        totals = (by_rater @ counts)[rater].reshape(len(uses), labels, -1)
        confusion = (counts.reshape(totals.shape) + row_prior[:, :, None]) / (totals + strength)
        mass = posterior @ informative.astype(np.float64) + _SUBTYPE_PRIOR
        mix = mass / mass.sum(axis=1, keepdims=True)

        joint = np.ascontiguousarray((evidence @ np.log(confusion).reshape(len(uses), -1)).T).reshape(posterior.shape)
        joint += np.log(mix * (mass.sum(axis=1) + prevalence_prior)[:, None])[:, :, None]
        joint[barred_label, :, barred_item] = -np.inf
        posterior = softmax(joint, axis=(0, 1))
        earlier, proba = proba, posterior.sum(axis=1)
        n_iter, change = n_iter + 1, np.quantile(np.abs(proba - earlier).max(axis=0), 0.999)

    item, code = np.divmod(np.arange(items * labels), labels)
    logits = Logits(item, code, logsumexp(joint, axis=1).T.ravel(), labels)
    cell, true = np.divmod(np.arange(len(uses) * labels), labels)
    return PosteriorFit(
        proba=logits.softmax(),
        logits=logits,
        confusion=Confusion(rater[cell], true, given[cell], (confusion * mix).sum(axis=2).ravel()),
        n_iter=n_iter,
        converged=bool(change < tol),
    )
