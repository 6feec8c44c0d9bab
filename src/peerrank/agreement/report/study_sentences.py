"""What the summary and the methods paragraph say about a generalizability study."""

from collections.abc import Iterator

import numpy as np

from peerrank.agreement.generalizability.decision import MAX_LEVELS, TARGET, Size, cells_in_mean
from peerrank.agreement.generalizability.design import FIRST_FACET, ITEM, RATER, Effect
from peerrank.agreement.generalizability.study import Study
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import counted, listed, quoted


def summarise_study(study: Study) -> Iterator[str]:
    """Yield the sentences for the summary. A study without facets gets one that fits a line."""
    if not study.facets:
        yield _about_raters_needed(study)
        return
    yield f"{_about_reliability(study)} G is for ranking the items by their means, and Phi is for a pass mark."
    yield " ".join(about_sources(study))
    yield _about_smallest_designs(study)
    yield _about_split_items(study)


def about_sources(study: Study) -> Iterator[str]:
    """Say how much of the variance is the items' own, and which source of error is the largest."""
    total = sum(study.variances.values())
    if total == 0:
        yield "The scores do not vary."
        return
    yield (
        f"Differences between the items make up {format_percent(study.variances[ITEM,] / total)} of a single score's "
        "variance."
    )
    errors = {effect: variance for effect, variance in study.variances.items() if effect != (ITEM,)}
    largest = max(errors, key=errors.__getitem__)
    if errors[largest] == 0:
        return
    share = errors[largest] / total
    yield f"The largest share of error, {format_percent(share)}, comes from {describe_source(study, largest)}."

    # A mean divides each source by its own number of cells, so another may be the one to act on.
    sizes = np.array([study.size])
    in_mean = {effect: variance / cells_in_mean(effect, sizes)[0] for effect, variance in errors.items()}
    largest_in_mean = max(in_mean, key=in_mean.__getitem__)
    if largest_in_mean != largest:
        yield f"In an item's mean score, the most comes from {describe_source(study, largest_in_mean)}."


def describe_source(study: Study, effect: Effect) -> str:
    """Put a source of variance into words."""
    if study.source_name(effect) == "residual":
        return "noise that no other source explains"
    facets = " and ".join(quoted(study.facets[factor - FIRST_FACET]) for factor in effect if factor >= FIRST_FACET)
    if ITEM in effect and RATER in effect:
        subject = "raters' views of an item"
    elif ITEM in effect:
        return f"items doing better at one {facets} than at another" if facets else "real differences between the items"
    elif RATER in effect:
        subject = "raters' harshness"
    else:
        return f"one {facets} being harder than another"
    return f"changes in {subject} from one {facets} to another" if facets else f"differences in {subject}"


def about_negative_estimates(study: Study) -> Iterator[str]:
    """Name the sources whose variance was estimated below zero."""
    negative = [study.source_name(effect) for effect, variance in study.estimates.items() if variance < 0]
    if negative:
        yield f"The variance of {listed(negative, len(negative))} came out negative, and is given as 0."


def describe_method(study: Study) -> Iterator[str]:
    """Yield the methods paragraph's sentences on a study with facets."""
    facets = " and ".join(map(quoted, study.facets))
    if study.has_nested_raters:
        design = f"with raters nested in the {study.n_items:,} items, and both crossed with {facets}"
    else:
        design = f"that crossed the {study.n_items:,} items with raters and with {facets}"
    if study.is_complete:
        estimator = "expected mean squares"
    else:
        estimator = "Henderson's method I, as the design is incomplete (Henderson, 1953)"
    yield (
        f"The agreement coefficients take an item at each {facets} as their unit, and their intervals treat those "
        f"units as independent. In a random-effects generalizability study {design} (Brennan, 2001), variance "
        f"components were estimated by {estimator}, and negative estimates were set to zero."
    )
    components = [f"{study.source_name(effect)}, {variance:.3g}" for effect, variance in study.variances.items()]
    yield f"They were: {'; '.join(components)}."
    yield _about_reliability(study)


def _about_split_items(study: Study) -> str:
    facets = " and ".join(map(quoted, study.facets))
    return (
        f"The coefficients below count each of the {study.n_items:,} items as a separate one at each {facets}. "
        "Those are not independent, so the intervals may be too narrow."
    )


def _about_reliability(study: Study) -> str:
    """Give G and Phi of the present design and, if that has gaps, of the complete design of its size."""
    if np.isnan(study.as_scored).any():
        return "G is undefined, as the items' scores do not differ."
    g, phi = study.design_table([study.size])[["g", "phi"]].iloc[0]
    complete = f"{_describe_size(study, study.size)}, G is {format_fixed(g)} and Phi is {format_fixed(phi)}."
    if study.is_complete:
        return f"With {complete}"
    g, phi = study.as_scored
    return (
        f"With the scores that each item has, G is {format_fixed(g)} and Phi is {format_fixed(phi)}. In a complete "
        f"design of {complete}"
    )


def _about_smallest_designs(study: Study) -> str:
    if study.variances[ITEM,] == 0:
        return f"No design can reach {TARGET}, since the items differ no more than error would make them."
    for_g = study.smallest["g"]
    for_phi = study.smallest["phi"]
    too_large = (
        f"with up to {MAX_LEVELS} raters and levels, since the items differ too little beside the sources of error."
    )
    if not for_g:
        return f"No design reaches {TARGET} {too_large}"
    text = f"G reaches {TARGET} with {_describe_size(study, for_g[0])}"
    if not for_phi:
        return f"{text}. Phi does not {too_large}"
    if for_phi[0] == for_g[0]:
        return f"{text}, and so does Phi."
    return f"{text}, and Phi with {_describe_size(study, for_phi[0])}."


def _about_raters_needed(study: Study) -> str:
    """Say how many raters an item's mean needs. The page says which ICCs that follows from."""
    if study.variances[ITEM,] == 0:
        return f"No number of raters gives a reliability of {TARGET}, since the items differ no more than by chance."
    for_phi = _fewest_raters(study.smallest["phi"])
    for_g = _fewest_raters(study.smallest["g"])
    needed = counted(for_phi, "rater") if for_phi <= MAX_LEVELS else f"over {MAX_LEVELS} raters"
    text = f"An item's mean score needs {needed} for a reliability of {TARGET}"
    # The raters' harshness changes the order too, unless every item has the same raters.
    if study.is_complete and for_g < for_phi:
        return f"{text}, or {for_g} if only the order matters."
    return f"{text}."


def _fewest_raters(sizes: list[Size]) -> int:
    """Return the raters of the smallest design or, if there is none, one more than were tried."""
    return sizes[0][0] if sizes else MAX_LEVELS + 1


def _describe_size(study: Study, size: Size) -> str:
    """Return a phrase such as "4 raters and 3 levels of 'station'"."""
    counts = [counted(size[0], "rater")]
    for facet, count in zip(study.facets, size[1:], strict=True):
        counts.append(f"{counted(count, 'level')} of {quoted(facet)}")
    return f"{', '.join(counts[:-1])} and {counts[-1]}"
