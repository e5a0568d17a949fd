"""Nights of a running league, whose log grows and is edited, against one fit of the truth."""

import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.errors import OverlapError
from fastmelo.models.online.resume import rated_games

NIGHTS = 25
START = np.datetime64("2025-01-01T00:00:00")


class League:
    """The true history, and the files that a keeper might make of it."""

    def __init__(self, players, times, ids, seed):
        self.rng, self.times, self.ids = np.random.default_rng(seed), times, ids
        self.names = np.array([f"p{number}" for number in range(players)], object)
        self.skills = self.rng.normal(0, 0.7, players)
        self.played, self.clock, self.truth = 0, 0, None
        self.play(60)

    def play(self, fewest=0):
        """Tonight's games; a night may end in the middle of a day."""
        rng, size = self.rng, self.rng.integers(fewest or 5, 150)
        a = rng.integers(len(self.names), size=size)
        b = (a + rng.integers(1, len(self.names), size)) % len(self.names)
        lead = self.skills[a] - self.skills[b] + rng.logistic(size=size)
        seconds = self.clock + np.cumsum(rng.integers(1, 3000, size))
        games = {
            "a": self.names[a],
            "b": self.names[b],
            "score": np.digitize(lead, [-0.2, 0.2]) / 2,
        }
        games |= {
            "time": START + seconds.astype("timedelta64[s]"),
            "id": self.played + np.arange(size),
        }
        self.played, self.clock = self.played + size, seconds[-1]
        self.truth = pd.concat([self.truth, pd.DataFrame(games)], ignore_index=True)
        return size

    def file(self, games):
        time = {"exact": games.time, "daily": games.time.dt.floor("D"), "one date": START}
        table = games.assign(time=time[self.times]) if self.times else games.drop(columns="time")
        return fm.read_games(table, game="id" if self.ids else None)

    def grown(self):
        self.play()
        return self.truth

    def unchanged(self):
        return self.truth

    def split(self):
        size = self.play()
        return self.truth[-size:]

    def windowed(self):
        size, days = self.play(), self.truth.time.dt.floor("D")
        if self.times in ("exact", "daily"):
            return self.truth[
                days >= days.iloc[-size - 1] - pd.Timedelta(days=self.rng.integers(1, 9))
            ]
        return self.truth[-size - self.rng.integers(40, 55) :]

    def old_row(self):
        """Often a late one, but perhaps any."""
        return len(self.truth) - 1 - self.rng.integers(self.rng.choice([3, 30, len(self.truth)]))

    def corrected(self):
        row = self.old_row()
        self.truth.loc[row, "score"] = (self.truth.score[row] == 0 and 1.0) or 0.0
        return self.grown()

    def deleted(self):
        self.truth = self.truth.drop(index=self.old_row())
        return self.grown()

    def cheater_deleted(self):
        if len(self.names) < 5:
            return self.deleted()
        self.play()
        cheater = self.truth.a[self.rng.integers(50)]
        self.truth = self.truth[(self.truth.a != cheater) & (self.truth.b != cheater)]
        self.truth = self.truth.reset_index(drop=True)
        self.names[self.names == cheater] = f"after {cheater}"
        return self.truth

    def renamed(self):
        old = self.truth.a[self.old_row()]
        self.truth, self.names[self.names == old] = self.truth.replace(old, f"{old}'"), f"{old}'"
        return self.grown()

    def sorted_by_player(self):
        return self.grown().sort_values(self.rng.choice(["a", "b"]), kind="stable")

    def reversed(self):
        return self.grown()[::-1]

    def shuffled_then_grown(self):
        old, size = self.truth.sample(frac=1, random_state=self.rng), self.play()
        return pd.concat([old, self.truth[-size:]])

    def dates_added(self):
        self.times = self.times or "daily"
        return self.grown()


ORDINARY = [League.grown, League.split, League.windowed, League.unchanged]
EDITS = [League.corrected, League.deleted, League.cheater_deleted, League.renamed]
REORDERINGS = [League.sorted_by_player, League.reversed, League.shuffled_then_grown]


def ratings_of(model):
    return model.n_games_, dict(zip(model.players_, model.ratings_, strict=True))


def play_out(players, times, ids, seed):
    league, refused = League(players, times, ids, seed), 0
    model = fm.Glicko2().fit(league.file(league.truth))
    for night in range(NIGHTS):
        # Where ties in time are re-sorted, ids find the old games, but not the order of the new.
        tied = ids and league.times in ("daily", "one date")
        changes = [*EDITS, League.dates_added] + REORDERINGS * (not tied)
        ordinary, before, last = league.rng.random() < 0.6, ratings_of(model), league.truth.iloc[-1]
        event = league.rng.choice(ORDINARY if ordinary else changes)
        table = event(league)
        truth = fm.Glicko2().fit(league.file(league.truth))
        try:
            model.partial_fit(league.file(table), overlap="skip")
        except OverlapError:
            assert ratings_of(model) == before
            # New games that start with all of the last day's cannot be told from an export.
            day = league.truth[league.truth.time >= last.time.floor("D")].loc[: last.name]
            columns = ["a", "b", "score"]
            alike = np.array_equal(day[columns], table[columns][: len(day)])
            assert not ordinary or (alike and league.times == "daily" and not ids), (night, event)
            model, refused = truth, refused + 1
        assert ratings_of(model) == ratings_of(truth), (night, event)
    return refused


@pytest.mark.parametrize("ids", [False, True], ids=["", "ids"])
@pytest.mark.parametrize("times", [None, "one date", "daily", "exact"])
@pytest.mark.parametrize("players", [2, 3, 5, 30, 1000])
def test_each_night_is_exact_or_refused(players, times, ids):
    assert sum(play_out(players, times, ids, seed) for seed in range(2)) > 0


@pytest.mark.parametrize("times", [None, "one date", "daily", "exact"])
@pytest.mark.parametrize("players", [2, 30])
def test_the_same_when_most_games_are_no_longer_kept_whole(players, times, monkeypatch):
    monkeypatch.setattr(rated_games, "RECENT", 300)
    monkeypatch.setattr(rated_games, "STRIDE", 64)
    monkeypatch.setattr(rated_games, "QUARTER_HOUR", 86_400)
    assert play_out(players, times, False, 2) > 0
