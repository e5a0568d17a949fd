"""The model file: an `.npz` of arrays and one JSON header, with no pickle."""

import importlib
import json
import os
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from fastmelo.atomic import replacing
from fastmelo.errors import MissingFileError, ModelFileError
from fastmelo.models.estimator import Estimator

FORMAT_VERSION = 1
MODULES = {
    "BatchMElo": "batch_melo",
    "BradleyTerry": "bradley_terry",
    "ClassicMElo": "classic",
    "Elo": "elo",
    "Glicko2": "glicko",
    "MElo": "melo",
    "NoisyElo": "noisy",
}


def model_class(name: str) -> Any:
    return getattr(importlib.import_module(f"fastmelo.models.{MODULES[name]}"), name)


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    params, snapshot = model.__getstate__()
    values, arrays = snapshot or (None, {})
    header = {
        "format": FORMAT_VERSION,
        "model": next(kind.__name__ for kind in type(model).__mro__ if kind.__name__ in MODULES),
        "params": {name: _to_json(value) for name, value in params.items()},
        "state": values,
    }
    encoded = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as file:
        np.savez(file, fastmelo=encoded, **arrays)  # type: ignore[arg-type]


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that `save` wrote, in this release or any earlier one."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise MissingFileError(f"no such file: {path}")
    try:
        with file.open("rb") as opened, np.load(opened, allow_pickle=False) as archive:
            header = json.loads(archive["fastmelo"].tobytes())
            if header["format"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} is in format {header['format']}, from a newer fastmelo; upgrade to"
                    f" open it (this release reads up to format {FORMAT_VERSION})"
                )
            arrays = {name: archive[name] for name in archive.files}
        params = {name: _from_json(value) for name, value in header["params"].items()}
        model = model_class(header["model"])()
        model.__setstate__((params, None if header["state"] is None else (header["state"], arrays)))
    except (ModelFileError, PermissionError):
        raise
    except Exception as error:  # zipfile, NumPy and JSON each fail in ways of their own
        raise ModelFileError(f"{path} is damaged, or is not a fastmelo model") from error
    return model


def _to_json(value: Any) -> Any:
    if isinstance(value, timedelta | np.timedelta64):
        return {"microseconds": int(np.timedelta64(value, "us").astype(np.int64))}
    if hasattr(value, "items"):  # as pairs, since the keys of a JSON object cannot be integers
        return {"pairs": [[_to_json(key), _to_json(item)] for key, item in value.items()]}
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list | tuple):
        return [_to_json(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _from_json(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    return dict(value["pairs"]) if "pairs" in value else timedelta(**value)
