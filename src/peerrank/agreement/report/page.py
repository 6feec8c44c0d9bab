"""The content of `report.html`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from peerrank.agreement.coefficients.names import corrects_for_chance, title_of
from peerrank.agreement.report import charts, generalizability, groups, models, precision, regions, two_raters
from peerrank.agreement.report.both_orders import both_orders_blocks
from peerrank.agreement.report.coefficients import pair_kappa_name, rater_kappa_name
from peerrank.agreement.report.columns import LIMITS, filled_columns
from peerrank.agreement.report.confusions import confusion_matrices, recall_blocks
from peerrank.agreement.report.methods import write_methods
from peerrank.agreement.report.soft import match_blocks, measure_table
from peerrank.agreement.report.view import QuestionView, about_questions, question_table
from peerrank.report.content import Block, Chart, Details, Facts, Page, Section, Table, first_chart
from peerrank.report.reading import reading_facts
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import counted

_MAX_ROWS = 2_000
"""The most disputed items, and the most labels, that the page lists."""
_MAX_IN_FULL = 8
"""With more questions than this, only the weakest get sections of their own."""
_DECISION_STUDY = "How many raters are needed"
_HOW_TO_READ = (
    "Agreement is counted beyond chance: 0 is what guessing would give, and 1 is perfect. Its interval is the range "
    "in which the figure could still end up with many more items of this kind."
)
_WHAT_AN_ICC_IS = "An ICC, or intraclass correlation, is the share of the scores' variance that lies between the items."
_CONSENSUS_METHODS = {
    "calibrated": "Confidence measures how far the raters agree on the consensus, allowing for their habits.",
    "dawid_skene": "The consensus is Dawid-Skene's, which allows for raters' habits. Confidence is its probability.",
    "majority": "The consensus is the majority vote, and confidence is the winning share.",
    "mean": "The consensus is a mean that favours reliable raters and allows for harsh and lenient ones.",
    "medoid": "The consensus is the answer closest to the item's others.",
}
_RECALIBRATED = "Confidence is the probability that the consensus is right, as calibrated on the known answers."

_QUESTION_HEADINGS = {
    "question": "Question",
    "coefficient": "Coefficient",
    "value": "Value",
    **LIMITS,
    "items": "Items",
    "flagged": "Flagged raters",
    "passed": "Models that pass",
}
_RATER_HEADINGS = {
    "rater": "Rater",
    "flag": "Flag",
    "reliability": "Reliability",
    **LIMITS,
    "weight": "Weight",
    "reviews": "Judgements",
    "agreement": "Agrees with the rest",
    "f1_exact": "F1, exact",
    "f1_overlap": "F1, overlap",
    "alpha_without": "Alpha without",
    "bias": "Bias",
    "gold_accuracy": "Right on gold",
    "gold_error": "Error on gold",
    "note": "Note",
}
_LABEL_HEADINGS = {
    "label": "Label",
    "count": "Times given",
    "share": "Share",
    "alpha": "Alpha",
    "f1": "F1",
    **LIMITS,
    "f1_exact": "F1, exact",
    "f1_exact_low": "Low",
    "f1_exact_high": "High",
    "f1_overlap": "F1, overlap",
    "note": "Note",
}
_ITEM_HEADINGS = {
    "item": "Item",
    "label": "Consensus",
    "confidence": "Confidence",
    "alternative": "Alternative",
    "task": "Task",
    "text": "Text",
    "score": "Score",
    "range": "Range",
    "agreement": "Agreement",
    "reviews": "Judgements",
}


def build_page(
    views: Sequence[QuestionView],
    counts: Mapping[str, Any],
    settings: Mapping[str, Any],
    warnings: Sequence[str],
    queue: pd.DataFrame | None,
) -> Page:
    """Return the page: a summary, the sections of each question, the methods, and what was read."""
    several = len(views) > 1
    sections = []
    in_full = views
    if several:
        figures = {noun.title(): f"{counts[noun]:,}" for noun in ("judgements", "items", "raters")}
        table = question_table(views)
        sections.append(Section("Questions", [Table(table, filled_columns(table, _QUESTION_HEADINGS))]))
        if len(views) > _MAX_IN_FULL:
            in_full = [views[place] for place in table.index[:_MAX_IN_FULL]]
    else:
        figures = _headline_figures(views[0])
    if queue is not None:
        sections.append(Section("Labels to get next", groups.queue_blocks(queue)))
    for view in in_full:
        prefix = f"{view.name}: " if several else ""
        for title, blocks in _question_sections(view, with_summary=several).items():
            if blocks:
                sections.append(Section(prefix + title, blocks))
    methods = write_methods([view.result for view in in_full], settings)
    sections.append(Section("Methods, to paste", list(methods)))
    sections.append(Section("What was read", [Facts(reading_facts(counts, settings))]))
    return Page("Agreement report", settings["source"], _summary(views), sections, figures, warnings)


def main_chart(view: QuestionView) -> Chart | None:
    """Return the first chart that the page has for a question."""
    return first_chart(_question_sections(view, with_summary=False).values())


def _summary(views: Sequence[QuestionView]) -> list[str]:
    """Return the sentences at the top of the page, with a word on how to read a coefficient."""
    if len(views) == 1:
        summary = list(views[0].sentences)
    elif len(views) <= _MAX_IN_FULL:
        summary = [f"{view.name}: {view.sentences[0]}" for view in views if view.sentences]
    else:
        advice = f"The {_MAX_IN_FULL} weakest are shown in full. To see another, name it with --value."
        summary = [about_questions(views), advice]

    leads = [view.result.lead for view in views if view.result.lead]
    if summary and any(map(corrects_for_chance, leads)):
        explanation = _HOW_TO_READ
        if any(lead.startswith("icc") for lead in leads):
            explanation += f" {_WHAT_AN_ICC_IS}"
        opens_with_coefficient = (
            len(views) == 1 and "models" not in views[0].result.tables and not views[0].result.has_facets
        )
        summary.insert(1 if opens_with_coefficient else len(summary), explanation)
    return summary


def _headline_figures(view: QuestionView) -> dict[str, str]:
    result = view.result
    if result.has_facets and result.study is not None:
        return generalizability.headline_figures(result.study) | {"Raters": f"{view.counts['raters']:,}"}
    figures = {}
    model_table = result.tables.get("models")
    if model_table is not None and model_table["passed"].count():
        figures["Models that pass"] = f"{len(models.passing_models(model_table)):,} of {len(model_table):,}"
    for name in result.lead, "percent_agreement", "region_overlap":
        if name in result.coefficients and not pd.isna(result.coefficients[name].value):
            value = result.coefficients[name].value
            shown = format_percent(value) if name == "percent_agreement" else format_fixed(value)
            figures[title_of(name, result.level)] = shown
    figures["Items"] = f"{view.counts['items']:,}"
    noun = "judgements" if result.question.anonymous else "raters"
    figures[noun.title()] = f"{view.counts[noun]:,}"
    if result.region_facts:
        figures["Regions"] = f"{result.region_facts.n_regions:,}"
    elif result.raters is not None:
        figures["Flagged raters"] = f"{(result.raters['flag'] != '').sum():,}"
    return figures


def _question_sections(view: QuestionView, *, with_summary: bool) -> dict[str, list[Block]]:
    """Return the blocks of each section, by title. Those that do not apply to the question are empty."""
    result = view.result
    sections: dict[str, list[Block]] = {
        "Models": list(models.model_blocks(result)),
        "Agreement": list(_agreement_blocks(view, with_summary)),
        "Groups": list(groups.group_blocks(result)),
        "Raters": list(_rater_blocks(view)),
        "Both orders": list(both_orders_blocks(result)),
        "Test and retest": list(groups.retest_blocks(result)),
        "Two raters side by side": list(two_raters.side_by_side_blocks(result)),
        "Error of measurement": list(precision.measurement_blocks(result)),
        _DECISION_STUDY: generalizability.page_blocks(view),
        "Overlap": list(regions.overlap_blocks(result)),
        "Labels": list(_label_blocks(view)),
        "Disputed items": list(_item_blocks(view)),
        "Consensus regions": list(regions.consensus_blocks(result)),
        "Matched texts": list(match_blocks(result)),
    }
    if result.has_facets:  # Whoever names a facet asks for the decision study.
        return {_DECISION_STUDY: sections.pop(_DECISION_STUDY), **sections}
    return sections


def _agreement_blocks(view: QuestionView, with_summary: bool) -> Iterator[Block]:
    yield view.design
    if with_summary:
        yield from view.sentences
    if view.result.coefficients:
        table = view.coefficient_rows(view.result.coefficients)
        cautious = filled_columns(table, {"cautious_low": "Cautious low", "cautious_high": "Cautious high"})
        headings = {"coefficient": "Coefficient", "value": "Value", **LIMITS, "se": "Standard error", "items": "Items"}
        yield Table(table, headings | cautious | {"note": "Note"}, decimals=3)
        if cautious:
            yield (
                "An ICC's low and high are McGraw and Wong's interval, the one to report. The cautious interval "
                "allows more for few raters, and for scores that are not normal."
            )
    yield from measure_table(view.result)
    yield from precision.items_needed_blocks(view.result)


def _rater_blocks(view: QuestionView) -> Iterator[Block]:
    result = view.result
    if result.raters is not None and result.region_facts:
        yield from regions.rater_blocks(view.weakest_raters)
    elif result.raters is not None:
        table = view.weakest_raters
        details = confusion_matrices(result.tables.get("rater_confusions"), table["rater"])
        if table["measure"].iloc[0] == "accuracy":
            measure_name = "accuracy"
            guide = "Reliability is accuracy: the estimated share of a rater's labels that are the true one."
        else:
            measure_name = rater_kappa_name(result.level)
            guide = f"Reliability is {measure_name} against the other raters: 0 is chance and 1 is perfect."
        guide += " Weight is the rater's vote: 0 adds nothing and 1 is typical."
        if "agreement" in table:
            guide += " Agreement with the rest leaves the rater's own vote out."
        if details:
            guide += " Click a rater to see what they answered for each consensus label."
        yield guide
        yield Table(table, filled_columns(table, _RATER_HEADINGS), details=details)
        if table["reliability"].count() > 2:
            yield charts.reliability_chart(table, measure_name)
        if result.question.kind != "text":
            yield from recall_blocks(result.tables.get("rater_labels"), table["rater"])
    pairs = result.tables.get("pairs")
    if pairs is not None and pairs["kappa"].count() > 1:
        yield charts.pair_map(pairs, result.raters, pair_kappa_name(result.level))


def _label_blocks(view: QuestionView) -> Iterator[Block]:
    labels = view.result.tables.get("labels")
    if labels is not None and len(labels):
        yield "This is the agreement on each label by itself. One that is far behind may need a clearer definition."
        yield Table(labels.nlargest(_MAX_ROWS, "count").sort_index(), filled_columns(labels, _LABEL_HEADINGS))
    confusions = view.result.tables.get("confusions")
    if confusions is not None and confusions["label"].nunique() > 1:
        yield charts.confusion_map(confusions)


def _item_blocks(view: QuestionView) -> Iterator[Block]:
    if view.result.items is None:
        return
    settings = view.result.settings
    method = _RECALIBRATED if settings.get("held_out") else _CONSENSUS_METHODS.get(settings["consensus"], "")
    if view.result.region_facts:
        method = regions.CONSENSUS
    disputed = view.disputed_items
    if len(disputed) == 0:
        yield f"Raters differ on no item. {method}"
        return
    shown = disputed[:_MAX_ROWS]
    text = f"Raters differ on {counted(len(disputed), 'item')}, listed with the most disputed first."
    if len(shown) < len(disputed):
        text += f" The first {len(shown):,} are here, and all are in items.csv."
    yield f"{text} Click one to see who said what. {method}"
    table = view.item_rows(shown, max_text_length=200)
    answers = view.answers_to(shown)
    details = Details(answers, answers["owner"].tolist(), {"rater": "Rater", "answer": "Answer"})
    yield Table(table, filled_columns(table, _ITEM_HEADINGS), details=details)
