"""The JSON scanner against the parsers, which must not be told apart by any result or error."""

import io
import json

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastmelo as fm
from fastmelo._core.text.json import Kind, scan_json_lines
from fastmelo.errors import LogError
from fastmelo.games.columns import as_text
from fastmelo.games.parse.names import Names
from fastmelo.games.parse.numbers import plain_numbers
from fastmelo.io.formats import document
from fastmelo.io.formats.json import JsonLines
from fastmelo.io.formats.json_array import array_drafts
from fastmelo.io.options import Options

HEAD = b'{"white":{"name":"ann"},"black":{"name":"bo"},"score":1,"time":1700000000}\n'
COLUMNS = {"a": "white.name", "b": "black.name", "score": "score", "time": "time"}
NUMBERS = [
    *(b"0", b"1", b"-7", b"0.5", b"1.0", b"0.50", b"-0", b"-0.0", b"1e2", b"1E-7", b"0.00001"),
    *(b"true", b"false", b"0.12345678901234567", b"9007199254740993", b"9007199254740993.0"),
    *(b"9" * 19, b"-" + b"9" * 18),
]
ODD = [
    *(b"9" * 20, b"-" + b"9" * 19, b"9" * 19 + b".5", b"1e400", b"9" * 5000, b"NaN", b"null"),
    *(b"01", b"1.", b".5", b"-", b"+1", b"1e", b"tru", b"nul", b"[1,]", b'{"a"}', b"{}", b"[]"),
    *(b'""', b'"\\ud83d\\ude00"', b'"\\ud83d"', b'"\\ude00\\ud83d"', b'"\\u0000\\/\\b\\f"'),
    *(b'"\\\\ud83d"', b'"\\u00G0"', b'"\\x"', b'"\t"', b'"\xff"', b'"\xc0\x80"', b'"\xe2\x82"'),
    *(b'"\xe0\x80\x80"', b'"\xed\xa0\x80"', b'"\xf4\x90\x80\x80"', b'["ann","bo"]'),
    b"[" * 70 + b"]" * 70,
]
KEYS = [b'"score"', b'"time"', b'"white"', b'"name"', b'"sc\\u006fre"', b'"scores"', b'"\\ud800"']
STRINGS = st.builds(
    lambda text, escaped: json.dumps(text, ensure_ascii=escaped).encode(),
    st.text(max_size=40),
    st.booleans(),
)


def object_of(pairs, space=b""):
    return b"{%b}" % b",".join(space.join((b"", key, b":", value, b"")) for key, value in pairs)


@st.composite
def logs(draw):
    anything = st.sampled_from(NUMBERS) | st.sampled_from(ODD) | STRINGS
    usual = draw(st.sampled_from([st.sampled_from(NUMBERS), STRINGS, anything]))
    lines = []
    for _ in range(draw(st.integers(1, 5))):
        pairs = [(side, object_of([(b'"name"', draw(usual))])) for side in (b'"white"', b'"black"')]
        pairs += [(b'"score"', draw(usual)), (b'"time"', draw(usual))]
        pairs += draw(st.lists(st.tuples(st.sampled_from(KEYS), anything), max_size=1))
        pairs = draw(st.permutations(pairs))[draw(st.sampled_from([0, 0, 0, 1])) :]
        line = object_of(pairs, draw(st.sampled_from([b"", b" \t"])))
        if draw(st.integers(0, 5)) == 5:
            at = draw(st.integers(0, len(line)))
            stray = draw(st.sampled_from([b"", b",", b'"', b"\\", b"}", b"\n", b"\xef\xbb\xbf"]))
            line = line[:at] + stray + line[at + draw(st.sampled_from([0, 1, 999])) :]
        lines.append(line + draw(st.sampled_from([b"\n", b"\r\n", b"\r", b"\n \x1a\n"])))
    return b"".join(lines)[: draw(st.sampled_from([None, -1]))]


def reading(data, final, scanning):
    text = JsonLines(HEAD, True, Options.of(COLUMNS))
    if not scanning:
        text._layout.paths = None
    try:
        columns, lines, flaws, *used = text.scan(np.frombuffer(data, np.uint8), final, len(data))
    except LogError as error:
        return str(error)
    cells = [(list(as_text(column)), plain_numbers(column)[0].tobytes()) for column in columns]
    return cells, lines.tolist(), flaws.tolist(), used


