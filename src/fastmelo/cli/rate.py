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
from fastmelo.cli import arguments, destinations, output, publish
from fastmelo.errors import LogError, ignoring_warnings, printable
from fastmelo.games.batch import gathered
from fastmelo.games.fields import FIELDS
from fastmelo.games.games import Games
from fastmelo.io.stream import Log, open_log
from fastmelo.models import standing
from fastmelo.models.online.base import OnlineModel
from fastmelo.models.online.resume.overlap import POLICIES
from fastmelo.report import leaders, tables

_WORTH_SAYING = 0.001  # a gain in log loss that shows in three decimals
_CYCLIC = 0.05  # the share of the prediction from which cycles are worth a picture
_CURVES = 6  # more are not legible
_NEEDS = dict.fromkeys(("anchor", "covariate"), "bradley-terry")
_NEEDS |= dict.fromkeys(("at", "peaks"), "whole-history")


@click.command()
@arguments.files_argument
@arguments.model_option(None, help="[default: melo, or the one that another option needs]")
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
@click.option("--by-context", is_flag=True, help="Rate each context by itself.")
@arguments.table_options
@click.option("--at", metavar="DATE", help="The table as it then stood, by the whole history.")
@click.option("--peaks", is_flag=True, help="Each player at its best, by the whole history.")
@click.option(
    "--out",
    metavar="FILE",
    help="Write the whole table as .csv, .parquet, .json, .md or an .html page; - for stdout.",
)
@click.option("--title", help="The heading of an .html page.")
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
    by_context: bool,
    anchors: tuple[str, ...],
    covariates: tuple[str, ...],
    at: str | None,
    peaks: bool,
    out: str | None,
    title: str | None,
    save: str | None,
    resume: str | None,
    overlap: str,
    plot: str | None,
    options: dict[str, Any],
) -> None:
    """Rate the players of one or more logs (- for stdin)."""
    settings += ("initial_rating=log",) * stated_ratings
    log = open_log(list(files), None, options)
    destinations.check(log.files, out=out, plot=plot, save=save, page=True)
    page = publish.page_for(out, title)
    kind = _kind_for(kind, anchor=anchors, covariate=covariates, at=at, peaks=peaks)
    asked = {"covariates": covariates} if covariates else {}
    limits = {"provisional": provisional, "inactive": inactive, "context": in_context}
    if peaks and (at or in_context):
        raise ValueError("--peaks is over all time and all contexts; drop --at or --in-context")
    if by_context:
        if save or resume or plot or at or peaks or in_context:
            raise ValueError("--by-context only lists tables; to do more with one, use --where")
        model = arguments.make_model(kind or "melo", settings, anchors)
        shown = None if out or everyone else top
        _rate_by_context(model, log, covariates, out, page, min_games, shown, limits)
        return
    with destinations.holding(save):
        model = _resumed(resume, save, kind, settings) or arguments.make_model(
            kind or "melo", settings, anchors
        )
        if resume is not None and not hasattr(model, "partial_fit"):
            raise ValueError(
                f"{type(model).__name__} fits all games at once, and cannot be resumed"
            )
        before, started = getattr(model, "n_games_", 0), time.perf_counter()
        if resume is not None:
            model.partial_fit(log, overlap=overlap)._fitted().players.warn_of_groups()
        else:
            model.fit(log, **asked)
        seconds = time.perf_counter() - started
        if save is not None:
            model.save(save)
    if at is not None:
        model, min_games = model._as_of(arguments.parse_value(at)), max(min_games, 1)

    def ranking(top: int | None = None, ranked: bool = False) -> Any:
        if peaks:
            return {name: c[:top] for name, c in model._peaks(min_games, provisional).items()}
        return model._ranking(min_games, top, ranked, **limits)

    if page is not None:
        view = publish.View(in_context, at, peaks, resumed=resume is not None)
        page.add(model, ranking(), log, view)
        page.write()
    elif out is not None:
        tables.show_leaderboard(ranking(), out)
    else:
        tables.show_leaderboard(ranking(None if everyone else top, not everyone))
    if out is None and not everyone and not peaks:
        games, status = model._statuses(provisional, inactive)
        there = True if in_context is None else model._in_context(in_context)[0] > 0
        _count_unranked(status[(games >= min_games) & there])
    new = f" ({model.n_games_ - before:,} new)" if before else ""
    output.note(
        f"{model!r}: {model.n_games_:,} games{new}, {model.n_players_:,} players,"
        f" {log.report.games / seconds:,.0f} games a second"
    )
    output.summarise(log.report, model.skipped_)
    output.describe(model)
    if resume is None:
        _weigh_stated_ratings(model, log)
    if plot is not None:
        # More than 60 would not be legible.
        _draw(model, plot, ranking(min(top, 60), not everyone))


def _kind_for(kind: str | None, **given: Any) -> str | None:
    """The model that these options need, if they need one."""
    for option in filter(given.get, given):
        if (kind := kind or _NEEDS[option]) != _NEEDS[option]:
            raise ValueError(f"--{option} needs --model {_NEEDS[option]}, not {kind}")
    return kind


def _rate_by_context(
    model: Any,
    log: Log,
    covariates: tuple[str, ...],
    out: str | None,
    page: publish.Page | None,
    min_games: int,
    top: int | None,
    limits: dict[str, Any],
) -> None:
    from fastmelo.analysis.records import fits_by_context

    joined = []
    for name, games, fitted in fits_by_context(model, log, covariates):
        table = fitted._ranking(min_games, top, top is not None, **limits)
        if out is None:
            click.secho(f"{printable(name)}: {fitted.n_games_:,} games", bold=True)
            tables.show_leaderboard(table)
            output.describe(fitted)
            click.echo()
        elif page is not None:
            page.add(fitted, table, log, publish.View(part=name), games)
        else:
            joined.append({"context": [name] * len(table["player"])} | table)
    if page is not None:
        page.write()
    elif out is not None:
        tables.show_leaderboard(tables.stacked(joined), out)
    output.summarise(log.report)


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


def _draw(model: Any, path: str, table: dict[str, Any]) -> None:
    cyclic = getattr(model, "cycle_share_", 0) > _CYCLIC or getattr(model, "k_", 0) > 0
    cyclic = cyclic and len(table["player"]) > 2
    curves = hasattr(model, "peaks")
    panels = 1 + (cyclic or curves)

    def draw(axes: Any) -> None:
        fastmelo.plot.leaderboard(table, len(table["player"]), ax=axes[0])
        if cyclic:
            fastmelo.plot.cyclic_plane(model, table["player"], ax=axes[1])
        if curves:
            history = leaders.fitted_history(model, table["player"][:_CURVES])
            fastmelo.plot.history(history, ax=axes[1])

    height = max(1.2 + 0.27 * len(table["player"]), 5.5 * (panels - 1))
    output.save_plot(path, draw, panels, (7 * panels, height))
