"""Describe the findings of `peerrank triples`, as terminal text and as a page."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.aggregation.votes import MIN_TO_FLAG
from peerrank.backends.chat import usage_sentence
from peerrank.knowledge.findings import TriplesFindings
from peerrank.report.charts import ACCENT, ALERT, INK, MUTED, tick_label
from peerrank.report.content import Block, Chart, Facts, Page, Section, Table
from peerrank.report.rounding import format_percent
from peerrank.wording import counted, listed, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_CHARTED_EXTRACTORS = 20

# Each of these maps the columns that a table shows to their headings.
_TRIPLE_HEADINGS = {
    "head": "Head",
    "relation": "Relation",
    "tail": "Tail",
    "score": "Score",
    "support": "Extractors",
    "status": "Status",
    "reason": "Why",
    "sources": "Sources",
    "quote": "Quote",
    "in_reference": "In the reference",
    "verdict": "Verifier's yes",
}
_REFERENCE_HEADINGS = {
    "of": "Triples of",
    "triples": "Triples",
    "matched": "In the reference",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_RATER_HEADINGS = {
    "rater": "Extractor",
    "reviews": "Triples",
    "checked": "Checkable",
    "confidence": "Mean confidence",
    "reliability": "Accuracy",
    "low": "Low",
    "high": "High",
    "weight": "Weight",
    "flag": "Flag",
}
_CONFLICT_HEADINGS = {
    "triple": "New, or first",
    "evidence": "Evidence",
    "other": "Old, or other",
    "other_evidence": "Its evidence",
    "within": "Within",
    "outcome": "Outcome",
    "decided_by": "Why",
}
_CORRELATION_HEADINGS = {
    "first": "Score",
    "second": "With",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "triples": "Extractions",
    "note": "Note",
}
_PRECISION_HEADINGS = {
    "domain": "Domain",
    "criterion": "Criterion",
    "precision": "Precision",
    "low": "Low",
    "high": "High",
    "judged": "Judged",
    "note": "Note",
}
_KAPPA_HEADINGS = {
    "question": "Criterion",
    "value": "Cohen's κ",
    "low": "Low",
    "high": "High",
    "judged": "Judged by both",
    "agreed": "Agreed",
    "note": "Note",
}
_NAME_HEADINGS = {"kind": "Kind", "name": "As extracted", "written_as": "Written as", "how": "By"}
_MISSED_HEADINGS = {"head": "Head", "relation": "Relation", "tail": "Tail", "status": "Here"}


def overview(findings: TriplesFindings) -> list[Block]:
    """Return the short account that the command prints."""
    conflicts = _conflicts_for_display(findings)
    columns = ("triple", "evidence", "other", "other_evidence", "decided_by")
    headings = {name: _CONFLICT_HEADINGS[name] for name in columns}
    blocks: list[Block] = [
        "\n".join(_summary(findings)),
        Table(findings.raters, _RATER_HEADINGS),
        Table(conflicts[conflicts["outcome"] == "review"], headings, title="For review", most=5),
        *_audit_tables(findings),
    ]
    if findings.reference is not None:
        blocks.append(_reference_table(findings.reference))
    blocks.append(usage_sentence(findings.usage) if findings.usage else "")
    return blocks


def page(findings: TriplesFindings) -> Page:
    """Return the content of `report.html`."""
    counts = findings.counts
    figures = {
        "Accepted": f"{counts['accepted']:,}",
        "Rejected": f"{counts['rejected']:,}",
        "For review": f"{counts['review']:,}",
        "Contradicted": format_percent(findings.conflict_rate, 1),
    }
    audited = _audited_accuracy(findings)
    if audited is not None:
        figures["Accurate, by the audit"] = format_percent(audited["precision"], 1)
    triple_headings = {name: heading for name, heading in _TRIPLE_HEADINGS.items() if name in findings.triples}
    sections: dict[str, list[Block]] = {
        "Audit": _audit_section(findings),
        "Reference": _reference_section(findings),
        "Conflicts": _conflict_section(findings),
        "Extractors": _extractor_section(findings),
        "Scores": _score_section(findings),
        "Triples": [Table(findings.triples, triple_headings)],
        "Names that were merged": _name_section(findings.names),
        "What was read": [_input_facts(findings)],
    }
    return Page(
        title="Vetted triples",
        subtitle=f"{counted(counts['items'], 'triple')} from {counted(counts['raters'], 'extractor')}",
        summary=_summary(findings),
        sections=[Section(title, blocks) for title, blocks in sections.items() if blocks],
        figures=figures,
        warnings=findings.warnings,
    )


def _summary(findings: TriplesFindings) -> list[str]:
    """Return the sentences that open both the terminal text and the page."""
    sentences = [_outcome_sentence(findings), *_conflict_sentences(findings)]
    if findings.settings["graph"]:
        graph = findings.counts["graph"]
        sentences.append(
            f"The graph goes from {graph['before']:,} to {counted(graph['after'], 'triple')}: "
            f"{graph['added']:,} added and {graph['removed']:,} removed."
        )
    return [*sentences, *_extractor_sentences(findings), *_check_sentences(findings)]


def _outcome_sentence(findings: TriplesFindings) -> str:
    counts = findings.counts
    n_weak = findings.triples["reason"].str.startswith("score under").sum()
    n_beaten = counts["rejected"] - n_weak
    causes = []
    if n_weak:
        causes.append(f"{n_weak:,} for a low score")
    if n_beaten:
        causes.append(f"{n_beaten:,} in a conflict")
    why_rejected = f" ({', '.join(causes)})" if causes else ""
    return (
        f"{counted(counts['judgements'], 'extraction')} by {counted(counts['raters'], 'extractor')} merged into "
        f"{counted(counts['items'], 'triple')}: {counts['accepted']:,} accepted into the graph, {counts['rejected']:,} "
        f"rejected{why_rejected} and {counts['review']:,} for review."
    )


def _conflict_sentences(findings: TriplesFindings) -> Iterator[str]:
    if findings.conflict_rate:
        conflicts = counted(findings.counts["conflicts"], "conflict")
        yield f"{format_percent(findings.conflict_rate, 1)} of them are contradicted by another triple, in {conflicts}."
    else:
        yield "None of them is contradicted."
    n_open = findings.counts["close_calls"]
    if n_open:
        example = _conflicts_for_display(findings).iloc[0]
        lead_in = ", such as" if n_open > 1 else ":"
        yield (
            f"A person needs to decide {counted(n_open, 'conflict')}{lead_in} {quoted(example['triple'], 90)} against "
            f"{quoted(example['other'], 90)}."
        )


def _extractor_sentences(findings: TriplesFindings) -> Iterator[str]:
    raters = findings.raters
    ranked = raters[raters["checked"] >= MIN_TO_FLAG].sort_values("reliability", ascending=False)
    # When only two extractors disagree, nothing tells which of them is right.
    if len(ranked) > 2:
        best = ranked.iloc[0]
        worst = ranked.iloc[-1]
        yield (
            "Where they can be checked against each other, the extractors are right from "
            f"{format_percent(worst['reliability'])} ({quoted(worst['rater'])}) to "
            f"{format_percent(best['reliability'])} ({quoted(best['rater'])}) of the time."
        )
    unreliable = raters.loc[raters["flag"].str.contains("unreliable"), "rater"]
    if len(unreliable):
        verb = "is" if len(unreliable) == 1 else "are"
        sentence = f"{listed(unreliable)} {verb} right far less often than the other extractors."
        n_unbacked = findings.triples.query("status == 'accepted'")["raters"].isin(unreliable).sum()
        if n_unbacked:
            sentence += f" {counted(n_unbacked, 'accepted triple comes', 'accepted triples come')} from them alone."
        yield sentence


def _check_sentences(findings: TriplesFindings) -> Iterator[str]:
    """Yield a sentence each on the audit, the reference and the verifier, where they have a result."""

    def interval(row: pd.Series) -> str:
        return (
            f"{findings.settings['interval'] * 100:g}% interval {format_percent(row['low'], 1)} to "
            f"{format_percent(row['high'], 1)}"
        )

    audited = _audited_accuracy(findings)
    if audited is not None:
        yield (
            f"By the audit, {format_percent(audited['precision'], 1)} of the accepted triples are accurate "
            f"({interval(audited)})."
        )
    if findings.reference is not None:
        accepted = findings.reference.iloc[0]
        if accepted["triples"]:
            yield (
                f"The reference holds {format_percent(accepted['precision'], 1)} of the accepted triples (precision), "
                f"and they cover {format_percent(accepted['recall'], 1)} of the reference (recall)."
            )
    if findings.verification is not None:
        verified = findings.verification.iloc[0]
        if verified["judged"]:
            yield (
                f"The model {quoted(verified['model'])} upholds {verified['upheld']:,} of the "
                f"{counted(verified['judged'], 'accepted triple')} that it judged ({interval(verified)}). "
                "That is its opinion, and changes no status."
            )


def _audited_accuracy(findings: TriplesFindings) -> pd.Series | None:
    """Return the audit's row for the criterion accuracy over all domains, or None if no triple was judged on it."""
    if findings.precision is None:
        return None
    row = findings.precision.iloc[0]
    return row if row["judged"] else None


