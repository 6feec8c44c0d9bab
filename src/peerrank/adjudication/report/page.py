"""Puts the findings of an adjudication job into words, for the terminal and for `report.html`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from peerrank.adjudication.notices import percent
from peerrank.adjudication.report.files import UNDECIDED_MARK
from peerrank.adjudication.report.summary import Findings
from peerrank.report.charts import ACCENT, ALERT
from peerrank.report.content import Block, Chart, Facts, Page, Section, Table
from peerrank.report.rounding import format_fixed
from peerrank.wording import counted, listed, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LAYER_LABELS = {
    "jury1": "Layer 1: jury1",
    "jury2": "Layer 1: jury2",
    "expert": "Layer 2: expert",
    "dispute": "First opinions",
    "second opinion": "Second opinions",
    "audit": "Audit",
}
_SOURCE_LABELS = {
    "agreement": "The annotators agreed",
    "vote": "The weighted vote decided",
    "jury": "A jury decided",
    "expert": "The expert decided",
    "audit": "Checked in the audit",
    "no annotator": "No annotator answered",
    "undecided": "Undecided",
}
_HEADINGS = {
    "document": "Document",
    "row": "Row",
    "item": "Item",
    "column": "Column",
    "value": "Value",
    "words": "Words",
    "source": "How it was settled",
    "confidence": "Chance that it is right",
    "text": "The row",
    "annotators": "Annotators who have it",
    "reviewers": "Removed by",
}
_MAX_FIELDS_LISTED = 500
_MAX_WEIGHTS_NAMED = 8


def make_overview(findings: Findings) -> list[Block]:
    """Return what a command prints."""
    return [
        _describe_job(findings) + ".",
        "\n".join(_write_summary(findings)),
        _tabulate_layers(findings),
        _tabulate_raters(findings),
        *_describe_left_out(findings),
    ]


def make_page(findings: Findings, fields: pd.DataFrame, curve: pd.DataFrame) -> Page:
    """Return the content of `report.html`."""
    sections = [
        _make_effort_section(findings),
        _make_removed_section(findings.removed),
        _make_curve_section(curve),
        Section("Who can be trusted", [_explain_raters(findings), _tabulate_raters(findings)]),
        _make_least_certain_section(fields, findings.settings["text"]),
        _make_settings_section(findings),
    ]
    title = "Adjudication, replayed with gold in place of people" if findings.scores else "Adjudication"
    return Page(
        title,
        _describe_job(findings),
        list(_write_summary(findings)),
        [section for section in sections if section is not None],
        _list_headline_figures(findings),
        findings.warnings,
    )


def _field_noun(findings: Findings) -> str:
    return "word" if findings.settings["text"] else "field"


def _describe_job(findings: Findings) -> str:
    counts = findings.counts
    protocol = findings.settings["protocol"]
    if protocol == "pool":
        team = f"A pool of {counts['raters']:,} annotators"
    else:
        team = f"{protocol.capitalize()} of two annotators"
    return f"{team}, {counted(counts['documents'], 'document')}, {counted(counts['fields'], _field_noun(findings))}"


def _list_headline_figures(findings: Findings) -> dict[str, str]:
    estimate = findings.estimated_error
    figures = {"accepted without a person": percent(findings.accepted), "effort": percent(findings.effort)}
    if estimate["audited"]:
        figures[f"estimated error (up to {percent(estimate['high'])})"] = percent(estimate["value"])
    if findings.scores:
        figures["field error against gold"] = percent(findings.scores["field_error"])
    figures[f"undecided {_field_noun(findings)}s"] = f"{findings.counts['undecided']:,}"
    return figures


def _write_summary(findings: Findings) -> Iterator[str]:
    """Yield the paragraphs with which both the terminal's text and the report begin."""
    noun = _field_noun(findings)
    yield _describe_progress(findings)
    yield (
        f"{percent(findings.accepted)} of the {noun}s are accepted without a person. People have decided "
        f"{counted(findings.counts['showings'], 'case')}, an effort of {percent(findings.effort)} of the {noun}s."
    )
    removed = findings.removed
    if len(removed):
        places = (f"{document}, row {row}" for document, row in removed[["document", "row"]].to_numpy())
        yield f"People removed {counted(len(removed), 'row')} that the source does not have: {listed(places, 3)}."
    yield _describe_estimate(findings)
    rates = findings.scores
    if rates:
        yield (
            f"Against the gold, {percent(rates['field_error'])} of the {noun}s are wrong. The word error rate (WER) "
            f"is {format_fixed(rates['wer'], 4)}, and the character error rate (CER) is "
            f"{format_fixed(rates['cer'], 4)}."
        )
    if findings.settings["given_weights"]:
        yield _describe_given_weights(findings.settings["given_weights"], findings.settings["protocol"])
    yield from _name_best_and_worst(findings.raters)


