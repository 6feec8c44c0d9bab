"""`peerrank.triples`: merge and vet knowledge-graph triples from several extractors."""

from peerrank.api.triples.result import TriplesResult
from peerrank.api.triples.run import triples

__all__ = ["TriplesResult", "triples"]
