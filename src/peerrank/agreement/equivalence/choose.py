"""From a user's options to a measure."""

from peerrank.agreement.equivalence.embedding import Embedding
from peerrank.agreement.equivalence.llm import Judged
from peerrank.agreement.equivalence.measure import Function, Measure
from peerrank.agreement.equivalence.nli import Entailment
from peerrank.agreement.equivalence.options import MeasureOptions
from peerrank.agreement.equivalence.strings import Characters, Exact, Words


def make_measure(options: MeasureOptions) -> Measure:
    """A model is loaded, or a server called, only once a pair is missing from the cache."""
    if callable(options.soft):
        return Function(options.soft)
    if options.soft == "exact":
        return Exact()
    if options.soft in ("jaccard", "masi"):
        return Words(options.soft)
    if options.soft in ("levenshtein", "indel", "lcs"):
        return Characters(options.soft)
    if options.soft == "embedding":
        return Embedding(options)
    return Entailment(options) if options.soft == "nli" else Judged(options)
