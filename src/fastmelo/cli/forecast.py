"""`fastmelo forecast`."""

from typing import Any

import click

import fastmelo
from fastmelo.cli import arguments, destinations, output
from fastmelo.cli.predict import model_from, read_fixtures, strangers_named
from fastmelo.io.paths import expand
from fastmelo.io.stream import open_log
from fastmelo.report import tables

_PLACES = 4  # printed from the top of a season's table, besides the last
_DRAWN = 40  # players; more would not be legible


@click.command()
@click.argument("source")
@click.argument("fixtures")
@click.option(
    "--played",
    metavar="FILE",
    help="The season's games so far. If this is FIXTURES, its rows that have a result.",
)
@click.option(
    "--award",
    nargs=3,
    type=float,
    default=(3, 1, 0),
    show_default=True,
    metavar="WIN DRAW LOSS",
    help="Points in the table.",
)
@click.option("--knockout", is_flag=True, help="FIXTURES is the next round, in the draw's order.")
@click.option("--simulations", type=click.IntRange(1), default=10_000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@arguments.venue_options
@click.option("--plot", metavar="FILE", help="Draw the chances as .png, .svg or .pdf.")
@arguments.model_option("melo")
@arguments.set_option
@arguments.out_option
@arguments.reads_logs
def forecast(
    source: str,
    fixtures: str,
    played: str | None,
    award: tuple[float, float, float],
    knockout: bool,
    simulations: int,
    seed: int,
    neutral_venue: bool,
    in_context: str | None,
    plot: str | None,
    kind: str,
    settings: tuple[str, ...],
    out: str | None,
    options: dict[str, Any],
) -> None:
    """Simulate the rest of a season, or a knockout. SOURCE is a saved model, or a log to rate."""
    from fastmelo.analysis.forecast.run import without_played

    inputs = [file for name in (source, fixtures, played or source) for file in expand(name)]
    destinations.check(inputs, out=out, plot=plot)
    model = model_from(source, kind, settings, options)
    games = read_fixtures(fixtures, options)
    so_far = None
    if played is not None:
        log = open_log(played, None, options | {"where": None, "exclude": None})
        games, so_far = (
            without_played(games, log)
            if expand(played) == expand(fixtures)
            else (games, log.games())
        )
    with strangers_named(model, games):
        table = fastmelo.forecast(
            model,
            games,
            played=so_far,
            points=award,
            knockout=knockout,
            n_simulations=simulations,
            random_state=seed,
            neutral=neutral_venue or None,
            context=in_context and [in_context],
        )
    tables.show(table.rename(columns=str) if out else _shown(table, knockout), out)
    output.note(f"{simulations:,} simulations of {len(games):,} fixtures; numbers head the places")
    if plot is not None:
        size = min(len(table), _DRAWN)
        output.save_plot(
            plot,
            lambda axes: fastmelo.plot.forecast(table, _DRAWN, ax=axes[0]),
            1,
            (6 if knockout else 3 + 0.36 * size, 1.3 + 0.3 * size),
        )


def _shown(table: Any, knockout: bool) -> dict[str, Any]:
    places = [name for name in table if not isinstance(name, str)]
    shown = {name: table[name] for name in table if name not in places}
    if not knockout:
        for name in ("points", "expected_points", "lower", "upper"):
            layout = ".1f" if name == "expected_points" else "g"
            shown[name] = tables.Figures(format(points, layout) for points in table[name])
        places = [*places[:_PLACES], *places[_PLACES:][-1:]]
    return shown | {
        str(place): tables.Figures(f"{p:.1%}" for p in table[place]) for place in places
    }
