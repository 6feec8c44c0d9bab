"""What each coefficient is called, and what it means."""

ICC_FORMS = {
    "icc_1_1": "ICC(1): one score, raters not told apart",
    "icc_2_1": "ICC(A,1): one score, harshness counts as error",
    "icc_3_1": "ICC(C,1): one score, harshness forgiven",
    "icc_1_k": "ICC(k): an item's mean, raters not told apart",
    "icc_2_k": "ICC(A,k): an item's mean, harshness counts as error",
    "icc_3_k": "ICC(C,k): an item's mean, harshness forgiven",
}
"""The names are Shrout and Fleiss's; each text starts with McGraw and Wong's."""

COEFFICIENTS = {
    "percent_agreement": ("Raw agreement", "how often two raters of an item give the very same answer"),
    "krippendorff_alpha": ("Krippendorff's alpha", "agreement beyond chance: 0 is guessing and 1 is perfect"),
    "fleiss_kappa": ("Fleiss' kappa", "exact matches beyond chance, by the pool's shares of the labels"),
    "fleiss_kappa_linear": ("Fleiss' kappa (linear)", "Fleiss' kappa, where a miss costs the gap"),
    "fleiss_kappa_quadratic": ("Fleiss' kappa (quadratic)", "Fleiss' kappa, where a miss costs the squared gap"),
    "cohen_kappa": ("Cohen's kappa", "exact matches beyond chance, by each rater's own shares of the labels"),
    "cohen_kappa_linear": ("Cohen's kappa (linear)", "a miss costs the gap between the two values"),
    "cohen_kappa_quadratic": ("Cohen's kappa (quadratic)", "a miss costs the squared gap between the two values"),
    "gwet_ac1": ("Gwet's AC1", "exact matches beyond chance; a dominant label does not pull it down"),
    "gwet_ac2": ("Gwet's AC2 (quadratic)", "AC1, where a miss costs the squared gap between the two values"),
    "gwet_ac2_linear": ("Gwet's AC2 (linear)", "AC1, where a miss costs the gap between the two values"),
    **{name: (f"ICC({name[4]},{name[6]})", meaning) for name, meaning in ICC_FORMS.items()},
    "krippendorff_alpha_jaccard": ("Krippendorff's alpha (Jaccard)", "overlap of the sets, beyond chance"),
    "mean_jaccard": ("Mean Jaccard", "the share of two raters' labels that both chose"),
    "mean_masi": ("Mean MASI", "Jaccard, marked down unless one set holds the other"),
    "span_f1_exact": ("Span F1 (exact)", "the share of spans that another rater marked alike"),
    "span_f1_overlap": ("Span F1 (overlap)", "the share of spans that overlap another rater's of the same label"),
    "soft_kappa": ("Soft kappa", "agreement beyond chance, with credit for texts that the measure finds alike"),
    "soft_alpha": ("Soft alpha", "agreement in the whole pool beyond chance, with credit for texts alike"),
    "soft_agreement": ("Soft agreement", "how alike two answers to an item are, not corrected for chance"),
    "soft_kappa_corrected": ("Soft kappa (corrected)", "soft kappa without the model's pull to the middle"),
    "soft_kappa_audited": ("Soft kappa (audited)", "soft kappa, corrected by the pairs that a person marked"),
}


def title_of(coefficient: str) -> str:
    return COEFFICIENTS[coefficient][0]


def meaning_of(coefficient: str) -> str:
    return COEFFICIENTS[coefficient][1]


def corrects_for_chance(coefficient: str) -> bool:
    return any(part in coefficient for part in ("kappa", "alpha", "icc", "gwet"))