def _audit_tables(findings: TriplesFindings) -> list[Block]:
    if findings.precision is None or findings.agreement is None:
        return []
    return [
        Table(findings.precision, _PRECISION_HEADINGS, title="Precision", most=4),
        Table(findings.agreement, _KAPPA_HEADINGS, title="Agreement between the experts"),
    ]


def _audit_section(findings: TriplesFindings) -> list[Block]:
    tables = _audit_tables(findings)
    explanation = (
        "Precision is the share of accepted triples that pass a criterion. A triple passes unless an expert failed it. "
        "The headline figure is for accuracy alone, and 'all three' is the share that passes every criterion. In the "
        "figures for all domains, each domain is weighted by its size. Cohen's κ says how far the two experts agree, "
        "from 0 for chance to 1."
    )
    return [explanation, *tables] if tables else []


def _reference_table(scores: pd.DataFrame) -> Table:
    return Table(scores, _REFERENCE_HEADINGS, title="Against the reference")


def _reference_section(findings: TriplesFindings) -> list[Block]:
    if findings.reference is None or findings.missed is None:
        return []
    return [
        "Precision is the share of the triples that the reference holds, recall is the share of the reference that "
        "they cover, and F1 is the harmonic mean of the two. A true triple that the reference lacks counts as wrong.",
        _reference_table(findings.reference),
        Table(findings.missed, _MISSED_HEADINGS, title="In the reference, but not accepted"),
    ]


