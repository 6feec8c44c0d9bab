"""Shows the files of a piece. Neither a file's bytes nor its name ever reach a reviewer."""

from functools import lru_cache
from pathlib import Path

from flask import Response, abort, jsonify

from peerrank.errors import InputError
from peerrank.hosting.documents import describe_document, render_page
from peerrank.rounds.records import Piece
from peerrank.rounds.store import Store

# A stored file is named after its content, so what is cached under its path never goes stale.
_describe = lru_cache(maxsize=16)(describe_document)
_render_page = lru_cache(maxsize=256)(render_page)


def find_file(store: Store, piece: Piece, number: int) -> Path:
    """Return where the piece's file of this number, from 0, is kept. Refuse the request if it has none."""
    if number >= len(piece.files):
        abort(404, "There is no such file.")
    return store.path_of(piece.files[number])


def show(path: Path, page: int | None) -> Response:
    """Return the description of a file or, for a PDF or a picture, the image of one `page`."""
    try:
        return jsonify(_describe(path)) if page is None else Response(_render_page(path, page), mimetype="image/jpeg")
    except (InputError, OSError):
        # The cause could name the file.
        abort(404, "This part of the work cannot be shown. Please tell the staff.")