def _describe_progress(findings: Findings) -> str:
    counts = findings.counts
    text = f"Still open: {counted(counts['open'], 'case')}" if counts["open"] else "No case is open"
    if findings.awaited:
        text += f", waiting for {listed(findings.awaited, 8)}"
    text += "."
    if counts["undecided"]:
        text += f" An export marks {counted(counts['undecided'], _field_noun(findings))} as {UNDECIDED_MARK}."
    return text


def _describe_estimate(findings: Findings) -> str:
    noun = _field_noun(findings)
    estimate = findings.estimated_error
    if estimate["audited"]:
        return (
            f"Estimated error: {percent(estimate['value'])} of the {noun}s ({100 * findings.settings['interval']:g}% "
            f"interval {percent(estimate['low'])} to {percent(estimate['high'])}). The audit, a random check of "
            f"accepted {noun}s, found {counted(estimate['found'], 'error')} in {estimate['audited']:,}."
        )
    opening = "The error that is left is not known, since no vote shows a mistake that all annotators make."
    if not findings.settings["audit"]:
        return f"{opening} A random check (--audit N) would measure it."
    n_open = int(findings.layers.set_index("layer")["open"]["audit"])
    return f"{opening} The audit of {counted(n_open, 'random ' + noun)} will measure it." if n_open else opening


def _describe_given_weights(weights: Mapping[str, float], protocol: str) -> str:
    """Say what the weights from `--reliability-from` decide, and list them from the highest down."""
    ranked = sorted(weights, key=lambda name: -weights[name])
    named = ", ".join(f"{quoted(name)} {format_fixed(weights[name])}" for name in ranked[:_MAX_WEIGHTS_NAMED])
    more = f" and {len(ranked) - _MAX_WEIGHTS_NAMED:,} more" if len(ranked) > _MAX_WEIGHTS_NAMED else ""
    effect = "the vote" if protocol == "pool" else "the best guesses"
    return f"The given weights set {effect}, and who is asked first: {named}{more}."


def _name_best_and_worst(raters: pd.DataFrame) -> Iterator[str]:
    """Name the most and the least accurate annotator, but only if their intervals do not overlap."""
    annotators = raters[raters["role"] == "annotator"].dropna(subset="reliability").sort_values("reliability")
    if len(annotators) < 2:
        return
    worst = annotators.iloc[0]
    best = annotators.iloc[-1]
    if worst["high"] < best["low"]:
        yield (
            f"The most accurate annotator is {quoted(best['rater'])} ({percent(best['reliability'])} right), "
            f"and the least accurate is {quoted(worst['rater'])} ({percent(worst['reliability'])})."
        )


def _describe_left_out(findings: Findings) -> list[str]:
    """Return a paragraph on what was left out or repaired, or none if nothing was."""
    counts = findings.counts
    sentences = []
    if counts["fields_left_out"]:
        sentences.append(
            f"Annotators are scored on the {counts['fields']:,} fields, and on {counts['fields_left_out']:,} more in "
            "rows that only some of them have and that the vote leaves out."
        )
    if counts["repaired_rows"]:
        sentences.append(f"Cells were put back into their columns in {counted(counts['repaired_rows'], 'row')}.")
    if counts["dropped"]:
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in counts["dropped"].items())
        sentences.append(f"Left out: {reasons}.")
    return [" ".join(sentences)] if sentences else []


def _tabulate_layers(findings: Findings) -> Table:
    """Tabulate the work by layer. The audit has a row only if there is one, or was."""
    layers = findings.layers
    if not findings.settings["audit"]:
        layers = layers[(layers["layer"] != "audit") | (layers["showings"] > 0)]
    frame = layers.assign(layer=layers["layer"].map(_LAYER_LABELS), effort=100 * layers["effort"])
    return Table(frame, {"layer": "Work", "showings": "Cases decided", "effort": "Effort, %", "open": "Open"})


