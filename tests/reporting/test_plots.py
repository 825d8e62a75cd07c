import numpy as np
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from rule_bases import random_rule_base

SYSTEM = fz.FuzzySystem.from_text("""
input a from 0 to 2
  "$5 $ \\\\x" = interval(rising(0, 2), rising(0, 1))
input b from 0 to 1
output y
if a is "$5 $ \\\\x" then y is 0 + 1 * a + 10 * b
""")


def test_sets_are_drawn_with_their_footprint(tmp_path):
    axes = fz.plots.sets(SYSTEM, "a")
    x, upper = axes.lines[0].get_data()
    assert_allclose(upper, np.minimum(x, 1))
    assert axes.collections[0].get_paths()[0].contains_point((1, 0.75))
    fz.plots.save_figure(axes.figure, tmp_path / "sets.png")  # the name is not read as mathematics


def test_the_surface_holds_other_inputs():
    x, y = fz.plots.surface(SYSTEM, "a", at={"b": 1}).lines[0].get_data()
    assert_allclose(y, np.where(x > 0, x + 10, np.nan))
    with pytest.raises(ValueError, match="inputs must be one of 'a', 'b'"):
        fz.plots.surface(SYSTEM, "c")


@pytest.mark.parametrize("seed", range(4))
def test_an_overview_has_a_panel_for_each_variable(seed):
    system = random_rule_base(np.random.default_rng(seed))
    labels = {axes.get_xlabel() for axes in fz.plots.overview(system).axes}
    assert labels >= set(system.input_labels)
