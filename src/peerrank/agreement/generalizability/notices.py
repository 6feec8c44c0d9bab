"""The wording of a study's warnings, and of the reasons for which a design is refused."""

from collections.abc import Sequence

from peerrank.agreement.generalizability.design import FIRST_FACET, ITEM, RATER, Nesting
from peerrank.notices import warning
from peerrank.wording import listed, quoted

_SUPPORTED = "A study needs each facet to be crossed with the items, the raters and the other facet."


@warning("possible_facets")
def possible_facets(*, item: str, facets: Sequence[str], flags: str) -> str:
    """Several columns name the item together. If one holds conditions, such as stations, give it to `--facet`."""
    each = " and ".join(map(quoted, facets))
    return (
        f"Each {quoted(item)} counts here as a separate item for each {each}. For the reliability of the mean score "
        f"of each {quoted(item)}, add {flags}."
    )


@warning("no_study")
def no_study(*, question: str, facets: Sequence[str]) -> str:
    """A question is not answered with scores, so `--facet` gives it no variance components."""
    return (
        f"{quoted(question)} does not hold scores, so it has no variance components. Its figures count an item at "
        f"each level of {listed(facets)} as a separate item."
    )


@warning("lone_level")
def lone_levels(*, question: str, facet: str, levels: Sequence[str]) -> str:
    """A level of a facet has a single score, as a misspelt one would. Correct the cell if it is wrong."""
    return (
        f"{quoted(question)} has only one score at {listed(levels)} of {quoted(facet)}. Check the spelling, since each "
        "spelling counts as a level of its own."
    )


def refusal(source: str, question: str, cause: str) -> str:
    """Return the message of the error that refuses a design."""
    return f"{source}: --facet cannot study {quoted(question)}, because {cause}"


def needs_scores() -> str:
    """Say that only scores have a variance."""
    return (
        "it holds no scores, and variance components need them. If it holds labels that have an order, give that with "
        "--order, lowest first. To measure agreement at each level, give the column to --by instead."
    )


def too_many_facets(facets: Sequence[str]) -> str:
    """Say that the judgements were read with more facets than a study takes."""
    return f"{listed(facets)} are more than two facets. Join two of them in one column."


def too_sparse() -> str:
    """Say that the equations of the variance components have no single solution."""
    return "so few of its cells have a score that the sources of variance cannot be told apart. Add scores."


def one_level(factor: int, facets: Sequence[str]) -> str:
    """Say that a factor does not vary."""
    if factor >= FIRST_FACET:
        return f"{quoted(facets[factor - FIRST_FACET])} has only one level, so it cannot vary. Leave out that --facet."
    noun = "item" if factor == ITEM else "rater"
    return f"it has only one {noun}, and a study needs two or more. Check the column of --{noun}."


def nested(nesting: Nesting, facets: Sequence[str]) -> str:
    """Name a design that is not crossed, and say what can be done with it."""
    singulars = ["item", "rater", *map(quoted, facets)]
    plurals = ["items", "raters", *(f"the levels of {quoted(facet)}" for facet in facets)]
    outer = singulars[nesting.within]
    if len(nesting.nested) == 1:
        [factor] = nesting.nested
        where = plurals[nesting.within] if nesting.within < FIRST_FACET else outer
        finding = f"{plurals[factor]} are nested in {where}: as a rule, each occurs with just one {outer}."
    else:
        together = " and ".join(singulars[factor] for factor in nesting.nested)
        has_raters_of_its_own = nesting.nested[:FIRST_FACET] == (ITEM, RATER)
        design = f"raters are nested in {outer} within each item" if has_raters_of_its_own else "it is partly nested"
        finding = f"{design}: as a rule, each combination of {together} occurs with just one {outer}."

    if nesting.within == RATER and ITEM in nesting.nested:
        advice = "Have a second rater give some of the same scores."
    elif nesting.within >= FIRST_FACET:
        advice = f"To measure agreement at each level, give {outer} to both --task and --by instead."
    else:
        advice = "If the levels are the same for all, give them the same names. Otherwise leave out that --facet."
    return f"{finding} {_SUPPORTED} {advice}"
