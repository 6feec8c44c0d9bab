"""Make the errors for requests that cannot be met. Each says which constraint is in the way, and what would work."""

from typing import Any

from peerrank.assignment.constraints import ReviewConstraints
from peerrank.assignment.design import Bottleneck
from peerrank.assignment.options import AssignOptions
from peerrank.errors import InputError
from peerrank.stats.arrays import Ints
from peerrank.stats.eligibility import Eligibility
from peerrank.wording import counted, listed, quoted


def too_few_raters(constraints: ReviewConstraints, eligible: Eligibility, options: AssignOptions) -> InputError:
    """Explain why the item with the fewest eligible raters cannot get its reviews."""
    rater_noun, item_noun = options.nouns
    worst_item = int(eligible.choices_by_item.argmin())
    n_eligible = int(eligible.choices_by_item.min())
    n_excluded = int(constraints.count_excluded()[worst_item])
    n_conflicted = int(constraints.n_conflicted[worst_item])
    if "task" in constraints.items:
        exclusion = "wrote it, share its author's group or are in another track"
    else:
        exclusion = "wrote it or share its author's group"
    causes = {
        exclusion: n_excluded,
        "have a conflict with it": n_conflicted,
        "have a cap of 0": eligible.raters - n_eligible - n_excluded - n_conflicted,
    }
    clauses = [f"{n_eligible:,} may review {quoted(constraints.item_ids[worst_item])}"]
    clauses += [f"{count:,} {cause}" for cause, count in causes.items() if count]
    sentences = [
        f"Cannot give each {item_noun} {counted(options.reviews, 'review')}: "
        f"of {counted(eligible.raters, rater_noun)}, {'; '.join(clauses)}."
    ]
    n_short = int((eligible.choices_by_item < options.reviews).sum())
    if n_short > 1:
        sentences.append(f"{n_short:,} {item_noun}s have too few reviewers.")
    suggestions = []
    if n_eligible:
        sentences.append(f"Ask for --reviews {n_eligible} or fewer.")
        suggestions.append({"options": {"reviews": n_eligible}, "counts": {"judgements": n_eligible * eligible.items}})
    else:
        sentences.append("Check the groups and conflicts.")
    return InputError(" ".join(sentences), code="too_few_raters", suggestions=suggestions)


def no_judge(left: str, right: str) -> InputError:
    """Explain that no rater may compare these two items."""
    return InputError(
        f"Nobody is left to compare {quoted(left)} with {quoted(right)}: each judge wrote one of them, shares an "
        "author's group, has a conflict, or has that pair already. Add judges, or ask for fewer --reviews.",
        code="too_few_raters",
    )


def repeated_pairs_kept(n_items: int) -> InputError:
    """Explain that an earlier round cannot be kept where pairs would have to come more than once."""
    return InputError(
        f"--keep needs a round in which no pair comes twice. With {counted(n_items, 'item')}, ask for --reviews "
        f"{n_items - 1} or fewer, or deal a further round into another folder and give both rounds to `grade`.",
        code="plan_mismatch",
    )


def over_the_caps(
    load: Ints,
    cap: Ints,
    bottleneck: Bottleneck | None,
    suggestions: list[dict[str, Any]],
    constraints: ReviewConstraints,
    options: AssignOptions,
) -> InputError:
    """Explain why the loads exceed the caps: the caps are too low in total, or conflicts make a bottleneck."""
    rater_noun, item_noun = options.nouns
    job = "comparison" if options.pairs else "review"
    if load.sum() > cap.sum():
        cause = f"{counted(int(load.sum()), job)} are needed, and the caps add up to {cap.sum():,}"
    else:
        if bottleneck is None:
            work_in_need = f"some {job}s"
            is_full = load > cap
        else:
            work_in_need = f"the {item_noun}s {listed(constraints.item_ids[bottleneck.items])}"
            is_full = bottleneck.raters
        cause = (
            f"conflicts leave {work_in_need} needing {counted(int(load[is_full].sum()), job)} from "
            f"{listed(constraints.rater_ids[is_full])}, whose caps allow {cap[is_full].sum():,}"
        )
    remedies = [f"give --{name} {value}" for suggestion in suggestions for name, value in suggestion["options"].items()]
    advice = " or ".join(remedies) or "raise the caps in the roster"
    return InputError(
        f"The {job}s do not fit within the caps: {cause}. Add {rater_noun}s, or {advice}.",
        code="over_the_caps",
        suggestions=suggestions,
    )
