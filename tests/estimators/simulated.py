"""Simulated judgements as plain lists. Items and raters are numbered from 0."""

import numpy as np


def pairs(seed, n_items=12, n_pairs=300, n_raters=6):
    """Return winners, losers and raters."""
    rng = np.random.default_rng(seed)
    quality = rng.normal(0, 0.7, n_items)
    first = rng.integers(n_items, size=n_pairs)
    second = (first + rng.integers(1, n_items, size=n_pairs)) % n_items
    won = rng.logistic(size=n_pairs) < quality[first] - quality[second]
    raters = rng.integers(n_raters, size=n_pairs)
    return np.where(won, first, second).tolist(), np.where(won, second, first).tolist(), raters.tolist()


def rankings(seed, n_items=12, n_lists=80, n_raters=4):
    """Return rankings of two to five items, and their raters."""
    rng = np.random.default_rng(seed)
    quality = rng.normal(0, 0.7, n_items)
    lists = []
    for _ in range(n_lists):
        chosen = rng.choice(n_items, rng.integers(2, 6), replace=False)
        lists.append(chosen[np.argsort(-quality[chosen] - rng.gumbel(size=len(chosen)))].tolist())
    return lists, rng.integers(n_raters, size=n_lists).tolist()


def reviews(seed, n_items=30, n_raters=8):
    """Return items, raters and scores, with four reviews an item."""
    rng = np.random.default_rng(seed)
    items = np.repeat(np.arange(n_items), 4)
    raters = np.concatenate([rng.choice(n_raters, 4, replace=False) for _ in range(n_items)])
    scores = rng.normal(6, 1.5, n_items)[items] + rng.normal(0, 0.5, n_raters)[raters] + rng.normal(0, 0.5, len(items))
    return items.tolist(), raters.tolist(), scores.tolist()


def labels(seed, n_items=400):
    """Return items, raters, labels and each item's true label. Two raters are careful, and three are poor."""
    rng = np.random.default_rng(seed)
    classes = np.array(["bird", "cat", "dog"])
    truth = rng.choice(classes, n_items)
    items = np.repeat(np.arange(n_items), 5)
    raters = np.tile(np.arange(5), n_items)
    knows = rng.random(len(items)) < np.array([0.9, 0.8, 0.3, 0.3, 0.1])[raters]
    given = np.where(knows, truth[items], rng.choice(classes, len(items)))
    return items.tolist(), raters.tolist(), given.tolist(), truth
