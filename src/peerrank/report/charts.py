"""The look that all charts share, and drawing one as SVG. matplotlib is imported only when one is drawn."""

import io
import threading
import warnings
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
_WIDE, _NARROW = 9.0, 4.5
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


def drawings(chart: Chart, number: int) -> tuple[str, str]:
    """A wide and a narrow `<svg>`. `number` keeps inner ids apart from other charts' and the same from run to run."""
    import matplotlib.style
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend

    style: dict[Any, Any] = {**_STYLE, "svg.hashsalt": str(number)}
    with _DRAWING, matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        figure = Figure(figsize=(_WIDE, chart.height), layout="constrained")
        chart.draw(figure.subplots())
        wide = _svg(figure)
        figure.set_figwidth(_NARROW)
        legends = figure.findobj(Legend)
        for legend in legends:
            legend.set_in_layout(False)  # One that is wider than its axes would squeeze them.
        return wide, _svg(figure, bbox_inches="tight", bbox_extra_artists=[*legends, *figure.axes])


def _svg(figure: "Figure", **cropping: Any) -> str:
    text = io.StringIO()
    unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(text, format="svg", dpi=150, metadata=unsigned, transparent=True, **cropping)
    return text.getvalue()[text.getvalue().index("<svg") :]


def tick_label(text: object, longest: int = 28) -> str:
    """A user's text, short enough to stand on an axis."""
    shown = " ".join(str(text).split())
    return shown if len(shown) <= longest else shown[: longest - 1] + "…"
