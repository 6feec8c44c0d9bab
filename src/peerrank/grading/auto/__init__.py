"""The default grading model: posterior means by expectation propagation, as docs/methods/auto.md sets out."""

from peerrank.grading.auto.rankings import fit_rankings
from peerrank.grading.auto.scores import fit_scores

__all__ = ["fit_rankings", "fit_scores"]
