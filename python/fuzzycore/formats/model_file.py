"""The model file: a zip of one JSON document and the arrays that it refers to. No pickle."""

import io
import json
import math
import os
import zipfile
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from .. import __version__
from ..model.predictor import Predictor, predictor_of
from .archives import require_modest_inflation
from .atomic import PathLike, replacing
from .migrations import upgraded
from .schema import SCHEMA, attributes

FORMAT_VERSION = 2
DOCUMENT = "model.json"


def save(model: Any, path: PathLike) -> None:
    """Write a system or anything fitted, exactly. An existing file is replaced only on success.

    Parameters
    ----------
    model : FuzzySystem, Predictor, SoftSensor or fitted estimator
    path : str or path

    Raises
    ------
    TypeError
        If the model is not one of fuzzycore's.
    ValueError
        If it is not fitted.
    """
    _tag_of(model)
    if hasattr(model, "fit") and not _fitted_state(model):
        raise ValueError(f"this {type(model).__name__} is not fitted; call fit before save")
    with replacing(path) as file:
        _write(model, file)


def to_bytes(model: Any) -> bytes:
    _write(model, file := io.BytesIO())
    return file.getvalue()


def from_bytes(data: bytes) -> Any:
    return _read("the journal's model", lambda node: node, io.BytesIO(data))


def _write(model: Any, file: Any) -> None:
    arrays: list[np.ndarray] = []
    document = {
        "format": "fuzzycore",
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "model": _encode(model, arrays),
    }
    with zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so that one model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document, indent=1, allow_nan=False))
        for number, array in enumerate(arrays):
            entry = zipfile.ZipInfo(f"{number}.npy")
            entry.file_size = array.nbytes
            with archive.open(entry, "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: PathLike) -> Any:
    """Read what `save` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    FuzzySystem, Predictor, SoftSensor or fitted estimator

    Raises
    ------
    ValueError
        If the file is damaged, is not a model file, or has a newer format.
    """
    return _read(path, lambda node: node)


def load_predictor(path: PathLike, encoding: str | None = None) -> Predictor:
    """The part of a saved model that predicts, without importing scikit-learn; or a .fis file.

    `encoding` is the code page of a .fis file, as in `read_fis`.
    """
    if os.fspath(path).lower().endswith(".fis"):
        from .fis import read_fis

        return Predictor(read_fis(path, encoding=encoding))
    if encoding:
        raise ValueError(f"--encoding is for reading a .fis file, and {path} is not one")
    return predictor_of(_read(path, lambda node: node.get("fitted", {}).get("predictor_", node)))


def _read(path: PathLike, select: Callable[[dict[str, Any]], Any], opened: Any = None) -> Any:
    with opened or open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                require_modest_inflation(archive, "it")
                document = json.loads(archive.read(DOCUMENT))
                if document["format"] != "fuzzycore":
                    raise ValueError(f"its format is {document['format']!r}")
                if document["format_version"] <= FORMAT_VERSION:
                    return _decode(select(document["model"]), archive, document["format_version"])
        except Exception as error:  # zip, JSON, numpy and the constructors each have their own
            raise ValueError(
                f"{path} is not a fuzzycore model file, or is damaged: {error}"
            ) from error
    raise ValueError(
        f"{path} has format version {document['format_version']}, and this fuzzycore reads up to "
        f"{FORMAT_VERSION}; upgrade to the newer release that wrote it"
    )


def _class_of(tag: str) -> Any:
    module, _, name = SCHEMA[tag].home.rpartition(".")
    return getattr(import_module(f"fuzzycore.{module}"), name)


def _tag_of(value: Any) -> str:
    kind = type(value)
    for tag, entry in SCHEMA.items():
        if entry.home.endswith(f".{kind.__name__}") and _class_of(tag) is kind:
            return tag
    raise TypeError(f"only fuzzycore's own models can be saved, not a {kind.__name__}")


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _fitted_state(model: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(model).items() if _is_fitted_name(name)}


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    def each(named: dict[str, Any]) -> dict[str, Any]:
        return {name: _encode(item, arrays) for name, item in named.items()}

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": _encode([list(pair) for pair in value.items()], arrays)}
    if isinstance(value, np.random.RandomState):
        return {"random_state": _encode(value.get_state(legacy=False), arrays)}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype == object:
            return {"objects": _encode(array.tolist(), arrays)}
        arrays.append(array)
        return {"array": f"{len(arrays) - 1}.npy"}
    tag = _tag_of(value)
    entry = SCHEMA[tag]
    arguments = {saved: getattr(value, name) for saved, name in attributes(entry.arguments).items()}
    node = {"class": tag, "arguments": each(arguments)}
    if entry.fitted:  # and any that the user has added, under their own names
        saved_as = {name: saved for saved, name in attributes(entry.fitted).items()}
        node["fitted"] = each({saved_as.get(k, k): v for k, v in _fitted_state(value).items()})
    return node


def _decode(node: Any, archive: zipfile.ZipFile, version: int) -> Any:
    def decoded(part: Any) -> Any:
        return _decode(part, archive, version)

    match node:
        case list():
            return [decoded(item) for item in node]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(decoded(items))
        case {"dict": pairs}:
            return dict(decoded(pairs))
        case {"objects": items}:
            return np.array(decoded(items), dtype=object)
        case {"random_state": state}:
            generator = np.random.RandomState()
            generator.set_state(decoded(state))
            return generator
        case {"array": name}:
            with archive.open(name) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # reading to the end also checks the checksum
                    raise ValueError(f"{name} is longer than its header says")
                return array
        case {"class": tag, "arguments": saved} if tag in SCHEMA:
            entry, arguments = SCHEMA[tag], {key: decoded(item) for key, item in saved.items()}
            arguments, names = (
                upgraded(tag, arguments, version, FORMAT_VERSION),
                attributes(entry.arguments),
            )
            model = _class_of(tag)(**{names[key]: item for key, item in arguments.items()})
            for key, item in node.get("fitted", {}).items():
                if not _is_fitted_name(key):
                    raise ValueError(f"{key!r} is not a fitted attribute")
                setattr(model, attributes(entry.fitted).get(key, key), decoded(item))
            return model
        case dict():
            raise ValueError(f"it holds an unknown kind of value, {node.get('class', list(node))}")
    return node
