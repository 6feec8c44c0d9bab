"""Exports of annotation tools and grading platforms. Each module has `detect(source)` and `read(sources, options)`."""

FORMATS: dict[str, str] = {}
"""Format name -> module, in the order that detection tries them."""
