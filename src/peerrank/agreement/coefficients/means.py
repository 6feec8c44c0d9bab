"""The mean of a value that each span, region or match has, with an interval that takes the items as sampled."""

from peerrank.coefficients.estimates import Estimates, estimate_agreement
from peerrank.data.ratings import count_cells, group_sums, safe_divide
from peerrank.stats.arrays import Floats, Ints


def estimate_means(
    values: Floats, weight: Floats, interval: float | None, *, item: Ints, n_items: int, group: Ints, n_groups: int
) -> Estimates:
    """Return each group's weighted mean of values from 0 to 1.

    The values of one item are high or low together, so they are summed by item before the interval is worked out.
    """
    cells = count_cells(group, n_groups, item, n_items, weight)
    shortfall = group_sums(cells.of_row, weight * (1 - values), len(cells.weight))
    weight_per_item = safe_divide(
        group_sums(cells.group, cells.weight, n_groups), group_sums(cells.group, None, n_groups)
    )
    return estimate_agreement(
        shortfall,
        cells.weight,
        interval,
        group=cells.group,
        n_groups=n_groups,
        typical_miss=weight_per_item,
        rarest_expected=weight_per_item,
        floor=0.0,
    )
