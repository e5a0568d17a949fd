"""The `fastmelo` command. Results go to stdout, and everything else to stderr."""

import io
import os
import sys
import warnings
from typing import Any

import click

from fastmelo import __version__
from fastmelo.cli.analyse import calibrate, evaluate, tune
from fastmelo.cli.compare import compare
from fastmelo.cli.demo import demo
from fastmelo.cli.flags import as_flags
from fastmelo.cli.forecast import forecast
from fastmelo.cli.inspect import inspect
from fastmelo.cli.logs import convert, simulate
from fastmelo.cli.predict import predict
from fastmelo.cli.rate import rate
from fastmelo.errors import LogWarning, printable


def _say(kind: str, message: object) -> None:
    message = str(message).replace(
        "fit the whole log afresh", "rate the whole log without --resume"
    )
    click.echo(f"{kind}: {printable(as_flags(message))}", err=True)


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, click would expand a glob itself, and put round10 before round2.
        options.setdefault("windows_expand_args", False)
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        with warnings.catch_warnings():
            warnings.simplefilter("default", LogWarning)
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except (ValueError, OSError, ImportError, MemoryError) as error:
                _say("error", str(error) or "out of memory")
                ctx.exit(2)
            except KeyboardInterrupt:
                # A thread may be waiting on a pipe, and a normal exit would wait for its lock.
                click.echo("interrupted", err=True)
                sys.stdout.flush()
                os._exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="fastmelo")
def main() -> None:
    """Ratings and predictions from game logs."""


_OF_MODELS = rate, compare, predict, forecast, evaluate, tune, calibrate
for _command in (*_OF_MODELS, inspect, convert, simulate, demo):
    main.add_command(_command)
