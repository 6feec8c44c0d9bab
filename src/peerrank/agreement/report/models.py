"""What a report says about models as raters."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

import pandas as pd

from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.columns import LIMITS, limits, present
from peerrank.agreement.report.confusions import MEANING, confusion_matrices, score_table
from peerrank.report.charts import ACCENT, ALERT, INK, MUTED, tick_label
from peerrank.report.content import Block, Chart, Table
from peerrank.wording import counted, listed, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TARGET = 0.95
_MODELS = {
    **{"model": "Model", "passed": "Passes", "winning_rate": "Winning rate", "advantage": "Advantage"},
    **{"advantage_low": "Low", "advantage_high": "High", "accuracy": "Accuracy", "agreement": "Agreement"},
    **{"error": "Mean error", "beats_next": "Beats the next", "items": "Items"},
}
_RATES = {
    **{"label": "Label", "rate": "Corrected rate", **LIMITS, "model_rate": "Model alone"},
    **{"sample_rate": "People's sample", "sample_low": "Low", "sample_high": "High"},
}


def about_models(found: QuestionResult) -> Iterator[str]:
    models = found.tables.get("models")
    if models is None:
        return
    best, tested = models.iloc[0], models[models["people"] > 0]
    if len(tested):
        passed = tested["model"][tested["passed"].eq(True)]
        who = f"{listed(passed, 8)} {'passes' if len(passed) == 1 else 'pass'}" if len(passed) else "No model passes"
        yield (
            f"{who} the alternative annotator test, which asks that a model match the other people about as well as a "
            f"person does (within {best['epsilon']:g}), for at least half of the people."
        )
    else:
        yield f"The alternative annotator test cannot be run: {best['note']}."
    if len(models) > 1 and not pd.isna(best["lead"]):
        lead = f"{best['lead']:z.3f}{limits(best['lead_low'], best['lead_high'], 'z.3f')} in {best['lead_in']}"
        verdict = "which is more than chance" if best["beats_next"] else "which could be chance"
        if best["lead"] < 0:
            verdict = "so it is behind on the items that both answered"
        yield f"The best, {quoted(best['model'])}, leads {quoted(best['next'])} by {lead}, {verdict}."
    curve = _of_best(found, "routing")
    if len(curve):
        start, enough = curve.iloc[0], curve[curve["accuracy"] >= _TARGET].iloc[0]
        routed = f"; with its riskiest {enough['share']:.0%} of items sent to people, on {enough['accuracy']:.0%}"
        alone = f"{quoted(best['model'])} matches the people's consensus on {start['accuracy']:.0%} of items"
        yield alone + routed * bool(enough["share"] > 0) + "."


def short_tables(found: QuestionResult) -> Iterator[Table]:
    models, rates = found.tables["models"], _of_best(found, "rates")
    yield Table(models, present(models, _MODELS), "Models, best first", most=12)
    if len(rates) and rates["sample"].iloc[0] < rates["items"].iloc[0]:
        sizes = f"{counted(rates['items'].iloc[0], 'item')}, {rates['sample'].iloc[0]:,} of them judged by people"
        yield Table(rates, present(rates, _RATES), f"Rates from {quoted(rates['model'].iloc[0])} on {sizes}", 3)


def model_blocks(found: QuestionResult) -> Iterator[Block]:
    tables, models = found.tables, found.tables.get("models")
    if models is None:
        return
    details = confusion_matrices(tables.get("model_confusions"), models["model"])
    yield (
        "The models have no say in the people's agreement or consensus. Each person is left out in turn, and they and "
        "the model are scored against the item's other people. Advantage is how often the model does at least as well. "
        "The winning rate is the share of people whom it is shown to be able to replace, and it passes at a half."
        + " Accuracy is against the people's consensus. Click a model to see its confusions."
        * (details is not None)
    )
    yield Table(models, present(models, _MODELS | {"people": "People tested", "note": "Note"}), details=details)
    if "model_labels" in tables:
        yield MEANING
        yield score_table(_best_first(tables["model_labels"], models), "Each label")
    if "rates" in tables:
        yield (
            "A corrected rate is the share of all the items to which the people's majority would give a label. It "
            "joins the model's answers on every item to the people's on theirs, which must be a random sample."
        )
        rates = _best_first(tables["rates"], models)
        yield Table(rates, present(rates, {"model": "Model"} | _RATES), "Rates of the labels", 3)
    if len(_of_best(found, "routing")):
        yield _routing_chart(tables["routing"], models["model"])


def _of_best(found: QuestionResult, name: str) -> pd.DataFrame:
    table = found.tables.get(name)
    return pd.DataFrame() if table is None else table[table["model"] == found.tables["models"]["model"].iloc[0]]


def _best_first(table: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[pd.Index(models["model"]).get_indexer(table["model"]).argsort(kind="stable")]


def _routing_chart(curves: pd.DataFrame, models: pd.Series) -> Chart:
    best, *others = models[models.isin(curves["model"])]

    def draw(axes: "Axes") -> None:
        from matplotlib.ticker import PercentFormatter

        own = curves[curves["model"] == best]
        axes.fill_between(own["share"], own["low"], own["high"], color=ACCENT, alpha=0.12, linewidth=0)
        axes.plot(own["share"], own["accuracy"], color=ACCENT, linewidth=2.2, label=tick_label(best), zorder=3)
        axes.plot(
            own["share"],
            own["at_random"],
            color=MUTED,
            linestyle="--",
            linewidth=1,
            label="at random",
        )
        for name, (colour, style) in zip(others, product((ALERT, INK, ACCENT), ("-", ":")), strict=False):
            curve = curves[curves["model"] == name]
            axes.plot(curve["share"], curve["accuracy"], style, color=colour, linewidth=1, label=tick_label(name))
        axes.set(xlabel="Items sent to people", ylabel="Accuracy", xlim=(0, 1))
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid()
        axes.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)

    caption = (
        "Accuracy when a model's riskiest items go to people, whose consensus counts as right. The band is the best "
        "model's interval, and the dashes its accuracy if they went at random. model_items.csv lists the items by risk."
    )
    return Chart(draw, caption)
