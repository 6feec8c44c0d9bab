"""The public functions. Each checks and codes its arguments, and then calls the code that `agree` calls."""

from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np

from peerrank.coefficients import concordance, pairs
from peerrank.coefficients.estimates import Estimate, estimate_or_explain
from peerrank.coefficients.inputs import (
    CodedAnswers,
    Column,
    Table,
    check_choice,
    check_interval,
    code_columns,
    code_table,
    shown,
)
from peerrank.coefficients.scale import Level, ScaledRatings, Weights
from peerrank.data.ratings import Ratings
from peerrank.errors import OptionError
from peerrank.similarity.options import SpellingMeasure

IccForm = Literal["1,1", "2,1", "3,1", "1,k", "2,k", "3,k"]

_WEIGHTS = (None, *get_args(Weights))
_LEVELS = get_args(Level)
_ICC_FORMS = get_args(IccForm)


def cohen_kappa(
    a: Column,
    b: Column,
    *,
    weights: Weights | None = None,
    categories: "Column | None" = None,
    interval: float | None = 0.95,
) -> Estimate:
    """Compute Cohen's kappa, the agreement of two raters beyond chance.

    Kappa is 1 - observed / expected disagreement, where chance draws each rater's answers from that rater's own shares
    of the labels. See Cohen (1960), A Coefficient of Agreement for Nominal Scales, and Cohen (1968), Weighted Kappa.

    Parameters
    ----------
    a, b : list, array or Series of shape (n_items,)
        The two raters' answers, matched by position. Two Series must have the same index. An item counts only if both
        raters answered it.
    weights : {"linear", "quadratic"}, optional
        Make a miss cost the gap between the two answers, or its square. By default all misses cost the same.
    categories : list, optional
        All the answers that are allowed, in order. Weights need it for answers that are not numbers. If all the
        categories are numbers, they stand at their values. Otherwise all of them stand one step apart.
    interval : float or None
        The level of the interval, or None for the value alone.

    Notes
    -----
    scikit-learn's `cohen_kappa_score` weights by the place among the labels that it saw, so 4 and 6 are one step apart
    if nobody gave 5. Here they are two. It gives our value when its `labels` list every step of the scale. It also
    leaves out the items whose answers are not among its `labels`, whereas an answer outside `categories` is an error.

    Examples
    --------
    >>> from peerrank.coefficients import cohen_kappa
    >>> ana = ["low", "low", "mid", "high", "high", "mid", "low", "high"]
    >>> ben = ["low", "mid", "mid", "high", "mid", "mid", "low", None]
    >>> kappa = cohen_kappa(ana, ben)
    >>> print(f"{kappa.value:.2f} ({kappa.low:.2f} to {kappa.high:.2f})")
    0.58 (-0.16 to 1.00)
    >>> round(cohen_kappa(ana, ben, weights="quadratic", categories=["low", "mid", "high"]).value, 2)
    0.74
    """
    check_interval(interval)
    scaled = _scale_for_weights(code_columns(a, b), weights, categories)
    return _estimate(scaled.ratings, lambda: pairs.cohen_kappa(scaled.pool(weights), interval))


