"""The variance components and the decision study, in words, tables and a chart."""

from peerrank.agreement.report.view import QuestionView
from peerrank.report.content import Block


def terminal_blocks(view: QuestionView) -> list[Block]:
    """Return what the command prints."""
    return []


def page_blocks(view: QuestionView) -> list[Block]:
    """Return the report's section."""
    return []
