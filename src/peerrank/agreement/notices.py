"""The wording of every warning of `agree`. `checks` and the stages of `api` decide when each is given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from peerrank.data.numbers import number_text
from peerrank.data.questions import NO_IDENTITY
from peerrank.notices import warning
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import counted, listed, quoted

MAX_EXAMPLES = 5
"""The most scores, items or models that a warning lists."""


class StrayScore(NamedTuple):
    """An item with a stray score. `task` is None if there is only one task."""

    item: str
    task: str | None
    scores: list[float]
    """The item's other scores or, if the stray one cannot be singled out, all of them."""
    stray: float | None = None
    rater: str | None = None


# The choice of questions.


def advice_on_comparisons(has_sides: bool) -> str:
    """Return what to do with pairs and overlapping lists. Only pairs with a left and a right side can be labels."""
    advice = (
        "Agreement needs one answer from a rater on an item, which pairs do not give, nor do lists in which a rater "
        "meets an item again. Use `peerrank grade` for them."
    )
    if has_sides:
        advice += " To measure how far raters of the same pair agree on its winner, give --kind labels."
    return advice


@warning("question_left_out")
def comparisons_left_out(*, questions: Sequence[str], has_sides: bool) -> str:
    """A question of pairs, or of lists that overlap, was not measured. Use `peerrank grade` for it."""
    return f"Left out {listed(questions)}. {advice_on_comparisons(has_sides)}"


@warning("question_left_out")
def review_questions_left_out(*, questions: Sequence[str]) -> str:
    """A question about the review, such as the reviewer's expertise, was not measured. Name it with `--value`."""
    return f"Left out {listed(questions)}, which is not about the items. To report on it, name it with --value."


@warning("question_left_out")
def model_questions_left_out(*, questions: Sequence[str]) -> str:
    """A question that only models answered was not measured, since there are no people to test them against."""
    return f"Left out {listed(questions)}, which only the models answered."


@warning("not_for_regions")
def not_for_regions(*, question: str, flag: str) -> str:
    """`--gold` or `--model-raters` was applied to the other questions, but not to one of boxes or segments. That one
    was still measured, among the people alone.
    """
    return f"{flag} does not apply to the boxes or segments of {quoted(question)}, so it has only the people's figures."


@warning("partial_rankings")
def partial_rankings(*, question: str) -> str:
    """The raters ranked different items, so the figures for agreement are too low. Use `peerrank grade`."""
    return (
        f"{quoted(question)}: not every list ranks every item. An item's rank depends on the others in its list, so "
        "even raters who fully agree give it different ranks. `peerrank grade` allows for that."
    )


@warning("repeated_judgements")
def repeated_scores(*, question: str) -> str:
    """A rater scored an item more than once, and `agree` used the mean of those scores."""
    return f"{quoted(question)}: a rater's repeated scores on an item were averaged."


# The design.


@warning("one_rater")
def one_rater(*, question: str) -> str:
    """A question has only one rater, so agreement cannot be measured. Check `--rater`, or give a file for each."""
    return (
        f"{quoted(question)} has only one rater, so 0 items were rated twice. Check --rater, or give a file for each "
        "rater."
    )


@warning("one_item")
def one_item(*, question: str, item: str) -> str:
    """All the judgements are of a single item. Check that `--item` names the column of the items' ids."""
    return f"{quoted(question)} has a single item, {quoted(item)}. Check that --item names the items' ids."


@warning("no_overlap")
def no_overlap(*, question: str, n_items: int) -> str:
    """No item has two raters, so agreement cannot be measured. Check `--item`, or have raters share some items."""
    return (
        f"{quoted(question)}: 0 of {n_items:,} items were rated twice, so agreement cannot be measured. Check --item."
    )


@warning("few_items")
def few_items(*, question: str, n_rated_twice: int) -> str:
    """Fewer than 20 items have two or more raters, so the figures are rough. Go by their intervals, or rate more."""
    items = counted(n_rated_twice, "item has", "items have")
    return f"{quoted(question)}: only {items} two or more raters, so its figures are rough."


@warning("no_identity")
def no_identity() -> str:
    """The export does not say which judgements came from the same rater, so the raters cannot be assessed."""
    return NO_IDENTITY


@warning("option_ignored")
def weights_for_unnamed_raters() -> str:
    """`--reliability-from` had no effect, because the export does not name its raters."""
    return "--reliability-from was ignored, because it does not apply to unnamed raters."


