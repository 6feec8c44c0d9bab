"""The sentences that say where a round stands, for the terminal and the staff's page."""

from datetime import datetime

from peerrank.rounds import clock
from peerrank.rounds.dealing import least_reviews
from peerrank.rounds.records import FULL_MARKS
from peerrank.rounds.shares import count_owed, share_needed
from peerrank.rounds.state import State
from peerrank.wording import counted

REVIEW_NOUNS = {"rubric": "review", "rank": "ranking", "pairs": "comparison"}
"""What one review is called in each kind of round."""


def describe_plan(state: State) -> str:
    """Say what is reviewed, by whom, and how often."""
    settings = state.settings
    noun = REVIEW_NOUNS[settings.kind]
    pieces = state.pieces_in_play()
    whose = " by groups" if any(piece.group for piece in pieces) else ""
    reviewers = counted(state.n_reviewers, "reviewer" if settings.has_authors else "judge")
    sentences = [f"The round has {counted(len(pieces), 'piece')} of work{whose}, and {reviewers}."]
    if not settings.has_authors:
        sentences.append("The work goes by the names of its files, and none of it is taken to be a judge's own.")
    planned = counted(settings.reviews, noun)
    if settings.cutoff is None:
        sentences.append(f"The plan is {planned} of each piece, and each reviewer's share is {settings.share}.")
    else:
        points = settings.cutoff / FULL_MARKS * sum(criterion.maximum for criterion in settings.criteria)
        is_sum_of_points = len({criterion.weight / criterion.maximum for criterion in settings.criteria}) == 1
        in_points = f", or {points:g} of the rubric's points" if is_sum_of_points else ""
        sentences.append(f"A piece gets {planned} on average, and at least {least_reviews(settings)}.")
        sentences.append(f"Each reviewer's share is {settings.share}.")
        sentences.append(f"The pass mark is {settings.cutoff:g} out of 100{in_points}.")
    if share_needed(state) > settings.share and state.release is None:
        sentences.append(
            f"With the people and work that it has now, the plan needs a share of {share_needed(state)}. "
            f"To ask for that, run `round adjust` with --reviews {settings.reviews}."
        )
    return " ".join(sentences)


def count_progress(state: State) -> dict[str, int]:
    """Count the reviews that are done and owed, the people who owe them, and the pieces that are short of the plan."""
    owed = [count_owed(state, reviewer) for reviewer in state.present("reviewer")]
    is_short = state.is_in_play & (state.n_answers < least_reviews(state.settings))
    return {
        "done": sum(review.answer is not None for review in state.reviews),
        "owed": sum(owed),
        "people_owing": sum(map(bool, owed)),
        "short": int(is_short.sum()),
    }


def describe_progress(state: State, progress: dict[str, int]) -> str:
    """Say how much is done, and how much is missing."""
    done = counted(progress["done"], REVIEW_NOUNS[state.settings.kind])
    sentences = [f"So far it has {done}."]
    if progress["owed"]:
        people = counted(progress["people_owing"], "person owes", "people owe")
        sentences.append(f"{people} {progress['owed']:,} more.")
    if progress["done"] and progress["short"]:
        sentences.append(f"{counted(progress['short'], 'piece is', 'pieces are')} short of the plan.")
    return " ".join(sentences)


def name_stage(state: State) -> str:
    """Return "released", "closed" or "open". A round is open while anybody may still answer."""
    if state.release is not None:
        return "released"
    now = clock.now()
    return "open" if any(state.is_open_for(member, now) for member in state.present("reviewer")) else "closed"


def describe_stage(state: State) -> str:
    """Say whether the round is open, and until when."""
    stage = name_stage(state)
    deadline = state.settings.deadline
    if stage != "open":
        return "The results are out." if stage == "released" else "Reviewing has closed, and no result is out yet."
    if deadline is None:
        return "Reviewing is open, with no deadline."
    when = f"{datetime.fromtimestamp(deadline).astimezone():%Y-%m-%d %H:%M %Z}"
    if deadline <= clock.now():
        return f"Reviewing closed at {when}, except for those with an extension."
    return f"Reviewing is open until {when}."
