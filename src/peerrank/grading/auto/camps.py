"""Finding two camps among the raters: groups that each agree within themselves, and not with each other.

Every judgement becomes a standardised opinion of an item. A mixture of two camps and careless raters then competes
with one camp and careless raters at predicting each rater from all the others. Messages never return along the
opinion that sent them, so two raters cannot make a camp by vouching for each other.
"""

from typing import NamedTuple

import numpy as np

from peerrank.data.build import take, take_places
from peerrank.data.questions import Rankings, Scores
from peerrank.grading.groups import components
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by

MIN_SHARE, MIN_SHARE_OF_ALL, MIN_MEMBERS = 0.25, 0.1, 3
"""The smaller camp, among raters in a camp and among all. Fewer are raters who went astray: the flags name those."""
MAX_AGREEMENT = 0.25
"""The correlation between the camps' tastes, net of noise."""
MIN_COHESION, MAX_COHESION = 0.1, 1.5
"""The correlation between two raters of one camp. Less is a careless crowd; more shows that nobody can be placed."""
MIN_SEPARATION = 0.5
"""The share of what raters do consistently that their camp must explain. Less is a spread of personal tastes."""
MIN_GAIN, MIN_GAIN_UNRELATED = 12.0, 15.0
"""In log predictive density, over one camp. Set by simulation, where chance mimics unrelated camps more easily."""
HOPELESS = -5.0
"""The gain, in standard errors over the raters, at which a search is given up."""
ONE_CAMP, UNRELATED, OPPOSITE = 1.0, 0.0, -1.0
"""Prior correlations between the tastes."""
DAMPING = 0.7
SAMPLE_SIZE, SAMPLE_PER_ITEM, SAMPLE_RATERS = 50_000, 100, 1000
"""A sample of the raters with this many opinions, opinions an item and raters shows any camps that there are."""


class Split(NamedTuple):
    camp: Ints
    """By rater: 1 for the larger camp, or 2."""
    agreement: float
    """The correlation between the camps' tastes, net of noise."""


class _Opinions(NamedTuple):
    """One for each rater and item, sorted by rater. A rater's have mean 0 and mean square 1."""

    rater: Ints
    item: Ints
    value: Floats
    level: Floats
    """By rater: the standardised mean score, or 0 for an order."""
    panel: Ints
    """By rater: a number that those share who are linked by a chain of shared items."""
    repeatable: float
    """The share of the opinions' variance that repeated judgements show to be the raters' own; 0 without any."""


class _Mixture(NamedTuple):
    log_density: Floats
    """By rater: of the opinions, given everybody else's."""
    chance: Floats
    """By camp and rater."""
    cavity: Floats
    """By camp and opinion: its rater's chance, on the other opinions."""


def find_camps(question: Scores | Rankings) -> Split | None:
    """The raters' two camps, if there is clear evidence of them."""
    size = len(question.item)
    step = min(
        size // SAMPLE_SIZE, size // (SAMPLE_PER_ITEM * len(question.items)), len(question.raters) // SAMPLE_RATERS
    )
    if step > 1 and _split(_opinions(of_raters(question, np.arange(len(question.raters)) % step == 0))) is None:
        return None
    return _split(_opinions(question))


def of_raters(question: Scores | Rankings, members: Bools) -> Scores | Rankings:
    if isinstance(question, Scores):
        return take(question, members[question.rater])
    return take_places(question, members[question.place_rater])


def _split(opinions: _Opinions) -> Split | None:
    if not len(opinions.rater):
        return None
    united = _mixture(opinions, np.zeros(len(opinions.rater)), ONE_CAMP)
    starts = list(zip(_axes(opinions), (OPPOSITE, UNRELATED), strict=True))
    if opinions.level.any():  # Those who read a scale backwards also stand out by their mean score.
        starts.append((opinions.level[opinions.rater], OPPOSITE))
    rivals = (_mixture(opinions, lean, correlation, united) for lean, correlation in starts)
    best = max(rivals, key=lambda rival: rival.log_density.sum())
    gain = (best.log_density - united.log_density).sum()
    if gain < MIN_GAIN or not _both_sizeable(best.chance):
        return None
    covariance = _covariance(opinions, best.cavity)
    if covariance.diagonal().min() < MIN_COHESION or covariance.diagonal().max() > MAX_COHESION:
        return None
    agreement = float(covariance[0, 1] / np.sqrt(covariance.diagonal().prod()))
    if agreement > MAX_AGREEMENT or (agreement > OPPOSITE / 2 and gain < MIN_GAIN_UNRELATED):
        return None
    if covariance.diagonal().mean() - covariance[0, 1] < MIN_SEPARATION * opinions.repeatable:
        return None
    # Nothing links the camps of panels that share no item, so each panel's larger side is counted as the first.
    side, panel = np.sign(best.chance[1] - best.chance[0]), opinions.panel
    larger = np.where(np.bincount(panel, side) > 0, 1, -1)[panel]
    return Split(1 + (side == -larger), max(agreement, -1))