def soft_kappa(
    a: Column,
    b: Column,
    similarity: Callable[[Any, Any], float] | SpellingMeasure,
    *,
    interval: float | None = 0.95,
    max_pairs: int = 500_000,
    seed: int = 0,
) -> Estimate:
    """Compute soft kappa, which is Cohen's kappa with credit for answers that are alike.

    Observed agreement is the mean similarity of the two answers to an item, and chance agreement is that of any answer
    in `a` and any in `b`. See Wullschleger, Kreis, Walter, Pouly and Foster (2026), Consensus Measures for Unstructured
    Biomedical Text Annotations.

    Parameters
    ----------
    a, b : list, array or Series of shape (n_items,)
        The two raters' answers, as for `cohen_kappa`.
    similarity : function or {"exact", "jaccard", "masi", "levenshtein", "indel", "lcs"}
        A symmetric function of two answers that returns a number from 0 to 1. It is called at most once for each two
        answers that differ, and equal answers score 1 without it. Or give the name of a measure of spelling, as for
        `agree --soft`. All of those but "exact" ignore case and extra spaces.
    interval : float or None
        The level of the interval, or None for the value alone.
    max_pairs : int
        The most pairs of different answers to score for chance. With more, chance is estimated from a sample of about
        a third as many. The note then says so, and the interval includes the sample's error. Lower it for a slow
        function, for which `agree` uses 5,000. However low it is, each item's own two answers are scored, and a sample
        has at least one pair for every four items.
    seed : int
        The seed of that sample.

    Examples
    --------
    >>> from peerrank.coefficients import soft_kappa
    >>> ana = ["dry cough", "fever", "skin rash", "headache"]
    >>> ben = ["cough", "fever", "rash", "nausea"]
    >>> def share_a_word(first, second):
    ...     return 1.0 if set(first.split()) & set(second.split()) else 0.0
    >>> round(soft_kappa(ana, ben, share_a_word).value, 2)
    0.69
    >>> round(soft_kappa(ana, ben, "jaccard").value, 2)
    0.43
    """
    from peerrank.coefficients.soft.answers import make_comparer
    from peerrank.coefficients.soft.panel import Panel

    check_interval(interval)
    for name, number in {"max_pairs": max_pairs, "seed": seed}.items():
        if not isinstance(number, int | np.integer) or number < 0:
            raise OptionError(f"`{name}` must be a whole number of at least 0, not {shown(number)}.")
    answers = code_columns(a, b)
    comparer = make_comparer(answers, similarity)
    comparer.measure.affordable_pairs = max_pairs
    return _estimate(answers.ratings, lambda: Panel(answers.ratings, comparer, seed).pair_kappas(interval).mean_kappa)


def fleiss_kappa(
    ratings: Table,
    *,
    weights: Weights | None = None,
    categories: "Column | None" = None,
    interval: float | None = 0.95,
) -> Estimate:
    """Compute Fleiss' kappa, the agreement of any number of raters beyond chance.

    Chance draws every answer from the whole pool's shares of the labels. See Fleiss (1971), Measuring Nominal Scale
    Agreement among Many Raters. Gaps and weights follow Gwet (2014), Handbook of Inter-Rater Reliability: each item
    counts once, and one that was rated once counts only towards chance. For two raters this is Scott's pi.

    Parameters
    ----------
    ratings : list of rows, array or DataFrame of shape (n_items, n_raters)
        The answers, with NaN or None for a gap.
    weights, categories, interval
        As for `cohen_kappa`.

    Notes
    -----
    statsmodels' `fleiss_kappa` takes counts, with a column for each category. This function takes the answers
    themselves, which is the table that statsmodels' `aggregate_raters` takes. It would read counts as answers.

    Examples
    --------
    >>> from peerrank.coefficients import fleiss_kappa
    >>> ratings = [["cat", "cat", "cat"], ["dog", "dog", "cat"], ["dog", "dog", None], ["fox", "fox", "fox"]]
    >>> round(fleiss_kappa(ratings).value, 2)
    0.74
    """
    check_interval(interval)
    scaled = _scale_for_weights(code_table(ratings), weights, categories)
    return _estimate(scaled.ratings, lambda: scaled.fleiss_kappa(weights, interval))