@warning("too_many_pairs")
def too_many_pairs(*, question: str, n_compared: int) -> str:
    """There are too many pairs of raters, so only those who share the most items were compared."""
    return (
        f"{quoted(question)} has too many pairs of raters to compare them all. Cohen's kappa and the search for copies "
        f"use the {counted(n_compared, 'pair')} who share the most items."
    )


# Known answers.


@warning("gold_label_unused")
def gold_label_unused(*, question: str, unused: Sequence[str], given: Sequence[str]) -> str:
    """A known answer has a label that no rater gave. If it is another spelling of theirs, write it as they do."""
    return (
        f"The known answers to {quoted(question)} have {listed(unused)}, which no rater gave. The raters have "
        f"{listed(given)}. If these mean the same, write them alike, or the raters will count as wrong on them."
    )


@warning("gold_scale")
def gold_scale(*, question: str, gold_low: float, gold_high: float, low: float, high: float) -> str:
    """The known scores lie far outside the range of the raters' scores. Check that they are on the same scale."""
    return (
        f"The known answers to {quoted(question)} run from {number_text(gold_low)} to {number_text(gold_high)}, and "
        f"the raters' scores from {number_text(low)} to {number_text(high)}. Check that they are on the same scale."
    )


# Stray scores. Each of these warnings names cells to check, so it must be shown for every question. The question's name
# is therefore not the fact `question`, by which repeats are condensed.


@warning("outlier")
def outlier(*, question_name: str, count: int, examples: Sequence[StrayScore], left_out_of_mean: bool) -> str:
    """A score is far from its item's others, and may be a typing slip. Check it, as it counts in the coefficients."""
    left_out_of = "the consensus and the raters' weights" if left_out_of_mean else "the raters' weights"
    return (
        f"{quoted(question_name)}: {counted(count, 'score is', 'scores are')} far from the item's others "
        f"({_describe_strays(examples, count)}). Check for a typing slip. Such a score is left out of {left_out_of}, "
        "but counts in the coefficients."
    )


@warning("unsettled_outlier")
def unsettled_outlier(*, question_name: str, count: int, examples: Sequence[StrayScore]) -> str:
    """An item seems to hold a typing slip, but nothing shows which score is wrong. Check them: they all count."""
    return (
        f"{quoted(question_name)}: {counted(count, 'item seems', 'items seem')} to hold a stray score, and the other "
        f"scores cannot settle it ({_describe_strays(examples, count)}). Check for a typing slip, since these scores "
        "count as they were given."
    )


def _describe_strays(examples: Sequence[StrayScore], count: int) -> str:
    descriptions = []
    for example in examples:
        item = quoted(example.item) if example.task is None else f"{quoted(example.item)} of {quoted(example.task)}"
        scores = ", ".join(map(number_text, example.scores[:MAX_EXAMPLES]))
        if len(example.scores) > MAX_EXAMPLES:
            scores += ", ..."
        if example.stray is None:
            descriptions.append(f"{item} has {scores}")
        else:
            source = "" if example.rater is None else f" from {quoted(example.rater)}"
            descriptions.append(f"{item} has {number_text(example.stray)}{source}, beside {scores}")
    if count > len(examples):
        descriptions.append(f"and {count - len(examples):,} more")
    return "; ".join(descriptions)


# Models as raters.


@warning("likely_models")
def likely_models(*, raters: Sequence[str], flags: str) -> str:
    """Some raters have the names of language models, and vote as people do. Name them with `--model-raters`."""
    looks = "looks like a model, and votes" if len(raters) == 1 else "look like models, and vote"
    return (
        f"{listed(raters, 8)} {looks} as people do. To test models against the people, and keep them out of the vote, "
        f"add: {flags}"
    )


@warning("model_answer_left_out")
def model_answer_left_out(*, question: str, count: int, example: str) -> str:
    """A model gave words, such as a refusal, where the people gave numbers. Those answers were left out."""
    return (
        f"{quoted(question)}: left out {counted(count, 'answer')} of the models, such as {quoted(example)}, for not "
        "being a number."
    )


@warning("models_untested")
def models_untested(*, question: str, models: Sequence[str], shortfall: str) -> str:
    """The alternative annotator test needs three people, each on 30 items that the model and another person judged."""
    return f"{quoted(question)}: there is too little data for a full test of {listed(models)}: {shortfall}."


@warning("model_skipped_items")
def model_skipped_items(*, question: str, n_items: int, skipped: Mapping[str, int]) -> str:
    """A model did not answer some of the people's items. Its figures are too good if it skipped the hard ones."""
    counts = ", ".join(f"{quoted(model)} on {count:,}" for model, count in skipped.items())
    return (
        f"{quoted(question)}: of the people's {n_items:,} items, there is no answer from {counts}. A model is tested "
        "on the rest, which flatters one that skips the hard items."
    )