def _opinions(question: Scores | Rankings) -> _Opinions:
    """Without items that have only one, raters who tell no items apart, and panels too small for two camps."""
    raters, items = len(question.raters), len(question.items)
    if isinstance(question, Scores):
        rater, task = question.rater, question.item_task[question.item]
        score = _standardised(question.score - mean_by(task, question.score)[task], task)
        sitting = np.unique(rater * len(question.tasks) + task, return_inverse=True)[1]
        value, level = score - mean_by(sitting, score)[sitting], mean_by(rater, score)
        told = np.bincount(sitting)[sitting] > 1
    else:
        # Net wins are whole numbers, so their sums do not depend on the order of the rows.
        rater, value, level = question.place_rater, question.net_wins.astype(np.float64), np.zeros(raters)
        told = question.lengths[question.place_list] > 1
    cells, cell = np.unique((rater * items + question.item)[told], return_inverse=True)
    rater, item = np.divmod(cells, items)
    count, total, squares = np.bincount(cell), np.bincount(cell, value[told]), np.bincount(cell, value[told] ** 2)
    repeatable = ((total**2 - squares) / np.maximum(count - 1, 1)).sum() / ((total**2 / count).sum() + 1e-300)
    value = _standardised(total / np.sqrt(count), rater)
    kept = np.bincount(rater, value**2)[rater] > 0
    kept &= np.bincount(item, kept)[item] > 1
    start = np.append(0, np.cumsum(np.bincount(item[kept])))
    panel = components(raters, start, rater[kept][np.argsort(item[kept])])
    kept &= np.bincount(panel)[panel[rater]] >= 2 * MIN_MEMBERS
    return _Opinions(rater[kept], item[kept], value[kept], level, panel, float(repeatable))


def _standardised(values: Floats, group: Ints) -> Floats:
    """With mean square 1 in each group, or 0 where a group has nothing but rounding error."""
    size = np.sqrt(mean_by(group, values**2))[group]
    return values / np.where(size > 1e-9 * size.max(initial=0) + 1e-300, size, np.inf)


def _of_others(group: Ints, values: Floats) -> Floats:
    return np.bincount(group, values)[group] - values


def _axes(opinions: _Opinions) -> tuple[Floats, Floats]:
    """By opinion: where its rater stands on the two main axes of taste in the panel, most raters on the plus side.

    Opposite camps lie at the two ends of the first, and unrelated ones part along the second. This is orthogonal
    iteration on the non-backtracking operator (Krzakala and others, 2013), from a fixed start.
    """
    rater, item, value = opinions.rater, opinions.item, opinions.value
    panel = opinions.panel[rater]
    size = np.bincount(panel)[panel]

    def mean(values: Floats) -> Floats:
        return np.bincount(panel, values)[panel] / size

    def unit(values: Floats) -> Floats:
        return values / np.sqrt(mean(values**2) + 1e-300)

    # Centring gives the operator negative eigenvalues as large as an item's number of other raters.
    shift = mean(np.bincount(item)[item].astype(np.float64) - 1)

    def heard(lean: Floats) -> Floats:
        return _of_others(rater, value * _of_others(item, value * lean)) + shift * lean

    first, second = np.random.default_rng(0).normal([[1], [0]], size=(2, len(opinions.level)))[:, rater]
    for _ in range(round(np.log(len(rater)))):  # A random start holds about 1 / sqrt(n) of the answer.
        first, second = unit(heard(heard(heard(first)))), heard(heard(heard(second)))
        second = unit(second - first * mean(first * second))
    second = unit(second - mean(second))
    return first * np.where(mean(first) < 0, -1, 1), second * np.where(mean(second**3) > 0, -1, 1)


