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
    "axes.titley": 1.0,  # Otherwise every drawing measures the axes again to place the title.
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
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout|Tight layout")
        yield


def draw_svgs(chart: Chart, number: int) -> tuple[str, str]:
    """Draw the chart as two `<svg>` elements, a wide one and a narrow one.

    `number` seeds the ids inside them, so that they differ from those of other charts but are the same in every run.
    """
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import TightLayoutEngine

    with shared_style({"svg.hashsalt": str(number)}):
        # A layout engine or a "tight" crop in `savefig` would measure and draw the chart several times over.
        figure = Figure(figsize=(WIDE_INCHES, chart.height), dpi=72)
        FigureCanvasSVG(figure)
        chart.draw(figure.subplots())
        TightLayoutEngine(pad=0.4).execute(figure)
        wide = _to_svg(figure)

        # The margins keep their width in inches. Whatever then juts out, such as a long legend, widens the picture.
        margins = figure.subplotpars
        stretch = min(WIDE_INCHES / _NARROW_INCHES, 0.8 / (margins.left + 1 - margins.right))
        figure.set_figwidth(WIDE_INCHES / stretch)
        figure.subplots_adjust(left=margins.left * stretch, right=1 - (1 - margins.right) * stretch)
        if figure.axes[0].get_aspect() != "auto":  # A square chart had room for its labels without any margins.
            TightLayoutEngine(pad=0.4).execute(figure)
        return wide, _to_svg(figure, bbox_inches=figure.get_tightbbox().padded(0.1))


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
