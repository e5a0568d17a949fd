import json
import pickle
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.lib import recfunctions

import fastmelo as fm
from fastmelo.catalogue import MODELS
from fastmelo.errors import ModelFileError, OverlapError
from fastmelo.models.storage.migrations import FORMAT_VERSION
from tests.logs import assert_same, frame

SAVED = Path(__file__).parents[1] / "saved"
KEPT = sorted([*SAVED.glob("format-*/*.npz"), *SAVED.glob("format-*/*.pickle")])
CURRENT = sorted(SAVED.glob(f"format-{FORMAT_VERSION}/*.npz"))


@pytest.fixture
def path(tmp_path):
    fm.MElo().fit(frame()).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_every_model_has_a_kept_file_of_this_format():
    kept = (SAVED / f"format-{FORMAT_VERSION}").glob("*.npz")
    assert {type(fm.load(file)).__name__ for file in kept} == set(MODELS)


@pytest.mark.parametrize("file", KEPT, ids=lambda file: f"{file.parent.name}-{file.name}")
def test_a_kept_file_opens_whole(file):
    model = fm.load(file) if file.suffix == ".npz" else pickle.loads(file.read_bytes())
    log = pd.read_csv(file.with_name("log.csv"))
    expected = json.loads(file.with_name("expected.json").read_text())[file.stem]
    assert model.predict(log[:10]) == pytest.approx(expected["predict"], abs=1e-9)
    if file.with_suffix("") == SAVED / "format-1/melo":  # it now goes on by a better rule
        assert model.ratings_[:3] == pytest.approx([1489.402, 1213.388, 1497.683], abs=1e-3)
        model.partial_fit(log, overlap="skip")
        assert model.log_loss_ == pytest.approx(expected["log_loss"], abs=1e-4)
        assert model.ratings_ == pytest.approx(expected["ratings"], abs=40)
        return
    if hasattr(model, "partial_fit"):
        with pytest.raises(OverlapError):
            model.partial_fit(log[:80])
        assert model.partial_fit(log, overlap="skip").n_games_ == len(log)
        assert model.log_loss_ == pytest.approx(expected["log_loss"], abs=1e-9)
    if hasattr(model, "ratings_"):
        assert model.ratings_ == pytest.approx(expected["ratings"], abs=1e-7)


def test_a_model_of_format_1_refuses_an_edited_log():
    log = pd.read_csv(SAVED / "format-1/log.csv")
    model = fm.load(SAVED / "format-1/elo.npz").partial_fit(log[70:100], overlap="skip")
    for edited in (
        log.drop(index=30),
        log.assign(score=log.score.mask(log.index == 9, 0.25)),
        log.drop(columns="time"),
    ):
        with pytest.raises(OverlapError, match="afresh"):
            model.partial_fit(edited, overlap="skip")
    assert_same(model.partial_fit(log, overlap="skip"), fm.Elo(advantage=30).fit(log))


def test_parameters_of_every_kind_survive(tmp_path):
    ratings = pd.Series({7: np.int64(1800), "x": 1200.5})
    model = fm.Elo(np.float32(20), ratings, period=np.timedelta64(3, "D")).fit(frame())
    loaded = fm.load(model.save(tmp_path / "no suffix") and tmp_path / "no suffix")
    assert (loaded.initial_rating, loaded.period) == ({7: 1800, "x": 1200.5}, timedelta(3))
    assert_same(loaded, model)
    assert (
        repr(fm.load(fm.Glicko2(0.3).save(tmp_path / "new") and tmp_path / "new"))
        == "Glicko2(tau=0.3)"
    )


def test_damage_anywhere_is_an_error_or_harmless(path):
    whole, original = path.read_bytes(), fm.load(path)
    for at in range(0, len(whole), 97):
        path.write_bytes(whole[:at])
        with pytest.raises(ModelFileError, match="damaged"):
            fm.load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x40]) + whole[at + 1 :])
        try:
            loaded = fm.load(path)
        except ModelFileError:
            continue
        assert np.array_equal(loaded.ratings_, original.ratings_)


def assert_refused_by_name(path, arrays, name):
    np.savez(path, **arrays)
    with pytest.raises(ModelFileError, match=f"damaged: the field '{name}'"):
        fm.load(path)


@pytest.mark.parametrize("file", CURRENT, ids=lambda file: file.stem)
def test_a_field_that_is_missing_or_misshapen_is_refused_by_name(file, tmp_path):
    arrays, path = dict(np.load(file)), tmp_path / "model.npz"
    for name in arrays.keys() - {"fastmelo"}:
        array = arrays[name]
        assert_refused_by_name(path, {n: a for n, a in arrays.items() if n != name}, name)
        assert_refused_by_name(path, arrays | {name: array[..., None]}, name)
        if len(array):
            assert_refused_by_name(path, arrays | {name: array[:-1]}, name)
        for part in array.dtype.names or ():
            renamed = recfunctions.rename_fields(array, {part: "other"})
            assert_refused_by_name(path, arrays | {name: renamed}, f"{name}.{part}")
    for section in ("params", "state"):
        for name in json.loads(arrays["fastmelo"].tobytes())[section]:
            header = json.loads(arrays["fastmelo"].tobytes())
            del header[section][name]
            encoded = np.frombuffer(json.dumps(header).encode(), np.uint8)
            assert_refused_by_name(path, arrays | {"fastmelo": encoded}, name)


def test_a_vector_of_the_wrong_length_is_refused_by_name(path, tmp_path):
    fm.MElo(k=3).fit(frame()).save(tmp_path / "wider.npz")
    rows = np.load(tmp_path / "wider.npz")["rows"]
    assert_refused_by_name(path, dict(np.load(path)) | {"rows": rows}, "rows.vector")


def test_fields_are_found_by_name_in_any_order(path):
    original, arrays = fm.load(path), dict(np.load(path))
    for name in ("rows", "shared", "counts"):
        arrays[name] = recfunctions.repack_fields(
            arrays[name][list(arrays[name].dtype.names[::-1])]
        )
    np.savez(path, **arrays)
    assert_same(fm.load(path), original)


def test_load_can_insist_on_a_kind(path):
    assert isinstance(fm.load(path, fm.MElo), fm.MElo)
    with pytest.raises(ModelFileError, match=r"holds MElo.*not Elo"):
        fm.load(path, fm.Elo)


def test_a_newer_format_asks_for_an_upgrade(path):
    np.savez(
        path, fastmelo=np.frombuffer(json.dumps({"format": FORMAT_VERSION + 1}).encode(), np.uint8)
    )
    with pytest.raises(ModelFileError, match="newer fastmelo"):
        fm.load(path)


def test_a_kill_during_save_leaves_the_old_file(path):
    before = path.read_bytes()
    script = (
        "import os, sys, numpy, fastmelo\n"
        "def die(file, **arrays): file.write(b'PK'); file.flush(); os.kill(os.getpid(), 9)\n"
        "numpy.savez = die\n"
        "fastmelo.Elo().save(sys.argv[1])"
    )
    for _ in range(3):
        assert subprocess.run([sys.executable, "-c", script, path]).returncode == -9
    assert path.read_bytes() == before
    assert len(list(path.parent.iterdir())) == 2
    fm.Elo().save(path)
    assert list(path.parent.iterdir()) == [path]
    assert repr(fm.load(path)) == "Elo()"
