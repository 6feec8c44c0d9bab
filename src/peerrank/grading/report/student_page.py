"""The page that a student is handed, by `grade --feedback` and by `course`: its content, its HTML and its file's name.

The page needs no script, and holds nothing but what it shows. Its figures are text, rounded so that they add up.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from peerrank.data.questions import ItemKey
from peerrank.grading.redaction import Comment, Redactor
from peerrank.report.content import Facts
from peerrank.report.rounding import format_fixed, round_half_up
from peerrank.report.templates import templates

_MAX_STEM_LENGTH = 50
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Figures(NamedTuple):
    """Headline figures, by caption."""

    entries: Mapping[str, str]


class Tally(NamedTuple):
    """A small table with words in its first column and figures in the others, and perhaps a last row of totals."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    totals: Sequence[str] = ()


class Quotes(NamedTuple):
    """Comments from which the names have been removed."""

    texts: Sequence[str]


PageBlock = str | Figures | Tally | Facts | Quotes
"""A str is a paragraph of plain text."""


class PageSection(NamedTuple):
    """A part of the page. It has no heading if its title is empty."""

    title: str
    blocks: Sequence[PageBlock]


class Step(NamedTuple):
    """One step towards a grade: its cause in `words`, the `points` that it adds, and the `total` after it."""

    words: str
    points: float
    total: float


class Part(NamedTuple):
    """One term of a weighted mean, such as a criterion or an assignment."""

    name: str
    shown: str
    """Its grade, as the page gives it."""
    mark: float
    """Its grade out of 100."""
    weight: float


def render_student_page(title: str, subtitle: str, sections: Sequence[PageSection]) -> str:
    """Return the HTML of a page."""
    template = templates().get_template("student.html")
    return template.render(title=title, subtitle=subtitle, sections=sections, kind=lambda block: type(block).__name__)


def quote_comments(comments: Iterable[Comment], redactor: Redactor) -> Quotes:
    """Return the comments without names, in alphabetical order, which says nothing of who wrote them."""
    return Quotes(sorted(map(redactor.redact, comments)))


def tally_steps(steps: Sequence[Step], grade: str, decimals: int) -> Tally:
    """Return the table of the steps that add up to this `grade`."""
    rows = [
        (step.words, format_fixed(step.points, decimals, signed=True), format_figure(step.total, decimals))
        for step in steps
    ]
    return Tally(("Step", "Points", "Grade so far"), rows, ("Grade", "", grade))


def tally_parts(
    parts: Sequence[Part], headings: tuple[str, str], total_name: str, total: float, decimals: int
) -> Tally:
    """Return the table of the points that each part gives to a weighted mean, whose value is shown as `total`.

    `headings` are those of the parts' names and grades. If the total was not made from the parts alone, a last row has
    the difference.
    """
    all_weight = sum(part.weight for part in parts)
    shares = [part.weight / all_weight for part in parts]
    exact_points = [part.mark * share for part, share in zip(parts, shares, strict=True)]
    unexplained = total - sum(exact_points)
    adds_up = abs(unexplained) < 10**-decimals
    points = round_to_sum(exact_points if adds_up else [*exact_points, unexplained], total, decimals)
    rows = []
    for part, percent, part_points in zip(parts, format_percentages(shares), points, strict=False):
        figures = (percent, format_figure(part_points, decimals)) if part.weight else ("–", "–")
        rows.append((part.name, part.shown, *figures))
    if not adds_up:
        rows.append(("The total is graded as a whole, which adds", "", "", format_figure(points[-1], decimals)))
    return Tally((*headings, "Counts for", "Points"), rows, (total_name, "", "100%", format_figure(total, decimals)))


def round_to_sum(values: Sequence[float], total: float, decimals: int) -> list[float]:
    """Round each value up or down so that together they give `total`, by the method of the largest remainder."""
    unit = 10**decimals
    rounded = [int(round_half_up(value * unit, 0)) for value in values]
    shortfall = int(round_half_up(total * unit, 0)) - sum(rounded)
    direction = 1 if shortfall > 0 else -1
    for _ in range(abs(shortfall)):
        furthest = max(range(len(values)), key=lambda place: direction * (values[place] * unit - rounded[place]))
        rounded[furthest] += direction
    return [value / unit for value in rounded]


def format_percentages(shares: Sequence[float]) -> list[str]:
    """Return shares of a whole as percentages that add up to 100."""
    return [f"{percent:g}%" for percent in round_to_sum([100 * share for share in shares], 100, 2)]


def format_figure(value: float, decimals: int) -> str:
    """Return a figure with a fixed number of decimals, or a dash if there is none."""
    return "–" if np.isnan(value) else format_fixed(value, decimals)


def choose_file_names(keys: Sequence[ItemKey], *, with_task: bool) -> list[str]:
    """Return a name for each item's page that is safe on any file system.

    An id that had to be altered, or that clashes with another, gets a digest of itself to keep it distinct.
    """
    wanted_stems = [f"{task}-{item}" if with_task else item for task, item in keys]
    safe_stems = [re.sub(r"[^\w@.-]+", "_", stem).strip("._-")[:_MAX_STEM_LENGTH] for stem in wanted_stems]
    n_uses = Counter(stem.casefold() for stem in safe_stems)
    names = []
    for key, wanted, safe in zip(keys, wanted_stems, safe_stems, strict=True):
        if safe == wanted and n_uses[safe.casefold()] == 1 and not _RESERVED_ON_WINDOWS.fullmatch(safe):
            names.append(f"{safe}.html")
        else:
            digest = hashlib.sha256(ascii(key).encode()).hexdigest()[:10]
            names.append(f"{safe.replace('.', '_')}~{digest}.html")
    return names
