"""`peerrank.agree`: agreement, consensus and rater reliability for each question of an export."""

from peerrank.api.agree.result import AgreeResult
from peerrank.api.agree.run import agree

__all__ = ["AgreeResult", "agree"]
