"""The content of `report.html`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from peerrank.agreement.coefficients.names import corrects_for_chance
from peerrank.agreement.report import charts, groups, models, write_up
from peerrank.agreement.report.columns import LIMITS, present
from peerrank.agreement.report.confusions import by_label_blocks, confusion_matrices
from peerrank.agreement.report.methods import methods_text
from peerrank.agreement.report.part import Part, about_questions, question_table
from peerrank.agreement.report.soft import match_sections, measure_table
from peerrank.report.content import Block, Details, Facts, Page, Section, Table
from peerrank.report.reading import reading_facts
from peerrank.wording import counted

_MAX_ITEMS = 2_000
_MAX_IN_FULL = 8
_HOW_TO_READ = (
    "Agreement is counted beyond chance: 0 is what guessing would give, and 1 is perfect. Its interval is the range "
    "that more items of this kind could still bear out."
)
_ICC = " An ICC, or intraclass correlation, is the share of the scores' variance that lies between the items."
_QUESTIONS = {
    **{"question": "Question", "coefficient": "Coefficient", "value": "Value", **LIMITS, "items": "Items"},
    **{"flagged": "Flagged raters", "passed": "Models that pass"},
}
_RATERS = {
    **{"rater": "Rater", "reliability": "Reliability", **LIMITS, "flag": "Flag", "weight": "Weight"},
    **{
        "reviews": "Judgements",
        "agreement": "Agrees with the rest",
        "f1_exact": "F1, exact",
        "f1_overlap": "F1, overlap",
    },
    **{"alpha_without": "Alpha without", "bias": "Bias", "gold_accuracy": "Right on gold"},
    **{"gold_error": "Error on gold", "note": "Note"},
}
_LABELS = {
    **{"label": "Label", "count": "Times given", "share": "Share", "alpha": "Alpha", **LIMITS},
    **{
        "f1_exact": "F1, exact",
        "f1_exact_low": "Low",
        "f1_exact_high": "High",
        "f1_overlap": "F1, overlap",
        "note": "Note",
    },
}
_ITEMS = {
    **{"task": "Task", "item": "Item", "text": "Text", "label": "Consensus", "confidence": "Confidence"},
    **{"alternative": "Or", "score": "Score", "range": "Range", "agreement": "Agreement", "reviews": "Judgements"},
}
_MEASURES = {
    "accuracy": "Reliability is accuracy: the estimated share of a rater's labels that are the true one.",
    "kappa": "Reliability is kappa against the other raters: 0 is chance and 1 is perfect.",
}
_METHODS = {
    "calibrated": "Confidence measures how far the raters agree on the consensus, allowing for their habits.",
    "dawid_skene": "The consensus is Dawid-Skene's, which allows for raters' habits; confidence is its probability.",
    "majority": "The consensus is the majority vote; confidence is the winning share.",
    "mean": "The consensus is a mean that favours reliable raters and allows for harsh and lenient ones.",
    "medoid": "The consensus is the answer closest to the item's others.",
}
_RECALIBRATED = "Confidence is the probability that the consensus is right, as calibrated on the known answers."


def page(
    parts: Sequence[Part],
    counts: Mapping[str, Any],
    settings: Mapping[str, Any],
    warnings: Sequence[str],
    queue: pd.DataFrame | None,
) -> Page:
    sections, shown = [], parts
    summary, figures = list(parts[0].sentences), _figures(parts[0])
    if len(parts) > 1:
        table = question_table(parts)
        summary = [f"{part.name}: {part.sentences[0]}" for part in parts if part.sentences]
        figures = {noun.title(): f"{counts[noun]:,}" for noun in ("judgements", "items", "raters")}
        sections.append(Section("Questions", [Table(table, present(table, _QUESTIONS))]))
        if len(parts) > _MAX_IN_FULL:
            shown = [parts[place] for place in table.index[:_MAX_IN_FULL]]
            summary = [
                about_questions(parts),
                f"The {len(shown)} weakest are shown in full. For another, name it with --value.",
            ]
    if summary and any(corrects_for_chance(part.found.lead or "") for part in parts):
        first = len(parts) == 1 and "models" not in parts[0].tables
        icc = _ICC * any((part.found.lead or "").startswith("icc") for part in parts)
        summary.insert(1 if first else len(summary), _HOW_TO_READ + icc)
    if queue is not None:
        sections.append(Section("Labels to get next", groups.queue_blocks(queue)))
    for part in shown:
        prefix = f"{part.name}: " if len(parts) > 1 else ""
        sections += [Section(prefix + one.title, one.blocks) for one in _sections(part, len(parts) > 1) if one.blocks]
    sections.append(Section("Methods, to paste", list(methods_text([part.found for part in shown], settings))))
    sections.append(Section("What was read", [Facts(reading_facts(counts, settings))]))
    return Page("Agreement report", settings["source"], summary, sections, figures, warnings)


def _figures(part: Part) -> dict[str, str]:
    figures = {}
    if (models := part.tables.get("models")) is not None and models["passed"].count():
        figures["Models that pass"] = f"{models['passed'].eq(True).sum():,} of {len(models):,}"
    if part.agreement is not None:
        rows = part.coefficients.dropna(subset="value")
        for row in rows[(rows.index == 0) | (rows["coefficient"] == "Raw agreement")].itertuples():
            figures[row.coefficient] = f"{row.value:.0%}" if row.coefficient == "Raw agreement" else f"{row.value:z.2f}"
    figures["Items"] = f"{part.counts['items']:,}"
    noun = "judgements" if part.found.question.anonymous else "raters"
    figures[noun.title()] = f"{part.counts[noun]:,}"
    if part.raters is not None:
        figures["Flagged raters"] = f"{(part.raters['flag'] != '').sum():,}"
    return figures


def _sections(part: Part, with_sentences: bool) -> Iterator[Section]:
    blocks: list[Block] = [part.design, *(part.sentences if with_sentences else ())]
    if part.agreement is not None:
        cautious = present(part.agreement, {"cautious_low": "Cautious low", "cautious_high": "Cautious high"})
        headings = {
            "coefficient": "Coefficient",
            "value": "Value",
            **LIMITS,
            "se": "Standard error",
            **cautious,
            "note": "Note",
        }
        blocks.append(Table(part.coefficients, headings, decimals=3))
        if cautious:
            blocks.append(
                "An ICC's low and high are McGraw and Wong's interval, the one to report. The cautious interval "
                "allows more for few raters, and for scores that are not normal."
            )
    yield Section("Models", list(models.model_blocks(part.found)))
    yield Section("Agreement", [*blocks, *measure_table(part.found), *write_up.size_blocks(part.found)])
    yield Section("Groups", list(groups.group_blocks(part.found)))
    yield Section("Raters", list(_raters(part)))
    yield Section("Test and retest", list(groups.retest_blocks(part.found)))
    yield Section("Two raters side by side", list(write_up.pair_blocks(part.found)))
    yield Section("Error of measurement", list(write_up.measurement_blocks(part.found)))
    yield Section("Labels", list(_labels(part)))
    yield Section("Disputed items", list(_items(part)))
    if (texts := part.found.texts) and texts.matches is not None:
        yield from match_sections(texts.matches, texts.threshold)


def _raters(part: Part) -> Iterator[Block]:
    if part.raters is not None:
        table = part.weakest_raters
        details = confusion_matrices(part.tables.get("rater_confusions"), table["rater"])
        yield (
            f"{_MEASURES[table['measure'].iloc[0]]} Weight is the rater's vote: 0 adds nothing and 1 is typical."
            + (" Agreement with the rest leaves their own vote out." if "agreement" in table else "")
            + (" Click a rater to see what they answered for each consensus label." if details else "")
        )
        yield Table(table, present(table, _RATERS), details=details)
        if table["reliability"].count() > 2:
            yield charts.reliability_chart(table)
        if part.found.question.kind != "text":
            yield from by_label_blocks(part.tables.get("rater_labels"), table["rater"])
    pairs = part.tables.get("pairs")
    if pairs is not None and pairs["kappa"].count() > 1:
        yield charts.pair_map(pairs, part.raters)


def _labels(part: Part) -> Iterator[Block]:
    labels, confusions = part.tables.get("labels"), part.tables.get("confusions")
    if labels is not None and len(labels):
        yield "Agreement on each label by itself. One that falls far behind the others may need a clearer definition."
        yield Table(labels.nlargest(_MAX_ITEMS, "count").sort_index(), present(labels, _LABELS))
    if confusions is not None and confusions["label"].nunique() > 1:
        yield charts.confusion_map(confusions)


def _items(part: Part) -> Iterator[Block]:
    if part.items is None:
        return
    disputed = part.disputed
    settings = part.found.settings
    method = _RECALIBRATED if settings.get("held_out") else _METHODS.get(settings["consensus"], "")
    if len(disputed) == 0:
        yield f"Raters differ on no item. {method}"
        return
    table = part.item_rows(disputed[:_MAX_ITEMS], 200)
    shown = f", the first {_MAX_ITEMS:,} here and all in items.csv" if len(disputed) > _MAX_ITEMS else ""
    yield (
        f"Raters differ on {counted(len(disputed), 'item')}, listed with the most disputed first{shown}. "
        f"Click one to see who said what. {method}"
    )
    answers = part.answers(disputed[:_MAX_ITEMS])
    details = Details(answers, answers["owner"].tolist(), {"rater": "Rater", "answer": "Answer"})
    yield Table(table, present(table, _ITEMS), details=details)
