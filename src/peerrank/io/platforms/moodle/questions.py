"""Turning workshops into Judgements.

The question `grade` is Moodle's total for each assessment, from which a course takes its marks. Each criterion is a
question too, and so is the practice on the teacher's examples. A grade that a teacher overrode is gold.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from peerrank.data.ids import clean_id
from peerrank.data.judgements import Judgements
from peerrank.data.questions import DEFAULT_TASK, ItemKey
from peerrank.io.collect import Collector, Origin
from peerrank.io.notices import platforms as notices
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.field_uses import finish_with_field_uses
from peerrank.io.platforms.common.form import COMMENT, Form
from peerrank.io.platforms.common.user_options import pick_field
from peerrank.io.platforms.moodle.model import Assessment, Export, Grade, User, Workshop
from peerrank.io.platforms.moodle.names import describe_people, name_people
from peerrank.io.platforms.moodle.units import PERCENT, Unit, choose_unit

# These are the questions besides the criteria. The first three are also the names of Moodle's fields.
_GRADE = "grade"
_FEEDBACK = "feedbackauthor"
_COMMENTS = "peercomment"
_EXAMPLES = "examples"

_NO_SCORE = "comments without a score"
"""The reason under which the assessments of a workshop that has only comments are counted."""
_UNKNOWN_AUTHOR = "unknown"
"""An item with no author would be looked up on a roster by its own number, which may be some student's too."""
_FIELD_ROLES = {
    "reviewerid": "rater",
    "authorid": "author",
    "title": "title",
    "gradeover": "gold",
    "timemodified": "time",
    "weight": "context",
    "gradeoverby": "context",
}


@dataclass
class _Task:
    """A workshop, and the ids that its judgements get."""

    workshop: Workshop
    name: str
    criterion_names: Mapping[str, str]
    """The question of each criterion, by the criterion's id."""
    person_ids: Mapping[str, str]
    item_field: str

    def person(self, number: str) -> str:
        """Return a person's id, which is their number unless they have a name."""
        return self.person_ids.get(number, number)

    def item(self, number: str) -> str:
        """Return the id of the submission that has this number."""
        if self.item_field == "id":
            return number
        author = self.workshop.submissions[number].author
        if not author:
            raise self.workshop.file.error(f"it does not say who made submission {number}. Leave out --item.")
        return self.person(author) if self.item_field == "name" else author

    def describe(self, number: str) -> str:
        """Return what a warning calls a submission."""
        author = self.workshop.submissions[number].author
        return f"{number} by {self.person(author)}" if author in self.person_ids else number


def to_judgements(export: Export, options: ReadOptions) -> Judgements:
    """Return the completed assessments of every workshop, with a note of what each field was used for."""
    item_field = "id" if options.item is None else pick_field([["id", "authorid", "name"]], options.item, "--item")
    person_ids = name_people(export.users)
    unit = choose_unit(export.workshops, options)
    if options.rater is not None and pick_field([["name", "reviewerid"]], options.rater, "--rater") == "reviewerid":
        person_ids = {}

    collector = Collector(options)
    collector.warnings += export.warnings
    collector.people = describe_people(export, person_ids, has_scale=unit.full_marks is not None)
    collector.reading |= {
        "item": "author's name" if item_field == "name" else f"submission {item_field}",
        "rater": "reviewer's name" if person_ids else "reviewerid",
        "grades": unit.description,
    }
    if unit.full_marks is None:
        collector.warn(notices.moodle_maximum_unknown())

    task_names = _name_tasks(export.workshops)
    criterion_names = _name_criteria(export.workshops, task_names)
    tasks = [
        _Task(workshop, name, criteria, person_ids, item_field)
        for workshop, name, criteria in zip(export.workshops, task_names, criterion_names, strict=True)
    ]
    _fill_in_form(tasks, unit, export.users, Form(collector))

    has_comments = any(assessment.comments for workshop in export.workshops for assessment in workshop.assessments)
    fields = [*export.field_names, _COMMENTS] if has_comments else export.field_names
    question_of_field = {name: name for name in (_GRADE, _FEEDBACK, _COMMENTS)}
    judgements = finish_with_field_uses(collector, [fields], _FIELD_ROLES, question_of_field)
    maxima = {clean_id(task.name): task.workshop.maximum for task in tasks if task.workshop.maximum}
    return replace(judgements, _gradebook_maxima=maxima, _total_question=_GRADE, _allocations=_list_allocations(tasks))


def _list_allocations(tasks: Sequence[_Task]) -> dict[ItemKey, list[str]]:
    """Return who was to assess each submission. An assessment that a teacher has set aside was done, and is not due."""
    reviewers = defaultdict(list)
    for task in tasks:
        for assessment in task.workshop.assessments:
            if assessment.weight != 0:
                key = clean_id(task.name), clean_id(task.item(assessment.submission))
                reviewers[key].append(clean_id(task.person(assessment.reviewer)))
    return dict(reviewers)


