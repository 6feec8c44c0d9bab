"""Which questions of an export are graded, and in what form."""

from collections.abc import Mapping

import numpy as np

from peerrank.data.build import take, take_places, with_dropped
from peerrank.data.convert import as_scores, is_numeric, rankings_of, scores_of
from peerrank.data.judgements import Judgements
from peerrank.data.names import folded
from peerrank.data.questions import Answers, ItemKey, Question, Rankings, Scores
from peerrank.errors import InputError, Notice
from peerrank.grading.options import GradeOptions
from peerrank.stats.arrays import Bools, Ints
from peerrank.wording import counted, listed, quoted

Gradable = Scores | Rankings


def gradable_questions(
    judgements: Judgements, options: GradeOptions, comments: set[str], warnings: list[Notice], *, scale_given: bool
) -> list[Gradable]:
    """Every question that holds scores, rankings or pairs, with rubric criteria summed if that was asked for."""
    candidates = [question for question in judgements.questions if not question.aside] or list(judgements.questions)
    usable = [found for question in candidates if (found := _gradable(question)) is not None]
    if options.chosen.takes == "scores":
        usable = [question for question in usable if question.score is not None] or usable
    if not usable:
        raise _nothing_to_grade(judgements, candidates)
    names = {question.name for question in usable}
    if skipped := [question for question in judgements.questions if question.name not in names | comments]:
        worded = ", and --order ranks worded answers" if any(one.kind == "labels" for one in skipped) else ""
        warnings.append(
            Notice(
                "not_graded", f"Not graded: {listed(one.name for one in skipped)}. --value chooses a question{worded}."
            )
        )
    criteria = [question for question in usable if isinstance(question, Scores)]
    if options.criteria == "each":
        return usable
    if len(criteria) < 2:
        warnings.append(Notice("option_ignored", "--criteria sum found no two columns of scores to add; ignored."))
        return usable
    from peerrank.grading.rubric import summed

    total, notes = summed(criteria, scale_given=scale_given)
    warnings += notes
    return [total, *(question for question in usable if isinstance(question, Rankings))]


def without_self_reviews(
    question: Gradable, authors: Mapping[ItemKey, frozenset[str]], warnings: list[Notice]
) -> Gradable:
    if question.anonymous:
        return question
    if not authors:
        warnings += _likely_self_reviews(question)
        return question
    code = {folded(rater): number for number, rater in enumerate(question.raters)}
    code |= {rater: number for number, rater in enumerate(question.raters)}
    own = [
        item * len(question.raters) + rater
        for item, key in enumerate(question.item_keys())
        for author in authors.get(key, ())
        if (rater := code.get(author, code.get(folded(author)))) is not None
    ]
    keep = ~np.isin(question.item * len(question.raters) + _rater_of(question), own)
    if keep.all():
        return question
    if not keep.any():
        raise InputError(f"Every review of {quoted(question.name)} is by the item's own author. Check --author.")
    warnings += _lost(question, keep, "only self-reviews")
    kept: Gradable = take(question, keep) if isinstance(question, Scores) else take_places(question, keep)
    return with_dropped(kept, "self-review", int((~keep).sum()))


def _likely_self_reviews(question: Gradable) -> list[Notice]:
    """Raters who judged an item that bears their own id. Short numbers coincide by chance."""
    shared = set(question.raters.tolist()).intersection(question.items.tolist())
    shared = {name for name in shared if not name.isdecimal() or len(name) > 5}
    if not shared:
        return []
    code = {rater: number for number, rater in enumerate(question.raters.tolist()) if rater in shared}
    namesake = np.array([code.get(item, -1) for item in question.items.tolist()])
    own = question.item[namesake[question.item] == _rater_of(question)]
    if not len(own):
        return []
    names = listed(question.items[np.unique(own)])
    return [
        Notice(
            "likely_self_reviews",
            f"Counted {counted(len(own), 'review')} of an item with the rater's own id: {names}. "
            "To leave out self-reviews, give --roster, or the column of items as both --item and --author.",
        )
    ]


def all_pairs(question: Gradable) -> bool:
    return isinstance(question, Rankings) and len(question.item) <= 2 * len(question) and question.lengths.max() <= 2


def _rater_of(question: Gradable) -> Ints:
    return question.rater if isinstance(question, Scores) else question.place_rater


def as_evidence(question: Gradable, options: GradeOptions, warnings: list[Notice]) -> Gradable:
    """The question as the method takes it: scores, or an order."""
    takes = options.chosen.takes
    if takes == "order" or options.use == "order":
        return rankings_of(question) if isinstance(question, Scores) else question
    if isinstance(question, Scores):
        return question
    scores = scores_of(question)
    if scores is None and takes == "scores":
        raise InputError(
            f"The method {options.method.upper()} needs scores, and this input holds only rankings or pairs. "
            "Choose a method for orders, such as BT."
        )
    if scores is None or question.score is None:
        return question
    unscored = len(question.item) - len(scores)
    if takes == "either" and options.use is None and unscored > len(scores):
        warnings.append(
            Notice(
                "order_used",
                "Most places in the lists have no score, so the order was used. --use scores uses the scores.",
            )
        )
        return question
    if unscored:
        advice = "--use order uses them all." if takes == "either" else "A method for orders uses them all."
        warnings.append(
            Notice("unscored_places", f"Left out {counted(unscored, 'place')} with no score beside the item. {advice}")
        )
    warnings += _lost(question, ~np.isnan(question.score), "no score")
    return with_dropped(scores, "no score", unscored)


def _gradable(question: Question) -> Gradable | None:
    if isinstance(question, Answers):
        return as_scores(question) if is_numeric(question) else None
    assert isinstance(question, Scores | Rankings)
    return question


def _nothing_to_grade(judgements: Judgements, candidates: list[Question]) -> InputError:
    labels = [question for question in candidates if isinstance(question, Answers) and question.kind == "labels"]
    found = ", ".join(f"{quoted(question.name)} holds {question.kind}" for question in candidates[:5])
    advice = (
        f"If {listed(labels[0].values, 10)} are grades, give them from lowest to highest with --order. "
        if labels
        else ""
    )
    return InputError(
        f"{judgements.source} has no scores, rankings or pairs: {found}. {advice}For annotations, use `peerrank agree`."
    )


def _lost(question: Gradable, keep: Bools, reason: str) -> list[Notice]:
    lost = question.items[np.bincount(question.item, keep) == 0]
    return (
        [Notice("items_left_out", f"No result for {counted(len(lost), 'item')} with {reason}: {listed(lost)}.")]
        if len(lost)
        else []
    )
