"""Tables, summaries and pictures, with users' names kept as plain text."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from fastmelo.atomic import replacing
from fastmelo.errors import printable
from fastmelo.games.assembly import Report
from fastmelo.report.layout import roles_of


def note(message: str) -> None:
    click.echo(printable(message), err=True)


def summarise(report: Report, skipped: Mapping[str, int] | None = None) -> None:
    """Which columns were used for what, and what was left out."""
    for schema in report.schemas:
        note("columns: " + ", ".join(f"{field} = {name}" for field, name, _ in roles_of(schema)))
    if skipped := skipped or report.skipped:
        note("skipped: " + ", ".join(f"{count:,} {reason}" for reason, count in skipped.items()))
    if 0 < report.unknown_ratings < 2 * report.games:
        note(f"unknown ratings: {report.unknown_ratings:,}")


def describe(model: Any) -> None:
    """What a fit has learned besides the ratings."""
    facts = []
    if hasattr(model, "log_loss_"):
        facts.append(f"pre-game log loss {model.log_loss_:.4f}")
    if getattr(model, "advantage_", 0):
        error = getattr(model, "advantage_deviation_", 0)
        spread = f" ± {error:.0f}" if error > 0 else ""
        facts.append(f"first player's advantage {model.advantage_:.0f}{spread} points")
    if getattr(model._fitted(), "covariates", None):
        effects = zip(model.coef_.items(), model.coef_deviation_, strict=True)
        facts += [f"{name} {v:+.4g} ± {error:.3g} points a unit" for (name, v), error in effects]
    if hasattr(model, "drift_"):
        facts.append(f"drift {model.drift_:.3g}")
    if hasattr(model, "cycle_share_"):
        facts.append(f"{model.cycle_share_:.0%} of the prediction comes from cycles")
    if hasattr(model, "k_"):
        facts.append(
            f"{model.k_} planes of cycles save {model.cycle_gain_:.4f} of held-out log loss"
        )
    if facts:
        note("; ".join(facts))
    if getattr(model, "grouped_", False):
        note("the log has no times and its form does not last, so ratings assume no drift")


def pyplot_for_files() -> Any:
    try:
        import matplotlib
    except ImportError:
        raise ImportError("--plot needs the plot extra: pip install matplotlib") from None
    matplotlib.use("agg")
    import matplotlib.pyplot

    return matplotlib.pyplot


def save_plot(
    path: str, draw: Callable[[Any], Any], panels: int, size: tuple[float, float]
) -> None:
    """`draw` is given the axes of each panel."""
    pyplot = pyplot_for_files()
    figure, axes = pyplot.subplots(1, panels, figsize=size, layout="constrained", squeeze=False)
    draw(axes[0])
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=130)
    pyplot.close(figure)
