"""`peerrank.agree(..., soft=...)`: agreement on the meaning of free text."""

from peerrank.api.soft.options import split_soft_options
from peerrank.api.soft.run import soft_agreement

__all__ = ["soft_agreement", "split_soft_options"]
