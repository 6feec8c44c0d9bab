"""Warnings about the exports of annotation tools and grading platforms, about PGF, and about matching a roster.

A fact named `question` lets a warning that recurs for several questions be printed once. Where two wordings of one
code say different things about a question, the rarer one calls that fact `name`, so that they are not merged.
"""

import shlex
from collections.abc import Sequence

from peerrank.data.questions import NO_IDENTITY
from peerrank.data.reading import FILE_NAME
from peerrank.notices import warning
from peerrank.wording import counted, listed, printable, quoted

_HOW_TO_NAME_RATERS = {
    "arena": "If a field names the judge, use --rater.",
    "canvas": "Fetch the files with a teacher's token, which shows the assessors.",
    "hotcrp": "Download the reviews as a chair, who may see the reviewers' names.",
    "label-studio": f"If each file is one person's, use --rater {FILE_NAME}.",
    "openreview": "A chair can map each signature to its person with --identities FILE.",
}
_HOW_TO_KEEP_RANKS = (
    "Export the dataset to the Hugging Face Hub from Argilla's page, which keeps the ranks, and save it as JSON Lines."
)


# Who the raters are


@warning("anonymous_raters")
def anonymous_raters(*, platform: str) -> str:
    """The export does not say which judgements come from the same person, so reliabilities and biases are withheld.
    If the platform can name the raters, the warning says how.
    """
    return f"{NO_IDENTITY} {_HOW_TO_NAME_RATERS.get(platform, '')}".strip()


@warning("unnamed_raters")
def unnamed_raters(*, records: int, platform: str) -> str:
    """Some records of an export have no rater, and each counts as a separate rater. Export again with all the names."""
    return (
        f"{counted(records, 'record')} had no rater, so each counts as a rater of its own, "
        f"whose reliability means little. {_HOW_TO_NAME_RATERS[platform]}"
    )


@warning("unnamed_raters")
def unnamed_responses(*, responses: int) -> str:
    """Some responses to a form have no name or email. If a question asks who is answering, name it with `--rater`."""
    return (
        f"No name or email came with {counted(responses, 'response')}. Each counts as a rater of its own, so "
        "anyone who answered twice counts twice. If a question asks who is answering, name it with --rater."
    )


@warning("files_as_raters")
def files_as_raters(*, shared_raters: Sequence[str], rater_field: str) -> str:
    """Several files have the same single rater and cover the same items, so each file was read as a different person.
    Confirm that with `--rater @file`, or name the export's field of raters to keep its ids.
    """
    raters = "no rater" if list(shared_raters) == [""] else f"only rater {listed(shared_raters)}"
    return (
        f"Several files have {raters} and cover the same items, as when each person runs their own copy of the tool. "
        f"Each file was therefore read as one rater. Confirm that with --rater {FILE_NAME}, or keep the ids with "
        f"--rater {rater_field}."
    )


@warning("unknown_aliases")
def unknown_aliases(*, signatures: int, example: str) -> str:
    """Some OpenReview signatures belong to no known person, so each is a separate rater. Add them to `--identities`."""
    return (
        f"No person is known for {counted(signatures, 'signature')} (such as {quoted(example, 200)}), so each "
        "counts as a rater of its own. Add them to --identities."
    )


# What the items are


@warning("items_matched_by_content")
def items_matched_by_content(*, fields: Sequence[str], shared: int, items: int) -> str:
    """The files number their items differently, so items were matched by what the raters saw. To choose the field
    that identifies an item, use `--item`.
    """
    return (
        f"The files number their items differently, so items were matched on {listed(fields)}: {shared:,} of "
        f"{items:,} occur in more than one file. To choose the field, use --item."
    )


@warning("items_matched_by_content")
def items_told_apart(*, field: str) -> str:
    """Different Label Studio tasks share an id, so another field identifies the items. To choose it, use `--item`."""
    return f"Tasks share an id, so items were told apart by {quoted(field)}. To choose the field, use --item."


