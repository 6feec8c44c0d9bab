"""The warnings about plain tables: files given twice, sheets, the reading that was chosen, and the values in it."""

from collections.abc import Sequence

from peerrank.data.reading import FILE_NAME, SHEET_NAME
from peerrank.io.advice import as_flags
from peerrank.notices import warning
from peerrank.options import ColumnRef
from peerrank.wording import counted, listed, quoted

# Files and sheets


@warning("file_without_rows")
def file_without_rows(*, file: str) -> str:
    """One of several files has a header and no rows. If it is a rater's, that rater is in no result."""
    return (
        f"{file} has nothing below its header. If it is a rater's, that rater is in no result. A rater who looked for "
        "regions and found none needs a row with blank coordinates for each item."
    )


@warning("repeated_file")
def repeated_path(*, file: str) -> str:
    """The same file was given more than once. It was read once, so there is nothing to do."""
    return f"{file} was given more than once, and was read once."


@warning("repeated_file")
def copied_file(*, file: str, original: str) -> str:
    """A file has the same contents as another, so it was taken for a copy and left out."""
    return f"{file} is a copy of {original}, and was read once."


@warning("identical_files")
def identical_files(*, file: str, original: str) -> str:
    """Two files that stand for different raters or tasks have the same contents. Both count, so remove any copy."""
    return f"{file} and {original} are identical, and both count. If one is a copy, remove it."


@warning("shared_item_ids")
def shared_item_ids(*, count: int) -> str:
    """Several files use the same item ids, which were taken for the same items. If the files are different
    assignments, give `--task @file`.
    """
    return (
        f"The files have {counted(count, 'item id')} in common, and each id was read as one item. "
        f"If each file is a separate task, give --task {FILE_NAME}."
    )


@warning("sheets_not_read")
def sheets_not_read(*, file: str, read: Sequence[str], unread: Sequence[str], may_be_tasks: bool) -> str:
    """Only some sheets of a workbook were read. Choose another with `--sheet`, or read all that have the same
    columns with `--task @sheet`.
    """
    as_tasks = f", and --task {SHEET_NAME} reads each as a task" if may_be_tasks else ""
    return f"{file}: read sheet {listed(read)}, not {listed(unread)}. --sheet chooses another{as_tasks}."


@warning("hidden_sheet")
def hidden_sheet(*, file: str, sheet: str) -> str:
    """The workbook has no visible table, so a hidden sheet was read. Check that it is the one you meant."""
    return f"{file}: sheet {quoted(sheet)} was read although it is hidden."


@warning("option_ignored")
def option_is_for_plain_tables(*, option: str, format_name: str) -> str:
    """An option for plain tables has no effect on a platform's export. `--format table` reads it as a plain table."""
    return (
        f"--{option} applies only to plain tables, and this input was read as {format_name}. "
        "To read it as a plain table, give --format table."
    )


# Choices that rest on convention


@warning("no_header")
def first_row_read_as_data(*, file: str) -> str:
    """The first row of a table looks like data, so it was not taken for a header. If it is one, give `--header 1`."""
    return (
        f"{file}: the first row looks like the others, so it was read as data. "
        "If it names the columns, give --header 1."
    )


@warning("layout_guessed")
def columns_read_as_raters(*, file: str, columns: Sequence[str], may_be_items: bool) -> str:
    """No name says whether the columns are raters or items, and they were read as raters. If they are items, give
    `--layout item-columns`.
    """
    advice = " If they are items, give --layout item-columns." if may_be_items else ""
    return f"{file}: the columns {listed(columns)} were read as raters.{advice}"


@warning("anonymous_raters")
def no_rater_column(*, file: str) -> str:
    """No column of a table was found to name the raters, so they are anonymous. If one does, give it to `--rater`."""
    return f"{file} has no column of raters, so they are anonymous. If it has one, give --rater."


@warning("read_as_ranks")
def scores_read_as_ranks(*, question: str) -> str:
    """Each rater's numbers run 1, 2, 3 and so on, so they were read as ranks, with 1 best. If they are scores, give
    `--kind scores`.
    """
    return (
        f"{quoted(question)}: each rater's numbers run 1, 2, 3, so they were read as ranks, with 1 best. "
        "If the highest is best, give --kind scores."
    )


@warning("loser_named")
def loser_named(*, column: str) -> str:
    """A column's name says that it holds the loser of each pair, so the other item was taken to have won."""
    return f"{quoted(column)} was read as naming the loser of each pair."


# Unused columns that could change the result


@warning("columns_not_used")
def columns_not_used(*, file: str, columns: Sequence[str], all_values: Sequence[ColumnRef]) -> str:
    """Some columns that may hold judgements were not read. To read them, name them with `--value`.

    `all_values` is what `--value` would have to name, and is empty if that option would not help.
    """
    advice = f" To read them too, give {as_flags({'value': all_values})}." if all_values else ""
    return f"{file}: {listed(columns)} may hold judgements, but went unused.{advice}"


