"""Works out how probable each candidate is, given the annotators' votes and the people's answers so far.

The votes give the options of every pattern their prior (`patterns.py` explains these words). Each answer multiplies the
odds of what it chose by the odds that its juror is right. Expectation-maximisation then learns from the answers how
accurate each juror is, and how often each option of a pattern is right. That carries over to the polls of the same
pattern that nobody has seen.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from peerrank.adjudication.protocol.history import NEIGHBOUR, NO_ROW, Answer
from peerrank.adjudication.protocol.job import Job
from peerrank.adjudication.protocol.patterns import Patterns, segment_argmax, segment_softmax
from peerrank.stats.arrays import Bools, Floats, Ints

_TYPICAL_JUROR_ACCURACY = 0.95
_MAX_PRIOR_ACCURACY = 0.99
_WEIGHT_KEPT_IN_DISPUTE = 0.5
"""A dispute marks a hard field, on which every annotator's vote tells less than on average."""
_SHARE_OF_ERRORS_TYPED = 0.25
"""The share of a juror's errors that are typed and not picked."""
_MIN_OPTION_PROBABILITY = 1e-6
"""No vote is so sure that two people cannot outweigh it."""

# Each prior counts as this many answers: a pattern's, with or without a dispute, and a juror's, with or without a
# given weight.
_DISPUTE_PRIOR_ANSWERS = 20.0
_AGREEMENT_PRIOR_ANSWERS = 200.0
_RATED_JUROR_PRIOR_ANSWERS = 100.0
_NEW_JUROR_PRIOR_ANSWERS = 20.0

_ROW_EXISTS = 0


class Posterior(NamedTuple):
    """The best choice in every poll. The arrays have shape (n_fields + n_rows,), with the fields first."""

    choice: Ints
    """For a field, the number of a candidate or a correction. For a row, 0 if it exists, and else NO_ROW."""
    p_error: Floats
    """The probability that `choice` is wrong."""
    vote: Ints
    """What the choice would be if nobody had answered this poll."""
    tied: Bools
    """Whether nothing decides between the best choices: the vote is a tie or, in an answered poll, the jurors are."""
    answered: Bools
    accuracy: dict[str, float]
    """The accuracy of each juror who has answered."""

    @property
    def split(self) -> Bools:
        """Whether the jurors who answered the poll are evenly divided."""
        return self.tied & self.answered


def prior_accuracy(weight: float) -> float:
    """Return the accuracy that a juror's given weight stands for: 0 is a coin's, and 1 a typical juror's."""
    return min(float(expit(weight * logit(_TYPICAL_JUROR_ACCURACY))), _MAX_PRIOR_ACCURACY)


def infer_choices(
    job: Job,
    answers: Sequence[Answer],
    juror_weights: Mapping[str, float],
    max_iter: int = 8,
    *,
    answers_outrank_vote: bool = True,
) -> Posterior:
    """Find the best choice for every field and row.

    By default, an answered poll goes to the most probable of the things that a juror chose, however strong the vote,
    and the weights of the votes are halved in a dispute. If `answers_outrank_vote` is false, any candidate can win,
    and no weight is halved. That suits answers that get no second opinion, whose slips would otherwise pass for faults
    in the vote.
    """
    patterns = job.patterns
    kept_in_dispute = _WEIGHT_KEPT_IN_DISPUTE if answers_outrank_vote else 1.0
    softening = np.where(patterns.n_sides > 1, kept_in_dispute, 1.0)[patterns.option_pattern]
    option_prior = segment_softmax(job.group_weight[patterns.option_group] * softening, patterns.option_start)
    if not answers:
        return _choose_by_vote(job, option_prior)

    hypotheses, opinions = _lay_out_answers(job, answers)
    option_probability, accuracy = _fit(patterns, hypotheses, opinions, option_prior, juror_weights, max_iter)
    probability = _weigh_hypotheses(hypotheses, opinions, option_probability, accuracy)
    if answers_outrank_vote:
        can_win = np.zeros(len(probability), dtype=bool)
        can_win[opinions.hypothesis] = True
    else:
        can_win = ~hypotheses.is_none_of_these
    best = segment_argmax(np.where(can_win, probability, -1.0), hypotheses.start)

    posterior = _choose_by_vote(job, option_probability)
    posterior.choice[hypotheses.polls] = hypotheses.choice[best]
    posterior.p_error[hypotheses.polls] = 1 - probability[best]
    posterior.tied[hypotheses.polls] = _find_even_splits(hypotheses, opinions)
    posterior.answered[hypotheses.polls] = True
    return posterior._replace(accuracy=dict(zip(opinions.juror_names, accuracy.tolist(), strict=True)))