@warning("shared_item_ids")
def shared_item_ids(*, question: str, items: Sequence[str]) -> str:
    """An id in a Label Studio ranker stands for different content in different tasks. If the ids only number the
    entries of each task, use `--task id`.
    """
    return (
        f"{quoted(question)}: {listed(items)} have different content in different tasks, but each id was read as "
        "one item. If the ids only number the entries within a task, rank each task separately with --task id."
    )


@warning("slots_guessed")
def slots_guessed(*, slots: Sequence[str], pattern: str) -> str:
    """The inputs and answers of an MTurk batch are numbered alike, so each HIT was read as several items. Confirm that
    with `--slots`, or keep each HIT whole with `--item HITId`.
    """
    return (
        f"The inputs and answers are both numbered {listed(slots)}, so each HIT was read as {len(slots)} items. "
        f"Confirm that with --slots '{pattern}', or keep each HIT whole with --item HITId."
    )


@warning("possible_slots")
def possible_slots(*, slots: Sequence[str], pattern: str) -> str:
    """The numbers in an MTurk batch's column names may mean that each HIT holds several items. If so, use `--slots`."""
    return (
        f"The inputs and answers are both numbered {listed(slots)}. "
        f"If each HIT holds several items, use --slots '{pattern}'."
    )


@warning("sides_guessed")
def sides_guessed(*, question: str, left: str, right: str) -> str:
    """The two sides of a pairwise question were guessed from the names of the fields. Check the labelling
    configuration, and confirm them with `--sides`.
    """
    return (
        f"{quoted(question)}: the export does not say what was shown on each side. {quoted(left)} was taken as left "
        f"and {quoted(right)} as right. Check the labelling configuration, and confirm with --sides {left},{right}."
    )


@warning("sides_unknown")
def sides_unknown(*, question: str, fields: Sequence[str]) -> str:
    """A pairwise question was left out, because the export does not say what it compares. Name the two fields with
    `--sides`.
    """
    return (
        f"{quoted(question)} compares two things, but the export does not say which. Name the left and right one "
        f"with --sides LEFT,RIGHT. The fields are {listed(fields, 20)}."
    )


@warning("authors_unknown")
def group_authors_unknown(*, submissions: int) -> str:
    """Canvas does not name some members of groups, so they get no grade. Give a `--roster` that has the groups."""
    return (
        f"The list of peer reviews does not name the authors of {counted(submissions, 'submission')} in groups. "
        "For them to get their group's grade, give a --roster that has the groups."
    )


@warning("authors_unknown")
def review_list_missing() -> str:
    """A Canvas rubric was read alone. Give the list of peer reviews with it, which names the authors."""
    return "Without the list of peer reviews, authors are unknown and missing reviews are not counted."


@warning("unranked_items")
def unranked_items(*, file: str, items: Sequence[str]) -> str:
    """Some alternatives of a PrefLib file are on no ballot. `--unranked last` puts them at the bottom of each."""
    return (
        f"{file}: nobody ranked {listed(items)}. To put unlisted items at the bottom of each ballot, "
        "use --unranked last."
    )


# What the questions are


@warning("questions_guessed")
def answers_never_differ(*, fields: Sequence[str]) -> str:
    """A field of a flat Label Studio export looks like an answer, but no two raters differ on it. If it is the task's
    data, name the real questions with `--value`.
    """
    return (
        f"No two raters of a task ever differ on {listed(fields)}. If that came with the tasks' data and is not an "
        "answer, name the real questions with --value."
    )


@warning("questions_guessed")
def answer_fields_guessed(*, fields: Sequence[str]) -> str:
    """A flat Label Studio export does not mark its answers, so they were guessed. `--value` names the right fields."""
    return (
        f"A flat export does not mark its answers. To judge by their values, they are in {listed(fields)}. If "
        "that includes the tasks' data, name the real questions with --value."
    )


