"""What operating systems do differently with files and pipes."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import fastmelo as fm
from fastmelo.atomic import replacing
from fastmelo.errors import LogError
from tests.io.logs import CSV, GAMES, rows
from tests.logs import assert_same, frame


def write(path, data, then=lambda: None):
    with replacing(path) as file:
        for byte in data:
            file.write(bytes([byte]))
            file.flush()
        then()


def test_a_file_is_replaced_byte_for_byte(tmp_path):
    path = tmp_path / "é.bin"
    for data in (b"a long\nfirst\r\nfile\x1a", b"short\n"):
        write(path, data)
        assert path.read_bytes() == data
        assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_only_the_old_file(tmp_path):
    write(path := tmp_path / "file", b"old")
    with pytest.raises(ZeroDivisionError):
        write(path, b"new", lambda: 1 / 0)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_writers_take_turns(tmp_path):
    path, contents = tmp_path / "file", [bytes([n]) * (100 + n) for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda data: write(path, data), contents))
    assert path.read_bytes() in contents


def test_a_model_is_saved_over_the_file_it_came_from(tmp_path):
    log, path = frame(), tmp_path / "model.npz"
    fm.MElo().fit(log[:300]).save(path)
    fm.load(path).partial_fit(log[300:]).save(path)
    assert_same(fm.load(path), fm.MElo().fit(log))


def test_a_pipe_that_claims_to_seek_is_read_only_once():
    out, into = os.pipe()
    os.write(into, CSV.encode())
    os.close(into)
    with os.fdopen(out, "rb") as pipe:
        pipe.seekable = lambda: True  # as on Windows
        log = fm.stream_games(pipe)
        assert [row for games in log for row in rows(games)] == GAMES
        with pytest.raises(LogError, match="only once"):
            list(log)
