"""What each coefficient is called, and what it means."""

from typing import NamedTuple

ORDERED_LEVELS = ("ordinal", "interval", "ratio")
"""The levels at which answers have an order, so that a kappa can be weighted."""


class Description(NamedTuple):
    """A coefficient's title in reports, and the note that explains it in `agreement.csv`."""

    title: str
    meaning: str


ICC_FORMS = {
    "icc_1_1": "ICC(1): one score, raters not told apart",
    "icc_2_1": "ICC(A,1): one score, harshness counts as error",
    "icc_3_1": "ICC(C,1): one score, harshness forgiven",
    "icc_1_k": "ICC(k): an item's mean, raters not told apart",
    "icc_2_k": "ICC(A,k): an item's mean, harshness counts as error",
    "icc_3_k": "ICC(C,k): an item's mean, harshness forgiven",
}
"""The keys follow Shrout and Fleiss's names, and each text starts with McGraw and Wong's name."""

COEFFICIENTS = {
    "percent_agreement": Description("Raw agreement", "how often two raters of an item give the very same answer"),
    "krippendorff_alpha": Description(
        "Krippendorff's alpha", "agreement beyond chance: 0 is guessing and 1 is perfect"
    ),
    "fleiss_kappa": Description("Fleiss' kappa", "exact matches beyond chance, by the pool's shares of the labels"),
    "fleiss_kappa_linear": Description("Fleiss' kappa (linear weights)", "Fleiss' kappa, where a miss costs the gap"),
    "fleiss_kappa_quadratic": Description(
        "Fleiss' kappa (quadratic weights)", "Fleiss' kappa, where a miss costs the squared gap"
    ),
    "cohen_kappa": Description(
        "Cohen's kappa", "exact matches beyond chance, by each rater's own shares of the labels"
    ),
    "cohen_kappa_linear": Description("Cohen's kappa (linear weights)", "a miss costs the gap between the two values"),
    "cohen_kappa_quadratic": Description(
        "Cohen's kappa (quadratic weights)", "a miss costs the squared gap between the two values"
    ),
    "gwet_ac1": Description("Gwet's AC1", "exact matches beyond chance; a dominant label does not pull it down"),
    "gwet_ac2": Description(
        "Gwet's AC2 (quadratic weights)", "AC1, where a miss costs the squared gap between the two values"
    ),
    "gwet_ac2_linear": Description(
        "Gwet's AC2 (linear weights)", "AC1, where a miss costs the gap between the two values"
    ),
    "conger_kappa": Description(
        "Conger's kappa", "exact matches beyond chance, by every rater's own shares of the labels"
    ),
    "brennan_prediger": Description(
        "Brennan-Prediger", "exact matches beyond chance, where chance picks every category equally often"
    ),
    "kendall_w": Description("Kendall's W", "how alike the raters' orders are, from 0 to 1; chance gives 1 / raters"),
    "icc_1_1": Description("ICC(1,1)", ICC_FORMS["icc_1_1"]),
    "icc_2_1": Description("ICC(2,1)", ICC_FORMS["icc_2_1"]),
    "icc_3_1": Description("ICC(3,1)", ICC_FORMS["icc_3_1"]),
    "icc_1_k": Description("ICC(1,k)", ICC_FORMS["icc_1_k"]),
    "icc_2_k": Description("ICC(2,k)", ICC_FORMS["icc_2_k"]),
    "icc_3_k": Description("ICC(3,k)", ICC_FORMS["icc_3_k"]),
    "krippendorff_alpha_jaccard": Description("Krippendorff's alpha (Jaccard)", "overlap of the sets, beyond chance"),
    "mean_jaccard": Description("Mean Jaccard", "the share of two raters' labels that both chose"),
    "mean_masi": Description("Mean MASI", "Jaccard, marked down unless one set holds the other"),
    "span_f1_exact": Description("Span F1 (exact)", "the share of spans that another rater marked alike"),
    "span_f1_overlap": Description(
        "Span F1 (overlap)", "the share of spans that overlap another rater's of the same label"
    ),
    "region_f1": Description("Region F1", "the chance that a given other rater marked a region too"),
    "region_overlap": Description("Mean overlap", "the intersection over union of the matched regions"),
    "region_f1_labelled": Description("Region F1 (same label)", "a match needs the same label too"),
    "region_label_agreement": Description("Label agreement", "how often matched regions have the same label"),
    "region_label_kappa": Description("Label kappa", "agreement on those labels beyond chance"),
    "soft_kappa": Description(
        "Soft kappa", "agreement beyond chance, with credit for texts that the measure finds alike"
    ),
    "soft_alpha": Description("Soft alpha", "agreement in the whole pool beyond chance, with credit for texts alike"),
    "soft_agreement": Description("Soft agreement", "how alike two answers to an item are, not corrected for chance"),
    "soft_kappa_corrected": Description("Soft kappa (corrected)", "soft kappa without the model's pull to the middle"),
    "soft_kappa_audited": Description(
        "Soft kappa (audited)", "soft kappa, corrected by the pairs that a person marked"
    ),
}


def title_of(coefficient: str, level: str) -> str:
    """Return a coefficient's title. At a level that also has weighted kappas, a plain one is called unweighted."""
    title = COEFFICIENTS[coefficient].title
    if coefficient in ("cohen_kappa", "fleiss_kappa", "conger_kappa", "brennan_prediger") and level in ORDERED_LEVELS:
        return f"{title} (unweighted)"
    return title


def corrects_for_chance(coefficient: str) -> bool:
    """Tell whether the coefficient is 0 for raters who guess."""
    return any(family in coefficient for family in ("kappa", "alpha", "icc", "gwet", "brennan"))
