"""`fastmelo rate`."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import numpy as np

import fastmelo
from fastmelo.arrays import Array
from fastmelo.cli import arguments, destinations, output
from fastmelo.errors import LogError, ignoring_warnings
from fastmelo.games.batch import gathered
from fastmelo.games.fields import FIELDS
from fastmelo.games.games import Games
from fastmelo.io.stream import Log, open_log
from fastmelo.models import standing
from fastmelo.models.online.base import OnlineModel
from fastmelo.models.online.resume.overlap import POLICIES
from fastmelo.report import tables

_WORTH_SAYING = 0.001  # a gain in log loss that shows in three decimals
_CYCLIC = 0.05  # the share of the prediction from which cycles are worth a picture


@click.command()
@arguments.files_argument
@arguments.model_option(None, help="[default: melo]")
@arguments.set_option
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, help="Rows to print.")
@click.option(
    "--min-games", type=click.IntRange(0), default=0, help="Leave out players with fewer."
)
@click.option("--all", "everyone", is_flag=True, help="Print every player, ranked or not.")
@click.option(
    "--provisional", type=click.IntRange(0), metavar="GAMES", help="Do not rank those with fewer."
)
@click.option(
    "--inactive", type=click.FloatRange(0), metavar="DAYS", help="Do not rank those away longer."
)
@click.option(
    "--stated-ratings", is_flag=True, help="Start each player from the rating that the log states."
)
@arguments.context_option
@arguments.out_option
@arguments.save_option
@click.option("--resume", metavar="FILE", help="Go on from a saved model.")
@click.option(
    "--overlap",
    type=click.Choice(POLICIES),
    default="skip",
    show_default=True,
    help="On resuming, whether games already rated are refused, passed over or rated again.",
)
@click.option("--plot", metavar="FILE", help="Draw the leaderboard as .png, .svg or .pdf.")
@arguments.reads_logs
def rate(
    files: tuple[str, ...],
    kind: str | None,
    settings: tuple[str, ...],
    top: int,
    min_games: int,
    everyone: bool,
    provisional: int | None,
    inactive: float | None,
    stated_ratings: bool,
    in_context: str | None,
    out: str | None,
    save: str | None,
    resume: str | None,
    overlap: str,
    plot: str | None,
    options: dict[str, Any],
) -> None:
    """Rate the players of one or more logs (- for stdin)."""
    settings += ("initial_rating=log",) * stated_ratings
    log = open_log(list(files), None, options)
    destinations.check(log.files, out=out, plot=plot, save=save)
    with destinations.holding(save):
        model = _resumed(resume, save, kind, settings) or arguments.make_model(
            kind or "melo", settings
        )
        if resume is not None and not hasattr(model, "partial_fit"):
            raise ValueError(
                f"{type(model).__name__} fits all games at once, and cannot be resumed"
            )
        before, started = getattr(model, "n_games_", 0), time.perf_counter()
        if resume is not None:
            model.partial_fit(log, overlap=overlap)._fitted().players.warn_of_groups()
        else:
            model.fit(log)
        seconds = time.perf_counter() - started
        if save is not None:
            model.save(save)
    limits = {"provisional": provisional, "inactive": inactive, "context": in_context}
    if out is not None:
        tables.show(model._ranking(min_games, **limits), out)
    elif everyone:
        tables.show_leaderboard(model._ranking(min_games, **limits))
    else:
        tables.show_leaderboard(model._ranking(min_games, top, ranked=True, **limits))
        games, status = model._statuses(provisional, inactive)
        there = True if in_context is None else model._in_context(in_context)[0] > 0
        _count_unranked(status[(games >= min_games) & there])
    new = f" ({model.n_games_ - before:,} new)" if before else ""
    output.note(
        f"{model!r}: {model.n_games_:,} games{new}, {model.n_players_:,} players,"
        f" {log.report.games / seconds:,.0f} games a second"
    )
    output.summarise(log.report, model.skipped_)
    _describe(model)
    if resume is None:
        _weigh_stated_ratings(model, log)
    if plot is not None:
        # More than 60 would not be legible.
        _draw(model, plot, model._ranking(min_games, min(top, 60), not everyone, **limits))


def _resumed(
    resume: str | None, save: str | None, kind: str | None, settings: tuple[str, ...]
) -> Any:
    if resume is None:
        return None
    path = Path(resume).expanduser().resolve()
    if save and path == Path(save).expanduser().resolve() and not path.exists():  # the first night
        output.note(f"{resume} does not exist yet; starting afresh")
        return None
    model = fastmelo.load(resume)
    if kind is not None and arguments.MODELS[kind] != type(model).__name__:
        raise ValueError(f"{resume} holds {model!r}, not {arguments.MODELS[kind]}; drop --model")
    return model.set_params(**arguments.parse_settings(settings))


def _count_unranked(status: Array) -> None:
    counts = np.bincount(status, minlength=len(standing.STATUSES))
    if counts[standing.RANKED] and counts[standing.RANKED] < counts.sum():
        kinds = zip(counts[1:], standing.STATUSES[1:], strict=True)
        left_out = " and ".join(f"{count:,} {kind}" for count, kind in kinds if count)
        output.note(f"not shown: {left_out}; --all lists them")


def _weigh_stated_ratings(model: Any, log: Log) -> None:
    """Say what starting from the log's ratings would gain, as measured on its first games."""
    if not isinstance(model, OnlineModel) or not log.can_repeat:
        return
    if isinstance(model.get_params().get("initial_rating", ""), str | Mapping):
        return
    if not any(schema.states_ratings for schema in log.report.schemas):
        return
    from fastmelo.models.noisy.leak import SAMPLE_GAMES, refuse_leak

    batches = log.variant(uses=tuple(FIELDS), progress=False).batches()
    with ignoring_warnings(), suppress(LogError):  # such as that the ratings leak the result
        first = next(gathered(batches, SAMPLE_GAMES)).take(slice(SAMPLE_GAMES))
        refuse_leak(first)
        plain, started = (
            trial.fit(Games._of(first)).log_loss_
            for trial in (model.clone(), model.clone(initial_rating="log"))
        )
        if started < plain - _WORTH_SAYING:
            output.note(
                "the log states ratings: with --stated-ratings, the log loss of its first"
                f" {len(first):,} games would fall from {plain:.3f} to {started:.3f}"
            )


