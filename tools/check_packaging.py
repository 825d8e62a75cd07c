"""Installs fuzzycore each way that users do, in fresh environments outside the checkout.

    python tools/check_packaging.py [CHECK ...] [--newest-python PATH] [--tests PATH ...]

The checks are sdist, wheel, git, imports, sanitizers, clang, oldest and newest; all by default.
Run it with the oldest supported Python. It takes the last commit, and most checks compile the
kernels. `sanitizers` needs GCC on Linux, and `clang` needs Clang.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tomllib
import zipfile
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHECKS = ["sdist", "wheel", "git", "imports", "sanitizers", "clang", "oldest", "newest"]
USES = [
    "demo --data bars.csv",
    "fit bars.csv --target entry_temp --baseline model_estimate -o model.fz --report fit.html",
    "predict model.fz bars.csv -o out.xlsx",
    "predict model.fz out.xlsx -o out.parquet",
]
SHOWN = ["numpy", "scipy", "scikit-learn", "pandas", "pyarrow", "matplotlib"]
SANITIZE = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"


def run(*command: object, cwd: Path, **variables: str) -> str:
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    words = list(map(str, command))
    try:
        done = subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise RuntimeError(f"{words[0]} is not installed") from error
    if done.returncode:
        raise RuntimeError(f"{' '.join(done.args)}\n{done.stdout[-20_000:]}{done.stderr[-5000:]}")
    return done.stdout.strip()


class Checks:
    def __init__(self, work: Path, newest_python: str, tests: list[str]) -> None:
        self.work, self.newest_python, self.tests = work, newest_python, tests
        self.source = work / "source"
        run("git", "clone", "--quiet", ROOT, self.source, cwd=work)

    def environment(self, name: str, *wanted: object, python: str = sys.executable) -> Path:
        """The folder of programs of a new environment with those packages."""
        folder = self.work / name
        run(python, "-m", "venv", folder, cwd=self.work)
        programs = folder / ("Scripts" if os.name == "nt" else "bin")
        run(programs / "python", "-m", "pip", "install", *wanted, cwd=folder)
        return programs

    @cached_property
    def builder(self) -> Path:
        return self.environment("builder", "build", "Cython>=3.1") / "python"

    @cached_property
    def sdist_file(self) -> Path:
        run(self.builder, "-m", "build", "--sdist", "--outdir", "dist", self.source, cwd=self.work)
        return next(self.work.glob("dist/*.tar.gz"))

    @cached_property
    def wheel_file(self) -> Path:
        return self.build_wheel("dist")

    def build_wheel(self, folder: str, *marks: bytes, **variables: str) -> Path:
        """From the sdist, so that a file missing from that is noticed.

        The kernels must hold each of the `marks`, which shows that the `variables` had effect.
        """
        build = ["-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, self.sdist_file]
        run(self.builder, *build, cwd=self.work, **variables)
        wheel = next(self.work.glob(f"{folder}/*.whl"))
        with zipfile.ZipFile(wheel) as archive:
            kernels = archive.read(next(name for name in archive.namelist() if "_baseline" in name))
        if missing := [mark for mark in marks if mark not in kernels]:
            raise RuntimeError(f"the kernels built with {variables} do not hold {missing}")
        return wheel

    def use(self, programs: Path, **variables: str) -> str:
        for line in USES:
            run(programs / "fuzzycore", *line.split(), cwd=programs.parent, **variables)
        versions = (
            "import sys; from importlib.metadata import version; "
            f"print('Python', sys.version.split()[0], *(n + ' ' + version(n) for n in {SHOWN}))"
        )
        return run(programs / "python", "-c", versions, cwd=programs.parent)

    def test(self, programs: Path, *options: str, **variables: str) -> str:
        """The test suite, against the installed package."""
        variables["OMP_NUM_THREADS"] = "1"
        used = self.use(programs, **variables)
        brief = ["-q", "--tb=short", "-rfE", "--maxfail=20", "-p", "no:benchmark"]
        pytest = ["-m", "pytest", *brief, *self.tests, *options]
        tests = run(programs / "python", *pytest, cwd=self.source, **variables)
        return f"{used}; {tests.splitlines()[-1]}"

    def sdist(self) -> str:
        return self.use(self.environment("sdist", self.sdist_file))

    def wheel(self) -> str:
        return self.use(self.environment("wheel", self.wheel_file))

    def git(self) -> str:
        return self.use(self.environment("git", f"git+{self.source.as_uri()}"))

    def imports(self) -> str:
        """The .pxi files share one module, where each could use what another has imported."""
        files = sorted((self.source / "fuzzycore").glob("*/*.pxi"))
        for file in files:
            (self.work / "alone.pyx").write_text(f'include "{file.as_posix()}"\n')
            cython = ["-m", "cython", "-3", "-I", self.source, "alone.pyx"]
            run(self.builder, *cython, cwd=self.work)
        return f"each of {len(files)} .pxi files compiles on its own"

    def sanitizers(self) -> str:
        wheel = self.build_wheel(
            "sanitized", b"__asan_report", b"__ubsan_handle", b"Out of bounds on buffer access",
            CC="gcc", CFLAGS=SANITIZE, LDFLAGS=SANITIZE, FUZZYCORE_BOUNDS_CHECKS="1",
        )  # fmt: skip
        # Python is not sanitised, so the runtime is loaded first, and with it C++'s exceptions.
        names = ("libasan.so", "libstdc++.so")
        runtimes = [run("gcc", f"-print-file-name={name}", cwd=self.work) for name in names]
        return self.test(
            self.environment("sanitizers", f"{wheel}[dev]"),
            "--capture=sys",  # or a report would be lost with the process
            LD_PRELOAD=" ".join(runtimes),
            ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1",
            UBSAN_OPTIONS="print_stacktrace=1",
            PYTHONMALLOC="malloc",  # so that small scratch arrays are watched too
        )

    def clang(self) -> str:
        run("clang", "--version", cwd=self.work)
        wheel = self.build_wheel("by-clang", b"clang version", CC="clang", LDSHARED="clang -shared")
        return self.test(self.environment("clang", f"{wheel}[dev]"))

    def oldest(self) -> str:
        project = tomllib.loads((self.source / "pyproject.toml").read_text("utf-8"))["project"]
        floors = project["dependencies"] + project["optional-dependencies"]["dask"]
        pinned = [floor.replace(">=", "==") for floor in floors]
        programs = self.environment("oldest", f"{self.wheel_file}[dev]", *pinned)
        # Old libraries use what the new releases of their own dependencies have deprecated.
        return self.test(programs, "-W", "ignore::DeprecationWarning")

    def newest(self) -> str:
        wanted = f"{self.sdist_file}[dev]"
        return self.test(self.environment("newest", wanted, python=self.newest_python))


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK")
    parser.add_argument("--newest-python", default=sys.executable, metavar="PATH")
    parser.add_argument("--tests", nargs="+", default=["tests"], metavar="PATH")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(CHECKS):
        parser.error(f"there is no check named {', '.join(unknown)}")
    failures = 0
    with tempfile.TemporaryDirectory() as work:
        checks = Checks(Path(work), arguments.newest_python, arguments.tests)
        for name in arguments.checks or CHECKS:
            start = time.monotonic()
            try:
                result = f"passed: {getattr(checks, name)()}"
            except RuntimeError as error:
                result, failures = f"FAILED: {error}", failures + 1
            print(f"{name} ({time.monotonic() - start:.0f} s) {result}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(main())
