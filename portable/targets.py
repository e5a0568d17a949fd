"""How to compile for each platform that a Linux x86-64 machine can imitate, and run its Python."""

import importlib.util
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/portable"
VERSION = "{}.{}".format(*sys.version_info)
ABI = VERSION.replace(".", "")
ZIG = f"{sys.executable} -m ziglang cc -target"
ARM_LIBC = Path("/usr/aarch64-linux-gnu")
STRICT = f"-std=c11 -Werror=vla -Werror=pointer-arith -include {ROOT / 'portable/strict.h'}"


class MissingToolError(Exception):
    pass


@dataclass
class Target:
    compiler: str
    flags: str = ""
    python: list[str] = field(default_factory=lambda: [sys.executable])
    suffix: str | None = None  # of a compiled module
    build_options: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    path_separator: str = ":"
    packages: list[Path] = field(default_factory=list)


def need(found: object, what: str) -> None:
    if not found:
        raise MissingToolError(what)


def foreign_python(conda_platform: str, wheel_platform: str) -> tuple[Path, Path]:
    """The folders of another platform's Python and of its packages, fetched if they are absent."""
    need(importlib.util.find_spec("ziglang"), "ziglang (the `portable` dependency group)")
    need(importlib.util.find_spec("uv"), "uv (from PyPI)")
    home, packages = BUILD / f"{conda_platform}-{ABI}", BUILD / f"{conda_platform}-{ABI}-packages"
    if not (fetched := home / "fetched").exists():
        need(shutil.which("micromamba"), "micromamba, to fetch Python from conda-forge")
        shutil.rmtree(home, ignore_errors=True)
        create = ["micromamba", "create", "--quiet", "--yes", "--no-pyc", "--prefix", home]
        create += ["--override-channels", "--channel", "conda-forge", "--platform", conda_platform]
        systems = {"CONDA_OVERRIDE_GLIBC": "2.28", "CONDA_OVERRIDE_WIN": "10"}
        python = f"python={VERSION}.*=*_cp{ABI}"
        subprocess.run([*create, python], env=os.environ | systems, check=True)
        fetched.touch()
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode"]
    install += ["--python", sys.executable, "--python-platform", wheel_platform]
    install += ["--target", packages, "--requirements", "pyproject.toml", "--group", "wheel-test"]
    subprocess.run(install, cwd=ROOT, check=True)
    return home, packages


def plain() -> Target:
    need(shutil.which("gcc"), "gcc")
    return Target("gcc", STRICT)


def clang() -> Target:
    need(shutil.which("clang"), "clang")
    return Target("clang")


def aarch64() -> Target:
    need(shutil.which("qemu-aarch64"), "qemu-aarch64 (Debian's qemu-user)")
    need((ARM_LIBC / "lib/libc.so.6").exists(), f"{ARM_LIBC} (Debian's libc6-arm64-cross)")
    home, packages = foreign_python("linux-aarch64", "aarch64-manylinux_2_28")
    return Target(
        f"{ZIG} aarch64-linux-gnu.2.28",
        # A CPU with fused multiply-adds, and without the features that are slowest to emulate.
        python=["qemu-aarch64", "-cpu", "neoverse-n1", f"{home}/bin/python{VERSION}"],
        suffix=f".cpython-{ABI}-aarch64-linux-gnu.so",
        build_options=[f"--include-dirs={home}/include/python{VERSION}"],
        environment={"QEMU_LD_PREFIX": str(ARM_LIBC)},
        packages=[packages],
    )


def windows() -> Target:
    """With the plain C that MSVC is given."""
    need(shutil.which("wine"), "wine (Debian's wine and wine64)")
    home, packages = foreign_python("win-64", "x86_64-pc-windows-msvc")
    # Wine 8 lacks functions that this optional module calls, and some that NumPy needs of the C
    # runtime, for which Python's own copy is used.
    (home / "DLLs/_wmi.pyd").unlink(missing_ok=True)
    environment = {
        "WINEPREFIX": str(BUILD / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,mscoree,mshtml=d",
    }
    subprocess.run(["wine", "winecfg", "-v", "win10"], env=os.environ | environment, check=True)
    return Target(
        f"{ZIG} x86_64-windows-gnu",
        f"{STRICT} -Werror=gnu",
        python=["wine", f"{home}/python.exe"],
        suffix=f".cp{ABI}-win_amd64.pyd",
        build_options=[
            f"--include-dirs={home}/include",
            f"--link-objects={home}/libs/python{ABI}.lib",
        ],
        environment=environment,
        path_separator=";",
        packages=[packages],
    )


TARGETS = {target.__name__: target for target in (plain, clang, aarch64, windows)}
