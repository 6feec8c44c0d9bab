"""Adjudication: several annotators' versions of the same documents become one, for the least human effort."""

from peerrank.api.triangle.result import TriangleResult
from peerrank.api.triangle.triangle import Triangle

__all__ = ["Triangle", "TriangleResult"]
