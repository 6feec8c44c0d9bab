"""The people of a round."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Person:
    """Someone who has a link: a student, a judge or a member of staff."""

    id: str
    name: str
    """The name as a letter would have it, such as `Ana Lee`. It is the id if the roster has no names."""
    email: str = ""
    group: str = ""
    other_ids: tuple[str, ...] = ()
    """Everything else by which the roster knows the person, such as a login or a platform's number."""
