"""Drawing a report's chart as a matplotlib figure that the user keeps. Importing this module imports matplotlib."""

import io
import textwrap

from matplotlib.figure import Figure

from peerrank.report.charts import MUTED, WIDE_INCHES, shared_style
from peerrank.report.content import Chart

_CAPTION_CHARACTERS = 130
"""How many characters of a caption fit on one line."""
_CAPTION_LINE_INCHES = 0.16
_NOTEBOOK_DPI = 100


class ChartFigure(Figure):
    """A figure that a notebook shows as an image. A plain one is shown only after pyplot has set the notebook up."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """Return the image and the width to show it at. It has twice as many pixels, to be sharp on dense screens."""
        stream = io.BytesIO()
        self.savefig(stream, format="png", dpi=2 * _NOTEBOOK_DPI)
        return stream.getvalue(), {"width": round(self.get_figwidth() * _NOTEBOOK_DPI)}


def draw_figure(chart: Chart) -> Figure:
    """Draw the chart above its caption, on a figure that pyplot does not know of."""
    caption_lines = textwrap.wrap(chart.caption, _CAPTION_CHARACTERS)
    height = chart.height + _CAPTION_LINE_INCHES * len(caption_lines)
    with shared_style():
        figure = ChartFigure(figsize=(WIDE_INCHES, height), layout="constrained")
        axes = figure.subplots()
        chart.draw(axes)
        figure.supxlabel("\n".join(caption_lines), color=MUTED, fontsize=8.5)
        # matplotlib makes and spaces the ticks only as it draws, by the settings of that moment. So their size is
        # fixed here, and they are made while our style holds.
        for each_axes in (axes, *axes.child_axes):
            each_axes.tick_params(labelsize=axes.xaxis.label.get_fontsize())
        figure.draw_without_rendering()
    return figure
