from pathlib import Path

import pytest

import fuzzycore as fz
from fuzzycore.cli.main import main

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(params=fz.kernels.available())
def variant(request):
    """Runs the test under each CPU variant that this machine has."""
    before = fz.kernels.variant
    fz.kernels.use(request.param)
    yield request.param
    fz.kernels.use(before)


@pytest.fixture
def shared():
    """The folder of outside data, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the public data in ../shared is absent")
    return SHARED


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a `fuzzycore` command in an empty folder, giving its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
