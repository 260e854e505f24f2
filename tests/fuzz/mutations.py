"""Ways to damage a file. Each takes its bytes and a `random.Random`, and returns new bytes."""

import gzip
import re
import struct
import warnings
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pydicom
from nibabel import Nifti1Header

_NUMBER = re.compile(rb"-?\d+(?:\.\d+)?")
_WRITTEN = b"0 -1 1 0.5 nan inf -inf 1e308 1e-320 1e-9 1e11 65536 999999999 4294967296".split()
_WRITTEN += [b"9" * 30, b"9" * 5000, b"", b"x"]
_PACKED = [
    struct.pack(order + code, value)
    for order in "<>"
    for code, values in {
        "H": (0, 1, 30_000, 2**16 - 1),
        "I": (0, 1, 10**6, 10**9, 2**31 - 1, 2**32 - 1),
        "Q": (2**40, 2**63 - 1),
        "f": (np.nan, np.inf, 3e38, 1e-38, -1),
        "d": (np.nan, np.inf, 1e308, 1e-308),
    }.items()
    for value in values
]
_MARKS = [b"", b"\0", b"\n", b"\r", b"\t", b",", b";", b'"', b"-", b"e99", b"[", "é٣²".encode()]


def _place(data, random):
    """Headers are where a byte matters most."""
    return random.randint(0, min(len(data), random.choice([64, 400, 1500, len(data)])))


def random_bytes(data, random):
    at, count = _place(data, random), random.choice([1, 1, 2, 8])
    return data[:at] + random.randbytes(count) + data[at + count :]


def stray_mark(data, random):
    at = _place(data, random)
    return data[:at] + random.choice(_MARKS) + data[at + random.choice([0, 1, 1, 40]) :]


def cut(data, random):
    return data[: _place(data, random)]


def packed_extreme(data, random):
    value = random.choice(_PACKED)
    at = _place(data, random) // 2 * 2
    return data[:at] + value + data[at + len(value) :]


def written_extreme(data, random):
    found = _NUMBER.search(data, _place(data, random))
    return data[: found.start()] + random.choice(_WRITTEN) + data[found.end() :] if found else data


def changed_lines(data, random):
    lines = data.splitlines(keepends=True) or [b""]
    at = random.randrange(min(len(lines), random.choice([3, 12, len(lines)])))
    line, before, after = lines[at], lines[:at], lines[at + 1 :]
    choices = [
        [*before, *after],
        [*before, line, line, *after],
        [*before, line[: random.randint(0, len(line))] + b"\n", *after],
        [*before, line],
        [*before, *after, line],
        [*before, *[line] * (len(after) + 1)],
        [*before, line, *after[::-1]],
    ]
    return b"".join(random.choice(choices))


def changed_column(data, random):
    separator = max(b",", b"\t", b" ", key=data.count)
    rows = [line.split(separator) for line in data.splitlines()] or [[b""]]
    one, other = (random.randrange(len(rows[-1])) for _ in range(2))
    value, change = random.choice(_WRITTEN[:-3]), random.choice(["swap", "fill", "copy", "drop"])
    for row in rows[random.choice([0, 1, 1, len(rows) // 2]) :]:
        if max(one, other) >= len(row):
            continue
        if change == "swap":
            row[one], row[other] = row[other], row[one]
        elif change == "drop":
            del row[one]
        else:
            row[one] = value if change == "fill" else row[other]
    return b"".join(separator.join(row) + b"\n" for row in rows)


def changed_array(data, random):
    array = np.load(BytesIO(data))
    choices = [array[None], array.ravel()[:0], array.ravel()[1:], array.T, np.array("x")]
    if array.dtype.kind in "fi":
        choices += [np.full(array.shape, value) for value in (np.nan, np.inf, 1e300, 0, -1, 10**9)]
    np.save(buffer := BytesIO(), random.choice(choices))
    return buffer.getvalue()


def changed_dicom_number(data, random):
    dataset = pydicom.dcmread(BytesIO(data))
    for keyword in ("RescaleSlope", "RescaleIntercept", "TriggerTime", "FrameTime"):
        if random.random() < 0.2:
            setattr(dataset, keyword, 1)
    numbers = {
        "DS": [0, -1, 1e-300, 1e-6, 1e6, 1e38, 1e308, np.nan, np.inf],
        "FD": [0, -1, 1e-300, 1e308, np.nan, np.inf],
        "IS": [0, -1, 2, 10**6, 2**31 - 1],
        "US": [0, 1, 3, 32, 8000, 2**16 - 1],
        "UL": [0, 2**32 - 1],
    }
    element = random.choice([each for each in dataset.iterall() if each.VR in numbers])
    values = list(element.value) if element.VM > 1 else [element.value]
    values[random.randrange(len(values))] = random.choice(numbers[element.VR])
    with pydicom.config.disable_value_validation(), warnings.catch_warnings(action="ignore"):
        element.value = values
        dataset.save_as(buffer := BytesIO())
    return buffer.getvalue()


def changed_nifti_number(data, random):
    header = Nifti1Header(data[:348], check=False)
    field = random.choice(["dim", "pixdim", "srow_x", "srow_z", "scl_slope", "vox_offset"])
    values = [0, -1, 1, 8000] if field == "dim" else [0, -1, 1e-38, 1e-3, 1e4, 3e38, np.nan, np.inf]
    header[field].flat[random.randrange(header[field].size)] = random.choice(values)
    return header.binaryblock + data[348:]


_OF_BINARY = [random_bytes, stray_mark, cut, written_extreme, *[packed_extreme] * 5]
_OF_TEXT = [random_bytes, stray_mark, cut, *[written_extreme, changed_lines, changed_column] * 3]


def mutated(data, random):
    """Damage a file. In an archive, mostly damage what is inside, which its checksum would hide."""
    if data.startswith(b"\x1f\x8b") and random.random() < 0.7:
        return gzip.compress(mutated(gzip.decompress(data), random), mtime=0)
    if data.startswith(b"PK") and random.random() < 0.7:
        return _with_mutated_member(data, random)
    if data.startswith(b"\x93NUMPY") and random.random() < 0.7:
        return changed_array(data, random)
    if data[128:132] == b"DICM" and random.random() < 0.5:
        return changed_dicom_number(data, random)
    if data[344:348] == b"n+1\0" and random.random() < 0.5:
        return changed_nifti_number(data, random)
    for mutation in random.choices(
        _OF_BINARY if b"\0" in data else _OF_TEXT, k=random.choice([1, 1, 2, 3])
    ):
        data = mutation(data, random)
    return data


def _with_mutated_member(data, random):
    with ZipFile(BytesIO(data)) as old, ZipFile(buffer := BytesIO(), "w") as new:
        chosen = random.choice(old.namelist())
        for name in old.namelist():
            new.writestr(
                name, mutated(old.read(name), random) if name == chosen else old.read(name)
            )
    return buffer.getvalue()