@warning("regions_without_rows")
def regions_without_rows(*, question: str, count: int, rater: str, item: str) -> str:
    """In a table of boxes or segments, a rater with no row for an item was taken not to have seen it. If they saw it
    and found nothing, add a row with blank coordinates. Otherwise `--empty missing` confirms the reading.
    """
    return (
        f"{quoted(question)}: in {counted(count, 'case')} a rater has no row for an item, such as {quoted(rater)} for "
        f"{quoted(item)}, and is taken not to have seen it. If they saw it and found nothing, agreement is overstated: "
        "add a row with blank coordinates. If they did not see it, --empty missing says so."
    )


@warning("regions_pooled")
def regions_pooled(*, question: str, count: int, rater: str, item: str) -> str:
    """A rater's boxes or segments on one item were made over an hour apart, and were read as one answer. If the later
    ones were redrawn, delete the earlier rows.
    """
    return (
        f"{quoted(question)}: in {counted(count, 'case')} a rater's rows for one item are over an hour apart, such as "
        f"those of {quoted(rater)} for {quoted(item)}. They are read as one answer. If the regions were redrawn, each "
        "counts twice: delete the earlier rows."
    )


@warning("full_marks_vary")
def full_marks_vary(*, file: str, column: str) -> str:
    """The full marks differ between rows, and the scores were not rescaled. To compare them, put them on one scale."""
    return f"{file}: {quoted(column)} varies between rows, but the scores were not converted to shares of it."


@warning("rows_not_filtered")
def rows_not_filtered(*, file: str, column: str) -> str:
    """A column seems to mark some rows as excluded or invalid, but every row counts. Delete those that should not."""
    return f"{file}: {quoted(column)} may mark rows to leave out, but every row counts. Delete any that should not."


@warning("possible_tasks")
def possible_tasks(*, file: str, column: str, reference: ColumnRef) -> str:
    """An unused column names occasions, such as weeks. If each has separate work, give the column to `--task`."""
    return (
        f"{file}: {quoted(column)} was not used, so rows with the same item id count as one item. "
        f"If each of its values is separate work, give {as_flags({'task': reference})}."
    )


@warning("possible_weights")
def possible_weights(*, file: str, column: str, reference: ColumnRef) -> str:
    """An unused column is named like a count. If it says how often each row counts, give it to `--weight`."""
    return (
        f"{file}: {quoted(column)} was not used, so each row counts once. "
        f"If it says how often a row counts, give {as_flags({'weight': reference})}."
    )


@warning("possible_questions")
def possible_questions(*, file: str, column: str, reference: ColumnRef) -> str:
    """An unused column may say what each pair was compared on. To rank each criterion apart, give it to
    `--question`.
    """
    return (
        f"{file}: {quoted(column)} was not used, so all pairs are pooled. "
        f"If it says what was asked, give {as_flags({'question': reference})}."
    )


# Ids and values


@warning("totals_as_ids")
def totals_as_ids(*, role: str, ids: Sequence[str]) -> str:
    """A rater or an item has a name such as `Total` or `Average`. If its rows only sum up others, delete them."""
    return f"Read as {role}s: {listed(ids)}. If such rows hold no judgements, delete them."


@warning("blank_ids")
def blank_ids(*, place: str, role: str, count: int) -> str:
    """Some judgements have no rater, item or task, and were left out. Fill in the blank cells to have them count."""
    return f"{place}: the {role} is blank. {counted(count, 'judgement')} with no {role} had to be left out."


@warning("rank_zero")
def rank_zero(*, raters: int) -> str:
    """Some rankings have a rank of 0, which was read as the best. If 0 means "not ranked", give `--missing 0`."""
    return (
        f"Rank 0 was read as better than rank 1, for {counted(raters, 'rater')}. "
        "If it means not ranked, give --missing 0."
    )


@warning("missing_as_label")
def missing_as_label(*, labels: Sequence[str], all_missing: Sequence[str]) -> str:
    """A word such as `NA` was kept as a category. If it means that there is no answer, give it to `--missing`."""
    return f"{listed(labels)} was read as a label. If it means no answer, give {as_flags({'missing': all_missing})}."


@warning("label_as_missing")
def label_as_missing(*, labels: Sequence[str]) -> str:
    """A word such as `null` was read as no answer. To keep it as a category, give `--missing ''`."""
    return f"{listed(labels)} was read as no answer. To keep it as a label, give --missing ''."


@warning("gold_unusable")
def gold_for_several_questions() -> str:
    """A table has several questions but one column of known answers, which was not used. Choose the question that
    it answers with `--value`.
    """
    return "The column of known answers is not used, as there are several questions. Choose one with --value."


@warning("gold_unusable")
def gold_unreadable(*, items: Sequence[str]) -> str:
    """The known answers of some items differ between rows or cannot be read, and were not used. Correct those cells."""
    return (
        f"The known answer of {counted(len(items), 'item')} differs between rows or cannot be read, "
        f"and is not used: {listed(items)}."
    )
