"""Running the command, and the logs to run it on."""

import io

import pandas as pd
from click.testing import CliRunner

from fastmelo.cli import main
from tests.logs import frame

LOG = frame()
HOSTILE = [
    "</script><script>window.hacked=1</script>",
    "<!--<script>",
    "<img src=x onerror=window.hacked=1>",
    "</noscript><b>\"double\" 'single' &amp;",
    "{{ 7*7 }} {% raw %}",
    "محمد صلاح (2)",
    "\u202eoverride",
    "W" * 300,
    "a|b \\| [c](d) ![e](f) `g` *h* _i_ ~~j~~ $k$ \\",
    "www.example.test, :smile:",
    "Müller\u200c",
    "__proto__",
]


def run(command, *more, code=0, **options):
    result = CliRunner().invoke(main, [*command.split(), *more], catch_exceptions=False, **options)
    assert result.exit_code == code, result.stderr
    return result


def table_of(result):
    return pd.read_csv(io.StringIO(result.stdout))


def write_hostile_log():
    log = frame(400, len(HOSTILE))
    names = dict(zip(log.a.unique(), HOSTILE, strict=True))
    log.assign(a=log.a.map(names), b=log.b.map(names)).to_parquet("hostile.parquet")
