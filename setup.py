"""Builds the kernels: one source, compiled once for each kind of processor."""

import os
import sysconfig
import tempfile
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

MSVC = sysconfig.get_platform().startswith("win")
# On a Mac, ARCHFLAGS names the target, which need not be what Python was built for.
TARGET = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
FOR_ARM = any(name in TARGET for name in ("arm64", "aarch64", "universal2"))
FOR_X86 = any(name in TARGET for name in ("x86_64", "amd64", "universal2"))
ARM, X86 = FOR_ARM and not FOR_X86, FOR_X86 and not FOR_ARM  # a universal build is neither
CHECKED = bool(os.environ.get("FUZZYCORE_BOUNDS_CHECKS"))

# The kernels' exp and NaN checks need IEEE arithmetic in doubles. These flags follow CFLAGS and
# LDFLAGS, and so undo -Ofast and -ffast-math. The linker needs them too, or it adds start-up code
# that makes the whole process flush subnormal numbers to zero.
IEEE = ["-O3", "-fno-fast-math", "-fno-unsafe-math-optimizations"]
X87_PRECISION = ("-mpc32", "-mpc64")  # these also add start-up code, and no flag undoes them
DEBUG = "-g1" if CHECKED else "-g0"  # line numbers for a sanitiser's report
# No contraction: the source says what is fused.
COMMON = (
    ["/O2", "/fp:precise"]
    if MSVC
    else [*IEEE, DEBUG, "-fno-trapping-math", "-fno-math-errno", "-fno-wrapv", "-ffp-contract=off"]
)
AVX2 = ["-mavx2", "-mfma"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
VARIANTS: dict[str, list[str]] = {"baseline": []}
if X86:
    VARIANTS["avx2"] = ["/arch:AVX2"] if MSVC else AVX2
    VARIANTS["avx512"] = ["/arch:AVX512"] if MSVC else AVX512

# Flags that only some compilers, or only those for x86, know.
WHERE_ACCEPTED = [
    ["-msse2", "-mfpmath=sse"],  # the x87 unit keeps extra digits, so exp would not round
    ["-fno-single-precision-constant"],
    ["-mno-daz-ftz"],
    # GCC would clear each block of sums with `rep stos`, which costs a third of a small system's
    # time, and would pair an outer loop's steps in a way that stops the inner one from vectorising.
    ["-fno-tree-loop-distribute-patterns", "-fno-loop-unroll-and-jam"],
]


class BuildKernels(build_ext):
    def build_extensions(self) -> None:
        flags = COMMON
        if not MSVC:
            flags = COMMON + [f for group in WHERE_ACCEPTED if self.accepts(group) for f in group]
            linker = [word for word in self.compiler.linker_so if word not in X87_PRECISION]
            self.compiler.set_executables(linker_so=linker + flags)
        for extension in self.extensions:
            extension.extra_compile_args = flags + extension.extra_compile_args
        super().build_extensions()

    def accepts(self, flags: list[str]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text("int probe;\n")
            try:
                self.compiler.compile(
                    [str(source)], folder, extra_postargs=[*COMMON, *flags, "-Werror"]
                )
            except CompileError:
                return False
        return True


extensions = [
    Extension(
        f"fuzzycore._{name}",
        [f"fuzzycore/_{name}.pyx"],
        extra_compile_args=flags,
        define_macros=[("FUZZYCORE_FMA", str(int(bool(flags) or ARM)))],
        depends=glob("fuzzycore/**/*.px[di]", recursive=True),
    )
    for name, flags in VARIANTS.items()
]
extensions.append(Extension("fuzzycore._cpu", ["fuzzycore/_cpu.pyx"]))

setup(
    package_dir={"": "python"},
    packages=find_packages("python"),
    include_package_data=False,
    package_data={"fuzzycore": ["py.typed", "*.pyi"], "fuzzycore.service": ["page/*"]},
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count() or 1}},
    ext_modules=cythonize(
        extensions,
        # With "python", Cython knows fuzzycore as a package, as its cimports need.
        include_path=[".", "python"],
        build_dir="build",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
)
