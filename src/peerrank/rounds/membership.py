"""Adds people to a round, and finds those whom a command names."""

from collections.abc import Collection, Iterable
from dataclasses import asdict

from peerrank.data.ids import clean_id
from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.hosting.links import new_secret
from peerrank.rounds.people import Person
from peerrank.rounds.records import Member, Piece, Role
from peerrank.rounds.state import State
from peerrank.rounds.store import Store
from peerrank.wording import listed, quoted

DEFAULT_STAFF = "staff"
"""The name of the one member of staff, if the organiser names none."""


def enrol(store: Store, person: Person, role: Role, conflicts: Collection[str] = ()) -> None:
    """Add a new person, with a link. Call this inside `writing()`."""
    store.record("person", role=role, conflicts=sorted(conflicts), **asdict(person))
    give_new_link(store, person.id)


def enrol_staff(store: Store, names: Iterable[str]) -> None:
    """Add each of these members of staff. Stop at a name that is another person's id."""
    for name in dict.fromkeys(map(check_id, names)):
        refuse_taken_id(store.state, name)
        enrol(store, Person(name, name), "staff")


def give_new_link(store: Store, person_id: str) -> None:
    """Give this person a link, in place of any that they had."""
    store.record("link", person=person_id, secret=new_secret())


def check_id(text: str) -> str:
    """Return an id that was typed, trimmed as the ids in a roster are."""
    person_id = clean_id(text)
    if not person_id or not person_id.isprintable():
        raise InputError(f"{quoted(text)} cannot be an id or a name. Give one line of text.")
    return person_id


def refuse_taken_id(state: State, new_id: str) -> None:
    """Stop if a person has this id already, in any case, or a group's piece has it."""
    pieces_of_groups = [piece.id for piece in state.pieces.values() if piece.group]
    if folded(new_id) in map(folded, [*state.members, *pieces_of_groups]):
        raise InputError(f"{quoted(new_id)} is in this round already. Choose another id.", code="already_in_round")


def find_member(state: State, name: str) -> Member:
    """Return the one member with this id or, failing that, with this name, address or other id."""
    if name in state.members:
        return state.members[name]
    found = [member for member in state.members.values() if folded(name) in map(folded, member.person.aliases)]
    if len(found) == 1:
        return found[0]
    if found:
        cause = f"{quoted(name)} could be any of {listed(member.id for member in found)}. Give the id."
    else:
        cause = f"Nobody in this round is called {quoted(name)}. Its people include {listed(state.members)}."
    raise InputError(cause, code="not_on_roster")


def find_present_member(state: State, name: str) -> Member:
    """Return the member of this name, or stop if they have been dropped."""
    member = find_member(state, name)
    if member.is_dropped:
        raise InputError(f"{quoted(member.id)} has been dropped from the round.", code="not_on_roster")
    return member


def find_piece(state: State, name: str) -> Piece:
    """Return the piece with this id, or the work of the person with this id."""
    piece = state.pieces.get(name)
    if piece is None and name in state.members:
        piece = state.work_of(state.members[name].person)
    if piece is None:
        raise InputError(
            f"This round has no piece {quoted(name)}. Its pieces include {listed(state.pieces)}.", code="not_in_round"
        )
    return piece
