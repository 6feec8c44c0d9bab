"""Sums by group as a sparse matrix, for what `numeric.sum_by` cannot take: tables, and a solver's variables."""

import numpy as np
from scipy.sparse import csr_array

from peerrank.stats.arrays import Ints


def summing_matrix(group: Ints, n_groups: int) -> csr_array:
    """Return the matrix, of shape (n_groups, len(group)), that sums a vector by group."""
    return csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape=(n_groups, len(group)))
