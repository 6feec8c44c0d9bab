"""The wording of every warning that `transcribe` and `triangle` give."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from peerrank.notices import Notice, warning
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import counted, listed, quoted

_MAX_PAIRS_NAMED = 3


def percent(share: float) -> str:
    """Write a share as a percentage, with two decimals below 10% and one from there on."""
    if 0 < share < 0.0001:
        return "under 0.01%"
    return format_percent(share, 2) if share < 0.1 else format_percent(share, 1)


def restore(code: str, text: str) -> Notice:
    """Rebuild a warning that a workspace stored. It keeps the wording that it had then, and has no facts."""
    return Notice(code, text)


@warning("at_init")
def at_init(*, text: str) -> str:
    """The warning was stored without a code of its own when the workspace was made. Its text says what to do."""
    return text


# These warnings are about transcribing.


@warning("document_blank")
def document_blank(*, annotator: str, documents: Sequence[str]) -> str:
    """An OCR engine or a model found no text in some scans. Check that those scans are legible and not blank."""
    return f"{annotator} found no text in {listed(documents)}."


# These warnings are about reading and lining up the annotators' versions.


@warning("results_not_read")
def regions_left_out(*, question: str) -> str:
    """A question of boxes or segments was left out, because they cannot be adjudicated. `agree` compares them."""
    return f"{quoted(question)} was left out, because boxes and segments cannot be adjudicated."


@warning("documents_empty")
def documents_empty(*, documents: Sequence[str], form: str) -> str:
    """No annotator has any content for some documents, so they are left out. Check those files."""
    return (
        f"The job leaves out {counted(len(documents), 'document')} for which no annotator has a {form}: "
        f"{listed(documents)}."
    )


@warning("documents_missing")
def documents_missing(*, annotator: str, documents: Sequence[str], form: str) -> str:
    """An annotator has no table or text for some documents, so the other annotators vote on those alone."""
    return (
        f"{quoted(annotator)} has no {form} for {counted(len(documents), 'document')}, and so has no vote there: "
        f"{listed(documents)}."
    )


@warning("documents_known")
def documents_known(*, documents: Sequence[str]) -> str:
    """`add` passed over documents that the workspace already has. To use newer versions, make another workspace."""
    return (
        f"The workspace already has {counted(len(documents), 'document')}, which will stay as first read: "
        f"{listed(documents)}."
    )


@warning("raters_left_out")
def raters_left_out(*, raters: Sequence[str]) -> str:
    """The export given to `add` has raters who are not in the job. To include them, make another workspace."""
    return f"The answers of {listed(raters)} were left out, because a job's annotators are fixed at init."


@warning("header_guessed")
def header_guessed() -> str:
    """Every document opens with a different row, so the files may have no header. If so, give `--columns`."""
    return (
        "No two documents open with the same row, yet each first row was taken as a header. "
        "If the files have no header, name their columns with --columns."
    )


@warning("running_text")
def running_text(*, documents: Sequence[str]) -> str:
    """Some documents hold running text instead of a table, and are left out. Use `--text` in another workspace."""
    return (
        f"The job leaves out {counted(len(documents), 'document')} with running text instead of a table: "
        f"{listed(documents)}. A workspace made with --text would take such documents."
    )


@warning("versions_unlike")
def versions_unlike(*, documents: Sequence[str]) -> str:
    """The versions of a text share few words. Remove any file that is of another page or holds a model's refusal."""
    return (
        f"In {counted(len(documents), 'document')}, the versions share few words: {listed(documents)}. One version may "
        "be of another page, or be a model's refusal. If you remove that file, its annotator has no vote there."
    )


@warning("positions_unreadable")
def positions_unreadable(*, path: str) -> str:
    """A `.words.json` file cannot be read, so it marks no places on the scan. Run `transcribe` again to replace it."""
    return f"{path} does not hold word positions as `transcribe` writes them, so it marks nothing on the scan."


@warning("symbols_ignored")
def symbols_ignored(*, n_fields: int, example: Sequence[str]) -> str:
    """Texts that differ only in a symbol, such as A+ and A-, count as agreeing. Only `--match normalised` does that."""
    return (
        f"In {counted(n_fields, 'field')}, texts such as {' and '.join(map(quoted, example))} count as agreeing, "
        "because signs and punctuation are ignored. To tell them apart, start again with --match written."
    )


