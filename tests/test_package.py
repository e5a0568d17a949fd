"""The package as a whole: what it imports, and whether its manual runs."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import fastmelo as fm
from fastmelo.cli import main

ROOT = Path(__file__).parents[1]
# A module may import from its own layer and from those after it.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["plot", "report"],
    ["analysis"],
    ["models"],
    ["io"],
    ["datasets", "metrics"],
    ["games"],
    ["_core"],
    ["arrays", "atomic", "catalogue", "errors", "parallel"],
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def test_imports_point_one_way():
    package = ROOT / "src" / "fastmelo"
    for file in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = file.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("fastmelo"):
                for alias in node.names:
                    layer = f"{node.module}.{alias.name}".split(".")[1]
                    assert DEPTH.get(layer, len(LAYERS)) >= DEPTH[own], f"{file} imports {layer}"


def test_rating_a_csv_imports_no_heavy_library(tmp_path):
    (tmp_path / "log.csv").write_text("date,a,b,score\n2025-01-01,x,y,1-0\n")
    script = (
        "import sys; from fastmelo.cli import main\n"
        "main(['rate', 'log.csv'], standalone_mode=False)\n"
        "assert not {'pandas', 'pyarrow', 'scipy', 'sklearn', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_every_public_name_resolves():
    assert all(getattr(fm, name).__doc__ for name in fm.__all__)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_the_manual_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.chdir(tmp_path)
    main(["simulate", "games.csv"], standalone_mode=False)  # as the README does
    text = page.read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    plt.close("all")
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


@pytest.mark.parametrize(
    ("example", "arguments", "expected"),
    [
        ("nightly_league.py", [], "the same as rating the whole season at once: True"),
        ("football_season.py", [], "relegated"),
        ("sklearn_features.py", [], "with ratings"),
        ("noisy_elo.py", ["--games", "20000"], "0.85599"),
        ("noise_study.py", ["--replications", "1"], "BatchMElo"),
    ],
)
def test_the_examples_run(example, arguments, expected, tmp_path):
    command = [sys.executable, ROOT / "examples" / example, *arguments]
    assert (
        expected
        in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    )