@warning("model_labels_differ")
def model_labels_differ(*, question: str, model: str, share: float, labels: Sequence[str]) -> str:
    """A model often gives labels that no person gave, and they count as wrong. Rename them if they mean the same."""
    return (
        f"{quoted(question)}: {format_percent(share)} of the answers of {quoted(model)} are labels that no person gave "
        f"({listed(labels, 3)}), and count as wrong. If they stand for the people's labels, rename them."
    )


@warning("model_scores_finer")
def model_scores_finer(*, question: str) -> str:
    """A model uses a finer scale than the people do. Round its scores to their steps to get the full assessment."""
    return (
        f"{quoted(question)}: a model gives scores between the people's steps. It seldom ties with a person, which "
        "changes its test, and there are no confusions, rates or routing. To get them, round its scores to the "
        "people's steps."
    )


@warning("no_rates")
def no_rates(*, question: str, min_sample: int) -> str:
    """Too few of a model's items were judged by people to correct its rates. Have people judge a random sample."""
    return f"{quoted(question)}: a corrected rate needs people's answers to {min_sample} or more of a model's items."


@warning("sample_not_random")
def sample_not_random(*, question: str, differences: Sequence[str]) -> str:
    """The items that people judged differ from the rest, so the figures may not carry over. Sample at random."""
    wordings = {"task": "their tasks", "agreement": "how often the models agree"}
    aspects = "; ".join(wordings.get(aspect, f"the {aspect}") for aspect in differences[:3])
    return (
        f"{quoted(question)}: the items that people judged do not look like a random sample. They differ from the rest "
        f"in {aspects}. The models' figures and the corrected rates may not hold for the other items."
    )


# --by and --pair.


@warning("no_group_overlap")
def no_group_overlap(*, question: str) -> str:
    """`--by` puts each item's judgements into different groups. Group by something that those judgements share."""
    return f"{quoted(question)}: no group of --by holds two judgements of one item, so none has an agreement."


@warning("no_group")
def no_group(*, question: str, count: int) -> str:
    """Some judgements have a blank for `--by`. They count in the overall figures, but in no group."""
    judgements = counted(count, "judgement has", "judgements have")
    return f"{quoted(question)}: {judgements} no value for --by, and so no group."


@warning("groups_share_items")
def groups_share_items(*, question: str, count: int) -> str:
    """Raters judged some items in more than one group. The overall figures take only each rater's last judgement."""
    return (
        f"{quoted(question)}: a rater judged an item again in another group {counted(count, 'time')}. Each group has "
        "its own judgements, while the overall figures and the consensus take each rater's last."
    )


@warning("no_pair")
def no_pair(*, question: str, pair: Sequence[str]) -> str:
    """The raters of `--pair` could not be set side by side. They must have given labels or scores to the same items."""
    return f"{quoted(question)}: --pair needs labels or scores, and items that {listed(pair)} both judged."


# Free text.


@warning("unreadable_verdicts")
def unreadable_verdicts(*, question: str, n_unreadable: int, n_scored: int, total_score: float) -> str:
    """A model's verdict on some pairs of texts was unreadable. They were left out, so the figures may be too high."""
    count = n_scored + n_unreadable
    return (
        f"{quoted(question)}: {n_unreadable:,} of {counted(count, 'comparison')} had an unreadable verdict and were "
        "left out. Identical answers are never left out, so the figures may be too high. With every comparison, the "
        f"mean score would lie between {format_fixed(total_score / count)} and "
        f"{format_fixed((total_score + n_unreadable) / count)}."
    )


@warning("too_many_matches")
def too_many_matches(*, question: str, n_matches: int, n_listed: int) -> str:
    """`matches.csv` lists only the pairs of texts that score nearest to the threshold. The figures use them all."""
    return (
        f"{quoted(question)} has {n_matches:,} matched pairs. All of them count, but matches.csv lists only the "
        f"{n_listed:,} closest calls."
    )


@warning("no_calibration")
def no_calibration(*, model: str) -> str:
    """The corrected soft kappa was fitted to another model or template. Use `--calibration` or `--audit`."""
    return (
        f"soft_kappa_corrected is left out: its coefficients were fitted to {model} with no --template, and this run "
        "scores texts differently. Fit your own with --calibration, or use --audit."
    )


@warning("identical_texts")
def identical_texts(*, table: str, count: int) -> str:
    """Some pairs in `--calibration` have the same text twice. They teach the correction nothing, and were left out."""
    return f"{table}: left out {counted(count, 'pair')} of identical texts."