# These warnings are about the weights from `--reliability-from`.


@warning("weights_missing")
def weights_missing(*, annotators: Sequence[str], raters_named: Sequence[str]) -> str:
    """`--reliability-from` does not name some annotators, so their weights are estimated. Check the names' spelling."""
    return (
        f"--reliability-from has no weight for {counted(len(annotators), 'annotator')}, whose weight is estimated "
        f"instead: {listed(annotators)}. It names {listed(raters_named)}."
    )


@warning("weights_equal")
def weights_equal() -> str:
    """`--reliability-from` gives everybody the same weight. Leave it out to have the weights estimated."""
    return (
        "--reliability-from gives everybody the same weight, so all votes count the same. "
        "Without it, the annotators' weights are estimated from these documents."
    )


@warning("weights_unused")
def weights_unused(*, raters: Sequence[str]) -> str:
    """`--reliability-from` names raters who are not in the job. Their weights apply if they join as reviewers."""
    return (
        f"--reliability-from names {counted(len(raters), 'rater')} that this job does not have yet: {listed(raters)}."
    )


# These warnings are about the reviewers.


@warning("not_independent")
def expert_in_both_layers(*, reviewer: str) -> str:
    """The expert is also a juror or an annotator, and so checks their own work. Choose another expert."""
    return f"{quoted(reviewer)} holds roles in both layers, so as the expert they check their own work."


@warning("not_independent")
def juror_on_both_juries(*, reviewer: str) -> str:
    """One person sits on both juries, so their mistakes never reach the expert. Give each jury its own people."""
    return f"{quoted(reviewer)} sits on both juries, so their mistakes never reach the expert."


@warning("not_independent")
def juror_is_annotator(*, reviewer: str) -> str:
    """A juror is also an annotator, and so checks their own work. Choose another juror."""
    return f"{quoted(reviewer)} is both an annotator and a juror, so they check their own work."


@warning("reviewer_absent")
def reviewer_absent(*, reviewers: Sequence[str], workspace: str) -> str:
    """The open cases wait only for people who never decided one. `adjust --remove-reviewer` goes on without them."""
    command = shlex.join(["peerrank", "triangle", "adjust", workspace, "--remove-reviewer", *reviewers])
    return (
        f"The open cases wait for {listed(reviewers)}, who never decided one. To go on without them, run `{command}`."
    )


# These warnings are about the review page and the sheets.


@warning("sources_missing")
def sources_missing(*, folder: str, names: Sequence[str], noun: str) -> str:
    """The `--sources` folder has no file for some documents or items. Add a file named after each."""
    return f"{folder} has no image, PDF or text for {counted(len(names), noun)}: {listed(names)}."


@warning("no_sources")
def no_sources(*, names: Sequence[str], noun: str) -> str:
    """Reviewers have no scan or text to check the candidates against. Name a folder of them with `--sources`."""
    return (
        f"Reviewers will see the candidates but have nothing to read for {counted(len(names), noun)}: {listed(names)}. "
        f"Give --sources a folder with an image, PDF or text named after each {noun}."
    )


@warning("cases_held")
def cases_held() -> str:
    """Cases are open, but none can go to these reviewers. Try `--take-over`, `--skipped` or another reviewer."""
    return (
        "Cases are open, but others hold them (--take-over reassigns those), they were skipped "
        "(--skipped brings those back), or they need another person's opinion."
    )


@warning("answers_repeated")
def answers_repeated(*, n_answers: int) -> str:
    """Some answers on the sheets had already been recorded. They count once, and nothing needs to be done."""
    return f"{counted(n_answers, 'answer')} had already been submitted."


@warning("answers_stale")
def answers_stale(*, n_answers: int, example: str) -> str:
    """`--skip-stale` left out answers whose cases have been answered since, or no longer fit the budget."""
    return f"The submission left out {counted(n_answers, 'stale answer')}, such as {example}."


# These warnings are about the result and its export.


