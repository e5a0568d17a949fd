"""Compiles the Cython kernels; everything else is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CORE = Path("src/fastmelo/_core")
# Without fused multiply-adds every vector width rounds alike, so results are the same bits.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
# GCC would otherwise unroll the short loops over filters before it can vectorise them.
FLAGS += ["--param=max-completely-peel-times=2"]
# Set here because a .pyx header does not reach the inline functions of a .pxd.
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
}

extensions = [
    Extension(
        f"fastmelo._core.{source.stem}",
        [str(source)],
        include_dirs=[str(CORE)],
        depends=[str(CORE / "cpu.h")],
        extra_compile_args=FLAGS,
    )
    for source in sorted(CORE.glob("*.pyx"))
]
setup(
    ext_modules=cythonize(
        extensions, compiler_directives=DIRECTIVES, include_path=["src"], build_dir="build/cython"
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
