"""Turns Markdown into safe HTML."""

import html
import re
from typing import Any

from peerrank.hosting.documents import limits
from peerrank.hosting.documents.pictures import Pictures
from peerrank.hosting.documents.safe_html import sanitise

SUFFIXES = (".md", ".markdown", ".rmd", ".qmd")

# A rule of dashes may open a document too, so YAML is known by the key that follows it.
_YAML = r"---[ \t]*\n(?:#.*\n|[ \t]*\n)*[\w\"' -]+:(?s:.*?)\n(?:---|\.\.\.)[ \t]*$"
_TOML = r"\+\+\+[ \t]*\n(?s:.*?)\n\+\+\+[ \t]*$"
_PANDOC_TITLE_BLOCK = r"(?:% .*\n(?:[ \t]+\S.*\n)*){1,3}"
_FRONT_MATTER = re.compile(rf"\A\s*(?:{_YAML}|{_TOML}|{_PANDOC_TITLE_BLOCK})", re.MULTILINE)
_EMBEDDED_DATA = re.compile(r";base64,[\w+/=]+")


def markdown_to_html(text: str, pictures: Pictures) -> str:
    """Return the Markdown as safe HTML, without its front matter. Formulas stay in TeX."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.footnote import footnote_plugin

    limits.check_count(len(_EMBEDDED_DATA.sub("", text)), limits.CHARACTERS, "characters")
    parser = MarkdownIt("js-default", {"html": True})
    parser.use(footnote_plugin, inline=False)
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False)
    parser.add_render_rule("math_inline", _render_formula)
    parser.add_render_rule("math_block", _render_formula)
    parser.add_render_rule("footnote_anchor", lambda *_: "")
    # A refused address, such as `file:///Users/ana/plot.png`, would be printed as text. All are removed later.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return sanitise(parser.render(remove_front_matter(text)), pictures.redraw_address)


def remove_front_matter(text: str) -> str:
    """Remove the block that gives a document's title, author and date."""
    return _FRONT_MATTER.sub("", text)


def _render_formula(_renderer: Any, tokens: Any, index: int, _options: Any, _environment: Any) -> str:
    token = tokens[index]
    tag = "pre" if token.block else "code"
    return f"<{tag}>{html.escape(token.markup + token.content + token.markup)}</{tag}>"
