"""Naming the people of a job, and putting functions in their place."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any

from peerrank.adjudication.cases import Case, case_of
from peerrank.adjudication.job import EXPERT, JURIES, Job
from peerrank.adjudication.record import SKIP, Reviewer, Showing
from peerrank.adjudication.rounds import Judge
from peerrank.adjudication.workspace import Verdict
from peerrank.data.ids import clean_id
from peerrank.data.names import folded
from peerrank.errors import InputError, OptionError
from peerrank.wording import listed, quoted


class Special(Enum):
    NO_ROW = "no such row"


Jury = Callable[[Case], str | Special | None]
Juries = Jury | Mapping[str, Jury]


def parse_reviewers(given: str | Sequence[str], roles: Sequence[str], known: Sequence[Reviewer]) -> list[Reviewer]:
    """Each is NAME or NAME=ROLE. The role may be left out if the job has only one, or the name already has some."""
    found = []
    for text in [given] if isinstance(given, str) else given:
        name, marked, role = (clean_id(part) for part in str(text).partition("="))
        if not name or not name.isprintable():
            raise OptionError(f"--reviewer {quoted(text)} needs a name, as in ana={roles[0]}.")
        if marked and role not in roles:
            raise OptionError(f"--reviewer {quoted(text)}: this job's roles are {listed(roles)}.")
        own = [role] if marked else [one.role for one in known if one.name == name]
        own = own or [one for one in roles if one == name or len(roles) == 1]
        if not own:
            raise OptionError(f"--reviewer {quoted(name)} needs a role, as in {name}={roles[0]}: {listed(roles)}.")
        found += [Reviewer(name, role) for role in own]
    return list(dict.fromkeys(found))


def role_warnings(job: Job, reviewers: Sequence[Reviewer]) -> Iterator[str]:
    """Every check in the protocol rests on its two sides being independent."""
    roles: dict[str, set[str]] = {}
    for name, role in reviewers:
        roles.setdefault(folded(name), set()).add(role)
    annotators = {folded(annotator.name) for annotator in job.annotators}
    for name in {folded(name): name for name, _ in reviewers}.values():
        held = roles[folded(name)]
        if EXPERT in held and (len(held) > 1 or folded(name) in annotators):
            yield f"{quoted(name)} holds roles in both layers, so as expert is checking their own work."
        elif held >= set(JURIES):
            yield f"{quoted(name)} sits on both juries, so layer 2 cannot catch their mistakes."
        elif folded(name) in annotators:
            yield f"{quoted(name)} is both an annotator and a juror, so is checking their own work."


def as_judges(job: Job, by_role: Mapping[str, Juries | None]) -> dict[Reviewer, Judge]:
    """A function without a name is called after its role."""
    judges = {}
    for role, juries in by_role.items():
        if juries is None:
            continue
        if role not in job.roles:
            raise OptionError(f"This job has no {role}. Its roles are {listed(job.roles)}.")
        for name, jury in (juries if isinstance(juries, Mapping) else {role: juries}).items():
            if not callable(jury):
                raise OptionError(f"{role} must be a function, or a dict of functions by name.")
            judges[Reviewer(clean_id(name), role)] = _judge(job, name, jury)
    if not judges:
        raise OptionError(f"Give a function for at least one of {listed(job.roles)}.")
    return judges


def _judge(job: Job, name: str, jury: Jury) -> Judge:
    def judge(showing: Showing) -> Verdict:
        answer: Any = jury(case_of(job, showing))
        if answer is None:
            return Verdict(showing.id, SKIP)
        if answer is not Special.NO_ROW and not isinstance(answer, str):
            raise InputError(
                f"{quoted(name)} gave {quoted(answer)}. A jury returns text, Triangle.NO_ROW, or None to skip."
            )
        return Verdict.on(showing, None if answer is Special.NO_ROW else answer)

    return judge