def _conflicts_for_display(findings: TriplesFindings) -> pd.DataFrame:
    """Return the conflicts with each side as one text, and with the open ones first."""
    conflicts = findings.conflicts

    def side_texts(prefix: str) -> list[str]:
        sides = conflicts[[prefix + name for name in ("head", "relation", "tail", "context")]].to_numpy().tolist()
        return [" ".join(parts) + (f" ({context})" if context else "") for *parts, context in sides]

    # Only one of `decided_by` and `why_open` is filled in, so they can share a column.
    table = conflicts.assign(
        triple=side_texts(""), other=side_texts("other_"), decided_by=conflicts["decided_by"] + conflicts["why_open"]
    )
    return table.iloc[np.argsort((table["outcome"] != "review").to_numpy(), kind="stable")]


def _conflict_section(findings: TriplesFindings) -> list[Block]:
    if not findings.counts["conflicts"]:
        return []
    return [
        "A triple's evidence adds up the confidence of each extractor that states it, times that extractor's weight. "
        f"The side with more evidence stays. A lead of {findings.settings['margin']:g} or less is a close call, and "
        "goes to review. So does a wider lead if the leading side scored too low to be accepted, or if the two are at "
        "odds in some contexts only. A new triple that is for review stays out of the graph until it is decided.",
        Table(_conflicts_for_display(findings), _CONFLICT_HEADINGS),
    ]


