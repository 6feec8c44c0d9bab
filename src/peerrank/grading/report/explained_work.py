"""What a student's page says of the reviews of one piece of work, and of how they were corrected and weighed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from peerrank.data.questions import Scores
from peerrank.grading.findings import QuestionResult
from peerrank.grading.report.explanations import ROUNDING_ERROR, Conversion
from peerrank.grading.report.student_page import PageBlock, Tally, format_figure, format_percentages
from peerrank.report.rounding import round_half_up
from peerrank.stats.arrays import Floats


class ExplainedWork:
    """The reviews of every item of one question, split up by item once for all. A `row` is a row of the items.

    Reviews stand in order of value, which says nothing about who gave them.
    """

    def __init__(self, graded: QuestionResult, convert: Conversion, decimals: int) -> None:
        self.graded = graded
        self.convert = convert
        self.decimals = decimals

    def list_reviews(self, row: int) -> str:
        """List the scores or places that an item was given. For pairs this is empty, since its wins say it all."""
        return self._review_lists[row]

    def explain_weighing(self, row: int) -> list[PageBlock]:
        """Return the table of an item's corrected reviews and their weights, if its grade is made of several."""
        reviews = self._weighed_reviews.get(row, [])
        if len(reviews) < 2:
            return []
        percentages = format_percentages([weight for _, _, weight in reviews])
        rows = []
        for (given, corrected, _), percentage in zip(reviews, percentages, strict=True):
            rows.append((_format_score(given), format_figure(corrected, self.decimals), percentage))
        weighted_mean, grade = self._means_and_grades[row]
        text = f"The weighted mean of the corrected reviews is {format_figure(weighted_mean, self.decimals)}. "
        if grade == weighted_mean:
            text += "It is not adjusted further."
        else:
            text += (
                "A few reviews are only a sample, so it is then moved towards the class's average, to "
                f"{format_figure(grade, self.decimals)}. It stays within the range of the corrected reviews."
            )
        return [Tally(("Review", "Corrected", "Weight"), rows), text]

    @cached_property
    def _review_lists(self) -> list[str]:
        graded = self.graded
        question = graded.fitted.question
        if isinstance(question, Scores):
            scores_by_code = list_scores(question, self.convert)
            return [scores_by_code[code] for code in graded.order]
        return [""] * len(graded.order) if graded.evidence == "pairs" else _list_places(graded)

    @cached_property
    def _weighed_reviews(self) -> dict[int, list[tuple[float, float, float]]]:
        """The score, the corrected score and the weight of each review that counts, by its item's row."""
        reviews = self.graded.reviews
        if "share" not in reviews or self.graded.fitted.units != "grades":
            return {}
        counted = reviews[reviews["own_weight"] > 0].sort_values(["score", "bias", "own_weight"])
        given = self.convert(counted["score"].to_numpy()).tolist()
        corrected = self.convert((counted["score"] - counted["bias"]).to_numpy()).tolist()
        by_row = defaultdict(list)
        for row, *review in zip(
            counted["item"].tolist(), given, corrected, counted["own_weight"].tolist(), strict=True
        ):
            by_row[row].append(tuple(review))
        return by_row

    @cached_property
    def _means_and_grades(self) -> list[list[float]]:
        """Each row's weighted mean of corrected reviews and its grade, rounded as they are in the steps."""
        terms = self.graded.fit.terms
        assert terms is not None
        grade = self.graded.items["score"].to_numpy()
        weighted_mean = terms.unpulled[self.graded.order]
        weighted_mean = np.where(np.isclose(weighted_mean, grade, rtol=0, atol=ROUNDING_ERROR), grade, weighted_mean)
        return list(round_half_up(self.convert(np.column_stack([weighted_mean, grade])), self.decimals).tolist())


def list_scores(scores: Scores, convert: Conversion) -> list[str]:
    """List each item's scores in order of value, by its code. Words stay words, unless they are converted."""
    values = convert(scores.score)
    words = scores.words if np.array_equal(values, scores.score) else ()
    sorted_values = values[np.lexsort((values, scores.item))]
    item_ends = np.cumsum(np.bincount(scores.item))
    lists = []
    for item_values in np.split(sorted_values, item_ends[:-1]):
        lists.append(", ".join(format_scores(item_values, words)))
    return lists


def format_scores(scores: Floats, words: Sequence[str]) -> list[str]:
    """Return each score as text. On a scale of `words`, which count from 1, a score is shown as its word."""
    word_of_score = dict(enumerate(words, 1))
    return [word_of_score.get(score) or _format_score(score) for score in scores.tolist()]


def format_place(place: int, length: int, n_tied: int) -> str:
    """Return an item's place in a ranking of this `length`, as in "place 2 of 4 (tied)"."""
    tied = " (tied)" if n_tied else ""
    return f"place {place} of {length}{tied}"


def _format_score(score: float) -> str:
    return f"{round_half_up(score):g}"


def _list_places(graded: QuestionResult) -> list[str]:
    """List the places that each row of the items was given in the raters' rankings."""
    places_by_row: list[Counter[str]] = [Counter() for _ in graded.order]
    for row, place, length, n_tied in graded.reviews[["item", "place", "of", "tied"]].itertuples(index=False):
        places_by_row[row][format_place(place, length, n_tied)] += 1
    descriptions = []
    for places in places_by_row:
        texts = [f"{place} ({times} times)" if times > 1 else place for place, times in places.items()]
        descriptions.append(", ".join(texts))
    return descriptions
