"""Make the measure that the options name."""

from peerrank.similarity.embedding import Embedding
from peerrank.similarity.llm import LlmJudgement
from peerrank.similarity.measure import FunctionMeasure, Measure
from peerrank.similarity.nli import Entailment
from peerrank.similarity.options import SPELLING_MEASURES, MeasureOptions
from peerrank.similarity.strings import make_spelling_measure


def make_measure(options: MeasureOptions) -> Measure:
    """Return the measure `options.soft`. It loads a model or calls a server only when the cache lacks a pair."""
    if callable(options.soft):
        return FunctionMeasure(options.soft)
    if options.soft in SPELLING_MEASURES:
        return make_spelling_measure(options.soft)
    if options.soft == "embedding":
        return Embedding(options)
    if options.soft == "nli":
        return Entailment(options)
    return LlmJudgement(options)
