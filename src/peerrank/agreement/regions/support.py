"""What `agree` cannot do with regions. It stops if that leaves an option nothing to work on, and otherwise warns."""

from collections.abc import Sequence

from peerrank.agreement import notices
from peerrank.agreement.options import AgreeOptions
from peerrank.data.questions import Question
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.wording import listed

_INSTEAD = {
    "--gold": "Add the known regions to the input as one more rater's, and read the table of raters.",
    "--model-raters": "Leave it out, and a model gets its F1, misses and extras as any other rater does.",
}


def check_regions(
    questions: Sequence[Question], reading_warnings: Sequence[Notice], options: AgreeOptions
) -> list[Notice]:
    """Stop at a faulty region, or at an option that fits none of the questions. Return warnings where it fits some."""
    for warning in reading_warnings:
        if warning.code == "bad_region" and not options.value:
            advice = "To measure only the other questions, name them with --value."
            raise InputError(f"{warning.facts['problem']} {advice}", code="bad_region")

    names = [question.name for question in questions if question.kind == "regions"]
    if not names and "overlap" in options.given():
        raise InputError(
            f"--overlap applies to boxes and segments, and {listed(question.name for question in questions)} holds "
            "none. If a table's columns are the coordinates of regions, give --kind regions. Otherwise leave it out.",
            code="not_for_regions",
        )
    given = {"--gold": options.gold is not None, "--model-raters": bool(options.model_raters)}
    flags = [flag for flag, is_given in given.items() if is_given and names]
    if flags and len(names) == len(questions):
        raise InputError(
            f"{flags[0]} does not apply to boxes or segments, which {listed(names)} holds. {_INSTEAD[flags[0]]}",
            code="not_for_regions",
        )
    return [notices.not_for_regions(question=name, flag=flag) for flag in flags for name in names]
