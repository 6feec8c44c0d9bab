"""The warnings about opening files, about options that do not fit, and about the files beside the judgements."""

import math
from collections.abc import Sequence

from peerrank.notices import warning
from peerrank.wording import counted, listed, quoted

# Opening a file


@warning("files_not_read")
def files_not_read(*, container: str, files: Sequence[str]) -> str:
    """Some files in a folder or archive did not look like judgements, and were not read. If one does hold
    judgements, give it by its own path.
    """
    return f"{container}: {listed(files)} did not look like judgements, and were not read."


@warning("cells_without_value")
def cells_without_value(*, file: str, cells: Sequence[str]) -> str:
    """Some cells of a workbook hold an error or a formula that was never calculated, and count as blank. Open the
    workbook, correct those cells, and save it again.
    """
    return (
        f"{file}: the cells {listed(cells)} hold an error or a formula that was never calculated. They count as blank."
    )


@warning("stray_cells")
def stray_cells(*, file: str, cells: Sequence[str]) -> str:
    """A few cells of a workbook lie far from its table, and were not read. If they belong to the table, move them."""
    return f"{file}: the cells {listed(cells)} lie far from the table, and were not read."


@warning("labelled_codes")
def labelled_codes(*, file: str, columns: Sequence[str], labels: Sequence[tuple[str, str]]) -> str:
    """Columns with value labels were read as their numeric codes, because they are declared ordinal or some codes have
    no label. Give `--missing` for a code that means no answer, and `--kind labels` if the codes have no order.
    """
    meanings = listed((f"{code} = {label}" for code, label in labels), 12)
    return (
        f"{file}: the codes of {listed(columns)} were read, not their labels ({meanings}). "
        "If a code means no answer, give it to --missing. If the codes have no order, give --kind labels."
    )


@warning("nested_column")
def nested_column(*, file: str, column: str) -> str:
    """A column of an R data frame holds a table or other objects, and was not read. If it holds judgements, make
    plain columns of it in R.
    """
    return f"{file}: the column {quoted(column)} holds a table or objects, and was not read."


# Options and conversion


@warning("option_ignored")
def no_scores_for_option(*, option: str) -> str:
    """`--scale` or `--lower-is-better` was given, but the input has no scores, so the option had no effect."""
    return f"{option} does not apply, as there are no scores. Ranks always count from the best."


@warning("option_ignored")
def kind_does_not_fit(*, kind: str, questions: Sequence[str]) -> str:
    """Some questions cannot be read as the `--kind` that was given, so they were read as they would be without it."""
    return f"--kind {kind} does not fit {listed(questions)}, so it was applied only to the other questions."


_UNRECORDED = {
    "lower_is_better": "that low scores are good (give --lower-is-better)",
    "scale": "the scale (give --scale)",
    "words": "the words that the scores stand for",
    "gold": "the known answers (give --gold)",
    "anonymous": "that the raters are anonymous (ignore their reliabilities)",
    "authors": "the authors",
}


@warning("not_recorded")
def not_recorded(*, lost: Sequence[str]) -> str:
    """The file that `convert` wrote cannot hold something that affects results, such as the scale. Give the option
    that the warning names when you use the new file.
    """
    return f"The new file does not record {'; '.join(_UNRECORDED[name] for name in lost)}."


# Known answers and weights


@warning("no_gold")
def no_gold(*, file: str, question: str) -> str:
    """The file given as `--gold` has no known answers to a question. If it should have, name its column after the
    question.
    """
    return f"{file} has no known answers to {quoted(question)}."


@warning("gold_unmatched")
def gold_unmatched(*, file: str, items: Sequence[str]) -> str:
    """The file given as `--gold` names items that nobody judged, so their answers were not used. Check the spelling of
    their ids and tasks.
    """
    return f"{file}: nobody judged {counted(len(items), 'item')} in it: {listed(items)}."


@warning("weights_missing")
def weights_missing(*, raters: Sequence[str]) -> str:
    """`--reliability-from` has no weight for some raters, so each was taken as a typical rater. If they were in the
    earlier run, check the spelling of their ids.
    """
    return f"--reliability-from lacks {counted(len(raters), 'rater')}, taken as typical: {listed(raters)}."


@warning("weights_unmatched")
def weights_unmatched(*, raters: Sequence[str]) -> str:
    """`--reliability-from` names raters who are not in this input, so their weights were not used. If they should be
    in it, check the spelling of their ids.
    """
    return f"--reliability-from names {counted(len(raters), 'rater')} not found here: {listed(raters)}."


# Rosters and other lists


@warning("no_header")
def list_without_header(*, file: str, first_line: str, entry: str) -> str:
    """A list of students or items seems to have no header, so its first line was taken as an entry. If that line is a
    heading, change it to `id`.
    """
    return f"{file} seems to have no header, so {quoted(first_line)} is taken as {entry}."


@warning("possible_groups")
def possible_groups(*, file: str, column: str) -> str:
    """The roster was read as having no groups, but a column's name suggests that it holds them. If it does, name it
    with `--group`.
    """
    return f"{file} was read as having no groups. If {quoted(column)} holds them, give --group."


@warning("roster_rows_dropped")
def roster_rows_dropped(*, file: str, count: int, reason: str) -> str:
    """Rows of the roster were left out because they repeat another row or stand for no student, as Canvas's test
    student does. Check that the number is what you expect.
    """
    return f"{file}: left out {counted(count, 'row')} ({reason})."


# Sheets that people filled in


@warning("cases_blank")
def cases_blank(*, file: str, count: int) -> str:
    """Some cases on a filled-in sheet have no answer. To have them count, answer them and give the sheet again."""
    return f"{file}: no answer was given for {counted(count, 'case')}."


@warning("rows_repeated")
def rows_repeated(*, file: str, count: int) -> str:
    """Some rows of a filled-in sheet repeat an earlier row's case and answers. Each such case was counted once."""
    return f"{file}: {counted(count, 'repeated row')} counted once."


@warning("sheet_numbered")
def sheet_numbered(*, sheet: str, new_sheet: str) -> str:
    """A sheet in the output folder was an input of this run, so it stays. Hand out the new, numbered sheet."""
    return f"{sheet} was an input, and stays as it is. The new sheet is {new_sheet}."


@warning("grades_changed")
def grades_changed(*, count: int, names: Sequence[str], largest: float) -> str:
    """The `--out` folder held grades from an earlier run, and this run changed some. `changes.csv` lists them all."""
    by_how_much = "" if math.isnan(largest) else f", by up to {largest:g}"
    return (
        f"This run changed {counted(count, 'grade')} already in the folder{by_how_much}: those of {listed(names)}. "
        "changes.csv has each as it was."
    )
