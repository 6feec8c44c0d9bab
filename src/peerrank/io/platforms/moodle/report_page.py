"""Reading the grades report from a workshop's page, as a browser saves it.

The table has a block of rows for each participant, with the assessments that they received and those that they gave.
It is read by its classes and its links, which are the same in every language. The numbers of people, submissions and
assessments come from the links. Moodle writes it in `render_workshop_grading_report`, in mod/workshop/renderer.php.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from peerrank.errors import InputError
from peerrank.io.platforms.moodle.markup import (
    UNCLOSED,
    find,
    find_all,
    has_class,
    link_parameter,
    parse_html,
    saved_html,
    text_of,
)
from peerrank.io.platforms.moodle.model import Grade, PageControls, Report, ReportedAssessment, Submission
from peerrank.io.source import Source
from peerrank.wording import quoted

_REPORT_TABLE = re.compile(r"""<table\s[^<>]{0,500}?class=["']?[^"'<>]{0,200}?\bgrading-report\b""", re.IGNORECASE)
# Moodle writes a grade with the language's decimal mark, and never groups its digits.
_GRADE = re.compile(r"(\d{1,9})(?:[.,٫](\d{1,9}))?")
_PAGE_NUMBER = re.compile(r"\d{1,9}")
_ALL_GROUPS = "0"
"""The value of "All participants" in the menu of groups."""
_MAXIMUM_HEADING = 3
"""The position of "Grade for submission (of 80)" among the headings, where the table has that column."""


def is_report_page(file: Source) -> bool:
    """Tell whether this is a web page that holds a workshop's grades report."""
    html = saved_html(file)
    return html.lstrip().startswith("<") and _REPORT_TABLE.search(html) is not None


def read_pages(files: Sequence[Source]) -> list[list[Report]]:
    """Return the pages of each workshop."""
    pages_by_workshop = defaultdict(list)
    for page in map(_read_page, files):
        pages_by_workshop[page.module_id].append(page)
    return list(pages_by_workshop.values())


def _read_page(file: Source) -> Report:
    document = parse_html(saved_html(file))
    table = find(document, "grading-report", "table")
    if table is None or UNCLOSED in table.attrib:
        raise file.error(
            "the page ends before its grades report does. Let it load fully, and save it again.", code="file_damaged"
        )
    heading = find(document, "page-header-headings")
    report = Report(
        file,
        # The links that sort the table lead back to the workshop's own page.
        module_id=link_parameter(table, "workshop/view.php", "id") or link_parameter(table, "submission.php", "cmid"),
        workshop_name="" if heading is None else text_of(heading.find(".//h1")),
        maximum=_read_maximum(file, table),
        controls=_read_controls(document),
    )
    _read_cells(report, table)
    return report


def _read_controls(document: Element) -> PageControls | None:
    """Read the bars of initials, the paging bar and the menu of groups. Return None if only the table was saved."""
    box = find(document, "gradesreport")
    if box is None:
        return None
    initials = []
    for bar in find_all(box, "initialbar"):
        initials += [text_of(link) for link in find_all(bar, "active", "li") if not has_class(link, "initialbarall")]

    page = 1
    n_pages = 1
    for link in find_all(box, "page-item", "li"):
        # Arrows and initials have no number. A number may stand beside words for screen readers.
        number = _PAGE_NUMBER.search(text_of(link))
        if number is not None:
            n_pages = max(n_pages, int(number[0]))
            if has_class(link, "active"):
                page = int(number[0])
    return PageControls(page, n_pages, tuple(initials), *_read_groups(box))


def _read_groups(box: Element) -> tuple[str, frozenset[str]]:
    """Return the group that is shown, or "" for all, and the other groups in the menu."""
    selector = find(box, "groupselector")
    if selector is None:
        return "", frozenset()
    options = list(selector.iter("option"))
    if not options:  # A teacher who has no choice sees the group's name in place of a menu.
        return text_of(selector), frozenset()
    chosen = next((option for option in options if "selected" in option.attrib), options[0])
    if chosen.get("value") == _ALL_GROUPS:
        return "", frozenset()
    others = [option for option in options if option is not chosen and option.get("value") != _ALL_GROUPS]
    return text_of(chosen), frozenset(map(text_of, others))


def _read_maximum(file: Source, table: Element) -> float | None:
    """Return what the grades are out of. The table says so only from the grading evaluation phase onwards."""
    headings = list(table.iter("th"))
    if find(table, "submissiongrade", "td") is None or len(headings) <= _MAXIMUM_HEADING:
        return None
    heading = text_of(find(headings[_MAXIMUM_HEADING], "text"))
    numbers = [number[0] for number in _GRADE.finditer(heading)]
    return _parse_number(file, numbers[0], "the heading") if len(numbers) == 1 else None


def _read_cells(report: Report, table: Element) -> None:
    """Add the table's contents to the report. A participant's cell comes first, and the others follow it."""
    participant = ""
    submission = ""
    for cell in table.iter("td"):
        if has_class(cell, "participant"):
            participant = _read_person(report, cell, name=cell.find("span[last()]"))
            submission = ""
            report.participants.append(participant)
        elif has_class(cell, "submission"):
            submission = link_parameter(cell, "submission.php", "id")
            if submission:
                report.submissions[submission] = Submission(participant, text_of(find(cell, "title")))
        elif has_class(cell, "submissiongrade"):
            # An overridden grade is struck out, and the teacher's is inserted after it.
            override = cell.find(".//ins")
            if override is not None and submission:
                points = _parse_number(report.file, text_of(override), _place(report, participant))
                report.submissions[submission].staff_grade = Grade(points=points)
        elif find(cell, "assessmentdetails") is not None:
            report.assessments.append(_read_assessment(report, cell, participant, submission))


def _read_assessment(report: Report, cell: Element, participant: str, submission: str) -> ReportedAssessment:
    """Read a cell such as `74 (20) @ 4 < Tara Teach`: the grade, the reviewer's own grade, the weight and the name."""
    place = _place(report, participant)
    assessment = link_parameter(cell, "assessment.php", "asid")
    if not assessment:
        raise _links_lost_error(report.file, place)
    points = None
    if not has_class(cell, "null"):
        points = _parse_number(report.file, text_of(find(cell, "grade", "span")), place)
    shown_weight = find(cell, "weight")
    weight = 1 if shown_weight is None else _parse_number(report.file, text_of(shown_weight), place)

    # A teacher who may not see the names here still sees each assessment in both people's rows.
    user = find(cell, "user")
    other_person = "" if user is None else _read_person(report, user, name=find(user, "fullname"))
    if has_class(cell, "receivedgrade"):
        return ReportedAssessment(assessment, participant, other_person, submission, points, weight)
    return ReportedAssessment(assessment, other_person, participant, "", points, weight)


def _read_person(report: Report, element: Element, name: Element | None) -> str:
    """Return the number of the person to whose profile the element links, and note their name."""
    person = link_parameter(element, "/user/", "id")
    if not person:
        raise _links_lost_error(report.file, f"at {quoted(text_of(name))}")
    report.names[person] = text_of(name)
    return person


def _parse_number(file: Source, text: str, place: str) -> float:
    number = _GRADE.fullmatch(text)
    if number is None:
        raise file.error(f"{quoted(text)} should be a number. Save the page again, as Moodle shows it.", place)
    return float(f"{number[1]}.{number[2] or 0}")


def _place(report: Report, participant: str) -> str:
    return f"the row of {quoted(report.names.get(participant, ''))}"


def _links_lost_error(file: Source, place: str) -> InputError:
    return file.error(
        "the report has lost its links, which tell people and assessments apart. Save the page from the browser, "
        "and do not open it in another program.",
        place,
    )
