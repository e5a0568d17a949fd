"""What an editor shows of the package."""

import inspect
import subprocess
import sys
from functools import cached_property

import pytest
from numpydoc.docscrape import NumpyDocString

import fastmelo as fm
from fastmelo.games.fields import FIELDS, OPTIONAL_FIELDS


def public_objects():
    for name in set(fm.__all__) - {"errors"}:
        found = getattr(fm, name)
        for item in (
            [getattr(found, n) for n in found.__all__] if inspect.ismodule(found) else [found]
        ):
            yield item
            if inspect.isclass(item):
                methods = inspect.getmembers(item, inspect.isfunction)
                yield from (method for name, method in methods if not name.startswith("_"))


def names_in(section):
    return {name.strip(" *") for entry in section for name in entry.name.split(",")}


@pytest.mark.parametrize(
    "item",
    sorted(set(public_objects()), key=lambda o: o.__qualname__),
    ids=lambda o: o.__qualname__,
)
def test_everything_public_is_documented(item):
    doc = NumpyDocString(inspect.cleandoc(item.__doc__))
    assert doc["Summary"]
    assert any(line.startswith(">>>") for line in doc["Examples"])
    documented = names_in(doc["Parameters"])
    if inspect.isclass(item):
        members = inspect.getmembers(item, lambda m: isinstance(m, property | cached_property))
        attributes = {name for name, _ in members if not name.startswith("_")}
        documented |= names_in(doc["Attributes"])
        if item in (fm.datasets.LeagueGames, fm.datasets.LeagueContests):  # the rest is inherited
            return
        assert attributes <= documented
    else:
        assert doc["Returns"]
    parameters = (
        item.__annotations__ if item is fm.ReadOptions else inspect.signature(item).parameters
    )
    assert set(parameters) - {"self"} <= documented


def test_every_field_is_an_option_a_flag_and_an_attribute():
    from fastmelo.cli.rate import rate

    assert FIELDS.keys() <= fm.ReadOptions.__annotations__.keys()
    assert FIELDS.keys() <= {option.name for option in rate.params}
    games = fm.Games(["x"], ["y"], [1], **dict.fromkeys(OPTIONAL_FIELDS, 1))
    of_duels = [name for name, field in FIELDS.items() if field.type not in ("member", "count")]
    assert list(games.to_frame()) == of_duels
    assert all(len(getattr(games, name)) == 1 for name in of_duels)
    contests = fm.datasets.contests(1, 10)
    assert FIELDS.keys() - of_duels - {"wins", "draws", "losses"} <= {*contests.to_frame()}


def test_a_type_checker_sees_options_and_models(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import fastmelo as fm\n"
        "fm.load('m.npz').partial_fit('games.csv', time=False, errors='skip').leaderboard()\n"
        "fm.load('m.npz', fm.NoisyElo).noise_ + 1\n"
        "fm.Elo().fit('games.csv', error='skip')\n"
        "fm.read_games('games.csv', dayfirst='yes')\n"
        "fm.load('m.npz').leaderbored()\n"
    )
    command = [sys.executable, "-m", "mypy", script]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    assert [line.split(":")[1] for line in lines if ": error:" in line] == ["4", "5", "6"]
