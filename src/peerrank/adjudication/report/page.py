"""What an adjudication job says about itself, in the terminal and in its report."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from peerrank.adjudication.report.final import UNDECIDED_MARK
from peerrank.report.charts import ACCENT, ALERT
from peerrank.report.content import Block, Chart, Facts, Page, Section, Table
from peerrank.wording import counted, listed, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from peerrank.adjudication.result import TriangleResult

_LAYERS = {
    "jury1": "Layer 1: jury1",
    "jury2": "Layer 1: jury2",
    "expert": "Layer 2: expert",
    "dispute": "First opinions",
    "second opinion": "Second opinions",
    "audit": "Audit",
}
_REMOVED = "A person said that the source has no such row, so these are not in the final data."
_SOURCES = {
    "agreement": "The annotators agreed",
    "vote": "The weighted vote decided",
    "jury": "A jury decided",
    "expert": "The expert decided",
    "audit": "Checked in the audit",
    "no annotator": "No annotator answered",
    "undecided": "Undecided",
}
_HEADINGS = {
    **{name: name.capitalize() for name in ("document", "row", "item", "column", "value", "words")},
    "source": "Settled how",
    "confidence": "Chance that it is right",
    "text": "The row",
    "annotators": "Annotators who have it",
    "reviewers": "Removed by",
}
_LEAST_CERTAIN = 500
_WEIGHTS_NAMED = 8


def percent(share: float) -> str:
    return "under 0.01%" if 0 < share < 0.0001 else f"{share:.2%}" if share < 0.1 else f"{share:.1%}"


def overview(result: "TriangleResult") -> list[Block]:
    return [
        _subtitle(result) + ".",
        "\n".join(_summary(result)),
        _layers(result),
        _raters(result),
        *_left_out(result),
    ]


def page(result: "TriangleResult") -> Page:
    counts, estimate, curve, fields = result.counts, result.estimated_error, result.curve, result.fields
    caveat = "optimistic" if estimate["optimistic"] else f"up to {percent(estimate['high'])}"
    figures = {
        "accepted without a person": percent(result.accepted),
        "effort": percent(result.effort),
        f"estimated error ({caveat})": percent(estimate["value"]),
        **({"field error against gold": percent(result.scores["field_error"])} if result.scores else {}),
        f"undecided {_noun(result)}s": f"{counts['undecided']:,}",
    }
    sources = Facts(
        {_SOURCES[name]: counted(number, _noun(result)) for name, number in counts["sources"].items() if number}
    )
    doubtful = fields[(fields["source"] != "agreement") & fields["final_row"].notna()]
    doubtful = doubtful.assign(first=doubtful["source"] != "undecided").dropna(subset="confidence")
    unwanted = {"row"} if "item" in fields else {"column"} if result.settings["text"] else set()
    shown = [
        name
        for name in ("document", "row", "item", "column", "value", "words", "source", "confidence")
        if name in {*fields} - unwanted
    ]
    least_certain = Table(
        doubtful.sort_values(["first", "confidence"], kind="stable").head(_LEAST_CERTAIN).replace({"source": _SOURCES}),
        {name: _HEADINGS[name] for name in shown},
    )
    settings = {
        name: value
        for name, value in result.settings.items()
        if value is not None and name not in ("annotators", "text", "given_weights")
    }
    sections = [
        Section(
            "Effort",
            [
                "A case is one field, shown to one person. Effort is the cases decided, as a share of the fields.",
                _layers(result),
                sources,
            ],
        ),
        *(
            [
                Section(
                    "Rows removed",
                    [_REMOVED, Table(result.removed, {name: _HEADINGS[name] for name in result.removed})],
                )
            ]
            if len(result.removed)
            else []
        ),
        Section("Error against effort", [_curve(curve) if len(curve) > 1 else "No case has been decided yet."]),
        Section("Who can be trusted", [_about_raters(result), _raters(result)]),
        *(
            [Section("Least certain fields", [f"Up to {_LEAST_CERTAIN}; fields.csv has them all.", least_certain])]
            if len(doubtful)
            else []
        ),
        Section(
            "Input and settings",
            [*_left_out(result), Facts({name.replace("_", " "): str(value) for name, value in settings.items()})],
        ),
    ]
    title = "Adjudication, replayed with gold in place of people" if result.scores else "Adjudication"
    return Page(title, _subtitle(result), list(_summary(result)), sections, figures, result.warnings)


def _subtitle(result: "TriangleResult") -> str:
    counts, protocol = result.counts, result.settings["protocol"]
    team = (
        f"A pool of {counts['raters']:,} annotators"
        if protocol == "pool"
        else protocol.capitalize() + " of two annotators"
    )
    return f"{team}, {counted(counts['documents'], 'document')}, {counted(counts['fields'], _noun(result))}"


def _noun(result: "TriangleResult") -> str:
    return "word" if result.settings["text"] else "field"


def _summary(result: "TriangleResult") -> Iterator[str]:
    counts, estimate, scores, noun = result.counts, result.estimated_error, result.scores, _noun(result)
    state = f"Still open: {counted(counts['open'], 'case')}" if counts["open"] else "No case is open"
    state += f", waiting for {listed(result.awaited, 8)}." if result.awaited else "."
    if counts["undecided"]:
        state += f" An export marks {counted(counts['undecided'], noun)} as {UNDECIDED_MARK}."
    yield state
    yield (
        f"{percent(result.accepted)} of the {noun}s are accepted without a person. People have decided "
        f"{counted(counts['showings'], 'case')}, an effort of {percent(result.effort)} of the {noun}s."
    )
    if len(removed := result.removed):
        places = (f"{document}, row {row}" for document, row in removed[["document", "row"]].to_numpy())
        yield f"People removed {counted(len(removed), 'row')} as not in the source: {listed(places, 3)}."
    wrong = f"Estimated error: {percent(estimate['value'])} of the {noun}s"
    if not estimate["optimistic"]:
        yield (
            f"{wrong} ({result.settings['interval']:.0%} interval {percent(estimate['low'])} to "
            f"{percent(estimate['high'])}). The audit, a random check of accepted {noun}s, found "
            f"{counted(estimate['found'], 'error')} in {estimate['audited']:,}."
        )
    else:
        audit = result.settings["audit"]
        check = f"The audit of {counted(audit, 'random ' + noun)} will" if audit else "A random check (--audit N) would"
        yield f"{wrong}. This is optimistic, since no vote shows an error that all annotators make. {check} gauge that."
    if scores:
        yield (
            f"Against the gold, {percent(scores['field_error'])} of the {noun}s are wrong. The word error rate (WER) "
            f"is {scores['wer']:.4f}, and the character error rate (CER) {scores['cer']:.4f}."
        )
    if given := result.settings["given_weights"]:
        yield _given_weights(given, result.settings["protocol"])
    yield from _ranking(result.raters)


def _given_weights(weights: Mapping[str, float], protocol: str) -> str:
    """Say what the weights from `--reliability-from` decide, and list them from the highest down."""
    ranked = sorted(weights.items(), key=lambda entry: -entry[1])
    named = ", ".join(f"{quoted(name)} {weight:.2f}" for name, weight in ranked[:_WEIGHTS_NAMED])
    more = f" and {len(ranked) - _WEIGHTS_NAMED:,} more" if len(ranked) > _WEIGHTS_NAMED else ""
    effect = "the vote" if protocol == "pool" else "the best guesses"
    return f"The given weights set {effect}, and who is asked first: {named}{more}."


def _ranking(raters: pd.DataFrame) -> Iterator[str]:
    """Only where the intervals bear it out."""
    annotators = raters[raters["role"] == "annotator"].dropna(subset="reliability").sort_values("reliability")
    if len(annotators) > 1 and (worst := annotators.iloc[0])["high"] < (best := annotators.iloc[-1])["low"]:
        yield (
            f"The most accurate annotator is {quoted(best['rater'])} ({percent(best['reliability'])} right), "
            f"and the least {quoted(worst['rater'])} ({percent(worst['reliability'])})."
        )


def _layers(result: "TriangleResult") -> Table:
    layers = result.layers[
        (result.layers["layer"] != "audit") | bool(result.settings["audit"]) | (result.layers["showings"] > 0)
    ]
    frame = layers.assign(layer=layers["layer"].map(_LAYERS), effort=100 * layers["effort"])
    return Table(frame, {"layer": "Work", "showings": "Cases decided", "effort": "Effort, %", "open": "Open"})


def _raters(result: "TriangleResult") -> Table:
    columns = {"rater": "Rater", "role": "Role", "reliability": "Accuracy", "low": "Low", "high": "High"}
    raters = result.raters
    if given := result.settings["given_weights"]:
        raters = raters.assign(given_weight=raters["rater"].map(given))
        columns |= {"given_weight": "Given weight", "weight": "Earned weight"}
    else:
        columns |= {"weight": "Weight"}
    return Table(raters, columns | {"reviews": "Scored on", "flag": "Flag"}, decimals=3)


def _about_raters(result: "TriangleResult") -> str:
    jurors = (
        "A juror's is learnt from the votes and from other jurors' answers."
        if result.settings["protocol"] == "pool"
        else "A juror's is the share of their answers that became final."
    )
    weights = (
        "The given weight came from --reliability-from and counts in this job. The earned weight follows from the "
        "accuracy here, and raters.csv hands it on to the next job. For both, 1 is typical."
        if result.settings["given_weights"]
        else "Weight is what a vote counts for, where 1 is typical."
    )
    return (
        f"An annotator's accuracy is the share of their fields that match the result. {jurors} Low and High are the "
        f"ends of its {result.settings['interval']:.0%} interval. {weights}"
    )


def _left_out(result: "TriangleResult") -> list[str]:
    counts, sentences = result.counts, []
    if counts["fields_left_out"]:
        sentences.append(
            f"Annotators are scored on the {counts['fields']:,} fields, and on {counts['fields_left_out']:,} more in "
            "rows that only some of them have and that the vote leaves out."
        )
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