def _name_tasks(workshops: Sequence[Workshop]) -> list[str]:
    """Name each of several workshops by its title, with its id added if the title is missing or shared."""
    if len(workshops) == 1:
        return [DEFAULT_TASK]
    times_used = Counter(workshop.name for workshop in workshops)
    return [
        workshop.name
        if workshop.name and times_used[workshop.name] == 1
        else f"{workshop.name} ({workshop.id})".strip()
        for workshop in workshops
    ]


def _name_criteria(workshops: Sequence[Workshop], task_names: Sequence[str]) -> list[dict[str, str]]:
    """Return the question of each workshop's criteria, by their ids.

    A criterion whose description is missing or taken gets a number. Workshops share a question only if they mark it on
    one scale. Otherwise each has its own, as in `Argument (Essay)`.
    """
    names_by_workshop = []
    scales_of_name = defaultdict(set)
    for workshop in workshops:
        names: dict[str, str] = {}
        for number, (criterion_id, criterion) in enumerate(workshop.criteria.items(), 1):
            is_taken = criterion.description in ("", _GRADE, _EXAMPLES, _FEEDBACK, _COMMENTS, *names.values())
            names[criterion_id] = f"criterion {number}" if is_taken else criterion.description
            if not _has_only_comments(workshop):
                scales_of_name[names[criterion_id]].add(criterion.scale)
        names_by_workshop.append(names)
    return [
        {key: f"{name} ({task})" if len(scales_of_name[name]) > 1 else name for key, name in names.items()}
        for names, task in zip(names_by_workshop, task_names, strict=True)
    ]


def _has_only_comments(workshop: Workshop) -> bool:
    """Tell whether the reviewers gave no scores. Moodle then stores full marks for every assessment.

    The grades report does not name the strategy, so there those full marks are the only sign.
    """
    if workshop.strategy:
        return workshop.strategy == "comments"
    grades = [assessment.grade for assessment in workshop.assessments if assessment.grade is not None]
    return bool(grades) and all(_is_full_marks(grade, workshop) for grade in grades)


def _is_full_marks(grade: Grade, workshop: Workshop) -> bool:
    return grade.points == workshop.maximum if grade.percent is None else grade.percent == PERCENT


def _fill_in_form(tasks: Sequence[_Task], unit: Unit, users: Mapping[str, User], form: Form) -> None:
    """Add every workshop's answers to the form, and settle it."""
    scale = None if unit.full_marks is None else (0.0, unit.full_marks)
    form[_GRADE].details["scale"] = scale
    scored = []
    unscored = []
    for task in tasks:
        _add_submissions(task, form.collector)
        assessments = _keep_counted_assessments(task.workshop, form.collector)
        if _has_only_comments(task.workshop):
            unscored.append((task, len(assessments)))
        else:
            scored.append((task, assessments))
            _add_scores(task, assessments, unit, form)
            _add_examples(task, form)
        _add_comments(task, assessments, form)

    _warn_of_special_grades(scored, form.collector)
    _warn_of_special_reviewers(scored, users, form.collector)
    if unscored:
        _leave_out_full_marks(unscored, form)
    for name, question in form.items():
        question.kind = "text" if name in (_FEEDBACK, _COMMENTS) else "scores"
        question.optional_because = COMMENT if question.kind == "text" else ""
    form.settle(aside=False)  # Even a criterion called Confidence is about the work, and not about the rater.


def _add_submissions(task: _Task, collector: Collector) -> None:
    for number, submission in task.workshop.submissions.items():
        item = task.item(number)
        collector.add_title(item, submission.title, task=task.name)
        collector.add_authors(item, [task.person(submission.author) or _UNKNOWN_AUTHOR], task=task.name)


def _keep_counted_assessments(workshop: Workshop, collector: Collector) -> list[Assessment]:
    """Return the assessments that Moodle itself counts, and count the others as left out."""
    collector.dropped["author's row missing"] += workshop.n_unlisted_assessments
    kept = []
    for assessment in workshop.assessments:
        if assessment.grade is None:
            collector.dropped["not completed"] += 1
        elif assessment.weight == 0:
            collector.dropped["given weight 0"] += 1
        else:
            kept.append(assessment)
    return kept


def _origin(task: _Task, assessment: Assessment) -> Origin:
    context = {**assessment.fields, "submission": task.workshop.submissions[assessment.submission].fields}
    rater = task.person(assessment.reviewer)
    return Origin(task.item(assessment.submission), rater, task.name, assessment.time, context)


