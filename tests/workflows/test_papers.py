import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.workflows.papers.study import contrasts


def test_contrasts_pair_names_that_differ_by_one_word():
    errors = pd.DataFrame({"WH a": [1, 2], "EWH a": [1.1, 2.2], "WH b": [5, 5]})
    found = contrasts(errors, {"change": ("WH", "EWH")}).loc["change"]
    assert_allclose(found, [10, 10, 10, 1])


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("type4", {}, "name must be one of"),
        ("type3", {"seeds": 0}, "seeds must be"),
        ("grey-box", {"rows": 10}, "rows must be"),
        ("type3", {"gas_furnace": "f.csv"}, "belongs to"),
        ("benchmarks", {"gas_furnace": {"gas": [0.1, 0.5, 0.3], "co2": [5, 7, 4]}}, "50 or more"),
    ],
)
def test_refusals(name, settings, message):
    with pytest.raises(ValueError, match=message):
        fz.workflows.run_study(name, **settings)