@warning("reviews_guessed")
def reviews_guessed(*, usual_type: str, note_type: str) -> str:
    """An OpenReview venue has no `Official_Review` notes, so another type was read. Check that it holds the reviews."""
    return f"There are no {usual_type} notes, so those of type {quoted(note_type)} were read as the reviews."


@warning("kind_guessed")
def lists_read_as_rankings(*, question: str) -> str:
    """Argilla's lists of options were read as rankings. If they are sets of labels, use `--value` and `--kind sets`."""
    return (
        f"{quoted(question)} was read as rankings, because every answer holds the same options in a different order. "
        "Without the dataset's settings, sets look the same. If these are sets, pick the question with --value and "
        "use --kind sets."
    )


@warning("kind_guessed")
def numbers_read_as_sets(*, question: str, example: str) -> str:
    """Toloka's numbers joined by commas were read as sets. If the comma is a decimal mark, use `--decimal ,`."""
    return f"{quoted(question)} was read as sets. If {quoted(example)} is one number, use --decimal ,"


@warning("order_guessed")
def letters_read_as_scores(*, question: str, worst: str, best: str, levels: int) -> str:
    """HotCRP's letters were read as scores, with A or X as the best. `--order` gives another scale or direction."""
    return (
        f"{quoted(question)} is in letters, which were read from {worst} = 1 up to {best} = {levels}. For another "
        "scale or direction, list the letters from worst to best with --order."
    )


@warning("order_unknown")
def order_unknown(*, question: str, words: Sequence[str]) -> str:
    """A form's question is answered in words, which were read as labels. To read them as a scale, list them from worst
    to best with `--order`.
    """
    return (
        f"{quoted(question)} is answered in words ({listed(words, 7)}), whose order the export does not "
        "give. To treat them as a scale, list them from worst to best with --order."
    )


# What was not read


@warning("files_not_read")
def files_without_rankings(*, files: Sequence[str]) -> str:
    """Some files of a PrefLib data set are not of type soc, soi, toc or toi, and were skipped."""
    return f"{listed(files)} hold no rankings, and were not read."


@warning("columns_not_read")
def added_columns_ignored(*, columns: Sequence[str]) -> str:
    """Columns such as a weight or a gold answer were added to an export, and have no effect there. To use them, read
    the file with `--format table`.
    """
    return f"Only the platform's own columns were read, so {listed(columns)} had no effect."


@warning("columns_not_read")
def columns_outside_grids(*, columns: Sequence[str]) -> str:
    """Some columns of a Microsoft form belong to no grid, and were skipped. Check that none of them is a grid's row."""
    return f"These columns share their answers with no grid and were not read: {listed(columns, 10)}."


@warning("results_not_read")
def question_not_comparable(*, question: str, answer_types: Sequence[str]) -> str:
    """A question was left out, because its answers, such as polygons on an image, cannot be compared."""
    return f"{quoted(question)} was left out, because its answers ({', '.join(answer_types)}) cannot be compared."


@warning("bad_region")
def bad_region(*, question: str, problem: str) -> str:
    """A question of boxes or segments was left out, because one of them is faulty. `agree` stops at it."""
    return f"{quoted(question)} was left out. {problem}"


@warning("results_not_read")
def answers_not_comparable(*, name: str, answers: int, answer_types: Sequence[str]) -> str:
    """A few answers to a question are of another kind than the rest, and were left out."""
    return (
        f"{quoted(name)}: {counted(answers, 'answer')} of another kind than the rest ({', '.join(answer_types)}) "
        "had to be left out."
    )


@warning("results_not_read")
def relations_not_read(*, relations: int) -> str:
    """Prodigy's relations between spans cannot be compared, and were left out."""
    return f"{counted(relations, 'relation')} had to be left out, because relations cannot be compared."


@warning("results_not_read")
def unknown_winners(*, battles: int, first_error: str) -> str:
    """A few battles have a winner that is neither side nor a tie, and were left out. Correct them to have them read."""
    return f"{counted(battles, 'battle')} had to be left out. The first is in {first_error}"


