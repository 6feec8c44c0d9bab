"""The default model as a line of the table of methods."""

from peerrank.data.questions import Rankings, Scores
from peerrank.grading.auto import fit_rankings, fit_scores
from peerrank.grading.fit import Fit
from peerrank.grading.settings import Settings


def fit_default(question: Scores | Rankings, settings: Settings) -> Fit:
    anchors, level, weights = settings.anchors, settings.level, settings.prior_weights
    reliability = settings.fits_reliability
    if isinstance(question, Scores):
        return fit_scores(question, anchors=anchors, level=level, reliability=reliability, prior_weights=weights)
    return fit_rankings(question, anchors=anchors, level=level, reliability=reliability, prior_weights=weights)
