"""A glob that no shell has expanded, as on Windows."""

import sys

from fastmelo import read_games
from fastmelo.cli import main
from tests.io.logs import GAMES, csv_of, rows


def test_its_files_are_read_in_natural_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, game in zip((2, 10, 11), GAMES, strict=True):
        (tmp_path / f"round{number}.csv").write_text(csv_of([game]))
    monkeypatch.setattr(sys, "argv", ["fastmelo", "convert", "round*.csv", "all.csv"])
    main(standalone_mode=False)
    assert rows(read_games("all.csv")) == GAMES
