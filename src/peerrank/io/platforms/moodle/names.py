"""Giving Moodle's people the ids under which results show them, and saying how a roster can find them."""

from collections import Counter
from collections.abc import Mapping

from peerrank.data.names import spelling_key
from peerrank.io.people import ANONYMISED, INCOMPLETE, INTERNAL_ID
from peerrank.io.platforms.moodle.model import Export, User
from peerrank.io.platforms.moodle.units import MAXIMUM_UNKNOWN

_NO_ROW = (
    "Moodle's grades report has no row for them, although their work was assessed. Get the report for all groups or, "
    "if they have left the course, take them off the roster."
)


def name_people(users: Mapping[str, User]) -> dict[str, str]:
    """Return the id of each person who has a name, by their number. Namesakes get ids such as `Fay Smith (22)`."""
    times_used = Counter(spelling_key(user.name) for user in users.values())
    ids = {}
    for number, user in users.items():
        # A name that is a number, or ends in a bracket, could pass for somebody else's id.
        is_distinct = times_used[spelling_key(user.name)] == 1 and not (
            user.name.isdecimal() or user.name.endswith(")")
        )
        if user.name:
            ids[number] = user.name if is_distinct else f"{user.name} ({number})"
    return ids


def describe_people(export: Export, ids: Mapping[str, str], *, has_scale: bool) -> dict[str, Mapping[str, str]]:
    """Return what is known of everyone who took part, by their ids, as `people.People` describes it.

    Their namesakes are included, so that a roster does not give one's row to the other. Where the export is not
    enough for a gradebook, the reason is noted, so that reading a roster stops.
    """
    numbers = []
    for workshop in export.workshops:
        numbers += [*workshop.participants, *sorted(workshop.unlisted_authors)]
        numbers += [submission.author for submission in workshop.submissions.values()]
        numbers += [assessment.reviewer for assessment in (*workshop.assessments, *workshop.example_assessments)]
    names = {spelling_key(export.users[number].name) for number in numbers if number in export.users} - {""}
    numbers += [number for number, user in export.users.items() if spelling_key(user.name) in names]
    people = {number: _describe(number, export.users.get(number)) for number in numbers if number}
    for workshop in export.workshops:
        for number in workshop.unlisted_authors:
            people[number][INCOMPLETE] = _NO_ROW
        if workshop.gap or not has_scale:
            shortfall = f"may hold only a part of the class. {workshop.gap}" if workshop.gap else MAXIMUM_UNKNOWN
            for known in people.values():
                known[INCOMPLETE] = f"{workshop.file.name} {shortfall}"
    return {ids.get(number, number): known for number, known in people.items()}


def _describe(number: str, user: User | None) -> dict[str, str]:
    if user is None:
        return {}
    if user.is_anonymised:
        return {ANONYMISED: "yes"}
    return {
        "email": user.email,
        "username": user.username,
        "id number": user.id_number,
        "name": user.name,
        INTERNAL_ID: number,
    }
