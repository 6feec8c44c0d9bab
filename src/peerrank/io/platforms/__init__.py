"""Readers for the exports of annotation tools and grading platforms, with one module for each format.

Each module opens by describing its export, and has two functions:

- `detect(source)` tells whether a file is in this format.
- `read(sources, options)` returns the Judgements. `common/__init__.py` lists the usual steps.

A module may also have OPTIONAL_FIELDS, which names the platform's own fields that one export has and the next may lack.
The names are separated by white space, and `*` stands for any text. A saved reading applies with or without them.
"""

_NAMES = (
    "round",
    "label-studio",
    "prodigy",
    "argilla",
    "mturk",
    "toloka",
    "brat",
    "iob",
    "hotcrp",
    "easychair",
    "openreview",
    "canvas",
    "moodle",
    "google-forms",
    "microsoft-forms",
    "preflib",
    "arena",
    "doccano",  # Its lines have the fewest distinctive fields, so it is tried last.
)

FORMATS = {name: f"{__name__}.{name.replace('-', '_')}" for name in _NAMES}
"""The module of each format, in the order in which detection tries them."""
