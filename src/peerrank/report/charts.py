"""The look that all charts share, and drawing one. matplotlib is imported only when one is drawn."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from peerrank.report.content import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Blue against orange stays distinct under the common kinds of colour blindness.
INK = "#1d2733"
MUTED = "#66717f"
LINE = "#dde2e8"
ACCENT = "#1f62b4"
ACCENT_LIGHT = "#a9c6ea"
ALERT = "#c8520a"

_DRAWING = threading.Lock()  # matplotlib's settings are global, so threads would restore each other's.
WIDE_INCHES = 9.0
_NARROW_INCHES = 4.5  # Phones show the chart at this width.
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser draws the text, in any script.
    "text.parse_math": False,  # An id may hold dollar signs.
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": LINE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
}


@contextmanager
def shared_style(further: dict[Any, Any] | None = None) -> Iterator[None]:
    """Put our style, and any `further` settings, in place of the user's matplotlib settings until the block ends."""
    import matplotlib.style

    style = _STYLE | (further or {})
    with _DRAWING, matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        yield


def draw_svgs(chart: Chart, number: int) -> tuple[str, str]:
    """Draw the chart as two `<svg>` elements, a wide one and a narrow one.

    `number` seeds the ids inside them, so that they differ from those of other charts but are the same in every run.
    """
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend

    with shared_style({"svg.hashsalt": str(number)}):
        figure = Figure(figsize=(WIDE_INCHES, chart.height), layout="constrained")
        chart.draw(figure.subplots())
        wide = _to_svg(figure)
        figure.set_figwidth(_NARROW_INCHES)
        legends = figure.findobj(Legend)
        for legend in legends:
            legend.set_in_layout(False)  # A legend that is wider than its axes would squeeze them.
        return wide, _to_svg(figure, bbox_inches="tight", bbox_extra_artists=[*legends, *figure.axes])


def _to_svg(figure: "Figure", **cropping: Any) -> str:
    """Return the figure's `<svg>` element, without the XML prologue, and without metadata such as the date."""
    stream = io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(stream, format="svg", dpi=150, metadata=no_metadata, transparent=True, **cropping)
    document = stream.getvalue()
    return document[document.index("<svg") :]


def tick_label(text: object, longest: int = 28) -> str:
    """Shorten a user's text to one line that fits on an axis."""
    shown = " ".join(str(text).split())
    return shown if len(shown) <= longest else shown[: longest - 1] + "…"
