"""The page and the terminal text of `peerrank triples`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.report.charts import ACCENT, ALERT, INK, MUTED, tick_label
from peerrank.report.content import Block, Chart, Facts, Page, Section, Table
from peerrank.wording import counted, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CHARTED = 20
_TRIPLE = {"head": "Head", "relation": "Relation", "tail": "Tail", "score": "Score", "support": "Extractors"}
_TRIPLE |= {"status": "Status", "reason": "Why"}
_RATER = {"rater": "Extractor", "reviews": "Triples", "checked": "Checkable", "confidence": "Mean confidence"}
_RATER |= {"reliability": "Accuracy", "low": "Low", "high": "High", "weight": "Weight", "flag": "Flag"}
_CONFLICT = {"triple": "New, or first", "evidence": "Evidence", "other": "Old, or other"}
_CONFLICT |= {"other_evidence": "Its evidence", "within": "Within", "outcome": "Outcome", "decided_by": "By"}
_CORRELATION = {"first": "Score", "second": "With", "pearson": "Pearson", "spearman": "Spearman"}
_CORRELATION |= {"triples": "Extractions", "note": "Note"}
_PRECISION = {"domain": "Domain", "criterion": "Criterion", "precision": "Precision", "low": "Low", "high": "High"}
_PRECISION |= {"judged": "Judged", "note": "Note"}
_KAPPA = {"question": "Criterion", "value": "Cohen's κ", "low": "Low", "high": "High", "judged": "Judged by both"}
_KAPPA |= {"agreed": "Agreed", "note": "Note"}
_NAME = {"kind": "Kind", "name": "As extracted", "written_as": "Written as", "how": "By"}


class Findings(NamedTuple):
    tables: Mapping[str, pd.DataFrame]
    counts: Mapping[str, Any]
    settings: Mapping[str, Any]
    conflict_rate: float
    warnings: Sequence[str]


def overview(found: Findings) -> list[Block]:
    conflicts = _conflicts(found)
    shown = {name: _CONFLICT[name] for name in ("triple", "evidence", "other", "other_evidence")}
    return [
        "\n".join(_summary(found)),
        Table(found.tables["raters"], _RATER),
        Table(conflicts[conflicts["outcome"] == "review"], shown, title="Close calls", most=5),
        *(block for block in _audit(found) if isinstance(block, Table)),
    ]


def page(found: Findings) -> Page:
    counts, tables = found.counts, found.tables
    figures = {name.capitalize(): f"{counts[name]:,}" for name in ("accepted", "rejected")}
    figures |= {"For review": f"{counts['review']:,}", "Conflict rate": f"{found.conflict_rate:.1%}"}
    if (precision := _precision(found)) is not None:
        figures["Precision"] = f"{precision['precision']:.0%}"
    renamed = "Check these, above all those merged as similar: two things under one name make false conflicts."
    names = tables["names"].sort_values("how", key=lambda how: how != "similar", kind="stable")
    sections: dict[str, list[Block]] = {
        "Audit": _audit(found),
        "Conflicts": _conflict_blocks(found),
        "Extractors": _extractor_blocks(found),
        "Scores": _score_blocks(found),
        "Triples": [Table(tables["triples"], _TRIPLE | {"sources": "Sources"})],
        "Names that were merged": [renamed, Table(names, _NAME)] if len(names) else [],
        "What was read": [_read(found)],
    }
    return Page(
        title="Vetted triples",
        subtitle=f"{counted(counts['items'], 'triple')} from {counted(counts['raters'], 'extractor')}",
        summary=_summary(found),
        sections=[Section(title, blocks) for title, blocks in sections.items() if blocks],
        figures=figures,
        warnings=found.warnings,
    )


def _summary(found: Findings) -> list[str]:
    counts, graph, raters = found.counts, found.counts["graph"], found.tables["raters"]
    sentences = [
        f"{counted(counts['judgements'], 'extraction')} by {counted(counts['raters'], 'extractor')} merged into "
        f"{counted(counts['items'], 'triple')}: {counts['accepted']:,} accepted, {counts['rejected']:,} rejected and "
        f"{counts['review']:,} for review.",
        f"{found.conflict_rate:.1%} of them are contradicted, in {counted(counts['conflicts'], 'conflict')}"
        + (f", with {counted(counts['close_calls'], 'close call')} left open." if counts["close_calls"] else ".")
        if found.conflict_rate
        else "None of them is contradicted.",
    ]
    if found.settings["graph"]:
        sentences.append(
            f"The graph goes from {graph['before']:,} to {counted(graph['after'], 'triple')}: "
            f"{graph['added']:,} added and {graph['removed']:,} removed."
        )
    if len(poor := raters.loc[raters["flag"].str.contains("unreliable"), "rater"]):
        alone = found.tables["triples"].query("status == 'accepted'")["raters"].isin(poor).sum()
        doubt = f" Nobody else backs {counted(alone, 'accepted triple')} of theirs." if alone else ""
        sentences.append(f"Far less often right than the rest: {listed(poor)}.{doubt}")
    if (precision := _precision(found)) is not None:
        sentences.append(
            f"By the audit, {precision['precision']:.1%} of the accepted triples are accurate "
            f"({found.settings['interval'] * 100:g}% interval {precision['low']:.1%} to {precision['high']:.1%})."
        )
    return sentences


def _precision(found: Findings) -> pd.Series | None:
    table = found.tables.get("precision")
    return None if table is None or not table["judged"].iloc[0] else table.iloc[0]


def _audit(found: Findings) -> list[Block]:
    if "precision" not in found.tables:
        return []
    return [
        "Precision is the share of accepted triples that no expert failed; over all domains, each counts by its size. "
        "Cohen's κ is how far the two experts agree, from 0 for chance to 1.",
        Table(found.tables["precision"], _PRECISION, title="Precision", most=4),
        Table(found.tables["agreement"], _KAPPA, title="Agreement between the experts"),
    ]


def _conflicts(found: Findings) -> pd.DataFrame:
    """With each side as one text, and the open ones first."""
    table = found.tables["conflicts"]

    def written(prefix: str) -> list[str]:
        sides = table[[prefix + name for name in ("head", "relation", "tail", "context")]].to_numpy().tolist()
        return [" ".join(parts) + (f" ({context})" if context else "") for *parts, context in sides]

    table = table.assign(triple=written(""), other=written("other_"))
    return table.iloc[np.argsort((table["outcome"] != "review").to_numpy(), kind="stable")]


def _conflict_blocks(found: Findings) -> list[Block]:
    if not found.counts["conflicts"]:
        return []
    return [
        "A triple's evidence adds up the confidence of each extractor that states it, times that extractor's weight. "
        f"The side with more stays. A lead of {found.settings['margin']:g} or less is a close call, and a new triple "
        "in one is kept out of the graph until it is decided.",
        Table(_conflicts(found), _CONFLICT),
    ]


def _extractor_blocks(found: Findings) -> list[Block]:
    raters = found.tables["raters"]
    charted = raters[raters["checked"] > 0].nlargest(_MOST_CHARTED, "reviews").sort_values("reliability")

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
    }[found.settings["reliability"]]
    caption = "Each extractor's accuracy, with its interval. A diamond far to the right of it means overconfidence."
    return [
        "Accuracy is how often an extractor picks the right one of two opposed relations, estimated from the triples "
        f"that can be checked against another extractor's. With none to check it is undefined. {weights}",
        *([Chart(draw, caption, height=1.0 + 0.32 * len(charted))] if len(charted) else []),
        Table(raters, _RATER),
    ]


def _score_blocks(found: Findings) -> list[Block]:
    triples, threshold = found.tables["triples"], found.settings["threshold"]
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

    formula = "{:.3g} × confidence + {:.3g} × clarity + {:.3g} × relevance".format(*found.settings["weights"])
    return [
        f"A triple's score is {formula}, from its most confident instance. It needs {threshold:g} to be accepted.",
        Chart(draw, "Scores by status. A triple rejected to the right of the dashed threshold lost a conflict.", 3.0),
        "Scores that correlate strongly say the same thing twice. Missing scores are left out here.",
        Table(found.tables["correlations"], _CORRELATION),
    ]


def _read(found: Findings) -> Facts:
    counts = found.counts
    facts = {"Extractions": f"{counts['judgements']:,}"}
    facts |= {f"Missing {name}, taken as 0.5": f"{count:,}" for name, count in counts["missing"].items() if count}
    facts |= {f"Left out: {reason}": f"{count:,}" for reason, count in counts["dropped"].items()}
    facts["Existing graph"] = counted(counts["graph"]["before"], "triple") if found.settings["graph"] else "none"
    facts["Opposed relations"] = "; ".join(" and ".join(pair) for pair in found.settings["opposed"])
    return Facts(facts)