def _choose_by_vote(job: Job, option_probability: Floats) -> Posterior:
    """Give every poll the most probable option of its pattern, as if nobody had answered it."""
    patterns = job.patterns
    n_fields = job.ballots.n_fields
    # "None of these" has no text to offer, so it never leads.
    none_of_these = patterns.option_start[1:][~patterns.is_of_rows] - 1
    merit = option_probability.copy()
    merit[none_of_these] = -1
    leader = segment_argmax(merit, patterns.option_start)
    equals_leader = np.isclose(merit, merit[leader][patterns.option_pattern], rtol=1e-9, atol=0)
    is_tied = patterns.sum_options(equals_leader.astype(int)) > 1

    # A field's options are in the order of its candidates, so the leader's position within its pattern names one.
    position = (leader - patterns.option_start[:-1])[patterns.poll_pattern]
    field_vote = job.ballots.candidate_start[:-1] + position[:n_fields]
    row_vote = np.where(position[n_fields:] == 0, _ROW_EXISTS, NO_ROW)
    vote = np.append(field_vote, row_vote)
    return Posterior(
        choice=vote.copy(),
        p_error=(1 - option_probability[leader])[patterns.poll_pattern],
        vote=vote,
        tied=is_tied[patterns.poll_pattern],
        answered=np.zeros(len(vote), dtype=bool),
        accuracy={},
    )


class _Hypotheses(NamedTuple):
    """What may be true in each answered poll: its pattern's options, and then the corrections that people typed.

    A field with two candidates, for which one juror typed a third text, has four: the two candidates, "none of these"
    and the correction.

    The hypotheses of all polls lie end to end. Apart from the first two, the arrays have shape (n_hypotheses,).
    """

    polls: Ints
    """Shape (n_answered,): the answered polls, in ascending order."""
    start: Ints
    """Shape (n_answered + 1,): the first hypothesis of each, and then the number of hypotheses."""
    option: Ints
    """The option whose prior the hypothesis takes. For a correction, that is "none of these"."""
    choice: Ints
    """The poll's choice if the hypothesis wins."""
    is_none_of_these: Bools
    is_representative: Bools
    """Whether the poll is a fair sample of its pattern, and so may teach something about the others."""


class _Opinions(NamedTuple):
    """Each juror's latest word in each poll. The arrays have shape (n_opinions,)."""

    juror_names: list[str]
    juror: Ints
    hypothesis: Ints
    log_bonus: Floats
    """The log-odds that the opinion lends to its hypothesis, on top of its juror's own."""
    shows_skill: Floats
    """1 if the opinion counts towards its juror's accuracy, and else 0."""


def _list_opinions(job: Job, answers: Sequence[Answer], juror_names: Sequence[str]) -> Ints:
    """Return the poll, the juror and the choice of each opinion, in shape (3, n_opinions).

    Any answer also says whether its row exists. That counts once for each juror, and their "no such row" prevails.
    """
    juror_numbers = {name: number for number, name in enumerate(juror_names)}
    fields = [answer.presentation.field for answer in answers]
    row_polls = (job.ballots.n_fields + job.ballots.field_row[fields]).tolist()
    latest: dict[tuple[int, int], int] = {}
    for (presentation, _, choice), row_poll in zip(answers, row_polls, strict=True):
        juror = juror_numbers[presentation.reviewer.name]
        if choice == NO_ROW:
            latest[row_poll, juror] = NO_ROW
        else:
            latest.setdefault((row_poll, juror), _ROW_EXISTS)
            latest[presentation.field, juror] = choice
    return np.array([(poll, juror, choice) for (poll, juror), choice in latest.items()]).T


