"""Compiles the Cython kernels; everything else is in pyproject.toml."""

import os
import subprocess
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CORE = Path("src/fastmelo/_core")
LOOP = "fastmelo._core.engine.loop"
SHARED = "fastmelo._core._shared"  # Cython's memoryviews, compiled once instead of in every module
# Without fused multiply-adds every vector width rounds alike, so results are the same bits.
GNU_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
MSVC_FLAGS = ["/std:c11", "/utf-8", "/fp:precise"]  # from 2022 on, this never fuses
# GCC would otherwise unroll the short loops over filters before it can vectorise them.
GCC_FLAGS = ["--param=max-completely-peel-times=2"]
# Set here because a .pyx header does not reach the inline functions of a .pxd.
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
}


def sources() -> dict[str, Path]:
    """The source of each module, by its name. The loop is compiled once for each rule."""
    found = {".".join(path.with_suffix("").parts[1:]): path for path in CORE.rglob("*.pyx")}
    loop = found.pop(LOOP).read_text("utf-8")
    for rule in CORE.glob("rules/*.pxd"):
        copy = found[f"{LOOP}_{rule.stem}"] = Path(f"build/loops/loop_{rule.stem}.pyx")
        text = loop.replace("rules.elo cimport", f"rules.{rule.stem} cimport")
        if not copy.exists() or copy.read_text("utf-8") != text:  # a new date would rebuild it
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text, "utf-8")
    return found


def flags_for(compiler) -> list[str]:
    if compiler.compiler_type == "msvc":
        return MSVC_FLAGS
    # The name does not tell: on macOS, `gcc` is Clang.
    command = [*compiler.compiler_so, *(f"-I{folder}" for folder in compiler.include_dirs)]
    macros = subprocess.check_output([*command, "-dM", "-E", "-xc", os.devnull])
    return GNU_FLAGS if b"__clang_major__" in macros else GNU_FLAGS + GCC_FLAGS


class BuildKernels(build_ext):
    def build_extensions(self) -> None:
        if not getattr(self.compiler, "initialized", True):
            self.compiler.initialize()  # MSVC's, which parallel builds would race to do
        flags = flags_for(self.compiler)
        for extension in self.extensions:
            extension.extra_compile_args = flags
        super().build_extensions()


def extensions() -> list[Extension]:
    headers = [header.as_posix() for header in sorted(CORE.glob("*.h"))]
    modules = [
        Extension(name, [str(source)], include_dirs=[str(CORE)], depends=headers)
        for name, source in sorted(sources().items())
    ]
    return cythonize(
        [*modules, Extension(SHARED, ["_shared.c"])],
        shared_utility_qualified_name=SHARED,
        compiler_directives=DIRECTIVES,
        include_path=["src"],
        build_dir="build/cython",
        nthreads=os.process_cpu_count(),
    )


if __name__ == "__main__":  # Cython's worker processes import this file
    setup(
        ext_modules=extensions(),
        cmdclass={"build_ext": BuildKernels},
        options={"build_ext": {"parallel": os.process_cpu_count()}},
    )
