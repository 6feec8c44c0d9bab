"""The page and the terminal text of `peerrank triples`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.aggregation.votes import MIN_TO_FLAG
from peerrank.backends.chat import usage_sentence
from peerrank.report.charts import ACCENT, ALERT, INK, MUTED, tick_label
from peerrank.report.content import Block, Chart, Facts, Page, Section, Table
from peerrank.wording import counted, listed, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from peerrank.knowledge.result import TriplesResult

_MAX_CHARTED = 20
_PARTS = {"head": "Head", "relation": "Relation", "tail": "Tail"}
_TRIPLE = _PARTS | {"score": "Score", "support": "Extractors", "status": "Status", "reason": "Why"}
_TRIPLE |= {"sources": "Sources", "quote": "Quote", "in_reference": "In the reference", "verdict": "Verifier's yes"}
_REFERENCE = {"of": "Triples of", "triples": "Triples", "matched": "In the reference", "precision": "Precision"}
_REFERENCE |= {"recall": "Recall", "f1": "F1"}
_RATER = {"rater": "Extractor", "reviews": "Triples", "checked": "Checkable", "confidence": "Mean confidence"}
_RATER |= {"reliability": "Accuracy", "low": "Low", "high": "High", "weight": "Weight", "flag": "Flag"}
_CONFLICT = {"triple": "New, or first", "evidence": "Evidence", "other": "Old, or other"}
_CONFLICT |= {"other_evidence": "Its evidence", "within": "Within", "outcome": "Outcome", "decided_by": "Why"}
_CORRELATION = {"first": "Score", "second": "With", "pearson": "Pearson", "spearman": "Spearman"}
_CORRELATION |= {"triples": "Extractions", "note": "Note"}
_PRECISION = {"domain": "Domain", "criterion": "Criterion", "precision": "Precision", "low": "Low", "high": "High"}
_PRECISION |= {"judged": "Judged", "note": "Note"}
_KAPPA = {"question": "Criterion", "value": "Cohen's κ", "low": "Low", "high": "High", "judged": "Judged by both"}
_KAPPA |= {"agreed": "Agreed", "note": "Note"}
_NAME = {"kind": "Kind", "name": "As extracted", "written_as": "Written as", "how": "By"}


def overview(result: "TriplesResult") -> list[Block]:
    conflicts = _conflicts(result)
    shown = {name: _CONFLICT[name] for name in ("triple", "evidence", "other", "other_evidence", "decided_by")}
    return [
        "\n".join(_summary(result)),
        Table(result.raters, _RATER),
        Table(conflicts[conflicts["outcome"] == "review"], shown, title="For review", most=5),
        *(block for block in _audit(result) + _reference(result)[:2] if isinstance(block, Table)),
        usage_sentence(result.usage) if result.usage else "",
    ]


def page(result: "TriplesResult") -> Page:
    counts = result.counts
    figures = {name.capitalize(): f"{counts[name]:,}" for name in ("accepted", "rejected")}
    figures |= {"For review": f"{counts['review']:,}", "Contradicted": f"{result.conflict_rate:.1%}"}
    if (precision := _precision(result)) is not None:
        figures["Accurate, by the audit"] = f"{precision['precision']:.1%}"
    renamed = "Check these, above all those merged as similar: two things under one name make false conflicts."
    names = result.names.sort_values("how", key=lambda how: how != "similar", kind="stable")
    sections: dict[str, list[Block]] = {
        "Audit": _audit(result),
        "Reference": _reference(result),
        "Conflicts": _conflict_blocks(result),
        "Extractors": _extractor_blocks(result),
        "Scores": _score_blocks(result),
        "Triples": [Table(result.triples, {name: text for name, text in _TRIPLE.items() if name in result.triples})],
        "Names that were merged": [renamed, Table(names, _NAME)] if len(names) else [],
        "What was read": [_read(result)],
    }
    return Page(
        title="Vetted triples",
        subtitle=f"{counted(counts['items'], 'triple')} from {counted(counts['raters'], 'extractor')}",
        summary=_summary(result),
        sections=[Section(title, blocks) for title, blocks in sections.items() if blocks],
        figures=figures,
        warnings=result.warnings,
    )


def _summary(result: "TriplesResult") -> list[str]:
    counts, graph, settings = result.counts, result.counts["graph"], result.settings
    weak = result.triples["reason"].str.startswith("score under").sum()
    lost = counts["rejected"] - weak
    causes = ", ".join([f"{weak:,} for a low score"] * bool(weak) + [f"{lost:,} in a conflict"] * bool(lost))
    sentences = [
        f"{counted(counts['judgements'], 'extraction')} by {counted(counts['raters'], 'extractor')} merged into "
        f"{counted(counts['items'], 'triple')}: {counts['accepted']:,} accepted into the graph, {counts['rejected']:,} "
        f"rejected{causes and f' ({causes})'} and {counts['review']:,} for review.",
        f"{result.conflict_rate:.1%} of them are contradicted by another triple, in "
        f"{counted(counts['conflicts'], 'conflict')}."
        if result.conflict_rate
        else "None of them is contradicted.",
    ]
    if counts["close_calls"]:
        first = _conflicts(result).iloc[0]
        sentences.append(
            f"Left for a person to decide: {counted(counts['close_calls'], 'conflict')}"
            f"{', such as' if counts['close_calls'] > 1 else ','} {quoted(first['triple'], 90)} against "
            f"{quoted(first['other'], 90)}."
        )
    if settings["graph"]:
        sentences.append(
            f"The graph goes from {graph['before']:,} to {counted(graph['after'], 'triple')}: "
            f"{graph['added']:,} added and {graph['removed']:,} removed."
        )
    return [*sentences, *_on_extractors(result), *_on_checks(result)]


def _on_extractors(result: "TriplesResult") -> Iterator[str]:
    raters = result.raters
    told = raters[raters["checked"] >= MIN_TO_FLAG].sort_values("reliability", ascending=False)
    if len(told) > 2:  # Of two that differ, nothing tells which is right.
        best, worst = told.iloc[0], told.iloc[-1]
        yield (
            f"Where they can be checked against each other, the extractors are right from {worst['reliability']:.0%} "
            f"({quoted(worst['rater'])}) to {best['reliability']:.0%} ({quoted(best['rater'])}) of the time."
        )
    if len(poor := raters.loc[raters["flag"].str.contains("unreliable"), "rater"]):
        alone = result.triples.query("status == 'accepted'")["raters"].isin(poor).sum()
        doubt = f" Nobody else backs {counted(alone, 'accepted triple')} of theirs." if alone else ""
        yield f"Far less often right than the rest: {listed(poor)}.{doubt}"


def _on_checks(result: "TriplesResult") -> Iterator[str]:
    def interval(row: pd.Series) -> str:
        return f"{result.settings['interval'] * 100:g}% interval {row['low']:.1%} to {row['high']:.1%}"

    if (audit := _precision(result)) is not None:
        yield f"By the audit, {audit['precision']:.1%} of the accepted triples are accurate ({interval(audit)})."
    if result.reference is not None and (row := result.reference.iloc[0])["triples"]:
        yield (
            f"The reference holds {row['precision']:.1%} of the accepted triples (precision), and they cover "
            f"{row['recall']:.1%} of the reference (recall)."
        )
    if result.verification is not None and (row := result.verification.iloc[0])["judged"]:
        yield (
            f"The model {quoted(row['model'])} upholds {row['upheld']:,} of the "
            f"{counted(row['judged'], 'accepted triple')} that it judged ({interval(row)}). "
            "That is its opinion, and changes no status."
        )


def _precision(result: "TriplesResult") -> pd.Series | None:
    """On the first criterion, accuracy, over all domains."""
    return None if result.precision is None or not result.precision["judged"].iloc[0] else result.precision.iloc[0]


def _audit(result: "TriplesResult") -> list[Block]:
    if result.precision is None or result.agreement is None:
        return []
    return [
        "Precision is the share of accepted triples that pass a criterion, and a triple passes if no expert failed it "
        "on that one. The headline figure is for accuracy alone; 'all three' is the share that no expert failed on "
        "any. Over all domains, each counts by its size. Cohen's κ is how far the two experts agree, from 0 for "
        "chance to 1.",
        Table(result.precision, _PRECISION, title="Precision", most=4),
        Table(result.agreement, _KAPPA, title="Agreement between the experts"),
    ]


def _reference(result: "TriplesResult") -> list[Block]:
    if result.reference is None or result.missed is None:
        return []
    return [
        "Precision is the share of the triples that the reference holds, recall is the share of the reference that "
        "they cover, and F1 is the harmonic mean of the two. A true triple that the reference lacks counts as wrong.",
        Table(result.reference, _REFERENCE, title="Against the reference"),
        Table(result.missed, _PARTS | {"status": "Here"}, title="In the reference, but not accepted"),
    ]


def _conflicts(result: "TriplesResult") -> pd.DataFrame:
    """With each side as one text, and the open ones first."""
    table = result.conflicts

    def written(prefix: str) -> list[str]:
        sides = table[[prefix + name for name in ("head", "relation", "tail", "context")]].to_numpy().tolist()
        return [" ".join(parts) + (f" ({context})" if context else "") for *parts, context in sides]

    table = table.assign(
        triple=written(""), other=written("other_"), decided_by=table["decided_by"] + table["why_open"]
    )
    return table.iloc[np.argsort((table["outcome"] != "review").to_numpy(), kind="stable")]


def _conflict_blocks(result: "TriplesResult") -> list[Block]:
    if not result.counts["conflicts"]:
        return []
    return [
        "A triple's evidence adds up the confidence of each extractor that states it, times that extractor's weight. "
        f"The side with more stays. A lead of {result.settings['margin']:g} or less is a close call, for review. "
        "So is a wider lead, if the leading side scored too low to be accepted, or if the two are at odds in some "
        "contexts only. A new triple that is for review stays out of the graph until it is decided.",
        Table(_conflicts(result), _CONFLICT),
    ]


def _extractor_blocks(result: "TriplesResult") -> list[Block]:
    raters = result.raters
    charted = raters[raters["checked"] > 0].nlargest(_MAX_CHARTED, "reviews").sort_values("reliability")

    def draw(axes: "Axes") -> None:
        place = np.arange(len(charted))
        axes.hlines(place, charted["low"], charted["high"], color=ACCENT)
        axes.plot(charted["reliability"], place, "o", color=ACCENT, label="estimated accuracy")
        axes.plot(charted["confidence"], place, "D", color=ALERT, fillstyle="none", label="mean stated confidence")
        axes.set_yticks(place, [tick_label(name) for name in charted["rater"]])
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.6, len(charted) - 0.4))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
        axes.grid(axis="x")

    weights = {
        "estimated": "Its weight follows from that: 1 for a typical extractor, 0 for one no better than a coin.",
        "given": "The weights are not from this batch, but were given.",
        "off": "Weighting was turned off, so every weight is 1.",
    }[result.settings["reliability"]]
    caption = "Each extractor's accuracy, with its interval. A diamond far to the right of it means overconfidence."
    return [
        "Accuracy is how often an extractor picks the right one of two opposed relations, estimated from the triples "
        f"that can be checked against another extractor's. With none to check it is undefined. {weights}",
        *([Chart(draw, caption, height=1.0 + 0.32 * len(charted))] if len(charted) else []),
        Table(raters, _RATER),
    ]


def _score_blocks(result: "TriplesResult") -> list[Block]:
    triples, threshold = result.triples, result.settings["threshold"]
    colours = {"accepted": ACCENT, "review": ALERT, "rejected": MUTED}

    def draw(axes: "Axes") -> None:
        # Bars start at the threshold, a hair early so that a score of exactly that falls to its right.
        edges = threshold - 1e-7 + 0.025 * np.arange(-41, 42)
        scores = [triples.loc[triples["status"] == status, "score"].to_numpy() for status in colours]
        axes.hist(scores, edges.tolist(), stacked=True, color=list(colours.values()), label=list(colours), rwidth=0.9)
        axes.axvline(threshold, color=INK, linestyle="--", linewidth=1)
        axes.set(xlim=(0, 1.025), xlabel="Score", ylabel="Triples")
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)

    formula = "{:.3g} × confidence + {:.3g} × clarity + {:.3g} × relevance".format(*result.settings["weights"])
    return [
        f"A triple's score is {formula}, from its most confident instance. It needs {threshold:g} to be accepted.",
        Chart(draw, "Scores by status. A triple rejected to the right of the dashed threshold lost a conflict.", 3.0),
        "Scores that correlate strongly say the same thing twice. Missing scores are left out here.",
        Table(result.correlations, _CORRELATION),
    ]


def _read(result: "TriplesResult") -> Facts:
    counts = result.counts
    facts = {"Extractions": f"{counts['judgements']:,}"}
    facts |= {f"Missing {name}, taken as 0.5": f"{count:,}" for name, count in counts["missing"].items() if count}
    facts |= {f"Left out: {reason}": f"{count:,}" for reason, count in counts["dropped"].items()}
    facts["Existing graph"] = counted(counts["graph"]["before"], "triple") if result.settings["graph"] else "none"
    facts["Opposed relations"] = "; ".join(" and ".join(pair) for pair in result.settings["opposed"])
    return Facts(facts)
