"""The analysis of one question, by its kind. Each kind implements `base.Analysis`.

`single_label` is for one label or score a judgement, `multi_label` for sets of labels and for spans, `regions` for
boxes and segments, and `free_text` for texts that --soft compares.
"""

from peerrank.agreement.kinds.single_label import SingleLabelAnalysis
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.data.questions import Answers, Scores
from peerrank.stats.arrays import Floats


def analyse_question(
    question: Scores | Answers, options: AgreeOptions, weights: Floats | None = None
) -> QuestionResult:
    """Analyse a question that needs no measure of text. `weights` are the raters' votes from an earlier run."""
    if isinstance(question, Answers) and question.kind in ("sets", "spans"):
        from peerrank.agreement.kinds.multi_label import MultiLabelAnalysis

        return MultiLabelAnalysis(question, options, weights).run()
    if isinstance(question, Answers) and question.kind == "regions":
        from peerrank.agreement.kinds.regions import RegionAnalysis

        return RegionAnalysis(question, options, weights).run()
    return SingleLabelAnalysis(question, options, weights).run()
