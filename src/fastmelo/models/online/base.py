"""What the models that rate games one after another have in common."""

import sys
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, cast

import numpy as np

from fastmelo._core.engine.live import Live
from fastmelo.arrays import Array, Floats
from fastmelo.errors import NO_CONTESTS, LogError, OverlapError
from fastmelo.games.batch import Batch
from fastmelo.games.parse.names import player_name, several
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import Log
from fastmelo.models.base import PlayerModel
from fastmelo.models.draws import framed, outcomes
from fastmelo.models.estimator import locked
from fastmelo.models.online import contest, live, replay
from fastmelo.models.online.resume.overlap import Overlap
from fastmelo.models.online.rule import Rule
from fastmelo.models.online.state import State
from fastmelo.models.storage.saved import Saved

if TYPE_CHECKING:
    import pandas as pd

FEATURES = ("rating_a", "rating_b", "expected")


class OnlineModel(PlayerModel):
    """A subclass stores its parameters and turns them into a `Rule`."""

    _state: State | None = None
    _outdated = False  # whether the parameters no longer suit the state
    _quick: Live | None = None  # set while a game needs only its players, score and venue

    @abstractmethod
    def _rule(self) -> Rule: ...

    @locked
    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        overlap: Literal["raise", "skip", "rate"] = "raise",
        **options: Unpack[ReadOptions],
    ) -> Self:
        """Rate further games.

        Afterwards the model is exactly what one fit of all the games would give. Otherwise the
        call is refused with an `OverlapError` that says what differs, and nothing changes.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        overlap : {"raise", "skip", "rate"}
            "raise" refuses a log that repeats rated games or goes back in time. "skip" passes over
            the rated ones, as a grown file or an export of recent days needs. "rate" takes every
            game for new, unless it has a known id, and rates late ones out of order.
        **options
            See `ReadOptions`.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> games = fm.datasets.league(500)
        >>> model = fm.Elo().fit(games[:300]).partial_fit(games, overlap="skip")
        >>> model.n_games_, model.skipped_
        (500, {'already rated': 300})
        """
        state = self._writable()
        log = self._open(X, y, sample_weight, options, fitted=self._has_state())
        state.settle()

        def rate(batches: Iterable[Batch]) -> Overlap:
            with state.transaction():
                replay.rate(state, (check := Overlap(state, overlap, log.name)).new_games(batches))
            return check

        try:
            check = log.replay(rate)
            start, repeated = check.start, check.skipped
        except OverlapError:
            # Games that were entered late belong among the old ones, which only a new fit can do.
            if not (
                overlap == "skip"
                and state.refittable
                and log.can_repeat
                and Overlap(state, overlap, 0).holds_all(whole := log.whole())
            ):
                raise
            start, repeated = 0, state.games
            state = replay.rate(self._new_state(), whole.sorted().pieces())
        self._take_up(state, log, start, repeated)
        return self

    def update(self, a: Any, b: Any, score: Any, *, neutral: Any = None, **fields: Any) -> float:
        """Rate one game, with or without a `fit` first.

        Parameters
        ----------
        a, b : str, int or list
            The first and the second player, or team. A new name is a newcomer.
        score : float or str
            The score of `a`, from 0 to 1, or a spelling such as "1-0".
        neutral : bool, optional
            Whether `a` has no advantage.
        **fields
            The game's `time`, `weight`, `margin`, `context` or `season`; see `ReadOptions`. With
            `game`, an id, the call can safely be retried: a game already rated changes nothing.

        Returns
        -------
        float
            The score that was expected of `a` before the game; on a retry, what is expected now.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.Elo()
        >>> model.update("ann", "bo", 1), model.rating("ann")
        (0.5, 1516.0)
        """
        with self._lock:  # the decorator would double the time of a call
            quick = None if fields else self._quick
            if (
                quick is not None
                and (expected := quick.update(a, b, score, neutral, None)) is not None
            ):
                return expected
            state = self._writable()
            expected = live.update(state, a, b, score, neutral, fields)
            rule = state.ratings.rule
            plain = rule.periods is None and not rule.needs and not state.ratings.warm_up_left
            self.__dict__.update(_state=state, _quick=state.live if plain else None)
            return expected

    def expect(
        self, a: Any, b: Any, *, neutral: Any = None, time: Any = None, context: Any = None
    ) -> float:
        """Predict one game, far more quickly than `predict` would.

        Parameters
        ----------
        a, b : str, int or list
            The first and the second player, or team. One that the model has not seen is a newcomer.
        neutral : bool, optional
            Whether `a` has no advantage.
        time : optional
            When the game is played. By default, with the last one rated.
        context : str, optional
            Its surface or map, for a model that learns them.

        Returns
        -------
        float
            The expected score of `a`.

        Examples
        --------
        >>> import fastmelo as fm
        >>> round(fm.Elo().fit([("ann", "bo", 1)]).expect("ann", "bo"), 3)
        0.546
        """
        with self._lock:  # the decorator would double the time of a call
            if (state := self._state) is None:
                return self._unrated().expect(a, b, neutral=neutral, time=time, context=context)
            if isinstance(a, contest.TEAMS) or isinstance(b, contest.TEAMS):
                return self._expect_sides(contest.named((a, b)), neutral, time)[0][0]
            rule = state.ratings.rule
            plain = time is None and rule.periods is None and not (rule.counts_days and state.dated)
            expected = state.live.expect(a, b, neutral, None) if plain and context is None else None
            if expected is None:
                expected = live.expect(state, a, b, neutral, time, context)
            if expected is None:
                expected = self.predict(
                    [(a, b)], neutral=neutral, time=time, context=context
                ).item()
            return expected

    @locked
    def update_ranking(self, sides: Iterable[Any], ranks: Any = None, **fields: Any) -> Floats:
        """Rate one game of any number of sides, with or without a `fit` first.

        Parameters
        ----------
        sides : list
            Each a player, or a list of players.
        ranks : list, optional
            Each side's place: lower is better, equal places tie, and None ties last. By default
            `sides` is in finishing order.
        **fields
            As for `update`.

        Returns
        -------
        ndarray
            The share of the other sides that each was expected to beat.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.Elo()
        >>> model.update_ranking(["ann", "bo", "cy"]), model.rating("ann")
        (array([0.5, 0.5, 0.5]), 1525.6)
        """
        state, teams = self._writable(), contest.named(sides)
        places = contest.places(ranks, len(teams))
        score = 0.5 + 0.5 * (places[0] < places[1]) - 0.5 * (places[0] > places[1])
        expected = live.update_sides(
            state, teams, places, score, fields.pop("neutral", None), fields
        )
        self._state = state
        return np.array(expected)

    @locked
    def expect_ranking(self, sides: Iterable[Any], *, time: Any = None) -> "pd.DataFrame":
        """Predict one game of any number of sides, on neutral ground.

        Parameters
        ----------
        sides : list
            Each a player, or a list of players.
        time : optional
            As for `expect`.

        Returns
        -------
        DataFrame
            For each `side` as given, its chance to `win` and its `expected_rank`, from 1.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.Elo().fit([("ann", "bo", 1), ("bo", "cy", 1)])
        >>> model.expect_ranking(["ann", "bo", "cy"]).round(2)
          side   win  expected_rank
        0  ann  0.36           1.93
        1   bo  0.33           2.00
        2   cy  0.30           2.07
        """
        import pandas as pd

        given = sides if isinstance(sides, str) else list(sides)
        model = self if self._has_state() else self._unrated()
        shares, odds = np.array(model._expect_sides(contest.named(given), True, time))
        wins = 1 / (1 + (len(shares) - 1) * odds)  # exact if the pairs follow Luce's rule
        ranks = 1 + (len(shares) - 1) * (1 - shares)
        return pd.DataFrame(
            {"side": pd.Series(given), "win": wins / wins.sum(), "expected_rank": ranks}
        )

    @locked
    def stakes(self, a: Any, b: Any, *, neutral: Any = None, **fields: Any) -> "pd.DataFrame":
        """Show what each result of a game would do to both ratings. The model does not change.

        Parameters
        ----------
        a, b : str or int
            The first and the second player.
        neutral : bool, optional
            Whether `a` has no advantage.
        **fields
            As for `update`.

        Returns
        -------
        DataFrame
            For a `win`, `draw` or `loss` by the first player, the change in the ratings of `a`
            and `b`.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit([("ann", "bo", 1)]).stakes("ann", "bo").round(1)
                 a     b
        win   14.5 -14.5
        draw  -1.5   1.5
        loss -17.5  17.5
        """
        import pandas as pd

        trial, names = self.clone(), [player_name(a), player_name(b)]
        trial._state = state = self._writable()
        known = [name for name in names if name in trial]
        changes = {}
        for result, score in (("win", 1.0), ("draw", 0.5), ("loss", 0.0)):
            with state.trial(np.array(list(map(state.players.number, known)), np.int32)):
                live.enrol(state, [name for name in dict.fromkeys(names) if name not in known])
                before = np.array(list(map(trial.rating, names)))
                live.update(state, a, b, score, neutral, dict(fields))
                changes[result] = np.array(list(map(trial.rating, names))) - before
        return pd.DataFrame.from_dict(changes, orient="index", columns=["a", "b"])

    @locked
    def add_player(self, name: Any, like: Any = None, rating: float | None = None) -> Self:
        """Enter a player who has not played yet.

        Parameters
        ----------
        name : str or int
            The new player.
        like : str or int, optional
            A player to inherit all that is known of, as suits a checkpoint trained from a parent.
        rating : float, optional
            A rating to start at, in place of `initial_rating`.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().add_player("guest", rating=1800).rating("guest")
        1800.0
        """
        live.add_player(state := self._writable(), name, like, rating)
        self._state = state
        return self

    @locked
    def fit_predict(
        self, X: Any, y: Any = None, sample_weight: Any = None, **options: Unpack[ReadOptions]
    ) -> Floats:
        """Fit, and return each game's expected score as it stood before the game.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        **options
            See `ReadOptions`.

        Returns
        -------
        ndarray
            In input order: for a file, a value for each game; for a table in memory, one for each
            row, NaN where it was not a game. If each player of a contest has a row, its value is
            its side's expected share of the other sides beaten.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit_predict([("ann", "bo", 1), ("ann", "bo", 0)]).round(3)
        array([0.5  , 0.546])
        """
        return self._fit_traced(self._open(X, y, sample_weight, options), None)[:, 0]

    @locked
    def fit_transform(
        self, X: Any, y: Any = None, sample_weight: Any = None, **options: Unpack[ReadOptions]
    ) -> "pd.DataFrame":
        """Fit, and return features for another model into which no game's result has leaked.

        Parameters
        ----------
        X, sample_weight
            As for `fit`.
        y : array-like, optional
            Used only if `X` has no results, since in a pipeline it is the next model's target.
        **options
            See `ReadOptions`.

        Returns
        -------
        DataFrame
            `rating_a`, `rating_b` and `expected` from before each game, with rows as in
            `fit_predict`.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit_transform([("ann", "bo", 1), ("ann", "bo", 0)]).round(2)
           rating_a  rating_b  expected
        0    1500.0    1500.0      0.50
        1    1516.0    1484.0      0.55
        """
        log = self._open(X, y, sample_weight, options).variant(checks_y=False)
        return self._features(self._fit_traced(log, "ratings"), X)

    @locked
    def transform(self, X: Any, **options: Unpack[ReadOptions]) -> "pd.DataFrame":
        """Give the features of `fit_transform` from today's ratings.

        Parameters
        ----------
        X : log
            As for `predict`.
        **options
            As for `predict`.

        Returns
        -------
        DataFrame
            `rating_a`, `rating_b` and `expected` for every row.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit([("ann", "bo", 1)]).transform([("bo", "ann")]).round(2)
           rating_a  rating_b  expected
        0    1484.0    1516.0      0.45
        """
        batch = self._fixtures(X, options)
        estimates = np.empty((len(batch), 2, 2))
        expected = self._fitted().expect(batch, *self._look_up(batch), None, estimates)
        return self._features(np.column_stack((estimates[:, :, 0], expected)), X)

    def history(
        self,
        X: Any,
        y: Any = None,
        players: Iterable[Any] | None = None,
        **options: Unpack[ReadOptions],
    ) -> "pd.DataFrame":
        """Follow players through a log, as if the model were fitted to it. It does not change.

        Parameters
        ----------
        X, y
            As for `fit`.
        players : list, optional
            Whom to follow; by default, everyone.
        **options
            See `ReadOptions`.

        Returns
        -------
        DataFrame
            A row after each game of each player: `player`, `game` (counted from 0 in time order),
            `time` if the log has it, `rating`, and `deviation` if the model has it.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().history([("ann", "bo", 1), ("cy", "bo", 0)], players=["bo"]).round()
          player  game  rating
        0     bo     0  1484.0
        1     bo     1  1501.0
        """
        import pandas as pd

        chosen, log = None if players is None else several(players), self._open(X, y, None, options)

        def follow(games: Iterable[Batch]) -> dict[str, Any]:
            columns = replay.history(state := self._new_state(), games, chosen)
            return columns | {"player": state.players.column(columns["player"])}

        columns = log.replay(follow)
        if not self._has_deviations:
            del columns["deviation"]
        return pd.DataFrame(columns, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of `transform`, for scikit-learn.

        Parameters
        ----------
        input_features : optional
            Ignored.

        Returns
        -------
        ndarray of str
            The three names.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().get_feature_names_out().tolist()
        ['rating_a', 'rating_b', 'expected']
        """
        return np.array(FEATURES, object)

    def set_output(
        self, *, transform: Literal["default", "pandas", "polars"] | None = None
    ) -> Self:
        """Choose the kind of frame that `transform` and `fit_transform` return.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            The default is pandas. None changes nothing.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().set_output(transform="polars").fit_transform([("ann", "bo", 1)]).row(0)
        (1500.0, 1500.0, 0.5)
        """
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(f'transform must be "pandas" or "polars", not {transform!r}')
        return self if transform is None else self._asking(transform=transform)

    def set_partial_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing should pass weights to `partial_fit`.

        Parameters
        ----------
        sample_weight : bool, str or None
            As for `set_fit_request`.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().set_partial_fit_request(sample_weight=True)
        Elo()
        """
        return self._asking(partial_fit=sample_weight)

    @property
    @locked
    def log_loss_(self) -> float:
        """The mean log loss of all pre-game predictions so far."""
        return self._fitted().ratings.engine.log_loss()

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            self._change({name: value})

    @locked
    def _change(self, params: dict[str, Any]) -> None:
        super()._change(params)
        if self._state is not None:
            self._outdated, self._quick = True, None
            with suppress(ValueError):  # the next call that rates a game will raise it
                self._writable()

    def _writable(self) -> State:
        """The state to rate further games in; a new one is not yet the model's."""
        if (state := self._state) is None:
            return self._new_state()
        if self._outdated:
            state.ratings.adopt(self._rule())
            state.live.unbind()
            state.refittable &= repr(state.params) == repr(self.get_params())
            state.params, self._outdated = self.get_params(), False
        return state

    def _unrated(self) -> Self:
        fresh = self.clone()
        fresh._state = self._new_state()
        return fresh

    def _expect_sides(self, teams: list[list[str]], neutral: Any, time: Any) -> list[list[float]]:
        """Each side's expected share of the others beaten, and the mean odds against it."""
        state = self._fitted()
        if not state.ratings.rule.rates_contests:
            raise LogError(NO_CONTESTS)
        batch = self._placed(contest.as_batch(teams), neutral, time)
        results = state.expect_sides(batch, *self._look_up(batch))
        return [contest.of_each(values, teams) for values in results]

    def _new_state(self) -> State:
        return State(self._rule(), self.get_params())

    def _take_up(
        self, state: State, log: Log | None = None, start: int = 0, repeated: int = 0
    ) -> None:
        """`log` has just been rated; it repeated so many games from the position `start` on."""
        if log is not None:
            state.skipped = log.skipped | ({"already rated": repeated} if repeated else {})
            state.settled = replace(state.settled, log_start=start, log_name=log.name)
        self.__dict__.update(_state=state, _outdated=False, _quick=None)

    def _fit(self, log: Log) -> None:
        self._take_up(log.replay(lambda games: replay.rate(self._new_state(), games)), log)
        self._fitted().players.warn_of_groups()

    def _fit_traced(self, log: Log, more: Literal["ratings", "draws", None]) -> Floats:
        results = replay.before_each_game(state := self._new_state(), log, more)
        self._take_up(state, log)
        state.players.warn_of_groups()
        return results

    def _fit_outcomes(self, log: Log) -> Floats:
        draws, expected = self._fit_traced(log, "draws").T
        return outcomes(expected, draws)

    def _features(self, values: Floats, X: Any) -> "pd.DataFrame":
        import narwhals as nw

        config = sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else {}
        if self._requests.get("transform", config.get("transform_output")) == "polars":
            return cast(
                "pd.DataFrame", nw.from_numpy(values, FEATURES, backend="polars").to_native()
            )
        return framed(values, FEATURES, X)

    def _reading(self, fitted: bool) -> dict[str, Any]:
        rule = self._fitted().ratings.rule if fitted else self._rule()
        return {
            "uses": rule.uses,
            "contests": rule.rates_contests,
            "needs_order": True,
            "dated": self._fitted().dated if fitted else None,
        }

    def _has_state(self) -> bool:
        return self._state is not None

    def _fitted(self) -> State:
        if self._state is None:
            raise self._not_fitted()
        return self._state

    def _fitted_params(self) -> dict[str, Any] | None:
        return self._fitted().params if self._outdated else None

    def _restore(self, saved: Saved) -> None:
        (state := self._new_state()).restore(saved)
        self._take_up(state)
