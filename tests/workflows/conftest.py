import pytest

import fuzzycore as fz


@pytest.fixture
def bars(tmp_path, monkeypatch, capsys):
    """Simulated bars, which are also in bars.csv. The test must print nothing."""
    monkeypatch.chdir(tmp_path)
    bars = fz.datasets.hot_strip_mill(100).round({"exit_temp": 2, "entry_temp": 2})
    bars.to_csv("bars.csv", index=False)
    yield bars
    assert capsys.readouterr() == ("", "")


@pytest.fixture
def model(bars):
    return fz.zoo.make("T1 SFLS", random_state=0).fit(bars[["exit_temp"]], bars["entry_temp"])
