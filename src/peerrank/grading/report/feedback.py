"""What `grade --feedback` puts on the student's page of each submission: its grades, reviews and comments."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.convert import as_collections, is_numeric
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Answers, ItemKey, Question, Rankings, Scores, named_raters
from peerrank.grading.enrolment import Enrolment, find_student
from peerrank.grading.findings import QuestionResult
from peerrank.grading.redaction import Comment, Directory, Redactor
from peerrank.grading.report.explained_work import ExplainedWork, list_scores
from peerrank.grading.report.explanations import explain_scores, starts_from_mean, tabulate_steps
from peerrank.grading.report.sentences import is_rounded_across_cutoff
from peerrank.grading.report.student_page import (
    Figures,
    PageBlock,
    PageSection,
    Part,
    Step,
    choose_file_names,
    format_figure,
    quote_comments,
    render_student_page,
    tally_parts,
    tally_steps,
)
from peerrank.grading.rubric import RubricScores
from peerrank.grading.self_reviews import likely_authors
from peerrank.report.content import Facts

_Sections = Iterator[tuple[ItemKey, PageSection]]
"""Sections, each with the item on whose page it stands."""


class Feedback(NamedTuple):
    """What the pages show besides the results, and what is needed to keep names off them."""

    judgements: Judgements
    comments: Sequence[Answers]
    enrolment: Enrolment | None
    rubric_scores: RubricScores | None
    summed_criteria: Sequence[Question]
    """The criteria behind a plain sum, which have no results of their own."""


def find_comment_questions(judgements: Judgements) -> list[Answers]:
    """Return the questions answered in words. Short comments that recur are read as labels, and count too."""
    comments = []
    for question in judgements.questions:
        if isinstance(question, Answers) and question.kind in ("text", "labels") and not is_numeric(question):
            comments.append(as_collections(question, "text"))
    return comments


def render_feedback_pages(
    questions: Sequence[QuestionResult], feedback: Feedback, settings: Mapping[str, Any]
) -> dict[str, str]:
    """Return the HTML of each item's page, by file name."""
    sections: dict[ItemKey, list[PageSection]] = defaultdict(list)
    for graded in questions:
        for key, section in _question_sections(graded, settings, has_title=len(questions) > 1):
            sections[key].append(section)
    if feedback.rubric_scores is not None:
        for key, section in _rubric_sections(questions, feedback.rubric_scores):
            sections[key].insert(1, section)  # It stands between the total and the criteria.
    for key, section in [*_summed_criteria_sections(feedback.summed_criteria), *_comment_sections(feedback)]:
        if key in sections:
            sections[key].append(section)

    has_several_tasks = len({task for task, _ in sections}) > 1
    pages = {}
    for key, file_name in zip(sections, choose_file_names(list(sections), with_task=has_several_tasks), strict=True):
        task, item = key
        pages[file_name] = render_student_page(f"Feedback on {item}", task if has_several_tasks else "", sections[key])
    return pages


def _question_sections(graded: QuestionResult, settings: Mapping[str, Any], *, has_title: bool) -> _Sections:
    """Yield each item's grade for one question, its reviews, and the way from them to the grade."""
    question = graded.fitted.question
    decimals = graded.decimals
    work = ExplainedWork(graded, np.asarray, decimals)
    scale_by_task = _describe_scales(question) if isinstance(question, Scores) else {}
    steps_by_row = defaultdict(list)
    explanations = []
    if starts_from_mean(graded):
        for row, *step in tabulate_steps(graded, settings["method"], np.asarray, decimals).itertuples(index=False):
            steps_by_row[row].append(Step(*step))
    else:
        explanations = explain_scores(graded, settings["method"])

    is_rounded_across = is_rounded_across_cutoff(graded, settings).tolist()
    for row, result in enumerate(graded.shown_items.to_dict("records")):
        blocks: list[PageBlock] = [_headline_figures(graded, result, settings["interval"])]
        if "band" in result and is_rounded_across[row]:
            blocks.append(f"The band goes by the grade before it is rounded, which is {graded.items['score'][row]}.")
        if work.list_reviews(row):
            blocks.append(f"The reviews gave it: {work.list_reviews(row)}. {scale_by_task.get(result['task'], '')}")
        if explanations:
            blocks.append(explanations[row])
        else:
            blocks.append(tally_steps(steps_by_row[row], format_figure(result["score"], decimals), decimals))
        blocks += work.explain_weighing(row)
        yield (result["task"], result["item"]), PageSection(graded.name if has_title else "", blocks)


def _headline_figures(graded: QuestionResult, result: Mapping[Any, Any], interval: float) -> Figures:
    """Return the grade, band, interval and number of reviews in one row of the items."""
    caption = "Score, relative to the class" if graded.fitted.units in ("relative", "elo") else "Grade"
    out_of = _find_full_marks(graded)
    if out_of:
        caption += f", out of {out_of:g}"
    figures = {caption: format_figure(result["score"], graded.decimals)}
    if "band" in result:
        figures["Band"] = result["band"]
    if result["high"] > result["low"]:
        ends = [format_figure(result[end], graded.decimals) for end in ("low", "high")]
        figures[f"Likely range ({100 * interval:g}%)"] = " to ".join(ends)
    figures["Reviews"] = str(result["reviews"])
    return Figures(figures)


