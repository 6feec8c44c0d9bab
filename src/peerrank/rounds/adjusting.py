"""What staff can change, from a command or from their page. One call's changes are all made, or none."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from peerrank.data.ids import clean_id
from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.io.roster import group_key
from peerrank.notices import Notice
from peerrank.rounds import clock
from peerrank.rounds.answers import check_scores, check_text
from peerrank.rounds.clock import format_time
from peerrank.rounds.intake import read_work
from peerrank.rounds.membership import (
    DEFAULT_STAFF,
    check_id,
    enrol,
    enrol_staff,
    find_piece,
    find_present_member,
    give_new_link,
    refuse_taken_id,
)
from peerrank.rounds.options import AdjustOptions
from peerrank.rounds.people import Person
from peerrank.rounds.pieces import NewPiece, record_pieces, store_work
from peerrank.rounds.records import Piece, Role
from peerrank.rounds.shares import check_plan, share_needed
from peerrank.rounds.state import State
from peerrank.rounds.store import Store
from peerrank.wording import quoted


def adjust_round(store: Store, options: AdjustOptions, by: str = DEFAULT_STAFF) -> list[Notice]:
    """Make the changes, and return any warnings about late work. A mark is recorded as given `by` this person."""
    # Reading the work can take minutes, during which reviewers must be able to answer.
    pieces, warnings = ([], []) if options.work is None else _store_late_work(store, Path(options.work), options)
    with store.writing():
        _change_deadline(store, options)
        if pieces and store.state.release is not None:
            raise InputError("The results are out, so nobody could review this work. Reopen the round first.")
        _change_people(store, options)
        warnings += record_pieces(store, pieces, always_replace=options.replace_work)
        _change_plan(store, options.reviews)
        if options.item:
            _mark_and_reply(store, find_piece(store.state, options.item), options, by)
        _change_comments(store, "hide", options.hide)
        _change_comments(store, "show", options.show)
    return warnings


def check_deadline(deadline: str) -> float:
    """Return a deadline in seconds since 1970. One in the past is likelier a slip than a wish to close the round."""
    seconds = datetime.fromisoformat(deadline).timestamp()
    if seconds <= clock.now():
        raise InputError(f"The deadline {format_time(seconds)} has passed. Give a later one.")
    return seconds


def _store_late_work(store: Store, path: Path, options: AdjustOptions) -> tuple[list[NewPiece], list[Notice]]:
    with store.reading() as state:
        settings = state.settings
        authors = [member.person for member in state.present("reviewer", "author")]
        if options.add:
            authors.append(_describe_newcomer(state, options))
    intake = read_work(path, authors if settings.has_authors else [])
    return store_work(store.folder, intake, authors, has_authors=settings.has_authors, individual=settings.individual)


def _change_deadline(store: Store, options: AdjustOptions) -> None:
    state = store.state
    if options.close:
        store.record("close")
    if options.reopen:
        store.record("reopen")
        planned = state.planned_deadline
        store.record("settings", deadline=planned if planned is not None and planned > clock.now() else None)
    if options.deadline is None:
        return
    if state.release is not None:
        raise InputError("The results are out. To take more reviews, reopen the round, which withdraws them.")
    new_deadline = check_deadline(options.deadline)
    if not options.only:
        store.record("settings", deadline=new_deadline)
    for name in options.only:
        if state.settings.deadline is None or new_deadline <= state.settings.deadline:
            raise InputError("An extension must end after everyone's deadline. Set that first, or give a later time.")
        store.record("extension", person=find_present_member(state, name).id, deadline=new_deadline)


def _change_plan(store: Store, reviews: int | None) -> None:
    """Set a new number of reviews, and the share that it needs.

    Once anybody has answered, the share changes only on request. Otherwise one student who leaves could put all the
    others in debt, after they were told that they had finished.
    """
    state = store.state
    if reviews is not None:
        if state.release is not None:
            raise InputError("The results are out. To ask for more reviews, reopen the round, which withdraws them.")
        store.record("settings", reviews=reviews)
        check_plan(state)
    if (reviews is not None or not state.n_answers.any()) and share_needed(state) != state.settings.share:
        store.record("settings", share=share_needed(state))


def _change_people(store: Store, options: AdjustOptions) -> None:
    state = store.state
    if options.add:
        newcomer = _describe_newcomer(state, options)
        if newcomer.id in state.members:
            store.record("return", person=newcomer.id)
            give_new_link(store, newcomer.id)
        else:
            enrol(store, newcomer, _choose_role(state, options))
    enrol_staff(store, options.staff)
    for name in options.drop:
        store.record("drop", person=find_present_member(state, name).id)
    if not state.present("staff"):
        raise InputError("A round needs one member of staff. Add another before you drop the last.")


def _choose_role(state: State, options: AdjustOptions) -> Role:
    """Return a newcomer's role. Where pupils and judges differ, a pupil must never be taken for a judge."""
    if options.role is None and state.present("author"):
        raise InputError("This round has both authors and judges. Say which this is, with --role author or reviewer.")
    return options.role or "reviewer"


def _describe_newcomer(state: State, options: AdjustOptions) -> Person:
    """Return the person whom `add` names: one who was dropped, as they were, or else a new one."""
    new_id = check_id(options.add or "")
    known = state.members.get(new_id)
    group = clean_id(options.group)
    if known is not None and known.is_dropped:
        # They may have reviewed the work of any other group.
        if group and group_key(group) != group_key(known.person.group):
            raise InputError(f"{quoted(new_id)} can return only to the group that they had. Leave the group out.")
        return known.person
    refuse_taken_id(state, new_id)
    email = clean_id(options.email)
    # With a second link, a student could be dealt their own work.
    for member in state.members.values():
        if {folded(new_id), folded(email)} & set(map(folded, member.person.aliases)):
            raise InputError(f"That person is in this round already, as {quoted(member.id)}.", code="already_in_round")
    teammates = state.group_members(group)
    spelling = teammates[0].person.group if teammates else group
    return Person(new_id, clean_id(options.name) or new_id, email, spelling)


def _mark_and_reply(store: Store, piece: Piece, options: AdjustOptions, by: str) -> None:
    release = store.state.release
    if options.mark is not None:
        if release is not None and release.is_relative:
            raise InputError(
                "The released scores only compare the pieces, so a mark out of 100 cannot replace one. Send a reply, "
                "or reopen the round and mark several pieces."
            )
        store.record("mark", piece=piece.id, by=by, scores=check_scores(store.state.settings.criteria, options.mark))
    if options.unmark:
        if release is not None and piece.second_mark is None:
            raise InputError(f"{quoted(piece.id)} has no mark from after the release. Give it a new mark instead.")
        store.record("mark", piece=piece.id, by=by, scores=None)
    if options.reply is not None:
        if release is None:
            raise InputError("Authors read a reply beside their result, and the results are not out yet.")
        store.record("reply", piece=piece.id, text=check_text(options.reply))


def _change_comments(store: Store, action: str, comment_ids: Sequence[str]) -> None:
    """Record that these comments are hidden or shown. `action` is the kind of event."""
    if not comment_ids:
        return
    answered = [review for review in store.state.reviews if review.answer]
    known_ids = {review.comment_id(shown) for review in answered for shown in range(len(review.pieces))}
    for comment_id in comment_ids:
        if comment_id not in known_ids:
            raise InputError(
                f"There is no comment {quoted(comment_id)}. `round status --comments` lists their ids, such as 12a.",
                code="not_in_round",
            )
        store.record(action, comment=comment_id)
