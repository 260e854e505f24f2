"""MATLAB files up to version 7, whose sizes are checked before SciPy believes them."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from io import BytesIO

import numpy as np

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io.files import PathLike, checked_file

MAX_BYTES = 2**30
_HEADER, _TAG = 128, 8
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _SPARSE, _LAST_NUMERIC = 1, 2, 5, 15
_COMPLEX = 0x800


def has_fields(head: bytes, *fields: str) -> bool:
    """Say whether a file's first variable has these fields, given the file's first bytes."""
    if not head.startswith(b"MATLAB"):
        return False
    start = head[_HEADER + _TAG :]
    try:
        start = zlib.decompressobj().decompress(start, 4096)
    except zlib.error:
        start = start[:4096]
    return all(f"{field}\0".encode() in start for field in fields)


def first_struct_array(path: PathLike) -> np.ndarray:
    """Return the records of the file's first variable."""
    from scipy.io import loadmat

    data = memoryview(checked_file(path, MAX_BYTES).read_bytes())
    order = "<" if data[_HEADER - 2 : _HEADER] == b"IM" else ">"
    try:
        kind, body = next(_elements(data[_HEADER:], order))
        if kind == _COMPRESSED:
            kind, body = next(_elements(_inflated(body, order), order))
        _check_matrix(body, order)
        plain = b"".join([data[:_HEADER], struct.pack(f"{order}II", _MATRIX, len(body)), body])
        with warnings.catch_warnings(action="ignore"):
            variables = loadmat(BytesIO(plain))
        [records] = [v for v in variables.values() if isinstance(v, np.ndarray) and v.dtype.names]
    except VocalTractError:
        raise
    except Exception as error:  # SciPy reports damage by errors of many kinds.
        raise VocalTractError("is a MATLAB file that is cut off or damaged") from error
    return records.ravel()


def _inflated(body: memoryview, order: str) -> memoryview:
    (size,) = struct.unpack(f"{order}4xI", zlib.decompressobj().decompress(body, _TAG))
    if size > MAX_BYTES:
        raise VocalTractError(f"unpacks to more than the limit of {MAX_BYTES >> 20:,} MB")
    inflater = zlib.decompressobj()
    data = inflater.decompress(body, size + 2 * _TAG)
    if not inflater.eof:
        raise ValueError("the stream does not end with its variable")
    return memoryview(data)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # Four bytes or fewer share the tag.
            kind, size, start, at = kind & 0xFFFF, kind >> 16, at + 4, at + _TAG
        else:
            start, at = at + _TAG, at + _TAG + size + -size % 8
        if start + size > min(at, len(data)):
            raise ValueError("an element is longer than what holds it")
        yield kind, data[start : start + size]


def _check_matrix(body: memoryview, order: str) -> None:
    """SciPy allocates whatever a matrix claims, and crashes on an unknown type."""
    if not body:
        return
    (_, flags), (_, sides), _, *parts = _elements(body, order)
    (bits,) = struct.unpack(f"{order}I4x", flags)
    count, kind = math.prod(np.frombuffer(sides, f"{order}u4").tolist()), bits & 0xFF
    if not _CELL <= kind <= _LAST_NUMERIC or kind == _SPARSE:
        raise VocalTractError("holds MATLAB objects; save it with plain arrays only")
    if count > len(body):
        raise ValueError("a matrix claims more than it holds")
    if kind == _STRUCT:
        (_, name_length), (_, names), *parts = parts
        count *= len(names) // struct.unpack(f"{order}I", name_length)[0]
    nested = kind in (_CELL, _STRUCT)
    if len(parts) != (count if nested else 1 + bool(bits & _COMPLEX)):
        raise ValueError("a matrix has the wrong number of parts")
    for part_type, part in parts:
        if part_type not in ({_MATRIX} if nested else _PLAIN_TYPES):
            raise ValueError("a part is of an unknown type")
        if nested:
            _check_matrix(part, order)
