"""Prepares a submitted file for a reviewer's browser, which `assets/viewer.js` then shows.

The file's own bytes never leave the server. Pages are drawn afresh, and formatted text is rebuilt from a short list of
tags, so neither metadata nor code comes along. An InputError from this package gives only the cause, as a clause, for
the caller to name the file.
"""

from peerrank.hosting.documents.description import describe_document, text_of
from peerrank.hosting.documents.pages import count_pages, render_page

__all__ = ["count_pages", "describe_document", "render_page", "text_of"]
