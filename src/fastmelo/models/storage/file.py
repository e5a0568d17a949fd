"""The model file: an `.npz` of arrays and one JSON header, with no pickle."""

import json
import os
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

import fastmelo
from fastmelo.atomic import replacing
from fastmelo.catalogue import MODELS
from fastmelo.errors import MissingFileError, ModelFileError
from fastmelo.models.estimator import Estimator, defaults_of
from fastmelo.models.storage.migrations import checked_version
from fastmelo.models.storage.saved import Saved

if TYPE_CHECKING:
    from fastmelo.models.online.base import OnlineModel


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    kind = next(kind for kind in type(model).__mro__ if kind.__name__ in MODELS)
    header: dict[str, Any] = model._stored() | {"model": kind.__name__}
    header["params"] = {name: getattr(model, name) for name in defaults_of(kind)}
    state = header["state"] or {}
    arrays = {name: state.pop(name) for name in list(state) if isinstance(state[name], np.ndarray)}
    _convert_params(header, _to_json)
    encoded = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as file:
        np.savez(file, fastmelo=encoded, **arrays)


@overload
def load(path: str | os.PathLike[str]) -> "OnlineModel": ...
@overload
def load[Model: Estimator](path: str | os.PathLike[str], kind: type[Model]) -> Model: ...
def load(path: str | os.PathLike[str], kind: type[Estimator] = Estimator) -> Estimator:
    """Open a model that `save` wrote, in this release or any earlier one.

    Parameters
    ----------
    path : path
        The model's file.
    kind : class, optional
        The class that the model must be. Without it any model opens, and a type checker takes it
        for one of the online models, which are the ones that get resumed.

    Returns
    -------
    model
        The model as it was saved, ready to predict or to go on.

    Raises
    ------
    fastmelo.errors.ModelFileError
        If the file is damaged, is from a newer release, or holds another kind of model.

    Examples
    --------
    >>> import fastmelo as fm
    >>> _ = fm.Elo().fit([("ann", "bo", 1)]).save("league.npz")
    >>> fm.load("league.npz", fm.Elo).rating("ann")
    1516.0
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise MissingFileError(f"no such file: {path}")
    try:
        with file.open("rb") as opened, np.load(opened, allow_pickle=False) as archive:
            header = json.loads(archive["fastmelo"].tobytes())
            checked_version(header)
            if header.get("state") is not None:
                header["state"] |= {name: archive[name] for name in archive.files}
        if (name := Saved(header).value("model", str)) not in MODELS:
            raise ModelFileError("the field 'model' names no model of this release")
        _convert_params(header, _from_json)
        model = getattr(fastmelo, name)()
        model.__setstate__(header)
    except PermissionError:
        raise
    except ModelFileError as error:
        raise ModelFileError(f"cannot open {path}: {error}") from None
    except Exception as error:  # zipfile, NumPy and JSON each fail in ways of their own
        raise ModelFileError(f"{path} is damaged, or is not a fastmelo model") from error
    if not isinstance(model, kind):
        raise ModelFileError(f"{path} holds {model!r}, not {kind.__name__}")
    return model


def _convert_params(header: dict[str, Any], convert: Any) -> None:
    for key in filter(header.get, ("params", "fitted_params")):
        header[key] = {name: convert(value) for name, value in header[key].items()}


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