def _extractor_section(findings: TriplesFindings) -> list[Block]:
    raters = findings.raters
    weighting = {
        "estimated": "Its weight follows from its accuracy: 1 for a typical extractor, and 0 at or below chance.",
        "given": "The weights were given, and do not come from this batch.",
        "off": "Weighting was turned off, so every weight is 1.",
    }[findings.settings["reliability"]]
    blocks: list[Block] = [
        "Accuracy is how often an extractor picks the right one of two opposed relations. It is estimated from the "
        f"triples that can be checked against another extractor's, and is undefined if there are none. {weighting}"
    ]
    charted = raters[raters["checked"] > 0].nlargest(_MAX_CHARTED_EXTRACTORS, "reviews").sort_values("reliability")
    if len(charted):
        blocks.append(_accuracy_chart(charted))
    return [*blocks, Table(raters, _RATER_HEADINGS)]


def _accuracy_chart(raters: pd.DataFrame) -> Chart:
    def draw(axes: "Axes") -> None:
        rows = np.arange(len(raters))
        axes.hlines(rows, raters["low"], raters["high"], color=ACCENT)
        axes.plot(raters["reliability"], rows, "o", color=ACCENT, label="estimated accuracy")
        axes.plot(raters["confidence"], rows, "D", color=ALERT, fillstyle="none", label="mean stated confidence")
        axes.set_yticks(rows, [tick_label(name) for name in raters["rater"]])
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.6, len(raters) - 0.4))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
        axes.grid(axis="x")

    caption = "Each extractor's accuracy, with its interval. A diamond far to the right of it means overconfidence."
    return Chart(draw, caption, height=1.0 + 0.32 * len(raters))


def _score_section(findings: TriplesFindings) -> list[Block]:
    threshold = findings.settings["threshold"]
    formula = "{:.3g} × confidence + {:.3g} × clarity + {:.3g} × relevance".format(*findings.settings["weights"])
    return [
        f"A triple's score is {formula}, from its most confident instance. It needs {threshold:g} to be accepted.",
        _score_histogram(findings.triples, threshold),
        "If two scores correlate strongly, the second adds little to the first. Missing scores are left out here.",
        Table(findings.correlations, _CORRELATION_HEADINGS),
    ]


def _score_histogram(triples: pd.DataFrame, threshold: float) -> Chart:
    colours = {"accepted": ACCENT, "review": ALERT, "rejected": MUTED}

    def draw(axes: "Axes") -> None:
        # One edge lies just under the threshold, so that a score of exactly the threshold falls to its right.
        edges = threshold - 1e-7 + 0.025 * np.arange(-41, 42)
        scores = [triples.loc[triples["status"] == status, "score"].to_numpy() for status in colours]
        axes.hist(scores, edges.tolist(), stacked=True, color=list(colours.values()), label=list(colours), rwidth=0.9)
        axes.axvline(threshold, color=INK, linestyle="--", linewidth=1)
        axes.set(xlim=(0, 1.025), xlabel="Score", ylabel="Triples")
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)

    return Chart(draw, "Scores by status. A triple rejected to the right of the dashed threshold lost a conflict.", 3.0)


def _name_section(names: pd.DataFrame) -> list[Block]:
    if names.empty:
        return []
    similar_first = names.sort_values("how", key=lambda how: how != "similar", kind="stable")
    return [
        "Check these names, above all those that were merged as similar. If two different things get one name, they "
        "can cause false conflicts.",
        Table(similar_first, _NAME_HEADINGS),
    ]


def _input_facts(findings: TriplesFindings) -> Facts:
    counts = findings.counts
    facts = {"Extractions": f"{counts['judgements']:,}"}
    facts |= {f"Missing {name}, taken as 0.5": f"{count:,}" for name, count in counts["missing"].items() if count}
    facts |= {f"Left out: {reason}": f"{count:,}" for reason, count in counts["dropped"].items()}
    facts["Existing graph"] = counted(counts["graph"]["before"], "triple") if findings.settings["graph"] else "none"
    facts["Opposed relations"] = "; ".join(" and ".join(pair) for pair in findings.settings["opposed"])
    return Facts(facts)