def _lay_out_answers(job: Job, answers: Sequence[Answer]) -> tuple[_Hypotheses, _Opinions]:
    """List the hypotheses of the answered polls, and find the hypothesis that each opinion supports."""
    ballots = job.ballots
    patterns = job.patterns
    juror_names = sorted({answer.presentation.reviewer.name for answer in answers})
    poll, juror, chosen = _list_opinions(job, answers, juror_names)

    # These arrays run over the answered polls. `opinion_poll` and `hypothesis_poll` hold positions in them.
    polls, opinion_poll = np.unique(poll, return_inverse=True)
    pattern = patterns.poll_pattern[polls]
    n_options = np.diff(patterns.option_start)[pattern]
    is_field = polls < ballots.n_fields
    # A row has no candidates. The minimum only keeps its poll's number within the array.
    first_candidate = np.where(is_field, ballots.candidate_start[np.minimum(polls, ballots.n_fields)], 0)

    # People who typed the same correction support the same hypothesis.
    is_correction = chosen >= len(ballots.texts)
    typed = np.stack([opinion_poll[is_correction], chosen[is_correction]])
    (correction_poll, correction_choice), opinion_correction = np.unique(typed, axis=1, return_inverse=True)
    n_hypotheses = n_options + np.bincount(correction_poll, minlength=len(polls))
    start = np.append(0, np.cumsum(n_hypotheses))

    # These arrays run over the hypotheses.
    hypothesis_poll = np.repeat(np.arange(len(polls)), n_hypotheses)
    position = np.arange(len(hypothesis_poll)) - start[hypothesis_poll]
    last_option = n_options[hypothesis_poll] - 1
    corrections = np.flatnonzero(position > last_option)
    row_choice = np.where(position == 0, _ROW_EXISTS, NO_ROW)
    choice = np.where(is_field[hypothesis_poll], first_candidate[hypothesis_poll] + position, row_choice)
    choice[corrections] = correction_choice
    # A field that was singled out by its neighbour is no sample of its pattern.
    singled_out = [answer.presentation.field for answer in answers if answer.presentation.purpose == NEIGHBOUR]
    hypotheses = _Hypotheses(
        polls=polls,
        start=start,
        option=patterns.option_start[pattern][hypothesis_poll] + np.minimum(position, last_option),
        choice=choice,
        is_none_of_these=is_field[hypothesis_poll] & (position == last_option),
        is_representative=~np.isin(polls, singled_out)[hypothesis_poll],
    )

    # "No such row" is the second option of a row.
    supported = start[opinion_poll] + np.where(chosen == NO_ROW, 1, chosen - first_candidate[opinion_poll])
    supported[is_correction] = corrections[opinion_correction.ravel()]
    # A wrong answer could have fallen on any other candidate, so agreeing with this one says that much more. The
    # rivals are a field's options less the chosen one and "none of these".
    n_rivals = np.maximum(n_options[opinion_poll] - 2, 1)
    # Few errors are typed, so a correction is likelier to be right than a pick.
    log_bonus = np.where(is_correction, -np.log(_SHARE_OF_ERRORS_TYPED), np.log(n_rivals))
    # Most rows are beyond doubt, and confirming them in passing is no sign of care.
    shows_skill = (is_field[opinion_poll] | (chosen == NO_ROW)).astype(float)
    return hypotheses, _Opinions(juror_names, juror, supported, log_bonus, shows_skill)


def _find_even_splits(hypotheses: _Hypotheses, opinions: _Opinions) -> Bools:
    """Mark the answered polls in which no choice has more jurors than every other, whatever their accuracy."""
    first_hypothesis = hypotheses.start[:-1]
    n_jurors = np.bincount(opinions.hypothesis, minlength=len(hypotheses.choice))
    most_jurors = np.repeat(np.maximum.reduceat(n_jurors, first_hypothesis), np.diff(hypotheses.start))
    n_leaders: Ints = np.add.reduceat((n_jurors == most_jurors).astype(int), first_hypothesis)
    return n_leaders > 1


def _fit(
    patterns: Patterns,
    hypotheses: _Hypotheses,
    opinions: _Opinions,
    option_prior: Floats,
    juror_weights: Mapping[str, float],
    max_iter: int,
) -> tuple[Floats, Floats]:
    """Fit the probability of each pattern's options, and each juror's accuracy, by expectation-maximisation."""
    names = opinions.juror_names
    juror_prior = np.array([prior_accuracy(juror_weights.get(name, 1.0)) for name in names])
    is_rated = np.array([name in juror_weights for name in names])
    juror_prior_answers = np.where(is_rated, _RATED_JUROR_PRIOR_ANSWERS, _NEW_JUROR_PRIOR_ANSWERS)
    pattern_prior_answers = np.where(patterns.n_sides > 1, _DISPUTE_PRIOR_ANSWERS, _AGREEMENT_PRIOR_ANSWERS)
    prior_counts = pattern_prior_answers[patterns.option_pattern] * option_prior
    n_answers = np.bincount(opinions.juror, opinions.shows_skill)

    option_probability = option_prior
    accuracy = juror_prior
    for _ in range(max_iter):
        probability = _weigh_hypotheses(hypotheses, opinions, option_probability, accuracy)
        evidence = np.where(hypotheses.is_representative, probability, 0.0)
        counts = prior_counts + np.bincount(hypotheses.option, evidence, len(option_prior))
        option_probability = counts / patterns.sum_options(counts)[patterns.option_pattern]
        n_right = np.bincount(opinions.juror, opinions.shows_skill * probability[opinions.hypothesis])
        accuracy = (juror_prior_answers * juror_prior + n_right) / (juror_prior_answers + n_answers)
    return option_probability, accuracy


def _weigh_hypotheses(
    hypotheses: _Hypotheses, opinions: _Opinions, option_probability: Floats, accuracy: Floats
) -> Floats:
    """Return the probability of each hypothesis within its poll, from its prior and the opinions that support it."""
    support = np.maximum(logit(accuracy), 0)[opinions.juror] + opinions.log_bonus
    log_prior = np.log(np.maximum(option_probability[hypotheses.option], _MIN_OPTION_PROBABILITY))
    return segment_softmax(log_prior + np.bincount(opinions.hypothesis, support, len(log_prior)), hypotheses.start)