class PairErrors(NamedTuple):
    """The number of errors that two annotators share, and the number that they would share by chance."""

    first: str
    second: str
    errors: float
    expected: float


@warning("shared_errors")
def shared_errors(*, pairs: Sequence[PairErrors]) -> str:
    """Some annotators make the same mistakes, so their agreement proves less. `--audit` measures the error left."""
    phrases = [
        f"{quoted(pair.first)} and {quoted(pair.second)} share {pair.errors:,.0f} errors, "
        f"{format_fixed(pair.errors / pair.expected, 1)} times as many as by chance"
        for pair in pairs[:_MAX_PAIRS_NAMED]
    ]
    if len(pairs) > _MAX_PAIRS_NAMED:
        phrases.append(f"the same holds for {counted(len(pairs) - _MAX_PAIRS_NAMED, 'more pair')}")
    return (
        f"Some annotators make the same mistakes, so their agreement proves less than it seems: {'; '.join(phrases)}."
    )


@warning("audit_surprise")
def audit_surprise(*, found: float, expected: float) -> str:
    """The audit found far more errors than the votes suggest. Check the auditor's corrections in `decisions.csv`."""
    return (
        f"The audit found {percent(found)} of accepted fields wrong, where the votes suggest {percent(expected)}. "
        "Either the annotators make the same mistakes, or the auditor was wrong."
    )


@warning("audit_over_budget")
def audit_over_budget() -> str:
    """The audit uses up the whole budget, so no dispute is shown. Raise `--budget` or lower `--audit`."""
    return "The audit alone is larger than the budget, so no dispute is shown to anybody."


@warning("unusual_answers")
def unusual_answers(*, answers: Sequence[str]) -> str:
    """The final data holds labels, scores or spans unlike any that the annotators gave. Check them for typos."""
    return (
        f"The final data holds {counted(len(answers), 'answer')} unlike any that the annotators gave: "
        f"{listed(dict.fromkeys(answers))}."
    )


@warning("fields_undecided")
def fields_undecided(*, n_fields: int) -> str:
    """No case is open, but some fields are tied or were skipped. Raise the budget, or run `queue --skipped`."""
    return f"Nobody has settled {counted(n_fields, 'field')}, where the vote is tied or a person skipped."


@warning("reviewers_split")
def reviewers_split(*, n_fields: int, has_budget: bool) -> str:
    """The reviewers are evenly divided on some fields, which stay undecided. A further reviewer can settle them."""
    budget_advice = " If the budget is spent, raise it with `adjust --budget`." if has_budget else ""
    return (
        f"The reviewers are evenly divided on {counted(n_fields, 'field')}, which a further person must settle. "
        f"Give `serve` or `queue` a new --reviewer.{budget_advice}"
    )


@warning("target_unchecked")
def target_unchecked(*, audit: int) -> str:
    """The job has a `--target-error` but no audit, so nothing shows whether it is met. Run `adjust --audit N`."""
    return f"Without an audit, nothing shows whether the target is met. To check it, run `adjust --audit {audit}`."


@warning("target_missed")
def target_missed(*, estimated: float, target: float) -> str:
    """No case is open, but the estimated error is above `--target-error`. Further reviewers may bring it down."""
    return f"The estimated error, {percent(estimated)}, exceeds the target, {percent(target)}."


@warning("gold_missing")
def gold_missing(*, documents: Sequence[str]) -> str:
    """The gold lacks some of the job's documents, so the replay does not score those."""
    return f"There is no gold for {counted(len(documents), 'document')}, left unscored: {listed(documents)}."


@warning("gold_unused")
def gold_unused(*, documents: Sequence[str]) -> str:
    """The gold has documents that the job lacks, so the replay does not score those. Check the files' names."""
    return f"The job lacks {counted(len(documents), 'gold document')}, left unscored: {listed(documents)}."


@warning("stale_files")
def stale_files(*, folder: str, files: Sequence[str]) -> str:
    """The export's `final/` folder also holds files from another job. Remove them, or export to an empty folder."""
    return f"{folder} also holds {counted(len(files), 'file')} that this job did not write: {listed(files)}."