@warning("ranks_lost")
def ranks_lost(*, question: str, may_be_sets: bool) -> str:
    """A ranking question was left out, because Argilla's client dropped its ranks. Export the dataset to the Hugging
    Face Hub from Argilla's page instead.
    """
    text = (
        f"The ranks of {quoted(question)} are lost. Every answer lists the options in the same order, which is what "
        f"Argilla's client exports whatever the raters chose. {_HOW_TO_KEEP_RANKS}"
    )
    if may_be_sets:
        text += " If the answers are sets of labels instead, pick the question with --value and use --kind sets."
    return text


@warning("ranks_lost")
def ranks_probably_lost(*, name: str, in_one_order: int, answers: int) -> str:
    """Most answers to an Argilla ranking have one order, so their ranks may be lost. They were read as they stand."""
    return (
        f"{quoted(name)}: {in_one_order:,} of {answers:,} answers list the options in the same order. Answers given "
        f"on Argilla's page are exported in that way whatever the rater chose. {_HOW_TO_KEEP_RANKS}"
    )


@warning("repeated_judgements")
def responses_replaced(*, responses: int, raters: Sequence[str]) -> str:
    """Some people answered a form more than once, and only their last response counts. `--duplicates` changes that."""
    return (
        f"{counted(responses, 'response')} had to be left out, because the same person answered again later "
        f"({listed(raters)}). See --duplicates."
    )


@warning("gold_unusable")
def export_gold_unusable(*, question: str, problem: str) -> str:
    """An export's known answers for some items conflict or cannot be read. Give the right ones with `--gold`."""
    return f"{quoted(question)}: {problem} Settle them with --gold."


# Answers that were read, but may not mean what they seem to


@warning("empty_answers")
def empty_brat_files(*, documents: Sequence[str]) -> str:
    """An empty brat file was read as the answer "no spans". If nobody read those documents, use `--empty missing`."""
    return (
        f"{counted(len(documents), 'empty .ann file')} ({listed(documents)}) counted as 'no spans'. If those "
        "documents were never read, use --empty missing."
    )


@warning("empty_answers")
def empty_doccano_lists(*, lists: int) -> str:
    """An empty list from doccano was read as "not seen". If it means "none apply", use `--empty none`."""
    return (
        f"doccano writes an empty list both for 'not seen' and for 'none apply'. {counted(lists, 'such list')} "
        "counted as not seen. If every member saw every item in their file, use --empty none."
    )


@warning("empty_answers")
def single_bucket(*, question: str, bucket: str) -> str:
    """A Label Studio ranker has one bucket, so the raters cannot disagree. Use `--empty none` to count what they left
    outside it, or `--kind rankings` to read its order.
    """
    return (
        f"{quoted(question)} has only the bucket {quoted(bucket)}, so the raters cannot disagree. To count what they "
        "left outside it as an answer, use --empty none. If the order within it matters, use --kind rankings."
    )


@warning("untouched_rankings")
def untouched_rankings(*, question: str, rankings: Sequence[str]) -> str:
    """Some rankings keep the order that was shown, so their raters may have moved nothing. They were read; remove any
    that you know were not meant.
    """
    return (
        f"{quoted(question)}: {counted(len(rankings), 'ranking')} kept the order shown ({listed(rankings)}) and may "
        "have been submitted untouched. All were read."
    )


@warning("status_unknown")
def status_unknown() -> str:
    """This Argilla export does not mark drafts and discarded answers, so they were read. Export with
    `records.to_list(flatten=True)` to leave them out.
    """
    return (
        "This form of Argilla export has no status for each response, so drafts and discarded answers "
        "count as submitted. To leave them out, export with records.to_list(flatten=True)."
    )


@warning("rejected_in_review")
def rejected_in_review(*, file: str, annotations: int) -> str:
    """Annotations that a Label Studio reviewer rejected were read. Remove them from the export to leave them out."""
    return f"{file}: a reviewer rejected {counted(annotations, 'annotation')}. They were read like the rest."


