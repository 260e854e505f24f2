"""Finding a struct in a MATLAB file, and checking its sizes before SciPy trusts them."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import islice
from typing import Any

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.io.head import MAX_BYTES, Head

_HEADER_BYTES = 128
_OPENING_BYTES = 4096
_MOST_VARIABLES = 100
_ORDERS = {b"IM": "<", b"MI": ">"}
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _CHAR = 1, 2, 4
_NUMERIC = range(6, 16)
_COMPLEX = 0x800


def has_struct(head: Head, fields: Sequence[str]) -> bool:
    if _is_hdf5(head):
        return all(field.encode() in head.data for field in fields)
    return _find(head, fields) is not None


def read_struct(head: Head, fields: Sequence[str]) -> Any:
    """Return the first variable that has these fields, as SciPy gives it."""
    from scipy.io import loadmat

    found = _find(head, fields)
    if found is None:
        raise VocalTractError("is a MATLAB 7.3 file; save it again with -v7")
    offset, kind, size, opening = found
    order = _ORDERS[head.data[126:128]]
    if offset + 8 + size > head.path.stat().st_size:
        raise VocalTractError("is cut off: it claims more bytes than it holds")
    unpacked = 8 + struct.unpack_from(order + "I", opening, 4)[0]
    if max(size, unpacked) > MAX_BYTES:
        raise VocalTractError(f"claims more than the limit of {MAX_BYTES / 2**20:,.0f} MB")
    with head.path.open("rb") as file:
        file.seek(offset)
        data = file.read(8 + size)
    try:
        if kind == _COMPRESSED:
            inflater = zlib.decompressobj()
            data = inflater.decompress(memoryview(data)[8:], unpacked + 1)
            if not inflater.eof:
                raise ValueError("the compressed variable does not end")
        for _, matrix in _elements(memoryview(data), order):
            _check(matrix, order)
        with warnings.catch_warnings(action="ignore"):
            variables = loadmat(BytesIO(head.data[:_HEADER_BYTES] + data))
    except Exception as error:  # SciPy's parser raises a dozen kinds.
        raise VocalTractError("is a damaged MATLAB file, or holds MATLAB objects") from error
    return next((value for name, value in variables.items() if not name.startswith("__")), None)


def _is_hdf5(head: Head) -> bool:
    return head.data.startswith(b"MATLAB 7.3")


def _find(head: Head, fields: Sequence[str]) -> tuple[int, int, int, bytes] | None:
    """Return the variable's offset, type, size and first unpacked bytes."""
    order = _ORDERS.get(head.data[126:128])
    if not head.data.startswith(b"MATLAB") or order is None or _is_hdf5(head):
        return None
    offset = _HEADER_BYTES
    with head.path.open("rb") as file:
        for _ in range(_MOST_VARIABLES):
            file.seek(offset)
            if len(opening := file.read(_OPENING_BYTES)) < 8:
                break
            kind, size = struct.unpack_from(order + "II", opening)
            opening = opening[: 8 + size]
            if kind == _COMPRESSED:
                try:
                    opening = zlib.decompressobj().decompress(opening[8:], _OPENING_BYTES)
                except zlib.error:
                    break
            if all(field.encode() + b"\0" in opening for field in fields):
                return offset, kind, size, opening
            offset += 8 + size
    return None


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    offset = 0
    while offset < len(data):
        kind, size = struct.unpack_from(order + "II", data, offset)
        start, step = offset + 8, 8 + size + -size % 8
        if kind >> 16:  # Up to four bytes share their tag.
            kind, size, start, step = kind & 0xFFFF, kind >> 16, offset + 4, 8
        if start + size > min(len(data), offset + step) or kind not in _PLAIN_TYPES | {_MATRIX}:
            raise ValueError("an element is of no known type, or overruns its parent")
        yield kind, data[start : start + size]
        offset += step


def _check(matrix: memoryview, order: str) -> None:
    """SciPy allocates whatever shape is claimed, and crashes on an element of the wrong type."""
    if not len(matrix):
        return
    elements = _elements(matrix, order)
    (_, flags), (_, shape), _ = islice(elements, 3)
    bits = struct.unpack(order + "II", flags)[0]
    sizes = struct.unpack(f"{order}{len(shape) // 4}I", shape)
    count, kind, parts = math.prod(sizes), bits & 0xFF, list(elements)
    if kind == _STRUCT:
        (_, name_length), (_, names), *parts = parts
        expected = count * (len(names) // struct.unpack(order + "I", name_length)[0])
    else:
        expected = count if kind == _CELL else 1 + bool(bits & _COMPLEX)
    nested = kind in (_CELL, _STRUCT)
    if (
        not (nested or kind == _CHAR or kind in _NUMERIC)
        or len(sizes) < 2
        or max(count, *sizes) > len(matrix)
        or len(parts) != expected
        or any((part == _MATRIX) != nested for part, _ in parts)
    ):
        raise ValueError("an array does not hold what it claims")
    for _, inner in parts if nested else ():
        _check(inner, order)
