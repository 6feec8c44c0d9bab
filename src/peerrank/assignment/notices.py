"""The warnings of `assign`. The facts `rater_noun` and `item_noun` are what the run calls a rater and an item."""

from collections.abc import Sequence

from peerrank.notices import warning
from peerrank.wording import counted, listed


@warning("no_group")
def no_group(*, students: Sequence[str]) -> str:
    """Some students have no group in the roster, so each of them is taken to hand in work of their own."""
    return f"Students with no group hand in work of their own: {listed(students)}."


@warning("tracks_ignored")
def tracks_ignored() -> str:
    """`--pairs` ignores the items' tracks. To keep pairs within a track, run it once for each track's list."""
    return "Pairs are drawn across the tracks. To keep them within a track, run this once for each track's list."


@warning("unknown_tracks")
def unknown_tracks(*, tracks: Sequence[str]) -> str:
    """The roster gives reviewers tracks that no paper is in. Check the spelling in both lists."""
    return f"No paper is in the reviewers' tracks {listed(tracks)}."


@warning("bids_unmatched")
def bids_unmatched(*, names: Sequence[str]) -> str:
    """Some bids name a reviewer or a paper that is not on the lists, or that fits several. They were ignored."""
    return f"Bids had no effect where a name does not match exactly one reviewer or paper: {listed(names)}."


@warning("conflicts_idle")
def conflicts_idle(*, is_class: bool) -> str:
    """The file of conflicts rules out no review that was allowed anyway. Check that its names match the lists."""
    needs = "two students or groups from the roster" if is_class else "a reviewer and a paper"
    return f"--conflicts rules out no review that was otherwise allowed. Each row needs {needs}."


@warning("conflicts_unmatched")
def conflicts_unmatched(*, names: Sequence[str], is_class: bool) -> str:
    """Some conflicts name a person or a paper that is not on the lists, so they had no effect. Check the spelling."""
    what = "nobody on the roster" if is_class else "no reviewer, paper or author"
    return f"Conflicts that name {what} had no effect: {listed(names)}."


@warning("answers_withdrawn")
def answers_withdrawn(*, count: int, raters: Sequence[str]) -> str:
    """Some reviews that had answers could not stay in the plan. They are in `withdrawn.csv`, with their answers.

    To have them count all the same, give that file to `grade` beside the plan.
    """
    return (
        f"The plan no longer has {counted(count, 'review')} with answers, by {listed(raters)}. "
        "The answers are in withdrawn.csv."
    )


@warning("uneven_loads")
def uneven_loads(
    *, lowest: int, highest: int, least_busy: Sequence[str], busiest: Sequence[str], rater_noun: str, item_noun: str
) -> str:
    """Groups and conflicts force some reviewers to do at least two more reviews than others. No design is more even."""
    return (
        f"Even loads are impossible: groups and conflicts leave some {item_noun}s too few reviewers to choose from, "
        f"or some {rater_noun}s too little to review. At best, the loads range from {lowest} ({listed(least_busy, 3)}) "
        f"to {highest} ({listed(busiest, 3)})."
    )


@warning("idle_raters")
def idle_raters(*, count: int, reviews_needed: int, rater_noun: str) -> str:
    """There are fewer reviews than reviewers, so some have nothing to do. Raise `--reviews` to give everyone work."""
    return (
        f"There is nothing to review for {counted(count, rater_noun)}. "
        f"To give everyone work, ask for --reviews {reviews_needed}."
    )


@warning("not_connected")
def not_connected(*, parts: int, obstacle: str, reviews_needed: int, pairs: bool, item_noun: str) -> str:
    """The items fall into parts that share no reviewer or pair, so results cannot be compared across the parts.

    `obstacle` is one of the values of `design.Obstacle`.
    """
    if pairs:
        harm = "share no pair, so they cannot be put on one scale"
    else:
        harm = "share no reviewer, so across parts a harsh reviewer cannot be told from weak work"
    cause = {
        "too few reviews": f"With even loads it takes at least --reviews {reviews_needed} to link them.",
        "conflicts": "The groups and conflicts allow no connected design with loads this even.",
        "bids": "No swap links them without going against the bids or conflicts.",
        "search limit": "The search found no way to link them despite the conflicts, though one may exist.",
    }[obstacle]
    return f"The design is not connected: the {item_noun}s fall into {parts:,} parts that {harm}. {cause}"
