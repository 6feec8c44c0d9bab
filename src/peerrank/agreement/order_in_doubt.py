"""Noticing whole numbers that may be grades, or may be codes for categories that have no order.

Diagnoses coded 1 to 4 look just like ratings from 1 to 4. A weighted coefficient gives credit for a near miss, and so
can be far too high for them.
"""

import numpy as np

from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.data import vocabulary
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Scores


def choose_unordered_lead(result: QuestionResult, judgements: Judgements, options: AgreeOptions) -> str | None:
    """Return the coefficient that would lead if the numbers had no order, or None if their order is not in doubt."""
    question = result.question
    if result.level != "ordinal" or not isinstance(question, Scores):
        return None
    user_says = options.level or options.kind or options.coefficients is not None
    # A platform's export knows what kind of control or field the numbers came from.
    export_says = judgements.format != "table" or question.words or question.are_ranks
    scale_says = question.scale or question.out_of or question.lower_is_better
    name_says = vocabulary.mentions(question.name, vocabulary.SCORE)
    # Between two categories, every miss is the same.
    if user_says or export_says or scale_says or name_says or len(np.unique(question.score)) <= 2:
        return None
    return "cohen_kappa" if result.lead == "cohen_kappa_quadratic" else "fleiss_kappa"
