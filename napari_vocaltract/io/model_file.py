"""Model files: plain arrays in a NumPy archive, with a format version.

Each array is named after the model's field, as `prior.mean` for a field of a field. A field that
a file lacks takes its default, which is how files of earlier versions open.
"""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints
from zipfile import BadZipFile, ZipFile

import numpy as np

from napari_vocaltract.errors import FileError, VocalTractError, blaming
from napari_vocaltract.io.files import PathLike, checked_file, head_of
from napari_vocaltract.io.output import atomic_output
from napari_vocaltract.models.pca import ShapeModel
from napari_vocaltract.models.tongue.model import TongueModel

FORMAT_VERSION = 2
MAX_MODEL_BYTES = 256 * 2**20
_VERSION_KEY = "vocaltract_model_version"
_KINDS: dict[type, str] = {ShapeModel: "pca", TongueModel: "rbf"}
_PURPOSES: dict[type, str] = {ShapeModel: "whole-tract model", TongueModel: "tongue model"}
_LARGEST = 1e12


def model_to_bytes(model: ShapeModel | TongueModel) -> bytes:
    buffer = BytesIO()
    head: dict[str, Any] = {_VERSION_KEY: FORMAT_VERSION, "kind": _KINDS[type(model)]}
    np.savez(buffer, **head, units="mm", **dict(_flattened(model)))
    return buffer.getvalue()


def model_from_bytes(data: bytes) -> ShapeModel | TongueModel:
    try:
        archive = ZipFile(BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
            raise VocalTractError("unpacks to more than any model holds")
        if archive.testzip():  # NumPy may stop reading an array before its checksum.
            raise BadZipFile
        arrays = np.load(BytesIO(data), allow_pickle=False)
        if int(arrays[_VERSION_KEY]) > FORMAT_VERSION:
            raise VocalTractError("was written by a newer napari-vocaltract; upgrade to open it")
        if str(arrays.get("units", "mm")) != "mm":
            raise VocalTractError("is not in millimetres")
        return _rebuilt({name: kind for kind, name in _KINDS.items()}[str(arrays["kind"])], arrays)
    except VocalTractError:
        raise
    except Exception as error:  # The zip and array parsers raise a dozen kinds.
        raise VocalTractError("is not a model file, or is damaged") from error


def of_kind[Model: (ShapeModel, TongueModel)](
    model: ShapeModel | TongueModel, kind: type[Model]
) -> Model:
    """Return a model if it is of the kind that the work needs."""
    if not isinstance(model, kind):
        raise VocalTractError(
            f"is a {_PURPOSES[type(model)]}, and this needs a {_PURPOSES[kind]}; "
            f"`vocaltract fit {_KINDS[kind]}` makes one"
        )
    return model


def is_model(path: PathLike) -> bool:
    """Say whether a file starts like a model file, whole or not."""
    head = head_of(Path(path), 128)
    return head.startswith(b"PK") and _VERSION_KEY.encode() in head


def is_bundled(path: PathLike) -> bool:
    return str(path) == "bundled" and not Path(path).exists()


def load_model(path: PathLike) -> ShapeModel | TongueModel:
    """Read a model file of either kind. The word `bundled` stands for the reference model."""
    if is_bundled(path):
        return reference_model()
    if not is_model(checked_file(path, MAX_MODEL_BYTES)):
        raise FileError(path, "is not a model file; `vocaltract fit` makes one")
    with blaming(path):
        return model_from_bytes(Path(path).read_bytes())


def load_model_of[Model: (ShapeModel, TongueModel)](path: PathLike, kind: type[Model]) -> Model:
    with blaming(path):
        return of_kind(load_model(path), kind)


@cache
def reference_model() -> TongueModel:
    """Return the bundled tongue model. Its `description` has the credit and the inventory."""
    data = files("napari_vocaltract").joinpath("reference.model").read_bytes()
    return of_kind(model_from_bytes(data), TongueModel)


def save_model(path: PathLike, model: ShapeModel | TongueModel) -> None:
    """Write a model file to exactly this path."""
    with atomic_output(path) as scratch:
        scratch.write_bytes(model_to_bytes(model))


def _flattened(whole: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for field in fields(whole):
        if is_dataclass(value := getattr(whole, field.name)):
            yield from _flattened(value, f"{prefix}{field.name}.")
        elif value is not None:
            yield prefix + field.name, value


def _rebuilt(kind: Any, arrays: Mapping[str, Any], prefix: str = "") -> Any:
    hints, values = get_type_hints(kind), dict[str, Any]()
    for field in fields(kind):
        key, hint = prefix + field.name, hints[field.name]
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        if key in arrays:
            values[field.name] = _typed(options[0], arrays[key])
        elif any(name.startswith(f"{key}.") for name in arrays):
            values[field.name] = _rebuilt(options[0], arrays, f"{key}.")
        elif NoneType in options and field.default is MISSING:
            values[field.name] = None
    return kind(**values)


def _typed(hint: Any, array: np.ndarray) -> Any:
    if array.dtype.kind in "fiu" and not (np.abs(array) < _LARGEST).all():
        raise ValueError("a number is missing or out of range")
    if get_origin(hint) is tuple:
        return tuple(map(get_args(hint)[0], array))
    if get_origin(hint) is Literal:
        return get_args(hint)[get_args(hint).index(str(array))]
    return hint(array) if hint in (bool, int, float, str) else array.astype(float)