def krippendorff_alpha(
    ratings: Table,
    *,
    level: Level = "nominal",
    categories: "Column | None" = None,
    interval: float | None = 0.95,
) -> Estimate:
    """Compute Krippendorff's alpha, the agreement of any number of raters at a level of measurement.

    Alpha is 1 - observed / expected disagreement, where chance pairs the answers without regard to their items. An item
    that was rated once does not count. See Krippendorff (2011), Computing Krippendorff's Alpha-Reliability.

    Parameters
    ----------
    ratings : list of rows, array or DataFrame of shape (n_items, n_raters)
        The answers, with NaN or None for a gap.
    level : {"nominal", "ordinal", "interval", "ratio"}
        What a miss costs: always the same, the squared gap between mid-ranks, the squared gap between the numbers, or
        the square of that gap over their sum. The last two need numbers, and "ratio" needs them to be at least 0.
    categories : list, optional
        All the answers that are allowed, in order. The ordinal level needs it for answers that are not numbers.
    interval : float or None
        The level of the confidence interval, or None for the value alone.

    Notes
    -----
    The krippendorff package takes a row for each rater, so transpose its table. Its default level is "interval", and
    ours is "nominal", even for numbers. Its `value_domain` is `categories` here.

    Examples
    --------
    >>> from peerrank.coefficients import krippendorff_alpha
    >>> ratings = [[1, 1, None], [2, 2, 3], [3, 3, 3], [4, 5, 4], [None, 1, 2]]
    >>> round(krippendorff_alpha(ratings).value, 2)
    0.45
    >>> round(krippendorff_alpha(ratings, level="ordinal").value, 2)
    0.87
    """
    check_interval(interval)
    check_choice("level", level, _LEVELS)
    scaled = _scale_for_level(code_table(ratings), level, categories)
    return _estimate(scaled.ratings, lambda: scaled.krippendorff_alpha(level, interval))


def gwet_ac(
    ratings: Table,
    *,
    weights: Weights | None = None,
    categories: "Column | None" = None,
    interval: float | None = 0.95,
) -> Estimate:
    """Compute Gwet's AC1 or, with weights, AC2. Unlike kappa, they are not pulled down by a label that dominates.

    With q categories, the chance agreement of AC1 is the sum of share x (1 - share) over q - 1. An item that was rated
    once counts only towards chance. See Gwet (2014), Handbook of Inter-Rater Reliability.

    Parameters
    ----------
    ratings : list of rows, array or DataFrame of shape (n_items, n_raters)
        The answers, with NaN or None for a gap.
    weights, interval
        As for `cohen_kappa`.
    categories : list, optional
        All that a rater could have chosen, in order. The default is the answers that were given. A category that nobody
        chose changes the value, so list it. Weights treat the categories as `cohen_kappa` does.

    Notes
    -----
    irrCAC's interval is the value plus or minus t standard errors. Ours allows for skewness, and so differs from it.

    Examples
    --------
    >>> from peerrank.coefficients import gwet_ac
    >>> ratings = [["pass", "pass"]] * 8 + [["pass", "fail"], ["fail", "pass"]]
    >>> round(gwet_ac(ratings).value, 2)
    0.76
    >>> round(gwet_ac(ratings, weights="linear", categories=["fail", "pass", "merit"]).value, 2)
    0.88
    """
    check_interval(interval)
    scaled = _scale_for_weights(code_table(ratings), weights, categories)
    return _estimate(scaled.ratings, lambda: scaled.gwet_ac(weights, interval))


def icc(ratings: Table, *, form: IccForm = "2,1", interval: float | None = 0.95) -> Estimate:
    """Compute an intraclass correlation: the share of the scores' variance that is due to the items.

    The model is score = item + rater + noise. See Shrout and Fleiss (1979), Intraclass Correlations: Uses in Assessing
    Rater Reliability. The interval is McGraw and Wong's (1996). It assumes normal scores and, for form 2, is too narrow
    if a few raters differ in leniency. The result's `cautious_low` and `cautious_high` allow for both.

    Parameters
    ----------
    ratings : list of rows, array or DataFrame of shape (n_items, n_raters)
        The scores, with NaN or None for a gap. An item that was scored once does not count.
    form : {"1,1", "2,1", "3,1", "1,k", "2,k", "3,k"}
        Shrout and Fleiss's form. The default, ICC(2,1), is the absolute agreement of single scores, so a rater's
        leniency counts as error. Form 3 is consistency, which forgives leniency, and form 1 does not tell the raters
        apart. With "k" in place of "1", it is the reliability of an item's mean score. McGraw and Wong call the six
        ICC(1), ICC(A,1), ICC(C,1), ICC(k), ICC(A,k) and ICC(C,k).
    interval : float or None
        The level of the interval, or None for the value alone.

    Notes
    -----
    pingouin's `intraclass_corr` takes a long table, and with `nan_policy="omit"` drops each item that has a gap. Here
    such an item counts, by Henderson's method III, and k is the harmonic mean of the items' numbers of scores.

    Examples
    --------
    These are Shrout and Fleiss's own scores.

    >>> from peerrank.coefficients import icc
    >>> scores = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    >>> round(icc(scores).value, 2)
    0.29
    >>> round(icc(scores, form="3,k").value, 2)
    0.91
    """
    from peerrank.coefficients.anova import analyse_variance
    from peerrank.coefficients.intraclass import intraclass_correlations

    check_interval(interval)
    check_choice("form", form, _ICC_FORMS)
    scaled = code_table(ratings).as_numbers("An ICC needs scores.")

    def compute() -> Estimate:
        assert scaled.position is not None
        anova = analyse_variance(scaled.ratings, scaled.position)
        iccs = intraclass_correlations(scaled.ratings, scaled.position, anova, interval)
        return iccs["icc_" + form.replace(",", "_")]

    return _estimate(scaled.ratings, compute)


