"""A methods paragraph to paste, with the exact variant of each coefficient and its reference."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.columns import limits
from peerrank.data.ratings import rated_twice
from peerrank.version import __version__
from peerrank.wording import counted, quoted

_REFERENCES = {
    "Angelopoulos et al., 2023": "PPI++: Efficient prediction-powered inference. arXiv:2311.01453",
    "Bland and Altman, 1986": "Statistical methods for assessing agreement between two methods of clinical "
    "measurement. The Lancet 327",
    "Calderon et al., 2025": "The alternative annotator test for LLM-as-a-judge. arXiv:2501.10970",
    "Cohen, 1960": "A coefficient of agreement for nominal scales. Educational and Psychological Measurement 20",
    "Cohen, 1968": "Weighted kappa. Psychological Bulletin 70",
    "Dawid and Skene, 1979": "Maximum likelihood estimation of observer error-rates using the EM algorithm. "
    "Applied Statistics 28",
    "Fleiss, 1971": "Measuring nominal scale agreement among many raters. Psychological Bulletin 76",
    "Gwet, 2014": "Handbook of Inter-Rater Reliability, 4th edition",
    "Hripcsak and Rothschild, 2005": "Agreement, the F-measure, and reliability in information retrieval. JAMIA 12",
    "Krippendorff, 2011": "Computing Krippendorff's Alpha-Reliability",
    "Li et al., 2019": "Exploiting worker correlation for label aggregation in crowdsourcing. ICML",
    "Light, 1971": "Measures of response agreement for qualitative data. Psychological Bulletin 76",
    "McGraw and Wong, 1996": "Forming inferences about some intraclass correlation coefficients. Psychological "
    "Methods 1",
    "Passonneau, 2006": "Measuring agreement on set-valued items (MASI) for semantic and pragmatic annotation. LREC",
    "Saerens et al., 2002": "Adjusting the outputs of a classifier to new a priori probabilities. Neural "
    "Computation 14",
    "Shrout and Fleiss, 1979": "Intraclass correlations: uses in assessing rater reliability. Psychological "
    "Bulletin 86",
    "Wullschleger et al., 2026": "Consensus measures for unstructured biomedical text annotations",
}
_ICC_MODELS = {"1": "one-way random", "2": "two-way random, absolute agreement", "3": "two-way mixed, consistency"}
_DISTANCES = {"sets": "MASI distance (Passonneau, 2006)", "spans": "one minus an item's exact span F1 as the distance"}
_VARIANTS = {
    "percent_agreement": "raw agreement, the share of an item's pairs of judgements that match, averaged over items",
    "fleiss_kappa": "Fleiss' kappa in Gwet's form for unequal numbers of raters (Fleiss, 1971; Gwet, 2014)",
    "cohen_kappa": "unweighted Cohen's kappa (Cohen, 1960)",
    "gwet_ac1": "Gwet's AC1 (Gwet, 2014)",
    "gwet_ac2": "Gwet's AC2 with quadratic weights (Gwet, 2014)",
    "gwet_ac2_linear": "Gwet's AC2 with linear weights (Gwet, 2014)",
    **{f"fleiss_kappa_{way}": f"Fleiss' kappa with {way} weights (Gwet, 2014)" for way in ("linear", "quadratic")},
    **{f"cohen_kappa_{way}": f"Cohen's kappa with {way} weights (Cohen, 1968)" for way in ("linear", "quadratic")},
    **{
        f"icc_{form}_{size}": f"ICC({form},{size}), {model}, {unit} (Shrout and Fleiss, 1979; McGraw and Wong, 1996)"
        for form, model in _ICC_MODELS.items()
        for size, unit in (("1", "single rater"), ("k", "mean of an item's raters"))
    },
    "krippendorff_alpha_jaccard": "Krippendorff's alpha with Jaccard distance (Krippendorff, 2011)",
    "mean_jaccard": "the mean Jaccard similarity of two raters' sets",
    "mean_masi": "the mean MASI similarity of two raters' sets (Passonneau, 2006)",
    "span_f1_exact": "pairwise F1 on spans of the same label and boundaries (Hripcsak and Rothschild, 2005)",
    "span_f1_overlap": "pairwise F1 on overlapping spans of the same label, matched one to one (Hripcsak and "
    "Rothschild, 2005)",
    "soft_kappa": "soft kappa (Wullschleger et al., 2026)",
    "soft_alpha": "Krippendorff's alpha with one minus the similarity as the distance (Krippendorff, 2011)",
    "soft_agreement": "the mean similarity of two answers to an item",
    "soft_kappa_corrected": "soft kappa with the share of synonymous pairs estimated by EM (Saerens et al., 2002)",
    "soft_kappa_audited": "soft kappa estimated from a marked, unequal-probability sample of the pairs of texts",
}
_CONSENSUS = {
    "calibrated": "a Dawid-Skene model with two subtypes of each class, tempered for correlated errors (Dawid and "
    "Skene, 1979; Li et al., 2019)",
    "dawid_skene": "a Dawid-Skene model with Dirichlet priors (Dawid and Skene, 1979)",
    "majority": "majority vote",
    "mean": "a mean weighted by the raters' reliability and adjusted for their leniency",
    "medoid": "taking the answer most similar to its others",
}


def methods_text(results: Sequence[QuestionResult], settings: Mapping[str, Any]) -> list[str]:
    """A paragraph a question, and then one of references."""
    paragraphs = [" ".join(_paragraph(found, settings)) for found in results]
    cited = [f"{key}. {title}." for key, title in _REFERENCES.items() if any(key in text for text in paragraphs)]
    return [*paragraphs, " ".join(["References:", *cited])] if cited else paragraphs


def _paragraph(found: QuestionResult, settings: Mapping[str, Any]) -> Iterator[str]:
    question, level, tables = found.question, found.level, found.tables
    who = "Unidentified raters" if question.anonymous else counted(len(question.raters), "rater")
    kind = f"{level} data" if level not in ("sets", "spans", "text") else {"text": "free text"}.get(level, level)
    yield (
        f"{who} gave {counted(len(question), 'judgement')} of {counted(len(question.items), 'item')} on "
        f"{quoted(question.name)}, treated as {kind}; {rated_twice(question.item):,} items had two or more."
    )
    if found.texts:
        model = f" ({settings['model']})" if settings.get("model") and not found.measures else ""
        yield f"Similarity of texts was scored by {found.texts.measure}{model}."
    defined = {name: one for name, one in found.coefficients.items() if not np.isnan(one.value)}
    names = sorted(defined, key=lambda name: name != found.lead)
    figures = [
        f"{_variant(name, found)} = {defined[name].value:z.2f}{limits(defined[name].low, defined[name].high)}"
        for name in names
    ]
    if figures:
        yield f"Agreement was measured by {figures[0]}." + f" We also computed {'; '.join(figures[1:])}." * (
            len(figures) > 1
        )
    for measure, other in found.measures.items():
        if (one := other.coefficients.get(found.lead or "")) and not np.isnan(one.value):
            yield f"With {measure} as the similarity, the first was {one.value:z.2f}{limits(one.low, one.high)}."
    if any("linear" in name or "quadratic" in name or "ac2" in name for name in names):
        yield "Weights follow the values of the categories, not their ranks."
    iccs = any(name.startswith("icc") for name in names)
    if iccs and len(question) < len(question.items) * len(question.raters):
        yield "As the design is incomplete, ICCs come from variance components by Henderson's method III."
    if names and settings["intervals"]:
        yield (
            f"Brackets give {settings['interval'] * 100:g}% intervals: {'F intervals for ICCs, and otherwise ' * iccs}"
            "score intervals on each coefficient's linearised variance, with items as the sampled unit."
        )
    if method := found.settings.get("consensus"):
        yield f"Each item was decided by {_CONSENSUS[method]}."
    if "bland_altman" in tables:
        yield "Limits of agreement take the two raters' differences to be normal (Bland and Altman, 1986)."
    if "models" in tables:
        yield (
            "The models were left out of these figures, and assessed by the alternative annotator test (Calderon et "
            f"al., 2025) with epsilon = {settings['epsilon']:g} and a Benjamini-Yekutieli false discovery rate of 0.05."
        )
        if len(tested := tables["models"].dropna(subset="winning_rate")):
            figures = [f"{one.model}, {one.winning_rate:.2f} and {one.advantage:.2f}" for one in tested.itertuples()]
            yield f"Their winning rates and advantage probabilities were: {'; '.join(figures)}."
    if "rates" in tables:
        yield "Rates of labels were corrected by power-tuned prediction-powered inference (Angelopoulos et al., 2023)."
    yield f"All were computed with peerrank {__version__}."


def _variant(name: str, found: QuestionResult) -> str:
    if name == "krippendorff_alpha":
        distance = _DISTANCES.get(found.level, f"the {found.level} distance")
        return f"Krippendorff's alpha (Krippendorff, 2011) with {distance}"
    paired = name.startswith("cohen") or name == "soft_kappa"
    mean = ", averaged over pairs of raters by their shared items (after Light, 1971)"
    return _VARIANTS[name] + mean * (paired and len(found.question.raters) > 2)
