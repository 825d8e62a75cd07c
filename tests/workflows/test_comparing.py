from pathlib import Path

from numpy.testing import assert_allclose

import fuzzycore as fz


def test_a_table_is_compared_as_its_arrays_are(bars):
    result = fz.workflows.compare(bars, "entry_temp", models="t1 sfls", inputs="exit_temp", folds=2)
    expected = fz.compare("T1 SFLS", bars[["exit_temp"]], bars["entry_temp"], folds=2)
    assert_allclose(result.comparison.predictions, expected.predictions)
    result.save_report("r.html")
    assert "fitted on all rows: T1 SFLS" in Path("r.html").read_text(encoding="utf-8")
