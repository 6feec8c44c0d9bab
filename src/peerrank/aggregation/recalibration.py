"""Recalibrate a label model on known answers, by temperature scaling with a floor of errors.

A probability p becomes (1 - noise) softmax(log p / temperature) + noise / labels, which keeps the order of an item's
labels. The two are fitted to predictions of gold items that the model was not shown.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from peerrank.aggregation.posterior import HeldOut, Logits, Posterior, decide
from peerrank.data.ratings import sums
from peerrank.stats.arrays import Bools, Floats, Ints

MIN_GOLD = 50
_FOLDS = 3
_TEMPERATURES, _NOISES = 2 ** np.linspace(-1, 3, 33), np.linspace(0.0, 0.6, 61)
_LOG_TEMPERATURE_SD, _NOISE_MEAN = 0.3, 0.1
"""The priors, normal and exponential, which keep a few known answers from moving the probabilities far."""


def calibration_error(confidence: Floats, right: Bools) -> float:
    """The expected calibration error (ECE) over ten equal bins of confidence."""
    bins = np.minimum((confidence * 10).astype(np.int64), 9)
    return float(np.abs(sums(bins, right - confidence)).sum() / len(right))


def recalibrate(
    proba: Posterior, gold: Ints, labels: int, refit: Callable[[Ints], Posterior]
) -> tuple[Posterior, HeldOut]:
    """`proba` came from all of `gold`, and `refit` gives the same model's from a part of it."""
    known = np.flatnonzero(gold >= 0)
    known = known[np.argsort(gold[known], kind="stable")]
    fold = np.arange(len(known)) % _FOLDS
    right, before = np.zeros(len(known), dtype=bool), np.zeros(len(known))
    tempered = np.zeros((len(_TEMPERATURES), len(known)))
    for held in fold == np.c_[:_FOLDS]:
        hidden, shown = np.sort(known[held]), gold.copy()
        shown[hidden] = -1
        predicted, place = _of_items(refit(shown), hidden), np.searchsorted(hidden, known[held])
        decision, logits = decide(predicted), _logits(predicted, labels)
        right[held], before[held] = ((decision.code == gold[hidden]) & ~decision.tie)[place], decision.confidence[place]
        tempered[:, held] = [decide(logits.softmax(each)).confidence[place] for each in _TEMPERATURES]

    after = np.zeros(len(known))
    for held in fold == np.c_[:_FOLDS]:
        step, noise = _posterior_mode(tempered[:, ~held], right[~held], labels)
        after[held] = (1 - noise) * tempered[step, held] + noise / labels
    errors = calibration_error(after, right), calibration_error(before, right)
    held_out = HeldOut(len(known), float(right.mean()), float(after.mean()), *errors)

    step, noise = _posterior_mode(tempered, right, labels)
    share = (1 - noise) * _logits(proba, labels).softmax(_TEMPERATURES[step]).share + noise / labels
    return replace(proba, share=np.where(gold[proba.item] >= 0, proba.share, share)), held_out


def _of_items(proba: Posterior, items: Ints) -> Posterior:
    """The proba about these sorted items, numbered anew."""
    kept = np.isin(proba.item, items)
    return Posterior(np.searchsorted(items, proba.item[kept]), proba.code[kept], proba.share[kept])


def _logits(proba: Posterior, labels: int) -> Logits:
    """What an item's candidates leave of 1 goes to the other labels, if there are any."""
    rest = np.maximum(1 - sums(proba.item, proba.share), 0.0) * (np.bincount(proba.item) < labels)
    end = np.searchsorted(proba.item, np.arange(len(rest)), side="right")
    with np.errstate(divide="ignore"):
        value = np.log(np.insert(proba.share, end, rest))
    return Logits(np.insert(proba.item, end, np.arange(len(rest))), np.insert(proba.code, end, labels), value, labels)


def _posterior_mode(tempered: Floats, right: Bools, labels: int) -> tuple[int, float]:
    """The temperature's place and the noise, from each item's confidence at each temperature."""
    loss = np.add.outer((np.log(_TEMPERATURES) / _LOG_TEMPERATURE_SD) ** 2 / 2, _NOISES / _NOISE_MEAN)
    for place, noise in enumerate(_NOISES):
        confidence = (1 - noise) * tempered + noise / labels
        loss[:, place] -= np.log(np.maximum(np.where(right, confidence, 1 - confidence), 1e-12)).sum(axis=1)
    step, place = divmod(int(np.argmin(loss)), len(_NOISES))
    return step, float(_NOISES[place])
