"""Memory beyond the input and the output, measured in a process of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import resource, numpy as np
from systems import make_rows, make_system
system = make_system("it3")
X = make_rows(system, 10_000_000)
system.predict(X[:100])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
y = system.predict(X)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 - y.nbytes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in kilobytes on Linux only")
def test_ten_million_rows(note):
    extra = int(subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=Path(__file__).parent))
    note("IT3, ten million rows: memory beyond input and output", f"{max(extra, 0) / 1e6:.1f} MB")
    assert extra < 50e6
