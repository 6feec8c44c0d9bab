"""What an adjudication job says about itself, in the terminal and in its report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from peerrank.adjudication.report.final import UNDECIDED_MARK
from peerrank.report.charts import ACCENT, ALERT
from peerrank.report.content import Block, Chart, Facts, Page, Section, Table
from peerrank.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LAYERS = {
    "jury1": "Layer 1: jury1",
    "jury2": "Layer 1: jury2",
    "expert": "Layer 2: expert",
    "dispute": "First opinions",
    "second opinion": "Second opinions",
    "audit": "Audit",
}
_SOURCES = {
    "agreement": "The annotators agreed",
    "vote": "The weighted vote decided",
    "jury": "A jury decided",
    "expert": "The expert decided",
    "audit": "Checked in the audit",
    "no annotator": "No annotator answered",
    "undecided": "Undecided",
}
_LEAST_CERTAIN = 500


class Standing(NamedTuple):
    counts: Mapping[str, Any]
    settings: Mapping[str, Any]
    raters: pd.DataFrame
    layers: pd.DataFrame
    accepted: float
    effort: float
    estimate: Mapping[str, Any]
    scores: Mapping[str, float]


def percent(share: float) -> str:
    return "under 0.01%" if 0 < share < 0.0001 else f"{share:.2%}" if share < 0.1 else f"{share:.1%}"


def overview(standing: Standing) -> list[Block]:
    return [
        _subtitle(standing) + ".",
        "\n".join(_summary(standing)),
        _layers(standing),
        _raters(standing),
        *_left_out(standing),
    ]


def page(standing: Standing, curve: pd.DataFrame, fields: pd.DataFrame, warnings: Sequence[str]) -> Page:
    counts, estimate = standing.counts, standing.estimate
    caveat = "optimistic" if estimate["optimistic"] else f"up to {percent(estimate['high'])}"
    figures = {
        "accepted without a person": percent(standing.accepted),
        "effort": percent(standing.effort),
        f"estimated error ({caveat})": percent(estimate["value"]),
        **({"field error against gold": percent(standing.scores["field_error"])} if standing.scores else {}),
        "undecided fields": f"{counts['undecided']:,}",
    }
    sources = Facts({_SOURCES[name]: counted(number, "field") for name, number in counts["sources"].items() if number})
    doubtful = fields[(fields["source"] != "agreement") & fields["final_row"].notna()]
    doubtful = doubtful.assign(first=doubtful["source"] != "undecided").dropna(subset="confidence")
    shown = [name for name in ("document", "row", "item", "column", "value", "source", "confidence") if name in fields]
    least_certain = Table(
        doubtful.sort_values(["first", "confidence"], kind="stable").head(_LEAST_CERTAIN),
        {name: name.capitalize() for name in shown},
    )
    settings = {name: value for name, value in standing.settings.items() if value is not None and name != "annotators"}
    sections = [
        Section(
            "Effort",
            [
                "Effort is the number of times a field was shown to a person, over all fields.",
                _layers(standing),
                sources,
            ],
        ),
        Section("Error against effort", [_curve(curve) if len(curve) > 1 else "No case has been decided yet."]),
        Section("Reliabilities", [_about_raters(standing), _raters(standing)]),
        *(
            [Section("Least certain fields", [f"Up to {_LEAST_CERTAIN}; fields.csv has them all.", least_certain])]
            if len(doubtful)
            else []
        ),
        Section(
            "Input and settings",
            [*_left_out(standing), Facts({name.replace("_", " "): str(value) for name, value in settings.items()})],
        ),
    ]
    title = "Adjudication, replayed with gold in place of people" if standing.scores else "Adjudication"
    return Page(title, _subtitle(standing), list(_summary(standing)), sections, figures, warnings)


def _subtitle(standing: Standing) -> str:
    counts, protocol = standing.counts, standing.settings["protocol"]
    team = (
        f"A pool of {counts['raters']:,} annotators"
        if protocol == "pool"
        else protocol.capitalize() + " of two annotators"
    )
    return f"{team}, {counted(counts['documents'], 'document')}, {counted(counts['fields'], 'field')}"


def _summary(standing: Standing) -> Iterator[str]:
    counts, estimate, scores = standing.counts, standing.estimate, standing.scores
    state = f"Still open: {counted(counts['open'], 'case')}." if counts["open"] else "No case is open."
    if counts["undecided"]:
        state += f" An export marks {counted(counts['undecided'], 'field')} as {UNDECIDED_MARK}."
    yield state
    yield (
        f"{percent(standing.accepted)} of the fields are accepted without a person. "
        f"Effort: {counted(counts['showings'], 'showing')}, or {percent(standing.effort)} of the fields."
    )
    if estimate["optimistic"]:
        yield (
            f"Estimated error: {percent(estimate['value'])} of the fields. This is optimistic: "
            "only an audit (--audit N) can find errors that all annotators share."
        )
    else:
        yield (
            f"Estimated error: {percent(estimate['value'])} of the fields "
            f"({standing.settings['interval']:.0%} interval {percent(estimate['low'])} to {percent(estimate['high'])})."
            f" The audit found {counted(estimate['found'], 'error')} in {counted(estimate['audited'], 'field')}."
        )
    if scores:
        rates = f"WER {scores['wer']:.4f}, CER {scores['cer']:.4f}"
        yield f"Against the gold: field error {percent(scores['field_error'])}, {rates}."


def _layers(standing: Standing) -> Table:
    layers = standing.layers[
        (standing.layers["layer"] != "audit") | bool(standing.settings["audit"]) | (standing.layers["showings"] > 0)
    ]
    frame = layers.assign(layer=layers["layer"].map(_LAYERS), effort=100 * layers["effort"])
    return Table(frame, {"layer": "Work", "showings": "Showings", "effort": "Effort, %", "open": "Open"})


def _raters(standing: Standing) -> Table:
    columns = {"rater": "Rater", "role": "Role", "reliability": "Accuracy", "low": "Low", "high": "High"}
    return Table(standing.raters, columns | {"weight": "Weight", "reviews": "Fields", "flag": "Flag"}, decimals=3)


def _about_raters(standing: Standing) -> str:
    jurors = (
        "A juror's is learnt from the votes and from other jurors' answers."
        if standing.settings["protocol"] == "pool"
        else "A juror's is the share of their answers that became final."
    )
    return f"An annotator's accuracy is the share of their fields that match the result. {jurors}"


def _left_out(standing: Standing) -> list[str]:
    counts, sentences = standing.counts, []
    if counts["repaired_rows"]:
        sentences.append(f"Cells were put back into their columns in {counted(counts['repaired_rows'], 'row')}.")
    if counts["dropped"]:
        sentences.append("Left out: " + "; ".join(f"{why} ({n:,})" for why, n in counts["dropped"].items()) + ".")
    return [" ".join(sentences)] if sentences else []


def _curve(curve: pd.DataFrame) -> Chart:
    def draw(axes: "Axes") -> None:
        effort = 100 * curve["effort"]
        axes.plot(
            effort, 100 * curve["expected_error"], color=ACCENT, linestyle="--", label="expected from votes and answers"
        )
        if "field_error" in curve:
            axes.plot(effort, 100 * curve["field_error"], color=ALERT, label="measured against the gold")
        axes.set(xlabel="Effort, % of fields", ylabel="Wrong fields, %")
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)
        axes.grid(axis="y")
        axes.legend()

    return Chart(draw, "The error left if the work had stopped at each point. The expected error is optimistic.")
