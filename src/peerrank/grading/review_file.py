"""Where the table of reviews is saved, by `grade` and by `course`. Many users call their own export `reviews.csv`."""

from collections.abc import Iterable
from pathlib import Path

REVIEWS_FILE = "reviews.csv"
SPARE_REVIEWS_FILE = "review_shares.csv"


def place_reviews(folder: Path, columns: Iterable[str], inputs: Iterable[Path]) -> Path:
    """Return the path for a table with these `columns`. It replaces an earlier run's table, and no other file."""
    path = folder / REVIEWS_FILE
    if not path.is_file():
        return path
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        is_earlier_output = file.readline().strip() == ",".join(columns)
    is_input = any(given.is_file() and given.samefile(path) for given in inputs)
    return path if is_earlier_output and not is_input else folder / SPARE_REVIEWS_FILE
