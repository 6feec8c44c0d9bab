"""A methods paragraph to paste, with the exact variant of each coefficient and its reference."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report import regions
from peerrank.agreement.report.columns import with_interval
from peerrank.agreement.report.study_sentences import describe_method
from peerrank.coefficients.estimates import Estimate
from peerrank.data.ratings import count_rated_twice
from peerrank.report.rounding import format_fixed
from peerrank.version import __version__
from peerrank.wording import counted, quoted

_REFERENCES = {
    "Angelopoulos et al., 2023": "PPI++: Efficient prediction-powered inference. arXiv:2311.01453",
    "Bland and Altman, 1986": "Statistical methods for assessing agreement between two methods of clinical "
    "measurement. The Lancet 327",
    "Brennan and Prediger, 1981": "Coefficient kappa: some uses, misuses, and alternatives. Educational and "
    "Psychological Measurement 41",
    "Brennan, 2001": "Generalizability Theory. Springer",
    "Calderon et al., 2025": "The alternative annotator test for LLM-as-a-judge. arXiv:2501.10970",
    "Cohen, 1960": "A coefficient of agreement for nominal scales. Educational and Psychological Measurement 20",
    "Cohen, 1968": "Weighted kappa. Psychological Bulletin 70",
    "Conger, 1980": "Integration and generalization of kappas for multiple raters. Psychological Bulletin 88",
    "Dawid and Skene, 1979": "Maximum likelihood estimation of observer error-rates using the EM algorithm. "
    "Applied Statistics 28",
    "Fleiss, 1971": "Measuring nominal scale agreement among many raters. Psychological Bulletin 76",
    "Gwet, 2014": "Handbook of Inter-Rater Reliability, 4th edition",
    "Henderson, 1953": "Estimation of variance and covariance components. Biometrics 9",
    "Hripcsak and Rothschild, 2005": "Agreement, the F-measure, and reliability in information retrieval. JAMIA 12",
    "Kendall and Babington Smith, 1939": "The problem of m rankings. The Annals of Mathematical Statistics 10",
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
"""Each work's title, by the way it is cited. A work is listed if a paragraph cites it."""
_ICC_SOURCES = "(Shrout and Fleiss, 1979; McGraw and Wong, 1996)"
_DISTANCES = {"sets": "MASI distance (Passonneau, 2006)", "spans": "one minus an item's exact span F1 as the distance"}
_VARIANTS = {
    "percent_agreement": "raw agreement, the share of an item's pairs of judgements that match, averaged over items",
    "fleiss_kappa": "unweighted Fleiss' kappa in Gwet's form for unequal numbers of raters (Fleiss, 1971; Gwet, 2014)",
    "cohen_kappa": "unweighted Cohen's kappa (Cohen, 1960)",
    "conger_kappa": "unweighted Conger's kappa (Conger, 1980; Gwet, 2014)",
    "brennan_prediger": "the unweighted Brennan-Prediger coefficient (Brennan and Prediger, 1981)",
    "kendall_w": "Kendall's W, corrected for ties (Kendall and Babington Smith, 1939)",
    "gwet_ac1": "Gwet's AC1 (Gwet, 2014)",
    "gwet_ac2": "Gwet's AC2 with quadratic weights (Gwet, 2014)",
    "gwet_ac2_linear": "Gwet's AC2 with linear weights (Gwet, 2014)",
    "fleiss_kappa_linear": "Fleiss' kappa with linear weights (Gwet, 2014)",
    "fleiss_kappa_quadratic": "Fleiss' kappa with quadratic weights (Gwet, 2014)",
    "cohen_kappa_linear": "Cohen's kappa with linear weights (Cohen, 1968)",
    "cohen_kappa_quadratic": "Cohen's kappa with quadratic weights (Cohen, 1968)",
    "icc_1_1": f"ICC(1,1), one-way random, single rater {_ICC_SOURCES}",
    "icc_1_k": f"ICC(1,k), one-way random, mean of an item's raters {_ICC_SOURCES}",
    "icc_2_1": f"ICC(2,1), two-way random, absolute agreement, single rater {_ICC_SOURCES}",
    "icc_2_k": f"ICC(2,k), two-way random, absolute agreement, mean of an item's raters {_ICC_SOURCES}",
    "icc_3_1": f"ICC(3,1), two-way mixed, consistency, single rater {_ICC_SOURCES}",
    "icc_3_k": f"ICC(3,k), two-way mixed, consistency, mean of an item's raters {_ICC_SOURCES}",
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
"""The exact name of each coefficient but alpha, whose distance depends on the level."""
_CONSENSUS = {
    "calibrated": "a Dawid-Skene model with two subtypes of each class, tempered for correlated errors (Dawid and "
    "Skene, 1979; Li et al., 2019)",
    "dawid_skene": "a Dawid-Skene model with Dirichlet priors (Dawid and Skene, 1979)",
    "majority": "majority vote",
    "mean": "a mean weighted by the raters' reliability and adjusted for their leniency",
    "medoid": "taking the answer most similar to its others",
}


def write_methods(results: Sequence[QuestionResult], settings: Mapping[str, Any]) -> list[str]:
    """Return a paragraph for each question, and then one of the references that they cite."""
    paragraphs = []
    for result in results:
        if result.region_facts:
            sentences = list(regions.describe_methods(result, settings))
        else:
            sentences = [
                *_describe_design(result, settings),
                *_describe_coefficients(result, settings),
                *_describe_further_methods(result, settings),
            ]
        paragraphs.append(" ".join([*sentences, f"All were computed with peerrank {__version__}."]))
    cited = [f"{key}. {title}." for key, title in _REFERENCES.items() if any(key in text for text in paragraphs)]
    return [*paragraphs, " ".join(["References:", *cited])] if cited else paragraphs


def _describe_design(result: QuestionResult, settings: Mapping[str, Any]) -> Iterator[str]:
    question = result.question
    raters = "Unidentified raters" if question.anonymous else counted(len(question.raters), "rater")
    kind = {"sets": "sets", "spans": "spans", "text": "free text"}.get(result.level, f"{result.level} data")
    yield (
        f"{raters} gave {counted(len(question), 'judgement')} of {counted(len(question.items), 'item')} on "
        f"{quoted(question.name)}, treated as {kind}; {count_rated_twice(question.item):,} items had two or more."
    )
    if result.text_facts:
        # With several measures, the settings' model may belong to another than the first.
        model = f" ({settings['model']})" if settings.get("model") and not result.other_measures else ""
        yield f"Similarity of texts was scored by {result.text_facts.measure}{model}."


def _describe_coefficients(result: QuestionResult, settings: Mapping[str, Any]) -> Iterator[str]:
    """Yield the coefficients that are defined, with the leading one first, and how their intervals were made."""
    defined = [name for name, estimate in result.coefficients.items() if not np.isnan(estimate.value)]
    names = sorted(defined, key=lambda name: name != result.lead)
    figures = [f"{_variant(name, result)} = {_format_estimate(result.coefficients[name])}" for name in names]
    if figures:
        yield f"Agreement was measured by {figures[0]}."
    if len(figures) > 1:
        yield f"We also computed {'; '.join(figures[1:])}."
    for measure, measure_result in result.other_measures.items():
        lead = measure_result.coefficients.get(result.lead or "", Estimate())
        if not np.isnan(lead.value):
            yield f"With {measure} as the similarity, the first was {_format_estimate(lead)}."

    if any("linear" in name or "quadratic" in name or "ac2" in name for name in names):
        yield "Weights follow the values of the categories, not their ranks."
    question = result.question
    has_iccs = any(name.startswith("icc") for name in names)
    if has_iccs and len(question) < len(question.items) * len(question.raters):
        yield "As the design is incomplete, ICCs come from variance components by Henderson's method III."
    if names and settings["intervals"]:
        for_iccs = "F intervals for ICCs, and otherwise " if has_iccs else ""
        yield (
            f"Brackets give {settings['interval'] * 100:g}% intervals: {for_iccs}score intervals on each coefficient's "
            "linearised variance, with items as the sampled unit."
        )


def _describe_further_methods(result: QuestionResult, settings: Mapping[str, Any]) -> Iterator[str]:
    tables = result.tables
    if result.study is not None and result.study.facets:
        yield from describe_method(result.study)
    if "consensus" in result.settings:
        yield f"Each item was decided by {_CONSENSUS[result.settings['consensus']]}."
    if "bland_altman" in tables:
        yield "Limits of agreement take the two raters' differences to be normal (Bland and Altman, 1986)."
    if "models" in tables:
        yield (
            "The models were left out of these figures, and assessed by the alternative annotator test (Calderon et "
            f"al., 2025) with epsilon = {settings['epsilon']:g} and a Benjamini-Yekutieli false discovery rate of 0.05."
        )
        tested = tables["models"].dropna(subset="winning_rate")
        if len(tested):
            figures = [
                f"{row.model}, {format_fixed(row.winning_rate)} and {format_fixed(row.advantage)}"
                for row in tested.itertuples()
            ]
            yield f"Their winning rates and advantage probabilities were: {'; '.join(figures)}."
    if "rates" in tables:
        yield "Rates of labels were corrected by power-tuned prediction-powered inference (Angelopoulos et al., 2023)."


def _format_estimate(estimate: Estimate) -> str:
    return with_interval(estimate.value, estimate.low, estimate.high)


def _variant(name: str, result: QuestionResult) -> str:
    """Return a coefficient's exact name, as it was computed for this question."""
    if name == "krippendorff_alpha":
        distance = _DISTANCES.get(result.level, f"the {result.level} distance")
        return f"Krippendorff's alpha (Krippendorff, 2011) with {distance}"
    is_pairwise = name.startswith("cohen") or name == "soft_kappa"
    if is_pairwise and len(result.question.raters) > 2:
        return f"{_VARIANTS[name]}, averaged over pairs of raters by their shared items (after Light, 1971)"
    return _VARIANTS[name]
