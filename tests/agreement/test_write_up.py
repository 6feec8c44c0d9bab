"""Standard errors, two raters side by side, items needed, the methods paragraph, and several measures."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.inter_rater import cohens_kappa

import peerrank
from bench.pools import label_pool, score_pool
from peerrank.agreement.coefficients.names import COEFFICIENTS
from peerrank.agreement.report import regions
from peerrank.agreement.report.methods import _REFERENCES, _VARIANTS


@pytest.mark.parametrize(
    ("name", "weights"),
    [("cohen_kappa", None), ("cohen_kappa_linear", "linear"), ("cohen_kappa_quadratic", "quadratic")],
)
def test_the_cross_table_and_kappas_standard_error_are_statsmodels(name, weights):
    frame, _ = label_pool(np.random.default_rng(0), 90, 2, 2)
    result = peerrank.agree(frame, level="ordinal")
    wide = frame.pivot(index="item", columns="rater", values="label")
    crossed = pd.crosstab(wide[0], wide[1]).to_numpy()
    assert (result.cross_table.pivot(index="label", columns="other_label", values="count").fillna(0) == crossed).all(
        axis=None
    )
    assert result.agreement.set_index("coefficient")["se"][name] == pytest.approx(
        cohens_kappa(crossed, wt=weights).std_kappa
    )


def test_standard_errors_match_the_scatter_of_repeated_studies(coefficients):
    rng, names = np.random.default_rng(0), ["icc_1_1", "icc_2_1", "icc_3_1", "icc_3_k", "krippendorff_alpha"]
    tables = [coefficients(score_pool(rng, 60, 12, 3, leniency=0.3)[0], coefficients=names) for _ in range(80)]
    by_name = pd.concat(tables).groupby(level=0)
    assert (by_name["se"].mean() / by_name["value"].std()).tolist() == pytest.approx([1] * len(names), abs=0.2)


def test_error_of_measurement_and_limits_of_agreement(root):
    wide = pd.read_csv(root / "tests/cases/numbers/two-clinicians.csv")
    result = peerrank.agree(wide)
    long = wide.set_axis(["item", "a", "b"], axis=1).melt("item", var_name="rater")
    squares = anova_lm(ols("value ~ C(item) + C(rater)", long).fit())["mean_sq"]
    agreement = np.sqrt(squares["Residual"] + max(squares["C(rater)"] - squares["Residual"], 0) / len(wide))
    assert result.measurement["value"].tolist() == pytest.approx(
        [agreement, squares["Residual"] ** 0.5, 2.771808 * agreement]
    )

    # As pingouin's plot_blandaltman draws them.
    gap = wide.set_index(wide.columns[0]).sort_index(axis=1).pipe(lambda both: both.iloc[:, 0] - both.iloc[:, 1])
    for row, (side, factor) in zip(result.bland_altman.itertuples(), [(0, 1), (-1, 3), (1, 3)], strict=True):
        value = gap.mean() + side * 1.959964 * gap.std()
        interval = stats.t.interval(0.95, len(gap) - 1, value, np.sqrt(factor * gap.var() / len(gap)))
        assert (row.value, row.low, row.high) == pytest.approx((value, *interval))
    assert "Bland-Altman plot" in result._files()["report.html"]()


def test_any_two_raters_can_be_set_side_by_side(table):
    frame = table("a b a", "a b b", "b b .")
    assert peerrank.agree(frame).cross_table is None
    result = peerrank.agree(frame, pair="r2,r0")
    assert result.cross_table[["rater", "label", "other_label", "count"]].to_numpy().tolist() == [
        ["r2", "b", "a", 1],
        ["r2", "b", "b", 1],
    ]
    assert "Cross-table: 'r2' down, 'r0' across" in str(result)


def test_the_items_needed_give_the_wanted_interval(coefficients):
    rng = np.random.default_rng(0)
    needed = peerrank.agree(label_pool(rng, 150, 5, 3)[0], margin=0.03).to_dict()["questions"][0]["items_needed"]
    lead = coefficients(label_pool(rng, needed, 5, 3)[0]).iloc[0]
    assert (lead["high"] - lead["low"]) / 2 == pytest.approx(0.03, rel=0.12)


def test_every_coefficient_has_a_variant_whose_references_are_listed():
    assert {*_VARIANTS, *regions._VARIANTS, "krippendorff_alpha"} == set(COEFFICIENTS)
    cited = {
        key for text in _VARIANTS.values() if text.endswith(")") for key in text.rpartition("(")[2][:-1].split("; ")
    }
    assert cited <= _REFERENCES.keys()


def test_the_methods_paragraph_is_printed_only_when_asked_for(root):
    path = root / "tests/cases/numbers/two-clinicians.csv"
    result = peerrank.agree(path, methods=True)
    assert "ICC(2,1), two-way random, absolute agreement, single rater" in result.methods
    assert "= 0.83 (0.76 to 0.88)" in result.methods
    assert "McGraw and Wong, 1996. Forming" in result.methods
    assert "References:" in str(result)
    assert "References:" not in str(peerrank.agree(path))


def test_several_measures_are_each_what_they_are_alone(root, cli):
    path = root / "examples/free-text/symptoms.csv"
    result = peerrank.agree(path, soft=["indel", "exact", lambda first, second: float(first[0] == second[0])])
    assert list(result.agreement["measure"].unique()) == ["indel", "exact", "<lambda>"]
    for measure in ("indel", "exact"):
        rows = result.agreement[result.agreement["measure"] == measure]
        assert rows["value"].tolist() == peerrank.agree(path, soft=measure).agreement["value"].tolist()
    assert result.items.equals(peerrank.agree(path, soft="indel").items)
    assert cli("agree", path, "--soft", "indel,lcs").out == cli("agree", path, "--soft", "indel", "--soft", "lcs").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"soft": "indel,lcs", "model": "x"}, "--model applies only"),
        ({"soft": "nli,embedding", "model": "x"}, "cannot serve both"),
        ({"epsilon": 0.2}, "--epsilon needs --model-raters"),
        ({"model_raters": "a", "epsilon": 1.5}, "--epsilon must"),
        ({"pair": "a,a"}, "two different raters"),
        ({"margin": 0.1, "intervals": False}, "--margin needs"),
        ({"relabel": 5, "consensus": None}, "--relabel rests"),
    ],
)
def test_options_that_do_not_fit(options, message):
    with pytest.raises(peerrank.InputError, match=message):
        peerrank.agree("unread.csv", **options)
