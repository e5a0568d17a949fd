"""Build for other compilers and platforms, test each build, and compare it with the native one."""

import argparse
import os
import subprocess
import sys

from portable.targets import BUILD, ROOT, TARGETS, MissingToolError, Target

RATINGS = ["-m", "portable.ratings"]
LOGS = str(BUILD / "logs")


def run(command: list[str], environment: dict[str, str]) -> None:
    """Through pipes, since Python under Wine cannot start with a file as a standard stream."""
    pipes = {"input": b"", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=False, **pipes)
    print(done.stdout.decode(errors="replace"), end="", flush=True)
    done.check_returncode()


def build(name: str, target: Target) -> None:
    """Through setup.py, so that its flags are what is tested."""
    environment = {
        "CC": target.compiler,
        "LDSHARED": f"{target.compiler} -shared",
        "CFLAGS": f"-DNDEBUG {target.flags}",
    }
    if target.suffix:
        environment["SETUPTOOLS_EXT_SUFFIX"] = target.suffix
    folders = [f"--build-lib={BUILD / name}", f"--build-temp={BUILD / 'objects' / name}"]
    setup = [sys.executable, "setup.py", "--quiet", "build", *folders]
    run([*setup, "build_ext", *target.build_options], environment)


def check(name: str, target: Target) -> None:
    path = target.path_separator.join(map(str, [BUILD / name, *target.packages]))
    environment = target.environment | {"PYTHONPATH": path}
    run([*target.python, *RATINGS, "check", LOGS], environment)
    run([*target.python, "-m", "pytest", "--quiet", "@portable/tests.txt"], environment)


def outcome(name: str) -> str:
    print(f"== {name}", flush=True)
    try:
        target = TARGETS[name]()
        build(name, target)
        check(name, target)
    except MissingToolError as missing:
        return f"not run: it needs {missing}"
    except subprocess.CalledProcessError as error:
        return f"failed in: {' '.join(map(str, error.cmd))}"
    return "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", choices=TARGETS, help="by default, all of them")
    names = parser.parse_args().targets or TARGETS
    run([sys.executable, *RATINGS, "record", LOGS], {"PYTHONPATH": str(ROOT / "src")})
    outcomes = {name: outcome(name) for name in names}
    for name, said in outcomes.items():
        print(f"{name}: {said}")
    return int(set(outcomes.values()) != {"passed"})


if __name__ == "__main__":
    sys.exit(main())
