"""What a report says about models as raters."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

import pandas as pd

from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.coefficients import TENTATIVE
from peerrank.agreement.report.columns import LIMITS, filled_columns, with_interval
from peerrank.agreement.report.confusions import RECALL_AND_PRECISION, confusion_matrices, recall_table
from peerrank.report.charts import ACCENT, ALERT, INK, MUTED, tick_label
from peerrank.report.content import Block, Chart, Table
from peerrank.report.rounding import format_percent
from peerrank.wording import counted, listed, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TARGET_ACCURACY = 0.95
"""The summary says what share of the items must go to people to reach this accuracy."""
_MODEL_HEADINGS = {
    "model": "Model",
    "passed": "Passes",
    "winning_rate": "Winning rate",
    "advantage": "Advantage",
    "advantage_low": "Low",
    "advantage_high": "High",
    "accuracy": "Accuracy",
    "agreement": "Agreement",
    "error": "Mean error",
    "beats_next": "Beats the next",
    "items": "Items",
}
_RATE_HEADINGS = {
    "label": "Label",
    "rate": "Corrected rate",
    **LIMITS,
    "model_rate": "Model alone",
    "sample_rate": "People's sample",
    "sample_low": "Low",
    "sample_high": "High",
}


def passing_models(models: pd.DataFrame) -> list[str]:
    """Return the names of the models that pass. `passed` is None for one that could not be tested."""
    return list(models["model"][models["passed"].eq(True)])


def about_models(result: QuestionResult) -> Iterator[str]:
    """Yield sentences on which models pass, which is the best, and what routing its items to people would buy."""
    models = result.tables["models"]
    best = models.iloc[0]
    if (models["people"] > 0).any():
        passed = passing_models(models)
        who_passes = "No model passes"
        if passed:
            who_passes = f"{listed(passed, 8)} {'passes' if len(passed) == 1 else 'pass'}"
        yield (
            f"{who_passes} the alternative annotator test, which asks that a model match the other people about as "
            f"well as a person does (within {best['epsilon']:g}), for at least half of the people."
        )
    else:
        yield f"The alternative annotator test cannot be run: {best['note']}."

    if len(models) > 1 and not pd.isna(best["lead"]):
        lead = f"{with_interval(best['lead'], best['lead_low'], best['lead_high'], 3)} in {best['lead_in']}"
        if best["lead"] < 0:
            verdict = "so it is behind on the items that both answered"
        else:
            verdict = "which is more than chance" if best["beats_next"] else "which could be chance"
        yield f"The best model, {quoted(best['model'])}, leads {quoted(best['next'])} by {lead}, {verdict}."

    curve = _rows_of_best(result, "routing")
    if len(curve):
        text = (
            f"{quoted(best['model'])} matches the people's consensus on {format_percent(curve['accuracy'].iloc[0])} of "
            "items."
        )
        enough = curve[curve["accuracy"] >= _TARGET_ACCURACY].iloc[0]
        if enough["share"] > 0:
            text += (
                f" Sending its riskiest {format_percent(enough['share'])} of items to people raises that to "
                f"{format_percent(enough['accuracy'])}."
            )
        yield text


def about_low_bar(result: QuestionResult) -> Iterator[str]:
    """Yield sentences on why a pass may mean little: the people agree poorly, or some of them guess."""
    if not passing_models(result.tables["models"]):
        return
    if result.lead_estimate.value < TENTATIVE:
        yield "So a pass shows that a model is about as good as these people, not that its answers can be relied on."
    if result.raters is not None:
        weightless = result.raters["rater"][result.raters["weight"] == 0]
        if len(weightless):
            yield (
                f"The test counts {listed(weightless)}, whose answers are so unreliable that any model can match them. "
                "For a fair test, remove those answers."
            )


def terminal_tables(result: QuestionResult) -> Iterator[Table]:
    """Yield the table of models and, if people judged only a sample, the best model's corrected rates."""
    models = result.tables["models"]
    yield Table(models, filled_columns(models, _MODEL_HEADINGS), "Models, best first", most=12)
    rates = _rows_of_best(result, "rates")
    if rates.empty:
        return
    model, n_sampled, n_items = rates[["model", "sample", "items"]].iloc[0]
    if n_sampled < n_items:
        title = f"Rates from {quoted(model)} on {counted(n_items, 'item')}, {n_sampled:,} of them judged by people"
        yield Table(rates, filled_columns(rates, _RATE_HEADINGS), title, decimals=3)


def model_blocks(result: QuestionResult) -> Iterator[Block]:
    """Yield the page's section on the models."""
    tables = result.tables
    if "models" not in tables:
        return
    models = tables["models"]
    details = confusion_matrices(tables.get("model_confusions"), models["model"])
    introduction = (
        "The models are left out of the people's agreement and consensus. In the test, each person in turn and the "
        "model are scored against the item's other people. Advantage is how often the model does at least as well as "
        "the person. The winning rate is the share of people whom it is shown to be able to replace, and a model "
        "passes if that is at least a half."
    )
    if details is not None:
        introduction += " Accuracy is against the people's consensus. Click a model to see its confusions."
    yield introduction
    headings = _MODEL_HEADINGS | {"people": "People tested", "note": "Note"}
    yield Table(models, filled_columns(models, headings), details=details)
    if "model_labels" in tables:
        yield RECALL_AND_PRECISION
        yield recall_table(_best_first(tables["model_labels"], models), "Each label")
    if "rates" in tables:
        yield (
            "A corrected rate is the share of all the items to which the people's majority would give a label. It "
            "combines the model's answers on every item with the people's on theirs, which must be a random sample."
        )
        rates = _best_first(tables["rates"], models)
        yield Table(
            rates, filled_columns(rates, {"model": "Model"} | _RATE_HEADINGS), "Rates of the labels", decimals=3
        )
    if len(_rows_of_best(result, "routing")):
        yield _routing_chart(tables["routing"], models["model"])


def _rows_of_best(result: QuestionResult, table_name: str) -> pd.DataFrame:
    """Return the best model's rows of a table, or no rows if there is no such table."""
    if table_name not in result.tables:
        return pd.DataFrame()
    table = result.tables[table_name]
    return table[table["model"] == result.tables["models"]["model"].iloc[0]]


def _best_first(table: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[pd.Index(models["model"]).get_indexer(table["model"]).argsort(kind="stable")]


def _routing_chart(curves: pd.DataFrame, ranked_models: pd.Series) -> Chart:
    best, *others = ranked_models[ranked_models.isin(curves["model"])]

    def draw(axes: "Axes") -> None:
        from matplotlib.ticker import PercentFormatter

        curve = curves[curves["model"] == best]
        axes.fill_between(curve["share"], curve["low"], curve["high"], color=ACCENT, alpha=0.12, linewidth=0)
        axes.plot(curve["share"], curve["accuracy"], color=ACCENT, linewidth=2.2, label=tick_label(best), zorder=3)
        axes.plot(curve["share"], curve["at_random"], color=MUTED, linestyle="--", linewidth=1, label="at random")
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
        "model's interval, and the dashes are its accuracy if the items went at random. model_items.csv lists the "
        "items by risk."
    )
    return Chart(draw, caption)
