"""Findings for a question with one answer a judgement: a label, a score, or a text compared exactly."""

from dataclasses import astuple

import numpy as np
import pandas as pd

from peerrank.aggregation.consensus import rater_accuracy
from peerrank.agreement import explaining
from peerrank.agreement.by_label import coincidences, rater_confusions
from peerrank.agreement.coding import code_question
from peerrank.agreement.deciding import Consensus, consensus_of
from peerrank.agreement.findings import Findings
from peerrank.agreement.intervals import Estimates
from peerrank.agreement.known import own_gold
from peerrank.agreement.plan import Plan
from peerrank.agreement.pool import alpha_without_each, ordinal_alpha_without_each
from peerrank.agreement.raters import FEWEST_TO_JUDGE
from peerrank.agreement.scoring import leniency_of, stray_warnings
from peerrank.agreement.study import Study
from peerrank.agreement.tables import add_pairs, gold_columns, judged_raters, label_table, lone_raters
from peerrank.data.questions import Answers, Scores
from peerrank.data.ratings import Ratings
from peerrank.progress import report
from peerrank.stats.arrays import Floats


def single_findings(question: Scores | Answers, plan: Plan) -> Findings:
    coding = code_question(question, plan)
    study = Study(question, coding, plan)
    report("Measuring agreement")
    coefficients = study.coefficients()
    found = Findings(
        question=question,
        level=coding.level,
        coefficients=coefficients,
        lead=explaining.leading(coefficients, study.leads()),
        settings={"level_reason": coding.reason},
    )
    if plan.everything and study.items_twice and coding.names is not None:
        found.tables["labels"] = label_table(coding.ratings, coding.ratings.votes, coding.names, plan.coverage)
        label, other, count = coincidences(coding.ratings)
        share = count / np.bincount(label, count)[label] if len(label) else count
        columns = {"label": coding.names[label], "other": coding.names[other], "count": count, "share": share}
        found.tables["confusions"] = pd.DataFrame(columns)
    found.sentences += explaining.about_coefficients(coefficients, found.lead, found.tables)

    consensus = None
    if plan.consensus:
        consensus = consensus_of(study)
        found.items = consensus.items
        found.sentences += consensus.sentences
        found.settings |= {"consensus": consensus.method, **consensus.settings}
    if plan.everything or plan.raters or consensus:
        found.warnings += stray_warnings(study, consensus.method if consensus else None)
    if not question.anonymous:
        kappas = any(name.startswith("cohen") for name in coefficients)
        if study.items_twice and (plan.raters or kappas):
            add_pairs(found, study.pairs, exact=coding.names is not None)
        if plan.raters:
            report("Assessing the raters")
            _add_raters(found, study, consensus)
    return found


def _add_raters(found: Findings, study: Study, consensus: Consensus | None) -> None:
    question, coding, plan = study.question, study.coding, study.plan
    ratings = coding.ratings
    scored = ratings.where(~own_gold(question, plan))
    gold = gold_columns(scored, coding.known, coding.position, exact=coding.names is not None)
    if not study.items_twice:
        found.raters = lone_raters(question, gold)
        return

    standing = study.standing
    more = {
        "alpha_without": (ordinal_alpha_without_each if coding.level == "ordinal" else alpha_without_each)(study.pool)
    }
    if coding.position is not None:
        more["bias"] = leniency_of(study)
    accuracy = None
    if coding.position is None and question.kind != "text":
        accuracy = _accuracy(study, scored)
    found.raters = judged_raters(question, plan, standing, study.exact, study.pairs, more | gold, accuracy)
    if study.screened is not study:
        left_out = ratings.rater_reviews - study.screened.coding.ratings.rater_reviews
        gave = np.bincount(ratings.rater, study.strays.stray, ratings.raters) > 0
        found.raters.loc[(left_out > 0) & (standing.compared == 0), "note"] = "too few shared items to judge"
        found.raters.loc[gave, "note"] = "gave a stray score, which these figures leave out"
    if accuracy and found.raters["reliability"].count() and len(question.raters) == 2 and coding.known is None:
        found.sentences.append(
            "With two raters and no known answers, the data cannot say which is right when they differ."
        )

    if coding.names is not None:
        decided = (consensus or consensus_of(study)).code
        rater, true, given, count, share = rater_confusions(scored, decided)
        columns = {"rater": question.raters[rater], "consensus": coding.names[true], "label": coding.names[given]}
        found.tables["rater_confusions"] = pd.DataFrame(columns | {"count": count.astype(np.int64), "share": share})


def _accuracy(study: Study, scored: Ratings) -> tuple[Estimates, Floats]:
    """Accuracy and skill, from the judgements that another rater or a known answer can check, if there are enough."""
    checkable, known = study.coding.ratings.item_reviews > 1, study.coding.known
    checked = scored.where((checkable if known is None else checkable | (known >= 0))[scored.item])
    accuracy, skill = rater_accuracy(checked, study.beliefs, study.plan.interval)
    blank = np.where(checked.rater_reviews < FEWEST_TO_JUDGE, np.nan, 0.0)
    return Estimates(*(part + blank for part in astuple(accuracy))), skill + blank
