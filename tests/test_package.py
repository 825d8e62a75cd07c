import subprocess
import sys
from pathlib import Path

import pytest

import fuzzycore as fz

ROOT = Path(__file__).parents[1]


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_root_imports_the_package_and_not_the_cython_sources():
    assert python("import fuzzycore; print(fuzzycore.__file__)", cwd=ROOT).endswith("__init__.py")


def test_running_a_saved_system_imports_numpy_alone():
    code = f"""
import sys
before = set(sys.modules)
import fuzzycore
assert "numpy" not in sys.modules
system = fuzzycore.load({str(ROOT / "tests/fixtures/v1_system.fz")!r})
system.predict([[0.0, 1.0]] * 100), system.describe()
loaded = {{name.partition(".")[0] for name in set(sys.modules) - before}}
print(sorted(n for n in loaded - sys.stdlib_module_names if n[0] != "_" and "cython" not in n))
"""
    assert python(code) == "['fuzzycore', 'numpy']"


def test_the_variant_can_be_overridden(monkeypatch):
    monkeypatch.setenv("FUZZYCORE_KERNELS", "baseline")
    assert python("from fuzzycore import kernels; print(kernels.active.__name__)").endswith("line")
    with pytest.raises(ValueError, match="cannot run here"):
        fz.kernels.use("abacus")


def test_every_public_name_exists():
    assert all(getattr(fz, name) for name in fz.__all__)
    assert not hasattr(fz, "nothing")


def test_what_docstrings_name_is_there_after_a_fresh_import():
    names = "fz.formats.tables.ReadOptions.__name__, fz.workflows.FitResult.__name__"
    assert python(f"import fuzzycore as fz; print({names})") == "ReadOptions FitResult"