def _mixture(
    opinions: _Opinions,
    lean: Floats,
    correlation: float,
    rival: _Mixture | None = None,
    *,
    max_iter: int = 30,
    tol: float = 3e-3,
) -> _Mixture:
    """Belief propagation with EM, from camps split by the sign of `lean`. It gives up when far behind `rival`."""
    rater, value, level = opinions.rater, opinions.value, opinions.level
    count = np.bincount(rater, minlength=len(level))
    heard, freedom = count > 0, np.maximum(1 - 1 / count[rater], 0.5)  # Centring uses up one of a rater's opinions.
    cavity = 0.45 * (1 + np.tanh(2 * lean) * np.array([[1], [-1]]))
    chance = np.nan_to_num([mean_by(rater, side, len(level)) for side in cavity])
    # Where there is one taste, the two camps are free to be its better and its worse judges.
    signal, careless = np.array([[0.6], [0.15]] if correlation == ONE_CAMP else [[0.4], [0.4]]), 0.1
    fitted: _Mixture | None = None
    for _ in range(max_iter):
        mean, variance = _tastes(opinions, cavity, signal, correlation)
        miss, total_variance = (value - mean) ** 2, variance + 1 - signal
        # These are log odds against a careless rater, whose opinions are standard normal.
        evidence = (value**2 - miss / total_variance - np.log(total_variance)) * (freedom / 2)
        odds = np.array([np.bincount(rater, side, len(level)) for side in evidence])
        odds += _log_prior(level, chance) + np.log((1 - careless) / careless)
        total = np.logaddexp(0, np.logaddexp(*odds))
        last, chance = chance, np.exp(odds - total) * heard
        without = np.exp(np.minimum((odds - total).take(rater, axis=1) - evidence, 300))
        without /= without.sum(axis=0) + np.exp(-total)[rater] + 1e-300
        cavity = cavity + DAMPING * (without - cavity)
        previous, fitted = fitted, _Mixture((total + np.log(careless))[heard], chance, cavity)

        careless = (heard.sum() - chance.sum() + 0.5) / (heard.sum() + 5)
        member = chance.take(rater, axis=1)
        explained = ((member * (value**2 - miss + variance)).sum(axis=1) + 2) / (member.sum(axis=1) + 5)
        moved = np.clip(explained, 0.02, 0.9)[:, None] - signal
        signal += moved
        settled = max(np.abs(chance - last).mean(), np.abs(moved).max()) < tol
        if settled or (rival and previous and _hopeless(fitted, previous, rival)):
            break
    assert fitted is not None
    return fitted


def _tastes(opinions: _Opinions, cavity: Floats, signal: Floats, correlation: float) -> tuple[Floats, Floats]:
    """By camp and opinion: the mean and variance of the camp's taste for the item, on the other raters' opinions.

    `signal` is the share of each camp's variance that is taste, and `correlation` is between the tastes.
    """
    # The best linear estimate: an opinion loads on each taste by its rater's chance of that camp, the rest is noise.
    loading = np.sqrt(signal) * cavity
    weighted = loading / (1 - (loading**2).sum(axis=0) - 2 * correlation * loading[0] * loading[1])
    natural_mean, precision = (
        np.array([_of_others(opinions.item, side) for side in weighted * by]) for by in (opinions.value, loading)
    )
    joint, free = _of_others(opinions.item, weighted[0] * loading[1]), 1 - correlation**2
    determinant = 1 + precision.sum(axis=0) + 2 * correlation * joint + free * (precision[0] * precision[1] - joint**2)
    variance, covariance = (1 + free * precision[::-1]) / determinant, (correlation - free * joint) / determinant
    return np.sqrt(signal) * (variance * natural_mean + covariance * natural_mean[::-1]), signal * variance


def _log_prior(level: Floats, chance: Floats) -> Floats:
    """By camp and rater. A rater's mean score may hint at the camp, but is no evidence that there are camps."""
    size = chance.sum(axis=1, keepdims=True) + 1
    apart = (level - (chance @ level)[:, None] / size) ** 2
    log_prior = np.log(size) - apart / (2 * ((chance * apart).sum() + 1) / size.sum())
    return log_prior - np.logaddexp(*log_prior)


def _hopeless(mixture: _Mixture, previous: _Mixture, rival: _Mixture) -> bool:
    """Whether it would be far behind even after ten more steps as good as its last."""
    gains = mixture.log_density - rival.log_density
    progress = max((mixture.log_density - previous.log_density).sum(), 0)
    return bool(gains.sum() + 10 * progress < HOPELESS * np.sqrt(len(gains)) * max(gains.std(), 0.1))


def _both_sizeable(chance: Floats) -> bool:
    fewest = max(MIN_MEMBERS, MIN_SHARE_OF_ALL * chance.shape[1])
    return bool(chance.sum(axis=1).min() >= MIN_SHARE * chance.sum() and (chance > 0.5).sum(axis=1).min() >= fewest)


def _covariance(opinions: _Opinions, cavity: Floats) -> Floats:
    """By camp and camp: between two raters' opinions of one item, by regression on their chances of those camps."""

    def over_pairs(values: Floats) -> Floats:
        return values @ np.array([_of_others(opinions.item, side) for side in values]).T

    design = over_pairs((cavity[:, None] * cavity).reshape(4, -1)).reshape(2, 2, 2, 2).swapaxes(1, 2).reshape(4, 4)
    products = over_pairs(cavity * opinions.value).ravel()
    return np.linalg.lstsq(design, products, rcond=None)[0].reshape(2, 2).astype(np.float64)