def kendall_w(ratings: Table, *, interval: float | None = 0.95) -> Estimate:
    """Compute Kendall's W, which says from 0 to 1 how far the raters put the items in the same order.

    Each rater's numbers become ranks, and W is the variance of the items' rank sums as a share of the most that it
    could be, corrected for ties. See Kendall and Babington Smith (1939), The Problem of m Rankings. W is not corrected
    for chance: k raters who guess get about 1 / k.

    With gaps, W is (1 + (k - 1) r) / k, after Brückl (2011). Here k is the mean number of raters of an item, and r
    pools the Spearman correlations of the pairs of raters. Each pair is ranked on the items that it shares, and counts
    for more if it shares more. A rating takes part only if its item is one of at least two that its rater shares with
    some other rater. The note counts the ratings that do not.

    Parameters
    ----------
    ratings : list of rows, array or DataFrame of shape (n_items, n_raters)
        Each rater's ranks or scores, with NaN or None for a gap. A column holds a number for each item, and is not a
        list of the items in order.
    interval : float or None
        The level of the interval, or None for the value alone. It takes the items as a sample and the raters as fixed.

    Notes
    -----
    Without gaps, W is the statistic of SciPy's `friedmanchisquare(*ratings)` over n_raters x (n_items - 1). pingouin's
    `friedman` gives it for the transposed table. R's `irr::kendall` corrects for ties only with `correct=TRUE`.

    Examples
    --------
    >>> from peerrank.coefficients import kendall_w
    >>> ranks = [[1, 1, 2], [2, 3, 1], [3, 2, 3], [4, 4, 5], [5, 5, 4]]
    >>> round(kendall_w(ranks).value, 2)
    0.84
    """
    check_interval(interval)
    scaled = code_table(ratings).as_numbers("Kendall's W needs ranks or scores.")
    return _estimate(scaled.ratings, lambda: concordance.kendall_w(scaled.ratings, interval))


def _scale_for_weights(answers: CodedAnswers, weights: Weights | None, categories: "Column | None") -> ScaledRatings:
    check_choice("weights", weights, _WEIGHTS)
    return answers.as_labels(categories) if weights is None else answers.as_ordered(categories, f"{weights} weights")


def _scale_for_level(answers: CodedAnswers, level: Level, categories: "Column | None") -> ScaledRatings:
    if level == "ordinal":
        return answers.as_ordered(categories, "the ordinal level")
    labels = answers.as_labels(categories)  # This checks the categories, which change nothing at the other levels.
    if level == "nominal":
        return labels
    numbers = answers.as_numbers(f'The {level} level needs numbers. For labels, use "nominal" or "ordinal".')
    if level == "ratio" and min(answers.values, default=0) < 0:
        answers.refuse(answers.values.index(min(answers.values)), "and the ratio level needs numbers of at least 0.")
    return numbers


def _estimate(ratings: Ratings, compute: Callable[[], Estimate]) -> Estimate:
    """Compute a coefficient, or say why these ratings leave it undefined."""
    n_rated_twice = int(np.count_nonzero(ratings.item_reviews > 1))
    return estimate_or_explain(compute, n_items=ratings.items, n_raters=ratings.raters, n_rated_twice=n_rated_twice)
