"""Warnings about the options, and about which judgements were graded and which were left out."""

from collections.abc import Sequence

from peerrank.notices import warning
from peerrank.wording import counted, listed, quoted

# Options


@warning("option_ignored")
def option_not_for_method(*, flag: str, method: str) -> str:
    """The chosen grading method has no use for an option. Leave the option out, or choose another `--method`."""
    return f"{flag} does not apply to --method {method}, so it was ignored."


@warning("option_ignored")
def nothing_to_sum() -> str:
    """`--criteria sum` needs at least two columns of scores. Choose them with `--value`."""
    return "--criteria sum needs at least two columns of scores to add, so it was ignored."


@warning("option_ignored")
def earlier_reliabilities_unused() -> str:
    """`--reliability-from` needs named raters, and a grading method other than the plain mean."""
    return "--reliability-from does not apply to the plain mean or to unnamed raters, so it was ignored."


# Questions


@warning("not_graded")
def not_in_rubric(*, questions: Sequence[str]) -> str:
    """Some columns of scores are not in the rubric. Add them to it if they should count."""
    return f"These questions were not graded, because the rubric does not list them: {listed(questions)}."


@warning("not_graded")
def questions_skipped(*, questions: Sequence[str], has_labels: bool) -> str:
    """Some questions hold no scores, rankings or pairs, or describe the review. To grade one, name it in `--value`."""
    advice = "Choose a question with --value"
    if has_labels:
        advice += ", and put worded answers in order with --order"
    return f"These questions were not graded: {listed(questions)}. {advice}."


@warning("order_used")
def order_used() -> str:
    """Most items in the ranked lists have no score, so the order was graded. `--use scores` grades the scores."""
    return "Most places in the lists have no score, so the order was used. To use the scores, give --use scores."


@warning("unscored_places")
def unscored_places(*, count: int, method_takes_order: bool) -> str:
    """Some items in the ranked lists have no score, and those places were left out. Grading the order uses them all."""
    way = "give --use order" if method_takes_order else "choose a method for rankings"
    return f"Left out {counted(count, 'place')} with no score beside the item. To use every place, {way}."


@warning("items_left_out")
def items_left_out(*, items: Sequence[str], reason: str) -> str:
    """Some items have no result, because all their reviews were self-reviews or had no score."""
    return f"There is no result for {counted(len(items), 'item')} with {reason}: {listed(items)}."


# Self-reviews


@warning("self_reviews_left_out")
def self_reviews_left_out(*, count: int, items: Sequence[str]) -> str:
    """Reviews of an item with the rater's own id were taken for self-reviews. `--self-reviews` counts them."""
    return (
        f"Left out {counted(count, 'review')} of an item with the rater's own id: {listed(items)}. "
        "To count such reviews, give --self-reviews."
    )


@warning("likely_self_reviews")
def likely_self_reviews(*, count: int, items: Sequence[str]) -> str:
    """Every review is of the item with the rater's own id, so all were counted. Check `--rater` and `--item`."""
    return f"All {counted(count, 'review')} are of the item with the rater's own id, and were counted: {listed(items)}."


# Totals of criteria


@warning("total_not_added")
def total_not_added(*, column: str) -> str:
    """A column already holds a total or a mean of the criteria, so `--criteria sum` did not add it in."""
    return f"{quoted(column)} is already a total, so it is not added in."


@warning("scale_of_criteria")
def scale_of_criteria(*, low: float, high: float, lowest_total: float, highest_total: float) -> str:
    """The totals do not fit on `--scale`, so it was taken as the scale of each criterion. Check that you meant this."""
    return (
        f"--scale {low:g},{high:g} is taken as the scale of each criterion, because the totals run from "
        f"{lowest_total:g} to {highest_total:g}."
    )


@warning("incomplete_reviews")
def incomplete_reviews(*, role: str, names: Sequence[str]) -> str:
    """Some items or raters have no review that answers every criterion, so they have no total. Fill in the blanks."""
    return (
        f"Left out {counted(len(names), role)} with no review that answers every criterion: {listed(names)}. "
        "If a blank means 0, write 0 there. To choose the criteria, give --value."
    )


# The roster


@warning("group_submissions")
def group_submissions() -> str:
    """Each group handed in at most one piece of work, so all its members get that grade. `--group none` prevents it."""
    return (
        "No group has more than one submission, so each counts for all the group's members. "
        "If the work was individual, give --group none."
    )


# The peergrader command


@warning("read_as_ranks")
def read_as_ranks() -> str:
    """`peergrader` read the values as ranks, of which 1 is best. The 2014 toolkit took the highest value as best."""
    return "The values were read as ranks, so 1 is best. The 2014 toolkit put the highest first."


@warning("option_ignored")
def legacy_ids_unused() -> str:
    """`peergrader --legacy_ids` changes the ids only of TSV and CMTXLS input."""
    return "--legacy_ids applies only to TSV and CMTXLS input, so it was ignored."


@warning("columns_by_place")
def columns_by_place(*, item: int, rater: int, value: int) -> str:
    """`peergrader` did not recognise the header, and took the columns by their place. Check that they are right."""
    return f"The header was not recognised, so columns {item}, {rater} and {value} are taken as item, grader and value."


@warning("question_chosen")
def question_chosen(*, chosen: str, skipped: Sequence[str]) -> str:
    """`peergrader` grades one question, and the file has several. `-vcol` chooses another."""
    return f"Graded {quoted(chosen)}, and not {listed(skipped)}. To choose the column, give -vcol."