@given(logs(), st.booleans())
def test_scanned_lines_are_as_parsed(data, final):
    assert reading(data, final, True) == reading(data, final, False)


@pytest.mark.parametrize("field", [b'"ann"', b"1700000000", b'{"name":"bo"}', b"[0]"])
def test_every_odd_value_is_as_parsed(field):
    line = HEAD.replace(b"}\n", b',"unused":[0]}\n')
    for value in NUMBERS + ODD:
        for other in (b"1", b"0.5", b"true", b'"x"'):
            data = line.replace(field, value) + line.replace(field, other)
            assert reading(data, True, True) == reading(data, True, False), value


@given(STRINGS, st.integers(-(10**17), 10**18), st.sampled_from([b"", b" "]))
def test_ordinary_lines_are_not_left(name, number, space):
    inner = object_of([(b'"a long key \\u00e9"', name), (b'"x"', b'[1e5,{"n":0}]')], space)
    line = object_of([(b'"n"', b"%d" % number), (b'"p"', inner), (b'"z"', b"null")], space)
    paths = [(b"p", "a long key é".encode()), (b"n",), (b"z",), (b"z", b"n")]
    kinds, (columns, _, left, *_) = scan_json_lines(line, True, len(line), paths=paths)
    assert left is None
    assert kinds[:, 0].tolist() == [Kind.STRING, Kind.INTEGER, Kind.NONE, Kind.ABSENT]
    assert [column[0] for column in columns[:2]] == [orjson.loads(name).encode(), b"%d" % number]


@given(
    st.lists(st.sampled_from([b"{}", b"x", b" ", b"\r", b"\n"])).map(b"".join), st.integers(1, 5)
)
def test_lines_are_numbered_alike_in_blocks_of_any_size(data, size):
    found, rest, line = [], b"", 0
    for at in range(0, len(data) + 1, size):
        block = rest + data[at : at + size]
        scanned = scan_json_lines(block, at + size > len(data), len(block), paths=[])[1]
        found += (line + scanned[1]).tolist()
        rest, line = block[scanned[3] :], line + scanned[4]
    assert found == [at for at, text in enumerate(data.splitlines()) if text.strip()]


@pytest.mark.parametrize("line", [HEAD[:30], b'{"x":' + b"[" * 200_000, b'{"x":' * 200_000, b"7"])
def test_a_broken_line_is_named(line):
    with pytest.raises(LogError, match="line 4: not a JSON object"):
        fm.read_games(io.BytesIO(HEAD + b"\r\n" + HEAD + line + b"\n" + HEAD), **COLUMNS)


def test_a_key_that_is_not_unicode_is_read():
    games = fm.read_games(io.BytesIO(b'{"a":"x","\xff":"y","score":1}\n' * 2), a="a", b="\udcff")
    assert games.players.tolist() == ["x", "y"]


def array_of(last, indent=None):
    """Long enough to be scanned."""
    games = [{"a": f"é{n % 7}", "b": f"q{n % 5}", "score": n % 3 / 2} for n in range(4000)]
    return json.dumps(games, indent=indent).encode()[:-1] + last


@pytest.mark.parametrize(
    ("last", "is_scanned"),
    [
        (b"]\n", True),
        (b',{"b":7,"a":"x","score":true}]', True),
        (b',{"a":"x","b":"y"}]', True),
        (b',{"a":"x","b":"y","score":NaN}]', False),
        (b",7]", False),
        (b",]", False),
        (b"]]", False),
        (b"", False),
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_a_scanned_array_is_as_parsed(monkeypatch, last, is_scanned, indent):
    monkeypatch.setattr("fastmelo.io.formats.text.TextFormat.block_bytes", 50_000)
    data = array_of(last, indent)

    def outcome():
        try:
            return fm.read_games(io.BytesIO(data)).to_frame().to_dict("list")
        except LogError as error:
            return str(error)

    assert (array_drafts(data, Options(), Names()) is not None) == is_scanned
    scanned = outcome()
    monkeypatch.setattr(document, "array_drafts", lambda *_: None)
    assert scanned == outcome()
