"""Rendering a result as the short piece of HTML that a notebook shows.

It has no style sheet and no script, so it takes on the notebook's theme and cannot change it.
"""

import re
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup, escape

from peerrank.notices import condense
from peerrank.options import Options
from peerrank.report.content import Block
from peerrank.report.keywords import flags_as_keywords
from peerrank.report.templates import templates
from peerrank.report.terminal import format_rows
from peerrank.wording import printable

_MAX_WARNINGS = 5
_MAX_CELL_CHARACTERS = 120
_MAX_LINE_CHARACTERS = 1000
_STARTS_FORMULA = re.compile(r"[$\\]")


def render(
    title: str, blocks: Sequence[Block], warnings: Sequence[str], footer: str, options: Sequence[type[Options]]
) -> str:
    """Return the HTML of the first warnings, and of the paragraphs, facts and first rows that the terminal shows.

    The flags of the `options` are reworded as keywords.
    """
    condensed = condense(warnings)
    return (
        templates()
        .get_template("notebook.html")
        .render(
            title=title,
            blocks=blocks,
            warnings=condensed[:_MAX_WARNINGS],
            n_more_warnings=max(len(condensed) - _MAX_WARNINGS, 0),
            footer=footer,
            kind=lambda block: type(block).__name__,
            format_rows=format_rows,
            cell=lambda text: _as_plain_text(text, _MAX_CELL_CHARACTERS),
            line=lambda text: _as_plain_text(flags_as_keywords(str(text), options), _MAX_LINE_CHARACTERS),
        )
    )


def _as_plain_text(value: Any, longest: int) -> Markup:
    """Shorten a text, and escape it so that neither the browser nor a typesetter of formulas reads it as markup.

    MathJax and KaTeX look for a formula within one run of text, so each `$` and backslash gets an element of its own.
    """
    text = printable(str(value))
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    return Markup(_STARTS_FORMULA.sub(r"<span>\g<0></span>", str(escape(text))))