def _add_scores(task: _Task, assessments: Sequence[Assessment], unit: Unit, form: Form) -> None:
    """Add each assessment's grade and marks, and the teacher's overrides."""
    workshop = task.workshop
    for assessment in assessments:
        assert assessment.grade is not None
        origin = _origin(task, assessment)
        form[_GRADE].add(origin, unit.convert(assessment.grade, workshop))
        for criterion, mark in assessment.marks.items():
            question = form[task.criterion_names[criterion]]
            question.details["scale"] = workshop.criteria[criterion].scale
            question.add(origin, mark)
    for number, submission in workshop.submissions.items():
        if submission.staff_grade is not None:
            origin = Origin(task.item(number), task.person(submission.staff_grader), task.name)
            form[_GRADE].add_gold(origin, unit.convert(submission.staff_grade, workshop))


def _add_comments(task: _Task, assessments: Sequence[Assessment], form: Form) -> None:
    """Add the overall feedback, and the comments on the criteria, each after its criterion's description."""
    for assessment in assessments:
        origin = _origin(task, assessment)
        if assessment.feedback:
            form[_FEEDBACK].add(origin, assessment.feedback)
        comments = []
        for criterion, comment in assessment.comments.items():
            if comment:
                heading = task.workshop.criteria[criterion].description or task.criterion_names[criterion]
                comments.append(f"{heading}: {comment}")
        if comments:
            form[_COMMENTS].add(origin, tuple(comments))


def _add_examples(task: _Task, form: Form) -> None:
    """Add practice on the teacher's examples as a separate question, so that no example is graded with the class."""
    for number, example in task.workshop.examples.items():
        form[_EXAMPLES].details |= {"scale": (0.0, PERCENT), "aside": True}
        form.collector.add_title(number, example.title, task=task.name)
        form[_EXAMPLES].add_gold(Origin(number, "", task.name), _percent_or_blank(example.staff_grade))
    for attempt in task.workshop.example_assessments:
        origin = Origin(attempt.submission, task.person(attempt.reviewer), task.name, attempt.time)
        form[_EXAMPLES].add(origin, _percent_or_blank(attempt.grade))


def _percent_or_blank(grade: Grade | None) -> float | str:
    return "" if grade is None or grade.percent is None else grade.percent


def _leave_out_full_marks(unscored: Sequence[tuple[_Task, int]], form: Form) -> None:
    """Count the assessments of the workshops that have only comments, and warn of them or, with no others, stop."""
    count = sum(n_assessments for _, n_assessments in unscored)
    notice = notices.moodle_only_comments(
        workshops=[task.workshop.name for task, _ in unscored if task.workshop.name],
        assessments=count,
        is_stated=all(task.workshop.strategy for task, _ in unscored),
    )
    if form[_GRADE].rows:
        form.collector.dropped[_NO_SCORE] += count
        form.collector.warn(notice)
    elif count:
        form.leave_out(_GRADE, notice, _NO_SCORE, count, [{"value": [_COMMENTS]}, {"value": [_FEEDBACK]}])


def _warn_of_special_grades(scored: Sequence[tuple[_Task, Sequence[Assessment]]], collector: Collector) -> None:
    """Name the overrides and the self-assessments."""
    overridden = []
    self_assessments = []
    for task, assessments in scored:
        submissions = task.workshop.submissions
        overridden += [task.describe(number) for number in submissions if submissions[number].staff_grade is not None]
        for assessment in assessments:
            if assessment.reviewer == submissions[assessment.submission].author:
                self_assessments.append(f"{task.person(assessment.reviewer)} on {assessment.submission}")
    if overridden:
        collector.warn(notices.overrides_as_gold(submissions=sorted(overridden)))
    if self_assessments:
        collector.warn(notices.self_assessments(assessments=sorted(self_assessments)))


def _warn_of_special_reviewers(
    scored: Sequence[tuple[_Task, Sequence[Assessment]]], users: Mapping[str, User], collector: Collector
) -> None:
    """Offer as gold the reviewers who are teachers, and those whose weight above the median suggests that they are."""
    teachers = set()
    weighted = set()
    for task, assessments in scored:
        usual_weight = median(assessment.weight for assessment in assessments) if assessments else 1
        for assessment in assessments:
            if users.get(assessment.reviewer, User()).is_teacher:
                teachers.add(task.person(assessment.reviewer))
            elif assessment.weight > usual_weight:
                weighted.add(task.person(assessment.reviewer))
    already_gold = set(collector.options.gold_from)
    if teachers - already_gold:
        collector.warn(notices.teachers_among_raters(teachers=sorted(teachers - already_gold)))
    if weighted - already_gold:
        collector.warn(notices.moodle_weights_not_used(reviewers=sorted(weighted - already_gold)))
