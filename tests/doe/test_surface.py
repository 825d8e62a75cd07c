import numpy as np
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from fuzzycore import doe

X = doe.full_factorial({"a": 3, "b": 2, "tool": ["P", "Q", "R"]}, replicates=2)[1:]
NOISE = np.random.default_rng(0).normal(0, 0.3, len(X))
Y = 2 * X["a"] ** 2 + X["b"] + 3 * (X["tool"] == "Q") + NOISE


def test_the_analysis_of_variance_matches_a_formulas_on_unbalanced_runs():
    surface, runs = doe.ResponseSurface().fit(X, Y), X.assign(y=Y)
    theirs = ols("y ~ (a + b + C(tool, Sum)) ** 2 + I(a ** 2)", runs).fit()
    names = {"C(tool, Sum)": "tool", "a:b": "a*b", "a:C(tool, Sum)": "a*tool", "I(a ** 2)": "a^2"}
    terms, ours = ["a", "b", *names.values()], surface.anova()
    wanted = anova_lm(theirs, typ=3).rename(names).loc[terms, ["df", "sum_sq", "F", "PR(>F)"]]
    np.testing.assert_allclose(ours.loc[terms, ["df", "sum_sq", "F", "p"]], wanted, rtol=1e-6)
    np.testing.assert_allclose(surface.predict(X), theirs.fittedvalues)
    lack = ols("y ~ C(a) * C(b) * C(tool)", runs).fit().compare_f_test(theirs)
    np.testing.assert_allclose(ours.loc["Lack of fit", ["F", "p", "df"]], lack)
    assert ours.loc["Model", "F"] == pytest.approx(theirs.fvalue)
    assert surface.aliased_ == ("b^2",)


@pytest.mark.parametrize("selection", ["p_value", "adjusted_r2", "aic", "bic"])
def test_selection_keeps_the_true_terms_and_their_parents(selection):
    kept = set(doe.ResponseSurface(selection).fit(X, Y).anova().index)
    assert {"a", "b", "tool", "a^2"} <= kept
    assert len(kept & {"a*b", "a*tool", "b*tool"}) <= (selection in ("adjusted_r2", "aic"))
    exact = doe.ResponseSurface(selection).fit(X, Y - NOISE)
    assert exact.terms_ == [(), (0,), (1,), (2,), (0, 0)]


def test_a_saturated_design_has_coefficients_but_no_tests():
    surface = doe.ResponseSurface("aic").fit(doe.full_factorial([2, 2]), [1, 2, 3, 6])
    np.testing.assert_allclose(surface.coef_, [3, 1.5, 1, 0.5])
    assert surface.anova()["p"].isna().all()
    assert surface.coefficients()[["std_error", "p"]].isna().all(axis=None)
