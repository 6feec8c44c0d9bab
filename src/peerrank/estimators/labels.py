"""The estimator for labels."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from peerrank.aggregation import dawid_skene as model
from peerrank.aggregation.posterior import Posterior, decide
from peerrank.data.ratings import Ratings
from peerrank.errors import InputError
from peerrank.estimators.arguments import as_columns, check_stopping
from peerrank.estimators.ids import CodedIds, carry_over, code_exactly
from peerrank.estimators.refits import follow_lineage
from peerrank.estimators.results import LabelResult, Origin, earlier_codings
from peerrank.stats.arrays import Ints
from peerrank.stats.numeric import mean_by


def dawid_skene(
    items: Iterable[Hashable],
    raters: Iterable[Hashable],
    labels: Iterable[Hashable],
    *,
    gold: Mapping[Any, Hashable] | None = None,
    start: LabelResult | None = None,
    max_iter: int = model.MAX_ITER,
    tol: float = model.TOL,
) -> LabelResult:
    """Find each item's true label from raters who make mistakes, by the model of Dawid and Skene (1979).

    Each rater has a confusion matrix, which gives the probability of each label under each true one. The fit is by
    EM. A prior draws each matrix towards that of all the raters, so a rater with few labels counts as typical.

    The model takes raters' errors to be independent, and so its confidences run high. The default consensus of `agree`
    is better calibrated.

    Parameters
    ----------
    items : ids
        The item of each judgement. An id is any hashable value.
    raters : ids
        Who gave each judgement. If a rater labelled an item twice, both labels count.
    labels : hashable values
        The label of each judgement.
    gold : dict, optional
        The true labels of some of the items, by their ids. Those items keep them, and teach the model about the raters.
    start : LabelResult, optional
        An earlier result of this function, to begin the search from in place of the vote. It is used as
        `bradley_terry` uses one with `raters`.
    max_iter : int, default 100
        The most iterations of EM.
    tol : float, default 0.01
        The search stops when no item's probability of a label moves by this much.

    Examples
    --------
    >>> from peerrank.estimators import dawid_skene
    >>> result = dawid_skene(
    ...     items=[1, 1, 1, 2, 2, 2],
    ...     raters=["ana", "ben", "cho", "ana", "ben", "cho"],
    ...     labels=["cat", "cat", "dog", "dog", "dog", "dog"],
    ... )
    >>> result.items, result.labels
    ([1, 2], ['cat', 'dog'])
    """
    columns = as_columns({"items": items, "raters": raters, "labels": labels})
    check_stopping(max_iter, tol)
    earlier_items, earlier_raters = earlier_codings(start, "dawid_skene")
    coded_items = code_exactly({"items": columns["items"]}, earlier_items)
    coded_raters = code_exactly({"raters": columns["raters"]}, earlier_raters)
    classes, label, gold_label = _code_labels(columns["labels"], gold, coded_items)

    item = coded_items.codes[0]
    rater = coded_raters.codes[0]
    order = np.argsort(item * len(coded_raters.ids) + rater, kind="stable")
    ratings = Ratings(
        item[order], rater[order], label[order], len(coded_items.ids), len(coded_raters.ids), len(classes)
    )
    arguments = columns | {"gold": list((gold or {}).items())}
    lineage, may_resume = follow_lineage(start._origin.lineage if start else None, arguments)
    earlier = _align_start(start, coded_items.ids, classes) if start and may_resume else None
    fit = model.dawid_skene(ratings, gold=gold_label, start=earlier, max_iter=max_iter, tol=tol)

    decision = decide(fit.proba)
    return LabelResult(
        items=list(coded_items.ids),
        labels=[classes[code] for code in decision.code.tolist()],
        confidences=decision.confidence,
        tied=decision.tie,
        classes=classes,
        raters=list(coded_raters.ids),
        reliabilities=mean_by(ratings.rater, fit.proba.look_up(ratings.item, ratings.code)),
        converged=fit.converged,
        _posterior=fit.proba,
        _origin=Origin("dawid_skene", coded_items, coded_raters, lineage),
    )


def _code_labels(
    labels: list[Any], gold: Mapping[Any, Hashable] | None, items: CodedIds
) -> tuple[list[Any], Ints, Ints | None]:
    """Return the distinct labels, the code of each judgement's label, and the code of each item's gold label or -1."""
    if gold is None:
        classes, (label,) = code_exactly({"labels": labels})
        return classes, label, None
    if not isinstance(gold, Mapping):
        raise InputError(f"`gold` must be a dict of labels by item, not {type(gold).__name__}.", code="wrong_type")
    code_of_item = {name: code for code, name in enumerate(items.ids)}
    for name in gold:
        if name not in code_of_item:
            raise InputError(f"`gold` has the item {name!r:.80}, which is not in `items`. Correct it, or leave it out.")
    gold_items = list(gold)

    def locate(name: str, position: int) -> str:
        key = gold_items[position] if name == "gold" else position
        return f"{name}[{key!r}]"

    classes, (label, known_label) = code_exactly({"labels": labels, "gold": list(gold.values())}, locate=locate)
    gold_label = np.full(len(items.ids), -1)
    gold_label[[code_of_item[name] for name in gold_items]] = known_label
    return classes, label, gold_label


def _align_start(earlier: LabelResult, items: list[Any], classes: list[Any]) -> Posterior:
    """Put an earlier posterior under the present codes, without the items and labels that are gone."""
    item = carry_over(items, np.arange(len(items)), earlier.items)[earlier._posterior.item]
    label = carry_over(classes, np.arange(len(classes)), earlier.classes)[earlier._posterior.code]
    remaining = np.flatnonzero(~np.isnan(item + label))
    order = remaining[np.lexsort((label[remaining], item[remaining]))]
    return Posterior(item[order].astype(np.int64), label[order].astype(np.int64), earlier._posterior.share[order])