def _tabulate_raters(findings: Findings) -> Table:
    columns = {"rater": "Rater", "role": "Role", "reliability": "Accuracy", "low": "Low", "high": "High"}
    raters = findings.raters
    given_weights = findings.settings["given_weights"]
    if given_weights:
        raters = raters.assign(given_weight=raters["rater"].map(given_weights))
        columns |= {"given_weight": "Given weight", "weight": "Earned weight"}
    else:
        columns |= {"weight": "Weight"}
    return Table(raters, columns | {"reviews": "Scored on", "flag": "Flag"}, decimals=3)


def _explain_raters(findings: Findings) -> str:
    sentences = ["An annotator's accuracy is the share of their fields that match the result."]
    if findings.settings["protocol"] == "pool":
        sentences.append("A juror's accuracy is estimated from the votes and from other jurors' answers.")
    else:
        sentences.append("A juror's accuracy is the share of their answers that became final.")
    sentences.append(f"Low and High are the ends of its {100 * findings.settings['interval']:g}% interval.")
    if findings.settings["given_weights"]:
        sentences.append(
            "The given weight came from --reliability-from and counts in this job. The earned weight follows from the "
            "accuracy here, and raters.csv hands it on to the next job. For both, 1 is typical."
        )
    else:
        sentences.append("Weight is what a vote counts for, where 1 is typical.")
    return " ".join(sentences)


def _make_effort_section(findings: Findings) -> Section:
    explanation = "A case is one field, shown to one person. Effort is the cases decided, as a share of the fields."
    sources = {
        _SOURCE_LABELS[source]: counted(count, _field_noun(findings))
        for source, count in findings.counts["sources"].items()
        if count
    }
    return Section("Effort", [explanation, _tabulate_layers(findings), Facts(sources)])


def _make_removed_section(removed: pd.DataFrame) -> Section | None:
    if removed.empty:
        return None
    explanation = "A person said that the source has no such row, so these are not in the final data."
    return Section("Rows removed", [explanation, Table(removed, {name: _HEADINGS[name] for name in removed})])


def _make_least_certain_section(fields: pd.DataFrame, is_text: bool) -> Section | None:
    """List the undecided fields and then the others that were in dispute, each from the least certain on."""
    disputed = fields[(fields["source"] != "agreement") & fields["final_row"].notna()].dropna(subset="confidence")
    if disputed.empty:
        return None
    disputed = disputed.assign(is_settled=disputed["source"] != "undecided")
    least_certain = disputed.sort_values(["is_settled", "confidence"], kind="stable").head(_MAX_FIELDS_LISTED)
    columns = ["document", "item" if "item" in fields else "row", "column", "value", "words", "source", "confidence"]
    if is_text:
        columns.remove("column")
    headings = {name: _HEADINGS[name] for name in columns if name in fields}
    explanation = f"This table lists up to {_MAX_FIELDS_LISTED} fields, and fields.csv has them all."
    table = Table(least_certain.replace({"source": _SOURCE_LABELS}), headings)
    return Section("Least certain fields", [explanation, table])


def _make_settings_section(findings: Findings) -> Section:
    shown_elsewhere = ("annotators", "text", "given_weights")
    settings = {
        name.replace("_", " "): str(value)
        for name, value in findings.settings.items()
        if value is not None and name not in shown_elsewhere
    }
    return Section("Input and settings", [*_describe_left_out(findings), Facts(settings)])


def _make_curve_section(curve: pd.DataFrame) -> Section | None:
    """Chart the error against the effort, once a case is decided and an audit or gold says what the error is."""
    is_audited = curve["expected_error"].notna().all()
    has_gold = "field_error" in curve
    if len(curve) < 2 or not (is_audited or has_gold):
        return None

    def draw(axes: "Axes") -> None:
        effort = 100 * curve["effort"]
        if is_audited:
            expected = 100 * curve["expected_error"]
            axes.plot(effort, expected, color=ACCENT, linestyle="--", label="estimated with the audit")
        if has_gold:
            axes.plot(effort, 100 * curve["field_error"], color=ALERT, label="measured against the gold")
        axes.set(xlabel="Effort, % of fields", ylabel="Wrong fields, %")
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)
        axes.grid(axis="y")
        axes.legend()

    caption = "This is the error that would be left had the work stopped at each point."
    return Section("Error against effort", [Chart(draw, caption)])