@warning("rejections_pending")
def rejections_pending(*, assignments: int) -> str:
    """Some MTurk assignments are marked for rejection but not yet rejected. Delete their rows to leave them out."""
    return (
        f"The column 'Reject' is filled for {counted(assignments, 'assignment')} whose status is not Rejected. "
        "They were read. Delete those rows to leave them out."
    )


@warning("not_blind")
def not_blind(*, battles: int, prompts: Sequence[str]) -> str:
    """The judge could see the models' names in some battles. For a blind comparison, remove the battles in which
    `anony` is false.
    """
    examples = f" ({listed(prompts)})" if prompts else ""
    return (
        f"The judge could see the models' names in {counted(battles, 'battle')}{examples}. "
        "They were kept. For a blind comparison, remove the battles in which 'anony' is false."
    )


@warning("overrides_as_gold")
def overrides_as_gold(*, submissions: Sequence[str]) -> str:
    """A teacher's overrides in Moodle count as staff grades, which move the other grades too. Check that none of them
    is a penalty or a bonus.
    """
    return (
        f"A teacher overrode the grade of {counted(len(submissions), 'submission')} ({listed(submissions)}). "
        "Overrides count as staff grades, which move the other grades too. Check that none is a penalty or a bonus."
    )


@warning("self_assessments")
def self_assessments(*, assessments: Sequence[str]) -> str:
    """Some students assessed their own work in a Moodle workshop. `grade` leaves those assessments out."""
    return f"The grades include {counted(len(assessments), 'self-assessment')} ({listed(assessments)})."


def _gold_from(raters: Sequence[str]) -> str:
    return shlex.join(word for rater in raters[:5] for word in ("--gold-from", printable(rater)))


@warning("weights_not_used")
def moodle_weights_not_used(*, reviewers: Sequence[str]) -> str:
    """Moodle gives some reviewers extra weight, which is not applied. If they are teachers, name them with
    `--gold-from`.
    """
    return (
        f"Moodle gives extra weight to {counted(len(reviewers), 'reviewer')} ({listed(reviewers)}), as it often does "
        f"to teachers. They were read like any other. To anchor the grades on theirs, give {_gold_from(reviewers)}."
    )


@warning("teachers_among_raters")
def teachers_among_raters(*, teachers: Sequence[str]) -> str:
    """Some of a Moodle workshop's reviewers are teachers. `--gold-from` makes their assessments staff grades."""
    return (
        f"The reviewers include {counted(len(teachers), 'teacher')} ({listed(teachers)}), whose assessments were read "
        f"like any other. To anchor the grades on theirs, give {_gold_from(teachers)}."
    )


@warning("only_comments")
def moodle_only_comments(*, workshops: Sequence[str], assessments: int, is_stated: bool) -> str:
    """A Moodle workshop asks only for comments. The full marks that Moodle stores for them are not read as scores."""
    where = f" in {listed(workshops)}" if workshops else ""
    if is_stated:
        cause = "The grading strategy is 'Comments', under which Moodle stores full marks for everyone."
    else:
        cause = "All have full marks, which is what Moodle stores when a workshop asks only for comments."
    return f"No scores were read from {counted(assessments, 'assessment')}{where}. {cause}"


@warning("maximum_unknown")
def moodle_maximum_unknown() -> str:
    """Moodle's grades report does not say what the workshop's grades are out of, so they were read as points. Give
    `--scale`.
    """
    return (
        "The grades report does not say what the grades are out of, so they were read as points. Give the workshop's "
        "'Grade for submission', as in --scale 0,80."
    )


@warning("part_of_class")
def moodle_part_of_class(*, file: str, gap: str) -> str:
    """Moodle's files may hold only a part of the class. Give the workshop's grades report, for all participants."""
    return f"{file} may hold only a part of the class. {gap}"


