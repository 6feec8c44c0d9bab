"""Telling whether the pages of a grades report hold the whole class.

Moodle shows ten participants on a page unless it is told otherwise, and remembers a filter by initials or by group.
A gap is described in whole sentences, which say what is missing and how to get it. If nothing is missing,
the description is "".
"""

from collections import defaultdict
from collections.abc import Sequence

from peerrank.io.platforms.moodle.model import Report
from peerrank.wording import listed, quoted

_SHOW_EVERYONE = "Under the table, raise the number of items per page until everyone is shown, and save the page again."


def find_gap(reports: Sequence[Report]) -> str:
    """Say what one workshop's reports lack. They lack nothing if either the pages or the replies are whole."""
    pages = [report for report in reports if report.n_participants is None]
    replies = [report for report in reports if report.n_participants is not None]
    gaps = []
    if pages:
        gaps.append(_gap_in_pages(pages))
    if replies:
        gaps.append(_gap_in_replies(replies))
    return gaps[0] if gaps and all(gaps) else ""


def find_groups(reports: Sequence[Report]) -> list[str]:
    """Return the groups that the reports show, if every one of them is of a single group."""
    groups = {"" if report.controls is None else report.controls.group for report in reports}
    return [] if "" in groups else sorted(groups)


def find_unlisted_authors(reports: Sequence[Report]) -> set[str]:
    """Return the people whose work is assessed in the reports, but who have no row in them."""
    participants = {participant for report in reports for participant in report.participants}
    return {assessment.author for report in reports for assessment in report.assessments} - participants - {""}


def _gap_in_replies(replies: Sequence[Report]) -> str:
    """Describe the gap if a reply counts more participants than it lists, with the other replies of that count."""
    for reply in replies:
        total = reply.n_participants or 0
        listed_people = {person for other in replies if other.n_participants == total for person in other.participants}
        if len(reply.participants) < total and len(listed_people) != total:
            return (
                f"The grades report has {total:,} participants, and the replies list {len(listed_people):,}. Request "
                "it with perpage=0, or give all its pages."
            )
    return ""


def _gap_in_pages(pages: Sequence[Report]) -> str:
    """Describe the gap, unless the pages show all participants, or each group that the teacher can choose."""
    pages_by_group = defaultdict(list)
    offered_groups: set[str] = set()
    for page in pages:
        if page.controls is not None:
            pages_by_group[page.controls.group].append(page)
            offered_groups |= page.controls.other_groups
    gaps = {group: _gap_in_page_numbers(group_pages) for group, group_pages in pages_by_group.items()}
    if "" in gaps:
        return gaps[""]
    if any(gaps.values()):
        return next(filter(None, gaps.values()))
    missing_groups = sorted(offered_groups - gaps.keys())
    if missing_groups:
        return (
            f"The report shows only {listed(gaps)}. Choose 'All participants' above the table and save the page again, "
            f"or give the pages of {listed(missing_groups)} too."
        )

    # A table without its page, or a group's page, does not show who else there is. The assessments may.
    names = {person: name for page in pages for person, name in page.names.items()}
    unlisted = sorted(names.get(author, author) for author in find_unlisted_authors(pages))
    if unlisted:
        return (
            f"The report has no row for {listed(unlisted)}, whose work was assessed. Save the whole page, with all "
            "groups and everyone shown."
        )
    return ""


def _gap_in_page_numbers(pages: Sequence[Report]) -> str:
    """Describe the gap, unless these pages of one group are all that there are, unfiltered, and in one order."""
    # Pages of ten participants and pages of fifty do not add up, so each length of the report is counted by itself.
    pages_by_length: dict[int, dict[int, Report]] = defaultdict(dict)
    initials: list[str] = []
    for page in pages:
        assert page.controls is not None
        initials += page.controls.initials
        if not page.controls.initials:
            pages_by_length[page.controls.n_pages][page.controls.page] = page
    if not pages_by_length:
        return (
            f"The report shows only names that start with {quoted(initials[0])}. Choose 'All' in both bars of letters "
            "above the table, and save the page again."
        )

    complete = [numbered.values() for n_pages, numbered in pages_by_length.items() if len(numbered) == n_pages]
    if not complete:
        n_pages = min(pages_by_length)
        given = ", ".join(map(str, sorted(pages_by_length[n_pages])))
        return f"The report has {n_pages} pages, and not all were given (only {given}). {_SHOW_EVERYONE}"
    # Someone who is on two pages has pushed someone else off them.
    listings = [[person for page in all_pages for person in page.participants] for all_pages in complete]
    if all(len(set(people)) < len(people) for people in listings):
        return f"The pages overlap, so the report was sorted or changed between them. {_SHOW_EVERYONE}"
    return ""