def _describe(model: Any) -> None:
    facts = []
    if hasattr(model, "log_loss_"):
        facts.append(f"pre-game log loss {model.log_loss_:.4f}")
    if getattr(model, "advantage_", 0):
        facts.append(f"first player's advantage {model.advantage_:.0f} points")
    if hasattr(model, "cycle_share_"):
        facts.append(f"{model.cycle_share_:.0%} of the prediction comes from cycles")
    if hasattr(model, "k_"):
        facts.append(
            f"{model.k_} planes of cycles save {model.cycle_gain_:.4f} of held-out log loss"
        )
    if facts:
        output.note("; ".join(facts))
    if getattr(model, "grouped_", False):
        output.note("the log has no times and its form does not last, so ratings assume no drift")


def _draw(model: Any, path: str, table: dict[str, Any]) -> None:
    cyclic = getattr(model, "cycle_share_", 0) > _CYCLIC or getattr(model, "k_", 0) > 0
    cyclic = cyclic and len(table["player"]) > 2

    def draw(axes: Any) -> None:
        fastmelo.plot.leaderboard(table, len(table["player"]), ax=axes[0])
        if cyclic:
            fastmelo.plot.cyclic_plane(model, table["player"], ax=axes[1])

    height = max(1.2 + 0.27 * len(table["player"]), 5.5 * cyclic)
    output.save_plot(path, draw, 1 + cyclic, (7 * (1 + cyclic), height))
