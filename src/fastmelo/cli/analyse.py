"""`fastmelo evaluate`, `tune` and `calibrate`."""

import json
from typing import Any

import click

import fastmelo
from fastmelo.cli import arguments, destinations, output
from fastmelo.io.stream import open_log, read_games
from fastmelo.report import tables


@click.command()
@arguments.files_argument
@click.option(
    "--model",
    "kinds",
    type=click.Choice(list(arguments.MODELS), case_sensitive=False),
    multiple=True,
    help="May be repeated. Differences are from the first. [default: elo, glicko2, melo]",
)
@click.option(
    "--warm-up", type=click.FloatRange(0, 1), default=0, help="The share of games not scored."
)
@click.option(
    "--forecast",
    "forecasts",
    multiple=True,
    metavar="NAME=COLUMN,...",
    help="Columns of chances or decimal odds to score too, as in Bet365=B365H,B365D,B365A.",
)
@arguments.out_option
@arguments.reads_logs
def evaluate(
    files: tuple[str, ...],
    kinds: tuple[str, ...],
    warm_up: float,
    forecasts: tuple[str, ...],
    out: str | None,
    options: dict[str, Any],
) -> None:
    """Compare models on predictions made before each game."""
    log = open_log(list(files), None, options)
    destinations.check(log.files, out=out)
    outside = arguments.parse_settings(forecasts, lambda text: text.split(","))
    models = [arguments.make_model(kind) for kind in kinds or ("elo", "glicko2", "melo")]
    if not kinds and log.can_repeat and log.has_contests():
        models = [model for model in models if model._reading(fitted=False)["contests"]]
    table = fastmelo.evaluate(models, log, warm_up=warm_up, forecasts=outside)
    if out is None:
        shown: dict[str, Any] = {"model": table["model"]}
        drawn = (
            abs(table.get("outcome_log_loss", table["log_loss"])[0] - table["log_loss"][0]) > 1e-9
        )
        for measure in ("log_loss", "brier", "accuracy", *("outcome_log_loss", "rps") * int(drawn)):
            gaps = zip(table[f"{measure}_diff"][1:], table[f"{measure}_se"][1:], strict=True)
            changes = ["", *(f" ({gap:+.4f} ± {error:.4f})" for gap, error in gaps)]
            shown[measure] = [f"{v:.4f}{c}" for v, c in zip(table[measure], changes, strict=True)]
    tables.show(table if out else shown, out)
    output.note(
        f"{log.report.games:,} games; ± is the standard error of the difference from the first"
    )
    output.summarise(log.report)


@click.command()
@arguments.files_argument
@arguments.model_option("elo")
@arguments.set_option
@click.option(
    "--grid", multiple=True, metavar="NAME=V1,V2,...", help="Values to try, in place of a search."
)
@click.option(
    "--holdout",
    type=click.FloatRange(0, 0.9),
    default=0.2,
    show_default=True,
    help="The share of games, at the end, that only measures the gain.",
)
@arguments.save_option
@arguments.out_option
@arguments.reads_logs
def tune(
    files: tuple[str, ...],
    kind: str,
    settings: tuple[str, ...],
    grid: tuple[str, ...],
    holdout: float,
    save: str | None,
    out: str | None,
    options: dict[str, Any],
) -> None:
    """Find the parameters that predict a log best. The table is every setting tried."""
    log = open_log(list(files), None, options)
    destinations.check(log.files, out=out, save=save)
    values = arguments.parse_settings(
        grid, lambda text: list(map(arguments.parse_value, text.split(",")))
    )
    model, executor = arguments.make_model(kind, settings), options.get("executor")
    found = fastmelo.tune(
        model, read_games(log), values or None, holdout=holdout, executor=executor, progress=True
    )
    if save is not None:
        with destinations.holding(save):
            found.model.save(save)
    if out is not None:
        trials: dict[str, Any] = dict(found.trials)
        if tables.is_for_people(out):  # a fixed number of decimals would round settings away
            trials = {name: tables.Figures(map(str, column)) for name, column in trials.items()}
        tables.show(trials, out)
    else:
        best = found.best_params.items()
        click.echo(
            " ".join(f"--set {k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in best)
        )
    output.note(f"log loss {found.log_loss:.4f}, the best of {len(found.trials):,} settings")
    if holdout:
        output.note(
            f"on the held-out tail {found.held_out_log_loss:.4f} against"
            f" {found.baseline_log_loss:.4f} untuned:"
            f" a gain of {found.gain:.4f} ± {found.gain_se:.4f}"
        )
    output.summarise(log.report)


@click.command()
@arguments.files_argument
@arguments.set_option
@click.option("--by-level", is_flag=True, help="Let the noise vary with the rating, and test that.")
@click.option(
    "--plot", metavar="FILE", is_flag=False, flag_value="calibration.png", help="Draw the curves."
)
@arguments.save_option
@arguments.out_option
@arguments.reads_logs
def calibrate(
    files: tuple[str, ...],
    settings: tuple[str, ...],
    by_level: bool,
    plot: str | None,
    save: str | None,
    out: str | None,
    options: dict[str, Any],
) -> None:
    """Check the Elo formula against a log that states ratings, and fit their noise."""
    from fastmelo.analysis.calibration import calibration_of_binned
    from fastmelo.models.noisy.bins import READING, RatingBins

    log = open_log(list(files), None, options)
    destinations.check(log.files, out=out, plot=plot, save=save)
    model = fastmelo.NoisyElo(by_level=by_level).set_params(**arguments.parse_settings(settings))
    binned = RatingBins(log.variant(**READING).batches(), model.by_level)
    model._fit_binned(binned)
    table = calibration_of_binned(binned, None).rename(columns={"predicted": "elo"})
    table.insert(5, "noisy_elo", calibration_of_binned(binned, model)["predicted"])
    tables.show(table, out)
    lines = [
        f"log loss {model.elo_log_loss_:.5f} by the Elo formula,"
        f" {model.log_loss_:.5f} by noisy Elo",
        f"noise {model.noise_:.1f} ± {model.noise_se_:.1f};"
        f" skill has mean {model.prior_mean_:.0f} and sd {model.prior_sd_:.0f}",
    ]
    if model.by_level:
        levels = (model.prior_mean_ + step for step in (-400, 0, 400))
        noises = ", ".join(f"{model.noise_at(level):.0f} at {level:.0f}" for level in levels)
        lines.append(f"noise {noises}; p = {model.level_test_['p_value']:.2g} against a constant")
    click.echo("\n".join(lines), err=out == "-")
    output.note(f"{model.n_games_:,} games with both ratings")
    output.summarise(log.report)
    if save is not None:
        with destinations.holding(save):
            model.save(save)
    if plot is not None:
        output.save_plot(
            plot, lambda axes: fastmelo.plot.calibration(table, model, ax=axes[0]), 1, (7, 4.8)
        )
        output.note(f"drew {plot}")