@warning("part_of_class")
def moodle_groups_only(*, groups: Sequence[str]) -> str:
    """Moodle's files may hold only a part of the class. Give the workshop's grades report, for all participants."""
    return f"The report was saved for {listed(groups)}. Any student outside that is missing from it."


@warning("authors_not_listed")
def moodle_unlisted_authors(*, authors: Sequence[str]) -> str:
    """Moodle's grades report has no row for some people whose work was assessed. They have left the course, or the
    report is of one group.
    """
    return (
        f"The grades report has no row for {counted(len(authors), 'author')} ({listed(authors)}), so their work may "
        "lack some of its assessments. If they have not left the course, get the report for all groups."
    )


@warning("forms_not_read")
def moodle_forms_not_read(*, files: Sequence[str]) -> str:
    """Moodle's reply with an assessment form does not say which assessment it is of. Add `assessmentid` to it."""
    return (
        f"The marks in {counted(len(files), 'assessment form')} ({listed(files)}) were not read, since Moodle's reply "
        'does not say whose they are. Add the number that you requested to each reply, as in "assessmentid": 12.'
    )


@warning("scores_contradict_ranks")
def scores_contradict_ranks(*, file: str, line: int, lines: int) -> str:
    """A PGF line gives an item a better score than one ranked above it. If low scores are good, use
    `--lower-is-better`.
    """
    return (
        f"{file}, line {line}: an item has a better score than one ranked above it ({counted(lines, 'such line')}). "
        "If low scores are good, give --lower-is-better."
    )


@warning("scores_missing")
def scores_missing(*, file: str, line: int, items: int) -> str:
    """Only some items of a PGF file have scores. Methods that use scores leave the others out."""
    return (
        f"{file}, line {line}: an item has no score ({counted(items, 'such item')}). "
        "Methods that use scores leave them out."
    )


# The offsets of spans


@warning("span_mismatch")
def brat_span_mismatch(*, spans: int, documents: Sequence[str]) -> str:
    """Some brat spans quote other text than their offsets point to. Check that the texts were not edited or saved with
    other line ends.
    """
    return (
        f"{counted(spans, 'span')} did not match the text at the stated offsets (in {listed(documents)}). "
        "The text may have been edited or had its line ends changed."
    )


@warning("span_mismatch")
def label_studio_span_mismatch(*, spans: int, items: Sequence[str]) -> str:
    """Some Label Studio spans quote other text than their offsets point to. The offsets were kept, so check them."""
    return (
        f"{counted(spans, 'span')} did not match the text at the stated offsets, counted as code points or as "
        f"UTF-16 units (items {listed(items)}). The offsets were kept as stated, so check them."
    )


@warning("offsets_unchecked")
def offsets_unchecked(*, documents: Sequence[str]) -> str:
    """Some brat documents have no `.txt` file, so their offsets were not checked. Put each beside its `.ann` file."""
    return f"No .txt file was found for {listed(documents)}, so the offsets were not checked."


@warning("offsets_shifted")
def offsets_shifted(*, items: Sequence[str]) -> str:
    """doccano may count an emoji as two characters, which shifts the spans after it. Agreement is still valid, but
    check the offsets before you use the spans elsewhere.
    """
    return (
        f"Some texts ({listed(items)}) hold emoji or other characters that doccano may count as two. "
        "Raters remain comparable with each other, but offsets after such a character may be shifted."
    )


# Matching an export to a roster


@warning("roster_mismatch")
def few_ids_on_roster(*, roster: str, column: str, matched: int, export_ids: int, students: int) -> str:
    """Few of the export's numeric ids are on the roster, so they may match by chance and give students each other's
    grades. If the roster's column is right, confirm it with `--student`.
    """
    return (
        f"{roster}: only {matched:,} of the export's {export_ids:,} ids are among the {students:,} in "
        f"{quoted(column)}, so they may be another system's numbers that overlap by chance. Students could get each "
        f"other's grades. If {quoted(column)} is right, confirm it with --student {shlex.quote(column)}."
    )