def _find_full_marks(graded: QuestionResult) -> float | None:
    """Return what the grades are out of, if they are points on a declared scale."""
    question = graded.fitted.question
    is_worded = isinstance(question, Scores) and bool(question.words)
    if graded.fitted.units != "grades" or not question.scale or question.lower_is_better or is_worded:
        return None
    return question.scale[1]


def _describe_scales(scores: Scores) -> dict[str, str]:
    """Describe each task's scale. Without a declared scale, all that is known is the range of the class's reviews."""
    direction = " Lower is better." if scores.lower_is_better else ""
    if scores.words:
        steps = ", ".join(f"{word} ({value})" for value, word in enumerate(scores.words, 1))
        return dict.fromkeys(scores.tasks, f"The scale is {steps}.{direction}")
    if scores.scale:
        low, high = scores.scale
        return dict.fromkeys(scores.tasks, f"The scale runs from {low:g} to {high:g}.{direction}")
    ranges = pd.Series(scores.score).groupby(scores.tasks[scores.item_task[scores.item]]).agg(["min", "max"])
    return {
        task: f"Across the class, reviews ran from {low:g} to {high:g}.{direction}"
        for task, low, high in ranges.itertuples()
    }


def _rubric_sections(questions: Sequence[QuestionResult], rubric_scores: RubricScores) -> _Sections:
    """Yield the points that each criterion gives to each item's total. The total is the first of the `questions`."""
    total, *criteria = questions
    if total.fitted.units != "grades":
        return
    parts = defaultdict(list)
    for criterion in criteria:
        maximum_by_task = rubric_scores.maximum[criterion.name].to_dict()
        share_by_task = rubric_scores.share[criterion.name].to_dict()
        shown_scores = criterion.shown_items["score"].tolist()
        results = criterion.items[["task", "item", "score"]].itertuples(index=False)
        for (task, item, score), shown_score in zip(results, shown_scores, strict=True):
            maximum = maximum_by_task[task]
            shown = f"{format_figure(shown_score, criterion.decimals)} of {maximum:g}"
            parts[task, item].append(Part(criterion.name, shown, 100 * score / maximum, share_by_task[task]))
    for task, item, score in total.shown_items[["task", "item", "score"]].itertuples(index=False):
        tally = tally_parts(parts[task, item], ("Criterion", "Grade"), "Total", score, total.decimals)
        yield (task, item), PageSection("How the criteria give the total", [tally])


def _summed_criteria_sections(criteria: Sequence[Question]) -> _Sections:
    """Yield the scores that each item was given for each criterion of a plain sum."""
    lines: dict[ItemKey, dict[str, str]] = defaultdict(dict)
    for criterion in criteria:
        if isinstance(criterion, Scores):
            scale_by_task = _describe_scales(criterion)
            for (task, item), scores in zip(criterion.item_keys(), list_scores(criterion, np.asarray), strict=True):
                lines[task, item][criterion.name] = f"{scores}. {scale_by_task[task]}"
    for key, item_lines in lines.items():
        yield key, PageSection("What the reviews gave for each criterion", [Facts(item_lines)])


def _comment_sections(feedback: Feedback) -> _Sections:
    """Yield each item's comments on each question, without names."""
    if not feedback.comments:
        return
    directory, people_of_rater, people_of_item = _identify_people(feedback)
    comments: dict[tuple[ItemKey, str], list[Comment]] = defaultdict(list)
    for question in feedback.comments:
        keys = question.item_keys()
        for item, rater, code in zip(question.item, question.raters[question.rater], question.code, strict=True):
            text = "\n".join(question.values[code])
            if text:
                writers = None if question.anonymous else people_of_rater[rater]
                comments[keys[item], question.name].append(Comment(text, writers, people_of_item[keys[item]]))
    redactor = Redactor(directory, [comment for on_item in comments.values() for comment in on_item])
    for (key, title), on_item in comments.items():
        yield key, PageSection(title, [quote_comments(on_item, redactor)])


def _identify_people(feedback: Feedback) -> tuple[Directory, dict[str, frozenset[int]], dict[ItemKey, set[int]]]:
    """Return everyone whom the export or the roster knows, and the people behind each rater and each item."""
    judgements = feedback.judgements
    enrolment = feedback.enrolment
    directory = Directory(None if enrolment is None else enrolment.roster)

    def identify(name: str) -> frozenset[int]:
        rows = [] if enrolment is None else enrolment.writers.get(name, find_student(enrolment.roster, name))
        return directory.identify(name, rows, judgements.people)

    raters = named_raters(judgements.questions)
    people_of_rater = {name: identify(name) for name in sorted(raters.union(judgements.people))}
    keys = sorted({key for question in judgements.questions for key in question.item_keys()})
    # Where some items bear a rater's id, the others are named after students too, who wrote no review.
    graded_questions = [question for question in judgements.questions if isinstance(question, Scores | Rankings)]
    items_are_people = not judgements.authors and any(likely_authors(question, {}) for question in graded_questions)
    people_of_item = {}
    for key in keys:
        _, item = key
        names = [item] if items_are_people else sorted(judgements.authors.get(key, ()))
        authors = {person for name in names for person in identify(name)}
        owners = [] if enrolment is None else enrolment.owners.get(key, [])
        people_of_item[key] = set(owners) or authors
    return directory, people_of_rater, people_of_item
