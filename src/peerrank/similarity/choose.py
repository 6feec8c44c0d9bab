"""From a user's options to a measure."""

from peerrank.similarity.embedding import Embedding
from peerrank.similarity.llm import Judged
from peerrank.similarity.measure import Function, Measure
from peerrank.similarity.nli import Entailment
from peerrank.similarity.options import MeasureOptions
from peerrank.similarity.strings import Characters, Exact, Words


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
